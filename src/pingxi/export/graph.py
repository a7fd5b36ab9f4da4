"""Export a model to int8 ONNX.

A review's result must not depend on its neighbours, as it would with ranges that span a batch. So
the small encoder's ranges are fixed here, from calibration reviews, and a large encoder, whose
outliers no fixed range suits, finds one for each token as it runs.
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
from pingxi.export.int8_layers import use_int8_products, use_int8_tables, use_pointwise_convolutions
from pingxi.files.digests import file_digest
from pingxi.files.writing.output import open_output
from pingxi.inference.model_folders import ONNX_FILE, WEIGHTS_FILE, model_folder
from pingxi.inference.onnx_backend import DIGEST_KEY
from pingxi.inference.torch_backend import load_model
from pingxi.modeling.encoding import encoding_of
from pingxi.modeling.modeling_boundary import BoundaryModel
from pingxi.modeling.modeling_opinion import OpinionModel
from pingxi.modeling.windows import Windows

_CALIBRATION_REVIEWS = Path(__file__).parent / "calibration.txt"
_MIN_QUANTIZED_WIDTH = 24


def export(folder: Path) -> Path:
    folder = model_folder(folder)
    model, tokenizer = load_model(folder)
    if not isinstance(model, OpinionModel | BoundaryModel):
        raise PingxiError(
            f"{folder} cannot be exported: only opinion and boundary models can. "
            "It runs on torch as it is"
        )
    texts = _CALIBRATION_REVIEWS.read_text(encoding="utf-8").splitlines()
    texts += ["".join(texts[start : start + 6]) for start in range(0, len(texts), 6)]
    windows = Windows(texts, encoding_of(tokenizer), model.config.window_size)
    samples: list[dict[str, np.ndarray]] = [
        {"input_ids": windows.input_ids(batch)} for batch in windows.batches(1024)
    ]
    if isinstance(model, OpinionModel):
        floor = np.array(model.config.threshold, dtype=np.float32)
        samples = [sample | {"floor": floor} for sample in samples]

    with tempfile.TemporaryDirectory() as scratch:
        plain, quantized = Path(scratch) / "plain.onnx", Path(scratch) / "int8.onnx"
        use_int8_tables(model.encoder)
        if getattr(model.config, "small_encoder", None):
            use_pointwise_convolutions(model.encoder)
            _trace(model, samples[0], plain)
            _quantize(plain, quantized, samples)
        else:
            use_int8_products(model.encoder)
            _trace(model, samples[len(samples) // 2], quantized)
        graph = onnx.load(quantized)
    onnx.helper.set_model_props(graph, {DIGEST_KEY: file_digest(folder / WEIGHTS_FILE)})
    with open_output(folder / ONNX_FILE) as file:
        onnx.save(graph, file)
    return folder / ONNX_FILE


class _Graph(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Tensor, floor: Tensor | None = None) -> Any:
        if floor is None:
            return self.model.score_boundaries(input_ids)
        return self.model.score_pairs(input_ids, floor)


def _trace(model: Any, sample: dict[str, np.ndarray], path: Path) -> None:
    names = ["pairs", "scores", *["points", "point_scores"] * bool(getattr(model, "namer", None))]
    outputs = {name: {0: "found"} for name in names}
    if "floor" not in sample:
        outputs = {"logits": {1: "windows", 2: "tokens"}}
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            _Graph(model).eval(),
            tuple(torch.from_numpy(array) for array in sample.values()),
            path,
            input_names=list(sample),
            output_names=list(outputs),
            dynamic_axes={"input_ids": {0: "windows", 1: "length"}} | outputs,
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
    weights = {tensor.name: tensor for tensor in graph.initializer}

    def is_large_product(node: onnx.NodeProto) -> bool:
        """The small ones give classes and counts, and keep their precision at little cost."""
        weight = node.op_type in ("Gemm", "MatMul") and weights.get(node.input[1])
        return bool(weight and min(weight.dims) >= _MIN_QUANTIZED_WIDTH)

    convolved = {node.output[0] for node in graph.node if node.op_type == "Conv"}
    layers = [
        node.name
        for node in graph.node
        if node.op_type == "Conv"
        or is_large_product(node)
        or (node.op_type == "Relu" and node.input[0] in convolved)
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
        extra_options={"OpTypesToExcludeOutputQuantization": ["Gemm", "MatMul"]},
    )
