"""Serves this repository's model on Hugging Face Inference Endpoints."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

GRAPH_FILE = "handler_graph.bin"
"""The ONNX export once more, as the container may skip every file with "onnx" in its path."""

_BATCH_TOKENS = 1024

Extract = Callable[[Sequence[str]], list[Any]]


class EndpointHandler:
    def __init__(self, path: str = "") -> None:
        folder = Path(path).resolve()
        is_exported = (folder / GRAPH_FILE).exists()
        self.extract = _on_onnx_runtime(folder) if is_exported else _on_transformers(folder)

    def __call__(self, data: dict[str, Any]) -> Any:
        """``{"inputs": review}`` gives that review's answer, and a list of reviews a list."""
        inputs = data.get("inputs")
        texts: list[Any] = inputs if isinstance(inputs, list) else [inputs]
        if not all(isinstance(text, str) for text in texts):
            raise ValueError('send {"inputs": "a review"}, or a list of reviews')
        answers = self.extract(texts) if texts else []
        return answers if isinstance(inputs, list) else answers[0]


def _on_transformers(folder: Path) -> Extract:
    from transformers import pipeline

    extract: Extract = pipeline(model=str(folder), trust_remote_code=True)
    return extract


def _on_onnx_runtime(folder: Path) -> Extract:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read during the import
    sys.path.append(str(folder))
    import numpy as np
    import onnxruntime

    from pingxi.modeling.best_span import read_best_span
    from pingxi.modeling.decoding import Decoder
    from pingxi.modeling.encoding import load_encoding
    from pingxi.modeling.saved_format import upgraded
    from pingxi.modeling.windows import Windows

    onnxruntime.disable_telemetry_events()
    run = onnxruntime.InferenceSession(folder / GRAPH_FILE, providers=["CPUExecutionProvider"]).run
    config = upgraded(json.loads((folder / "config.json").read_bytes()))
    encoding = load_encoding(folder)

    def extract(texts: Sequence[str]) -> list[Any]:
        windows = Windows(texts, encoding, config["window_size"], config["tidies_text"])
        if config["model_type"] == "pingxi-boundary":
            return read_best_span(
                windows,
                lambda at: run(None, {"input_ids": windows.input_ids(at)})[0],
                _BATCH_TOKENS,
            )
        floor = np.array(config["threshold"], dtype=np.float32)
        return Decoder.of(config).read(
            windows, lambda ids: run(None, {"input_ids": ids, "floor": floor}), _BATCH_TOKENS
        )

    return extract
