"""A review's one most probable span, from how likely each token is to start and to end it."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .base import BATCH_TOKENS
from .encoding import Integers
from .records import Opinion, opinion_of
from .windows import Windows


def read_best_span(
    windows: Windows, boundary_logits: Callable[[Integers], Tensor]
) -> list[list[Opinion]]:
    """``boundary_logits`` takes a batch of windows to ``(2, windows, tokens)``: starts and ends.

    The score is the product of two softmaxes, each taken over all of a review's windows.
    """
    best: dict[int, tuple[float, int, int, int]] = {}
    totals = np.full((len(windows.texts), 2), -np.inf)
    for batch in windows.batches(BATCH_TOKENS):
        logits = boundary_logits(batch).cpu()
        length = logits.shape[2]
        owned = torch.from_numpy(windows.owns(batch[:, None], np.arange(1, length + 1)))
        sums = logits.where(owned, -torch.inf).logsumexp(2).T.numpy()
        np.logaddexp.at(totals, windows.text_index[batch], sums)
        spans = span_logits(*logits).where(owned[..., None], -torch.inf)
        values, places = (part.tolist() for part in spans.flatten(1).max(1))
        for window, value, place in zip(batch.tolist(), values, places, strict=True):
            index = int(windows.text_index[window])
            candidate = (value, window, place // length + 1, place % length + 1)
            best[index] = max(best.get(index, candidate), candidate)

    found: list[list[Opinion]] = [[] for _ in windows.texts]
    for index, (value, window, first, last) in best.items():
        score = round(float(np.clip(np.exp(value - totals[index].sum()), 0.001, 1)), 3)
        found[index].append(opinion_of(windows.span(window, first, last), score=score))
    return found


def span_logits(start: Tensor, end: Tensor) -> Tensor:
    """``(batch, first, last)`` from ``(batch, length)`` logits.

    A span also needs no other start or end inside it. Without that, a target named twice is often
    read from its first start to its last end.
    """
    no_start, no_end = (functional.logsigmoid(-logits).cumsum(1) for logits in (start, end))
    no_end = functional.pad(no_end, (1, -1))
    spans = (start - no_start - no_end)[:, :, None] + (end + no_start + no_end)[:, None, :]
    return spans.where(torch.ones_like(spans[0], dtype=torch.bool).triu(), -torch.inf)
