"""What the recipes that tag characters share."""

from collections.abc import Iterator
from typing import ClassVar

from datasets import Dataset

from pingxi.modeling.records import Record
from pingxi.modeling.tags import labelled_spans, tag_set, tag_window
from pingxi.modeling.windows import Windows
from pingxi.training.batches import Example
from pingxi.training.neural import NeuralRecipe, SettingsT, labelled_windows


class TaggingRecipe(NeuralRecipe[SettingsT]):
    tags_polarity: ClassVar[bool]
    tags: list[str]

    def choose_tags(self, train: Dataset) -> None:
        """Only the tags that the data uses."""
        opinions = (opinion for opinions in train["opinions"][:] for opinion in opinions)
        spans = labelled_spans(opinions, polarity=self.tags_polarity)
        self.tags = tag_set(label for _, label in spans)

    def examples(self, records: list[Record]) -> Iterator[Example]:
        for _, input_ids, labels in self.tagged_windows(self.windows(records), records):
            yield {"input_ids": input_ids, "labels": labels}

    def tagged_windows(
        self, windows: Windows, records: list[Record]
    ) -> Iterator[tuple[int, list[int], list[int]]]:
        """Each window's index, input ids and tag ids."""
        ids = {tag: index for index, tag in enumerate(self.tags)}
        for window, input_ids, opinions in labelled_windows(windows, records):
            spans = labelled_spans(opinions, polarity=self.tags_polarity)
            yield window, input_ids, [ids[tag] for tag in tag_window(windows, window, spans)]
