"""Find the reviews in JSON that wraps them, as a web API's answer or pandas does."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from pingxi.files.finding.clues import SAMPLE_ROWS, Clues, Hint, hint_in, names_reviews
from pingxi.files.finding.columns import LABEL_KEYS, Choice, Evidence, choose, flattened
from pingxi.files.rows import BadRowError, Entry, next_block

Value = tuple[int, Any, int]
"""A JSON value, with its line and its size."""
Path = tuple[str, ...]

_DEPTH = 8
_SEARCHED_ITEMS = 50


def unwrapped(values: Iterable[Value], clues: Clues, *, by_item: bool = False) -> Iterator[Entry]:
    """The values themselves, or the items of their lists of reviews, ``by_item`` counted anew."""
    values = ((line, _as_rows(value), size) for line, value, size in values)
    head = next_block(values, min(clues.ahead, _SEARCHED_ITEMS))
    paths = _review_lists([value for _, value, _ in head], clues)
    number = 0
    for line, value, size in chain(head, values):
        if not paths:
            yield line, _record(value, line), size
            continue
        items = [item for path in paths for item in _items(value, path)]
        for item in items:
            number += 1
            place = number if by_item else line
            yield place, _record(item, place), size // len(items)


def _record(value: Any, line: int) -> dict[str, Any]:
    if isinstance(value, list | tuple):
        raise BadRowError(line, 'not a JSON object, such as {"text": "…"}')
    return value if isinstance(value, dict) else {"text": value}


def _as_rows(value: Any) -> Any:
    """A table that is written by columns, or keyed by row numbers, as an envelope of its rows."""
    if type(value) is not dict or not isinstance(
        first := next(iter(value.values()), 0), list | dict
    ):
        return value
    parts = value.values()
    if value.keys() >= {"columns", "data"} and isinstance(value["data"], list):
        return {"": [dict(zip(value["columns"], row, strict=False)) for row in value["data"]]}
    if any(type(part) is not type(first) for part in parts):
        return value
    if isinstance(first, list):
        is_table = len(parts) > 1 and all(len(part) == len(first) for part in parts)
        if is_table and not any(isinstance(cell, dict) for part in parts for cell in part):
            return {"": [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]}
    elif all(str(key).isdecimal() for key in value):
        return {"": list(parts)}
    elif all(str(key).isdecimal() for part in parts for key in part):
        return {"": [{name: part.get(key) for name, part in value.items()} for key in first]}
    return value


def _lists(value: Any, path: Path = ()) -> Iterator[Path]:
    """The paths of the lists in a value, through objects and other lists."""
    for key, part in value.items() if type(value) is dict and len(path) < _DEPTH else ():
        if type(part) is list and part and hint_in(str(key)) is not Hint.PART:
            yield (*path, key)
        for item in part[:_SEARCHED_ITEMS] if type(part) is list else [part]:
            yield from _lists(item, (*path, key))


def _items(value: Any, path: Path) -> Iterator[Any]:
    part = value.get(path[0]) if type(value) is dict else None
    if len(path) == 1:
        yield from part if type(part) is list else ()
    else:
        for item in part if type(part) is list else [part]:
            yield from _items(item, path[1:])


def _review_lists(values: list[Any], clues: Clues) -> list[Path]:
    """None, if the values are themselves the reviews."""
    records = [value for value in values if type(value) is dict]
    paths = list(dict.fromkeys(path for record in records for path in _lists(record)))
    if not paths or any(isinstance(records[0].get(key), list) for key in LABEL_KEYS):
        return []
    own, own_size = _weighed(records, "", clues)
    is_named = bool(clues.wanted) or any(map(names_reviews, own.columns))
    if own.evidence is Evidence.CONTENT and is_named:
        return []
    found = {}
    for path in paths:
        items = islice((item for record in records for item in _items(record, path)), SAMPLE_ROWS)
        choice, size = _weighed(items, str(path[-1]), clues)
        is_other = hint_in(str(path[-1])) is Hint.OTHER and path[-1] != "items"
        if choice.columns and not (is_other and is_named):
            found[path] = (
                min(choice.evidence, Evidence.FORM if is_other else Evidence.CONTENT),
                size,
            )
    best = max(found.values(), default=(Evidence.NONE, 0))
    if best <= (own.evidence, own_size):
        # With no reviews anywhere, the message should list the columns of the only list.
        return paths if len(paths) == 1 and not own.columns and len(records) == 1 else []
    alike = [p for p in found if found[p] == best or found[p][0] is Evidence.CONTENT]
    return [path for path in alike if not any(path[:n] in alike for n in range(1, len(path)))]


def _weighed(items: Iterable[Any], name: str, clues: Clues) -> tuple[Choice, int]:
    """The review columns of some items, and how much text those hold."""
    rows = [flattened(item if type(item) is dict else {name or "text": item}) for item in items]
    choice = choose(rows, clues)
    return choice, sum(len(str(row.get(name) or "")) for row in rows for name in choice.columns)
