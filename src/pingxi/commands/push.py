"""Publish a model, a labelled dataset or a Space on the Hub, privately unless you say otherwise."""

import argparse

from pingxi.commands import add_column_argument
from pingxi.errors import PingxiError, needs_extra


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("repository", help="where to publish, as owner/name")
    parser.add_argument("--model", help="a trained model's folder")
    parser.add_argument(
        "--dataset",
        action="append",
        metavar="[SPLIT=]DATA",
        help="labelled reviews to publish instead, with their text; repeatable",
    )
    parser.add_argument("--field", choices=("opinions", "sentiment", "aspects"), default="opinions")
    add_column_argument(parser)
    parser.add_argument(
        "--space", action="store_true", help="publish the page of pingxi serve, for --model or ours"
    )
    parser.add_argument("--public", action="store_true", help="let everyone see it")
    parser.add_argument("--dry-run", action="store_true", help="list the files, and send nothing")


def run(arguments: argparse.Namespace) -> None:
    from pingxi.hub import contents
    from pingxi.hub.pushing import check_name, push

    repository = arguments.repository
    check_name(repository)
    if arguments.dataset and (arguments.model or arguments.space):
        raise PingxiError(
            "a dataset goes to a repository of its own: leave out --model and --space"
        )
    if arguments.dataset:
        with needs_extra("train", "pushing a dataset"):
            upload = contents.dataset(
                arguments.dataset, repository, arguments.column, arguments.field
            )
    elif arguments.space:
        upload = contents.space(arguments.model)
    elif arguments.model:
        upload = contents.model(arguments.model, repository)
    else:
        raise PingxiError("say what to publish: --model FOLDER, --dataset DATA or --space")

    seen_by = "public" if arguments.public else "private"
    if arguments.dry_run:
        print(f"Would push to the {seen_by} {upload.kind} {repository}:")
        for name, content in sorted(upload.files.items()):
            size = len(content) if isinstance(content, bytes) else content.stat().st_size
            print(f"{size:>13,}  {name}")
    else:
        print(f"Pushed {push(upload, repository, public=arguments.public)} ({seen_by})")
