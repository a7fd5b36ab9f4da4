"""Citysearch: English restaurant sentences with aspect categories."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from pingxi.data_scripts import aste_v2, semeval2014
from pingxi.data_scripts.corpus import NO_LICENCE, Corpus, Split, on_github
from pingxi.data_scripts.triplet_lines import read_triplets
from pingxi.modeling.records import Record

_USUAL_LABELS = (["Food"], ["Staff"], ["Ambience"])
_SEMEVAL_NAMES = {"food": "Food", "service": "Staff", "ambience": "Ambience"}


def read(sentences: Path, labels: Path) -> Iterator[Record]:
    with sentences.open(encoding="utf-8-sig") as texts, labels.open(encoding="utf-8-sig") as names:
        for text, aspects in zip(texts, names, strict=True):
            yield {"text": text.strip(), "opinions": [], "aspects": aspects.split()}


def read_usual(sentences: Path, labels: Path) -> Iterator[Record]:
    """The usual test: sentences with exactly one label, of the three main ones."""
    return (record for record in read(sentences, labels) if record["aspects"] in _USUAL_LABELS)


def _key(record: Record) -> str:
    """The corpora space their sentences differently."""
    return re.sub(r"[^a-z0-9]", "", record["text"].lower())


def read_split(*paths: Path) -> Iterator[Record]:
    """Its own two files give the test. Its unlabelled corpus is not published with them, so other
    restaurant sentences stand in: one more file gives dev, and further ones the unlabelled train.
    """
    test = list(read_usual(*paths[:2]))
    if len(paths) == 2:
        yield from test
        return
    taken = set(map(_key, test))
    others = list(semeval2014.read(paths[2]))
    if len(paths) == 3:
        for record in others:
            aspects = [_SEMEVAL_NAMES.get(name, name) for name in record["aspects"] or ()]
            if aspects in _USUAL_LABELS and _key(record) not in taken:
                yield {"text": record["text"], "opinions": [], "aspects": aspects}
        return
    taken.update(map(_key, others))
    triplets = (record for path in paths[3:] for record in read_triplets(path, separator=" "))
    for record in chain(read(*paths[:2]), triplets):
        if _key(record) not in taken:
            taken.add(_key(record))
            yield {"text": record["text"], "opinions": []}


_source = on_github(
    "BrambleXu/Unsupervised-Attention-Aspect-Extraction",
    "3cc1ce3ddb7741afeea43f3476dfd996f8f4e92d",
    "datasets/restaurant",
    "citysearch",
)
_files = (
    _source("test.txt", "4e3b0ce7779865b05bd15d1c8b9e81e20b033387b4b7b4495ec45cda5796c615"),
    _source("test_label.txt", "5e4b8846023f63679a4232e74566ee341a178cc240d339d4f4ed7eecc0890d9f"),
)
_dev = (*_files, *semeval2014.CORPORA[1].splits["test"].sources)
_later_years = tuple(
    source
    for corpus in aste_v2.CORPORA
    if corpus.name in ("aste-v2-15res", "aste-v2-16res")
    for split in corpus.splits.values()
    for source in split.sources
)

CORPORA = [
    Corpus(
        name="citysearch",
        credit="Ganu et al. 2009; dev and part of train are SemEval's, by Pontiki et al. 2014-2016",
        licence=NO_LICENCE,
        read=read_split,
        splits={"train": Split(_dev + _later_years), "dev": Split(_dev), "test": Split(_files)},
    ),
    Corpus(
        name="citysearch-all",
        credit="Ganu et al. 2009",
        licence=NO_LICENCE,
        read=read,
        splits={"test": Split(_files)},
    ),
]
