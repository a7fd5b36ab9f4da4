"""From rows to files, each of which is written whole or not at all."""
