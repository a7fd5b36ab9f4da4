"""Reviews from 15 domains, model-labelled to the convention in docs/labels.md.

The labels are ours and the texts are not, so ``everyday_labels/`` holds the labels stand-off.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from pingxi.data_scripts import aichallenger2018, bdci2017, cote, nlpcc2014, reviews
from pingxi.data_scripts.corpus import Corpus, Source, Split, json_lines, whole_records, written
from pingxi.data_scripts.stand_off import by_hash, rebuilt
from pingxi.modeling.records import Record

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


def _public_texts(paths: tuple[Path, ...]) -> dict[str, str]:
    remaining = iter(paths)
    return by_hash(
        " ".join(_QUOTED.sub(r"\1", record["text"].strip()).strip().splitlines())
        for corpus, sources in _ORIGINS
        for record in corpus.read(*[next(remaining) for _ in sources])
    )


def read(*paths: Path) -> Iterator[Record]:
    """One file of whole records; or stand-off labels, then the public files."""
    if len(paths) == 1:
        yield from whole_records(paths[0])
    elif paths[1].parent == LABELS:
        yield from _unlabelled(paths[:2], _public_texts(paths[2:]))
    else:
        yield from rebuilt(paths[0], _public_texts(paths[1:]))


def _unlabelled(held_out: tuple[Path, ...], texts: dict[str, str]) -> Iterator[Record]:
    hidden = {line[0] for path in held_out for line in json_lines(path)}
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
