"""Which differences between shares are more than chance, given how many were looked at."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pingxi.report.arrays import Array

FEWEST_REVIEWS = 5
"""Nothing that fewer reviews say is tested."""
_LEAST_RATIO = 1.3  # in a large file, differences that nobody would act on are significant too
_LONGEST_SPELL, _MOST_CHANGES = 3, 3
_PLAINER_LEAD = 2.0  # in log-likelihood, by which several periods must fit better than one


class Difference(NamedTuple):
    """Of the share of reviews that say something, between some parts and all the others."""

    row: int
    first: int
    last: int
    hits: int
    reviews: int
    other_hits: int
    other_reviews: int

    @property
    def share(self) -> float:
        return self.hits / self.reviews

    @property
    def usual_share(self) -> float:
        return self.other_hits / self.other_reviews

    @property
    def strength(self) -> float:
        return float(_evidence(*map(np.array, self[3:])))

    def is_real(self, level: float) -> bool:
        low, high = sorted((self.share, self.usual_share))
        return high >= _LEAST_RATIO * low and _tail(*self[3:]) <= level


def changes(hits: Array, reviews: Array, level: float) -> Iterator[Difference]:
    """Spells of up to three periods, and lasting steps, in rows of ``hits`` by period.

    If nothing depends on the date, the chance of finding any is at most ``level``: each test is
    Fisher's exact one, with Bonferroni's correction for every row, spell and direction.
    """
    filled = np.flatnonzero(reviews)
    spells = [
        (first, last)
        for index, first in enumerate(filled)
        for last in {*filled[index : index + (_LONGEST_SPELL if index else 1)], filled[-1]}
        if (first, last) != (filled[0], filled[-1])
    ]
    if not (spells and len(hits)):
        return
    firsts, lasts = np.array(sorted(spells)).T
    periods = np.arange(len(reviews))
    inside = (periods >= firsts[:, None]) & (periods <= lasts[:, None])
    level /= 2 * len(spells) * len(hits)
    for row, own in enumerate(hits):
        usual = np.ones(len(reviews), bool)
        for _ in range(_MOST_CHANGES):
            table = [side @ n for side in (inside, ~inside & usual) for n in (own, reviews)]
            rose = table[0] * table[3] > table[2] * table[1]
            # Of two periods, it is the later one that changed.
            fit = _evidence(*table) - _PLAINER_LEAD * (lasts > firsts) + 1e-9 * firsts
            fit -= _PLAINER_LEAD * (~rose & (lasts < filled[-1]))
            fit[(inside & ~usual).any(axis=1) | (table[3] == 0)] = -np.inf
            best = int(fit.argmax())
            found = Difference(row, *(int(n[best]) for n in (firsts, lasts, *table)))
            if fit[best] <= 0 or not found.is_real(level):
                break
            yield found
            usual &= ~inside[best]


def excesses(hits: Array, reviews: Array, level: float) -> Iterator[Difference]:
    """The groups that say something more often than the rest, in rows of ``hits`` by group."""
    other_hits, others = hits.sum(axis=1, keepdims=True) - hits, reviews.sum() - reviews
    above = (hits >= FEWEST_REVIEWS) & (hits * others > other_hits * reviews)
    for row, group in np.argwhere(above).tolist():
        table = hits[row, group], reviews[group], other_hits[row, group], others[group]
        found = Difference(row, group, group, *map(int, table))
        if found.is_real(level / hits.size):
            yield found


def _evidence(hits: Array, reviews: Array, other_hits: Array, others: Array) -> Array:
    """The log-likelihood that two shares gain over one."""

    def fit(yes: Array, total: Array) -> Array:
        terms = (n * np.log(np.maximum(n, 1) / np.maximum(total, 1)) for n in (yes, total - yes))
        return np.add(*terms)  # type: ignore[no-any-return]

    gain: Array = fit(hits, reviews) + fit(other_hits, others)
    return gain - fit(hits + other_hits, reviews + others)


def _tail(hits: int, reviews: int, other_hits: int, others: int) -> float:
    """Fisher's exact test: the chance of a difference at least so large, in its direction."""
    if hits * others < other_hits * reviews:
        hits, reviews, other_hits, others = other_hits, others, hits, reviews
    term = math.exp(
        _log_choose(reviews, hits)
        + _log_choose(others, other_hits)
        - _log_choose(reviews + others, hits + other_hits)
    )
    total = 0.0
    while term > total * 1e-9:
        total += term
        term *= (reviews - hits) * other_hits / ((hits + 1) * (others - other_hits + 1))
        hits, other_hits = hits + 1, other_hits - 1
    return total


def _log_choose(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)


def wilson_interval(hits: int, total: int, z: float = 1.96) -> list[float]:
    centre = hits + z * z / 2
    reach = z * math.sqrt(hits * (total - hits) / total + z * z / 4)
    return [abs(round((centre + side * reach) / (total + z * z), 4)) for side in (-1, 1)]


def separate_effects(values: Array, sets: list[Array], among: Array) -> Array:
    """What being in each set adds to a value, with the other sets held equal: least squares.

    There may be up to 62 sets, each of indices that are in the mask ``among``.
    """
    patterns = np.ones(len(values), np.int64)
    for bit, members in enumerate(sets, 1):
        patterns[members] |= 1 << bit
    kinds, kind_of, sizes = np.unique(patterns[among], return_inverse=True, return_counts=True)
    design = (kinds[:, None] >> np.arange(len(sets) + 1) & 1).astype(np.float32)
    # A slight ridge shares an effect between sets that always go together.
    products = (design.T * sizes) @ design + np.diag([0] + [0.01] * len(sets))
    return np.linalg.solve(products, design.T @ np.bincount(kind_of, values[among]))[1:]
