"""The head of the opinion model that names an opinion's point."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .opinion_heads import IMPOSSIBLE
from .points import Points, parts_of, point_classes
from .records import POLARITIES

_DROPOUT = 0.1


class PointNamer(nn.Module):
    """Reads the pair, the inside of both spans and the whole window, and picks a point.

    A point's weights are the sum of its topic's, its verdict's and its own, so a rare point learns
    from the common ones that share either half.
    """

    def __init__(self, *, width: int, pair_width: int, point_width: int, points: Points) -> None:
        super().__init__()
        self.classes = point_classes(points)
        parts = [parts_of(point or "") for _, point in self.classes]
        self.topic_names, self.verdict_names = (
            sorted(set(own)) for own in zip(*parts, strict=True)
        )
        self.hidden = nn.Linear(pair_width + 3 * width, point_width)
        self.topics = nn.Embedding(len(self.topic_names), point_width)
        self.verdicts = nn.Embedding(len(self.verdict_names), point_width)
        self.own = nn.Linear(point_width, len(self.classes))
        # Lists, since Transformers does not restore tensors that are not weights.
        topic_ids = {name: index for index, name in enumerate(self.topic_names)}
        verdict_ids = {name: index for index, name in enumerate(self.verdict_names)}
        self._topic_ids = [topic_ids[topic] for topic, _ in parts]
        self._verdict_ids = [verdict_ids[verdict] for _, verdict in parts]
        self._barred = [
            [0.0 if own in (polarity, None) else IMPOSSIBLE for own, _ in self.classes]
            for polarity in POLARITIES
        ]

    def forward(
        self, states: Tensor, lengths: Tensor, pairs: Tensor, pair_states: Tensor, polarity: Tensor
    ) -> Tensor:
        """Logits ``(pairs, classes)``, which are impossible for a point of another polarity."""
        features = torch.cat([pair_states, _means(states, lengths, pairs)], dim=1)
        hidden = functional.dropout(self.hidden(features).relu(), _DROPOUT, self.training)
        shared = self.topics(pairs.new_tensor(self._topic_ids))
        shared = shared + self.verdicts(pairs.new_tensor(self._verdict_ids))
        logits = functional.linear(hidden, self.own.weight + shared, self.own.bias).float()
        return logits + functional.embedding(polarity, logits.new_tensor(self._barred))


def _means(states: Tensor, lengths: Tensor, pairs: Tensor) -> Tensor:
    """``(pairs, 3 * width)``: the mean state of the target, the expression and the window."""
    row = pairs[:, 0]
    first = torch.stack([pairs[:, 1], pairs[:, 3], torch.zeros_like(row)], dim=1)
    last = torch.stack([pairs[:, 2], pairs[:, 4], lengths[row] - 1], dim=1)
    running = functional.pad(states.float().cumsum(1), (0, 0, 1, 0))
    offset = (row * running.shape[1])[:, None]
    running = running.flatten(0, 1)
    sums = functional.embedding(offset + last + 1, running)
    sums = sums - functional.embedding(offset + first, running)
    return (sums / (last - first + 1)[..., None]).flatten(1).to(states.dtype)
