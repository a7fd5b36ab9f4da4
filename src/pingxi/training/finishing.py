"""Leave a trained model ready to use: saved, exported, described, and with its errors to read."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pingxi.evaluation.error_lists import write_errors
from pingxi.evaluation.scoring import headline
from pingxi.export.graph import export
from pingxi.hub.cards import model_card
from pingxi.inference.model_folders import ERRORS_FILE, TRAINING_FILE
from pingxi.labelled import Labelled
from pingxi.training import assessment
from pingxi.training.characters import is_chinese
from pingxi.training.recipe import Recipe

# Invented, so that no card shows a user's review.
EXAMPLES = {
    "zh": ["电池很给力，但像素太低", "牛肉面很好吃，就是价格有点贵", "房间很干净，服务员态度不好"],
    "en": [
        "The battery life is great , but the screen is too dim .",
        "The noodles were delicious , though the waiter was rude .",
    ],
}


def finish(recipe: Recipe[Any], dev: Labelled, output: Path, run: dict[str, Any]) -> dict[str, Any]:
    recipe.save(output)
    if getattr(recipe.model.config, "small_encoder", None):
        export(output)
    training = run | describe(recipe, dev.texts) | recipe.changes() | {"dev_f1_before": None}
    if set(dev.levels(recipe.field)) & set(recipe.levels):
        answers = recipe.predict(dev.texts)
        training |= _scores(recipe, answers, dev)
        write_errors(output / ERRORS_FILE, answers, dev, recipe.field, recipe.aspects)
        (output / ".gitignore").write_text(f"# It quotes your reviews.\n{ERRORS_FILE}\n")
    training["dev_is_trustworthy"] = assessment.is_trustworthy(training)
    training["remarks"] = assessment.remarks(training)
    (output / "README.md").write_text(model_card(output.resolve().name, training), encoding="utf-8")
    # Last, since it marks the run as finished.
    text = json.dumps(training, indent=2, ensure_ascii=False)
    (output / TRAINING_FILE).write_text(f"{text}\n", encoding="utf-8")
    return training


def _scores(recipe: Recipe[Any], answers: list[Any], dev: Labelled) -> dict[str, Any]:
    scores: dict[str, Any] = {"dev": recipe.evaluation(answers, dev)}
    if (before := recipe.answers_before(dev.texts)) is not None:
        scores["dev_before"] = recipe.evaluation(before, dev)
        scores["dev_f1_before"] = headline(scores["dev_before"], recipe.levels)[1]
    if recipe.field == "opinions":
        level = headline(scores["dev"], recipe.levels)[0]
        scores["dev_intervals"] = assessment.intervals(dev, level, answers, before)
    return scores


def describe(recipe: Recipe[Any], texts: Sequence[str]) -> dict[str, Any]:
    """The facts of a card that only the model itself can give."""
    language = "zh" if is_chinese(texts) else "en"
    # With ready-made parses alone, a model cannot read our examples.
    examples = EXAMPLES[language] if getattr(recipe.tokenizer, "parser", True) else []
    config = recipe.model.config
    classes = {"category": "categories", "point": "points"}
    named = [part for part, names in classes.items() if getattr(config, names, None)]
    return {
        "language": language,
        "gives": [*recipe.opinion_parts, *named],
        "parameters": sum(parameter.numel() for parameter in recipe.model.parameters()),
        "examples": [
            {"text": text, recipe.field: answer}
            for text, answer in zip(examples, recipe.predict(examples), strict=True)
        ],
    }
