"""The ``boundary`` recipe: Wang and Chen's BERT and BiGRU, for reviews with one target."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from datasets import Dataset, Features, List, Value
from transformers import EvalPrediction

from pingxi.modeling.best_span import span_logits
from pingxi.modeling.modeling_boundary import BoundaryConfig, BoundaryModel
from pingxi.modeling.records import Record
from pingxi.training import bases
from pingxi.training.batches import Example
from pingxi.training.neural import NeuralRecipe, Settings, headline_scores, labelled_windows
from pingxi.training.optimizers import fine_tuning_optimizer


@dataclass(frozen=True, kw_only=True)
class BoundarySettings(Settings):
    bigru: bool = True


class BoundaryRecipe(NeuralRecipe[BoundarySettings]):
    default_base = bases.DEFAULT_ENCODER
    example_features = Features(
        input_ids=List(Value("int32")),
        start_labels=List(Value("int8")),
        end_labels=List(Value("int8")),
    )
    levels = ("target",)

    @classmethod
    def default_settings(cls, base: str | None) -> BoundarySettings:
        return BoundarySettings(epochs=2, learning_rate=5e-5, evaluations=2)

    def build(self, train: Dataset) -> None:
        encoder = bases.load_encoder(str(self.base))
        self.tokenizer = bases.load_tokenizer(str(self.base), train["text"][:])
        config = BoundaryConfig(encoder_config=encoder.config, bigru=self.settings.bigru)
        self.model = BoundaryModel(config)
        self.model.encoder.load_state_dict(encoder.state_dict())
        # Few characters are boundaries: starting there spares the encoder a first, useless lesson.
        for layer in (self.model.start, self.model.end):
            torch.nn.init.constant_(layer.bias, -3.5)

    def examples(self, records: list[Record]) -> Iterator[Example]:
        windows = self.windows(records)
        for window, input_ids, opinions in labelled_windows(windows, records):
            starts, ends = [0] * len(input_ids), [0] * len(input_ids)
            for opinion in opinions:
                if opinion["target"] and (where := windows.positions(window, opinion["target"])):
                    starts[where[0]] = ends[where[1]] = 1
            yield {"input_ids": input_ids, "start_labels": starts, "end_labels": ends}

    def compute_metrics(self, evaluation: EvalPrediction) -> dict[str, float]:
        """A window's best span is right if a labelled target starts and ends there."""
        right = labelled = 0
        for start, end, *labels in zip(*evaluation.predictions, *evaluation.label_ids, strict=True):
            inner = slice(1, int((labels[0] >= 0).sum()) - 1)
            starts, ends = (np.flatnonzero(own[inner]) for own in labels)
            spans = span_logits(start[None, inner], end[None, inner])[0]
            right += divmod(spans.argmax(), len(spans)) in zip(starts, ends, strict=False)
            labelled += bool(len(starts))
        return headline_scores(right, len(evaluation.label_ids[0]), labelled)

    def optimizer(self) -> torch.optim.Optimizer:
        return fine_tuning_optimizer(self.model, self.model.encoder, self.settings.learning_rate)


RECIPE = BoundaryRecipe
