"""Cross-validation, for any recipe."""

import hashlib
import json
import statistics
from pathlib import Path
from typing import Any

from pingxi.errors import PingxiError
from pingxi.evaluation.scoring import evaluate, headline
from pingxi.inference.loading import load
from pingxi.inference.model_folders import TRAINING_FILE
from pingxi.training.recipes import find_recipe
from pingxi.training.run import Plan, check_output, claimed, train


def cross_validate(plan: Plan, output: Path, folds: int) -> dict[str, Any]:
    """Train once per fold of the first set, and score each model on the fold that it never saw.

    A fold is never its own dev: that is ``plan.dev``, or a tenth of the other folds.
    """
    with claimed(output):
        return _cross_validate(plan, output, folds)


def _cross_validate(plan: Plan, output: Path, folds: int) -> dict[str, Any]:
    data = plan.train[0]
    texts = sorted(set(data.texts), key=lambda text: hashlib.sha256(text.encode()).digest())
    if not 2 <= folds <= len(texts):
        raise PingxiError(f"--folds must be from 2 to the number of reviews, {len(texts)}")
    described: dict[str, Any] = {
        "recipe": plan.recipe,
        "base": plan.base,
        "settings": dict(plan.settings),
    }
    described |= {"max_steps": plan.max_steps, "data": data.describe(), "n_folds": folds}
    record = output / "folds.json"
    if not record.exists():
        check_output(output)
        output.mkdir(parents=True, exist_ok=True)
        record.write_text(json.dumps({"run": described}))
    elif json.loads(record.read_bytes())["run"] != described:
        raise PingxiError(f"{output} holds the folds of another run: choose a new folder")
    results = []
    for index in range(folds):
        held_out, folder = set(texts[index::folds]), output / f"fold-{index + 1}"
        if not (folder / TRAINING_FILE).exists() and not train(plan.without(held_out), folder):
            continue  # not the main process
        extractor = load(folder, parses=plan.settings.get("parses") or None)
        results.append(evaluate(extractor, data.only(held_out, f"fold {index + 1}")))
    if len(results) < folds:
        return {}
    figures = [headline(result, find_recipe(plan.recipe).levels)[1] for result in results]
    summary = {"mean_f1": statistics.fmean(figures), "deviation": statistics.stdev(figures)}
    record.write_text(json.dumps({"run": described} | summary | {"folds": results}, indent=2))
    return summary
