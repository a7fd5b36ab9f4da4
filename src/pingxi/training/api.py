"""Training from Python: the whole run, or its pieces for a Trainer or a loop of your own."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from transformers import set_seed

from pingxi.errors import PingxiError
from pingxi.inference.extractor import Extractor
from pingxi.inference.loading import load
from pingxi.training import run
from pingxi.training.neural import NeuralRecipe

logger = logging.getLogger(__name__)


def train(
    data: Any,
    output: str | Path,
    *,
    dev: Any = None,
    recipe: str = "opinion",
    base: str | Path | None = None,
    column: str | None = None,
    max_steps: int = 0,
    **settings: Any,
) -> Extractor:
    """Do what ``pingxi train`` does, and return the loaded model.

    ``data`` and ``dev`` are each a labelled file, a corpus as ``name:split``, a DataFrame, a
    ``Dataset`` or a list of records. ``settings`` are those of ``--set``.
    """
    plan = _plan(recipe, base, settings, max_steps).with_data([data], dev=dev, column=column)
    for remark in run.train(plan, Path(output)).get("remarks", ()):
        logger.warning(remark)  # the level that shows in a program that has not set logging up
    return load(Path(output), parses=settings.get("parses"))


def prepare(
    data: Any,
    *,
    recipe: str = "opinion",
    base: str | Path | None = None,
    column: str | None = None,
    **settings: Any,
) -> NeuralRecipe[Any]:
    """An untrained ``model`` and ``tokenizer`` that fit the labels of ``data``.

    With them come ``preprocess``, ``collate``, ``compute_metrics`` and ``save``.
    """
    plan = _plan(recipe, base, settings).with_data([data], column=column)
    parts = plan.new_recipe()
    if not isinstance(parts, NeuralRecipe):
        raise PingxiError(f"the {recipe} recipe has no weights to train: use pingxi.train")
    set_seed(parts.settings.seed)
    parts.build(plan.train[0].records)
    parts.model.train()
    return parts


def _plan(
    recipe: str, base: str | Path | None, settings: Mapping[str, Any], max_steps: int = 0
) -> run.Plan:
    changes = {name: str(value) for name, value in settings.items()}
    name = None if base is None else str(base)
    return run.Plan(recipe=recipe, base=name, max_steps=max_steps, settings=changes)
