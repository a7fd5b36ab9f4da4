"""Write pre-labelled tasks for a labelling tool."""

import heapq
import logging
from collections.abc import Iterable, Iterator
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Any

from pingxi.errors import PingxiError
from pingxi.files.output import check_not_input, json_line, open_output
from pingxi.files.reading import ReviewFile
from pingxi.files.rows import Row
from pingxi.files.streams import STANDARD_STREAM
from pingxi.inference.extractor import Extractor
from pingxi.inference.loading import load
from pingxi.labelling import doccano, label_studio
from pingxi.modeling.records import Opinion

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
    with source.open() as rows, open_output(output) as file:
        tasks: Iterable[tuple[str, list[Opinion], float]] = _judged(extractor, _distinct(rows))
        if least_certain:
            tasks = heapq.nsmallest(least_certain, tasks, key=itemgetter(2))
        if tool == "doccano":
            file.writelines(json_line(doccano.to_task(*task)) for task in tasks)
            return
        lines = (json_line(label_studio.to_task(*task)) for task in tasks)
        file.write(b"[" + next(lines, b""))
        file.writelines(b"," + line for line in lines)
        file.write(b"]\n")
    config = label_studio.labelling_config(extractor.labels)
    if output == STANDARD_STREAM:
        logger.info("The labelling config:\n%s", config)
        return
    path = output.with_name(f"{output.stem}.config.xml")
    with open_output(path) as file:
        file.write(config.encode())
    logger.info("Paste %s into the project's Labeling Interface, then import %s", path, output)


def _distinct(rows: Iterable[Row]) -> Iterator[Row]:
    seen = set()
    for row in rows:
        if row.text.strip() and row.text not in seen:
            seen.add(row.text)
            yield row


def _judged(
    extractor: Extractor, rows: Iterable[Row]
) -> Iterator[tuple[str, list[Opinion], float]]:
    """Each review, its opinions, and its certainty: 0 if one is as likely wrong as right."""
    for run in extractor.stream(rows, attrgetter("text")):
        for row, found in zip(*run, strict=True):
            certainty = min((abs(2 * opinion["score"] - 1) for opinion in found), default=1.0)
            kept = [opinion for opinion in found if opinion["score"] >= (extractor.threshold or 0)]
            yield row.text, kept, round(certainty, 3)
