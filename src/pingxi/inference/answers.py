"""A model's answers on rows, which may each have several reviews."""

from collections.abc import Generator, Iterable
from itertools import islice
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from pingxi.files.formats.frames import answer_frame, collected
from pingxi.files.reading import Columns, Reviews, open_reviews
from pingxi.files.rows import Row

if TYPE_CHECKING:
    from pingxi.inference.extractor import Extractor

Runs = Generator[tuple[list[Row], list[Any]], None, None]


def check_language(extractor: "Extractor", reviews: Reviews) -> None:
    if extractor.language:
        extractor.language.check(reviews.name, [row.text for row in reviews.sample])


def answered(extractor: "Extractor", rows: Iterable[Row]) -> Runs:
    """Runs of rows with their answers. Given open ``Reviews``, it checks their language first."""
    if isinstance(rows, Reviews):
        check_language(extractor, rows)

    def answer(chunk: list[Row]) -> list[Any]:
        # A sentiment or a list of aspects is of the whole row.
        if extractor.field != "opinions" or chunk[-1].parts is None:
            return extractor.backend([row.text for row in chunk])
        found = iter(extractor.backend([text for row in chunk for text in row.texts]))
        return [_of_row(row, list(islice(found, len(row.texts)))) for row in chunk]

    return extractor.runs(rows, answer, attrgetter("text"), attrgetter("size"))


def _of_row(row: Row, by_part: list[list[Any]]) -> list[Any]:
    if row.parts is None:
        return by_part[0]
    parts = zip(row.parts, by_part, strict=True)
    return [opinion | {"column": name} for name, opinions in parts for opinion in opinions]


def answered_frame(extractor: "Extractor", frame: Any, column: Columns) -> Any:
    frame = collected(frame)
    with open_reviews(frame, extractor.judge, column=column) as reviews:
        pairs = [pair for run in answered(extractor, reviews) for pair in zip(*run, strict=True)]
    columns = reviews.review_columns
    return answer_frame(
        frame, list(with_first_column(pairs, columns)), extractor.field, len(columns) > 1
    )


def with_first_column(
    pairs: Iterable[tuple[Row, Any]], columns: list[str]
) -> Generator[tuple[Row, Any], None, None]:
    """Rows that were read before a second review column showed must name their column too."""
    for row, answer in pairs:
        if len(columns) > 1 and row.parts is None and isinstance(answer, list):
            answer = [one | {"column": columns[0]} if type(one) is dict else one for one in answer]
        yield row, answer
