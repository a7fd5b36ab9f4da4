"""Which columns hold reviews: those of varied prose that judges something. Names break ties."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

from pingxi.errors import PingxiError
from pingxi.files.finding.clues import (
    Clues,
    Hint,
    has_chinese,
    hint_in,
    is_from_the_shop,
    is_number,
    is_prose,
    is_sentence,
    names_reviews,
)
from pingxi.files.rows import Row, is_blank, is_missing, named_column
from pingxi.files.writing.spreadsheets import ADDED_COLUMNS, REVIEW_COLUMN

Flat = dict[str, Any]
"""A row's values by their dotted paths."""

LABEL_KEYS = frozenset({"opinions", "annotations", "predictions", "entities"})
"""Lists in pingxi's records and in labelling tools' tasks, which quote the review."""

_JUDGED_VALUES = 24
_JUDGING_SHARE, _JUDGING_SHARE_IF_NAMED = 1 / 3, 0.1
_AS_VARIED = 0.6
_GRADE_CHARACTERS = 5
_DEPTH = 6
_WORDS = re.compile(r"\w+")


class NoReviewColumnError(PingxiError):
    """``header`` lists the columns that there are to choose from."""

    def __init__(self, message: str, header: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.header = list(header)


class Evidence(IntEnum):
    NONE = 0
    FORM = 1
    """It is the only text, or it is prose in a language that the judge does not know."""
    NAME = 2
    """It is named as reviews are, or holds bare verdicts such as 好评."""
    CONTENT_DESPITE_NAME = 3
    CONTENT = 4


class Choice(NamedTuple):
    columns: list[str]
    evidence: Evidence


def flattened(columns: Mapping[str, Any]) -> Flat:
    return dict(_leaves(columns, "", _DEPTH))


def _leaves(columns: Mapping[Any, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in columns.items():
        path = f"{prefix}{key}"
        if type(value) is list and hint_in(path) is Hint.PART:
            value = dict(enumerate(value))
        if type(value) is dict and value and depth:
            yield from _leaves(value, f"{path}.", depth - 1)
        else:
            yield path, value


def header_of(rows: Sequence[Flat]) -> list[str]:
    return list({name: None for row in rows for name in row})


@dataclass(eq=False)
class _Column:
    name: str
    cells: list[Any]
    clues: Clues

    @cached_property
    def counts(self) -> Counter[str]:
        texts = Counter(cell.strip() for cell in self.cells if isinstance(cell, str))
        return Counter({text: n for text, n in texts.items() if text})

    @cached_property
    def examples(self) -> list[str]:
        """Of the distinct texts, so that a platform's default text counts once."""
        texts = list(self.counts)
        return texts[:: len(texts) // _JUDGED_VALUES + 1]

    @cached_property
    def prose(self) -> list[str]:
        """The examples that a customer could have written. A shop's column has none."""
        own = [text for text in self.examples if not is_from_the_shop(text)]
        is_shops = len(own) <= len(self.examples) / 2
        return [] if is_shops else [text for text in own if has_chinese(text) and is_prose(text)]

    @cached_property
    def opinions(self) -> list[list[Any]]:
        return [found for found in self.clues.opinions(self.prose) if found]

    @property
    def share(self) -> float:
        return len(self.opinions) / max(len(self.examples), 1)

    @property
    def weight(self) -> tuple[float, int]:
        """About how many different texts of it judge something, and then how long they are."""
        return self.share * len(self.counts), self.volume

    @property
    def is_grades(self) -> bool:
        """Verdicts on nothing, such as 好评 or 力荐."""
        return all(len(text) <= _GRADE_CHARACTERS for text in self.examples) and not any(
            opinion["target"] for found in self.opinions for opinion in found
        )

    @property
    def judges(self) -> bool:
        enough = _JUDGING_SHARE_IF_NAMED if names_reviews(self.name) else _JUDGING_SHARE
        return self.share >= enough

    @property
    def variety(self) -> float:
        """Leaving out the commonest text, which may only stand for "none"."""
        others = self.counts.total() - max(self.counts.values())
        return (len(self.counts) - 1) / others if others else float(self.counts.total() == 1)

    @property
    def volume(self) -> int:
        return sum(len(text) for text in self.counts if not is_number(text))

    @property
    def is_part(self) -> bool:
        """A follow-up is read beside its review even if it is empty, or judges nothing yet."""
        if hint_in(self.name) is not Hint.PART:
            return False
        is_text = all(isinstance(cell, str) or is_missing(cell) for cell in self.cells)
        is_empty = not self.counts and "" in self.cells
        return is_text and (is_empty or any(map(is_sentence, self.examples)) or self.share > 0)

    def quotes(self, other: "_Column") -> bool:
        """Whether it mostly repeats the other's words, as an excerpt or a label does."""
        pairs = zip(self.cells, other.cells, strict=True)
        texts = [(own, str(its)) for own, its in pairs if own and its and isinstance(own, str)]
        quoting = (all(word in its for word in _WORDS.findall(own[:200])) for own, its in texts)
        return sum(quoting) > len(texts) / 2


def choose(rows: Sequence[Flat], clues: Clues) -> Choice:
    """The review columns of a table, by a sample of its rows."""
    header = header_of(rows)
    if clues.wanted:
        named = [name for wanted in clues.wanted if (name := named_column(header, wanted))]
        return Choice(list(dict.fromkeys(named)), Evidence.CONTENT if named else Evidence.NONE)
    added = ADDED_COLUMNS["opinions"] if "expression_start" in header else ()
    own = [name for name in header if not (name in added or clues.ignored(name))]
    columns = [_Column(name, [row.get(name) for row in rows], clues) for name in own]
    choice = _by_content(columns) or _by_name(columns) or _by_form(columns)
    return _as_answered(rows, own, choice) or choice


def _by_content(columns: list[_Column]) -> Choice | None:
    judging = [column for column in columns if column.judges and not column.is_grades]
    if not judging:
        return None
    likely = [column for column in judging if hint_in(column.name) is not Hint.OTHER]
    best, strongest = (max(own, key=lambda one: one.weight) for own in (likely or judging, judging))
    if not likely:
        return Choice([best.name], Evidence.CONTENT_DESPITE_NAME)
    is_named = any(names_reviews(column.name) and not column.is_part for column in likely)
    if not is_named and strongest.weight[0] > 2 * best.weight[0]:  # no tie for a name to break
        best, likely = strongest, [*likely, strongest]
    varied = [
        column
        for column in likely
        if column.variety > _AS_VARIED * best.variety
        or len(column.counts) > _AS_VARIED * len(best.counts)
    ]
    if all(hint_in(column.name) is Hint.PART for column in varied):
        varied += filter(None, [_best_named([column for column in columns if column.volume])])
    kept: list[_Column] = []
    for column in sorted(varied, key=lambda one: (-one.volume, not names_reviews(one.name))):
        # A follow-up may well say again what its review said.
        others = (other for other in kept if not (other.is_part and names_reviews(column.name)))
        if not any(map(column.quotes, others)):
            kept.append(column)
    return Choice(_with_parts(kept, columns), Evidence.CONTENT)


def _best_named(columns: list[_Column]) -> _Column | None:
    named = [column for column in columns if hint_in(column.name) in (Hint.REVIEW, Hint.CONTENT)]
    return max(named, key=lambda one: (one.volume, hint_in(one.name) is Hint.CONTENT), default=None)


def _by_name(columns: list[_Column]) -> Choice | None:
    likely = [column for column in columns if hint_in(column.name) is not Hint.OTHER]
    # Bare verdicts beside sentences are more likely their rating than the reviews.
    has_sentences = any(any(map(is_sentence, c.prose)) and not c.is_grades for c in likely)
    verdicts = [column for column in likely if column.judges and not has_sentences]
    candidates = [*filter(None, [_best_named(columns)]), *verdicts]
    best = max(candidates, key=lambda one: (names_reviews(one.name), one.volume), default=None)
    return Choice(_with_parts([best], columns), Evidence.NAME) if best else None


def _by_form(columns: list[_Column]) -> Choice:
    foreign = [
        column
        for column in columns
        if sum(is_sentence(text) and not has_chinese(text) for text in column.examples)
        > len(column.examples) / 2
    ]
    only = columns if len(columns) == 1 and columns[0].counts else []
    best = max(foreign or only, key=lambda one: one.volume, default=None)
    return Choice([best.name], Evidence.FORM) if best else Choice([], Evidence.NONE)


def _with_parts(chosen: list[_Column], columns: list[_Column]) -> list[str]:
    names = {column.name for column in chosen}
    return [column.name for column in columns if column.name in names or column.is_part]


def _as_answered(rows: Sequence[Flat], names: list[str], choice: Choice) -> Choice | None:
    """Where rows hold their opinions, the reviews are the columns that those were found in."""
    stated, quoted = set(), Counter[str]()
    for row in rows:
        for column, words in _held_words(row):
            stated.add(column)
            quoted.update(name for name in names if words in str(row.get(name)))
    if not quoted:
        return None
    if stated.isdisjoint(names):
        best = max(quoted, key=lambda name: (quoted[name], name in choice.columns))
        return Choice([best], Evidence.CONTENT)
    return Choice([name for name in names if name in {*stated, *choice.columns}], Evidence.CONTENT)


def _held_words(row: Flat) -> Iterator[tuple[str, str]]:
    """Each held opinion's column, if it names one, and its expression."""
    if "expression_start" in row and row.get("expression"):
        yield str(row.get(REVIEW_COLUMN)), str(row["expression"])
    for opinion in held if isinstance(held := row.get("opinions"), list) else ():
        match opinion:
            case {"expression": {"text": str(words)}}:
                yield str(opinion.get(REVIEW_COLUMN)), words


def columns_that_read(sample: Sequence[Row], read: Callable[[Any], Any]) -> dict[str, list[Any]]:
    """The columns, other than reviews, most of whose values ``read`` accepts, with their values."""
    values: dict[str, list[Any]] = {}
    for row in sample:
        for name, value in flattened(row.columns).items():
            if not (is_blank(value) or is_missing(value) or value in row.texts):
                values.setdefault(name, []).append(value)
    return {
        name: own
        for name, own in values.items()
        if sum(read(value) is not None for value in own) > len(own) / 2
    }
