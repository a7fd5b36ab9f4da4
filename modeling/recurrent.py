"""A bidirectional RNN that padding cannot reach."""

import torch
from torch import Tensor, nn


class BidirectionalRNN(nn.Module):
    """Two one-way RNNs. Reversing each row within its length is faster on a CPU than packing."""

    def __init__(
        self, cell: type[nn.LSTM | nn.GRU], *, input_width: int, hidden_width: int
    ) -> None:
        super().__init__()
        self.onward = cell(input_width, hidden_width, batch_first=True)
        self.reverse = cell(input_width, hidden_width, batch_first=True)

    def forward(self, inputs: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Each direction's ``(batch, length, hidden_width)`` states, for right-padded inputs."""
        positions = torch.arange(inputs.shape[1], device=inputs.device)
        mirror = (mask.sum(1, keepdim=True) - 1 - positions) % inputs.shape[1]
        rows = torch.arange(len(inputs), device=inputs.device)[:, None]
        return self.onward(inputs)[0], self.reverse(inputs[rows, mirror])[0][rows, mirror]
