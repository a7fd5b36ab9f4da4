"""The training run that every recipe shares. Needs the ``train`` extra."""
