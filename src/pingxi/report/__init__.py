"""What customers praise and complain about: as data, and as a page."""
