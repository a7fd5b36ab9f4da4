"""Metrics as ``evaluate`` modules, one a file, as ``evaluate.load`` wants them."""
