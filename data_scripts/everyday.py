"""Reviews from 15 domains, model-labelled to the convention in docs/labels.md.

The labels are ours and the texts are not, so ``everyday_labels/`` holds the labels stand-off. A
line is ``[hash of the text, domain, opinions]``, and an opinion is its target's and expression's
offsets (0 and 0 for an implicit target), its polarity and its category.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pingxi.data_scripts import aichallenger2018, bdci2017, cote, nlpcc2014, reviews
from pingxi.data_scripts.corpus import Corpus, Source, Split, whole_records, written
from pingxi.errors import PingxiError
from pingxi.modeling.records import Record, opinion_of, span_of

LABELS = Path(__file__).parent / "everyday_labels"

_QUOTED = re.compile(r'\A"(.*)"\Z', re.DOTALL)
_CORPORA = {
    corpus.name: corpus
    for module in (aichallenger2018, bdci2017, cote, nlpcc2014, reviews)
    for corpus in module.CORPORA
}
# Each of these splits' files is read whole.
_ORIGINS = [
    (_CORPORA[name], _CORPORA[name].splits[split].sources)
    for name, split in {
        "aichallenger2018": "train",
        "bdci2017-semi": "unlabelled",
        "cote-dianping": "test",
        "cote-mafengwo": "test",
        "nlpcc2014": "train",
        "reviews-shopping": "train",
        "reviews-waimai": "train",
        "reviews-car": "train",
    }.items()
]


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _public_texts(paths: tuple[Path, ...]) -> dict[str, str]:
    remaining = iter(paths)
    texts = (
        " ".join(_QUOTED.sub(r"\1", record["text"].strip()).strip().splitlines())
        for corpus, sources in _ORIGINS
        for record in corpus.read(*[next(remaining) for _ in sources])
    )
    return {text_hash(text): text for text in texts if text}


def stand_off(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def read(*paths: Path) -> Iterator[Record]:
    """One file of whole records; or stand-off labels, then the public files."""
    if len(paths) == 1:
        yield from whole_records(paths[0])
    elif paths[1].parent == LABELS:
        yield from _unlabelled(paths[:2], _public_texts(paths[2:]))
    else:
        yield from _rebuilt(paths[0], _public_texts(paths[1:]))


def _rebuilt(labels: Path, texts: dict[str, str]) -> Iterator[Record]:
    for key, _, opinions in stand_off(labels):
        if (text := texts.get(key)) is None:
            raise PingxiError(f"the public corpora lack a review of {labels.stem}: was one edited?")
        yield {
            "text": text,
            "opinions": [
                opinion_of(span_of(text, *o[:2]) if o[1] else None, span_of(text, *o[2:4]), *o[4:])
                for o in opinions
            ],
        }


def _unlabelled(held_out: tuple[Path, ...], texts: dict[str, str]) -> Iterator[Record]:
    hidden = {line[0] for path in held_out for line in stand_off(path)}
    return ({"text": text, "opinions": []} for key, text in texts.items() if key not in hidden)


def _own(name: str) -> Source:
    return Source(str(LABELS / f"{name}.jsonl"))


_PUBLIC = tuple(source for _, sources in _ORIGINS for source in sources)

CORPORA = [
    Corpus(
        name="everyday",
        credit="Public reviews, model-labelled by the pingxi project; 'written' is model-written",
        licence="Apache-2.0 for the labels; the texts keep their sources' terms",
        read=read,
        splits={name: Split((_own(name), *_PUBLIC)) for name in ("train", "dev", "test")}
        | {
            "written": written("everyday"),
            "unlabelled": Split((_own("dev"), _own("test"), *_PUBLIC)),
            "teacher-labelled": Split((Source("everyday/teacher-labelled.jsonl.xz"),)),
        },
    )
]
