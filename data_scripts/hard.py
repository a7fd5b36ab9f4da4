"""Passages that a small model was unsure of, model-labelled with triplets. For training only.

The texts are among the passages of ``wide`` and ``everyday``, so they need ``PINGXI_DATA``.
"""

from collections.abc import Iterator
from pathlib import Path

from pingxi.data_scripts import everyday, wide
from pingxi.data_scripts.corpus import Corpus, Source, Split, json_lines
from pingxi.data_scripts.stand_off import by_hash, rebuilt
from pingxi.modeling.records import Record

_LABELS = Source(str(Path(__file__).parent / "hard_labels.jsonl.xz"))
_PASSAGES = (
    *wide.CORPORA[0].splits["unlabelled"].sources,
    *everyday.CORPORA[0].splits["teacher-labelled"].sources,
)


def read(labels: Path, *passages: Path) -> Iterator[Record]:
    return rebuilt(labels, by_hash(line["text"] for path in passages for line in json_lines(path)))


CORPORA = [
    Corpus(
        name="hard",
        credit="Passages of wide and everyday, model-labelled by the pingxi project",
        licence="Apache-2.0 for the labels; the texts keep their sources' terms",
        read=read,
        splits={"train": Split((_LABELS, *_PASSAGES))},
    )
]
