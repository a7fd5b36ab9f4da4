"""One module per subcommand, each with ``add_arguments`` and ``run``.

Heavy libraries are imported inside ``run``, so that every command starts fast.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pingxi.files.reading import FORMATS, ReviewFile

DATA_HELP = "a labelled file, or a corpus as name:split"
FILE_HELP = "a review file, or - for standard input"


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="a folder or a Hub id (default: the bundled model)")
    parser.add_argument(
        "--runtime",
        choices=("auto", "onnx", "torch"),
        default="auto",
        help="default: onnx if the model has been exported, else torch",
    )
    parser.add_argument("--lexicon", help="your own categories: a line each, as 价格: 贵 便宜")
    parser.add_argument("--parses", help="for og-att: ready-made parses, CoNLL-U or JSON Lines")
    parser.add_argument("--threads", type=int, help="default: every core that it may use")


def model_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The arguments of ``pingxi.load``."""
    names = ("model", "runtime", "lexicon", "parses", "threads")
    return {name: getattr(arguments, name) for name in names}


def add_column_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--column", action="append", help="a review column; repeatable (default: found by content)"
    )
    parser.add_argument("--encoding", help="such as utf-8, gb18030 or cp950 (default: detected)")


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--format", choices=FORMATS, help="default: by the file's suffix or content"
    )
    add_column_argument(parser)


def review_file(arguments: argparse.Namespace, path: Path | None = None) -> ReviewFile:
    """From the arguments of ``add_file_arguments``, and ``file`` unless ``path`` is given."""
    return ReviewFile(
        path or arguments.file, arguments.format, arguments.column, arguments.encoding
    )


def add_training_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--train", action="append", default=[], metavar="DATA", help=f"{DATA_HELP}; repeatable"
    )
    parser.add_argument("--dev", metavar="DATA", help="default: a tenth of the first set")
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


def training_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The arguments of a training ``Plan``, but for its data."""
    settings = dict(change.partition("=")[::2] for change in arguments.set)
    return {"base": arguments.base, "max_steps": arguments.max_steps, "settings": settings}


@contextmanager
def progress(source: Path, *, shown: bool = True) -> Iterator[Callable[[int], None] | None]:
    """A bar of the bytes read, on a terminal."""
    if not (shown and sys.stderr.isatty()):
        yield None
        return
    from tqdm import tqdm

    size = source.stat().st_size if source.is_file() else None
    with tqdm(total=size, unit="B", unit_scale=True, desc="Reading") as bar:
        yield bar.update
