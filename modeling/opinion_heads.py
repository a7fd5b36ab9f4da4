"""The two heads of the opinion model: which spans, and which pairs of them."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .records import POLARITIES

IMPOSSIBLE = -1e4
_MAX_DISTANCE = 32


class SpanScorer(nn.Module):
    """Scores every span up to ``max_span`` tokens as a target and as an expression."""

    def __init__(self, *, width: int, max_span: int, product_width: int = 32) -> None:
        super().__init__()
        self.max_span = max_span
        self.product_width = product_width
        self.first = nn.Linear(width, 2 * product_width)
        self.last = nn.Linear(width, 2 * product_width)
        self.width_bias = nn.Parameter(torch.empty(2, max_span))

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        """Logits ``(batch, 2, length, max_span)``: role, first position, extra tokens."""
        batch, length, _ = states.shape
        first = self.first(states).view(batch, length, 2, -1).permute(0, 2, 1, 3)
        last = self.last(states).view(batch, length, 2, -1).permute(0, 2, 3, 1)
        products = first @ last
        starts = torch.arange(length, device=states.device)[:, None]
        ends = starts + torch.arange(self.max_span, device=states.device)
        band = products.gather(3, ends.clamp(max=length - 1).expand(batch, 2, -1, -1))
        inside_text = (starts > 0) & (ends < lengths.view(-1, 1, 1, 1) - 1)
        bias = torch.where(inside_text, self.width_bias.float()[:, None], IMPOSSIBLE)
        logits: Tensor = band.float() * self.product_width**-0.5 + bias
        return logits


def propose_pairs(best: Tensor, extra: Tensor, floor: Tensor | float) -> tuple[Tensor, Tensor]:
    """Pair the best span of each start, where ``sqrt(P(target) P(expression))`` reaches ``floor``.

    ``best`` and ``extra`` are ``(batch, 2, length)``: that span's probability and extra tokens.
    Position 0 is the implicit target, which is always on offer. Returns ``(pairs, 5)`` (row, then
    the first and last positions of target and expression) and that prior for each pair. No pair
    can score above its prior, so leaving out the others changes no result.
    """
    target = torch.cat([torch.ones_like(best[:, 0, :1]), best[:, 0, 1:]], dim=1)
    # Expressions are thinned first, so that only a few rows of targets are ever compared.
    row, expression_first = (best[:, 1] >= floor * floor).nonzero().unbind(1)
    joint = target[row] * best[row, 1, expression_first][:, None]
    chosen, target_first = (joint >= floor * floor).nonzero().unbind(1)
    row, expression_first = row[chosen], expression_first[chosen]
    target_last = (target_first + extra[row, 0, target_first]) * (target_first > 0)
    expression_last = expression_first + extra[row, 1, expression_first]
    pairs = torch.stack([row, target_first, target_last, expression_first, expression_last], dim=1)
    return pairs, joint[chosen, target_first].sqrt()


class PairClassifier(nn.Module):
    """Classes a pair as no opinion or one of the polarities, and into a category."""

    def __init__(self, *, width: int, pair_width: int, n_categories: int) -> None:
        super().__init__()
        self.target = nn.Linear(2 * width, pair_width)
        self.expression = nn.Linear(2 * width, pair_width)
        self.distance = nn.Embedding(2 * _MAX_DISTANCE + 2, pair_width)
        # Learned counts of what lies between the spans, such as commas and other targets.
        self.counters = nn.Linear(width, 8)
        self.between = nn.Linear(8, pair_width)
        self.hidden = nn.Linear(2 * pair_width, pair_width)
        self.polarity = nn.Linear(pair_width, 1 + len(POLARITIES))
        self.category = nn.Linear(pair_width, max(n_categories, 1))

    def forward(self, states: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Logits ``(pairs, 4)``, "no opinion" first, and ``(pairs, categories)``; and states."""
        row, target_first, target_last, first, last = pairs.unbind(1)
        flat = pairs[:, 1:] + (row * states.shape[1])[:, None]
        edges = functional.embedding(flat, states.flatten(0, 1))
        target = self.target(edges[:, :2].flatten(1))
        expression = self.expression(edges[:, 2:].flatten(1))

        explicit = target_first > 0
        gap = torch.where(first > target_first, first - target_last, last - target_first)
        bucket = (gap.clamp(-_MAX_DISTANCE, _MAX_DISTANCE) + _MAX_DISTANCE + 1) * explicit
        running = self.counters(states).float().sigmoid().cumsum(1).flatten(0, 1)
        counts = functional.embedding(flat, running)
        between = torch.minimum(
            (counts[:, 2] - counts[:, 1]).abs(), (counts[:, 0] - counts[:, 3]).abs()
        )
        apart = (between + 1).log() * explicit[:, None]
        relation = self.distance(bucket) + self.between(apart.to(states.dtype))

        features = torch.cat([(target + expression + relation).relu(), target * expression], dim=1)
        hidden = self.hidden(features).relu()
        return self.polarity(hidden).float(), self.category(hidden).float(), hidden
