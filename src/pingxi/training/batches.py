"""From a dataset of records to batches of windows of about one length."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow.compute
import torch
from datasets import Dataset, Features
from datasets.fingerprint import generate_random_fingerprint

from pingxi.modeling.records import Record

Example = dict[str, Any]
Columns = dict[str, list[Any]]


def make_examples(
    records: Dataset, examples_of: Callable[[list[Record]], Iterable[Example]], features: Features
) -> Dataset:
    def convert(batch: Columns) -> Columns:
        rows: list[Any] = [
            dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True)
        ]
        examples = list(examples_of(rows))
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


class Batches(torch.utils.data.Dataset[Columns]):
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

    def __getitem__(self, index: int) -> Columns:
        columns: Columns = self.examples[self.batches[index]]
        return columns
