"""Train models of measured_models.py once for each seed, score them, and save the results."""

import argparse
import json
import re
import shlex
from pathlib import Path
from typing import Any

import bundled
import saved
from measured_models import BUNDLED, MODELS, STEPS

import pingxi
from pingxi import cli
from pingxi.evaluation.scoring import Evaluation, evaluate
from pingxi.inference.model_folders import ONNX_FILE, TRAINING_FILE
from pingxi.labelled import load_labelled

# The example of Shao et al.: the same words, in two orders.
CONTRAST_PAIR = {"我不知道这有多好吃": "positive", "我知道这有多不好吃": "negative"}


def trained(name: str, runs: Path, seed: int = 0) -> Path:
    """Train a model unless it is there, after those that its command names."""
    command = (MODELS | STEPS)[name].command
    output = runs / (f"{name}-seed{seed}" if seed else name)
    if not (output.is_file() or (output / TRAINING_FILE).exists()):
        for earlier in re.findall(r"\{runs\}/(\S+)", command):
            trained(earlier, runs)
        words = [word.format(runs=runs) for word in shlex.split(command)]
        if cli.main([*words, "--set", f"seed={seed}", "-o", str(output)]):
            raise SystemExit(1)
    return output


def tested(name: str, folder: Path) -> list[Evaluation]:
    model, tests = MODELS[name], []
    for split in model.tests:
        data = load_labelled(split if ":" in split else f"{model.corpus}:{split}")
        tests.append(evaluate(pingxi.load(folder, runtime="torch"), data))
        if (folder / ONNX_FILE).exists():
            tests.append(evaluate(pingxi.load(folder, runtime="onnx"), data))
            tests[-1]["data"] += " in int8"
    return tests


def tells_apart(folder: Path) -> bool:
    answers: list[Any] = pingxi.load(folder).extract(list(CONTRAST_PAIR))
    return [answer["label"] for answer in answers] == list(CONTRAST_PAIR.values())


def measure(name: str, runs: Path) -> dict[str, Any]:
    folders = [trained(name, runs, seed) for seed in range(MODELS[name].seeds)]
    trainings = [json.loads((folder / TRAINING_FILE).read_bytes()) for folder in folders]
    result = {key: trainings[0][key] for key in ("recipe", "base", "settings")}
    result["runs"] = [
        {"dev_f1": training["dev_f1"], "tests": tested(name, folder)}
        for folder, training in zip(folders, trainings, strict=True)
    ]
    if result["recipe"] == "og-att":
        result["contrast_pair"] = list(map(tells_apart, folders))
    return result | bundled.measure(pingxi.load(folders[0])) if name == BUNDLED else result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=MODELS, metavar="NAME")
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="where the weights go")
    arguments = parser.parse_args()
    for name in arguments.names:
        saved.save(f"models/{name}", measure(name, arguments.runs.resolve()))


if __name__ == "__main__":
    main()
