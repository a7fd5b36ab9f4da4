"""What every reader gives, and how it finds the review among a row's columns."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

MAX_REVIEW_CHARACTERS = 1_000_000
TOO_LONG = f"longer than the limit of {MAX_REVIEW_CHARACTERS:,} characters"
REVIEW_COLUMNS = frozenset(
    {"text", "review", "reviews", "content", "comment", "text_a", "sentence"}
    | {"review_text", "review_content", "review_body", "comment_text", "comment_content"}
    | {"评价内容", "评论内容", "点评内容", "评价", "评论", "点评", "内容", "文本", "评语"}
    | {"买家评价", "用户评价", "用户评论", "顾客评价", "初评内容", "评价详情", "评论正文"}
    | {"評價內容", "評論內容", "評價", "評論", "內容"}
)


class Row(NamedTuple):
    line: int
    text: str
    columns: dict[str, Any]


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


def matching_columns(names: Collection[Any], wanted: str | None) -> list[Any]:
    """The columns named ``wanted``, or with a review's usual name."""
    accepted = REVIEW_COLUMNS if wanted is None else {plain_name(wanted)}
    exact = [name for name in names if wanted is not None and name == wanted]
    return exact or [name for name in names if name is not None and plain_name(name) in accepted]


def review_column(names: Collection[str], wanted: str | None, line: int) -> str:
    found: list[str] = matching_columns(names, wanted)
    if len(found) == 1:
        return found[0]
    problem = f"there is no column {wanted!r}"
    if wanted is None or found:
        problem = "cannot tell which column holds the review; name it with --column"
    listed = ", ".join(repr(name[:40]) for name in names)
    raise BadRowError(line, f"{problem}. This line names the columns {listed}")


def review_text(value: Any, line: int) -> str:
    """A review such as 666 may be stored as a number, and an empty one as null or NaN."""
    if not isinstance(value, str):
        if isinstance(value, list | dict | bytes):
            raise BadRowError(line, f"the review must be a string, not {type(value).__name__}")
        value = "" if value is None or value != value else str(value)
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
