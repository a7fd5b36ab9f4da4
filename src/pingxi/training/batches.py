"""From a dataset of records to batches of windows of about one length."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow.compute
import torch
from datasets import Dataset, Features
from datasets.fingerprint import generate_random_fingerprint

from pingxi.modeling.base import PADDING_LABEL
from pingxi.modeling.records import Record

Example = dict[str, Any]
Columns = dict[str, list[Any]]


def make_examples(
    records: Dataset, examples_of: Callable[[list[Record]], Iterable[Example]], features: Features
) -> Dataset:
    def convert(batch: Columns) -> Columns:
        examples = list(examples_of(_rows(batch)))
        return {name: [example[name] for example in examples] for name in features}

    return records.map(
        convert,
        batched=True,
        remove_columns=records.column_names,
        features=features,
        keep_in_memory=True,
        new_fingerprint=generate_random_fingerprint(),  # or datasets would hash the whole model
        desc="Encoding",
    )


class Batches(torch.utils.data.Dataset[list[Example]]):
    """Each item is a whole batch, so Trainer's own sampler shuffles, shards and resumes them."""

    def __init__(
        self, examples: Dataset, batch_tokens: int, max_rows: int | None, seed: int
    ) -> None:
        self.examples = examples
        lengths = pyarrow.compute.list_value_length(examples.data.column("input_ids")).to_numpy()
        shuffled = np.random.default_rng(seed).permutation(len(lengths))
        remaining = shuffled[np.argsort(-lengths[shuffled], kind="stable")]
        # The longest window alone sets a batch's shape: torch builds CPU kernels anew per shape.
        self.batches = []
        while len(remaining):
            rows = max(1, batch_tokens // int(lengths[remaining[0]]))
            rows = min(rows, max_rows or rows)
            self.batches.append(remaining[:rows])
            remaining = remaining[rows:]

    def __len__(self) -> int:
        return len(self.batches)

    def __getitem__(self, index: int) -> list[Example]:
        return _rows(self.examples[self.batches[index]])


def _rows(columns: Columns) -> list[Any]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def padded(examples: Sequence[Example]) -> dict[str, torch.Tensor]:
    """Inputs are padded with zeros and labels with -100, and a mask tells what is real."""
    columns = {name: [example[name] for example in examples] for name in examples[0]}
    columns["attention_mask"] = [[1] * len(ids) for ids in columns["input_ids"]]
    return {
        name: _stacked(rows, PADDING_LABEL * ("label" in name)) for name, rows in columns.items()
    }


def _stacked(rows: list[Any], padding: int) -> torch.Tensor:
    if np.ndim(rows[0]) == 0:
        return torch.tensor(rows)
    longest = np.asarray(max(rows, key=len))
    stacked = np.full((len(rows), *longest.shape), padding, dtype=longest.dtype)
    for own, row in zip(stacked, rows, strict=True):
        if len(row):
            own[: len(row)] = row
    tensor = torch.from_numpy(stacked)
    return tensor.float() if tensor.is_floating_point() else tensor.long()
