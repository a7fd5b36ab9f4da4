"""Run a model over a ``datasets`` or Ray dataset, in as many processes as it has."""

from collections.abc import Callable, Iterable
from typing import Any

import pyarrow as pa

from pingxi.files.finding.clues import SAMPLE_ROWS
from pingxi.files.reading import Columns, open_reviews
from pingxi.files.rows import named_column
from pingxi.files.writing.arrow import with_answers
from pingxi.inference.answers import answered
from pingxi.inference.loading import judge, loader


class TableExtractor:
    """Adds the answers to an Arrow table.

    Only the model's name travels to other processes. It is not loaded here, since a process that
    has started CUDA cannot fork.
    """

    def __init__(self, columns: list[str], options: dict[str, Any]) -> None:
        self.columns, self.load = columns, loader(options)

    def __call__(self, table: pa.Table) -> pa.Table:
        extractor, names = self.load(), table.column_names
        own = [named_column(names, c) or named_column(names, c.split(".")[0]) for c in self.columns]
        # Other columns can be large. They are needed only for a message that lists them.
        rows = table.select(list(dict.fromkeys(own))) if all(own) else table
        with open_reviews(rows.to_pylist(), judge, column=self.columns, quiet=True) as reviews:
            answers = [answer for _, run in answered(extractor, iter(reviews)) for answer in run]
        return with_answers(table, extractor.field, answers, len(self.columns) > 1)


def _review_columns(first_rows: Callable[[], Iterable[Any]], column: Columns) -> list[str]:
    """Found once, so that every batch is read alike."""
    if column:
        return [column] if isinstance(column, str) else list(column)
    with open_reviews(first_rows(), judge) as reviews:
        return reviews.review_columns


def map_dataset(
    dataset: Any, *, column: Columns = None, num_proc: int | None = None, **options: Any
) -> Any:
    """A ``datasets.Dataset`` with the answers added. ``options`` are those of ``pingxi.load``."""
    table = dataset.with_format("arrow")
    columns = _review_columns(lambda: table[:SAMPLE_ROWS].to_pylist(), column)
    extract = TableExtractor(columns, {"threads": 1 if num_proc else None} | options)
    return table.map(extract, batched=True, batch_size=4096, num_proc=num_proc).with_format(None)


def map_ray(dataset: Any, *, column: Columns = None, gpus: float = 0, **options: Any) -> Any:
    """A Ray dataset with the answers added. ``gpus`` is how many each task reserves."""
    columns = _review_columns(lambda: dataset.take(SAMPLE_ROWS), column)
    # Ray leaves every GPU visible to a task that reserves none.
    extract = TableExtractor(columns, {"threads": 1, "gpu": gpus > 0} | options)
    return dataset.map_batches(extract, batch_format="pyarrow", batch_size=4096, num_gpus=gpus)
