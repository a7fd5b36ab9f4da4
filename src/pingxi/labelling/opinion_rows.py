"""A spreadsheet of one opinion a row: typed by a person, or written by ``pingxi extract``."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from pingxi.data_scripts.placing import place_pair
from pingxi.files.rows import Row, preferred_column
from pingxi.files.spreadsheets import REVIEW_COLUMN, REVIEW_NUMBER, unguarded
from pingxi.labelling.polarities import Polarities
from pingxi.labelling.review_parts import part_for, with_column
from pingxi.modeling.points import typed_point
from pingxi.modeling.records import UNPLACED, Opinion, Span, opinion_of, span_of

COLUMNS = {
    "target": ("target", "aspect", "aspect_term", "评价对象", "对象", "目标", "主题", "属性词"),
    "expression": (
        *("expression", "opinion", "opinion_term"),
        *("观点", "观点词", "评价词", "情感词", "表达", "观点表达"),
    ),
    "polarity": ("polarity", "sentiment", "极性", "情感", "情感极性", "情感倾向", "倾向"),
    "category": ("category", "类别", "分类", "维度", "评价维度"),
    "point": ("point", "要点", "观点标签", "问题点"),
    "sentiment": ("sentiment", "label", "polarity", "情感", "极性", "情感倾向", "标签"),
    "aspects": ("aspects", "aspect", "方面"),
}
_IMPLICIT = ("", "_", "-", "—", "/", "null", "none", "n/a")


def find_column(names: Collection[str], role: str) -> str | None:
    return preferred_column(names, COLUMNS[role])


def is_label_column(name: str) -> bool:
    return any(find_column([name], role) for role in COLUMNS)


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

    def __init__(self, sample: Sequence[Row]) -> None:
        self._names = {role: find_column(sample[0].columns, role) for role in COLUMNS}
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
            None if words.lower() in _IMPLICIT else words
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
