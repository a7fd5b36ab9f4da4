"""Count a file, a frame or some records, finding their opinions unless they already hold them."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from pingxi.errors import PingxiError
from pingxi.files.finding.columns import flattened, header_of
from pingxi.files.finding.dates import date_column
from pingxi.files.finding.stars import star_column
from pingxi.files.reading import Columns, Reviews, open_reviews, read_lexicon
from pingxi.files.rows import Row, named_column
from pingxi.inference.answers import answered
from pingxi.inference.extractor import Extractor
from pingxi.inference.loading import bundled, lexicon_of, load
from pingxi.labelling.held_opinions import Held, held_opinions
from pingxi.report.copies import Identity
from pingxi.report.ledger import Ledger, NoReviewsError, SideColumns
from pingxi.report.summary import summary_of
from pingxi.report.tally import Tally


def summarize(
    reviews: Any,
    *,
    column: Columns = None,
    by: str | None = None,
    date: str | None = None,
    stars: str | None = None,
    groups: str | Path | None = None,
    lexicon: str | Path | None = None,
    model: str | Path | Extractor | None = None,
    file_format: str | None = None,
    encoding: str | None = None,
) -> dict[str, Any]:
    """What ``pingxi report`` shows, from a file's path, a frame, or some texts or records.

    Opinions that the reviews already hold are used as they are, unless ``model`` is given.
    ``date`` and ``stars`` are found by their content; an empty name leaves them out.
    """
    own = cache(lambda: model if isinstance(model, Extractor) else load(model))
    extractor = bundled if model is None else own
    wanted, afresh = SideColumns(by, date, stars), model is not None
    with (
        open_reviews(
            reviews,
            lambda texts: extractor().judge(texts),
            column=column,
            file_format=file_format,
            encoding=encoding,
        ) as opened,
        tallied(opened, wanted, extractor, groups, lexicon, afresh=afresh) as tally,
    ):
        return summary_of(tally)


@contextmanager
def tallied(
    reviews: Reviews,
    wanted: SideColumns,
    extractor: Callable[[], Extractor],
    groups: str | Path | None = None,
    lexicon: str | Path | None = None,
    *,
    afresh: bool,
    on_review: Callable[[], None] | None = None,
) -> Iterator[Tally]:
    """Opinions that the reviews hold are used, unless they are to be found ``afresh``.

    Inside the block, the tally can quote its reviews, from a file that has no name on disk.
    """
    own_groups = read_lexicon(groups) if groups else None
    own_categories = lexicon_of(lexicon) if lexicon else None
    sample, held = own_rows(reviews)
    if not sample:
        raise NoReviewsError
    columns = side_columns(reviews.name, sample, wanted)
    if held is None or afresh:
        held = _extracted(reviews if held is None else (row for row, _ in held), extractor())
    with tempfile.TemporaryFile() as spool:
        ledger = Ledger(
            _announced(held, on_review) if on_review else held, columns, Identity(sample), spool
        )
        yield Tally(ledger, own_groups, own_categories)


def own_rows(reviews: Reviews) -> tuple[Sequence[Row], Held | None]:
    """The first rows without what ``extract`` added, and all with the opinions that they hold."""
    if (held := held_opinions(reviews)) is None:
        return reviews.sample, None
    held = (
        (row._replace(columns={k: v for k, v in row.columns.items() if k != "opinions"}), opinions)
        for row, opinions in held
    )
    first = list(islice(held, len(reviews.sample)))
    return [row for row, _ in first], chain(first, held)


def header_in(sample: Sequence[Row]) -> list[str]:
    return header_of([flattened(row.columns) for row in sample])


def side_columns(source: str, sample: Sequence[Row], wanted: SideColumns) -> SideColumns:
    """The real names of the columns that were asked for, and those that are found unasked."""
    header = header_in(sample)

    def real(name: str | None) -> str | None:
        if name and not (found := named_column([*header, *sample[0].columns], name)):
            listed = ", ".join(repr(own[:40]) for own in header[:60])
            raise PingxiError(f"{source}: there is no column {name!r}. Its columns are {listed}")
        return found if name else None

    return SideColumns(
        real(wanted.by),
        date_column(sample) if wanted.date is None else real(wanted.date),
        star_column(sample) if wanted.stars is None else real(wanted.stars),
    )


def _extracted(rows: Iterable[Row], extractor: Extractor) -> Held:
    # A tagger of targets alone would give a page of zeros.
    if "polarity" not in extractor.opinion_parts:
        raise PingxiError("a report needs opinions with a polarity, which this model does not give")
    for run in answered(extractor, rows):
        yield from zip(*run, strict=True)


def _announced(pairs: Held, on_review: Callable[[], None]) -> Held:
    for pair in pairs:
        on_review()
        yield pair
