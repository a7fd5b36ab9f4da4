"""Data as the command line names it: a file, or a corpus as ``name:split``."""

import hashlib
import os
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from datasets import Dataset

from pingxi.data_scripts import find_corpus
from pingxi.data_scripts.builder import RECORD_FEATURES, load_corpus
from pingxi.data_scripts.corpus import Corpus, hash_split
from pingxi.errors import PingxiError
from pingxi.files.reading import Columns, name_of
from pingxi.files.writing.output import json_line
from pingxi.labelling.user_labels import read_labelled
from pingxi.metrics.exact import Match, labelled_levels
from pingxi.modeling.records import Opinion, is_placed


@dataclass(frozen=True)
class Labelled:
    name: str
    records: Dataset
    digest: str
    corpus: Corpus | None = None

    @cached_property
    def texts(self) -> list[str]:
        return self.labels("text")

    @cached_property
    def opinions(self) -> list[list[Opinion]]:
        return list(self.records["opinions"][:])

    @property
    def match(self) -> Match:
        return "text" if self.corpus and not self.corpus.has_offsets else "offsets"

    def labels(self, field: str) -> list[Any]:
        return self.opinions if field == "opinions" else list(self.records[field][:])

    def levels(self, field: str) -> list[str]:
        """The metric levels that it labels."""
        if field == "opinions":
            return labelled_levels(self.opinions)
        return [field] if any(self.labels(field)) else []

    def describe(self) -> dict[str, Any]:
        facts = {"name": self.name, "reviews": len(self.records), "sha256": self.digest}
        if self.corpus:
            facts |= {"credit": self.corpus.credit, "licence": self.corpus.licence}
        return facts

    def count_unplaced(self) -> int:
        return sum(not is_placed(opinion) for opinions in self.opinions for opinion in opinions)

    def without_scores(self, floor: float = 0.0) -> "Labelled":
        """Corrected output still carries the model's scores, but its labels are certain."""
        opinions = [
            [opinion | {"score": None} for opinion in own if (opinion["score"] or 1) >= floor]
            for own in self.opinions
        ]
        columns = self.records.to_dict() | {"opinions": opinions}
        return replace(self, records=Dataset.from_dict(columns, features=RECORD_FEATURES))

    def hold_out_dev(self) -> "tuple[Labelled, Labelled]":
        """Split off about a tenth by a hash of the text, so that repeats stay on one side."""
        held_out = {text for text in self.texts if hash_split(f"dev:{text}") == "dev"}
        distinct = set(self.texts)
        if not held_out and len(distinct) >= 10:
            held_out = {min(distinct)}
        if not held_out or held_out == distinct:
            raise PingxiError(f"{self.name} has too few reviews to hold some out: give --dev")
        return self.without(held_out), self.only(held_out, "held out")

    def without(self, texts: Collection[str]) -> "Labelled":
        kept = [text not in texts for text in self.texts]
        if all(kept):
            return self
        # In Arrow, since Dataset.flatten_indices takes quadratic time on nested columns.
        return replace(self, records=Dataset(self.records.data.filter(kept)))

    def only(self, texts: Collection[str], description: str) -> "Labelled":
        part = self.without(set(self.texts) - set(texts))
        return replace(part, name=f"{self.name} ({description})")


def load_labelled(
    data: Any, column: Columns = None, field: str = "opinions", encoding: str | None = None
) -> Labelled:
    """A path, a corpus, a frame or some records. Only a user's text and ``field`` are read."""
    path = Path(data) if isinstance(data, str | os.PathLike) else None
    if path is None or path.exists() or ":" not in path.name:
        # A user's reviews stay in memory, never in the datasets cache.
        records = read_labelled(data, column, field, encoding)
        labelled = from_records(path.name if path else name_of(data), records)
    else:
        name, _, split = str(data).partition(":")
        corpus = find_corpus(name)
        labelled = Labelled(str(data), *load_corpus(corpus, split), corpus)
    if not len(labelled.records):
        raise PingxiError(f"{name_of(data)} has no reviews")
    return labelled


def from_records(name: str, records: list[Any]) -> Labelled:
    columns = {column: [record.get(column) for record in records] for column in RECORD_FEATURES}
    digest = hashlib.sha256(json_line(columns)).hexdigest()
    return Labelled(name, Dataset.from_dict(columns, features=RECORD_FEATURES), digest)
