"""The Hugging Face Hub: cards, and pushing models, datasets and Spaces."""
