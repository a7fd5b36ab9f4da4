"""Write the saved results into the docs and the cards.

A page names a macro of tables.md.jinja in ``<!-- figures: NAME -->``, and gets what that gives, up
to ``<!-- end -->``. The bundled model's card is written whole.
"""

import json
import re
import shlex
import statistics
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import saved
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from measured_models import BUNDLED, MODELS, STEPS

from pingxi.hub.cards import description, model_card
from pingxi.inference.model_folders import TRAINING_FILE

ROOT = Path(__file__).resolve().parents[1]
BUNDLED_CARD = ROOT / "modeling/README.md"
_REGION = re.compile(r"(<!-- figures: ([\w-]+) -->\n).*?(?=<!-- end -->)", re.DOTALL)
_COMMAND_WIDTH = 96


def scores(name: str, level: str, test: int = 0) -> list[float]:
    """One for each seed. ``level`` is a level of F1, or ``accuracy``, or ``dev``."""
    runs = saved.load(f"models/{name}")["runs"]
    if level == "dev":
        return [run["dev_f1"] for run in runs]
    tests = [run["tests"][test] for run in runs]
    return [own[level] if level in own else own["scores"][level]["f1"] for own in tests]


def spread(values: Sequence[float]) -> str:
    deviation = f" ± {statistics.stdev(values):.1f}" if len(values) > 1 else ""
    return f"{statistics.fmean(values):.1f}{deviation}"


def command(name: str) -> str:
    """The whole command that trains a model, on lines that a page can show."""
    whole = f"pingxi {(MODELS | STEPS)[name].command} -o {{runs}}/{name}".format(runs="runs")
    lines = [""]
    for option in re.split(r" (?=-)", whole):
        if len(lines[-1]) + len(option) > _COMMAND_WIDTH:
            lines.append(" ")
        lines[-1] += f" {option}"
    return " \\\n".join(lines).strip()


def added_options(name: str, first: str) -> str:
    return shlex.join(shlex.split(MODELS[name].options.removeprefix(MODELS[first].options)))


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "spread": spread,
        "mean": statistics.fmean,
        "f": lambda value, digits=1: f"{value:,.{digits}f}",
    }
    environment.globals |= {"MODELS": MODELS, "STEPS": STEPS, "load": saved.load}
    environment.globals |= {f.__name__: f for f in (scores, command, added_options, description)}
    return environment


def with_figures(text: str) -> str:
    macros = _templates().get_template("tables.md.jinja").module

    def filled(region: re.Match[str]) -> str:
        # Markdown needs a blank line between a comment and a table.
        return f"{region[1]}\n{getattr(macros, region[2].replace('-', '_'))().strip()}\n\n"

    return _REGION.sub(filled, text)


def bundled_card() -> str:
    result: dict[str, Any] = saved.load(f"models/{BUNDLED}")
    return model_card(
        BUNDLED,
        json.loads(BUNDLED_CARD.with_name(TRAINING_FILE).read_bytes()),
        tests=[test for test in result["runs"][0]["tests"] if test["data"].endswith("int8")],
        notes=_templates().get_template("bundled-card.md.jinja").render(result),
        licence="apache-2.0",
        folder=BUNDLED_CARD.parent.name,
    )


def pages() -> dict[Path, str]:
    """What each page should hold."""
    paths = (path for own in ("*.md", "docs/*.md", "model_cards/*.md") for path in ROOT.glob(own))
    written = {path: with_figures(path.read_text(encoding="utf-8")) for path in paths}
    return written | {BUNDLED_CARD: bundled_card()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
