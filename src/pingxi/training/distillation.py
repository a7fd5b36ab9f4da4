"""Train a student on the averaged opinions of some teachers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from pingxi.errors import PingxiError
from pingxi.files.writing.output import json_line, open_output
from pingxi.inference.journal import Journal, open_journal
from pingxi.inference.loading import load
from pingxi.labelled import Labelled, from_records
from pingxi.modeling.records import Opinion, opinion_of, reading_order, spans_in
from pingxi.training.bases import public_name
from pingxi.training.run import Plan, check_output, train
from pingxi.training.schemes import UNNAMED

_TEACHER_FLOOR = 0.1
_POINT_FLOOR = 0.2  # lower than a teacher's own, since the student will have doubts of its own
_KEPT_FLOOR = 0.2
_CHUNK_REVIEWS = 512  # a minute of a BERT's work on a CPU, which is the most that a kill loses


def distill(plan: Plan, reviews: Labelled, teachers: Sequence[str], output: Path) -> dict[str, Any]:
    """The teachers' answers are kept beside ``output`` until the student is saved."""
    check_output(output)
    with open_journal(output.resolve()) as journal:
        records = _taught(plan, reviews, teachers, journal)
        name = f"{reviews.name}, by {' and '.join(map(public_name, dict.fromkeys(teachers)))}"
        taught = replace(from_records(name, records), corpus=reviews.corpus)
        return train(replace(plan, teacher_labelled=[taught, *plan.teacher_labelled]), output)


def save_labels(plan: Plan, reviews: Labelled, teachers: Sequence[str], output: Path) -> int:
    """Only the teachers' part, so that several students can learn from it. Gives the count."""
    with open_journal(output) as journal, open_output(output) as file:
        records = _taught(plan, reviews, teachers, journal)
        file.writelines(map(json_line, records))
    return len(records)


def _taught(plan: Plan, reviews: Labelled, teachers: Sequence[str], journal: Journal) -> list[Any]:
    labelled = plan.labelled_texts()
    texts = [text for text in dict.fromkeys(reviews.texts) if text.strip() and text not in labelled]
    # A teacher that is named twice counts twice, and is asked once.
    by_teacher = {name: _answers(name, texts, journal) for name in dict.fromkeys(teachers)}
    records: list[Any] = [
        {"text": text, "opinions": average(opinions)}
        for text, *opinions in zip(texts, *(by_teacher[name] for name in teachers), strict=True)
    ]
    _mark_unnamed([opinion for record in records for opinion in record["opinions"]])
    return records


def _mark_unnamed(opinions: list[Opinion]) -> None:
    """Where teachers that know points name none, the student learns to name none."""
    if any(opinion["point"] for opinion in opinions):
        for opinion in opinions:
            opinion["point"] = opinion["point"] or UNNAMED


def _answers(teacher: str, texts: list[str], journal: Journal) -> list[list[Opinion]]:
    extractor = journal.remembering(
        load(teacher, threshold=_TEACHER_FLOOR, point_threshold=_POINT_FLOOR)
    )
    if extractor.field != "opinions":
        raise PingxiError(f"the teacher {teacher} gives {extractor.field}, not opinions")
    answers: list[list[Opinion]] = []
    for start in tqdm(range(0, len(texts), _CHUNK_REVIEWS), desc=f"Labelling by {teacher}"):
        chunk = extractor.extract(texts[start : start + _CHUNK_REVIEWS])
        if any(not (o["expression"] and o["polarity"]) for opinions in chunk for o in opinions):
            raise PingxiError(f"the teacher {teacher} does not give expressions with a polarity")
        answers += chunk
    return answers


def average(by_teacher: Sequence[list[Opinion]]) -> list[Opinion]:
    """A pair's score is its mean over all teachers. Its classes go by their summed scores."""
    votes: dict[Any, list[Opinion]] = defaultdict(list)
    for opinion in (opinion for opinions in by_teacher for opinion in opinions):
        votes[tuple((span["start"], span["end"]) for span in spans_in(opinion))].append(opinion)
    merged = []
    for alike in votes.values():
        score = round(sum(opinion["score"] or 0 for opinion in alike) / len(by_teacher), 3)
        if score >= _KEPT_FLOOR:
            polarity, category = _winner(alike, "polarity"), _winner(alike, "category")
            point = _winner([own for own in alike if own["polarity"] == polarity], "point")
            spans = alike[0]["target"], alike[0]["expression"]
            merged.append(opinion_of(*spans, polarity, category, score, point))
    return sorted(merged, key=reading_order)


def _winner(opinions: list[Any], field: str) -> str | None:
    totals: dict[str, float] = defaultdict(float)
    for opinion in opinions:
        if opinion[field]:
            totals[opinion[field]] += opinion["score"]
    return max(totals, key=totals.__getitem__, default=None)
