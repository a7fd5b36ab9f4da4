"""Which reviews say what. Every number in a report is the size of one of these sets."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pingxi.modeling.lexicon import Lexicon
from pingxi.modeling.records import POLARITIES
from pingxi.report.arrays import Array
from pingxi.report.ledger import Ledger
from pingxi.report.naming import WHOLE, Finding, categories_of, findings_of

SHOWN_GROUPS = 24


class Tag(NamedTuple):
    """Something that a review may say."""

    kind: str
    """``finding``, ``verdict`` (on the whole), ``topic``, ``category`` or ``total``."""
    name: str
    polarity: str


ALL, SILENT = Tag("total", "all", ""), Tag("total", "none", "")


class Tally:
    """A review counts once for a tag, however often it says so.

    ``tag``, ``review``, ``wording`` and ``mentions`` have an item for each review of each tag.
    They are sorted by tag, and within it in the order for quoting.
    """

    def __init__(self, ledger: Ledger, groups: Lexicon | None, lexicon: Lexicon | None) -> None:
        self.ledger = ledger
        self.ids = {ALL: 0, SILENT: 1}
        self.ids |= {Tag("total", p, p): 2 + index for index, p in enumerate(POLARITIES)}
        counted = ledger.counted[ledger.review_of_mark]
        reviews, wordings = ledger.review_of_mark[counted], ledger.marks[counted, 0]
        sizes = np.bincount(wordings, minlength=len(ledger.wordings)).tolist()
        findings = findings_of(ledger.wordings, sizes, groups)
        polarities = [wording[1] for wording in ledger.wordings]

        def tagged(kind: str, names: Iterable[str | None]) -> Array:
            pairs = list(zip(names, polarities, strict=True))
            ids = dict.fromkeys(pairs, -1)
            for name, polarity in ids:
                if name:
                    tag = Tag(kind, name, polarity)
                    if kind == "finding" and self.findings[name].topic == WHOLE:
                        tag = tag._replace(kind="verdict")
                    ids[name, polarity] = self.ids.setdefault(tag, len(self.ids))
            return np.fromiter(map(ids.__getitem__, pairs), np.int32, len(pairs))

        self.findings: dict[str, Finding] = {finding.name: finding for finding in findings}
        totals = tagged("total", polarities)
        self.finding_of = tagged("finding", (finding.name for finding in findings))
        """The tag of each wording's finding."""
        self.category_of = tagged("category", categories_of(ledger.wordings, lexicon))
        topics = tagged("topic", (finding.topic for finding in findings))
        self.tags = list(self.ids)

        everyone = np.flatnonzero(ledger.counted)
        silent = everyone[np.bincount(reviews, minlength=len(ledger.counted))[everyone] == 0]
        sets = [
            self._sets(np.full(len(own), self.ids[tag]), own, np.zeros_like(own))
            for tag, own in ((ALL, everyone), (SILENT, silent))
        ]
        for tags in (totals, self.finding_of, self.category_of, topics):
            sets.append(self._sets(tags[wordings], reviews, wordings))
        self.tag, self.review, self.wording, self.mentions = (
            np.concatenate([own.pop(0) for own in sets]) for _ in range(4)
        )
        self._starts = np.searchsorted(self.tag, np.arange(len(self.tags) + 1, dtype=np.int32))
        self.sizes = np.diff(self._starts)
        self.group_names, self.group_of = _largest_groups(ledger)

        families: dict[tuple[str, str], list[int]] = {}
        for index, tag in sorted(enumerate(self.tags), key=lambda pair: self._precedence(pair[1])):
            families.setdefault((tag.kind, tag.polarity), []).append(index)
        self.families = {family: np.array(own) for family, own in families.items()}
        """The tags of each kind and polarity, in the order that breaks ties."""

    def _precedence(self, tag: Tag) -> tuple[bool, str]:
        return tag.name in self.findings and not self.findings[tag.name].is_point, tag.name

    def _sets(self, tags: Array, reviews: Array, wordings: Array) -> list[Array]:
        keys = tags.astype(np.int64) * len(self.ledger.variety) + self.ledger.variety[reviews]
        _, first, mentions = np.unique(keys, return_index=True, return_counts=True)
        first, mentions = first[tags[first] >= 0], mentions[tags[first] >= 0]
        return [
            own.astype(np.int32) for own in (tags[first], reviews[first], wordings[first], mentions)
        ]

    def counts(self, among: Array) -> Array:
        """For each tag, how many of the reviews in the mask ``among`` have it."""
        return np.bincount(self.tag[among[self.review]], minlength=len(self.tags))

    def places(self, tag: int, among: Array) -> Array:
        """Where the sorted arrays hold those reviews of a tag that are in the mask."""
        start, end = self._starts[tag : tag + 2]
        places: Array = start + np.flatnonzero(among[self.review[start:end]])
        return places

    def members(self, tag: int, among: Array) -> Array:
        members: Array = self.review[self.places(tag, among)]
        return members

    def ranked(self, counts: Array, kind: str, polarity: str, least: int = 1) -> list[int]:
        """The tags that at least so many reviews have, the commonest first."""
        tags = self.families.get((kind, polarity), np.zeros(0, int))
        tags = tags[counts[tags] >= least]
        ranked: list[int] = tags[np.argsort(-counts[tags], kind="stable")].tolist()
        return ranked

    def spread(self, tags: Iterable[int], among: Array, part_of: Array, parts: int) -> Array:
        """For each tag, its reviews in each part. ``part_of`` is negative for a review in none."""
        among = among & (part_of >= 0)
        rows = [np.bincount(part_of[self.members(tag, among)], minlength=parts) for tag in tags]
        return np.array(rows, np.int64).reshape(len(rows), parts)


def _largest_groups(ledger: Ledger) -> tuple[list[str | None], Array]:
    """Their names, with ``None`` for all the others, and each review's place among them."""
    names = ledger.group_names
    sizes = np.bincount(ledger.groups[ledger.counted], minlength=len(names))
    ranked = sorted(range(len(names)), key=lambda group: (-sizes[group], names[group]))
    shown: list[str | None] = [names[group] for group in ranked if sizes[group]]
    if len(shown) > SHOWN_GROUPS:
        shown[SHOWN_GROUPS:] = [None]
    return shown, np.minimum(np.argsort(ranked), len(shown) - 1)[ledger.groups]
