"""A model's scores on a labelled set, and the list of its errors."""
