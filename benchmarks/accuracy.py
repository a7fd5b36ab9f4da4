"""Train one of the models in model_cards/, score it on dev and test, and record the result."""

import argparse
import json
import shlex
from pathlib import Path

import pingxi
from pingxi import cli
from pingxi.evaluation import evaluate
from pingxi.export import export
from pingxi.labelled import load_labelled
from pingxi.tables import print_evaluation
from pingxi.training.run import TRAINING_FILE

RESULTS = Path(__file__).parents[1] / "model_cards" / "results"
BUNDLED = "opinion-everyday"
BERT = "google-bert/bert-base-chinese"
_BOUNDARY = f"--recipe boundary --base {BERT} --set epochs=1.5 --set evaluations=1"
_LI_FEATURES = (
    "--set position_vectors=false --set pos_vectors=false "
    "--set position_pos_lstm=true --set dictionary=true"
)

# Each model's corpus, and its further arguments to pingxi train.
MODELS = {
    BUNDLED: (
        "everyday",
        "--recipe opinion --base small --train everyday:written "
        f"--teacher-labelled everyday:teacher-labelled --set embeddings_from={BERT} "
        "--set epochs=8 --set evaluations=12",
    ),
    "opinion-lasted": (
        "lasted",
        f"--recipe opinion --base {BERT} --set epochs=3 --set evaluations=3",
    ),
    "boundary-cote": ("cote-baidu", _BOUNDARY),
    "boundary-cote-no-bigru": ("cote-baidu", f"{_BOUNDARY} --set bigru=false"),
    "char-crf-cote": ("cote-baidu", f"--recipe char-crf {_LI_FEATURES}"),
    "char-crf-cote-one-target": (
        "cote-baidu",
        f"--recipe char-crf {_LI_FEATURES} --set one_target=true",
    ),
    "char-crf-bdci": ("bdci2017", "--recipe char-crf"),
    "char-crf-bdci-no-position": ("bdci2017", "--recipe char-crf --set position_vectors=false"),
    "char-crf-bdci-no-pos": ("bdci2017", "--recipe char-crf --set pos_vectors=false"),
    "char-crf-bdci-no-crf": ("bdci2017", "--recipe char-crf --set crf=false"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=MODELS)
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="where the weights go")
    arguments = parser.parse_args()
    corpus, options = MODELS[arguments.name]
    folder = arguments.runs / arguments.name

    command = f"train --train {corpus}:train --dev {corpus}:dev {options}"
    if not (folder / TRAINING_FILE).exists() and cli.main(
        [*shlex.split(command), "-o", str(folder)]
    ):
        raise SystemExit(1)
    data = load_labelled(f"{corpus}:test")
    result = {
        "command": f"pingxi {command}",
        "training": json.loads((folder / TRAINING_FILE).read_bytes()),
        "test": evaluate(pingxi.load(folder, runtime="torch"), data),
    }
    if arguments.name == BUNDLED:
        export(folder)
        result["test_on_torch"] = result["test"]
        result["test"] = evaluate(pingxi.load(folder, runtime="onnx"), data)
    print_evaluation(result["test"])
    (RESULTS / f"{arguments.name}.json").write_text(json.dumps(result, indent=2) + "\n")


if __name__ == "__main__":
    main()
