"""The report's figures, as plain data."""

import datetime
import heapq
import logging
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from operator import itemgetter
from pathlib import Path
from typing import Any

from pingxi.errors import PingxiError
from pingxi.files.reading import read_lexicon
from pingxi.files.rows import BadRowError, Row, matching_columns
from pingxi.modeling.records import POLARITIES, Opinion
from pingxi.report.dates import date_column, day_of, period_for, period_start
from pingxi.report.tally import Count, Subject, Tally

SMALL_SAMPLE = 30
MAX_VALUES = 5000
SHOWN_SEGMENTS, SHOWN_TOPICS, SHOWN_CATEGORIES, SHOWN_PHRASES = 24, 12, 30, 6
_MAX_NAME = 60

logger = logging.getLogger(__name__)


def target_grouping(overrides: str | Path | None) -> Callable[[str], str]:
    """A word that the user lists leaves its usual group. A group of the same name is replaced."""
    usual = read_lexicon(Path(__file__).with_name("groups.txt")).name_of
    own = read_lexicon(overrides) if overrides else None
    groups = {word: name for word, name in usual.items() if not (own and name in own.words)}
    if own:
        groups |= {name.lower(): name for name in own.words} | own.name_of

    @lru_cache(maxsize=50_000)
    def group_of(target: str) -> str:
        plain = target.strip().lower()[-_MAX_NAME:]
        endings = (plain[start:] for start in range(max(len(plain) - 1, 1)))
        if plain.isascii():
            endings = (" ".join(plain.split()[start:]) for start in range(len(plain.split())))
        return next((groups[ending] for ending in endings if ending in groups), plain)

    return group_of


def summarize_rows(
    rows: Iterable[tuple[Row, list[Opinion]]],
    *,
    by: str | None = None,
    date: str | None = None,
    groups: str | Path | None = None,
) -> dict[str, Any]:
    group_of = target_grouping(groups)
    tallies: dict[str, Tally] = defaultdict(lambda: Tally(group_of))
    undated, example = 0, ""
    for index, (row, opinions) in enumerate(rows):
        if not index:
            by = by and _column(row, by)
            date = _column(row, date) if date else date_column(row.columns)
        day = day_of(row.columns.get(date)) if date else None
        if date and not day:
            undated, example = undated + 1, example or str(row.columns.get(date) or "")
        value = row.columns.get(by) if by else None
        tallies["" if value is None else str(value).strip()].add(row.text, opinions, day)
        if len(tallies) > MAX_VALUES:
            raise BadRowError(row.line, f"{by} has over {MAX_VALUES:,} values, too many to compare")
    if not tallies:
        raise PingxiError("there are no reviews to report on")
    if example:
        message = "%d reviews are left out of the trend: write dates as 2024-01-31, not %r"
        logger.warning(message, undated, example[:30])

    ranked = sorted(tallies, key=lambda name: (-tallies[name].reviews["all"], name))
    whole, others = Tally(group_of), Tally(group_of)
    for name in ranked[SHOWN_SEGMENTS:]:
        others.absorb(tallies.pop(name))
    for tally in (*tallies.values(), others) if by else ():
        whole.absorb(tally)
    whole = whole if by else tallies[""]
    if whole.reviews["with_opinions"] and not whole.counts:
        raise PingxiError("a report needs opinions with a polarity, and these have none")
    period = period_for(whole.by_day)
    segments = [
        {"name": name[:_MAX_NAME]} | _section(tallies[name], period)
        for name in (ranked[:SHOWN_SEGMENTS] if by else ())
    ]
    if others.reviews:
        segments.append({"name": None} | _section(others, period))
    return {
        "by": by,
        "date": date,
        "period": period,
        "undated": undated,
        "small_sample": SMALL_SAMPLE,
        "all": _section(whole, period),
        "segments": segments,
    }


def _column(row: Row, wanted: str) -> str:
    if not (found := matching_columns(row.columns, wanted)):
        listed = ", ".join(repr(name[:40]) for name in row.columns)
        raise BadRowError(row.line, f"there is no column {wanted!r}; the columns are {listed}")
    return str(found[0])


def _section(tally: Tally, period: str) -> dict[str, Any]:
    by_period: dict[datetime.date, Counter[str]] = defaultdict(Counter)
    for day, kinds in tally.by_day.items():
        by_period[period_start(day, period)].update(kinds)
    categories: Counter[Subject] = Counter()
    for (subject, _), count in tally.counts.items():
        if subject.kind == "category":
            categories[subject] += count.reviews
    return _shares(tally.reviews) | {
        "complaints": _top(tally, "negative", "positive"),
        "praise": _top(tally, "positive", "negative"),
        "categories": [
            {"name": subject.name[:_MAX_NAME]}
            | {p: _details(tally.counts.get((subject, p), Count())) for p in POLARITIES}
            for subject, _ in categories.most_common(SHOWN_CATEGORIES)
        ],
        "trend": [
            {"start": d.isoformat()} | _shares(by_period[d]) for d in sorted(by_period)[-120:]
        ],
    }


def _shares(reviews: Counter[str]) -> dict[str, Any]:
    total = reviews["all"]
    return {"reviews": total, "small": total < SMALL_SAMPLE} | {
        **{kind: reviews[kind] for kind in ("with_opinions", *POLARITIES)},
        "negative_interval": _wilson_interval(reviews["negative"], total),
    }


def _wilson_interval(hits: int, total: int, z: float = 1.96) -> list[float]:
    centre = hits + z * z / 2
    reach = z * math.sqrt(hits * (total - hits) / total + z * z / 4)
    return [abs(round((centre + side * reach) / (total + z * z), 4)) for side in (-1, 1)]


def _top(tally: Tally, polarity: str, opposite: str) -> list[dict[str, Any]]:
    topics = (
        (-count.reviews, subject)
        for (subject, own), count in tally.counts.items()
        if own == polarity and subject.kind != "category"
    )
    return [
        {"name": subject.name[:_MAX_NAME], "named": subject.kind == "target"}
        | _details(tally.counts[subject, polarity])
        | {"opposite": tally.counts.get((subject, opposite), Count()).reviews}
        for _, subject in heapq.nsmallest(SHOWN_TOPICS, topics)
    ]


def _details(count: Count) -> dict[str, Any]:
    phrases = heapq.nlargest(SHOWN_PHRASES, count.phrases.items(), key=itemgetter(1))
    return {
        "reviews": count.reviews,
        "phrases": [[phrase[:_MAX_NAME], reviews] for phrase, reviews in phrases],
        "quotes": [
            {"text": text, "marks": list(map(list, marks))}
            for _, text, marks in sorted(count.quotes, reverse=True)
        ],
    }
