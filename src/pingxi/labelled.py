"""Labelled data as the command line names it: a file, or a corpus as ``name:split``."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from datasets import Dataset

from pingxi.data_scripts import find_corpus
from pingxi.data_scripts.builder import RECORD_FEATURES, load_corpus
from pingxi.data_scripts.corpus import hash_split
from pingxi.data_scripts.record_lines import read_records
from pingxi.errors import PingxiError
from pingxi.locations import file_digest
from pingxi.metrics.exact import Match
from pingxi.modeling.records import Opinion, is_placed


@dataclass(frozen=True)
class Labelled:
    name: str
    records: Dataset
    digest: str
    match: Match = "offsets"

    @cached_property
    def texts(self) -> list[str]:
        return list(self.records["text"][:])

    @cached_property
    def opinions(self) -> list[list[Opinion]]:
        return list(self.records["opinions"][:])

    def describe(self) -> dict[str, Any]:
        return {"name": self.name, "reviews": len(self.records), "sha256": self.digest}

    def count_unplaced(self) -> int:
        return sum(not is_placed(opinion) for opinions in self.opinions for opinion in opinions)

    def without_scores(self) -> "Labelled":
        """Corrected output still carries the model's scores, but its labels are certain."""
        rows = [
            {"text": text, "opinions": [opinion | {"score": None} for opinion in opinions]}
            for text, opinions in zip(self.texts, self.opinions, strict=True)
        ]
        return replace(self, records=_dataset(rows))

    def hold_out_dev(self) -> "tuple[Labelled, Labelled]":
        """Split off about a tenth by a hash of the text, so that repeats stay on one side."""
        held_out = {text for text in self.texts if hash_split(f"dev:{text}") == "dev"}
        others = set(self.texts) - held_out
        if not (held_out and others):
            raise PingxiError(f"{self.name} has too few reviews to hold some out: give --dev")
        return self.without(held_out), replace(self.without(others), name=f"{self.name} (held out)")

    def without(self, texts: set[str]) -> "Labelled":
        kept = [index for index, text in enumerate(self.texts) if text not in texts]
        return replace(self, records=self.records.select(kept).flatten_indices(keep_in_memory=True))


def load_labelled(data: str, column: str | None = None) -> Labelled:
    path = Path(data)
    if path.exists() or ":" not in path.name:
        # A user's reviews stay in memory, never in the datasets cache.
        labelled = Labelled(
            path.name, _dataset(list(read_records(path, column))), file_digest(path)
        )
    else:
        name, _, split = data.partition(":")
        corpus = find_corpus(name)
        records, digest = load_corpus(corpus, split)
        labelled = Labelled(data, records, digest, "offsets" if corpus.has_offsets else "text")
    if not len(labelled.records):
        raise PingxiError(f"{data} has no reviews")
    return labelled


def _dataset(records: list[Any]) -> Dataset:
    columns = {name: [record.get(name) for record in records] for name in RECORD_FEATURES}
    return Dataset.from_dict(columns, features=RECORD_FEATURES)
