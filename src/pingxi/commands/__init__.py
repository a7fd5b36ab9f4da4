"""One module per subcommand, each with ``add_arguments`` and ``run``.

Heavy libraries are imported inside ``run``, so that every command starts fast.
"""

import argparse

DATA_HELP = "a JSON Lines file of records, or a corpus as name:split"


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", help="a folder or a Hub id (default: the bundled model)")
    parser.add_argument(
        "--runtime",
        choices=("auto", "onnx", "torch"),
        default="auto",
        help="default: onnx if the model has been exported, else torch",
    )


def add_column_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--column", help="the review's column (default: found by its usual names)")
