"""A batched linear-chain CRF over BIO tags (Lafferty et al. 2001)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from transformers.utils import ModelOutput

_FORBIDDEN = -1e4


@dataclass
class TaggerOutput(ModelOutput):
    """``logits`` is ``(batch, length, tags)``."""

    loss: Tensor | None = None
    logits: Tensor | None = None


class Chain:
    """Scores for tag sequences. ``transitions`` is ``(tags + 1, tags + 1)``, from row to column.

    Its last row and column are the start and the end. An ``I`` tag may only follow the ``B`` or
    ``I`` of its own label. Emissions are ``(batch, length, tags)``; a mask marks each row's prefix.
    """

    def __init__(self, tags: Sequence[str], transitions: Tensor) -> None:
        names = [*tags, "O"]
        allowed = [[not to.startswith("I-") or to[2:] == by[2:] for to in names] for by in names]
        scores = transitions.float().where(transitions.new_tensor(allowed).bool(), _FORBIDDEN)
        self.start, self.step, self.end = scores[-1, :-1], scores[:-1, :-1], scores[:-1, -1]

    def log_likelihood(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """``(batch,)`` log-probabilities of ``(batch, length)`` tags."""
        rows, last = torch.arange(len(tags), device=tags.device), mask.sum(1) - 1
        path = (
            self.start[tags[:, 0]]
            + (emissions.gather(2, tags[..., None])[..., 0] * mask).sum(1)
            + (self.step[tags[:, :-1], tags[:, 1:]] * mask[:, 1:]).sum(1)
            + self.end[tags[rows, last]]
        )
        forward = _sweep(emissions, self.start, self.step)
        return path - (forward[rows, last] + self.end).logsumexp(1)

    def best_tags(self, emissions: Tensor, mask: Tensor | None = None) -> Tensor:
        """Viterbi. Past a row's mask, its last tag repeats."""
        best = self.start + emissions[:, 0]
        stay = torch.arange(emissions.shape[2], device=emissions.device)
        pointers = []
        for position in range(1, emissions.shape[1]):
            scores, previous = (best[..., None] + self.step).max(1)
            scores = scores + emissions[:, position]
            if mask is not None:
                inside = mask[:, position, None].bool()
                scores, previous = scores.where(inside, best), previous.where(inside, stay)
            best = scores
            pointers.append(previous)
        path = [(best + self.end).argmax(1, keepdim=True)]
        for previous in reversed(pointers):
            path.append(previous.gather(1, path[-1]))
        return torch.cat(path[::-1], dim=1)

    def marginals(self, emissions: Tensor) -> Tensor:
        """Each tag's probability at each position, for an unpadded batch."""
        forward = _sweep(emissions, self.start, self.step)
        backward = _sweep(emissions.flip(1), self.end, self.step.T).flip(1)
        return (forward + backward - emissions).softmax(2)

    def read(self, emissions: Tensor) -> tuple[np.ndarray, np.ndarray]:
        """The best tags of an unpadded batch, and the probability of each."""
        tags = self.best_tags(emissions)
        probabilities = self.marginals(emissions).gather(2, tags[..., None])[..., 0]
        return tags.cpu().numpy(), probabilities.cpu().numpy()


def _sweep(emissions: Tensor, start: Tensor, step: Tensor) -> Tensor:
    """The log-sum over all paths that reach each tag at each position."""
    first, *rest = emissions.unbind(1)
    sums = [start + first]
    for emission in rest:
        sums.append((sums[-1][..., None] + step).logsumexp(1) + emission)
    return torch.stack(sums, dim=1)


class CRF(nn.Module):
    """Holds the learned transitions."""

    def __init__(self, tags: Sequence[str]) -> None:
        super().__init__()
        self.tags = tags
        self.transitions = nn.Parameter(torch.zeros(len(tags) + 1, len(tags) + 1))

    def forward(self) -> Chain:
        return Chain(self.tags, self.transitions)

    def loss(self, logits: Tensor, labels: Tensor, mask: Tensor) -> Tensor:
        """The negative log-likelihood per token, of rows that two special tokens frame."""
        inner = mask[:, 2:]
        return (
            -self.forward()
            .log_likelihood(logits[:, 1:-1], labels[:, 1:-1].clamp(min=0), inner)
            .sum()
            / inner.sum()
        )
