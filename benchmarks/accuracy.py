"""Train one of the models in model_cards/, score it, and write its result and its card."""

import argparse
import json
import os
import re
import shlex
from pathlib import Path
from typing import Any, NamedTuple

import bundled
from jinja2 import Template

import pingxi
from pingxi import cli
from pingxi.commands.terminal import print_evaluation
from pingxi.evaluation.scoring import evaluate
from pingxi.hub.cards import model_card
from pingxi.inference.model_folders import ONNX_FILE, TRAINING_FILE
from pingxi.labelled import load_labelled

CARDS = Path(__file__).resolve().parents[1] / "model_cards"
BUNDLED = "opinion-wide"
BERT = "google-bert/bert-base-chinese"


class Model(NamedTuple):
    corpus: str
    options: str
    dev: str = "dev"
    tests: tuple[str, ...] = ("test",)
    """Splits of its corpus, or another corpus's as ``name:split``."""
    command: str = "train"
    """In it and in ``options``, ``{runs}`` is the folder of the models that came before."""


_BOUNDARY = f"--recipe boundary --base {BERT} --set epochs=1.5 --set evaluations=1"
_LI = (
    "--recipe char-crf --set position_vectors=false --set pos_vectors=false "
    "--set position_pos_lstm=true --set dictionary=true"
)
_STATIC = "--recipe biregu --set vectors=en_core_web_lg"
_BIREGU = {
    "": _STATIC,
    "-bilstm-crf": f"{_STATIC} --set domain_vectors=false --set regu=false "
    "--set attention=false --set second_layer=false",
    "-roberta": "--recipe biregu --base FacebookAI/roberta-base",
}
_OG_ATT = {
    "": "--recipe og-att",
    "-no-gcn": "--recipe og-att --set gcn=false",
    "-bilstm": "--recipe og-att --set ordered_neurons=false --set gcn=false --set attention=false",
}

_LABELS = "--train wide:written --train everyday:train --train everyday:written"

# The steps on the way to the bundled model that have no card of their own.
_STEPS = {
    "opinion-wide-teacher": Model(
        "wide",
        f"--recipe opinion --base {BERT} --train wide:written --train wide:train {_LABELS} "
        "--set epochs=1.75 --set learning_rate=1e-4 --set frozen_layers=4 "
        "--set encoder_dropout=false --set masked_share=0.03 --set retyped_share=0.04 "
        "--set evaluations=4",
    ),
    "opinion-wide-small-teacher": Model(
        "wide",
        "--base {runs}/opinion-everyday --train wide:written --train everyday:written "
        "--set rehearsal=false --set muon=true --set epochs=3.5 --set learning_rate=2e-3 "
        "--set batch_tokens=4000 --set masked_share=0.05 --set swapped_share=0.1 "
        "--set retyped_share=0.1 --set min_point_count=5 --set evaluations=1 --set base_share=0",
    ),
    "wide-passages.jsonl": Model(
        "wide",
        "--teacher {runs}/opinion-wide-teacher --teacher {runs}/opinion-wide-teacher "
        "--teacher {runs}/opinion-wide-small-teacher",
        command="distill wide:unlabelled",
    ),
}

MODELS = {
    BUNDLED: Model(
        "wide",
        f"--base {{runs}}/opinion-wide-small-teacher {_LABELS} "
        f"{'--train behaviours:written --train behaviours:composed ' * 2}"
        "--teacher-labelled {runs}/wide-passages.jsonl "
        "--teacher-labelled everyday:teacher-labelled "
        "--set rehearsal=false --set muon=true --set batch_tokens=6000 --set min_point_count=15 "
        "--set retyped_share=0.12 --set joined_share=0.15 --set swapped_share=0.1 "
        "--set masked_share=0.04 --set epochs=2.8 --set learning_rate=2.5e-3 "
        "--set evaluations=4 --set base_share=0",
        tests=("test", "everyday:test"),
    ),
    "opinion-everyday": Model(
        "everyday",
        "--recipe opinion --base small --train everyday:written "
        f"--teacher-labelled everyday:teacher-labelled --set embeddings_from={BERT} "
        "--set epochs=14 --set evaluations=14",
    ),
    "opinion-lasted": Model(
        "lasted", f"--recipe opinion --base {BERT} --set epochs=3 --set evaluations=3"
    ),
    "opinion-aste-14res": Model(
        "aste-v2-14res",
        "--recipe opinion --base google-bert/bert-base-uncased "
        "--set epochs=10 --set batch_tokens=384 --set evaluations=5",
    ),
    "token-tagger-laptop": Model(
        "zhijiang2019-laptop",
        f"--recipe token-tagger --base {BERT} --set batch_tokens=384 --set evaluations=3",
    ),
    "boundary-cote": Model("cote-baidu", _BOUNDARY),
    "boundary-cote-no-bigru": Model("cote-baidu", f"{_BOUNDARY} --set bigru=false"),
    "char-crf-cote": Model("cote-baidu", _LI),
    "char-crf-cote-one-target": Model("cote-baidu", f"{_LI} --set one_target=true"),
    "char-crf-bdci": Model("bdci2017", "--recipe char-crf"),
    "char-crf-bdci-no-position": Model(
        "bdci2017", "--recipe char-crf --set position_vectors=false"
    ),
    "char-crf-bdci-no-pos": Model("bdci2017", "--recipe char-crf --set pos_vectors=false"),
    "char-crf-bdci-no-crf": Model("bdci2017", "--recipe char-crf --set crf=false"),
    **{
        f"biregu-{domain}{variant}": Model(f"semeval2014-{domain}", options)
        for domain in ("laptop", "restaurant")
        for variant, options in _BIREGU.items()
    },
    **{
        f"biregu-laptop-no-{name}": Model("semeval2014-laptop", f"{_STATIC} --set {switch}=false")
        for name, switch in {
            "domain": "domain_vectors",
            "regu": "regu",
            "attention": "attention",
        }.items()
    },
    **{
        f"og-att-chnsenticorp{variant}": Model(
            "chnsenticorp", options, "dev-clean", ("test-clean", "test")
        )
        for variant, options in _OG_ATT.items()
    },
    **{
        f"og-att-nlpcc{variant}": Model("nlpcc2014", options)
        for variant, options in _OG_ATT.items()
    },
    "aspect-lexicon-chinese": Model(
        "aichallenger2018", "--recipe aspect-lexicon --set seeds=benchmarks/seeds/chinese-1.txt"
    ),
    "aspect-lexicon-citysearch": Model(
        "citysearch",
        "--recipe aspect-lexicon --set seeds=benchmarks/seeds/english-1.txt "
        "--set vectors=en_core_web_lg",
    ),
}


def card_of(name: str, result: dict[str, Any]) -> str:
    own = CARDS / "notes" / f"{name}.md"
    notes = Template(own.read_text(encoding="utf-8")).render(result) if own.exists() else ""
    shipped = "" if name == BUNDLED else " Its weights are not shipped."
    notes += f"\n\nIn the pingxi repository, `python benchmarks/accuracy.py {name}` makes it."
    notes += shipped
    licence = "apache-2.0" if name == BUNDLED else None
    return model_card(
        name, result["training"], tests=result["tests"], notes=notes.strip(), licence=licence
    )


def trained(name: str, runs: Path) -> str:
    """Train a model unless it is there, after those that its command names. Gives the command."""
    model = (MODELS | _STEPS)[name]
    sets = f"--train {model.corpus}:train --dev {model.corpus}:{model.dev}"
    command = f"{model.command} {sets} {model.options}"
    if not ((runs / name).is_file() or (runs / name / TRAINING_FILE).exists()):
        for earlier in re.findall(r"\{runs\}/(\S+)", command):
            trained(earlier, runs)
        words = [word.format(runs=runs) for word in shlex.split(command)]
        if cli.main([*words, "-o", str(runs / name)]):
            raise SystemExit(1)
    return command


def measure(name: str, folder: Path) -> dict[str, Any]:
    model, command = MODELS[name], trained(name, folder.parent)
    tests = []
    for split in model.tests:
        data = load_labelled(split if ":" in split else f"{model.corpus}:{split}")
        tests.append(evaluate(pingxi.load(folder, runtime="torch"), data))
        if (folder / ONNX_FILE).exists():
            tests.append(evaluate(pingxi.load(folder, runtime="onnx"), data))
            tests[-1]["data"] += " in int8"
    for test in tests:
        print_evaluation(test)
    training = json.loads((folder / TRAINING_FILE).read_bytes())
    result: dict[str, Any] = {
        "command": f"pingxi {command.format(runs='runs')}",
        "training": training,
    }
    result["tests"] = tests
    return result | bundled.measure(pingxi.load(folder)) if name == BUNDLED else result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="with none, only write every card again")
    parser.add_argument("--runs", type=Path, default=Path("runs"), help="where the weights go")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(MODELS):
        parser.error(f"there is no model {min(unknown)}; choose from {', '.join(MODELS)}")
    runs = arguments.runs.resolve()
    os.chdir(CARDS.parent)
    for name in arguments.names or MODELS:
        path = CARDS / "results" / f"{name}.json"
        if arguments.names:
            text = json.dumps(measure(name, runs / name), indent=2, ensure_ascii=False)
            path.write_text(f"{text}\n", encoding="utf-8")
        card = card_of(name, json.loads(path.read_bytes()))
        (CARDS / f"{name}.md").write_text(card, encoding="utf-8")


if __name__ == "__main__":
    main()
