"""Export an opinion model to int8 ONNX.

Activation ranges are fixed here, from calibration reviews. Ranges found at run time would span a
whole batch, and make each review's result depend on its neighbours.
"""

import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn

from pingxi.errors import PingxiError
from pingxi.locations import ONNX_FILE, WEIGHTS_FILE, file_digest, model_folder
from pingxi.modeling.encoding import encoding_of
from pingxi.modeling.windows import Windows
from pingxi.onnx_backend import DIGEST_KEY
from pingxi.torch_backend import load_model

_CALIBRATION_REVIEWS = Path(__file__).parent / "calibration.txt"


def export(folder: Path) -> Path:
    folder = model_folder(folder)
    model, tokenizer = load_model(folder)
    if not getattr(model.config, "small_encoder", None):
        raise PingxiError(
            f"{folder} cannot be exported: only opinion models on the small encoder can. "
            "It runs on torch as it is"
        )
    texts = _CALIBRATION_REVIEWS.read_text(encoding="utf-8").splitlines()
    texts += ["".join(texts[start : start + 6]) for start in range(0, len(texts), 6)]
    windows = Windows(texts, encoding_of(tokenizer), model.config.window_size)
    floor = np.array(model.config.threshold, dtype=np.float32)
    samples: list[dict[str, np.ndarray]] = [
        {"input_ids": windows.input_ids(batch), "floor": floor} for batch in windows.batches(1024)
    ]

    with tempfile.TemporaryDirectory() as scratch:
        plain, quantized = Path(scratch) / "plain.onnx", Path(scratch) / "int8.onnx"
        _trace(model, samples[0], plain)
        _quantize(plain, quantized, samples)
        graph = onnx.load(quantized)
    onnx.helper.set_model_props(graph, {DIGEST_KEY: file_digest(folder / WEIGHTS_FILE)})
    destination = folder / ONNX_FILE
    destination.parent.mkdir(exist_ok=True)
    onnx.save(graph, destination)
    return destination


class _PairScorer(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Tensor, floor: Tensor) -> Any:
        return self.model.score_pairs(input_ids, floor)


class _Int8Embedding(nn.Module):
    """ONNX Runtime's quantizer leaves lookup tables alone, and they are most of the file."""

    def __init__(self, embedding: nn.Embedding) -> None:
        super().__init__()
        self.num_embeddings = embedding.num_embeddings
        weight = embedding.weight.detach()
        self.scale = nn.Buffer(weight.abs().amax(0).clamp(min=1e-8) / 127)
        self.table = nn.Buffer((weight / self.scale).round().to(torch.int8))

    def forward(self, ids: Tensor) -> Tensor:
        return nn.functional.embedding(ids, self.table).float() * self.scale


def _trace(model: Any, sample: dict[str, np.ndarray], path: Path) -> None:
    embeddings = model.encoder.embeddings
    embeddings.characters = _Int8Embedding(embeddings.characters)
    embeddings.pairs = _Int8Embedding(embeddings.pairs)
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            _PairScorer(model).eval(),
            tuple(torch.from_numpy(array) for array in sample.values()),
            path,
            input_names=list(sample),
            output_names=["pairs", "scores"],
            dynamic_axes={
                "input_ids": {0: "windows", 1: "length"},
                "pairs": {0: "found"},
                "scores": {0: "found"},
            },
            opset_version=20,
            dynamo=False,
        )


class _Samples(quantization.CalibrationDataReader):
    def __init__(self, samples: list[dict[str, np.ndarray]]) -> None:
        self._samples = iter(samples)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._samples, None)


def _quantize(plain: Path, quantized: Path, samples: list[dict[str, np.ndarray]]) -> None:
    quantization.quant_pre_process(plain, plain, skip_optimization=True, skip_symbolic_shape=True)
    graph = onnx.load(plain).graph
    # The pair classifier sees a few rows per review, so it keeps its precision at little cost.
    layers = [
        node.name
        for node in graph.node
        if node.op_type in ("Conv", "Gemm", "Relu") and "/pairs/" not in node.name
    ]
    quantization.quantize_static(
        plain,
        quantized,
        _Samples(samples),
        nodes_to_quantize=layers,
        per_channel=True,
        # Seven-bit weights cannot overflow the 16-bit sums of CPUs without VNNI.
        reduce_range=True,
        activation_type=quantization.QuantType.QUInt8,
        extra_options={"OpTypesToExcludeOutputQuantization": ["Gemm"]},
    )
