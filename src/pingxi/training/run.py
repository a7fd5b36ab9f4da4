"""One training run, from data to a saved model."""

import dataclasses
import logging
import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from datasets import concatenate_datasets

from pingxi.errors import PingxiError
from pingxi.files.reading import Columns
from pingxi.files.writing.output import sole_writer
from pingxi.labelled import Labelled, load_labelled
from pingxi.training.bases import public_name
from pingxi.training.finishing import finish
from pingxi.training.recipe import Recipe
from pingxi.training.recipes import find_recipe

_COPIES_BESIDE_TEACHER = 3
_TEACHER_DEV_FLOOR = 0.5

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What to train, and on what. With no ``dev``, a tenth of the first set is held out."""

    recipe: str = "opinion"
    train: Sequence[Labelled] = ()
    teacher_labelled: Sequence[Labelled] = ()
    dev: Labelled | None = None
    base: str | None = None
    max_steps: int = 0
    settings: Mapping[str, str] = field(default_factory=dict)

    def new_recipe(self) -> Recipe[Any]:
        recipe_class = find_recipe(self.recipe)
        if self.base and not recipe_class.takes_base:
            raise PingxiError(f"the {self.recipe} recipe trains from scratch, and takes no --base")
        if self.max_steps < 0:
            raise PingxiError("--max-steps cannot be negative")
        base = self.base or recipe_class.default_base
        return recipe_class(base, _changed(recipe_class.default_settings(base), self.settings))

    def with_data(
        self,
        train: Sequence[Any],
        teacher_labelled: Sequence[str] = (),
        dev: Any = None,
        column: Columns = None,
        encoding: str | None = None,
    ) -> "Plan":
        """Read and check the data, once the cheaper checks have passed."""
        recipe = self.new_recipe()
        if teacher_labelled and not recipe.learns_from_teachers:
            raise PingxiError(f"the {self.recipe} recipe does not take --teacher-labelled")
        read = partial(load_labelled, column=column, field=recipe.field, encoding=encoding)
        return replace(
            self,
            train=[read(data).without_scores() for data in train],
            teacher_labelled=[read(data) for data in teacher_labelled],
            dev=None if dev is None else read(dev),
        )

    def labelled_texts(self) -> set[str]:
        """No teacher teaches these: it would give dev away, or contradict a review's own labels."""
        return {text for data in (*self.train, self.dev) if data for text in data.texts}

    def without(self, texts: set[str]) -> "Plan":
        return replace(
            self,
            train=[data.without(texts) for data in self.train],
            teacher_labelled=[data.without(texts) for data in self.teacher_labelled],
        )


def train(plan: Plan, output: Path) -> dict[str, Any]:
    """Train into ``output``, resuming a killed run there. Returns what ``training.json`` holds.

    Under torchrun, all but the main process return an empty record.
    """
    with claimed(output):
        check_output(output)
        return _train(plan, output)


def claimed(output: Path) -> AbstractContextManager[None]:
    """Refuse a second run to one folder. Under torchrun, the first process holds it for all."""
    return sole_writer(output) if os.environ.get("RANK", "0") == "0" else nullcontext()


def _train(plan: Plan, output: Path) -> dict[str, Any]:
    recipe = plan.new_recipe()
    if (dev := plan.dev) is None:
        dev = [*plan.train, *plan.teacher_labelled][0].hold_out_dev()[1]
        dev = dev.without_scores(_TEACHER_DEV_FLOOR)
        plan = plan.without(set(dev.texts))
    labelled = plan.labelled_texts()
    plan = replace(plan, teacher_labelled=[own.without(labelled) for own in plan.teacher_labelled])
    for data in (*plan.train, dev):
        if unplaced := data.count_unplaced():
            logger.warning("%s: %d labels are not in their text", data.name, unplaced)
        if recipe.needs_labels and not set(data.levels(recipe.field)) & set(recipe.levels):
            raise PingxiError(
                f"{data.name} labels no {recipe.levels[0]}, which the {plan.recipe} recipe needs"
            )
    copies = _COPIES_BESIDE_TEACHER if plan.teacher_labelled else 1
    parts = [*plan.train] * copies + [*plan.teacher_labelled]

    run = {
        "recipe": plan.recipe,
        "base": recipe.base and public_name(recipe.base),
        "settings": {
            name: public_name(value) if value and isinstance(value, str) else value
            for name, value in dataclasses.asdict(recipe.settings).items()
        }
        | {"max_steps": plan.max_steps},
        "data": {
            "train": [data.describe() for data in plan.train],
            "teacher_labelled": [data.describe() for data in plan.teacher_labelled],
            "dev": dev.describe(),
        },
    }
    checkpoints = output / "checkpoints"
    records = concatenate_datasets([data.records for data in parts])
    fit = recipe.fit(records, dev, checkpoints, run)
    if not fit.is_main_process:
        return {}
    outcome = {"steps": fit.steps, "best_step": fit.best_step, "dev_f1": fit.dev_f1}
    training = finish(recipe, dev, output, run | outcome)
    shutil.rmtree(checkpoints, ignore_errors=True)
    return training


def check_output(output: Path) -> None:
    """A finished model is never overwritten, and a model never mixes with other files."""
    if (output / "checkpoints" / "run.json").exists() or not output.exists():
        return
    # Under torchrun, another process may have just made the folder for checkpoints.
    if output.is_file() or any(path.name != "checkpoints" for path in output.iterdir()):
        raise PingxiError(f"{output} is not empty: train into a new folder, or delete this one")


def _changed(defaults: Any, changes: Mapping[str, str]) -> Any:
    types = {field.name: field.type for field in dataclasses.fields(defaults)}
    values: dict[str, Any] = {"min_steps": 0} if "epochs" in changes else {}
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
