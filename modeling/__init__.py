"""Model code that travels inside saved models. This folder is itself one: the bundled model.

Transformers copies these files next to the weights, so the package is flat, imports its siblings
only as ``from .sibling import name``, and imports nothing else from pingxi.
"""
