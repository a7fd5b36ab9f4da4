"""The report as one HTML file, which needs no network."""

from pathlib import Path
from typing import Any

import numpy as np

from pingxi.report.arrays import Array
from pingxi.report.figures import HIGH_STARS, Scope, scopes_of
from pingxi.report.html_file import html_file
from pingxi.report.labels import in_english, labels
from pingxi.report.sampling import LONGEST_QUOTE, sample
from pingxi.report.statistics import Difference
from pingxi.report.summary import SHOWN_FINDINGS, facts_of
from pingxi.report.tally import Tally

_FOLDER = Path(__file__).parent
_SCRIPTS = ("page-data.js", "page-reviews.js", "page.js")
_TAGS_OF_WHOLE, _TAGS_OF_GROUP, _SHOWN_DIFFERENCES = 200, 30, 20


def render(tally: Tally, *, title: str, language: str = "zh") -> bytes:
    data, scripts = page_data(tally) | {"labels": labels()}, (_FOLDER / name for name in _SCRIPTS)
    return html_file(_FOLDER / "page.html", scripts, data, title=title, language=language)


def page_data(tally: Tally) -> dict[str, Any]:
    """Counts by tag, group and period, from which the page adds up any view, and some reviews."""
    ledger, scopes = tally.ledger, scopes_of(tally)
    featured = {
        d.row for scope in scopes for d in _shown(scope, scope.changes) + _shown(scope, scope.apart)
    }
    tags = sorted(_listed_tags(tally, scopes) | featured)
    place = np.full(len(tally.tags) + 1, -1)  # the last is for an opinion with no category
    place[tags] = range(len(tags))

    def differences(scope: Scope, found: list[Difference]) -> list[dict[str, Any]]:
        return [d._asdict() | {"row": int(place[d.row])} for d in _shown(scope, found)]

    def stars(scope: Scope) -> list[list[Any]]:
        own = [0, *scope.ranked("finding", "negative")[:_TAGS_OF_GROUP]]
        return [[int(place[tag]), *found] for tag in own if (found := scope.stars(tag))]

    slots = len(ledger.periods.starts) + 1  # the first is for reviews with no date
    cell_of = tally.group_of * slots + ledger.periods.of_review + 1
    counts = tally.spread(tags, ledger.counted, cell_of, len(tally.group_names) * slots).ravel()
    cells = np.flatnonzero(counts)
    return facts_of(tally) | {
        "high_stars": HIGH_STARS,
        "periods": ledger.periods.starts,
        "groups": tally.group_names,
        "tags": [_described(tally, tag) for tag in tags],
        "cell_steps": np.diff(cells, prepend=0).tolist(),
        "cell_counts": counts[cells].tolist(),
        "scopes": [
            {
                "changes": differences(scope, scope.changes),
                "apart": differences(scope, scope.apart),
                "stars": stars(scope),
            }
            for scope in scopes
        ],
        "reviews": _quoted(tally, sample(tally, tags, featured), place),
    }


def _shown(scope: Scope, found: list[Difference]) -> list[Difference]:
    """Complaints come before praise."""
    ordered = sorted(found, key=lambda d: scope.tally.tags[d.row].polarity != "negative")
    return ordered[:_SHOWN_DIFFERENCES]


def _listed_tags(tally: Tally, scopes: list[Scope]) -> set[int]:
    _, starts, period_of = tally.ledger.periods
    views = [(scopes[0].counts, _TAGS_OF_WHOLE), *((s.counts, _TAGS_OF_GROUP) for s in scopes[1:])]
    views += [(tally.counts(period_of == period), SHOWN_FINDINGS) for period in range(len(starts))]
    return {
        tag
        for counts, most in views
        for kind, polarity in tally.families
        if kind != "topic"
        for tag in tally.ranked(counts, kind, polarity, least=kind != "total")[:most]
    }


def _described(tally: Tally, index: int) -> dict[str, Any]:
    tag = tally.tags[index]
    if tag.kind not in ("finding", "verdict"):
        return tag._asdict()
    _, topic, verdict, is_point = tally.findings[tag.name]
    english = {"english": in_english(topic, verdict), "english_topic": in_english(topic, "")}
    return tag._asdict() | {"topic": topic, "named": is_point} | english


def _quoted(tally: Tally, chosen: Array, place: Array) -> list[list[Any]]:
    ledger = tally.ledger
    findings, categories = place[tally.finding_of].tolist(), place[tally.category_of].tolist()
    parts = tally.group_of[chosen].tolist(), ledger.periods.of_review[chosen].tolist()
    quoted = []
    for review, group, period in zip(ledger.reviews(chosen), *parts, strict=True):
        marks: list[list[Any]] = [
            [ledger.wordings[wording][1], findings[wording], categories[wording], *spans]
            for wording, *spans in review.marks
        ]
        # Marks past a cut still count, but one of each kind is enough.
        late = {tuple(mark[:3]): mark for mark in marks if max(mark[3:]) > LONGEST_QUOTE}
        marks = [mark for mark in marks if max(mark[3:]) <= LONGEST_QUOTE] + list(late.values())
        own_group = review.group if tally.group_names[group] is None else None
        text, cut = review.text[:LONGEST_QUOTE], max(len(review.text) - LONGEST_QUOTE, 0)
        where = review.sheet, review.row
        quoted.append(
            [*where, review.date, group, own_group, period, review.stars, text, cut, marks]
        )
    return quoted
