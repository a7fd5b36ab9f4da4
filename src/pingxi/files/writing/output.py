"""Open an output file so that one that exists is whole, and write JSON into it."""

import base64
import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import orjson

from pingxi.errors import PingxiError
from pingxi.files.streams import STANDARD_STREAM

_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


def check_not_input(output: Path, *inputs: str | Path | None) -> None:
    for source in map(Path, filter(None, inputs)):
        piped = source == STANDARD_STREAM
        source = Path("/dev/stdin") if piped else source
        if output.is_file() and source.is_file() and output.samefile(source):
            raise PingxiError(f"{output} is the input: write the output to another file")


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Refuse a second run to one file or folder. The system frees the lock of a killed run."""
    from filelock import FileLock, Timeout

    place = path.resolve()
    place.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(place.with_name(f"{place.name}.lock"), blocking=False, is_singleton=True)
    try:
        lock.acquire()
    except Timeout:
        raise PingxiError(f"another run is writing {path}: wait for it, or name another") from None
    try:
        yield
    finally:
        if lock.lock_counter == 1:
            with suppress(OSError):  # Windows keeps an open file, and the library removes it there
                Path(lock.lock_file).unlink()
        lock.release()


@contextmanager
def open_output(path: Path) -> Iterator[BinaryIO]:
    """Standard output for ``-``. A file takes its name only once it is complete."""
    if path == STANDARD_STREAM:
        yield sys.stdout.buffer
    elif path.exists() and not path.is_file():  # a pipe or a device must not be replaced
        with path.open("wb") as file:
            yield file
    else:
        with sole_writer(path):
            path = path.resolve()
            partial = path.with_name(f"{path.name}.partial")
            try:
                with partial.open("wb") as file:
                    if path.exists():
                        partial.chmod(path.stat().st_mode)
                    yield file
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)


def as_text(value: Any) -> str:
    """A value as text: dates, decimals, bytes. Lists and objects are JSON."""
    if isinstance(value, list | dict):
        return json_line(value).decode()[:-1]
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


def json_line(value: Any) -> bytes:
    try:
        return orjson.dumps(value, as_text, orjson.OPT_APPEND_NEWLINE)
    except orjson.JSONEncodeError:  # integers past 64 bits, and halves of surrogate pairs
        line = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=as_text)
        return f"{line}\n".encode("utf-8", "backslashreplace")


def whole_characters(value: Any) -> Any:
    """Half of a cut-off emoji, which only JSON can hold, becomes U+FFFD. Offsets stay right."""
    if isinstance(value, dict):
        return {key: whole_characters(part) for key, part in value.items()}
    if isinstance(value, list):
        return list(map(whole_characters, value))
    return _HALF_CHARACTER.sub("\ufffd", value) if isinstance(value, str) else value
