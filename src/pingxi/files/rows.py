"""A row of reviews, as every source gives it, and how its columns are looked up."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

MAX_REVIEW_CHARACTERS = 1_000_000
TOO_LONG = f"longer than the limit of {MAX_REVIEW_CHARACTERS:,} characters"

Entry = tuple[int, dict[str, Any], int]
"""A row before its review is known: its line, its columns, and about how many bytes they hold."""


class Row(NamedTuple):
    line: int
    text: str
    """The review. Several are joined by line breaks, and offsets then refer to ``parts``."""
    columns: dict[str, Any]
    parts: dict[str, str] | None = None
    """Each review column's text, if the source has more than one."""
    size: int = 0
    sheet: str | None = None
    """Its sheet, if reviews are read from more than one."""

    @property
    def texts(self) -> tuple[str, ...]:
        return (self.text,) if self.parts is None else tuple(self.parts.values())

    def text_of(self, opinion: Mapping[str, Any]) -> str:
        """The text that an opinion's offsets refer to."""
        return self.text if self.parts is None else self.parts[opinion["column"]]

    def with_parts(self, parts: dict[str, str]) -> "Row":
        return self._replace(text="\n".join(filter(None, parts.values())), parts=parts)


Sized = TypeVar("Sized", bound=tuple[int, Any, int])
_BLOCK_BYTES = 4_000_000


@dataclass
class Table:
    """The rows of a file, or of one of its sheets."""

    entries: Iterator[Entry]
    sheet: str | None = None
    skipped: list[int] = field(default_factory=list)
    """The lines, so far, that were titles, repeated headers or footers."""


def next_block(entries: Iterator[Sized], rows: int) -> list[Sized]:
    """So many rows, or fewer if they are large."""
    block, size = [], 0
    for entry in entries:
        block.append(entry)
        size += entry[2]
        if len(block) == rows or size > _BLOCK_BYTES:
            break
    return block


class BadRowError(Exception):
    """Raised inside ``open_reviews``, which adds the file's name."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"{line}: {cause}")


def plain_name(name: Any) -> str:
    return "_".join(str(name).lower().split())


def preferred_column(names: Collection[str], usual: Iterable[str]) -> str | None:
    """The column with the earliest of the ``usual`` names."""
    by_plain = {plain_name(name): name for name in names}
    return next((by_plain[name] for name in usual if name in by_plain), None)


def named_column(names: Collection[str], wanted: str) -> str | None:
    """The column that a user means, whatever its case and spaces, or the end of a dotted path."""
    if wanted in names:
        return wanted
    nested = (name for name in names if name.endswith(f".{wanted}"))
    return preferred_column(names, [plain_name(wanted)]) or next(nested, None)


def unique_names(cells: Iterable[Any]) -> list[str]:
    """A column with no name is named by its place, and a twin gets a number."""
    names: dict[str, None] = {}
    for place, cell in enumerate(cells, 1):
        name = first = f"column_{place}" if is_blank(cell) else str(cell)
        number = 1
        while name in names:
            number += 1
            name = f"{first}_{number}"
        names[name] = None
    return list(names)


def value_at(columns: Mapping[str, Any], path: str) -> Any:
    """A column's value, or the one at a dotted path such as ``append.0.content``."""
    if path in columns:
        return columns[path]
    value: Any = columns
    for key in path.split("."):
        if isinstance(value, list):
            value = dict(zip(map(str, range(len(value))), value, strict=True))
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def is_missing(value: Any) -> bool:
    """``None``, NaN, and pandas' own marks, which cannot be compared."""
    return (
        value is None
        or type(value).__name__ == "NAType"
        or (isinstance(value, Hashable) and bool(value != value))
    )


def is_blank(cell: Any) -> bool:
    return cell is None or not str(cell).strip()


def review_text(value: Any, line: int) -> str:
    """A review such as 666 may be stored as a number, and an empty one as null or NaN."""
    if type(value) is not str:
        if isinstance(value, list | dict | bytes):
            raise BadRowError(line, f"the review must be a string, not {type(value).__name__}")
        value = "" if is_missing(value) else str(value)
    if len(value) > MAX_REVIEW_CHARACTERS:
        raise BadRowError(line, f"the review is {TOO_LONG}")
    return str(value)


def with_added(columns: dict[str, Any], added: dict[str, Any]) -> dict[str, Any]:
    """Both sets of columns. One of the row's own that clashes is kept as ``input_<name>``."""
    if columns.keys().isdisjoint(added):
        return columns | added
    kept = dict(columns)
    for name in added.keys() & columns.keys():
        free = f"input_{name}"
        while free in kept:
            free = f"input_{free}"
        kept = {free if key == name else key: value for key, value in kept.items()}
    return kept | added
