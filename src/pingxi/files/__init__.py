"""Users' files: reviews in, records out."""
