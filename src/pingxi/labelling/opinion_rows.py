"""A spreadsheet of one opinion a row: typed by a person, or written by ``pingxi extract``."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pingxi.data_scripts.placing import place_pair
from pingxi.files.rows import Row
from pingxi.files.writing.spreadsheets import REVIEW_COLUMN, REVIEW_NUMBER, unguarded
from pingxi.labelling.label_columns import IMPLICIT, Names, named_columns
from pingxi.labelling.polarities import Polarities
from pingxi.labelling.review_parts import part_for, with_column
from pingxi.modeling.points import typed_point
from pingxi.modeling.records import UNPLACED, Opinion, Span, opinion_of, span_of


def group_by_review(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """Runs of rows about one review. An empty review cell, as under a merged one, continues it."""
    group: list[Row] = []
    for row in rows:
        if row.parts:
            row = row.with_parts({name: unguarded(text) for name, text in row.parts.items()})
        else:
            row = row._replace(text=unguarded(row.text))
        if group and (
            row.columns.get(REVIEW_NUMBER) != group[0].columns.get(REVIEW_NUMBER)
            or row.text not in ("", group[0].text)
        ):
            yield group
            group = []
        group.append(row)
    if group:
        yield group


class OpinionRows:
    """Places a row's strings in its review: at their ``_start`` if they are there, else close."""

    def __init__(self, sample: Sequence[Row], names: Names | None = None) -> None:
        self._names = names or named_columns(sample[0].columns)
        self._polarity = Polarities(self._cell(row, "polarity") for row in sample)
        self._has_polarity = any(self._cell(row, "polarity") for row in sample)

    def _cell(self, row: Row, role: str) -> str:
        value = row.columns.get(self._names[role] or "")
        return "" if value is None else unguarded(str(value)).strip()

    def read_in(
        self, row: Row, review: Row, earlier: Sequence[Opinion]
    ) -> tuple[Row, Opinion | None]:
        """As ``read``, in whichever of the review's parts the row is about."""
        words = (self._cell(row, role) for role in ("target", "expression"))
        review, column = part_for(review, row.columns.get(REVIEW_COLUMN) or None, words)
        alike = [opinion for opinion in earlier if opinion.get("column") == column]
        opinion = self.read(row, review.text_of({"column": column}), alike)
        return review, opinion and with_column(opinion, column)

    def read(self, row: Row, text: str, earlier: Sequence[Opinion]) -> Opinion | None:
        """``None`` for a row that only says that its review has no opinion."""
        target, expression = (
            None if words.lower() in IMPLICIT else words
            for words in (self._cell(row, "target"), self._cell(row, "expression"))
        )
        polarity = self._polarity(self._cell(row, "polarity"))
        if not (target or expression):
            if polarity:
                raise ValueError("there is a polarity, but no target and no expression")
            return None
        if expression and not polarity and self._has_polarity:
            raise ValueError(f"the expression {expression!r} has no polarity")
        spans = [_stated(row, "target", text, target), _stated(row, "expression", text, expression)]
        if (target and not spans[0]) or (expression and not spans[1]):
            spans = _closest(text, target, expression, earlier)
        for role, span in zip(("target", "expression"), spans, strict=True):
            if span and span["start"] == UNPLACED:
                raise ValueError(f"the {role} {span['text']!r} is not in the review")
        category, point = self._cell(row, "category") or None, typed_point(self._cell(row, "point"))
        return opinion_of(spans[0], spans[1], polarity, category, point=point)


def _stated(row: Row, role: str, text: str, words: str | None) -> Span | None:
    start: Any = row.columns.get(f"{role}_start")
    if words and str(start).isdecimal() and text.startswith(words, int(start)):
        return span_of(text, int(start), int(start) + len(words))
    return None


def _closest(
    text: str, target: str | None, expression: str | None, earlier: Sequence[Opinion]
) -> list[Span | None]:
    """Only an opinion on the same target takes an expression: 环境和服务都不错 shares one."""
    taken = {
        index
        for opinion in earlier
        if (span := opinion["expression"] or opinion["target"])
        and (target is None or (opinion["target"] and opinion["target"]["text"]) == target)
        for index in range(span["start"], span["end"])
    }
    if expression is None:
        return [place_pair(text, None, str(target), taken)[1], None]
    return list(place_pair(text, target, expression, taken))
