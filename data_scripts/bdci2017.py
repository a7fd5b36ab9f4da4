"""CCF BDCI 2017: shopping reviews with parallel lists of targets, expressions and polarities."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from pingxi.data_scripts.corpus import (
    NO_LICENCE,
    Corpus,
    Split,
    on_github,
    split_by_hash,
    table_rows,
)
from pingxi.data_scripts.placing import place_pair
from pingxi.modeling.records import Record, opinion_of

_POLARITIES = {"1": "positive", "0": "neutral", "-1": "negative"}
_COLUMNS = ("id", "text", "targets", "expressions", "polarities")


def read_workbook(path: Path) -> Iterator[Record]:
    """Only the rows with labels, which are Zhou and Wang's corpus."""
    import openpyxl

    with closing(openpyxl.load_workbook(path, read_only=True)) as workbook:
        rows = islice(workbook.active.iter_rows(values_only=True), 1, None)
        yield from (record for record in _records(rows) if record["opinions"])


def read_csv(path: Path) -> Iterator[Record]:
    return _records(list(row.values()) for row in table_rows(path, fieldnames=_COLUMNS))


def _records(rows: Iterable[Sequence[Any]]) -> Iterator[Record]:
    for row in rows:
        _, text, *lists = ("" if cell is None else str(cell) for cell in row[: len(_COLUMNS)])
        labels = zip_longest(*(cell.split(";") for cell in lists), fillvalue="")
        taken: set[int] = set()
        opinions = []
        for target, words, polarity in labels:
            if target or words:
                written = None if target in ("NULL", "") else target
                subject, expression = place_pair(text, written, words, taken)
                taken.update(range(expression["start"], expression["end"]))
                opinions.append(opinion_of(subject, expression, _POLARITIES.get(polarity.strip())))
        yield {"text": text, "opinions": opinions}


_workbook = on_github(
    "WeiLai5432/emotional_analyse", "947e98e3fbcd18df49a7e8bf8544b3a96891ac9d", "", "bdci2017"
)("trainfile.xlsx", "bf2b7de435873db012bbc0e83f94cfae811f30fb7a42b913d661d5dfed5e81ea")
_csv = on_github("luffy06/SABT", "7e737e21e0151d8505a0751bf1da9205667d786c", "data", "bdci2017")
_labelled = _csv(
    "trainset_semi_fixed.csv", "3fa37c53eee3ea2cf3786e098120ee0c3e6fa7c91afe6f6736f2b137d184495b"
)
_unlabelled = _csv(
    "test_semi.csv", "7a58a17e13d99104edff6dbae69d31725f13e4ed8ac1fa4e008a468abe821169"
)
_bdci = partial(
    Corpus, credit="CCF BDCI 2017, data of 泰一指尚", licence=NO_LICENCE, has_offsets=False
)

CORPORA = [
    _bdci(name="bdci2017", read=read_workbook, splits=split_by_hash(_workbook)),
    _bdci(
        name="bdci2017-semi",
        read=read_csv,
        splits=split_by_hash(_labelled) | {"unlabelled": Split((_unlabelled,))},
    ),
]
