"""The report's figures, as plain data."""

from collections import Counter
from typing import Any

import numpy as np

from pingxi.modeling.records import POLARITIES
from pingxi.report.figures import SMALL_SAMPLE, Scope, scopes_of
from pingxi.report.ledger import Review
from pingxi.report.statistics import Difference, wilson_interval
from pingxi.report.tally import ALL, SILENT, Tag, Tally

SHOWN_FINDINGS, SHOWN_CATEGORIES, SHOWN_PHRASES, SHOWN_QUOTES = 12, 30, 6, 6
_OPPOSITES = {"negative": "positive", "positive": "negative"}
_TOTALS = {"reviews": ALL, "silent": SILENT} | {p: Tag("total", p, p) for p in POLARITIES}


def summary_of(tally: Tally) -> dict[str, Any]:
    whole, *groups = scopes_of(tally)
    return facts_of(tally) | {
        "changes": changes_of(whole),
        "all": _section(whole),
        "segments": [
            {"name": name}
            | _section(scope)
            | {"changes": changes_of(scope), "distinctive": distinctive_of(scope)}
            for name, scope in zip(tally.group_names, groups, strict=False)
        ],
    }


def facts_of(tally: Tally) -> dict[str, Any]:
    """What was used, and what was left out."""
    ledger = tally.ledger
    return ledger.columns._asdict() | {
        "period": ledger.periods.unit,
        "undated": ledger.undated if ledger.columns.date else 0,
        "duplicates": int(ledger.is_copy.sum()),
        "default_texts": int(ledger.is_default.sum()),
        "small_sample": SMALL_SAMPLE,
    }


def changes_of(scope: Scope) -> list[dict[str, Any]]:
    starts = scope.tally.ledger.periods.starts
    return [
        _difference(scope, change) | {"start": starts[change.first], "last": starts[change.last]}
        for change in scope.changes
    ]


def distinctive_of(scope: Scope) -> list[dict[str, Any]]:
    return [_difference(scope, difference) for difference in scope.apart]


def _difference(scope: Scope, difference: Difference) -> dict[str, Any]:
    _, name, polarity = scope.tally.tags[difference.row]
    return {"name": name, "polarity": polarity, "reviews": difference.hits} | {
        "share": round(difference.share, 4),
        "usual_share": round(difference.usual_share, 4),
    }


def _section(scope: Scope) -> dict[str, Any]:
    tally = scope.tally
    totals = [tally.ids[tag] for tag in _TOTALS.values()]
    by_period = zip(tally.ledger.periods.starts, scope.by_period(totals).T.tolist(), strict=True)
    trend = [{"start": start} | _shares(counts) for start, counts in by_period if counts[0]]
    categories: Counter[str] = Counter()
    for polarity in POLARITIES:
        for tag in scope.ranked("category", polarity):
            categories[tally.tags[tag].name] += int(scope.counts[tag])

    def top(kind: str, *polarities: str) -> list[dict[str, Any]]:
        tags = [tag for p in polarities for tag in scope.ranked(kind, p)[:SHOWN_FINDINGS]]
        tags.sort(key=lambda tag: -scope.counts[tag])
        return [_entry(scope, tag) for tag in tags[:SHOWN_FINDINGS]]

    return _shares(scope.counts[totals].tolist()) | {
        "complaints": top("finding", "negative"),
        "praise": top("finding", "positive"),
        "verdicts": top("verdict", *POLARITIES),
        "categories": [
            {"name": name} | {p: _details(scope, Tag("category", name, p)) for p in POLARITIES}
            for name, _ in categories.most_common(SHOWN_CATEGORIES)
        ],
        "trend": trend,
    }


def _shares(counts: list[int]) -> dict[str, Any]:
    reviews: dict[str, Any] = dict(zip(_TOTALS, counts, strict=True))
    total, silent = reviews["reviews"], reviews.pop("silent")
    return reviews | {
        "with_opinions": total - silent,
        "small": total < SMALL_SAMPLE,
        "negative_interval": wilson_interval(reviews["negative"], total),
    }


def _entry(scope: Scope, index: int) -> dict[str, Any]:
    tally = scope.tally
    tag = tally.tags[index]
    finding, stars = tally.findings[tag.name], scope.stars(index)
    opposite = tally.ids.get(Tag("topic", finding.topic, _OPPOSITES.get(tag.polarity, "")))
    dated, own = scope.by_period([tally.ids[ALL], index])
    return _details(scope, tag) | {
        "name": tag.name,
        "topic": finding.topic,
        "polarity": tag.polarity,
        "named": finding.is_point,
        "mentions": int(tally.mentions[tally.places(index, scope.among)].sum()),
        "opposite": 0 if opposite is None else int(scope.counts[opposite]),
        "trend": own[dated > 0].tolist(),
        "stars": stars and stars.mean,
        "star_cost": stars and stars.cost,
        "high_stars": stars and stars.high,
    }


def commonest_phrases(scope: Scope, tag: int) -> list[tuple[str, int]]:
    """A review counts under the first words in which it says the thing."""
    tally = scope.tally
    found = np.unique(tally.wording[tally.places(tag, scope.among)], return_counts=True)
    phrases: Counter[str] = Counter()
    for wording, reviews in zip(*(part.tolist() for part in found), strict=True):
        target, expression = tally.ledger.wordings[wording][3:]
        gap = " " * (target[-1:].isascii() and expression[:1].isascii())
        phrases[f"{target}{gap}{expression}".strip()] += reviews
    return phrases.most_common(SHOWN_PHRASES)


def _details(scope: Scope, tag: Tag) -> dict[str, Any]:
    tally = scope.tally
    if (index := tally.ids.get(tag)) is None:
        return {"reviews": 0, "phrases": [], "quotes": []}
    members = tally.members(index, scope.among)
    quoted = {
        review.text: review for review in tally.ledger.reviews(members[SHOWN_QUOTES - 1 :: -1])
    }
    return {
        "reviews": len(members),
        "phrases": list(map(list, commonest_phrases(scope, index))),
        "quotes": [_quote(tally, review, index) for review in reversed(quoted.values())],
    }


def _quote(tally: Tally, review: Review, tag: int) -> dict[str, Any]:
    tags_of = tally.category_of if tally.tags[tag].kind == "category" else tally.finding_of
    mark = next(mark for mark in review.marks if tags_of[mark.wording] == tag)
    spans = [*mark[1:3], "target"], [*mark[3:5], "expression"]
    return {
        "text": review.text,
        "marks": sorted(span for span in spans if span[0] != span[1]),
        "review_number": review.number,
        "date": review.date,
        "group": review.group if tally.ledger.columns.by else None,
        "stars": review.stars,
    }
