"""Results as tables for a terminal."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from pingxi.modeling.records import Opinion, Span

if TYPE_CHECKING:
    from pingxi.evaluation.scoring import Evaluation

_NOTHING = "-"


def print_answer(field: str, answer: Any) -> None:
    if field == "opinions":
        print_opinions(answer)
    elif not answer:
        print(f"No {field} found.")
    elif field == "sentiment":
        print_table((field, "score"), [(answer["label"], f"{answer['score']:.2f}")])
    else:
        print_table((field,), [(aspect,) for aspect in answer])


def print_opinions(opinions: Sequence[Opinion]) -> None:
    if not opinions:
        print("No opinions found.")
        return
    rows = (
        (
            _words(opinion["target"]),
            _words(opinion["expression"]),
            opinion["polarity"] or _NOTHING,
            opinion["category"] or _NOTHING,
            opinion["point"] or _NOTHING,
            _NOTHING if opinion["score"] is None else f"{opinion['score']:.2f}",
        )
        for opinion in opinions
    )
    print_table(("target", "expression", "polarity", "category", "point", "score"), rows)


def print_evaluation(result: "Evaluation") -> None:
    matched = f", matched by {result['match']}" if "match" in result else ""
    print(f"{result['data']}: {result['reviews']:,} reviews{matched}")
    if unplaced := result.get("unplaced_labels"):
        print(f"{unplaced:,} labels are not in their text, and count as misses")
    rows = (
        (level, f"{s['precision']:.2f}", f"{s['recall']:.2f}", f"{s['f1']:.2f}", f"{s['gold']:,}")
        for level, s in result["scores"].items()
    )
    print_table(("level" if matched else "label", "precision", "recall", "F1", "labels"), rows)
    if "macro_f1" in result:
        print(f"Macro F1 {result['macro_f1']:.2f}; accuracy {result['accuracy']:.2f}")
    if single := result.get("single_target"):
        print(
            f"Exact match {single['exact_match']:.2f}; Wang and Chen's F1 {single['paper_f1']:.2f}"
        )


def _words(span: Span | None) -> str:
    return span["text"] if span else _NOTHING


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(*(Column(h, overflow="fold") for h in headings), box=box.SIMPLE_HEAD)
    table.show_edge = False
    for row in rows:
        # A review must reach the terminal as text: no markup, and no control sequences.
        table.add_row(*(Text("".join(c if c.isprintable() else " " for c in cell)) for cell in row))
    Console().print(table)
