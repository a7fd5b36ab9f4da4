"""Labels that are ours, kept apart from texts that are not.

A line is ``[hash of the text, domain, opinions]``. An opinion is its target's and expression's
offsets (0 and 0 for an implicit target), its polarity and, if it has one, its category.
"""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from pingxi.data_scripts.corpus import json_lines
from pingxi.errors import PingxiError
from pingxi.modeling.records import Record, opinion_of, span_of


def by_hash(texts: Iterable[str]) -> dict[str, str]:
    return {hashlib.sha256(text.encode()).hexdigest()[:16]: text for text in texts if text}


def rebuilt(labels: Path, texts: dict[str, str]) -> Iterator[Record]:
    """``texts`` is from ``by_hash``."""
    for key, _, opinions in json_lines(labels):
        if (text := texts.get(key)) is None:
            raise PingxiError(f"the corpora lack a review that {labels} labels: was one edited?")
        yield {
            "text": text,
            "opinions": [
                opinion_of(span_of(text, *o[:2]) if o[1] else None, span_of(text, *o[2:4]), *o[4:])
                for o in opinions
            ],
        }
