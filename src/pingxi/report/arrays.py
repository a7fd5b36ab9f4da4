"""What the report's counting shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def places_in_runs(lengths: Array) -> Array:
    """0, 1, 2… within each of some runs that lie end to end."""
    places: Array = np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    return places


def ranks_within(kinds: Array, sizes: Array) -> Array:
    """Each item's rank among those of its kind, from 0 for the largest."""
    ranks = np.empty(len(kinds), np.int64)
    ranks[np.lexsort((-sizes, kinds))] = places_in_runs(np.unique(kinds, return_counts=True)[1])
    return ranks
