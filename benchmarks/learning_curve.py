"""Fine-tune the bundled model by its defaults on a few Zhijiang make-up reviews."""

import argparse
import random
import tempfile
from pathlib import Path

from saved import save
from timing import command_cost, processor

import pingxi
from pingxi.evaluation.scoring import evaluate
from pingxi.files.writing.output import json_line
from pingxi.labelled import load_labelled
from pingxi.modeling.records import Record, is_placed

CORPUS = "zhijiang2019-makeup"


def _placed(record: Record) -> Record:
    """A few of the corpus's labels are not in their text, which a user's file may not have."""
    return record | {"opinions": list(filter(is_placed, record["opinions"]))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[0, 50, 200, 500])
    parser.add_argument("--samples", type=int, default=2, help="random draws of each size")
    parser.add_argument("--split", default="test", help="dev, while choosing settings")
    arguments, options = parser.parse_known_args()
    records, scored = (
        load_labelled(f"{CORPUS}:train").records,
        load_labelled(f"{CORPUS}:{arguments.split}"),
    )
    rows = []
    for size in arguments.sizes:
        cells, seconds = [], 0.0
        for seed in range(arguments.samples if size else 1):
            with tempfile.TemporaryDirectory() as name:
                data, model = Path(name) / "labels.jsonl", Path(name) / "model"
                chosen = random.Random(seed).sample(range(len(records)), size)
                data.write_bytes(b"".join(json_line(_placed(records[index])) for index in chosen))
                if size:
                    cost = command_cost("train", "--train", data, *options, "-o", model)
                    seconds = max(seconds, cost.seconds)
                scores = evaluate(pingxi.load(model if size else None), scored)["scores"]
            cells.append((scores["triplet"]["f1"], scores["triplet_category"]["f1"]))
        triplet, category = zip(*cells, strict=True)
        rows.append({"reviews": size, "triplet": triplet, "category": category, "seconds": seconds})
    result = {"processor": processor(), "rows": rows}
    save("learning_curve", result, publish=arguments.split == "test" and not options)


if __name__ == "__main__":
    main()
