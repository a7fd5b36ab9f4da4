"""Aspect lexicons by self-training, after Qu, Wu and Wang."""
