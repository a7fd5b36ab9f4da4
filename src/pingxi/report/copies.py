"""Tell the copies of a row from reviews that are merely alike."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from pingxi.files.finding.clues import spelled_out
from pingxi.files.finding.columns import flattened, header_of
from pingxi.files.rows import Row, value_at
from pingxi.report.arrays import Array, places_in_runs

NO_PROOF, SAME_DAY, SAME_ID_OR_TIME = range(3)
"""How far a row that repeats whole is known to be one review, and not two alike."""

_ID = re.compile(
    r"(^|\W|comment|review|rate|order|user|[acmrt]|uu?)id$|[编編单單][号號]|\border (no|number)$"
)
_SHARED_ID = re.compile(
    "product|item|goods|sku|spu|shop|store|seller|poi|hotel|movie|app|game|categ|brand|city"
    "|商品|产品|產品|宝贝|店|商家|景点|电影|游戏|类|品牌|城市",
    re.IGNORECASE,
)
_ROW_COUNTER = re.compile(r"unnamed.*|column_1|index|序[号號]|行[号號]", re.IGNORECASE)
_CLOCK = re.compile(r"(?<![\d:+-])(?!0?0:00(?!:\d[1-9]|:[1-9]))\d\d?:\d\d|^\d{10}|^\d{5}\.\d*[1-9]")
_SHORT_TEXT = 8


class Identity:
    """Tells what a row is, and whether it carries an id or a time of its own."""

    def __init__(self, sample: Sequence[Row]) -> None:
        header = header_of([flattened(row.columns) for row in sample])
        self._counters = {name for name in header if _ROW_COUNTER.fullmatch(name)}
        distinct = list({self.key(row): row for row in sample}.values())
        named = (name for name in header if _ID.search(spelled_out(name)))
        self._ids = [
            name
            for name in named
            if not _SHARED_ID.search(name) and _mostly_distinct(distinct, name)
        ]

    def key(self, row: Row) -> int:
        """A running number that was added on saving is no part of the row."""
        cells = row.columns
        if self._counters:
            cells = {name: cell for name, cell in cells.items() if name not in self._counters}
        return hash((row.text, *map(str, cells.values())))

    def proof(self, row: Row, written_date: Any) -> int:
        """``written_date`` is the row's date as the file has it, if that can be read."""
        if any(value_at(row.columns, name) not in (None, "") for name in self._ids):
            return SAME_ID_OR_TIME
        if written_date is None:
            return NO_PROOF
        return SAME_ID_OR_TIME if _CLOCK.search(str(written_date)) else SAME_DAY


def _mostly_distinct(rows: Sequence[Row], name: str) -> bool:
    values = [str(v) for row in rows if (v := value_at(row.columns, name)) not in (None, "")]
    return len(set(values)) > len(values) / 2


def copies(rows: Array, texts: Array, lengths: Array, proofs: Array) -> Array:
    """Which reviews repeat an earlier one. ``rows`` and ``texts`` are hashes.

    A day alone proves nothing about a text that is short, or that other rows have too. Such rows
    are thinned only as far as the file as a whole is repeated.
    """
    _, first, kind, repeats = np.unique(
        rows, return_index=True, return_inverse=True, return_counts=True
    )
    _, text, rows_with_text = np.unique(texts[first], return_inverse=True, return_counts=True)
    proof = proofs[first]
    is_personal = (lengths[first] >= _SHORT_TEXT) & (rows_with_text[text] == 1)
    is_one = (proof == SAME_ID_OR_TIME) | ((proof == SAME_DAY) & is_personal)
    usual_repeats = int(np.median(repeats[is_one])) if is_one.sum() >= 3 else 1
    kept = np.where(proof == SAME_DAY, -(-repeats // usual_repeats), repeats)
    kept[is_one] = 1
    earlier = np.empty(len(rows), np.int64)
    earlier[np.argsort(kind, kind="stable")] = places_in_runs(repeats)
    found: Array = earlier >= kept[kind]
    return found
