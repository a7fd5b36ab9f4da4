"""Remember a run's answers on disk, so that a killed run need not compute them again."""

import hashlib
import json
import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from pingxi.files.writing.output import json_line, sole_writer
from pingxi.inference.extractor import Extractor

_KEY_LENGTH = 64

logger = logging.getLogger(__name__)


class Journal:
    """A line per chunk: a hash of the model and the texts, then the answers.

    Answers are found by that hash alone, so a changed input or model is never given stale ones.
    """

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._lock = file, threading.Lock()
        self._offsets: dict[bytes, int] = {}
        end = file.seek(0)
        for line in file:
            if line.endswith(b"\n"):
                self._offsets[line[:_KEY_LENGTH]] = end
                end += len(line)
        file.truncate(end)
        if end:
            logger.info("Resuming from %s", file.name)

    def remembering(self, extractor: Extractor) -> Extractor:
        def backend(texts: Sequence[str]) -> list[Any]:
            question = [extractor.identity, texts]
            if (answers := self.get(question)) is None:
                self.put(question, answers := extractor.backend(texts))
            return list(answers)

        return replace(extractor, backend=backend)

    def get(self, question: Any) -> Any:
        """What an earlier run put for this JSON value, or ``None``."""
        if not self._offsets or (offset := self._offsets.get(_key(question))) is None:
            return None
        with self._lock:
            self._file.seek(offset + _KEY_LENGTH)
            return json.loads(self._file.readline())

    def put(self, question: Any, answer: Any) -> None:
        line = _key(question) + json_line(answer)
        with self._lock:
            self._file.write(line)
            self._file.flush()


def _key(question: Any) -> bytes:
    return hashlib.sha256(json_line(question)).hexdigest().encode()


@contextmanager
def open_journal(output: Path) -> Iterator[Journal]:
    """Kept as ``OUTPUT.resume`` until the run ends well, so a mended input goes on from there."""
    path = output.with_name(f"{output.name}.resume")
    with sole_writer(output):
        path.touch(0o600)
        try:
            with path.open("a+b") as file:
                yield Journal(file)
        except BaseException:
            if not path.stat().st_size:
                path.unlink()
            raise
        path.unlink(missing_ok=True)
