"""ChnSentiCorp: review polarity. Many of its dev and test texts are also in train."""

import csv
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from pingxi.data_scripts.corpus import (
    NO_LICENCE,
    Corpus,
    Split,
    on_github,
    split_by_hash,
    table_rows,
)
from pingxi.data_scripts.reviews import SENTIMENTS, chinese_nlp_corpus, read_polarity
from pingxi.modeling.records import Record


def read(path: Path, *leaks: Path) -> Iterator[Record]:
    """The rows of the first file, less those whose text is in any other."""
    leaked = {record["text"] for other in leaks for record in read(other)}
    for row in table_rows(path, delimiter="\t", quoting=csv.QUOTE_NONE):
        if row["text_a"] not in leaked:
            yield {"text": row["text_a"], "opinions": [], "sentiment": SENTIMENTS[row["label"]]}


_source = on_github(
    "pengming617/bert_classification",
    "c155e73ee9272aa61589116aebd762204c3e4c83",
    "data",
    "chnsenticorp",
)
_FILES = {
    "train": _source(
        "train.tsv", "0b2653c23e5c79f539472e90cb10522f0ada4b80d3da95572d8b48fda47d5b33"
    ),
    "dev": _source("dev.tsv", "d129e443eac08ce7643013dad496a8edf282be39cac1a4f2ad080818b296b331"),
    "test": _source("test.tsv", "34f9d71eba6096cd8689e18913d28cf9a5f3c18a6c2804cd13304a321738c4bc"),
}
_hotels = chinese_nlp_corpus(
    "ChnSentiCorp_htl_all.csv",
    "1d414b9c65caf3a836abdb4efded621968502ad3338e1a9d885ae131c86083f0",
    "chnsenticorp",
)
_chnsenticorp = partial(Corpus, credit="Tan Songbo", licence=NO_LICENCE)

CORPORA = [
    _chnsenticorp(
        name="chnsenticorp",
        read=read,
        splits={name: Split((file,)) for name, file in _FILES.items()}
        | {f"{name}-clean": Split((_FILES[name], _FILES["train"])) for name in ("dev", "test")},
    ),
    _chnsenticorp(name="chnsenticorp-hotel", read=read_polarity, splits=split_by_hash(_hotels)),
]
