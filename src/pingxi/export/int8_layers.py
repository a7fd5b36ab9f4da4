"""Layers that stand in for torch's while a model is traced, and become int8 in ONNX."""

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from pingxi.modeling.small_encoder import ConvolutionBlock

_TABLE_ROWS = 1000  # smaller ones, such as positions, are not worth their rounding
# Seven-bit weights cannot overflow the 16-bit sums of CPUs without VNNI.
_WEIGHT_RANGE = 63


def use_int8_tables(encoder: nn.Module) -> None:
    for name, layer in list(encoder.named_modules()):
        if type(layer) is nn.Embedding and layer.num_embeddings > _TABLE_ROWS:
            encoder.set_submodule(name, _Int8Embedding(layer))


def use_int8_products(encoder: Any) -> None:
    encoder.set_attn_implementation("eager")
    for name, layer in list(encoder.named_modules()):
        if type(layer) is nn.Linear:
            encoder.set_submodule(name, _Int8Linear(layer))


def use_pointwise_convolutions(encoder: nn.Module) -> None:
    """From int8 to int8, ONNX Runtime's convolution takes three fifths of its product's time."""
    for block in encoder.modules():
        if isinstance(block, ConvolutionBlock):
            vars(block)["expanded"] = partial(_expanded, block.expand)


def _expanded(layer: nn.Linear, image: Tensor) -> Tensor:
    hidden = nn.functional.conv2d(image, layer.weight[..., None, None], layer.bias).relu()
    return hidden.permute(0, 2, 3, 1).reshape(-1, layer.out_features)


class _Int8Embedding(nn.Module):
    """ONNX Runtime's quantizer leaves lookup tables alone, and they are much of the file."""

    def __init__(self, embedding: nn.Embedding) -> None:
        super().__init__()
        self.num_embeddings = embedding.num_embeddings
        weight = embedding.weight.detach()
        self.scale = nn.Buffer(weight.abs().amax(0).clamp(min=1e-8) / 127)
        self.table = nn.Buffer((weight / self.scale).round().to(torch.int8))

    def forward(self, ids: Tensor) -> Tensor:
        return nn.functional.embedding(ids, self.table).float() * self.scale


class _Int8Linear(nn.Module):
    """Each token is scaled to fill the int8 range by itself."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight = linear.weight.detach().T
        self.scale = nn.Buffer(weight.abs().amax(0).clamp(min=1e-8) / _WEIGHT_RANGE)
        self.table = nn.Buffer((weight / self.scale).round().to(torch.int8).contiguous())
        self.bias = linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        reach = inputs.abs().amax(-1, keepdim=True) + 1e-8
        product: Any = _Int8Product
        outputs: Tensor = product.apply(inputs / reach, self.table, self.scale) * reach
        return outputs if self.bias is None else outputs + self.bias


class _Int8Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, table: Tensor, scale: Tensor) -> Tensor:
        return inputs @ table.float() * scale

    @staticmethod
    def symbolic(graph: Any, inputs: Any, table: Any, scale: Any) -> Any:
        step = graph.op("Constant", value_t=torch.tensor(1 / 127))
        zero = graph.op("Constant", value_t=torch.tensor(128, dtype=torch.uint8))
        rounded = graph.op("QuantizeLinear", inputs, step, zero)
        product = graph.op("com.microsoft::MatMulIntegerToFloat", rounded, table, step, scale, zero)
        return product.setType(inputs.type().with_sizes([None] * inputs.type().dim()))
