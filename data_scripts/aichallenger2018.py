"""AI Challenger 2018: restaurant reviews, marked for 20 categories under six aspects."""

from collections.abc import Iterator
from pathlib import Path

from pingxi.data_scripts.corpus import NO_LICENCE, Corpus, on_github, split_by_hash, table_rows
from pingxi.modeling.records import Record

_NOT_MENTIONED = "-2"


def read(path: Path) -> Iterator[Record]:
    """A review has an aspect, such as dish, if it mentions any category with that prefix."""
    for row in table_rows(path):
        mentioned = {name for name, mark in row.items() if "_" in name and mark != _NOT_MENTIONED}
        aspects = sorted({name.partition("_")[0] for name in mentioned})
        yield {"text": row["content"], "opinions": [], "aspects": aspects}


_file = on_github(
    "ktmud/fsauor2018", "8b42f4262879abc72012e41e15394eee36ff3716", "data", "aichallenger2018"
)("chinese_valid.csv", "2febdc9d9d26a8eab7b89f20fb1176c4742bb875ff0f15a5fbd254ac42c04370")

CORPORA = [
    Corpus(
        name="aichallenger2018",
        credit="AI Challenger 2018, data of Meituan",
        licence=NO_LICENCE,
        read=read,
        splits=split_by_hash(_file),
    )
]
