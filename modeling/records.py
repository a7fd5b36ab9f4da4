"""The record: pingxi's output and its training input."""

from typing import NotRequired, TypedDict

POLARITIES = ("positive", "neutral", "negative")


class Span(TypedDict):
    """``review[start:end] == text``, in code points."""

    text: str
    start: int
    end: int


class Opinion(TypedDict):
    """A field that the model does not predict is ``None``, as is an implicit target."""

    target: Span | None
    expression: Span | None
    polarity: str | None
    category: str | None
    point: str | None
    score: float | None


class Sentiment(TypedDict):
    """A model's verdict on a whole review. Labelled data has the polarity alone."""

    label: str
    score: float


class Record(TypedDict):
    text: str
    opinions: list[Opinion]
    sentiment: NotRequired[str | None]
    aspects: NotRequired[list[str] | None]


def reading_order(opinion: Opinion) -> list[int]:
    return [span["start"] for span in (opinion["expression"], opinion["target"]) if span]


UNPLACED = -1
"""Both offsets of a corpus label that is not in its review. No prediction can match it."""


def span_of(text: str, start: int, end: int) -> Span:
    return {"text": text[start:end], "start": start, "end": end}


def opinion_of(
    target: Span | None = None,
    expression: Span | None = None,
    polarity: str | None = None,
    category: str | None = None,
    score: float | None = None,
    point: str | None = None,
) -> Opinion:
    return {
        "target": target,
        "expression": expression,
        "polarity": polarity,
        "category": category,
        "point": point,
        "score": score,
    }


def spans_in(opinion: Opinion) -> list[Span]:
    return [span for span in (opinion["target"], opinion["expression"]) if span]


def is_placed(opinion: Opinion) -> bool:
    return all(span["start"] != UNPLACED for span in spans_in(opinion))
