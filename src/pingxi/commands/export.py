"""Add an int8 ONNX graph to a model's folder, so that it runs fast and without torch."""

import argparse
from pathlib import Path

from pingxi.errors import needs_extra


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", type=Path, required=True, help="a trained model's folder")


def run(arguments: argparse.Namespace) -> None:
    with needs_extra("train", "exporting"):
        from pingxi.export.graph import export

    print(f"Saved {export(arguments.model)}")
