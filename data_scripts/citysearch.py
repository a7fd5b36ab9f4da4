"""Citysearch: English restaurant sentences with aspect categories."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pingxi.data_scripts.corpus import NO_LICENCE, Corpus, Split, on_github
from pingxi.modeling.records import Record

_USUAL_LABELS = (["Food"], ["Staff"], ["Ambience"])


def read(sentences: Path, labels: Path) -> Iterator[Record]:
    with sentences.open(encoding="utf-8-sig") as texts, labels.open(encoding="utf-8-sig") as names:
        for text, aspects in zip(texts, names, strict=True):
            yield {"text": text.strip(), "opinions": [], "aspects": aspects.split()}


def read_usual(sentences: Path, labels: Path) -> Iterator[Record]:
    """The usual test: sentences with exactly one label, of the three main ones."""
    return (record for record in read(sentences, labels) if record["aspects"] in _USUAL_LABELS)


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
_citysearch = partial(
    Corpus, credit="Ganu et al. 2009", licence=NO_LICENCE, splits={"test": Split(_files)}
)

CORPORA = [
    _citysearch(name="citysearch", read=read_usual),
    _citysearch(name="citysearch-all", read=read),
]
