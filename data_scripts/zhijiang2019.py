"""Zhijiang Cup 2019: make-up and laptop opinions with categories."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from pingxi.data_scripts.corpus import NO_LICENCE, Corpus, on_github, split_by_hash, table_rows
from pingxi.data_scripts.placing import place_near
from pingxi.modeling.records import Record, Span, opinion_of

_POLARITIES = {"正面": "positive", "中性": "neutral", "负面": "negative"}


def read(reviews: Path, labels: Path) -> Iterator[Record]:
    by_review = defaultdict(list)
    for label in table_rows(labels):
        by_review[label["id"]].append(label)
    for review in table_rows(reviews):
        text = review["Reviews"]
        opinions = [
            opinion_of(
                _span(text, label["AspectTerms"], label["A_start"]),
                _span(text, label["OpinionTerms"], label["O_start"]),
                _POLARITIES[label["Polarities"]],
                label["Categories"],
            )
            for label in by_review[review["id"]]
        ]
        yield {"text": text, "opinions": opinions}


def _span(text: str, words: str, start: str) -> Span | None:
    """A few of the corpus's offsets are wrong, so each is checked against its words."""
    return None if words == "_" else place_near(text, words, int(start.strip() or 0))


_source = on_github(
    "zhusleep/comments_miner", "bf65338f17d5f123a7488131238d765ec6236a21", "TRAIN", "zhijiang2019"
)
_SHA256 = {
    "makeup": {
        "reviews": "b394d69746676b07b42fd1c60711a16c02425164fc5089b39f3e201af51fb1ee",
        "labels": "e3197bf98afe04fa7e6514b37cfbc7716115b817f37cbe3ddc38b3a833372c1b",
    },
    "laptop": {
        "reviews": "a3a1cbc3fbb8ce5e291af7e0774ac2d3431ef26fa98d38940b51b842cdac807b",
        "labels": "d7fb51d619c32e08dbbc4f79cd4af598864180fd6d522d4597c341096e012f9a",
    },
}

CORPORA = [
    Corpus(
        name=f"zhijiang2019-{part}",
        credit="之江杯 (Zhijiang Cup) 2019",
        licence=NO_LICENCE,
        read=read,
        splits=split_by_hash(
            *(_source(f"Train_{part}_{kind}.csv", sha) for kind, sha in files.items())
        ),
    )
    for part, files in _SHA256.items()
]
