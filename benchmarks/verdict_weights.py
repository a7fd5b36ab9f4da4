"""Fit the weights behind the verdict of ``extract --per-review``, on people's labels.

Run it again when the bundled model changes. It fits on train, and shows dev; test is not read.
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Iterable

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

import pingxi
from pingxi.data_scripts import find_corpus
from pingxi.data_scripts.corpus import hash_split
from pingxi.modeling.records import Record
from pingxi.report.verdict import WEIGHTS_FILE, features, verdict_on

CORPORA = ("reviews-waimai", "reviews-shopping")
MOST_REVIEWS, FEWEST_USES, KEPT_WEIGHTS = 25_000, 10, 5000


def split_of(name: str, split: str) -> list[Record]:
    corpus = find_corpus(name)
    records = corpus.read(*(source.fetch() for source in corpus.splits[split].sources))
    return [record for record in records if hash_split(record["text"]) == split]


def verdict_accuracy(extractor: pingxi.Extractor, records: list[Record]) -> float:
    """As on a set with equally many of each label. A neutral verdict, or none, is wrong."""
    texts = [record["text"] for record in records]
    verdicts = map(verdict_on, texts, extractor.extract(texts))
    right: dict[str | None, list[bool]] = {"positive": [], "negative": []}
    for record, verdict in zip(records, verdicts, strict=True):
        right[record["sentiment"]].append(verdict == record["sentiment"])
    return 100 * float(np.mean([np.mean(own) for own in right.values()]))


def fitted(extractor: pingxi.Extractor, corpora: Iterable[list[Record]]) -> dict[str, float]:
    """Each corpus, and each label within it, weighs the same."""
    rows, labels, weights = [], [], []
    for records in corpora:
        texts = [record["text"] for record in records]
        sizes = Counter(record["sentiment"] for record in records)
        rows += list(map(features, texts, extractor.extract(texts)))
        labels += [record["sentiment"] == "positive" for record in records]
        weights += [6000 / sizes[record["sentiment"]] for record in records]
    uses = Counter(name for row in rows for name in row)
    names = sorted(name for name, count in uses.items() if count >= FEWEST_USES)
    table = DictVectorizer().fit([dict.fromkeys(names, 1)]).transform(rows)
    table.indices, table.indptr = table.indices.astype(np.int32), table.indptr.astype(np.int32)
    model = LogisticRegression(C=0.5, fit_intercept=False, max_iter=500)
    sway = abs(model.fit(table, labels, weights).coef_[0]) * np.sqrt([uses[name] for name in names])
    kept = np.sort(np.argsort(-sway)[:KEPT_WEIGHTS])
    found = model.fit(table[:, kept], labels, weights).coef_[0].round(2).tolist()
    return {names[index]: weight for index, weight in zip(kept, found, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="default: the bundled model")
    extractor = pingxi.load(parser.parse_args().model)
    trains = [split_of(name, "train") for name in CORPORA]
    samples = (random.Random(0).sample(own, min(len(own), MOST_REVIEWS)) for own in trains)
    weights = json.dumps(fitted(extractor, samples), ensure_ascii=False, separators=(",", ":"))
    WEIGHTS_FILE.write_text(f"{weights}\n", encoding="utf-8")
    for name in CORPORA:
        print(f"{name}, dev: {verdict_accuracy(extractor, split_of(name, 'dev')):.1f}")


if __name__ == "__main__":
    main()
