"""Run a model over a ``datasets`` or Ray dataset, in as many processes as it has."""

from typing import Any

import pyarrow as pa

from pingxi.errors import PingxiError
from pingxi.files.arrow import with_answers
from pingxi.files.rows import BadRowError, review_column, review_text
from pingxi.scale.workers import portable, worker_extractor


class TableExtractor:
    """Adds the answers to an Arrow table. Only the model's name travels to other processes."""

    def __init__(self, column: str | None = None, **options: Any) -> None:
        self.column, self.options = column, portable(options)

    def __call__(self, table: pa.Table) -> pa.Table:
        extractor = worker_extractor(**self.options)
        try:
            values = table[review_column(table.column_names, self.column, 1)].to_pylist()
            texts = [review_text(value, row) for row, value in enumerate(values, 1)]
        except BadRowError as error:
            raise PingxiError(f"a batch's row {error}") from None
        return with_answers(table, extractor.field, extractor.extract(texts))


def map_dataset(
    dataset: Any, *, column: str | None = None, num_proc: int | None = None, **options: Any
) -> Any:
    """A ``datasets.Dataset`` with the answers added. ``options`` are those of ``pingxi.load``."""
    extract = TableExtractor(column, **{"threads": 1 if num_proc else None} | options)
    table = dataset.with_format("arrow")
    return table.map(extract, batched=True, batch_size=4096, num_proc=num_proc).with_format(None)


def map_ray(dataset: Any, *, column: str | None = None, gpus: float = 0, **options: Any) -> Any:
    """A Ray dataset with the answers added. ``gpus`` is how many each task reserves."""
    extract = TableExtractor(column, **{"threads": 1} | options)
    return dataset.map_batches(extract, batch_format="pyarrow", batch_size=4096, num_gpus=gpus)
