"""Count reviews by what they say, keeping a few quotes of each kind."""

import datetime
import heapq
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

from pingxi.modeling.records import Opinion, spans_in

QUOTES = 6
_CONTEXT, _MAX_QUOTE = 24, 160
# 太贵了 names no target, and belongs with 价格太贵.
_IMPLIED_TARGETS = {
    "quality": "质量",
    "taste": "味道",
    "appearance": "外观",
    "price": "价格",
    "service": "服务",
    "delivery": "物流",
    "packaging": "包装",
    "location": "位置",
}

Quote = tuple[float, str, tuple[tuple[int, int, str], ...]]
"""Its score, its text, and the start, end and role of each marked span."""


class Subject(NamedTuple):
    """A group of targets, a whole category, or the opinions of a category that name no target."""

    kind: str
    name: str


class Count:
    __slots__ = ("phrases", "quotes", "reviews")

    def __init__(self) -> None:
        self.reviews = 0
        self.phrases: dict[str, int] = {}
        self.quotes: list[Quote] = []

    def offer(self, quote: Quote) -> None:
        if all(quote[1] != kept[1] for kept in self.quotes):
            push = heapq.heappush if len(self.quotes) < QUOTES else heapq.heappushpop
            push(self.quotes, quote)


class Tally:
    """A review counts once for a subject and polarity, however often it says so."""

    def __init__(self, group_of: Callable[[str], str]) -> None:
        self._group_of = group_of
        self.reviews: Counter[str] = Counter()
        """In ``all``, with any opinion, and with each polarity."""
        self.by_day: dict[datetime.date, Counter[str]] = defaultdict(Counter)
        self.counts: dict[tuple[Subject, str], Count] = defaultdict(Count)

    def add(self, text: str, opinions: list[Opinion], day: datetime.date | None) -> None:
        said: dict[tuple[Subject, str], Opinion] = {}
        for opinion in opinions:
            if polarity := opinion["polarity"]:
                for subject in self._subjects(opinion):
                    said.setdefault((subject, polarity), opinion)
        kinds = {"all", *(o["polarity"] for o in opinions if o["polarity"])}
        kinds |= {"with_opinions"} if opinions else set()
        for kind in kinds:
            self.reviews[kind] += 1
            if day:
                self.by_day[day][kind] += 1
        for key, opinion in said.items():
            count = self.counts[key]
            count.reviews += 1
            spans = spans_in(opinion)
            # A target's phrases need not repeat it.
            phrase = "".join(s["text"] for s in (spans[-1:] if key[0].kind == "target" else spans))
            count.phrases[phrase] = count.phrases.get(phrase, 0) + 1
            score = opinion["score"] or 1.0
            if len(count.quotes) < QUOTES or score > count.quotes[0][0]:
                count.offer(_quote(score, text, opinion))

    def _subjects(self, opinion: Opinion) -> list[Subject]:
        target, category = opinion["target"], opinion["category"]
        subjects = [Subject("category", category or "")]
        if target:
            subjects.append(Subject("target", self._group_of(target["text"])))
        elif category in _IMPLIED_TARGETS:
            subjects.append(Subject("target", self._group_of(_IMPLIED_TARGETS[category])))
        elif category and category != "overall":
            subjects.append(Subject("unnamed", category))
        return subjects

    def absorb(self, other: "Tally") -> None:
        """Add the counts of other reviews."""
        self.reviews.update(other.reviews)
        for day, kinds in other.by_day.items():
            self.by_day[day].update(kinds)
        for key, theirs in other.counts.items():
            count = self.counts[key]
            count.reviews += theirs.reviews
            for phrase, reviews in theirs.phrases.items():
                count.phrases[phrase] = count.phrases.get(phrase, 0) + reviews
            for quote in theirs.quotes:
                count.offer(quote)


def _quote(score: float, text: str, opinion: Any) -> Quote:
    roles = [(opinion[role], role) for role in ("target", "expression") if opinion[role]]
    start = max(min(span["start"] for span, _ in roles) - _CONTEXT, 0)
    end = min(max(span["end"] for span, _ in roles) + _CONTEXT, start + _MAX_QUOTE, len(text))
    before, after = "…" * (start > 0), "…" * (end < len(text))
    shift = len(before) - start
    marks = [
        (s["start"] + shift, min(s["end"], end) + shift, r) for s, r in roles if s["start"] < end
    ]
    return score, f"{before}{text[start:end]}{after}", tuple(sorted(marks))
