"""Which categories and points a model will have, given its base's and those of its labels."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from datasets import Dataset

from pingxi.errors import PingxiError
from pingxi.modeling.points import Points
from pingxi.modeling.records import POLARITIES

UNNAMED = ""
"""As a label's point, this teaches the model to name none. ``None`` only means not labelled."""
CHOICES = ("auto", "extend", "replace")
_WHOLE_SCHEME_SHARE = 0.9
_MIN_POLARITY_SHARE = 0.2


class Scheme(NamedTuple):
    """``names`` is what the config takes. ``added`` and ``dropped`` compare it with the base's."""

    names: Any
    extends: bool
    added: list[str]
    dropped: list[str]
    too_rare: Sequence[str] = ()

    def describe(self) -> dict[str, Any]:
        """Only counts, since a record of the run is published."""
        counts = {name: len(getattr(self, name)) for name in ("added", "dropped", "too_rare")}
        return {"extends": self.extends} | counts


def labelled_classes(train: Dataset, field: str) -> list[Any]:
    """``field`` of every opinion."""
    return list(train.data.column("opinions").combine_chunks().flatten().field(field).to_pylist())


def choose_categories(train: Dataset, known: Sequence[str], choice: str) -> Scheme:
    labels = labelled_classes(train, "category")
    extends = _extends(labels, set(known), choice)
    names = set(filter(None, labels)) | set(known if extends else ())
    return Scheme(sorted(names), extends, sorted(names - set(known)), sorted(set(known) - names))


def choose_points(train: Dataset, known: Points, choice: str, min_count: int) -> Scheme:
    labels, old = labelled_classes(train, "point"), _all_of(known)
    extends = _extends(labels, old, choice)
    own = _by_polarity(zip(labels, labelled_classes(train, "polarity"), strict=True), min_count)
    # A known point keeps its polarities: a corrected polarity often leaves a stale point beside it.
    points = {
        polarity: sorted(
            {*known.get(polarity, ()), *(own[polarity] - old)} if extends else own[polarity]
        )
        for polarity in POLARITIES
    }
    names = _all_of(points)
    rare = sorted(set(filter(None, labels)) - names)
    return Scheme(
        points if names else None, extends, sorted(names - old), sorted(old - names), rare
    )


def _extends(labels: Sequence[str | None], known: Collection[str], choice: str) -> bool:
    """Labels are a whole scheme of their own if nearly every opinion has a name that is new."""
    if choice not in CHOICES:
        raise PingxiError(f"categories and points take {', '.join(CHOICES)}, not {choice!r}")
    if not known or choice != "auto":
        return bool(known) and choice == "extend"
    new = sum(label not in known for label in labels if label)
    return new < _WHOLE_SCHEME_SHARE * max(len(labels), 1)


def _by_polarity(labels: Iterable[tuple[Any, Any]], min_count: int) -> dict[str, set[str]]:
    """A point may have two polarities, as 味道/甜 does, but not one that only stray labels give."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for (point, polarity), count in Counter(labels).items():
        if point:
            counts[point][polarity] = count
    return {
        polarity: {
            point
            for point, own in counts.items()
            if own.total() >= min_count and own[polarity] >= _MIN_POLARITY_SHARE * own.total()
        }
        for polarity in POLARITIES
    }


def _all_of(points: Points) -> set[str]:
    return {point for own in points.values() for point in own}
