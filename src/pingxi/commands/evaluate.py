"""Score a model on labelled reviews, by exact match."""

import argparse
import json

from pingxi.commands import DATA_HELP, add_column_argument, add_model_arguments
from pingxi.errors import needs_train_extra
from pingxi.extractor import load


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", required=True, help=DATA_HELP)
    add_column_argument(parser)
    add_model_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")


def run(arguments: argparse.Namespace) -> None:
    with needs_train_extra("evaluating"):
        from pingxi.evaluation import evaluate
        from pingxi.labelled import load_labelled
    from pingxi.tables import print_evaluation

    data = load_labelled(arguments.data, arguments.column)
    result = evaluate(load(arguments.model, runtime=arguments.runtime), data)
    if arguments.json:
        print(json.dumps(result, indent=2))
    else:
        print_evaluation(result)
