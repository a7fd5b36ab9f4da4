"""pingxi's own records."""

from typing import Any

from pingxi.files.rows import Row
from pingxi.labelling.polarities import Polarities
from pingxi.labelling.review_parts import part_for, with_column, with_columns_of
from pingxi.modeling.records import Opinion, Span, opinion_of, span_of

_polarity = Polarities(["in words"])


def read_row(row: Row) -> tuple[Row, list[Opinion]]:
    """A record's opinions, each checked against its text, and the row with the parts they name."""
    labels = row.columns.get("opinions")
    if not isinstance(labels, list):
        raise ValueError('there is no list of "opinions" (write [] for none)')
    if not all(isinstance(label, dict) for label in labels):
        raise ValueError("an opinion must be an object")
    if row.parts is None and not any(label.get("column") for label in labels):
        return row, [_opinion(label, row.text) for label in labels]
    opinions = []
    for label in labels:
        spans = (label.get(role) for role in ("target", "expression"))
        words = (str(span.get("text")) for span in spans if isinstance(span, dict))
        row, column = part_for(row, label.get("column"), words)
        text = row.text_of({"column": column})
        opinions.append(with_column(_opinion(label, text), column))
    return row, with_columns_of(row, opinions)


def _opinion(label: dict[str, Any], text: str) -> Opinion:
    target, expression = (_span(label.get(role), role, text) for role in ("target", "expression"))
    category, point, score = (label.get(field) for field in ("category", "point", "score"))
    if not (target or expression):
        raise ValueError("an opinion has neither a target nor an expression")
    for field, name in (("category", category), ("point", point)):
        if not isinstance(name, str | None):
            raise ValueError(f"the {field} {name!r} is not a string")
    if score is not None and not (isinstance(score, int | float) and 0 < score <= 1):
        raise ValueError(f"the score {score!r} is not above 0 and at most 1")
    polarity = _polarity(label.get("polarity"))
    # With a score, an empty point is a teacher's word that the opinion has no name.
    point = point if score else point or None
    return opinion_of(target, expression, polarity, category or None, score, point)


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
