"""One training run, from data to a saved model."""

import dataclasses
import json
import logging
import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from datasets import Dataset, concatenate_datasets
from transformers import set_seed

from pingxi.errors import PingxiError
from pingxi.labelled import Labelled, load_labelled
from pingxi.metrics.exact import labelled_levels
from pingxi.recipes import find_recipe
from pingxi.training.bases import public_name
from pingxi.training.batches import Batches, make_examples
from pingxi.training.checkpoints import resume_point
from pingxi.training.recipe import Recipe, SettingsT
from pingxi.training.trainer import RecipeTrainer

TRAINING_FILE = "training.json"
_COPIES_BESIDE_TEACHER = 3

logger = logging.getLogger(__name__)


def train(
    recipe_name: str,
    train: Sequence[str],
    output: Path,
    *,
    dev: str | None = None,
    teacher_labelled: Sequence[str] = (),
    column: str | None = None,
    base: str | None = None,
    max_steps: int = 0,
    settings: Mapping[str, str] | None = None,
) -> float:
    """Train into ``output``, resuming a killed run there, and return the best dev F1."""
    recipe_class = find_recipe(recipe_name)
    if teacher_labelled and not recipe_class.learns_from_teachers:
        raise PingxiError(f"the {recipe_name} recipe does not take --teacher-labelled")
    if max_steps < 0:
        raise PingxiError("--max-steps cannot be negative")
    _check_output(output)
    base = base or recipe_class.default_base
    recipe = recipe_class(base, _changed(recipe_class.default_settings(base), settings or {}))

    labelled = [load_labelled(data, column).without_scores() for data in train]
    for data in labelled:
        if unplaced := data.count_unplaced():
            logger.warning("%s: %d labels are not in their text", data.name, unplaced)
    taught = [load_labelled(data, column) for data in teacher_labelled]
    if dev is None:
        labelled[0], dev_data = labelled[0].hold_out_dev()
        held_out = set(dev_data.texts)
        labelled[1:] = [data.without(held_out) for data in labelled[1:]]
        taught = [data.without(held_out) for data in taught]
    else:
        dev_data = load_labelled(dev, column)
    for data in (*labelled, dev_data):
        if not set(labelled_levels(data.opinions)) & set(recipe.levels):
            raise PingxiError(
                f"{data.name} labels no {recipe.levels[0]}, which the {recipe_name} recipe needs"
            )
    copies = _COPIES_BESIDE_TEACHER if taught else 1
    records = concatenate_datasets([data.records for data in labelled * copies + taught])

    run = {
        "recipe": recipe_name,
        "base": base and public_name(base),
        "settings": {
            name: public_name(value) if value and isinstance(value, str) else value
            for name, value in dataclasses.asdict(recipe.settings).items()
        }
        | {"max_steps": max_steps},
        "data": {
            "train": [data.describe() for data in labelled],
            "teacher_labelled": [data.describe() for data in taught],
            "dev": dev_data.describe(),
        },
    }
    return _fit(recipe, records, dev_data, output, run)


def _fit(
    recipe: Recipe[Any], records: Dataset, dev: Labelled, output: Path, run: dict[str, Any]
) -> float:
    checkpoints = output / "checkpoints"
    settings = recipe.settings
    # Room for the CPU kernels of every batch shape, which saves a third of a small model's time.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "16384")
    set_seed(settings.seed)
    recipe.build(records)
    examples = make_examples(recipe, records)
    if not len(examples):
        raise PingxiError("every training review is empty")
    if recipe.unusable_labels:
        message = "%d labels are skipped: no expression, too long a span, or spans too far apart"
        logger.warning(message, recipe.unusable_labels)
    batches = Batches(examples, settings.batch_tokens, settings.seed)
    trainer = RecipeTrainer(recipe, batches, dev, checkpoints, run["settings"]["max_steps"])
    with trainer.args.main_process_first(local=False):
        checkpoint = resume_point(checkpoints, run)
    if checkpoint:
        logger.info("Resuming from %s", checkpoint)
    trainer.train(resume_from_checkpoint=checkpoint and str(checkpoint))

    recipe.model = trainer.accelerator.unwrap_model(trainer.model, keep_fp32_wrapper=False)
    dev_f1 = trainer.dev_score()
    trainer.accelerator.wait_for_everyone()
    if trainer.is_world_process_zero():
        recipe.save(output)
        state = trainer.state
        outcome = {
            "steps": state.global_step,
            "best_step": state.best_global_step,
            "dev_f1": dev_f1,
        }
        (output / TRAINING_FILE).write_text(json.dumps(run | outcome, indent=2) + "\n")
        shutil.rmtree(checkpoints)
    return dev_f1


def _check_output(output: Path) -> None:
    """A finished model is never overwritten, and a model never mixes with other files."""
    resumable = (output / "checkpoints" / "run.json").exists()
    if output.exists() and not resumable and (output.is_file() or any(output.iterdir())):
        raise PingxiError(f"{output} is not empty: train into a new folder, or delete this one")


def _changed(defaults: SettingsT, changes: Mapping[str, str]) -> SettingsT:
    types = {field.name: field.type for field in dataclasses.fields(defaults)}
    values: dict[str, Any] = {}
    for name, text in changes.items():
        if name not in types:
            raise PingxiError(f"there is no setting {name}; this recipe has {', '.join(types)}")
        kind: Any = types[name]
        try:
            values[name] = (
                {"true": True, "false": False}[text.lower()] if kind is bool else kind(text)
            )
        except (KeyError, ValueError):
            wanted = {bool: "true or false", int: "a whole number", float: "a number"}[kind]
            raise PingxiError(f"the setting {name} takes {wanted}, not {text!r}") from None
    return dataclasses.replace(defaults, **values)
