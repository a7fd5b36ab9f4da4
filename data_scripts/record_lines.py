"""pingxi's own records, one JSON object a line."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pingxi.errors import PingxiError
from pingxi.files.reading import open_reviews
from pingxi.modeling.records import POLARITIES, Opinion, Record, Span, opinion_of, span_of


def read_records(path: Path, column: str | None = None) -> Iterator[Record]:
    """Read and check labelled records, such as ``pingxi extract`` writes."""
    with open_reviews(path, file_format="jsonl", column=column) as rows:
        for row in rows:
            try:
                opinions = row.columns.get("opinions")
                if not isinstance(opinions, list):
                    raise ValueError('there is no list of "opinions" (write [] for none)')
                row.text.encode()  # Arrow cannot hold half of a surrogate pair
                yield {"text": row.text, "opinions": [_opinion(o, row.text) for o in opinions]}
            except ValueError as error:
                raise PingxiError(f"{path}, line {row.line}: {error}") from None


def _opinion(label: Any, text: str) -> Opinion:
    if not isinstance(label, dict):
        raise ValueError("an opinion must be an object")
    target, expression = (_span(label.get(role), role, text) for role in ("target", "expression"))
    polarity, category, score = (label.get(name) for name in ("polarity", "category", "score"))
    if not (target or expression):
        raise ValueError("an opinion has neither a target nor an expression")
    if polarity not in (*POLARITIES, None):
        raise ValueError(f"the polarity {polarity!r} is not one of {', '.join(POLARITIES)}")
    if not isinstance(category, str | None):
        raise ValueError(f"the category {category!r} is not a string")
    if score is not None and not (isinstance(score, int | float) and 0 < score <= 1):
        raise ValueError(f"the score {score!r} is not above 0 and at most 1")
    return opinion_of(target, expression, polarity, category or None, score)


def _span(label: Any, role: str, text: str) -> Span | None:
    match label:
        case None:
            return None
        case {"text": str(words), "start": int(start), "end": int(end)}:
            if not 0 <= start < end <= len(text) or text[start:end] != words:
                raise ValueError(
                    f"the {role} {words!r} is not at {start}:{end}, which holds {text[start:end]!r}"
                )
            return span_of(text, start, end)
    raise ValueError(f'the {role} must be null or have "text", "start" and "end"')
