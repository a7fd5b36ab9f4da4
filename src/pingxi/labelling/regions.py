"""Opinions as labelling tools show them: marked regions, and links from target to expression."""

from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple

from pingxi.labelling.polarities import named_polarity
from pingxi.modeling.records import Opinion, Span, opinion_of, reading_order, span_of

TARGET = "target"


class Region(NamedTuple):
    """``label`` is ``target``, or an expression's polarity."""

    start: int
    end: int
    label: str
    category: str | None = None
    point: str | None = None


def to_regions(opinions: Iterable[Opinion]) -> tuple[list[Region], list[tuple[int, int]]]:
    """The distinct regions, and the links between them by index."""
    index: dict[Region, int] = {}
    links = []
    for opinion in opinions:
        classes = opinion["polarity"] or "neutral", opinion["category"], opinion["point"]
        labels = (TARGET, None, None), classes
        ends = [
            index.setdefault(Region(span["start"], span["end"], *label), len(index))
            for span, label in zip((opinion["target"], opinion["expression"]), labels, strict=True)
            if span
        ]
        if len(ends) == 2:
            links.append((ends[0], ends[1]))
    return list(index), links


def from_regions(
    text: str, regions: Mapping[Hashable, Region], links: Iterable[tuple[Hashable, Hashable]]
) -> list[Opinion]:
    """A link may be drawn either way. An expression with none has an implicit target."""
    targets = [key for key, region in regions.items() if region.label.lower() == TARGET]
    pairs: list[tuple[Hashable, Hashable]] = []
    for link in links:
        if not all(key in regions for key in link):
            raise ValueError("a relation leads to a span that does not exist")
        target, expression = sorted(link, key=lambda key: key not in targets)
        if target not in targets or expression in targets:
            words = " and ".join(repr(_span(text, regions[key])["text"]) for key in link)
            raise ValueError(f"the relation between {words} must join a target to an expression")
        pairs.append((target, expression))
    linked = {key for pair in pairs for key in pair}
    opinions = []
    for key in regions.keys() - linked:
        if key not in targets:
            pairs.append((None, key))
        elif len(targets) == len(regions):
            opinions.append(opinion_of(_span(text, regions[key])))
        else:
            words = _span(text, regions[key])["text"]
            raise ValueError(f"the target {words!r} has no relation to an expression")
    for target, expression in dict.fromkeys(pairs):
        region, about = regions[expression], regions.get(target)
        category = region.category or (about.category if about else None)
        spans = about and _span(text, about), _span(text, region)
        point = region.point or (about.point if about else None)
        opinions.append(opinion_of(*spans, named_polarity(region.label), category, point=point))
    return sorted(opinions, key=reading_order)


def _span(text: str, region: Region) -> Span:
    """Without the spaces that a mouse picks up at either end."""
    words = text[region.start : region.end]
    if not (0 <= region.start < region.end <= len(text) and words.strip()):
        raise ValueError(f"the span {region.start}:{region.end} holds none of the review")
    start = region.start + len(words) - len(words.lstrip())
    return span_of(text, start, start + len(words.strip()))


def to_utf16(text: str, offset: int) -> int:
    """Browsers count most emoji as two."""
    return len(text[:offset].encode("utf-16-le", "surrogatepass")) // 2


def from_utf16(text: str, offset: int) -> int:
    units = text.encode("utf-16-le", "surrogatepass")
    points = len(units[: 2 * offset].decode("utf-16-le", "surrogatepass"))
    if to_utf16(text, points) != offset:
        raise ValueError(f"the offset {offset} is outside the review, or inside an emoji")
    return points
