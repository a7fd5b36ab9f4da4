"""Remember a run's answers on disk, so that a killed run need not compute them again."""

import hashlib
import json
import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from pingxi.errors import PingxiError
from pingxi.files.output import json_line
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
            key = hashlib.sha256(json_line([extractor.identity, texts])).hexdigest().encode()
            return self._recall(key, lambda: extractor.backend(texts))

        return replace(extractor, backend=backend)

    def _recall(self, key: bytes, compute: Callable[[], list[Any]]) -> list[Any]:
        if key in self._offsets:
            with self._lock:
                self._file.seek(self._offsets[key] + _KEY_LENGTH)
                return list(json.loads(self._file.readline()))
        answers = compute()
        line = key + json_line(answers)
        with self._lock:
            self._file.write(line)
            self._file.flush()
        return answers


@contextmanager
def open_journal(output: Path, *, kept_on_refusal: bool = False) -> Iterator[Journal]:
    """Kept as ``OUTPUT.resume`` until the run ends well, or its input is refused."""
    path = output.with_name(f"{output.name}.resume")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o600)
    try:
        with path.open("a+b") as file:
            yield Journal(file)
    except BaseException as error:
        if not path.stat().st_size or (isinstance(error, PingxiError) and not kept_on_refusal):
            path.unlink()
        raise
    path.unlink(missing_ok=True)
