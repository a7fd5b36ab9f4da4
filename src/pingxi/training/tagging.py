"""What the recipes that tag characters share."""

from collections.abc import Hashable, Iterator
from typing import ClassVar

import torch
from datasets import Dataset
from transformers import EvalPrediction

from pingxi.modeling.crf import Chain
from pingxi.modeling.records import Record
from pingxi.modeling.tags import chunks_of, labelled_spans, pair_chunks, tag_set, tag_window
from pingxi.modeling.windows import Windows
from pingxi.training.batches import Example
from pingxi.training.neural import NeuralRecipe, SettingsT, headline_scores, labelled_windows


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
            yield window, input_ids, [ids.get(tag, 0) for tag in tag_window(windows, window, spans)]

    @torch.no_grad()
    def compute_metrics(self, evaluation: EvalPrediction) -> dict[str, float]:
        """Opinions are read from the tags, and must match exactly."""
        logits, labels = map(torch.as_tensor, (evaluation.predictions, evaluation.label_ids))
        inner = labels[:, 2:] >= 0
        free = torch.zeros(len(self.tags) + 1, len(self.tags) + 1)
        chain = Chain(
            self.tags, self.model.crf.transitions.cpu() if hasattr(self.model, "crf") else free
        )
        paths = chain.best_tags(logits[:, 1:-1], inner), labels[:, 1:-1]
        found, expected = (self._opinions_in(own, inner.sum(1).tolist()) for own in paths)
        return headline_scores(len(found & expected), len(found), len(expected))

    def _opinions_in(self, paths: torch.Tensor, lengths: list[int]) -> set[Hashable]:
        return {
            (window, pair)
            for window, (path, length) in enumerate(zip(paths.tolist(), lengths, strict=True))
            for pair in pair_chunks(chunks_of([self.tags[i] for i in path[:length]], [1] * length))
        }
