"""An open source of reviews: its rows, and the facts of what was read."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from pingxi.files.finding.clues import SAMPLE_ROWS, Clues, Hint, hint_in
from pingxi.files.finding.columns import (
    Choice,
    Evidence,
    NoReviewColumnError,
    choose,
    flattened,
    header_of,
)
from pingxi.files.rows import Entry, Row, Table, named_column, next_block, review_text, value_at
from pingxi.files.streams import Stream

_ENOUGH_VALUES = 30
_LISTED_COLUMNS = 60
_NOTES = re.compile("[说說]明|备注|须知|帮助|字典|统计|read ?me|notes?$|help", re.IGNORECASE)
_GRADE = re.compile("[好中差][评評]|[合总][计数]")


class _Sampled:
    """A table with the review columns that its rows have shown so far."""

    def __init__(self, table: Table, clues: Clues) -> None:
        self.table, self._clues = table, clues
        self.first = next_block(table.entries, clues.ahead)
        self._sample = [flattened(columns) for _, columns, _ in self.first]
        self.header = header_of(self._sample)
        self.choice = choose(self._sample, clues)
        seen = (
            name for row in self._sample for name, value in row.items() if value not in ("", None)
        )
        self._seen = Counter(seen)

    def blocks(self) -> Iterator[list[Entry]]:
        yield self.first
        while block := next_block(self.table.entries, self._clues.ahead):
            if not self._clues.wanted:
                self._look_again(block)
            yield block

    def _look_again(self, block: list[Entry]) -> None:
        """A follow-up column can be empty, or absent, for thousands of rows."""
        settled = {name for name, count in self._seen.items() if count >= _ENOUGH_VALUES}
        settled.update(self.choice.columns)
        before = len(self._sample)
        for _, columns, _ in block:
            rest = {name: columns[name] for name in columns.keys() - settled if columns[name]}
            if rest and len(self._sample) < 5 * SAMPLE_ROWS:
                texts = {n for n, value in flattened(rest).items() if value and type(value) is str}
                if fresh := {name for name in texts - settled if self._seen[name] < _ENOUGH_VALUES}:
                    self._seen.update(fresh)
                    self._sample.append(flattened(columns))
        if len(self._sample) > before:
            found = choose(self._sample, self._clues)
            if found.evidence is Evidence.CONTENT:
                new = [name for name in found.columns if name not in settled]
                self.choice = Choice([*self.choice.columns, *new], found.evidence)

    @property
    def is_well_named(self) -> bool:
        """Whether a review column is named as one, and is no tally of 好评 and 差评."""
        return any(
            hint_in(name) in (Hint.REVIEW, Hint.PART)
            and any(row.get(name) and not _GRADE.fullmatch(str(row[name])) for row in self._sample)
            for name in self.choice.columns
        )


def _with_reviews(sheets: list[_Sampled], clues: Clues) -> list[_Sampled]:
    """The sheets with the best evidence, those laid out like them, and those plainly named."""
    found = [sheet for sheet in sheets if sheet.choice.columns]
    if clues.wanted or len(found) < 2:
        best = found
    else:
        likely = [s for s in found if s.is_well_named or not _NOTES.search(s.table.sheet or "")]
        most = max(sheet.choice.evidence for sheet in likely or found)
        best = [s for s in likely or found if s.choice.evidence == most or s.is_well_named]
    for sheet in sheets:
        alike = next((one for one in best if one.header == sheet.header), None)
        if alike and (sheet not in best or sheet.choice.evidence < alike.choice.evidence):
            sheet.choice, best = alike.choice, [*best, sheet]
    return [sheet for sheet in sheets if sheet in best]


class Reviews:
    """Made by ``open_reviews``. Its rows can be gone through once; ``str`` says what was read."""

    def __init__(
        self, name: str, tables: Sequence[Table], clues: Clues, stream: Stream | None = None
    ) -> None:
        self.name, self._stream = name, stream
        sampled = [sheet for table in tables if (sheet := _Sampled(table, clues)).first]
        self._read = _with_reviews(sampled, clues)
        self._left_out = [s.table.sheet for s in sampled if s.table.sheet and s not in self._read]
        self.header = list(dict.fromkeys(chain(*(s.header for s in self._read or sampled))))
        self.sheets = [sheet.table.sheet for sheet in self._read if sheet.table.sheet]
        self.count, self.is_finished = 0, False
        self.current_sheet: str | None = None
        if sampled:
            self._check_found(clues.wanted)
        firsts = (self._rows(sheet, sheet.first) for sheet in self._read)
        self.sample: list[Row] = list(chain(*firsts))[:SAMPLE_ROWS]

    @property
    def review_columns(self) -> list[str]:
        return list(dict.fromkeys(chain(*(sheet.choice.columns for sheet in self._read))))

    @property
    def encoding(self) -> str | None:
        return self._stream.encoding if self._stream else None

    def _check_found(self, wanted: Sequence[str]) -> None:
        if missing := [name for name in wanted if not named_column(self.header, name)]:
            problem = f"there is no column {missing[0]!r}"
        elif not self._read:
            problem = "cannot tell which column holds the reviews; name it with --column"
            if self.encoding and not self.encoding.startswith("utf-8"):
                problem += f", or give --encoding if the text is not {self.encoding}"
        else:
            return
        listed = _listed(self.header[:_LISTED_COLUMNS])
        raise NoReviewColumnError(f"{self.name}: {problem}. Its columns are {listed}", self.header)

    def __iter__(self) -> Iterator[Row]:
        for sheet in self._read:
            self.current_sheet = sheet.table.sheet
            for block in sheet.blocks():
                self.count += len(block)
                yield from self._rows(sheet, block)
        self.current_sheet, self.is_finished = None, True

    def _rows(self, sheet: _Sampled, block: list[Entry]) -> Iterator[Row]:
        names, several = sheet.choice.columns, len(self.review_columns) > 1
        title = sheet.table.sheet if len(self.sheets) > 1 else None
        for line, columns, size in block:
            if several:
                parts = {name: review_text(value_at(columns, name), line) for name in names}
                yield Row(line, "", columns, None, size, title).with_parts(parts)
            else:
                yield Row(
                    line, review_text(value_at(columns, names[0]), line), columns, None, size, title
                )

    def __str__(self) -> str:
        facts = [f"Read {self.count:,} row{'s' * (self.count != 1)} of {self.name}"]
        facts += [f"reviews in {_listed(self.review_columns)}"] if self._read else []
        facts += (
            [f"sheet{'s' * (len(self.sheets) > 1)} {_listed(self.sheets)}"] if self.sheets else []
        )
        facts += [f"no reviews in {_listed(self._left_out)}"] if self._left_out else []
        facts += [f"encoding {self.encoding or 'ascii'}"] if self._stream else []
        if skipped := sum(len(sheet.table.skipped) for sheet in self._read):
            facts.append(f"title, header or footer rows skipped: {skipped:,}")
        return "; ".join(facts)


def _listed(names: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in names)
