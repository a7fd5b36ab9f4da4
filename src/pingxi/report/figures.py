"""What the counts show: changes over time, what sets a group apart, and the cost in stars."""

from typing import NamedTuple

import numpy as np

from pingxi.report import statistics
from pingxi.report.arrays import Array
from pingxi.report.statistics import FEWEST_REVIEWS, Difference
from pingxi.report.tally import ALL, Tally

SMALL_SAMPLE = 30
HIGH_STARS = 4
_COSTED_COMPLAINTS = 60
# Together, the changes raise a false alarm in under 1 report in 20.
_WHOLE_LEVEL, _GROUPS_LEVEL, _APART_LEVEL = 0.035, 0.01, 0.05


class Stars(NamedTuple):
    """Of the rated reviews that have a tag."""

    mean: float
    high: int
    cost: float | None


class Scope:
    """All the reviews that count, or those of one group. A ``Difference.row`` here is a tag."""

    def __init__(self, tally: Tally, group: int | None = None) -> None:
        self.tally, self.group, ledger = tally, group, tally.ledger
        self.among = ledger.counted if group is None else ledger.counted & (tally.group_of == group)
        self.counts = tally.counts(self.among)
        self.reviews = int(self.counts[tally.ids[ALL]])
        self.apart: list[Difference] = []
        """What this group says more often than the other groups."""
        self.changes = self._changes()
        self._rated = self.among & ~np.isnan(ledger.stars)
        self._costs = self._star_costs() if self._rated.any() else {}

    def ranked(self, kind: str, polarity: str, least: int = 1) -> list[int]:
        return self.tally.ranked(self.counts, kind, polarity, least)

    def tested(self) -> list[int]:
        sides = ("negative", "positive")
        return [tag for side in sides for tag in self.ranked("finding", side, FEWEST_REVIEWS)]

    def by_period(self, tags: list[int]) -> Array:
        _, starts, period_of = self.tally.ledger.periods
        return self.tally.spread(tags, self.among, period_of, len(starts))

    def _changes(self) -> list[Difference]:
        groups = len(self.tally.group_names)
        if not self.tally.ledger.periods.starts or (self.group is not None and groups == 1):
            return []
        tags = self.tested()
        table = self.by_period([self.tally.ids[ALL], *tags])
        level = _WHOLE_LEVEL if self.group is None else _GROUPS_LEVEL / groups
        return _strongest_first(list(statistics.changes(table[1:], table[0], level)), tags)

    def _star_costs(self) -> dict[int, float]:
        """Verdicts such as 差评 stay out: they repeat the stars, and would take all the blame."""
        tags = self.ranked("finding", "negative", FEWEST_REVIEWS)[:_COSTED_COMPLAINTS]
        sets = {tag: self.tally.members(tag, self._rated) for tag in tags}
        most = self._rated.sum() - FEWEST_REVIEWS
        sets = {tag: own for tag, own in sets.items() if FEWEST_REVIEWS <= len(own) <= most}
        stars = self.tally.ledger.stars
        effects = statistics.separate_effects(stars, list(sets.values()), self._rated)
        return {
            tag: round(-effect, 2) + 0.0 for tag, effect in zip(sets, effects.tolist(), strict=True)
        }

    def stars(self, tag: int) -> Stars | None:
        own = self.tally.ledger.stars[self.tally.members(tag, self._rated)]
        if not len(own):
            return None
        return Stars(
            round(float(own.mean()), 2), int((own >= HIGH_STARS).sum()), self._costs.get(tag)
        )


def scopes_of(tally: Tally) -> list[Scope]:
    """The whole, and then each group if there is a column to compare by."""
    whole = Scope(tally)
    if not tally.ledger.columns.by:
        return [whole]
    groups = [Scope(tally, group) for group in range(len(tally.group_names))]
    tags = whole.tested()
    table = np.array([scope.counts[[tally.ids[ALL], *tags]] for scope in groups]).T
    found = list(statistics.excesses(table[1:], table[0], _APART_LEVEL))
    for difference in _strongest_first(found, tags):
        groups[difference.first].apart.append(difference)
    return [whole, *groups]


def _strongest_first(found: list[Difference], tags: list[int]) -> list[Difference]:
    return [d._replace(row=tags[d.row]) for d in sorted(found, key=lambda d: -d.strength)]
