"""The ``tokens####[(target, expression, polarity), ...]`` format of Lasted and ASTE-V2."""

import json
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from pingxi.modeling.records import Record, Span, opinion_of, span_of

_POLARITIES = {"POS": "positive", "NEU": "neutral", "NEG": "negative"}
_PYTHON_TO_JSON = str.maketrans("()'", '[]"')


def read_triplets(path: Path, separator: str) -> Iterator[Record]:
    """Spans are token indices, first to last, or negative if implicit."""
    with path.open(encoding="utf-8-sig") as lines:
        for line in filter(str.strip, lines):
            yield _record(line, separator)


def _record(line: str, separator: str) -> Record:
    sentence, _, labels = line.rpartition("####")
    tokens = sentence.split()
    text = separator.join(tokens)
    starts = [0, *accumulate(len(token) + len(separator) for token in tokens)]

    def span(indices: list[int]) -> Span | None:
        first, last = indices[0], indices[-1]
        return None if first < 0 else span_of(text, starts[first], starts[last] + len(tokens[last]))

    return {
        "text": text,
        "opinions": [
            opinion_of(span(target), span(expression), _POLARITIES[polarity])
            for target, expression, polarity in json.loads(labels.translate(_PYTHON_TO_JSON))
        ],
    }
