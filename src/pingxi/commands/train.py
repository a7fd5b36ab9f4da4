"""Train a model. Repeat the command to resume a run that was killed."""

import argparse
from pathlib import Path
from typing import Any

from pingxi.commands import add_training_arguments, training_options
from pingxi.errors import PingxiError, needs_extra
from pingxi.inference.model_folders import ERRORS_FILE
from pingxi.training.recipes import recipe_names


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--recipe", choices=recipe_names(), default="opinion")
    add_training_arguments(parser)
    add_teacher_labelled_argument(parser)
    parser.add_argument("--folds", type=int, help="cross-validate the first --train in this many")


def add_teacher_labelled_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--teacher-labelled",
        action="append",
        default=[],
        metavar="DATA",
        help="records labelled by another model, whose scores become soft labels; repeatable",
    )


def run(arguments: argparse.Namespace) -> None:
    if not arguments.train:
        raise PingxiError("give the labelled reviews with --train")
    with needs_extra("train", "training"):
        from pingxi.training.folds import cross_validate
        from pingxi.training.run import Plan, check_output, train

    if arguments.folds is None:
        check_output(arguments.output)
    plan = Plan(recipe=arguments.recipe, **training_options(arguments)).with_data(
        arguments.train,
        arguments.teacher_labelled,
        arguments.dev,
        arguments.column,
        arguments.encoding,
    )
    if arguments.folds is None:
        print_outcome(train(plan, arguments.output), arguments.output)
    elif summary := cross_validate(plan, arguments.output, arguments.folds):
        figures = f"F1 {summary['mean_f1']:.2f} ± {summary['deviation']:.2f}"
        print(f"Saved {arguments.output / 'folds.json'}, with {figures} over the folds")


def print_outcome(training: dict[str, Any], output: Path) -> None:
    if not training:
        return
    print(f"Saved {output}.", *training["remarks"], sep="\n")
    if "dev" in training:
        print(f"Its errors on dev are listed in {output / ERRORS_FILE}.")
