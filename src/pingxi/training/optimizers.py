"""Optimizers for fine-tuning and for training from scratch."""

from typing import Any

import torch
from torch import nn
from torch.overrides import TorchFunctionMode


def fine_tuning_optimizer(
    model: nn.Module, encoder: nn.Module, learning_rate: float, head_factor: float = 10.0
) -> torch.optim.Optimizer:
    """AdamW, with the new layers learning faster than the pretrained encoder."""
    pretrained = set(encoder.parameters())
    head = [parameter for parameter in model.parameters() if parameter not in pretrained]
    groups: list[dict[str, Any]] = [
        {"params": list(encoder.parameters())},
        {"params": head, "lr": learning_rate * head_factor},
    ]
    return torch.optim.AdamW(groups, lr=learning_rate, weight_decay=0.01, fused=True)


class _WithoutBfloat16(TorchFunctionMode):
    """Torch's Muon multiplies in bfloat16, which is fifty times slower on a CPU that lacks it."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return (torch.clone if func is torch.Tensor.bfloat16 else func)(*args, **(kwargs or {}))


class MuonWithAdamW(torch.optim.Optimizer):
    """Muon for the hidden matrices and AdamW for the rest, as the one optimizer Trainer expects."""

    def __init__(self, model: nn.Module, learning_rate: float, weight_decay: float) -> None:
        matrices = [
            layer.weight
            for layer in model.modules()
            if isinstance(layer, nn.Linear) and min(layer.weight.shape) >= 64
        ]
        hidden = set(matrices)
        others = [parameter for parameter in model.parameters() if parameter not in hidden]
        self._parts = (
            torch.optim.Muon(matrices, learning_rate, weight_decay, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, learning_rate, (0.9, 0.98), weight_decay=0.01, fused=True),
        )
        super().__init__([part.param_groups[0] for part in self._parts], {})

    def step(self, closure: Any = None) -> Any:
        for part, group in zip(self._parts, self.param_groups, strict=True):
            # Loading a checkpoint replaces the groups and the state, so hand them over each time.
            part.param_groups, part.state = [group], self.state
            with _WithoutBfloat16():
                part.step()
