"""Train a model. Repeat the command to resume a run that was killed."""

import argparse
from pathlib import Path

from pingxi.commands import DATA_HELP, add_column_argument
from pingxi.errors import needs_train_extra
from pingxi.recipes import recipe_names


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--recipe", choices=recipe_names(), default="opinion")
    parser.add_argument(
        "--train", action="append", required=True, metavar="DATA", help=f"{DATA_HELP}; repeatable"
    )
    parser.add_argument("--dev", metavar="DATA", help="default: a tenth of the first --train")
    parser.add_argument(
        "--teacher-labelled",
        action="append",
        default=[],
        metavar="DATA",
        help="records labelled by another model, whose scores become soft labels; repeatable",
    )
    add_column_argument(parser)
    parser.add_argument("--base", help="the model or encoder to start from, or 'small'")
    parser.add_argument("--max-steps", type=int, default=0, help="train for this many batches")
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="change a recipe's setting, such as epochs=5; repeatable",
    )
    parser.add_argument("-o", "--output", type=Path, required=True, help="a new folder")


def run(arguments: argparse.Namespace) -> None:
    with needs_train_extra("training"):
        from pingxi.training.run import train

    dev_f1 = train(
        arguments.recipe,
        arguments.train,
        arguments.output,
        dev=arguments.dev,
        teacher_labelled=arguments.teacher_labelled,
        column=arguments.column,
        base=arguments.base,
        max_steps=arguments.max_steps,
        settings=dict(change.partition("=")[::2] for change in arguments.set),
    )
    print(f"Saved {arguments.output}, with dev F1 {dev_f1:.2f}")
