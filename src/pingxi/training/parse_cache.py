"""Keep training reviews' parses between runs, since parsing takes as long as training."""

import hashlib
import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import pooch

from pingxi.modeling.parsing import Parse, clean, load_parser, parse, parse_key


def cached_parses(texts: Sequence[str], parser: str, latin_parser: str) -> dict[str, Parse]:
    """By ``parse_key``. The cache holds hashes, word offsets and heads, and no text."""
    versions = [
        (name, load_parser(name).meta["version"]) for name in (parser, latin_parser) if name
    ]
    keys = {
        text: hashlib.sha256(json.dumps([versions, clean(text)]).encode()).digest()
        for text in texts
    }
    folder = pooch.os_cache("pingxi")
    folder.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(folder / "parses.sqlite", timeout=60)) as cache:
        cache.execute("create table if not exists parses (key blob primary key, shape text)")
        shapes = {
            text: json.loads(row[0])
            for text, key in keys.items()
            for row in cache.execute("select shape from parses where key = ?", (key,))
        }
        missing = [text for text in keys if text not in shapes]
        for text, tree in zip(missing, parse(missing, parser, latin_parser), strict=True):
            shapes[text] = _shape(clean(text), tree)
        with cache:
            rows = ((keys[text], json.dumps(shapes[text])) for text in missing)
            cache.executemany("insert or replace into parses values (?, ?)", rows)
    return {parse_key(text): _tree(clean(text), shape) for text, shape in shapes.items()}


def _shape(cleaned: str, tree: Parse) -> list[Any]:
    shape, end = [], 0
    for word, distance in tree:
        start = cleaned.index(word, end)
        end = start + len(word)
        shape.append((start, end, distance))
    return shape


def _tree(cleaned: str, shape: list[Any]) -> Parse:
    return [(cleaned[start:end], distance) for start, end, distance in shape]
