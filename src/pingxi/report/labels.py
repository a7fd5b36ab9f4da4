"""The report's words in Chinese and English, which the page and the workbook share."""

import json
from functools import cache
from pathlib import Path
from typing import Any

_FOLDER = Path(__file__).parent


@cache
def labels() -> Any:
    """For each language, each label."""
    return json.loads((_FOLDER / "labels.json").read_bytes())


@cache
def _glossary() -> Any:
    return json.loads((_FOLDER / "glossary.json").read_bytes())


def in_english(topic: str, verdict: str) -> str | None:
    """A finding's name, where the glossary has both of its parts."""
    glossary = _glossary()
    if whole := glossary["points"].get(f"{topic}/{verdict}"):
        return str(whole)
    parts = ((topic, glossary["topics"]), (verdict, glossary["verdicts"]))
    words = [known.get(part, part if part.isascii() else None) for part, known in parts if part]
    name = "" if None in words else ": ".join(words)
    return name[:1].upper() + name[1:] or None
