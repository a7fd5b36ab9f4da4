"""A card for each model that we have trained, and the measured results behind it."""
