"""Measure the report and the table of reviews: what they rank, what they notice, and their cost."""

import argparse
import datetime
import json
import random
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from saved import save
from sklearn.metrics import f1_score
from timing import command_cost, processor
from verdict_weights import CORPORA, split_of, verdict_accuracy

import pingxi
from pingxi.data_scripts import find_corpus
from pingxi.data_scripts.corpus import table_rows
from pingxi.files.reading import read_lexicon
from pingxi.files.rows import Row
from pingxi.report.naming import WHOLE
from pingxi.report.per_review import MIXED, NOT_MENTIONED, PerReview

DOMAINS = {
    "test": ("phones", "games", "hotel", "fresh_food"),
    "dev": ("takeaway", "apps", "scenic", "learning_tablet"),
}
ASPECTS = Path(__file__).parents[1] / "examples/restaurant-aspects.txt"
# The corpus has no mark for mixed, and neutral is the nearest.
MARKS = {"positive": 1, "neutral": 0, MIXED: 0, "negative": -1, NOT_MENTIONED: -2}
DATED_REVIEWS, PLANTED_MONTH, TRIALS = 3000, 8, 10


def file_of(corpus: str, split: str = "train") -> Path:
    return find_corpus(corpus).splits[split].sources[0].fetch()


def complaints(extractor: pingxi.Extractor, _: argparse.Namespace) -> Any:
    found = pingxi.summarize(file_of("reviews-waimai"), model=extractor)["all"]["complaints"]
    return {one["name"]: one["reviews"] for one in found[:7]}


def agreement(extractor: pingxi.Extractor, options: argparse.Namespace) -> Any:
    """How many of the top ten complaints are in the labels' top ten, ties included."""
    records = list(map(json.loads, file_of("wide", options.split).read_bytes().splitlines()))
    shared = {}
    for domain in DOMAINS[options.split]:
        own = [record for record in records if record["domain"] == domain]
        labelled = Counter(
            point
            for record in own
            for point in {o["point"] for o in record["opinions"] if o["polarity"] == "negative"}
            if point and not point.startswith(f"{WHOLE}/")
        )
        tenth = labelled.most_common(10)[-1][1]
        summary = pingxi.summarize([record["text"] for record in own], model=extractor)
        names = [one["name"] for one in summary["all"]["complaints"][:10]]
        shared[domain] = sum(labelled[name] >= tenth for name in names)
    return shared


def changes(extractor: pingxi.Extractor, options: argparse.Namespace) -> Any:
    """Real reviews get random days of one year. A rise is planted by a word, not by a point."""
    rng = random.Random(0)
    texts = [row["review"] for row in table_rows(file_of("reviews-waimai"))]
    rng.shuffle(texts)
    cold = [text for text in texts[DATED_REVIEWS:] if "凉了" in text]
    texts = texts[:DATED_REVIEWS]
    opinions = dict(zip(texts + cold, extractor.extract(texts + cold), strict=True))

    def found(planted: int) -> list[dict[str, Any]]:
        dated = [(text, rng.randint(1, 12)) for text in texts]
        dated += [(text, PLANTED_MONTH) for text in rng.sample(cold, planted)]
        records = [
            {"text": text, "opinions": opinions[text], "shop": f"shop {rng.randrange(4)}"}
            | {"date": str(datetime.date(2026, month, rng.randint(1, 28)))}
            for text, month in dated
        ]
        summary = pingxi.summarize(records, column="text", by="shop")
        return [change for part in (summary, *summary["segments"]) for change in part["changes"]]

    named = {}
    for planted in (20, 30, 45):
        firsts = [change for _ in range(TRIALS) for change in found(planted)[:1]]
        start = f"2026-{PLANTED_MONTH:02}-01"
        named[planted] = sum(c["start"] == start and "凉" in c["name"] for c in firsts)
    alarms = sum(bool(found(0)) for _ in range(options.shuffles))
    sizes = {"month": DATED_REVIEWS // 12, "trials": TRIALS, "shuffles": options.shuffles}
    return sizes | {"named": named, "alarms": alarms}


def verdict(extractor: pingxi.Extractor, options: argparse.Namespace) -> Any:
    return {name: verdict_accuracy(extractor, split_of(name, options.split)) for name in CORPORA}


def aspects(extractor: pingxi.Extractor, _: argparse.Namespace) -> Any:
    """The contest's score: the macro F1 of each aspect's four marks, averaged over the aspects."""
    rows, table = (
        list(table_rows(file_of("aichallenger2018"))),
        PerReview(extractor, read_lexicon(ASPECTS)),
    )
    texts = [row["content"] for row in rows]
    answers = zip(texts, extractor.extract(texts), strict=True)
    found = [table.columns(Row(0, text, {}), opinions) for text, opinions in answers]
    scores = []
    for name in table.names[1:]:
        marks = [int(row[name]) for row in rows]
        guesses = (
            [MARKS[own[name]] for own in found],
            Counter(marks).most_common(1)[0][:1] * len(rows),
        )
        scores.append([f1_score(marks, guess, average="macro") for guess in guesses])
    ours, majority = np.mean(scores, axis=0)
    return {"aspects": len(scores), "macro_f1": ours, "majority": majority}


def cost(_: pingxi.Extractor, options: argparse.Namespace) -> Any:
    source, model = file_of("reviews-shopping"), ["--model", options.model] if options.model else []
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "report.html")
        spent = command_cost("report", source, "--by", "cat", *model, "-o", page)
        size = page.stat().st_size / 1e6
    return {"processor": processor(), **spent._asdict(), "page_megabytes": size}


def main() -> None:
    parts = {
        part.__name__: part for part in (complaints, agreement, changes, verdict, aspects, cost)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts)
    parser.add_argument("--model", help="default: the bundled model")
    parser.add_argument("--split", choices=DOMAINS, default="test")
    parser.add_argument("--shuffles", type=int, default=60)
    options = parser.parse_args()
    extractor = pingxi.load(options.model)
    result = {name: parts[name](extractor, options) for name in options.only or parts}
    save("report", result, publish=options.split == "test" and not (options.only or options.model))


if __name__ == "__main__":
    main()
