"""The versions of the saved format, and how an older ``config.json`` is brought up to date."""

from collections.abc import Iterable
from typing import Any

from .records import POLARITIES

FORMAT_VERSION = 2
"""Raise it, with a step in ``upgraded``, when either release would misread the other's folders."""

TRIPLET = ("target", "expression", "polarity")


def check_format_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise ValueError(
            f"this model has format version {version}, and this pingxi reads up to "
            f"{FORMAT_VERSION}: upgrade pingxi"
        )


def parts_in_tags(tags: Iterable[str]) -> list[str]:
    """The parts of an opinion that a set of Binary-BIO tags can give."""
    words = {word for tag in tags for word in tag.split("-")}
    words |= {"polarity"} if words & set(POLARITIES) else set()
    return [part for part in TRIPLET if part in words]


def upgraded(config: dict[str, Any]) -> dict[str, Any]:
    """A saved config as this version would write it, with a token tagger's section on top."""
    config = {**config, **config.get("pingxi_tagger", {})}
    version = config.get("format_version", 0)
    check_format_version(version)
    if version < 2:
        added = {"answer_field": "opinions", "opinion_parts": _parts_in_version_1(config)}
        config = added | {"tidies_text": False} | config
    return config


def _parts_in_version_1(config: dict[str, Any]) -> list[str]:
    fixed = {"pingxi-opinion": [*TRIPLET], "pingxi-boundary": ["target"]}
    tags = config.get("tags") or config.get("label2id") or ()
    return fixed.get(config.get("model_type", ""), parts_in_tags(tags))
