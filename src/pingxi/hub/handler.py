"""Serves this repository's model on Hugging Face Inference Endpoints."""

from typing import Any

from transformers import pipeline


class EndpointHandler:
    def __init__(self, path: str = "") -> None:
        self.pipeline = pipeline(model=path or ".", trust_remote_code=True)

    def __call__(self, data: dict[str, Any]) -> Any:
        """``{"inputs": review}`` gives that review's answer, and a list of reviews a list."""
        inputs = data.get("inputs")
        texts = inputs if isinstance(inputs, list) else [inputs]
        if not all(isinstance(text, str) for text in texts):
            raise ValueError('send {"inputs": "a review"}, or a list of reviews')
        return self.pipeline(inputs)
