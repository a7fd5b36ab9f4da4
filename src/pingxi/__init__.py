"""Opinion mining for Chinese reviews.

>>> import pingxi
>>> pingxi.extract("电池很给力，但像素太低")[1]["target"]["text"]
'像素'
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, overload

from pingxi.errors import PingxiError, needs_extra
from pingxi.inference.extractor import Extractor
from pingxi.inference.loading import bundled, load
from pingxi.inference.model_folders import BUNDLED_MODEL
from pingxi.inference.registration import register_with_transformers
from pingxi.inference.telemetry import switch_off_telemetry
from pingxi.modeling.records import Opinion, Record, Span

if TYPE_CHECKING:
    from pingxi.report.sources import summarize
    from pingxi.training.api import train as train

# Not train, so that ``from pingxi import *`` works without torch.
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


@overload
def extract(texts: str | None) -> list[Opinion]: ...  # type: ignore[overload-overlap]
@overload
def extract(texts: Sequence[str | None] | Iterator[str | None]) -> list[list[Opinion]]: ...
@overload
def extract(texts: Any, *, column: str | Sequence[str] | None = None) -> Any: ...
def extract(texts: Any, *, column: str | Sequence[str] | None = None) -> Any:
    """A review's opinions by the bundled model; for several reviews, a list of such lists.

    A pandas or Polars frame gives a frame of an opinion a row. ``column`` names its review columns.
    """
    return bundled().extract(texts, column=column)


def __getattr__(name: str) -> Any:
    """These are imported when first used, so that extracting starts fast and needs no torch."""
    if name == "summarize":
        from pingxi.report.sources import summarize

        return summarize
    if name == "train":
        with needs_extra("train", "training"):
            from pingxi.training.api import train

        return train
    raise AttributeError(f"module 'pingxi' has no attribute {name!r}")


switch_off_telemetry()
register_with_transformers()
