"""Binary-BIO tags (Zhou and Wang 2019), to and from opinions.

A span's label is its role, then ``1`` if it has a partner or ``0`` if not, then optionally an
expression's polarity: ``B-target-1``, ``I-expression-0-negative``.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .encoding import Integers
from .records import Opinion, Span, opinion_of, reading_order
from .windows import Windows

OUTSIDE = "O"
LONE_TARGET = "target-0"

Tagger = Callable[[Integers], tuple[np.ndarray, np.ndarray]]
"""A batch of windows to tag ids and their probabilities, both ``(windows, tokens)``."""


class Chunk(NamedTuple):
    """A tagged span, by its first and last position in a window."""

    first: int
    last: int
    label: str
    score: float


def labelled_spans(opinions: Iterable[Opinion], *, polarity: bool) -> Iterator[tuple[Span, str]]:
    """Spans with partners come first, so that they win where a span has both labels."""
    for opinion in sorted(opinions, key=lambda o: not (o["target"] and o["expression"])):
        target, expression = opinion["target"], opinion["expression"]
        paired = int(bool(target and expression))
        if expression:
            suffix = f"-{opinion['polarity']}" if polarity and opinion["polarity"] else ""
            yield expression, f"expression-{paired}{suffix}"
        if target:
            yield target, f"target-{paired}"


def tag_set(labels: Iterable[str]) -> list[str]:
    return [OUTSIDE, *(f"{prefix}-{label}" for label in sorted(set(labels)) for prefix in "BI")]


def tag_window(windows: Windows, window: int, spans: Iterable[tuple[Span, str]]) -> list[str]:
    """One tag per input id. Of overlapping spans the first is kept, since tags cannot nest."""
    tags = [OUTSIDE] * int(windows.end[window] - windows.start[window] + 2)
    for span, label in spans:
        if positions := windows.positions(window, span):
            first, last = positions
            if set(tags[first : last + 1]) == {OUTSIDE}:
                tags[first : last + 1] = [f"B-{label}"] + [f"I-{label}"] * (last - first)
    return tags


def chunks_of(tags: Sequence[str], probabilities: Sequence[float]) -> list[Chunk]:
    """The spans in a window's tags, each scored by its least likely tag. A stray I begins one."""
    chunks: list[Chunk] = []
    for position, (tag, probability) in enumerate(zip(tags, probabilities, strict=True), 1):
        open_chunk = chunks[-1] if chunks and chunks[-1].last == position - 1 else None
        if open_chunk and tag == f"I-{open_chunk.label}":
            score = min(open_chunk.score, probability)
            chunks[-1] = open_chunk._replace(last=position, score=score)
        elif tag != OUTSIDE:
            chunks.append(Chunk(position, position, tag[2:], probability))
    return chunks


def pair_chunks(chunks: Sequence[Chunk]) -> list[tuple[Chunk | None, Chunk | None]]:
    """``(target, expression)`` pairs. Spans tagged ``1`` take their nearest partner."""
    targets = [chunk for chunk in chunks if chunk.label == "target-1"]
    expressions = [chunk for chunk in chunks if chunk.label.startswith("expression-1")]
    pairs: list[tuple[Chunk | None, Chunk | None]] = []
    for chunk in chunks:
        if chunk.label.startswith("expression"):
            pairs.append((_nearest(chunk, targets) if chunk in expressions else None, chunk))
    taken = {target for target, _ in pairs}
    for chunk in chunks:
        if chunk.label == LONE_TARGET:
            pairs.append((chunk, None))
        elif chunk in targets and chunk not in taken and expressions:
            pairs.append((chunk, _nearest(chunk, expressions)))
    return pairs


def _nearest(chunk: Chunk, others: Sequence[Chunk]) -> Chunk | None:
    def gap(other: Chunk) -> int:
        return max(other.first - chunk.last, chunk.first - other.last)

    return min(others, key=gap, default=None)


def read_tags(
    windows: Windows, tagger: Tagger, tags: Sequence[str], batch_tokens: int
) -> list[list[Opinion]]:
    """Each text's opinions in reading order."""
    found: list[list[Opinion]] = [[] for _ in windows.texts]
    for batch in windows.batches(batch_tokens):
        paths, probabilities = (array.tolist() for array in tagger(batch))
        for window, path, likely in zip(batch.tolist(), paths, probabilities, strict=True):
            chunks = chunks_of([tags[tag] for tag in path], likely)
            found[windows.text_index[window]] += _opinions(windows, window, chunks)
    return [sorted(opinions, key=reading_order) for opinions in found]


def _opinions(windows: Windows, window: int, chunks: Sequence[Chunk]) -> Iterator[Opinion]:
    def span(chunk: Chunk | None) -> Span | None:
        return windows.span(window, chunk.first, chunk.last) if chunk else None

    for target, expression in pair_chunks(chunks):
        present = [chunk for chunk in (expression, target) if chunk]
        if windows.owns(np.array(window), np.array(present[0].first)):
            _, _, *polarity = present[0].label.split("-")
            score = max(round(min(chunk.score for chunk in present), 3), 0.001)
            yield opinion_of(
                span(target), span(expression), next(iter(polarity), None), None, score
            )
