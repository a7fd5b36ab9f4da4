"""Recipes that learn by gradient descent, and their way from records to batches."""

import logging
import os
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from inspect import get_annotations
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np
import torch
from datasets import Dataset, Features
from transformers import EvalPrediction, set_seed

from pingxi.errors import PingxiError
from pingxi.labelled import Labelled, load_labelled
from pingxi.metrics.exact import score_of
from pingxi.modeling.encoding import encoding_of
from pingxi.modeling.records import Opinion, Record, is_placed, spans_in
from pingxi.modeling.windows import Windows
from pingxi.training.batches import Batches, Example, make_examples, padded
from pingxi.training.checkpoints import resume_point
from pingxi.training.recipe import Fit, Recipe
from pingxi.training.trainer import RecipeTrainer

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Each recipe adds its own settings to these, and sets their defaults."""

    epochs: float = 3.0
    min_steps: int = 0
    """More epochs for small data, unless ``epochs`` is given."""
    learning_rate: float = 5e-5
    batch_tokens: int = 1024
    evaluations: int = 6
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("epochs", "learning_rate", "batch_tokens", "evaluations"):
            if not getattr(self, name) > 0:
                raise PingxiError(f"the setting {name} must be above 0")


SettingsT = TypeVar("SettingsT", bound=Settings)


class NeuralRecipe(Recipe[SettingsT]):
    example_features: ClassVar[Features]
    """The columns of ``examples``. ``input_ids`` is one of them."""
    batch_rows: ClassVar[int | None] = None
    """The most windows in a batch, where a paper sets it."""

    unusable_labels = 0  # counted by examples, for the run to report

    @abstractmethod
    def build(self, train: Dataset) -> None:
        """Set ``model`` and ``tokenizer``, untrained."""

    @abstractmethod
    def examples(self, records: list[Record]) -> Iterator[Example]:
        """One training example per window."""

    @abstractmethod
    def optimizer(self) -> torch.optim.Optimizer: ...

    def switches(self, config: type) -> dict[str, Any]:
        """The settings that a family's config has too."""
        names = get_annotations(config)
        return {name: value for name, value in vars(self.settings).items() if name in names}

    def schedule(self, optimizer: torch.optim.Optimizer, steps_per_epoch: int) -> Any:
        """By default the learning rate warms up, then falls to nothing in a straight line."""
        return None

    def fit(self, train: Dataset, dev: Labelled, checkpoints: Path, run: dict[str, Any]) -> Fit:
        # Room for the CPU kernels of every batch shape, which can save a third of the time.
        os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "16384")
        set_seed(self.settings.seed)
        self.build(train)
        examples = make_examples(
            train, lambda some: self.examples(self.varied(some)), self.example_features
        )
        if not len(examples):
            raise PingxiError("every training review is empty")
        if self.unusable_labels:
            message = (
                "%d labels are skipped: no expression, too long a span, or spans too far apart"
            )
            logger.warning(message, self.unusable_labels)
        batches = Batches(examples, self.settings.batch_tokens, self.batch_rows, self.settings.seed)
        trainer = RecipeTrainer(self, batches, dev, checkpoints, run["settings"]["max_steps"])
        with trainer.args.main_process_first(local=False):
            checkpoint = resume_point(checkpoints, run)
        if checkpoint:
            logger.info("Resuming from %s", checkpoint)
        trainer.train(resume_from_checkpoint=checkpoint and str(checkpoint))

        self.model = trainer.accelerator.unwrap_model(trainer.model, keep_fp32_wrapper=False).eval()
        dev_f1 = self.final_score(dev)
        trainer.accelerator.wait_for_everyone()
        state = trainer.state
        return Fit(state.global_step, state.best_global_step, dev_f1, state.is_world_process_zero)

    def preprocess(self, data: Any, column: str | None = None) -> Dataset:
        """Labelled reviews as examples for ``collate``: one for each window of a review."""
        records = load_labelled(data, column, self.field).without_scores().records
        return make_examples(records, self.examples, self.example_features)

    def collate(self, examples: Sequence[Example]) -> dict[str, torch.Tensor]:
        return padded(examples)

    @abstractmethod
    def compute_metrics(self, evaluation: EvalPrediction) -> dict[str, float]:
        """Scores in percent, from the outputs and labels that a stock Trainer has gathered."""

    def varied(self, records: list[Record]) -> list[Record]:
        """Noise for the training reviews, drawn once."""
        return records

    def rehearsal_batch(self) -> dict[str, torch.Tensor] | None:
        """A second batch for each step, of what the base knows and should keep."""
        return None

    def can_choose_by(self, dev: Labelled) -> bool:
        """Whether dev picks the checkpoint. If not, the last is kept."""
        return True

    def perturb(self, batch: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        """Noise for one step. Drawn from torch's generator here, it resumes with a checkpoint."""
        return batch

    def dev_score(self, dev: Labelled) -> float:
        """The figure that picks the best checkpoint. A recipe may tune its decoding here."""
        return self.f1(self.predict(dev.texts), dev)

    def final_score(self, dev: Labelled) -> float:
        """The same for the chosen checkpoint, after any last tuning."""
        return self.dev_score(dev)

    @property
    def window_size(self) -> int:
        return int(self.model.config.window_size)

    def windows(self, records: list[Record]) -> Windows:
        texts = [record["text"] for record in records]
        tidy = getattr(self.model.config, "tidies_text", False)
        return Windows(texts, encoding_of(self.tokenizer), self.window_size, tidy)


def labelled_windows(
    windows: Windows, records: list[Record]
) -> Iterator[tuple[int, list[int], list[Opinion]]]:
    """Each window's index, its input ids, and the opinions that lie wholly inside it."""
    # Bucketed by offset, so that a long review's opinions are not searched once per window.
    nearby: dict[tuple[int, int], list[Opinion]] = defaultdict(list)
    for index, record in enumerate(records):
        for opinion in filter(is_placed, record["opinions"]):
            nearby[index, spans_in(opinion)[0]["start"] // 128].append(opinion)
    for window, index in enumerate(windows.text_index.tolist()):
        low = int(windows.tokens.starts[windows.start[window]])
        high = int(windows.tokens.ends[windows.end[window] - 1])
        inside = [
            opinion
            for bucket in range(low // 128, high // 128 + 1)
            for opinion in nearby.get((index, bucket), ())
            if all(windows.positions(window, span) for span in spans_in(opinion))
        ]
        yield window, windows.input_ids(np.array([window]))[0].tolist(), inside


def headline_scores(correct: int, predicted: int, gold: int) -> dict[str, float]:
    score = score_of(correct, predicted, gold)
    return {"precision": score["precision"], "recall": score["recall"], "f1": score["f1"]}
