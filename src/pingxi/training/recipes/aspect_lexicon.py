"""The ``aspect-lexicon`` recipe: Qu, Wu and Wang's self-trained lexicons, as a saved model."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from datasets import Dataset

from pingxi.errors import PingxiError
from pingxi.files.reading import read_lexicon
from pingxi.labelled import Labelled
from pingxi.modeling.lexicon import Lexicon
from pingxi.modeling.modeling_aspect_lexicon import (
    AspectLexiconConfig,
    AspectLexiconModel,
    LexiconTokenizer,
)
from pingxi.training.lexicons.growth import GrowthSettings, grow
from pingxi.training.lexicons.seeds import Sample, seeds_from_sample
from pingxi.training.recipe import Fit, Recipe


@dataclass(frozen=True, kw_only=True)
class LexiconSettings(GrowthSettings):
    seeds: str = ""
    """A lexicon file to start from. Without one, seeds are drawn from labelled reviews."""
    sample_size: int = 200
    seeds_per_aspect: int = 10


class AspectLexiconRecipe(Recipe[LexiconSettings]):
    takes_base = False
    field = "aspects"
    levels = ("aspects",)
    needs_labels = False

    @classmethod
    def default_settings(cls, base: str | None) -> LexiconSettings:
        return LexiconSettings()

    def fit(self, train: Dataset, dev: Labelled, checkpoints: Path, run: dict[str, Any]) -> Fit:
        validation = _labelled(dev.records)
        seeds = self._seeds(_labelled(train) or validation)
        settings = replace(
            self.settings, rounds=run["settings"]["max_steps"] or self.settings.rounds
        )
        grown = grow(seeds, train["text"][:], validation or None, settings)
        self.model = AspectLexiconModel(AspectLexiconConfig())
        self.tokenizer = LexiconTokenizer(lexicon=grown.lexicon)
        return Fit(grown.rounds, grown.best_round, grown.validation_f1)

    def _seeds(self, labelled: Sample) -> Lexicon:
        settings = self.settings
        if settings.seeds:
            return read_lexicon(settings.seeds)
        if not labelled or min(settings.sample_size, settings.seeds_per_aspect) < 1:
            raise PingxiError("give --set seeds=FILE, or some reviews with an aspects column")
        size = min(settings.sample_size, len(labelled))
        sample = random.Random(settings.seed).sample(labelled, size)
        return seeds_from_sample(sample, settings.seeds_per_aspect)

    @property
    def aspects(self) -> Sequence[str]:
        return list(self.tokenizer.lexicon.words)


def _labelled(records: Dataset) -> Sample:
    pairs = zip(records["text"][:], records["aspects"][:], strict=True)
    labelled = [(text, aspects) for text, aspects in pairs if aspects is not None]
    return labelled if any(aspects for _, aspects in labelled) else []


RECIPE = AspectLexiconRecipe
