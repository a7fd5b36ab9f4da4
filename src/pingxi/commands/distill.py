"""Have teachers label a file of reviews, and train a small model on what they say. It resumes.

With -o FILE.jsonl it only saves their labels, for train --teacher-labelled.
"""

import argparse
import gc

from pingxi.commands import add_training_arguments, training_options
from pingxi.commands.train import add_teacher_labelled_argument, print_outcome
from pingxi.errors import needs_extra
from pingxi.files.writing.output import check_not_input


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("reviews", help="a file of unlabelled reviews, or a corpus as name:split")
    parser.add_argument(
        "--teacher", action="append", required=True, help="a folder or a Hub id; repeatable"
    )
    add_training_arguments(parser)
    add_teacher_labelled_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    with needs_extra("train", "distilling"):
        from pingxi.labelled import load_labelled
        from pingxi.training.distillation import distill, save_labels
        from pingxi.training.run import Plan

    # Records hold no cycles, and by default the collector would rescan millions of them.
    gc.set_threshold(200_000)
    plan = Plan(**training_options(arguments))
    plan = plan.with_data(
        arguments.train,
        arguments.teacher_labelled,
        arguments.dev,
        arguments.column,
        arguments.encoding,
    )
    reviews = load_labelled(arguments.reviews, arguments.column, "text", arguments.encoding)
    output = arguments.output
    if output.suffix == ".jsonl":
        check_not_input(
            output, arguments.reviews, arguments.dev, *arguments.train, *arguments.teacher_labelled
        )
        count = save_labels(plan, reviews, arguments.teacher, output)
        print(f"Saved the teachers' labels of {count:,} reviews in {output}.")
    else:
        print_outcome(distill(plan, reviews, arguments.teacher, output), output)
