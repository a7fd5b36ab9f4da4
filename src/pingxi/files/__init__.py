"""Bytes to rows and back. Nothing here runs a model."""
