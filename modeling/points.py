"""Points: an opinion's meaning in standard words, written ``topic/verdict``."""

from collections.abc import Mapping, Sequence

from .records import POLARITIES

Points = Mapping[str, Sequence[str]]
"""For each polarity, the points that an opinion with that polarity may have."""


def point_classes(points: Points | None) -> list[tuple[str | None, str | None]]:
    """Each class's polarity and point. The first is for an opinion that no known point fits."""
    named = [(own, point) for own in POLARITIES for point in (points or {}).get(own, ())]
    return [(None, None), *named]


def parts_of(point: str) -> tuple[str, str]:
    """The topic and the verdict. A point with no slash is all topic."""
    topic, _, verdict = point.partition("/")
    return topic, verdict


def typed_point(words: str) -> str | None:
    """A point as a person types it, perhaps with spaces or with a Chinese keyboard's slash."""
    return "/".join(part.strip() for part in words.replace("／", "/").split("/")) or None
