"""Write records as JSON Lines, so that a file that exists is whole."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from pingxi.files.reading import STANDARD_STREAM
from pingxi.modeling.records import Opinion


def record_line(columns: dict[str, Any], opinions: list[Opinion]) -> bytes:
    """The row's columns and ``opinions``. A column of that name is kept as ``input_opinions``."""
    record = dict(columns)
    if "opinions" in record:
        name = "input_opinions"
        while name in record:
            name = f"input_{name}"
        record[name] = record.pop("opinions")
    record["opinions"] = opinions
    try:
        return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)
    except orjson.JSONEncodeError:  # integers past 64 bits, and halves of surrogate pairs
        line = json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n"
        return line.encode("utf-8", "backslashreplace")


@contextmanager
def open_output(path: Path) -> Iterator[BinaryIO]:
    """Standard output for ``-``. A file takes its name only once it is complete."""
    if path == STANDARD_STREAM:
        yield sys.stdout.buffer
    elif path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        with path.open("wb") as file:
            yield file
    else:
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{path.name}.partial")
        try:
            with partial.open("wb") as file:
                if path.exists():
                    partial.chmod(path.stat().st_mode)
                yield file
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
