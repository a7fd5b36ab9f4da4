"""The ``pingxi`` command."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence

from pingxi.commands import (
    aspects,
    distill,
    evaluate,
    export,
    extract,
    label,
    push,
    report,
    serve,
    train,
)
from pingxi.errors import PingxiError


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="pingxi", description="Opinions in Chinese reviews.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in (extract, report, label, train, evaluate, distill, export, aspects, serve, push):
        name = command.__name__.rpartition(".")[2]
        subparser = commands.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A Western console lacks Chinese, and one in Taiwan lacks Simplified characters.
            stream.reconfigure(errors="backslashreplace")
    arguments = build_parser().parse_args(argv)
    logging.basicConfig(format="%(message)s")
    logging.getLogger("pingxi").setLevel(logging.INFO)
    if not sys.stderr.isatty():
        for library in ("HUB", "DATASETS"):
            os.environ.setdefault(f"HF_{library}_DISABLE_PROGRESS_BARS", "1")
    try:
        arguments.run(arguments)
    except BrokenPipeError:
        # The reader, such as head, has had enough. Python must not flush to it at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except MemoryError:
        print("pingxi: out of memory; split the input into smaller files", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except (PingxiError, OSError) as error:
        name = getattr(error, "filename", None)
        cause = f"{name}: {error.strerror}" if name and isinstance(error, OSError) else error
        print(f"pingxi: {cause}", file=sys.stderr)
        return 1
    return 0
