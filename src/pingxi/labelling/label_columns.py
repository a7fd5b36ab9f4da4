"""Which columns of a typed sheet hold which labels: by their names, or else by their cells."""

import logging
import re
from collections.abc import Callable, Collection, Sequence

from pingxi.files.rows import BadRowError, Row, is_blank, preferred_column
from pingxi.files.writing.spreadsheets import REVIEW_NUMBER
from pingxi.inference.loading import bundled
from pingxi.labelling.polarities import is_polarity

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
IMPLICIT = ("", "_", "-", "—", "/", "null", "none", "n/a")

Names = dict[str, str | None]
"""The column, if any, of each part of an opinion."""

_PARTS = ("target", "expression", "polarity", "category", "point")
_PLAINLY = 0.8
_POINT = re.compile(r"[^ -~]{1,8}[/／][^ -~]{1,8}")

logger = logging.getLogger(__name__)


def find_column(names: Collection[str], role: str) -> str | None:
    return preferred_column(names, COLUMNS[role])


def is_label_column(name: str) -> bool:
    return any(find_column([name], role) for role in COLUMNS)


def named_columns(header: Collection[str]) -> Names:
    return {role: find_column(header, role) for role in _PARTS}


def label_columns(rows: Sequence[Row], review_columns: Collection[str]) -> Names:
    """A column with an unknown name is used if it plainly holds a part that the sheet lacks."""
    names = named_columns(rows[0].columns)
    if REVIEW_NUMBER in rows[0].columns:  # pingxi wrote it, and the other columns are the user's
        return names
    taken = {*names.values(), *review_columns}
    cells = {name: _cells(rows, name) for name in rows[0].columns if name not in taken}

    def take(roles: Sequence[str], holds: Callable[[str, str], object]) -> None:
        missing = [role for role in roles if names[role] is None]
        found = [
            name
            for name, own in cells.items()
            if missing and own and sum(bool(holds(*cell)) for cell in own) >= _PLAINLY * len(own)
        ]
        is_flag = any({cell for cell, _ in cells[name]} <= {"0", "1"} for name in found)
        if len(found) == len(missing) == 1 and not is_flag:
            names[missing[0]] = found[0]
            del cells[found[0]]
            logger.info("Reading the column %r as the %s", found[0], missing[0])
        elif found:
            listed, wanted = " and ".join(map(repr, found)), " or ".join(missing)
            raise BadRowError(
                rows[0].line, f"{listed} may hold labels: rename to {wanted}, or remove"
            )

    take(["target", "expression"], lambda cell, review: cell in review and not cell.isdecimal())
    if names["target"] or names["expression"]:
        take(["polarity"], lambda cell, _: is_polarity(cell))
        take(["point"], lambda cell, review: _POINT.fullmatch(cell) and set(cell) & set(review))
        take(["category"], lambda cell, _: cell.isalpha() and cell.lower() in bundled().labels)
    return names


def _cells(rows: Sequence[Row], name: str) -> list[tuple[str, str]]:
    """A column's filled cells, each with its review, which an empty one continues."""
    found, review = [], ""
    for row in rows:
        review, value = row.text or review, row.columns.get(name)
        if not is_blank(value) and str(value).strip().lower() not in IMPLICIT:
            found.append((str(value).strip(), review))
    return found
