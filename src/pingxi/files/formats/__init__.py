"""From each format of file, and from frames, to tables of named cells."""
