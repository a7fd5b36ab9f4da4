"""Choose the reviews that a page holds, so that each of its numbers has some behind it."""

from collections.abc import Iterable

import numpy as np

from pingxi.report.arrays import Array, places_in_runs, ranks_within
from pingxi.report.figures import HIGH_STARS
from pingxi.report.tally import Tally

LONGEST_QUOTE = 10_000
_PAGE_CHARACTERS = 900_000
_CHARACTERS_AROUND = 30  # what a review's date, marks and the like weigh
_LISTED, _EARLY = 12, 200


def sample(tally: Tally, tags: Iterable[int], featured: Iterable[int]) -> Array:
    """All the reviews if they fit, in the order for quoting. ``featured`` tags are served first."""
    ledger = tally.ledger
    chosen = np.flatnonzero(ledger.counted)
    weights = np.minimum(ledger.lengths, LONGEST_QUOTE) + _CHARACTERS_AROUND
    if weights[chosen].sum() > _PAGE_CHARACTERS:
        chosen = chosen[_turns(tally, list(tags), list(featured))[chosen].argsort(kind="stable")]
        chosen = chosen[weights[chosen].cumsum() <= _PAGE_CHARACTERS]
    return chosen[ledger.variety[chosen].argsort()]


def _turns(tally: Tally, tags: list[int], featured: list[int]) -> Array:
    """The numbers take turns at picking a review, and the most prominent ones pick most often."""
    ledger = tally.ledger
    family = np.zeros(len(tally.tags), np.int64)
    for index, kin in enumerate(tally.families.values()):
        family[kin] = index
    standing = ranks_within(family, tally.sizes)
    standing[featured] = 0
    group, period = tally.group_of, ledger.periods.of_review + 1
    cell = period * len(tally.group_names) + group
    # Only the reviews that come early for some number have a chance, which spares most of the work.
    may_be_picked = ranks_within(cell, -ledger.variety) < _EARLY
    for own in tags:
        members = tally.members(own, ledger.counted)
        firsts = (np.unique(part[members], return_index=True)[1] for part in (group, period))
        may_be_picked[np.concatenate([members[:_EARLY], *map(members.take, firsts)])] = True
    places = np.concatenate([tally.places(own, may_be_picked) for own in tags])
    tag, review = tally.tag[places], tally.review[places]
    views = [(0.1, np.zeros_like(group))]
    if ledger.columns.by:
        views.append((0.7, group))
    if ledger.columns.stars:
        views.append((1, 2 * group + (ledger.stars >= HIGH_STARS)))
    if ledger.columns.date:
        views.append((1, period))
    if ledger.columns.date and ledger.columns.by:
        views.append((5, cell))

    turns = np.full(len(group), np.inf)
    for wait, part_of in views:
        cells = part_of[review] * len(family) + tag
        order = cells.argsort(kind="stable")
        cells, sizes = np.unique(cells, return_counts=True)
        part, cell_tag = np.divmod(cells, len(family))
        rank = ranks_within(part * len(tally.families) + family[cell_tag], sizes)
        pace = wait * (1 + np.minimum(rank, standing[cell_tag]) / _LISTED)
        np.minimum.at(turns, review[order], (places_in_runs(sizes) + 1) * np.repeat(pace, sizes))
    return turns
