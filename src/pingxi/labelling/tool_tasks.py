"""Write pre-labelled tasks for a labelling tool."""

import heapq
import logging
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

from pingxi.errors import PingxiError
from pingxi.files.reading import ReviewFile
from pingxi.files.rows import Row
from pingxi.files.streams import STANDARD_STREAM
from pingxi.files.writing.output import check_not_input, json_line, open_output
from pingxi.inference.answers import check_language
from pingxi.inference.extractor import Extractor
from pingxi.inference.loading import load
from pingxi.labelling import doccano, label_studio
from pingxi.modeling.records import Opinion

Task = tuple[str, list[Opinion], float | None]
"""A review, its opinions, and the model's certainty if it has one."""

_DOUBT_FLOOR = 0.1  # an opinion that was nearly found shows doubt too

logger = logging.getLogger(__name__)


def write_tasks(
    source: ReviewFile, output: Path, tool: str, options: dict[str, Any], least_certain: int | None
) -> None:
    """One task per distinct review. ``options`` are those of ``pingxi.load``."""
    check_not_input(output, source.path)
    extractor = load(**options, threshold=_DOUBT_FLOOR)
    if extractor.field != "opinions":
        raise PingxiError(
            f"tasks are for labelling opinions, and this model gives {extractor.field}"
        )
    if least_certain is not None and least_certain < 1:
        raise PingxiError("--least-certain must be 1 or more")
    with source.open(extractor.judge) as reviews:
        check_language(extractor, reviews)
        tasks: Iterable[Task] = _judged(extractor, distinct_texts(reviews))
        if least_certain:
            tasks = heapq.nsmallest(least_certain, tasks, key=itemgetter(2))
        save_tasks(tasks, output, tool, extractor.labels)


def save_tasks(tasks: Iterable[Task], output: Path, tool: str, categories: Sequence[str]) -> None:
    with open_output(output) as file:
        if tool == "doccano":
            file.writelines(json_line(doccano.to_task(*task)) for task in tasks)
            return
        lines = (json_line(label_studio.to_task(*task)) for task in tasks)
        file.write(b"[" + next(lines, b""))
        file.writelines(b"," + line for line in lines)
        file.write(b"]\n")
    config = label_studio.labelling_config(categories)
    if output == STANDARD_STREAM:
        logger.info("The labelling config:\n%s", config)
        return
    path = output.with_name(f"{output.stem}.config.xml")
    with open_output(path) as file:
        file.write(config.encode())
    logger.info("Paste %s into the project's Labeling Interface, then import %s", path, output)


def distinct_texts(rows: Iterable[Row]) -> Iterator[str]:
    seen = set()
    for text in (text for row in rows for text in row.texts):
        if text.strip() and text not in seen:
            seen.add(text)
            yield text


def _judged(extractor: Extractor, texts: Iterable[str]) -> Iterator[Task]:
    """A review's certainty is 0 if one of its opinions is as likely wrong as right."""
    for run in extractor.stream(texts, str):
        for text, found in zip(*run, strict=True):
            certainty = min((abs(2 * opinion["score"] - 1) for opinion in found), default=1.0)
            kept = [opinion for opinion in found if opinion["score"] >= (extractor.threshold or 0)]
            yield text, kept, round(certainty, 3)
