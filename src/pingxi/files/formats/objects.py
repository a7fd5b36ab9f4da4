"""The values in formats that programs write: JSON, JSON Lines and Parquet."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

from pingxi.errors import reported_as
from pingxi.files.finding.envelopes import Value
from pingxi.files.rows import BadRowError, Entry
from pingxi.files.streams import MAX_HELD_CHARACTERS

_SPACE = re.compile(r"[\s\ufeff]*")
_PARQUET_BATCH = 256


def json_lines_values(lines: Iterator[str]) -> Iterator[Value]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                # Not orjson, which would round a long order number and refuse half an emoji.
                yield number, json.loads(line.removeprefix("\ufeff")), len(line)
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", error)
                raise BadRowError(number, f"not one whole JSON object ({cause})") from None


def is_json_lines(head: list[str]) -> bool:
    """Whether there are several lines, of which the first is a whole object."""
    lines = [line.strip() for line in head if line.strip()]
    return len(lines) > 1 and re.fullmatch(r"\{.*\}", lines[0]) is not None and "{" in lines[1][:1]


def json_values(lines: Iterator[str]) -> Iterator[Value]:
    """The items of a list, or values one after another. Each is built only when it is asked for."""
    text, decoder = _whole(lines), json.JSONDecoder()
    place, number, in_list = _past_space(text, 0), 0, False
    while place < len(text) or in_list:
        if text.startswith("]" if in_list else "[", place):
            place, in_list = _past_space(text, place + 1), not in_list
            continue
        number += 1
        try:
            value, end = decoder.raw_decode(text, place)
        except (ValueError, RecursionError) as error:
            raise BadRowError(number, f"not valid JSON ({error})") from None
        yield number, value, end - place
        place = _past_space(text, end)
        if text.startswith(",", place):
            place = _past_space(text, place + 1)


def _past_space(text: str, place: int) -> int:
    space: Any = _SPACE.match(text, place)
    return int(space.end())


def _whole(lines: Iterator[str]) -> str:
    blocks, recent, size = [], [], 0
    for line in lines:
        size += len(line)
        if size > MAX_HELD_CHARACTERS:
            limit = f"{MAX_HELD_CHARACTERS:,} characters"
            raise BadRowError(1, f"JSON is longer than the limit of {limit}: use JSON Lines")
        recent.append(line)
        if len(recent) == 4096:  # a short line takes many times its own size
            blocks.append("".join(recent))
            recent.clear()
    return "".join(chain(blocks, recent))


def parquet_entries(file: IO[bytes], failure: str) -> Iterator[Entry]:
    from pyarrow.parquet import ParquetFile

    with reported_as(failure):
        number = 0
        parquet = ParquetFile(file, pre_buffer=False, buffer_size=1 << 20)
        for batch in parquet.iter_batches(_PARQUET_BATCH, use_threads=False):
            size = batch.nbytes // max(len(batch), 1)
            for columns in batch.to_pylist():
                yield (number := number + 1), columns, size
