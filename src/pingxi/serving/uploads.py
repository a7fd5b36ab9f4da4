"""Files that visitors upload, and the making of their reports."""

import logging
import re
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from pingxi.errors import PingxiError
from pingxi.files.finding.columns import NoReviewColumnError
from pingxi.files.reading import FORMATS, ReviewFile
from pingxi.files.rows import Row, is_blank, value_at
from pingxi.files.writing.spreadsheets import write_sheets
from pingxi.inference.answers import check_language
from pingxi.inference.extractor import Extractor
from pingxi.inference.file_to_file import extract_file
from pingxi.inference.language import UnknownTextError
from pingxi.report.ledger import NoReviewsError, SideColumns, TooManyGroupsError
from pingxi.report.page import render
from pingxi.report.sources import header_in, own_rows, side_columns, tallied
from pingxi.report.workbook import sheets_of

Item = TypeVar("Item")

KEPT_SECONDS = 3600
MAX_UPLOADS, MAX_REVIEWS, MAX_CHARACTERS = 50, 1_000_000, 100_000_000
_SUFFIX = re.compile(rf"(\.({'|'.join(FORMATS)}|zip))?(\.gz)?$", re.IGNORECASE)


class TooManyReviewsError(PingxiError):
    """A small packed file can hold more than one visitor should keep the server busy with."""


_PROBLEMS = {
    TooManyReviewsError: "tooManyReviews",
    NoReviewColumnError: "noColumn",
    UnknownTextError: "unknownText",
    TooManyGroupsError: "tooManyGroups",
    NoReviewsError: "noReviews",
}
_EXAMPLES, _EXAMPLE_CHARACTERS = 3, 60

logger = logging.getLogger(__name__)


def problem_of(error: Exception) -> dict[str, Any]:
    """A label for the page to say. The error's own words name paths and command-line options."""
    line = re.search(r", (?:line|row|item) (\d+): ", str(error))
    unreadable = "badRow" if line and int(line[1]) > 1 else "unreadable"
    other = unreadable if isinstance(error, PingxiError) else "failed"
    return {"problem": _PROBLEMS.get(type(error), other), "line": line and int(line[1])}


@dataclass
class Run:
    """One making of a report. Its status is all that the page is told."""

    folder: Path
    status: dict[str, Any] = field(default_factory=lambda: {"stage": "waiting", "files": []})
    is_stopped: bool = False

    def check(self) -> None:
        if self.is_stopped:
            raise CancelledError

    def advance(self, reviews: int = 1) -> None:
        self.check()
        self.status["done"] = min(self.status["done"] + reviews, self.status["total"])

    def watching(self, items: Iterator[Item]) -> Iterator[Item]:
        for item in items:
            self.check()
            yield item


@dataclass
class Upload:
    folder: Path
    source: ReviewFile
    used: float = field(default_factory=time.monotonic)
    run: Run | None = None

    def stop(self) -> None:
        if self.run:
            self.run.is_stopped = True
            shutil.rmtree(self.run.folder, ignore_errors=True)


class Uploads:
    """Each is known only by a secret key, which only its uploader is given. None is listed."""

    def __init__(self, extractor: Extractor) -> None:
        self._extractor = extractor
        self._scratch = tempfile.TemporaryDirectory(prefix="pingxi-")
        self._uploads: dict[str, Upload] = {}
        self._workers = ThreadPoolExecutor(2)

    def __len__(self) -> int:
        return len(self._uploads)

    def add(self, name: str) -> tuple[str, Upload]:
        key, folder = secrets.token_urlsafe(24), Path(tempfile.mkdtemp(dir=self._scratch.name))
        suffix = "".join(_SUFFIX.findall(name)[0][::2])
        self._uploads[key] = Upload(folder, ReviewFile(folder / f"upload{suffix}", name=name))
        return key, self._uploads[key]

    def get(self, key: str) -> Upload | None:
        if upload := self._uploads.get(key):
            upload.used = time.monotonic()
        return upload

    def remove(self, key: str) -> None:
        if upload := self._uploads.pop(key, None):
            upload.stop()
            shutil.rmtree(upload.folder, ignore_errors=True)

    def remove_unused(self) -> None:
        for key, upload in list(self._uploads.items()):
            if time.monotonic() - upload.used > KEPT_SECONDS:
                self.remove(key)

    def close(self) -> None:
        """The work is waited for, so that it removes its own temporary files."""
        for key in list(self._uploads):
            self.remove(key)
        self._workers.shutdown(cancel_futures=True)
        self._scratch.cleanup()

    def look_at(
        self, upload: Upload, columns: Sequence[str], encoding: str | None
    ) -> dict[str, Any]:
        """The file's columns with some of their values, and what each seems to hold."""
        source = replace(upload.source, column=columns, encoding=encoding)
        found: dict[str, Any] = {"header": [], "examples": [], "columns": []}
        try:
            with source.open(self._extractor.judge, quiet=True) as reviews:
                sample, _ = own_rows(reviews)
                if not sample:
                    raise NoReviewsError
                header = header_in(sample)
                found |= {"header": header, "columns": reviews.review_columns}
                found |= side_columns("", sample, SideColumns(None, None, None))._asdict()
                found["examples"] = [_examples(sample, name) for name in header]
                check_language(self._extractor, reviews)
        except PingxiError as error:
            found |= {"header": getattr(error, "header", found["header"])} | problem_of(error)
        return found

    def start(self, upload: Upload, source: ReviewFile, wanted: SideColumns, language: str) -> Run:
        upload.stop()
        upload.run = run = Run(Path(tempfile.mkdtemp(dir=upload.folder)))

        def work() -> None:
            try:
                self._make(run, source, wanted, language)
                run.status["stage"] = "done"
            except Exception as error:
                run.status |= {"stage": "failed"} | problem_of(error)
                if not (run.is_stopped or isinstance(error, PingxiError)):
                    logger.exception("a report failed")
            finally:
                if run.is_stopped:  # a file that it was writing may have made the folders again
                    shutil.rmtree(run.folder, ignore_errors=True)

        self._workers.submit(work)
        return run

    def _make(self, run: Run, source: ReviewFile, wanted: SideColumns, language: str) -> None:
        extractor, title = self._extractor, str(source.name)
        run.status["stage"] = "reading"
        total = characters = 0
        with source.open(extractor.judge, quiet=True) as reviews:
            _, held = own_rows(reviews)
            for row in run.watching((row for row, _ in held) if held else iter(reviews)):
                total, characters = total + 1, characters + len(row.text)
                if total > MAX_REVIEWS or characters > MAX_CHARACTERS:
                    raise TooManyReviewsError
        run.status |= {"stage": "analysing", "done": 0, "total": total}
        if "polarity" not in extractor.opinion_parts:
            self._make_table(run, source)
            return
        with (
            source.open(extractor.judge, quiet=True) as reviews,
            tallied(
                reviews, wanted, lambda: extractor, afresh=True, on_review=run.advance
            ) as tally,
        ):
            (run.folder / "report.html").write_bytes(render(tally, title=title, language=language))
            run.status |= {"stage": "saving", "files": ["report.html"]}
            sheets = sheets_of(tally, title=title, language=language)
            with (run.folder / "report.xlsx").open("wb") as file:
                write_sheets(file, [s._replace(rows=run.watching(s.rows)) for s in sheets])
        run.status["files"] = ["report.html", "report.xlsx"]

    def _make_table(self, run: Run, source: ReviewFile) -> None:
        """For a model whose answers make no report."""

        def backend(texts: Sequence[str]) -> list[Any]:
            run.advance(len(texts))
            return self._extractor.backend(texts)

        extract_file(replace(self._extractor, backend=backend), source, run.folder / "table.xlsx")
        run.status["files"] = ["table.xlsx"]


def _examples(sample: Sequence[Row], name: str) -> list[str]:
    values = (value_at(row.columns, name) for row in sample[:100])
    shown = (str(value)[:_EXAMPLE_CHARACTERS] for value in values if not is_blank(value))
    return list(dict.fromkeys(shown))[:_EXAMPLES]
