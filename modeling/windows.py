"""Cut texts into windows that a model can read, and group the windows into batches."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from .encoding import Encoding, Integers, code_points
from .records import Span, span_of
from .tidying import tidied

_SPACE, _CLAUSE, _SENTENCE = 1, 2, 3
_BREAKS = np.zeros(0x10000, dtype=np.int8)
_BREAKS[code_points(" \t\u3000\u00a0")] = _SPACE
_BREAKS[code_points("，,、：:.～~")] = _CLAUSE  # "." may be a decimal point, so it keeps context
_BREAKS[code_points("。！？；!?;…\n\r")] = _SENTENCE


def breaks_after(characters: str) -> Integers:
    """How good a place to cut follows each character, from 0 for none to a sentence's end."""
    return _BREAKS.take(code_points(characters), mode="clip").astype(np.int64)


class Cut(NamedTuple):
    """A window reads ``start:end`` and answers for what begins in ``own_start:own_end``."""

    start: int
    end: int
    own_start: int
    own_end: int


def cut(breaks: Integers, size: int) -> Iterator[Cut]:
    """Cover a text with windows of at most ``size`` tokens, given the break after each token.

    The owned ranges tile the text. After a cut inside a sentence the next window rereads some
    context, since a target often stands in the clause before its expression. With no break at all,
    a window also reads past what it owns, so that no span is cut in two.
    """
    context = size // 5
    start = own_start = 0
    while len(breaks) - start > size:
        end = _best_end(breaks, own_start, start + size)
        own_end = end if breaks[end - 1] else end - context
        yield Cut(start, end, own_start, own_end)
        start = own_start = own_end
        if breaks[own_end - 1] != _SENTENCE:
            start = max(own_end - context, 0)
            earlier = np.flatnonzero(breaks[start : own_end - 1] >= _CLAUSE)
            start += int(earlier[0]) + 1 if len(earlier) else 0
    yield Cut(start, len(breaks), own_start, len(breaks))


def _best_end(breaks: Integers, low: int, high: int) -> int:
    """The last of the strongest breaks, preferring those that leave a window of useful size."""
    for first in (low + (high - low) // 4, low):
        backwards = breaks[first:high][::-1]
        if backwards.any():
            return high - int(backwards.argmax())
    return high


class Windows:
    """The windows of some texts. ``start``, ``end`` and the owned range index ``tokens``.

    In a window's input ids, position 0 is the first special token and the text begins at 1.
    With ``tidy``, the tokens are those of the tidied texts, and their offsets those of ``texts``.
    """

    def __init__(
        self, texts: Sequence[str], encoding: Encoding, size: int, tidy: bool = False
    ) -> None:
        self.texts = texts
        self.encoding = encoding
        changed = {i: own for i, own in enumerate(map(tidied, texts)) if own} if tidy else {}
        read = [changed[i].text if i in changed else text for i, text in enumerate(texts)]
        self.tokens = encoding.encode(read)
        bounds = self.tokens.bounds
        lengths = np.diff(bounds)
        short = np.flatnonzero((lengths > 0) & (lengths <= size))
        first, last = bounds[short], bounds[short + 1]
        parts = [np.stack([short, first, last, first, last], axis=1)]
        parts += [self._cut_long(i, read[i], size) for i in np.flatnonzero(lengths > size).tolist()]
        columns = np.concatenate(parts).T
        self.text_index, self.start, self.end, self.own_start, self.own_end = columns
        for index, own in changed.items():
            tokens = slice(*bounds[index : index + 2])
            self.tokens.starts[tokens] = np.take(own.starts, self.tokens.starts[tokens])
            self.tokens.ends[tokens] = np.take(own.ends, self.tokens.ends[tokens] - 1)

    def _cut_long(self, index: int, text: str, size: int) -> Integers:
        first, last = self.tokens.bounds[index : index + 2]
        breaks = breaks_after(text)[self.tokens.ends[first:last] - 1]
        cuts = np.array(list(cut(breaks, size)))
        return np.column_stack([np.full(len(cuts), index), cuts + first])

    def __len__(self) -> int:
        return len(self.start)

    def batches(self, max_tokens: int) -> Iterator[Integers]:
        """Indices of windows of exactly one length, longest first.

        With no padding, nothing is wasted and no window's result depends on its neighbours.
        """
        lengths = self.end - self.start
        order = np.argsort(-lengths, kind="stable")
        for group in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1):
            if len(group):
                rows = max(1, max_tokens // int(lengths[group[0]] + 2))
                yield from (group[i : i + rows] for i in range(0, len(group), rows))

    def token_indices(self, batch: Integers) -> Integers:
        """``(windows, length)``: where each token of a batch stands in ``tokens``."""
        start: Integers = self.start[batch]
        return start[:, None] + np.arange(self.end[batch[0]] - start[0])

    def input_ids(self, batch: Integers) -> Integers:
        """``(windows, length + 2)`` ids, framed by the special tokens."""
        inner = self.tokens.ids[self.token_indices(batch)]
        ids = np.empty((len(batch), inner.shape[1] + 2), dtype=np.int64)
        ids[:, 0], ids[:, 1:-1], ids[:, -1] = self.encoding.first_id, inner, self.encoding.last_id
        return ids

    def owns(self, window: Integers, position: Integers) -> np.ndarray:
        """Whether each window answers for a span that begins at ``position``."""
        token = self.start[window] + position - 1
        owned: np.ndarray = (self.own_start[window] <= token) & (token < self.own_end[window])
        return owned

    def offsets(self, window: Integers, first: Integers, last: Integers) -> Integers:
        """``(2, spans)``: code-point start and end of inclusive position ranges."""
        before = self.start[window] - 1
        return np.stack([self.tokens.starts[before + first], self.tokens.ends[before + last]])

    def span(self, window: int, first: int, last: int) -> Span:
        start, end = self.offsets(np.array(window), np.array(first), np.array(last)).tolist()
        return span_of(self.texts[self.text_index[window]], start, end)

    def positions(self, window: int, span: Span) -> tuple[int, int] | None:
        """A span's first and last position in a window, or ``None`` unless it is wholly inside."""
        index = self.text_index[window]
        low, high = self.tokens.bounds[index : index + 2].tolist()
        first = low + int(self.tokens.ends[low:high].searchsorted(span["start"], "right"))
        last = low + int(self.tokens.starts[low:high].searchsorted(span["end"])) - 1
        start = int(self.start[window])
        if start <= first <= last < self.end[window]:
            return first - start + 1, last - start + 1
        return None
