"""From a dataset of records to batches of windows of about one length."""

from typing import Any

import numpy as np
import pyarrow.compute
import torch
from datasets import Dataset
from datasets.fingerprint import generate_random_fingerprint

from pingxi.training.recipe import Columns, Recipe


def make_examples(recipe: Recipe[Any], records: Dataset) -> Dataset:
    def convert(texts: list[str], opinions: list[Any]) -> Columns:
        pairs = zip(texts, opinions, strict=True)
        examples = list(recipe.examples([{"text": t, "opinions": o} for t, o in pairs]))
        return {name: [example[name] for example in examples] for name in recipe.example_features}

    return records.map(
        convert,
        batched=True,
        input_columns=["text", "opinions"],
        remove_columns=records.column_names,
        features=recipe.example_features,
        keep_in_memory=True,
        new_fingerprint=generate_random_fingerprint(),  # or datasets would hash the whole model
        desc="Encoding",
    )


class Batches(torch.utils.data.Dataset[Columns]):
    """Each item is a whole batch, so Trainer's own sampler shuffles, shards and resumes them."""

    def __init__(self, examples: Dataset, batch_tokens: int, seed: int) -> None:
        self.examples = examples
        lengths = pyarrow.compute.list_value_length(examples.data.column("input_ids")).to_numpy()
        shuffled = np.random.default_rng(seed).permutation(len(lengths))
        remaining = shuffled[np.argsort(-lengths[shuffled], kind="stable")]
        # The longest window alone sets a batch's shape: torch builds CPU kernels anew per shape.
        self.batches = []
        while len(remaining):
            rows = max(1, batch_tokens // int(lengths[remaining[0]]))
            self.batches.append(remaining[:rows])
            remaining = remaining[rows:]

    def __len__(self) -> int:
        return len(self.batches)

    def __getitem__(self, index: int) -> Columns:
        columns: Columns = self.examples[self.batches[index]]
        return columns
