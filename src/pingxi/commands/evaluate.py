"""Score a model on labelled reviews, by exact match."""

import argparse
import json
from pathlib import Path

from pingxi.commands import DATA_HELP, add_column_argument, add_model_arguments, model_options
from pingxi.errors import needs_extra
from pingxi.files.finding.clues import SAMPLE_ROWS
from pingxi.files.writing.output import check_not_input
from pingxi.inference.loading import load


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", required=True, help=DATA_HELP)
    add_column_argument(parser)
    add_model_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    parser.add_argument("--errors", type=Path, metavar="CSV", help="list what it got wrong")


def run(arguments: argparse.Namespace) -> None:
    with needs_extra("train", "evaluating"):
        from pingxi.evaluation.error_lists import write_errors
        from pingxi.evaluation.scoring import score
        from pingxi.labelled import load_labelled
    from pingxi.commands.terminal import print_evaluation

    if arguments.errors:
        check_not_input(arguments.errors, arguments.data)
    extractor = load(**model_options(arguments))
    data = load_labelled(arguments.data, arguments.column, extractor.field, arguments.encoding)
    if extractor.language and not data.corpus:
        extractor.language.check(arguments.data, data.texts[:SAMPLE_ROWS])
    scored = extractor.extract(data.texts), data, extractor.field, extractor.labels
    result = score(*scored, extractor.opinion_parts)
    if arguments.errors:
        write_errors(arguments.errors, *scored)
    if arguments.json:
        print(json.dumps(result, indent=2))
    else:
        print_evaluation(result)
