"""Opinion mining for Chinese reviews.

>>> import pingxi
>>> pingxi.extract("电池很给力，但像素太低")[1]["target"]["text"]
'像素'
"""

from collections.abc import Iterable
from functools import cache
from typing import overload

from pingxi.errors import PingxiError
from pingxi.inference.extractor import Extractor
from pingxi.inference.loading import load
from pingxi.inference.model_folders import BUNDLED_MODEL
from pingxi.inference.registration import register_with_transformers
from pingxi.inference.telemetry import switch_off_telemetry
from pingxi.modeling.records import Opinion, Record, Span
from pingxi.report.sources import summarize

__all__ = [
    "BUNDLED_MODEL",
    "Extractor",
    "Opinion",
    "PingxiError",
    "Record",
    "Span",
    "extract",
    "load",
    "summarize",
]

_bundled = cache(load)


@overload
def extract(texts: str) -> list[Opinion]: ...  # type: ignore[overload-overlap]
@overload
def extract(texts: Iterable[str]) -> list[list[Opinion]]: ...
def extract(texts: str | Iterable[str]) -> list[Opinion] | list[list[Opinion]]:
    """A review's opinions by the bundled model; for several reviews, a list of such lists."""
    opinions: list[Opinion] | list[list[Opinion]] = _bundled().extract(texts)
    return opinions


switch_off_telemetry()
register_with_transformers()
