"""What fine-tuning by the defaults gains in a new trade, and what it loses in the other domains."""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

from saved import save

import pingxi
from pingxi.data_scripts import find_corpus
from pingxi.evaluation.scoring import evaluate
from pingxi.labelled import Labelled, load_labelled

EXAMPLES = Path(__file__).parents[1] / "examples"
TRAINING_REVIEWS = 150
_LEVELS = ("triplet", "triplet_category", "point")


def trades() -> dict[str, tuple[Any, Labelled]]:
    """Each trade's labels to train on, and its held-out ones. The model has seen neither."""
    lines = find_corpus("wide").splits["dev"].sources[0].fetch().read_bytes().splitlines()
    tablets = [
        {"text": record["text"], "opinions": record["opinions"]}
        for record in map(json.loads, lines)
        if record["domain"] == "learning_tablet"
    ]
    held_out = load_labelled(EXAMPLES / "tackle-held-out.csv")
    return {
        "learning tablets": (tablets[:TRAINING_REVIEWS], load_labelled(tablets[TRAINING_REVIEWS:])),
        "fishing tackle": (EXAMPLES / "tackle-labels.csv", held_out),
    }


def figures(extractor: pingxi.Extractor, data: Labelled) -> list[float]:
    scores = evaluate(extractor, data)["scores"]
    return [scores[level]["f1"] for level in _LEVELS if level in scores]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", default="test", help="dev, while choosing settings")
    split = parser.parse_args().split
    others = {name: load_labelled(name) for name in (f"everyday:{split}", f"wide:{split}")}
    bundled = pingxi.load()
    rows = {}
    for name, (labels, held_out) in trades().items():
        with tempfile.TemporaryDirectory() as folder:
            tuned = pingxi.train(labels, Path(folder, "model"))
            rows[name] = {
                "reviews": len(load_labelled(labels).texts),
                "before": figures(bundled, held_out),
                "after": figures(tuned, held_out),
                "elsewhere": {other: figures(tuned, data) for other, data in others.items()},
            }
    elsewhere = {other: figures(bundled, data) for other, data in others.items()}
    result = {"elsewhere": elsewhere, "trades": rows}
    save("forgetting", result, publish=split == "test")


if __name__ == "__main__":
    main()
