"""Have your own LLM label reviews, for training."""

import argparse
import json
from pathlib import Path
from typing import Any

from pingxi.commands import FILE_HELP, add_file_arguments, review_file
from pingxi.errors import PingxiError, needs_extra

_FORMATS = ("xlsx", "csv", "jsonl")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, help=FILE_HELP)
    add_file_arguments(parser)
    add(
        "--llm",
        required=True,
        metavar="URL",
        help="the OpenAI-compatible address to send the reviews to; its key goes in PINGXI_LLM_KEY",
    )
    add("--llm-model", required=True, metavar="NAME", help="the model's name at that address")
    add(
        "--llm-option",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a field for each request, such as enable_thinking=false; repeatable",
    )
    add(
        "--categories", type=Path, metavar="FILE", help="your own: a line each, as 口味: 咸淡、口感"
    )
    add("--instructions", type=Path, metavar="FILE", help="your own rules, added to the prompt")
    add("--sample", type=int, metavar="N", help="label only N reviews, drawn at random")
    add("--concurrency", type=int, default=4, metavar="N", help="requests at once (default: 4)")
    add("--requests-per-minute", type=float, metavar="N", help="default: no limit of our own")
    add("--dry-run", action="store_true", help="show the prompt and the count, and send nothing")
    add("-o", "--output", type=Path, required=True, help="a new file")
    add(
        "--to",
        choices=(*_FORMATS, "label-studio", "doccano"),
        help="a format, or tasks for a labelling tool (default: by -o's suffix)",
    )


def run(arguments: argparse.Namespace) -> None:
    with needs_extra("label", "labelling with an LLM"):
        from pingxi.labelling.llm_client import Service
        from pingxi.labelling.llm_labels import label_file, reviews_to_label
        from pingxi.labelling.llm_prompt import build_prompt

    output, sample = arguments.output, arguments.sample
    written_as = arguments.to or output.suffix.lower().lstrip(".")
    if not output.suffix or not (arguments.to or written_as in _FORMATS):
        raise PingxiError(
            f"name the output .{', .'.join(_FORMATS)}, or .json with --to label-studio"
        )
    if sample is not None and sample < 1:
        raise PingxiError("--sample must be 1 or more")
    options = dict(map(_option, arguments.llm_option))
    limits = arguments.concurrency, arguments.requests_per_minute
    service = Service(arguments.llm, arguments.llm_model, options, *limits)
    prompt = build_prompt(arguments.categories, arguments.instructions)
    if not arguments.dry_run:
        label_file(review_file(arguments), output, written_as, service, prompt, sample)
        return
    count = len(reviews_to_label(review_file(arguments), sample))
    print(f"{prompt.text}\n\nWould send that to {service.host} with each of {count:,} reviews.")


def _option(given: str) -> tuple[str, Any]:
    """The value is JSON, or else a string."""
    name, equals, value = given.partition("=")
    if not (name and equals):
        raise PingxiError("write --llm-option as NAME=VALUE, such as temperature=0.6")
    try:
        return name, json.loads(value)
    except ValueError:
        return name, value
