"""What an LLM is told: the labelling convention, and the categories to choose from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from string import Template

from pingxi.errors import PingxiError
from pingxi.files.reading import read_lines

CATEGORIES = {
    "quality": "how well it is made, how long it lasts, defects, freshness, being genuine and as "
    "described",
    "function": "how well it works, its features and effect, comfort and ease of use; crashes, "
    "lag, logging in, advertisements and balance in software and games",
    "taste": "flavour, texture, smell and temperature of food and drink; the choice of dishes",
    "content": "the substance of a book, film, course or game: story, acting, gameplay, music",
    "appearance": "looks, colour and design, of an interface or a game's art too",
    "size": "fit, dimensions, weight, portions, and how much room there is",
    "price": "cost, value, fees, discounts, free gifts, later price cuts, paid memberships",
    "service": "staff, sellers, doctors and operators; after-sales care, installation, invoices, "
    "queues and delays, wrong or missing items",
    "delivery": "dispatch, time in transit, couriers and their manner",
    "packaging": "boxes and wrapping, and what spilled from them",
    "environment": "rooms, facilities, cleanliness, noise, atmosphere, scenery",
    "location": "where it is, getting there, parking",
    "overall": "the whole, when nothing more exact is judged, as in 好评 or 不会再买",
}


@dataclass(frozen=True)
class Prompt:
    text: str
    categories: Sequence[str]
    covers_everything: bool
    """Ours do. A user's own categories may leave an opinion with none."""


def build_prompt(categories: Path | None = None, instructions: Path | None = None) -> Prompt:
    scheme = _read_categories(categories) if categories else CATEGORIES
    lines = [f"- {name}: {about}" if about else f"- {name}" for name, about in scheme.items()]
    if categories:
        lines.append("If none of these fits, still label the opinion, with the category null.")
    template = resources.files("pingxi.labelling") / "llm_prompt.txt"
    text = Template(template.read_text(encoding="utf-8")).substitute(categories="\n".join(lines))
    if instructions:
        text += "\n# Rules for these reviews, which come before those above\n"
        text += "\n".join(read_lines(instructions))
    return Prompt(text, list(scheme), covers_everything=not categories)


def _read_categories(path: Path) -> dict[str, str]:
    """Lines of ``name: what it covers``, as a lexicon's are, or of names alone."""
    scheme = {}
    for line in map(str.strip, read_lines(path)):
        if line.startswith("#"):
            continue
        names, _, about = line.replace("：", ":", 1).partition(":")
        for name in filter(None, map(str.strip, re.split("[,，、;；]", names))):
            scheme[name] = about.strip() or CATEGORIES.get(name, "")
    if not scheme:
        raise PingxiError(f"{path} names no category: write one a line, as in 口味: 咸淡、口感")
    return scheme
