"""Multi-head self-attention (Vaswani et al. 2017)."""

from torch import Tensor, nn


class SelfAttention(nn.Module):
    """Pre-norm attention. It gives an update, which the caller adds to the states.

    ``bare`` leaves ``softmax(Q Kᵀ / √d) V`` alone, with no norm, bias or output projection.
    """

    def __init__(self, *, width: int, n_heads: int, bare: bool = False) -> None:
        super().__init__()
        self.n_heads = n_heads
        self.scale = (width // n_heads) ** -0.5
        self.norm = nn.Identity() if bare else nn.LayerNorm(width)
        self.query, self.key, self.value = (nn.Linear(width, width, not bare) for _ in range(3))
        self.output = nn.Identity() if bare else nn.Linear(width, width)

    def forward(self, states: Tensor, bias: Tensor) -> Tensor:
        """``bias`` is added to the ``(batch, heads, length, length)`` scores."""
        batch, length, width = states.shape
        normed = self.norm(states).flatten(0, 1)
        query, key, value = (
            projection(normed).view(batch, length, self.n_heads, -1).transpose(1, 2)
            for projection in (self.query, self.key, self.value)
        )
        # Spelled out: on short rows and a CPU, the fused kernel's backward pass is far slower.
        scores = query @ key.transpose(2, 3) * self.scale
        attended = (scores + bias.to(scores.dtype)).softmax(-1) @ value
        update: Tensor = self.output(attended.transpose(1, 2).reshape(-1, width))
        return update.view_as(states)


def padding_bias(mask: Tensor) -> Tensor:
    """The bias that hides padding, from a ``(batch, length)`` mask."""
    return -1e4 * (1 - mask[:, None, None, :].float())
