"""The report as an Excel workbook: the page's tables in full, and every review behind them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pingxi.files.writing.spreadsheets import CELL_CHARACTERS, REVIEW_NUMBER, Sheet
from pingxi.modeling.records import POLARITIES
from pingxi.report.figures import scopes_of
from pingxi.report.labels import in_english, labels
from pingxi.report.ledger import Review
from pingxi.report.summary import changes_of, commonest_phrases, distinctive_of, facts_of
from pingxi.report.tally import ALL, SILENT, Tag, Tally

_SPREAD_FINDINGS = 100
_TOTALS = (ALL, *(Tag("total", p, p) for p in reversed(POLARITIES)), SILENT)

Rows = Iterator[list[Any]]


def sheets_of(tally: Tally, *, title: str, language: str = "zh") -> list[Sheet]:
    book, columns = _Book(tally, language), tally.ledger.columns
    say, findings = book.say, ((22, 10, 8, 12, 8, 10, 50, 10, 10, 16), {4})
    sheets = [
        Sheet(say["overview"], book.overview(title), (30, 30)),
        Sheet(say["complaintSheet"], book.findings(("finding", "negative")), *findings),
        Sheet(say["praiseSheet"], book.findings(("finding", "positive")), *findings),
        Sheet(
            say["otherSheet"],
            book.findings(*(("verdict", p) for p in reversed(POLARITIES)), ("finding", "neutral")),
            *findings,
        ),
        Sheet(say["category"], book.categories()),
    ]
    if starts := tally.ledger.periods.starts:
        periods = [
            say[f"{tally.ledger.periods.unit}Name"].format(s, s[:4], int(s[5:7]), s[5:7])
            for s in starts
        ]
        sheets += [
            Sheet(say["changeSheet"], book.changes(), (20, 22), {6, 7}),
            Sheet(say["trendTitle"], book.spread(periods, tally.ledger.periods.of_review), (22,)),
        ]
    if columns.by:
        sheets += [
            Sheet(say["apartSheet"], book.apart(), (20, 22), {4, 5}),
            Sheet(say["group"], book.spread(book.groups, tally.group_of), (22,)),
        ]
    widths = (20, 8, 10, 10, 24, 70, 8, 12, 14, 6, 20)
    return [*sheets, Sheet(say["reviewSheet"], book.reviews(), widths)]


class _Book:
    """Each method gives a sheet's header and then its rows."""

    def __init__(self, tally: Tally, language: str) -> None:
        self.tally, self.say, self._is_english = tally, labels()[language], language == "en"
        self._whole, *self._scopes = scopes_of(tally)
        self.groups = [self._group(name) for name in tally.group_names]
        self._polarities = self.say["polarityNames"] | {"": None}

    def _header(self, *names: str) -> list[Any]:
        return [self.say[name] for name in names]

    def _group(self, name: str | None) -> str:
        return str(self.say["others"] if name is None else name or self.say["blank"])

    def _category(self, name: str) -> str:
        return str(self.say["categoryNames"].get(name, name))

    def overview(self, title: str) -> Rows:
        facts, whole = facts_of(self.tally), self._whole
        yield [self.say["file"], title]
        yield from ([self.say[tag.name], int(whole.counts[self.tally.ids[tag]])] for tag in _TOTALS)
        if stars := whole.stars(self.tally.ids[ALL]):
            yield [self.say["meanStars"], stars.mean]
        yield from (
            [self.say[key], facts[key]] for key in ("duplicates", "default_texts", "undated")
        )
        for label, key in (("group", "by"), ("date", "date"), ("rating", "stars")):
            yield from [[self.say[label], facts[key]]] * bool(facts[key])
        yield from ([], [self.say["sheetNote"]], [self.say["method"]])

    def findings(self, *families: tuple[str, str]) -> Rows:
        tally, whole = self.tally, self._whole
        mentions = np.bincount(tally.tag, tally.mentions, len(tally.tags))
        starred = ["meanStars", "starCost", "highStars"] if tally.ledger.columns.stars else []
        starred = starred if families == (("finding", "negative"),) else starred[:1]
        header = self._header(
            "name", "topic", "polarity", "mentioning", "share", "mentions", "phrases", *starred
        )
        yield header + ["In English"] * self._is_english
        for tag in (tag for family in families for tag in whole.ranked(*family)):
            _, name, polarity = tally.tags[tag]
            finding, reviews = tally.findings[name], int(whole.counts[tag])
            # Words that one review alone uses are on the sheet of reviews.
            if reviews == 1 and not finding.is_point and whole.reviews > _SPREAD_FINDINGS:
                continue
            phrases = "、".join(phrase[:60] for phrase, _ in commonest_phrases(whole, tag))
            row = [name, finding.topic, self._polarities[polarity], reviews]
            row += [reviews / whole.reviews, int(mentions[tag]), phrases]
            if starred:
                mean, high, cost = whole.stars(tag) or (None, None, None)
                row += [mean, cost and -cost, high][: len(starred)]
            yield row + [in_english(finding.topic, finding.verdict)] * self._is_english

    def categories(self) -> Rows:
        sides, tally = POLARITIES[::-1], self.tally
        yield self._header("category", *sides)
        tags = (tag for side in sides for tag in self._whole.ranked("category", side))
        for name in dict.fromkeys(tally.tags[tag].name for tag in tags):
            own = (tally.ids.get(Tag("category", name, side)) for side in sides)
            yield [self._category(name), *(0 if t is None else int(tally.sizes[t]) for t in own)]

    def changes(self) -> Rows:
        yield self._header(
            "group", "name", "polarity", "start", "last", "mentioning", "share", "usualShare"
        )
        names = (self.say["everything"], *self.groups)
        for group, scope in zip(names, (self._whole, *self._scopes), strict=False):
            for found in changes_of(scope):
                yield [group, *self._difference(found, "start", "last")]

    def apart(self) -> Rows:
        yield self._header("group", "name", "polarity", "mentioning", "share", "otherShare")
        for group, scope in zip(self.groups, self._scopes, strict=True):
            yield from ([group, *self._difference(found)] for found in distinctive_of(scope))

    def _difference(self, found: dict[str, Any], *when: str) -> list[Any]:
        figures = (found[key] for key in (*when, "reviews", "share", "usual_share"))
        return [found["name"], self._polarities[found["polarity"]], *figures]

    def spread(self, parts: list[str], part_of: Any) -> Rows:
        """Numbers of reviews, by period or by group."""
        tally, whole = self.tally, self._whole
        yield [*self._header("name", "polarity"), *parts]
        tags = [tally.ids[tag] for tag in _TOTALS]
        for side in ("negative", "positive"):
            tags += whole.ranked("finding", side)[:_SPREAD_FINDINGS]
        featured = (
            d.row for scope in (whole, *self._scopes) for d in (*scope.changes, *scope.apart)
        )
        tags = list(dict.fromkeys([*tags, *featured]))
        for tag, counts in zip(
            tags, tally.spread(tags, whole.among, part_of, len(parts)), strict=True
        ):
            kind, name, polarity = tally.tags[tag]
            label = (
                [self.say[name], None] if kind == "total" else [name, self._polarities[polarity]]
            )
            yield [*label, *counts.tolist()]

    def reviews(self) -> Rows:
        """A row for each thing that a review says, so that a filter's rows are its count."""
        ledger = self.tally.ledger
        names = (
            "name",
            "polarity",
            "topic",
            "category",
            "words",
            "review",
            "row",
            "date",
            "group",
            "rating",
            "remark",
        )
        yield [*self._header(*names), REVIEW_NUMBER]
        for review in ledger.reviews(np.arange(len(ledger.counted))):
            index = review.number - 1
            remark = "duplicates" if ledger.is_copy[index] else "default_texts"
            said = list(self._said(review)) if ledger.counted[index] else []
            remark = self.say["none" if ledger.counted[index] else remark]
            # A cell holds only so much, and the rest goes on after the last column.
            text, *rest = (
                review.text[start : start + CELL_CHARACTERS // 2]
                for start in range(0, len(review.text) or 1, CELL_CHARACTERS // 2)
            )
            row = f"{review.sheet}!{review.row}" if review.sheet else review.row
            facts = [text, row, review.date, review.group[:1000], review.stars]
            for cells in said or [[None] * 5]:
                yield [*cells, *facts, None if said else remark, review.number, *rest]
                rest = []

    def _said(self, review: Review) -> Rows:
        tally = self.tally
        wordings: dict[int, list[int]] = {}
        for mark in review.marks:
            wordings.setdefault(tally.finding_of[mark.wording], []).append(mark.wording)
        for tag, own in wordings.items():
            _, name, polarity = tally.tags[tag]
            categories = (tally.tags[t].name for t in tally.category_of[own].tolist() if t >= 0)
            words = dict.fromkeys("".join(tally.ledger.wordings[wording][3:]) for wording in own)
            yield [
                *(name, self._polarities[polarity], tally.findings[name].topic),
                *(
                    "、".join(map(self._category, dict.fromkeys(categories))),
                    "、".join(words)[:1000],
                ),
            ]
