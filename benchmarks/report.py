"""Measure the report and the table of reviews: what they rank, what they notice, and their cost."""

import argparse
import datetime
import json
import random
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import f1_score
from timing import command_cost
from verdict_weights import split_of, verdict_accuracy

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
DATED_REVIEWS, PLANTED_MONTH = 3000, 8


def file_of(corpus: str, split: str = "train") -> Path:
    return find_corpus(corpus).splits[split].sources[0].fetch()


def complaints(extractor: pingxi.Extractor, _: argparse.Namespace) -> Iterator[str]:
    found = pingxi.summarize(file_of("reviews-waimai"), model=extractor)["all"]["complaints"]
    yield "waimai_10k: " + ", ".join(f"{one['name']} {one['reviews']}" for one in found[:7])


def agreement(extractor: pingxi.Extractor, options: argparse.Namespace) -> Iterator[str]:
    """How many of the top ten complaints are in the labels' top ten, ties included."""
    records = list(map(json.loads, file_of("wide", options.split).read_bytes().splitlines()))
    shared = []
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
        others = [name for name in names if labelled[name] < tenth]
        shared.append(len(names) - len(others))
        yield f"wide/{options.split}, {domain}: {shared[-1]} of 10 (not {' '.join(others) or '-'})"
    yield f"wide/{options.split}, mean: {np.mean(shared):.2f} of 10"


def changes(extractor: pingxi.Extractor, options: argparse.Namespace) -> Iterator[str]:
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

    for planted in (20, 30, 45):
        firsts = [change for _ in range(10) for change in found(planted)[:1]]
        start = f"2026-{PLANTED_MONTH:02}-01"
        named = [c["name"] for c in firsts if c["start"] == start and "凉" in c["name"]]
        month = f"{planted} reviews of cold food added to a month of {DATED_REVIEWS // 12}"
        yield f"{month}: named first, with its month, in {len(named)} of 10 {set(named) or ''}"
    alarms = sum(bool(found(0)) for _ in range(options.shuffles))
    yield f"Shuffled dates: an alarm in {alarms} of {options.shuffles} reports"


def verdict(extractor: pingxi.Extractor, options: argparse.Namespace) -> Iterator[str]:
    for name in ("reviews-waimai", "reviews-shopping"):
        records = split_of(name, options.split)
        accuracy = verdict_accuracy(extractor, records)
        yield f"Verdict, {name}/{options.split} ({len(records):,}), balanced: {accuracy:.1f}"


def aspects(extractor: pingxi.Extractor, _: argparse.Namespace) -> Iterator[str]:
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
    scored = f"{len(scores)} aspects of {len(rows):,} reviews"
    yield f"AI Challenger, {scored}: macro F1 {ours:.3f}, the majority answer {majority:.3f}"


def cost(_: pingxi.Extractor, options: argparse.Namespace) -> Iterator[str]:
    source, model = file_of("reviews-shopping"), ["--model", options.model] if options.model else []
    runs = {
        "a.jsonl": ["extract"],
        "a.html": ["report", "--by", "cat"],
        "a.xlsx": ["report", "--by", "cat"],
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, command in runs.items():
            output = Path(folder, name)
            seconds, megabytes = command_cost(*command, source, *model, "-o", output)[:2]
            size = f"{megabytes:.0f} MB of memory, {output.stat().st_size / 1e6:.1f} MB written"
            yield f"62,774 reviews, {command[0]} to {output.suffix}: {seconds:.1f} s, {size}"


def main() -> None:
    parts = {
        part.__name__: part for part in (complaints, agreement, changes, verdict, aspects, cost)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--model", help="default: the bundled model")
    parser.add_argument("--split", choices=DOMAINS, default="test")
    parser.add_argument("--shuffles", type=int, default=100)
    options = parser.parse_args()
    extractor = pingxi.load(options.model)
    for name in options.only:
        for line in parts[name](extractor, options):
            print(line, flush=True)


if __name__ == "__main__":
    main()
