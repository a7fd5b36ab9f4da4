"""Shopping, takeaway and car reviews, labelled only as a whole."""

import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from pingxi.data_scripts.corpus import (
    NO_LICENCE,
    Corpus,
    Source,
    on_github,
    split_by_hash,
    table_rows,
)
from pingxi.modeling.records import Record

SENTIMENTS = {"1": "positive", "0": "negative"}


def read_polarity(path: Path) -> Iterator[Record]:
    for row in table_rows(path):
        yield {"text": row["review"], "opinions": [], "sentiment": SENTIMENTS[row["label"]]}


def read_zipped_polarity(path: Path) -> Iterator[Record]:
    with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as folder:
        yield from read_polarity(Path(archive.extract(f"{path.stem}.csv", folder)))


def read_car_posts(path: Path) -> Iterator[Record]:
    """The file has a row per post and subject; a record is one post."""
    subjects = defaultdict(list)
    for row in table_rows(path):
        subjects[row["content_id"], row["content"]].append(row["subject"])
    for (_, text), aspects in subjects.items():
        yield {"text": text, "opinions": [], "aspects": aspects}


def chinese_nlp_corpus(name: str, sha256: str, local_folder: str = "reviews") -> Source:
    commit, folder = "a0b781d72158bde242c0626c9e354d2b328865ff", f"datasets/{Path(name).stem}"
    return on_github("SophonPlus/ChineseNlpCorpus", commit, folder, local_folder)(name, sha256)


_shopping = chinese_nlp_corpus(
    "online_shopping_10_cats.zip",
    "6816ded66fde9d0927ecbd370b5e12d0174d1abac35192ec014ac2a0a8d25858",
)
_takeaway = chinese_nlp_corpus(
    "waimai_10k.csv", "b8b5c11c00b51578d35937fca56e03a126b45381f1ea4b22893237cb377a26fe"
)
_cars = on_github("shawnco411/ccf_bigdata", "0f9018f190771542c6bb694cd9a6d75ac57ef8d6", "venv", "")(
    "train.csv", "5166d705b44b144059b3a2b8827d5a5536103a886ed80ca7d637a4d99918f596"
)
_collected = partial(Corpus, credit="ChineseNlpCorpus, collected by SophonPlus", licence=NO_LICENCE)

CORPORA = [
    _collected(name="reviews-shopping", read=read_zipped_polarity, splits=split_by_hash(_shopping)),
    _collected(name="reviews-waimai", read=read_polarity, splits=split_by_hash(_takeaway)),
    Corpus(
        name="reviews-car",
        credit="CCF BDCI 2018",
        licence="none stated for the data; the repository that holds it is GPL-3.0",
        read=read_car_posts,
        splits=split_by_hash(replace(_cars, path="reviews/bdci2018_car.csv")),
    ),
]
