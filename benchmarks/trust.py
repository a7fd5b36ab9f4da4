"""How far the bundled model holds: its calibration, and its work away from its own labels."""

import argparse
import json
import lzma
from itertools import pairwise
from pathlib import Path

from accuracy import BERT

import pingxi
from pingxi.data_scripts import everyday, find_corpus
from pingxi.evaluation.scoring import evaluate
from pingxi.inference.model_folders import TRAINING_FILE
from pingxi.labelled import Labelled, from_records, load_labelled
from pingxi.training.calibration import outcomes
from pingxi.training.run import Plan, train

LEFT_OUT, ITS_SOURCE = "car", "bdci2018"
PEOPLES_LABELS = ("lasted:test", "zhijiang2019-makeup:test", "zhijiang2019-laptop:test")


def show_calibration(extractor: pingxi.Extractor) -> None:
    data = load_labelled("everyday:test")
    scores, right = outcomes(extractor.extract(data.texts), data)
    for low, high in pairwise((0, 0.5, 0.6, 0.7, 0.8, 0.85, 0.95, 1.001)):
        if (inside := (low <= scores) & (scores < high)).any():
            figures = f"{inside.sum()} | {scores[inside].mean():.2f} | {right[inside].mean():.2f}"
            print(f"| {low} to {min(high, 1)} | {figures} |")


def show_recall(extractor: pingxi.Extractor, data: Labelled) -> None:
    """Of the labelled targets with their polarity: found exactly, and found overlapping."""
    exact = loose = total = 0
    for answers in zip(extractor.extract(data.texts), data.opinions, strict=True):
        found, expected = (
            {(t["start"], t["end"], o["polarity"]) for o in opinions if (t := o["target"])}
            for opinions in answers
        )
        total, exact = total + len(expected), exact + len(found & expected)
        loose += sum(any(s < b and a < e and p == q for s, e, p in found) for a, b, q in expected)
    print(f"| {data.name} | {total:,} | {100 * exact / total:.1f} | {100 * loose / total:.1f} |")


def by_domain(split: str) -> tuple[Labelled, Labelled]:
    """The left-out domain's reviews, and the others."""
    data, lines = (
        load_labelled(f"everyday:{split}"),
        everyday.stand_off(everyday.LABELS / f"{split}.jsonl"),
    )
    domains = [line["domain"] if split == "written" else line[1] for line in lines]
    own = {text for text, domain in zip(data.texts, domains, strict=True) if domain == LEFT_OUT}
    return data.only(own, LEFT_OUT), data.without(own)


def train_without_the_domain(folder: Path) -> None:
    """The bundled recipe, shortened."""
    with lzma.open(find_corpus("everyday").splits["teacher-labelled"].sources[0].fetch()) as lines:
        passages = [record for record in map(json.loads, lines) if record["source"] != ITS_SOURCE]
    plan = Plan(
        base="small",
        train=[by_domain("train")[1], by_domain("written")[1]],
        teacher_labelled=[from_records("passages", passages)],
        dev=by_domain("dev")[1],
        settings={"embeddings_from": BERT, "epochs": "1.5", "evaluations": "1"},
    )
    train(plan, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--left-out", type=Path, default=Path("runs/no-car"), help="made if missing"
    )
    folder = parser.parse_args().left_out
    bundled = pingxi.load()
    show_calibration(bundled)
    for name in PEOPLES_LABELS:
        show_recall(bundled, load_labelled(name))
    if not (folder / TRAINING_FILE).exists():
        train_without_the_domain(folder)
    cars = [record for split in ("dev", "test") for record in by_domain(split)[0].records]
    for name, extractor in (("bundled", bundled), (f"no {LEFT_OUT} text", pingxi.load(folder))):
        for data in (by_domain("test")[1], from_records(f"{LEFT_OUT}, dev and test", cars)):
            score = evaluate(extractor, data)["scores"]["triplet"]
            print(f"| {name} | {data.name} | {score['gold']:,} | {score['f1']:.1f} |")


if __name__ == "__main__":
    main()
