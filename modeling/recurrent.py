"""Recurrent layers for right-padded batches, which the padding cannot reach."""

import torch
from torch import Tensor, nn


def mirrored(states: Tensor, mask: Tensor) -> Tensor:
    """Each row reversed within its own length, which is faster on a CPU than packing."""
    positions = torch.arange(states.shape[1], device=states.device)
    mirror = (mask.sum(1, keepdim=True) - 1 - positions) % states.shape[1]
    # No len(states) here, which an export would fix at its sample's batch size.
    return states.gather(1, mirror[..., None].expand_as(states))


class BidirectionalRNN(nn.Module):
    """Two of torch's one-way RNNs."""

    def __init__(
        self, cell: type[nn.LSTM | nn.GRU], *, input_width: int, hidden_width: int
    ) -> None:
        super().__init__()
        self.onward = cell(input_width, hidden_width, batch_first=True)
        self.reverse = cell(input_width, hidden_width, batch_first=True)

    def forward(self, inputs: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Each direction's ``(batch, length, hidden_width)`` states."""
        return self.onward(inputs)[0], mirrored(self.reverse(mirrored(inputs, mask))[0], mask)


class BiReGU(nn.Module):
    """The residual gated unit, in both directions.

    ``f = σ(W_f x + U_f s₋₁)``, ``c = (1 − f) c₋₁ + f tanh(W_i x)``, ``o = σ(W_o x + U_o s₋₁)`` and
    ``h = (1 − o) c + o x̃``, where ``x̃`` is ``x`` if it is as wide as ``c``, else ``tanh(W_x x)``.
    The state ``s`` is ``h`` in Zhao, Wang and Chu, and ``c`` in Luo et al. (2019).
    """

    def __init__(self, *, input_width: int, hidden_width: int, gates_read_cell: bool) -> None:
        super().__init__()
        self.hidden_width, self.gates_read_cell = hidden_width, gates_read_cell
        n_projections = 3 if input_width == hidden_width else 4
        self.inputs = nn.Linear(input_width, 2 * n_projections * hidden_width)
        self.forget = nn.Linear(hidden_width, 2 * hidden_width, bias=False)
        self.output = nn.Linear(hidden_width, 2 * hidden_width, bias=False)

    def forward(self, inputs: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """Each direction's ``(batch, length, hidden_width)`` states."""

        def both_ways(onward: Tensor, reverse: Tensor) -> Tensor:
            """As ``(length, 2, batch, width)``."""
            stacked = torch.stack([onward, mirrored(reverse, mask)])
            return stacked.permute(2, 0, 1, 3).to(self.forget.weight.dtype)

        width = self.hidden_width
        projected = both_ways(*self.inputs(inputs).chunk(2, dim=2))
        forget, content, output, *residual = projected.split(width, dim=3)
        shortcuts = residual[0].tanh() if residual else both_ways(inputs, inputs)
        weights = [layer.weight.unflatten(0, (2, -1)).mT for layer in (self.forget, self.output)]
        gates, weight = torch.cat([forget, output], dim=3), torch.cat(weights, dim=2)
        cell = hidden = torch.zeros_like(content[0])
        states = []
        with torch.autocast(inputs.device.type, enabled=False):  # a step is too small to repay it
            for gate, new, shortcut in zip(gates, content.tanh(), shortcuts, strict=True):
                last = cell if self.gates_read_cell else hidden
                forgotten, passed = torch.baddbmm(gate, last, weight).sigmoid().split(width, dim=2)
                cell = cell.lerp(new, forgotten)
                hidden = cell.lerp(shortcut, passed)
                states.append(hidden)
        onward, reverse = torch.stack(states, dim=2)
        return onward, mirrored(reverse, mask)


class OrderedNeuronsLSTM(nn.Module):
    """ON-LSTM (Shen et al. 2019). Master gates rank the cell's levels, each ``chunk`` wide."""

    def __init__(self, *, input_width: int, hidden_width: int, chunk: int) -> None:
        super().__init__()
        self.n_levels, self.chunk = hidden_width // chunk, chunk
        self.inputs = nn.Linear(input_width, 2 * self.n_levels + 4 * hidden_width)
        self.recurrent = nn.Linear(hidden_width, self.inputs.out_features, bias=False)

    def forward(self, inputs: Tensor) -> Tensor:
        """``(batch, length, hidden_width)`` states."""
        projected = self.inputs(inputs).to(self.recurrent.weight.dtype)
        cell = hidden = projected.new_zeros(len(inputs), self.n_levels, self.chunk)
        width = self.n_levels * self.chunk
        states = []
        # A step's product is too small to repay casting to half precision.
        with torch.autocast(inputs.device.type, enabled=False):
            for step in projected.unbind(1):
                gates = torch.addmm(step, hidden.flatten(1), self.recurrent.weight.T)
                masters, plain, content = gates.split([2 * self.n_levels, 3 * width, width], dim=1)
                cumax = masters.unflatten(1, (2, -1)).softmax(2).cumsum(2)
                master_forget, not_master_input = cumax[..., None].unbind(1)
                master_input = 1 - not_master_input
                forget, write, output = plain.sigmoid().unflatten(1, (3, -1, self.chunk)).unbind(1)
                overlap = master_forget * master_input
                forget = torch.addcmul(master_forget - overlap, forget, overlap)
                write = torch.addcmul(master_input - overlap, write, overlap)
                cell = torch.addcmul(forget * cell, write, content.tanh().view_as(cell))
                hidden = output * cell.tanh()
                states.append(hidden)
        return torch.stack(states, dim=1).flatten(2)
