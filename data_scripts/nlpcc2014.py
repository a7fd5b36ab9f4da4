"""NLPCC 2014 task 2: review polarity."""

import re
from collections.abc import Iterator
from pathlib import Path

from pingxi.data_scripts.corpus import NO_LICENCE, Corpus, carve_dev, on_github
from pingxi.data_scripts.reviews import SENTIMENTS
from pingxi.modeling.records import Record

# The files look like XML, but have no root and escape nothing.
_REVIEW = re.compile(r'<review id="\d+"\s*(?:label="([01])")?\s*>(.*?)</review>', re.DOTALL)


def read(*paths: Path) -> Iterator[Record]:
    """A test review carries its label; a training file has it in its name."""
    for path in paths:
        for label, text in _REVIEW.findall(path.read_text(encoding="utf-8-sig")):
            sentiment = SENTIMENTS[label] if label else path.stem.rpartition(".")[2]
            yield {"text": text.strip(), "opinions": [], "sentiment": sentiment}


_source = on_github(
    "qweraqq/NLPCC2014_sentiment", "34065bb439077d1affe8ae8d6dca20af9081f7bd", "", "nlpcc2014"
)
_train = (
    _source(
        "sample.positive.txt", "3313dfd6e6dd4c6bbfc628532396b6493b8e7afd7c2e5bd8682de889f196438f"
    ),
    _source(
        "sample.negative.txt", "844a25226ff58236e29df38d4bb4db2d1b30d48f48ce647879e2a6d383e31c48"
    ),
)
_test = _source(
    "test.label.cn.txt", "5f121a6fbc5f0d49296e40d3d18395f25639e730d2d58d54f63efc9b50c79cc1"
)

CORPORA = [
    Corpus(
        name="nlpcc2014",
        credit="NLPCC 2014 shared task 2",
        licence=NO_LICENCE,
        read=read,
        splits=carve_dev(_train, _test),
    )
]
