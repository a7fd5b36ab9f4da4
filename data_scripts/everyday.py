"""Reviews from 15 domains, model-labelled to the convention in docs/labels.md."""

import lzma
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from pingxi.data_scripts.corpus import Corpus, Source, Split
from pingxi.data_scripts.record_lines import read_records
from pingxi.modeling.records import Record


def read(path: Path) -> Iterator[Record]:
    if path.suffix != ".xz":
        yield from read_records(path)
        return
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder) / path.stem
        with lzma.open(path) as packed, plain.open("wb") as file:
            shutil.copyfileobj(packed, file)
        yield from read_records(plain)


_FILES = ("train.jsonl", "dev.jsonl", "test.jsonl", "written.jsonl", "teacher-labelled.jsonl.xz")

CORPORA = [
    Corpus(
        name="everyday",
        credit="Public reviews, model-labelled by the pingxi project; 'written' is model-written",
        licence="Apache-2.0 for the labels; the texts keep their sources' terms",
        read=read,
        splits={name.partition(".")[0]: Split((Source(f"everyday/{name}"),)) for name in _FILES},
    )
]
