"""A small convolution and attention encoder, shaped for int8 inference on a CPU."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .attention import SelfAttention, padding_bias

_PAIR_HASH_FACTOR = 7919


class CharacterEmbeddings(nn.Module):
    """A vector per character, plus one per hashed pair with the character before it."""

    def __init__(self, *, n_tokens: int, width: int, n_pairs: int, pair_width: int) -> None:
        super().__init__()
        self.characters = nn.Embedding(n_tokens, width)
        self.pairs = nn.Embedding(n_pairs, pair_width)
        self.pair_projection = nn.Linear(pair_width, width)

    def forward(self, input_ids: Tensor) -> Tensor:
        previous = torch.cat([input_ids[:, :1], input_ids[:, :-1]], dim=1)
        pairs = self.pairs((previous * _PAIR_HASH_FACTOR + input_ids) % self.pairs.num_embeddings)
        if self.training:
            # Whole pairs are dropped, or the model memorises them and fails on unseen ones.
            pairs = pairs * functional.dropout(torch.ones_like(pairs[..., :1]), 0.3)
        vectors: Tensor = self.characters(input_ids) + self.pair_projection(pairs)
        return vectors


class ConvolutionBlock(nn.Module):
    """Norm, depthwise convolution and a ReLU feed-forward, which stay in int8 from end to end."""

    def __init__(self, *, width: int, hidden_width: int, kernel_size: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.convolution = nn.Conv2d(
            width, width, (1, kernel_size), padding=(0, kernel_size // 2), groups=width
        )
        self.expand = nn.Linear(width, hidden_width)
        self.contract = nn.Linear(hidden_width, width)

    def forward(self, states: Tensor, mask: Tensor | None) -> Tensor:
        normed = self.norm(states)
        if mask is not None:
            normed = normed * mask[..., None]
        # As a channels-last image of height one, the permutations move no data.
        mixed = self.convolution(normed[:, None].permute(0, 3, 1, 2))
        update: Tensor = self.contract(self.expanded(mixed))
        return update.view_as(states)

    def expanded(self, image: Tensor) -> Tensor:
        """``(batch, width, 1, length)`` to ``(batch * length, hidden_width)``."""
        hidden: Tensor = self.expand(image.permute(0, 2, 3, 1).reshape(-1, self.expand.in_features))
        return hidden.relu()


class SmallEncoder(nn.Module):
    """Pre-norm convolution blocks, with attention before every second one."""

    def __init__(
        self,
        *,
        n_tokens: int,
        width: int,
        hidden_width: int,
        n_blocks: int,
        n_heads: int,
        kernel_size: int,
        n_pairs: int,
        pair_width: int,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.width = width
        self.dropout = dropout
        self.n_heads = n_heads
        self.embeddings = CharacterEmbeddings(
            n_tokens=n_tokens, width=width, n_pairs=n_pairs, pair_width=pair_width
        )
        self.convolutions = nn.ModuleList(
            ConvolutionBlock(width=width, hidden_width=hidden_width, kernel_size=kernel_size)
            for _ in range(n_blocks)
        )
        self.attentions = nn.ModuleDict(
            {str(i): SelfAttention(width=width, n_heads=n_heads) for i in range(2, n_blocks, 2)}
        )
        self.norm = nn.LayerNorm(width)

    def forward(self, input_ids: Tensor, attention_mask: Tensor | None = None) -> tuple[Tensor]:
        """``(batch, length)`` ids to ``(batch, length, width)`` states, first in a tuple."""
        states = self._dropped(self.embeddings(input_ids))
        bias = self._distance_bias(input_ids)
        if attention_mask is not None:
            bias = bias + padding_bias(attention_mask)
        for index, convolution in enumerate(self.convolutions):
            if str(index) in self.attentions:
                states = states + self._dropped(self.attentions[str(index)](states, bias))
            states = states + self._dropped(convolution(states, attention_mask))
        return (self.norm(states),)

    def _dropped(self, states: Tensor) -> Tensor:
        """One mask serves a whole row, since on a CPU a mask per token is a tenth of a step."""
        if not (self.training and self.dropout):
            return states
        return states * functional.dropout(torch.ones_like(states[:, :1]), self.dropout)

    def _distance_bias(self, input_ids: Tensor) -> Tensor:
        """``(1, heads, length, length)``: each head's reach is four times the last's (ALiBi)."""
        position = torch.arange(input_ids.shape[1], device=input_ids.device).float()
        slopes = [-0.5 * 0.25**head for head in range(self.n_heads)]
        distance = (position[:, None] - position).abs()
        return distance * torch.tensor(slopes, device=input_ids.device).view(1, -1, 1, 1)
