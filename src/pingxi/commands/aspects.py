"""Propose the main aspects of unlabelled reviews, or grow a lexicon of them from seed words."""

import argparse
from pathlib import Path

from pingxi.commands import FILE_HELP, add_file_arguments, review_file
from pingxi.errors import PingxiError, needs_extra
from pingxi.files.reading import read_lexicon
from pingxi.files.streams import STANDARD_STREAM
from pingxi.files.writing.output import check_not_input, open_output
from pingxi.inference.loading import judge


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help=FILE_HELP)
    add_file_arguments(parser)
    parser.add_argument("--top", type=int, default=30, help="how many aspects to propose")
    parser.add_argument("--seeds", type=Path, help="a few words per aspect, as 价格: 贵 便宜")
    parser.add_argument(
        "--labelled", type=Path, help="reviews with an aspects column, to validate on and to seed"
    )
    parser.add_argument("--vectors", default="", help="word2vec or GloVe vectors, or a spaCy model")
    parser.add_argument(
        "-o", "--output", type=Path, help="the lexicon to write (default: print it)"
    )


def run(arguments: argparse.Namespace) -> None:
    with needs_extra("train", "finding aspects"):
        from pingxi.training.lexicons.growth import GrowthSettings, grow
        from pingxi.training.lexicons.seeds import propose, seeds_from_sample
    from pingxi.commands.terminal import print_table
    from pingxi.labelling.user_labels import read_labelled

    output = arguments.output or STANDARD_STREAM
    check_not_input(output, arguments.file, arguments.seeds, arguments.labelled)
    with review_file(arguments).open(judge) as rows:
        texts = [text for row in rows for text in row.texts if text or not row.parts]
    sample = None
    if arguments.labelled:
        records = read_labelled(arguments.labelled, arguments.column, "aspects", arguments.encoding)
        sample = [(record["text"], record.get("aspects") or []) for record in records]
        if not any(aspects for _, aspects in sample):
            raise PingxiError(f"{arguments.labelled} has no labels: add a column named aspects")

    if arguments.seeds or sample:
        seeds = (
            read_lexicon(arguments.seeds) if arguments.seeds else seeds_from_sample(sample or [])
        )
        text = str(grow(seeds, texts, sample, GrowthSettings(vectors=arguments.vectors)).lexicon)
    else:
        proposed = propose(texts, arguments.top)
        text = "".join(f"{word}: {word}\n" for word, _, _ in proposed)
        if arguments.output is None:
            figures = ((word, f"{weight:.1f}", f"{n:,}") for word, weight, n in proposed)
            print_table(("word", "TF-IDF", "reviews"), figures)
            return
    with open_output(output) as file:
        file.write(text.encode())
