"""What a model family provides in order to be trained."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import torch
from datasets import Dataset, Features
from torch.nn.utils.rnn import pad_sequence

from pingxi.errors import PingxiError
from pingxi.metrics.exact import Labels, Match, exact_score, labelled_levels
from pingxi.modeling.encoding import encoding_of
from pingxi.modeling.records import Opinion, Record, is_placed, spans_in
from pingxi.modeling.windows import Windows
from pingxi.torch_backend import predict

Example = dict[str, Any]
Columns = dict[str, list[Any]]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What ``--set name=value`` changes. Each recipe adds its own and sets its defaults."""

    epochs: float = 3.0
    learning_rate: float = 5e-5
    batch_tokens: int = 1024
    evaluations: int = 6
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("epochs", "learning_rate", "batch_tokens", "evaluations"):
            if not getattr(self, name) > 0:
                raise PingxiError(f"the setting {name} must be above 0")


SettingsT = TypeVar("SettingsT", bound=Settings)


class Recipe(ABC, Generic[SettingsT]):
    """One run's model and tokenizer, and its way from records to batches."""

    default_base: ClassVar[str | None] = None
    example_features: ClassVar[Features]
    """The columns of ``examples``. ``input_ids`` is one of them."""
    levels: ClassVar[tuple[str, ...]]
    """The metric levels that it can learn. Dev is scored on the last that the data labels."""
    learns_from_teachers: ClassVar[bool] = False

    model: Any
    tokenizer: Any

    def __init__(self, base: str | None, settings: SettingsT) -> None:
        self.base = base
        self.settings = settings
        self.unusable_labels = 0  # counted by examples, for the run to report

    @classmethod
    @abstractmethod
    def default_settings(cls, base: str | None) -> SettingsT: ...

    @abstractmethod
    def build(self, train: Dataset) -> None:
        """Set ``model`` and ``tokenizer``."""

    @abstractmethod
    def examples(self, records: list[Record]) -> Iterator[Example]:
        """One training example per window."""

    @abstractmethod
    def optimizer(self) -> torch.optim.Optimizer: ...

    def collate(self, columns: Columns) -> dict[str, torch.Tensor]:
        """Pad every column with zeros, and add the mask that tells them from real tokens."""
        mask = [[1] * len(ids) for ids in columns["input_ids"]]
        return {
            name: pad_sequence([torch.tensor(row) for row in rows], batch_first=True)
            for name, rows in (columns | {"attention_mask": mask}).items()
        }

    def predict(self, texts: Sequence[str]) -> list[list[Opinion]]:
        return predict(self.model, self.tokenizer, texts)

    def dev_score(self, texts: Sequence[str], references: Labels, match: Match) -> float:
        """The figure that picks the best checkpoint. A recipe may tune its decoding here."""
        return self.f1(self.predict(texts), references, match)

    def f1(self, predictions: Labels, references: Labels, match: Match) -> float:
        labelled = [level for level in labelled_levels(references) if level in self.levels]
        return exact_score(predictions, references, labelled[-1], match)["f1"]

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    @property
    def window_size(self) -> int:
        return int(self.model.config.window_size)

    def windows(self, records: list[Record]) -> Windows:
        texts = [record["text"] for record in records]
        return Windows(texts, encoding_of(self.tokenizer), self.window_size)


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
