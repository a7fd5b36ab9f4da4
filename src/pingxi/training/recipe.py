"""What a model family provides in order to be trained."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from datasets import Dataset

from pingxi.evaluation.scoring import Evaluation, headline, score
from pingxi.inference.torch_backend import predict
from pingxi.labelled import Labelled
from pingxi.modeling.saved_format import upgraded

SettingsT = TypeVar("SettingsT")


class Fit(NamedTuple):
    """How a run went. Of several processes, only the main one saves."""

    steps: int
    best_step: int
    dev_f1: float
    is_main_process: bool = True


class Recipe(ABC, Generic[SettingsT]):
    """One run's model and tokenizer. Its settings, a dataclass, are what ``--set`` changes."""

    default_base: ClassVar[str | None] = None
    takes_base: ClassVar[bool] = True
    field: ClassVar[str] = "opinions"
    """The part of a record that it learns."""
    levels: ClassVar[tuple[str, ...]]
    """The metric levels that it can learn. Dev is scored on the last that the data labels."""
    needs_labels: ClassVar[bool] = True
    learns_from_teachers: ClassVar[bool] = False

    model: Any
    tokenizer: Any

    def __init__(self, base: str | None, settings: SettingsT) -> None:
        self.base = base
        self.settings = settings

    @classmethod
    @abstractmethod
    def default_settings(cls, base: str | None) -> SettingsT: ...

    @abstractmethod
    def fit(self, train: Dataset, dev: Labelled, checkpoints: Path, run: dict[str, Any]) -> Fit:
        """Set ``model`` and ``tokenizer``, trained. ``run`` describes the run, for resuming."""

    @property
    def aspects(self) -> Sequence[str]:
        return ()

    @property
    def opinion_parts(self) -> Sequence[str]:
        parts: Sequence[str] = upgraded(self.model.config.to_dict())["opinion_parts"]
        return parts

    def answers_before(self, texts: Sequence[str]) -> list[Any] | None:
        """The base's own answers, where the base already does the job."""
        return None

    def changes(self) -> dict[str, Any]:
        """What training did to the base's classes and knowledge, for ``training.json``."""
        return {}

    def predict(self, texts: Sequence[str]) -> list[Any]:
        return predict(self.model, self.tokenizer, texts)

    def evaluation(self, answers: list[Any], data: Labelled) -> Evaluation:
        return score(answers, data, self.field, self.aspects, self.opinion_parts)

    def f1(self, answers: list[Any], data: Labelled) -> float:
        return headline(self.evaluation(answers, data), self.levels)[1]

    def save(self, folder: str | Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
