"""The periods that a trend is shown in."""

import datetime
from typing import NamedTuple

import numpy as np

from pingxi.report.arrays import Array

UNDATED = -1
_PLACEHOLDERS_END = datetime.date(1990, 1, 1).toordinal()  # 1900 and 1970 stand for no date
_UNIX_EPOCH = datetime.date(1970, 1, 1).toordinal()
_LONGEST_SPANS = {"day": 45, "week": 200, "month": 3000}


class Periods(NamedTuple):
    unit: str
    starts: list[str]
    """Every period from the first review to the last, also those with no review."""
    of_review: Array
    """An index into ``starts``, or ``UNDATED``."""


def periods_of(days: Array) -> Periods:
    """In the shortest unit that gives a readable number of them. ``days`` are ordinals, or 0."""
    dated, of_review = _believable(days), np.full(len(days), UNDATED)
    if not dated.any():
        return Periods("day", [], of_review)
    own = days[dated]
    span = own.max() - own.min()
    unit = next((unit for unit, longest in _LONGEST_SPANS.items() if span <= longest), "year")
    step = 7 if unit == "week" else 1
    own = own - (own - 1) % step  # the first of all days was a Monday
    kind = {"month": "M", "year": "Y"}.get(unit, "D")
    stamps = (own - _UNIX_EPOCH).astype("datetime64[D]").astype(f"datetime64[{kind}]")
    starts = np.arange(stamps.min(), stamps.max() + 1, step)
    of_review[dated] = np.searchsorted(starts, stamps)
    return Periods(unit, list(map(str, starts.astype("datetime64[D]"))), of_review)


def _believable(days: Array) -> Array:
    """A few dates far from all the others are slips, which would squeeze the trend flat."""
    dated = days >= _PLACEHOLDERS_END
    ordered = np.sort(days[dated])
    if len(ordered) < 4:
        return dated
    few = max(len(ordered) // 100, 1)
    first, last = ordered[few], ordered[-1 - few]
    reach = max((last - first) // 2, 62)
    near: Array = dated & (days >= first - reach) & (days <= last + reach)
    return near
