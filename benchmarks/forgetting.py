"""What fine-tuning by the defaults gains in a new trade, and what it loses on everyday reviews."""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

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


def figures(extractor: pingxi.Extractor, data: Labelled) -> str:
    scores = evaluate(extractor, data)["scores"]
    return " / ".join(f"{scores[level]['f1']:.1f}" for level in _LEVELS if level in scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", default="test", help="dev, while choosing settings")
    elsewhere, bundled = load_labelled(f"everyday:{parser.parse_args().split}"), pingxi.load()
    rows = [f"| none | | | {figures(bundled, elsewhere)} |"]
    for name, (labels, held_out) in trades().items():
        with tempfile.TemporaryDirectory() as folder:
            tuned = pingxi.train(labels, Path(folder, "model"))
            cells = figures(bundled, held_out), figures(tuned, held_out), figures(tuned, elsewhere)
        rows.append(f"| {name} | {' | '.join(cells)} |")
    print(*rows, sep="\n")


if __name__ == "__main__":
    main()
