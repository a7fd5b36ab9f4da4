"""A review's one most probable span, from how likely each token is to start and to end it."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from .encoding import Integers
from .records import Opinion, opinion_of
from .windows import Windows


def read_best_span(
    windows: Windows,
    boundary_logits: Callable[[Integers], np.ndarray],
    batch_tokens: int,
    map_batches: Callable[..., Iterable[Any]] = map,
) -> list[list[Opinion]]:
    """``boundary_logits`` takes a batch of windows to ``(2, windows, tokens)``: starts and ends.

    The score is the product of two softmaxes, each taken over all of a review's windows.
    """
    best: dict[int, tuple[float, int, int, int]] = {}
    totals = np.full((len(windows.texts), 2), -np.inf)
    batches = list(windows.batches(batch_tokens))
    for batch, logits in zip(batches, map_batches(boundary_logits, batches), strict=True):
        length = logits.shape[2]
        owned = windows.owns(batch[:, None], np.arange(1, length + 1))
        sums = np.logaddexp.reduce(np.where(owned, logits, -np.inf), axis=2)
        np.logaddexp.at(totals, windows.text_index[batch], sums.T)
        spans = np.where(owned[..., None], span_logits(*logits), -np.inf).reshape(len(batch), -1)
        values, places = spans.max(1).tolist(), spans.argmax(1).tolist()
        for window, value, place in zip(batch.tolist(), values, places, strict=True):
            index = int(windows.text_index[window])
            candidate = (value, window, place // length + 1, place % length + 1)
            best[index] = max(best.get(index, candidate), candidate)

    found: list[list[Opinion]] = [[] for _ in windows.texts]
    for index, (value, window, first, last) in best.items():
        score = round(float(np.clip(np.exp(value - totals[index].sum()), 0.001, 1)), 3)
        found[index].append(opinion_of(windows.span(window, first, last), score=score))
    return found


def span_logits(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """``(batch, first, last)`` from ``(batch, length)`` logits.

    A span also needs no other start or end inside it. Without that, a target named twice is often
    read from its first start to its last end.
    """
    no_start, no_end = (-np.logaddexp(0, logits).cumsum(1) for logits in (start, end))
    no_end = np.pad(no_end, ((0, 0), (1, 0)))[:, :-1]
    spans = (start - no_start - no_end)[:, :, None] + (end + no_start + no_end)[:, None, :]
    return np.where(np.tri(start.shape[1], dtype=bool).T, spans, -np.inf)
