"""Model and dataset cards, from the templates in ``model_cards/`` and what really ran."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import resources
from typing import Any, NamedTuple

import yaml
from jinja2 import Environment, FunctionLoader, StrictUndefined

MODEL_PLACEHOLDER = re.compile(r'^model = ".*"$', re.MULTILINE)
"""The line of a card's snippet that names the model."""

_TASKS = {"og-att": "text-classification", "aspect-lexicon": "text-classification"}
_HUB_ID = re.compile(r"[\w.-]+/[\w.-]+")


def as_markdown_text(value: Any) -> str:
    """Users name their files and categories, and those names must not become markup."""
    one_line = " ".join(str(value).split())
    return re.sub(r"([\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", one_line)


@cache
def _templates() -> Environment:
    folder = resources.files("pingxi.model_cards") / "templates"
    environment = Environment(
        loader=FunctionLoader(lambda name: (folder / name).read_text(encoding="utf-8")),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"text": as_markdown_text, "answer": _answer_text}
    return environment


def _card(metadata: Mapping[str, Any], template: str, **facts: Any) -> str:
    given = {key: value for key, value in metadata.items() if value}
    header = yaml.safe_dump(given, allow_unicode=True, sort_keys=False, width=1000)
    return f"---\n{header}---\n\n{_templates().get_template(template).render(facts)}"


class Description(NamedTuple):
    """Markdown: what a model is; and how it departs from its paper, and its limits."""

    summary: str
    details: str


def description(training: Mapping[str, Any]) -> Description:
    """Of the model that a run's recipe, base and settings give."""
    family: Any = _templates().get_template(f"{training['recipe']}.md").module
    return Description(family.summary(training).strip(), family.details(training).strip())


def model_card(
    name: str,
    training: Mapping[str, Any],
    *,
    tests: Sequence[Mapping[str, Any]] = (),
    notes: str = "",
    licence: str | None = None,
    folder: str | None = None,
) -> str:
    """``training`` is a ``training.json``. ``tests`` are evaluations, and ``notes`` Markdown.

    The snippets load ``folder``, which by default is ``name``.
    """
    recipe, base = training["recipe"], training["base"] or ""
    # A score that says nothing stays out of the tables, and off the Hub's leaderboards.
    dev = training.get("dev") if training.get("dev_is_trustworthy", True) else None
    results = [*filter(None, [dev]), *tests]
    examples = training.get("examples", [])
    task = _TASKS.get(recipe, "token-classification")
    metadata: dict[str, Any] = {
        "language": training.get("language"),
        "license": licence,
        "library_name": "transformers",
        "pipeline_tag": task,
        "base_model": base if _HUB_ID.fullmatch(base) else None,
        "tags": ["pingxi", f"pingxi-{recipe}", "opinion-mining", "aspect-based-sentiment-analysis"],
        "widget": [{"text": e["text"], "output": _widget_output(e, task)} for e in examples],
        "model-index": results
        and [{"name": name, "results": [_indexed(r, task) for r in results]}],
    }
    if recipe != "token-tagger":
        metadata["tags"].append("custom_code")
    facts = {"training": training, "results": results, "examples": examples, "notes": notes}
    facts |= description(training)._asdict()
    folder = re.sub(r"[^\w./-]", "_", folder or name)
    return _card(metadata, "model.md", name=name, folder=folder, **facts)


def _indexed(result: Mapping[str, Any], task: str) -> dict[str, Any]:
    figures = [
        (kind, f"{level} {kind}", score[kind])
        for level, score in result["scores"].items()
        for kind in ("f1", "precision", "recall")
    ]
    if "macro_f1" in result:
        figures += [
            ("f1", "macro f1", result["macro_f1"]),
            ("accuracy",) * 2 + (result["accuracy"],),
        ]
    corpus, _, split = result["data"].partition(":")
    dataset = {
        "name": result["data"],
        "type": re.sub(r"[^A-Za-z0-9.-]+", "-", corpus).strip("-.") or "own",
    }
    return {
        "task": {"type": task},
        "dataset": dataset | ({"split": split} if split.isalpha() else {}),
        "metrics": [
            {"type": kind, "name": name, "value": round(value, 2)} for kind, name, value in figures
        ],
    }


def _widget_output(record: Mapping[str, Any], task: str) -> Any:
    """A text-classification widget draws only labels with scores. A lexicon's match scores 1."""
    if task != "text-classification":
        return {"text": _answer_text(record)}
    if sentiment := record.get("sentiment"):
        return [{"label": sentiment["label"], "score": sentiment["score"]}]
    return [{"label": aspect, "score": 1.0} for aspect in record.get("aspects", ())]


def _answer_text(record: Mapping[str, Any]) -> str:
    if sentiment := record.get("sentiment"):
        return f"{sentiment['label']} ({sentiment['score']:.2f})"
    parts = list(record.get("aspects", ()))
    for opinion in record.get("opinions", ()):
        spans = [opinion[role]["text"] for role in ("target", "expression") if opinion[role]]
        classes = (opinion.get(name) for name in ("polarity", "category", "point"))
        parts.append(" · ".join(filter(None, [*spans, *classes])))
    return "; ".join(parts) or "nothing found"


def dataset_card(repository: str, splits: Mapping[str, Mapping[str, Any]], field: str) -> str:
    """``splits`` has each split's description, as in ``training.json``."""
    files = [{"split": split, "path": f"data/{split}.parquet"} for split in splits]
    metadata = {
        "task_categories": [
            "token-classification" if field == "opinions" else "text-classification"
        ],
        "tags": ["pingxi", "opinion-mining"],
        "configs": [{"config_name": "default", "data_files": files}],
    }
    return _card(metadata, "dataset.md", repository=repository, splits=splits, field=field)
