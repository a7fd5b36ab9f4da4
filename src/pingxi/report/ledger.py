"""Every review of a file as a few arrays, with the texts on disk until they are quoted."""

import datetime
import logging
import math
import re
import sys
from array import array
from bisect import bisect
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import IO, NamedTuple

import numpy as np

from pingxi.errors import PingxiError
from pingxi.files.finding.dates import day_of
from pingxi.files.finding.stars import stars_of
from pingxi.files.rows import Row, is_missing, value_at
from pingxi.modeling.records import Opinion, span_of
from pingxi.report.arrays import Array
from pingxi.report.copies import Identity, copies
from pingxi.report.default_texts import is_default_text
from pingxi.report.periods import UNDATED, periods_of

MAX_GROUPS = 5000
_TELLING_LENGTHS = 8, 200
_NO_SPAN = span_of("", 0, 0)

logger = logging.getLogger(__name__)

Wording = tuple[str | None, str, str | None, str, str]
"""An opinion apart from its place: point, polarity, category, target and expression."""


class TooManyGroupsError(PingxiError):
    """The column to compare by is more like an id."""


class NoReviewsError(PingxiError):
    def __init__(self) -> None:
        super().__init__("there are no reviews to report on")


class SideColumns(NamedTuple):
    by: str | None
    date: str | None
    stars: str | None


class Mark(NamedTuple):
    """Where an opinion stands in its review. A span that it lacks is empty."""

    wording: int
    target_start: int
    target_end: int
    expression_start: int
    expression_end: int


class Review(NamedTuple):
    number: int
    """Its ``review_number`` in the sheet that ``extract`` writes."""
    sheet: str | None
    row: int
    date: str | None
    group: str
    stars: float | None
    text: str
    marks: list[Mark]


class Ledger:
    """The arrays have an item for each row that was read, whether or not it counts."""

    def __init__(
        self,
        answered: Iterable[tuple[Row, list[Opinion]]],
        columns: SideColumns,
        identity: Identity,
        spool: IO[bytes],
    ) -> None:
        self.columns, self._spool = columns, spool
        self._wordings: dict[Wording, int] = {}
        self._groups: dict[str, int] = {}
        self._sheets: list[str | None] = []
        self._sheet_starts: list[int] = []
        self._marks, self._unread_date, self._unjudged = array("i"), "", False
        facts, stars = array("q"), array("d")
        for row, opinions in answered:
            if not self._sheets or row.sheet != self._sheets[-1]:
                self._sheets.append(row.sheet)
                self._sheet_starts.append(len(stars))
            facts.extend(self._enter(row, opinions, identity))
            stars.append(_rating(str(value_at(row.columns, columns.stars))) if columns.stars else 0)
        if self._unjudged and not self._wordings:
            raise PingxiError("a report needs opinions with a polarity, and these have none")
        table = np.frombuffer(facts, np.int64).reshape(-1, 10).T
        self._lines, self._text_ends, self._mark_ends, self._days, self.groups = table[:5]
        is_default, row_keys, text_keys, lengths, proofs = table[5:]

        self.wordings, self.group_names = list(self._wordings), list(self._groups)
        self._wordings.clear()
        self.marks = np.frombuffer(self._marks, np.intc).reshape(-1, len(Mark._fields))
        self.review_of_mark = np.repeat(
            np.arange(len(lengths), dtype=np.int32), np.diff(self._mark_ends, prepend=0)
        )
        self.stars, self.lengths = _out_of_five(np.frombuffer(stars)), lengths
        self.is_default = is_default.astype(bool)
        self.is_copy = copies(row_keys, text_keys, lengths, proofs) & ~self.is_default
        self.counted = ~(self.is_default | self.is_copy)
        if not self.counted.any():
            raise NoReviewsError
        self.periods = periods_of(self._days * self.counted)
        self.undated = int((self.counted & (self.periods.of_review == UNDATED)).sum())
        self.variety = _varied_ranks(text_keys, lengths)
        """The order for quoting: random but repeatable, with a text's repeats last."""
        if columns.stars and np.isnan(self.stars).all():
            logger.warning("%r holds no stars: write them as 4, 4.5 or 4星", columns.stars)
        if self._unread_date:
            message = "%d reviews are left out of the trend: write dates as 2024-01-31, not %r"
            logger.warning(message, self.undated, self._unread_date[:30])

    def _enter(self, row: Row, opinions: list[Opinion], identity: Identity) -> tuple[int, ...]:
        by, date, _ = self.columns
        written = value_at(row.columns, date) if date else None
        day = day_of(written) if date else None
        if not (day or self._unread_date) and not is_missing(written):
            self._unread_date = str(written or "")
        group = self._groups.setdefault(_group_name(row, by) if by else "", len(self._groups))
        if group == MAX_GROUPS:
            raise TooManyGroupsError(f"{by} has over {MAX_GROUPS:,} values, too many to compare")
        texts = row.texts
        defaults = [text for text in texts if is_default_text(text)]
        for opinion in opinions:
            if not (defaults and row.text_of(opinion) in defaults):
                self._mark(opinion, row.text.find(row.text_of(opinion)) if row.parts else 0)
        self._spool.write(row.text.encode(errors="surrogatepass"))
        return (
            *(row.line, self._spool.tell(), len(self._marks) // len(Mark._fields)),
            *(day.toordinal() if day else 0, group),
            bool(defaults) and all(text in defaults or not text.strip() for text in texts),
            *(identity.key(row), hash(row.text), len(row.text)),
            identity.proof(row, written if day else None),
        )

    def _mark(self, opinion: Opinion, shift: int) -> None:
        if not (polarity := opinion["polarity"]):
            self._unjudged = True
            return
        target, expression = opinion["target"] or _NO_SPAN, opinion["expression"] or _NO_SPAN
        words = sys.intern(target["text"]), expression["text"]
        wording = opinion["point"], polarity, opinion["category"], *words
        self._marks.extend(
            (
                self._wordings.setdefault(wording, len(self._wordings)),
                *(target["start"] + shift, target["end"] + shift),
                *(expression["start"] + shift, expression["end"] + shift),
            )
        )

    def reviews(self, indices: Array) -> Iterator[Review]:
        """Whole, with their opinions' places."""
        for index in indices.tolist():
            start, end = _bounds(self._text_ends, index)
            self._spool.seek(start)
            day, stars = int(self._days[index]), float(self.stars[index])
            yield Review(
                number=index + 1,
                sheet=self._sheets[bisect(self._sheet_starts, index) - 1],
                row=int(self._lines[index]),
                date=datetime.date.fromordinal(day).isoformat() if day else None,
                group=self.group_names[self.groups[index]],
                stars=None if math.isnan(stars) else stars,
                text=self._spool.read(end - start).decode(errors="surrogatepass"),
                marks=list(
                    map(Mark._make, self.marks[slice(*_bounds(self._mark_ends, index))].tolist())
                ),
            )


def _bounds(ends: Array, index: int) -> tuple[int, int]:
    return int(ends[index - 1]) if index else 0, int(ends[index])


def _group_name(row: Row, by: str) -> str:
    value = value_at(row.columns, by)
    return "" if is_missing(value) else str(value).strip()


@lru_cache(maxsize=1024)
def _rating(written: str) -> float:
    """Stars, or a number on some other scale, or 0."""
    number = re.fullmatch(r"\s*(\d{1,3}(?:\.\d+)?) ?分?\s*", written)
    return stars_of(written) or (float(number[1]) if number else 0)


def _out_of_five(ratings: Array) -> Array:
    """A score out of 10, 50 or 100 is scaled. A stray number over the scale is no rating."""
    given = ratings[ratings > 0]
    usual_top = np.quantile(given, 0.95, method="lower") if len(given) else 0
    top = next((top for top in (5, 10, 50) if usual_top <= top), 100)
    return np.where((ratings > 0) & (ratings <= top), ratings * 5 / top, math.nan)


def _varied_ranks(text_keys: Array, lengths: Array) -> Array:
    lateness = np.random.default_rng(0).random(len(lengths)) + 2
    lateness[np.unique(text_keys, return_index=True)[1]] -= 2
    lateness += (lengths < _TELLING_LENGTHS[0]) | (lengths > _TELLING_LENGTHS[1])
    return lateness.argsort().argsort()
