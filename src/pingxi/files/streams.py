"""From a file or standard input, packed or not, to its bytes and its lines of text."""

import gzip
import io
import math
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from pingxi.errors import PingxiError
from pingxi.files.rows import TOO_LONG, BadRowError

STANDARD_STREAM = Path("-")
HEAD_LINES = 16
"""How far a reader looks ahead. A pipe is answered once this much has come."""

_BLOCK = 1 << 16
_MAX_LINE = 64_000_000  # room for the longest review as escaped JSON, with its opinions
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "big5"]


class Stream(io.RawIOBase):
    """A file whose ``head`` can be looked at without being used up, even on a pipe."""

    def __init__(self, file: Any, on_read: Callable[[int], None] | None = None) -> None:
        self.file, self._on_read, self.head = file, on_read, b""
        self.is_whole = False
        while self.head.count(b"\n") <= HEAD_LINES and len(self.head) < 16 * _BLOCK:
            self.head += (block := file.read1(_BLOCK))
            if not block:
                self.is_whole = True
                break
        self._unread = io.BytesIO(self.head)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._unread.readinto(buffer) or (
            0 if self.is_whole else self.file.readinto1(buffer)
        )
        if self._on_read:
            self._on_read(size)
        return size

    def random_access(self) -> IO[bytes]:
        """For formats that are read from their end."""
        if not (isinstance(self.file, io.BufferedReader) and self.file.seekable()):
            return io.BytesIO(self.readall())
        self.file.seek(0)
        file: IO[bytes] = self.file
        return file

    def encoding(self) -> str:
        from charset_normalizer import from_bytes

        # Before or after a line break, whichever is even, is between characters in any of them.
        end = self.head.rfind(b"\n")
        sample = self.head if self.is_whole else self.head[: max(end + end % 2, 0)]
        matches = from_bytes(
            sample, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
        )
        # Valid UTF-8 is never an accident, however odd its text looks.
        best = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
        # A NUL on every line is UTF-16 with no byte-order mark, or no text at all.
        if best is None or str(best).count("\0") >= max(str(best).count("\n"), 1):
            raise BadRowError(1, 'not UTF-8, GBK or UTF-16 text; in Excel, save as "CSV UTF-8"')
        return best.encoding

    def lines(self, longest: int = _MAX_LINE) -> Iterator[str]:
        """With their endings, as the csv module wants them."""
        encoding = self.encoding()
        text = io.TextIOWrapper(io.BufferedReader(self, _BLOCK), encoding, newline="")
        number = 0
        try:
            while line := text.readline(longest):
                number += 1
                if len(line) == longest:
                    raise BadRowError(number, f"the line is {TOO_LONG}")
                yield line.removeprefix("\ufeff") if number == 1 else line
        except UnicodeDecodeError as error:
            number += 1 + error.object[: error.start].count(b"\n")
            cause = f"the file begins as {encoding} text, but here it is damaged or in another"
            raise BadRowError(number, f"{cause} encoding") from None


@contextmanager
def open_stream(
    path: Path, on_read: Callable[[int], None] | None = None
) -> Iterator[tuple[Stream, str]]:
    """The content, out of its gzip or one-file zip, and the suffix of the name that it has."""
    piped = path == STANDARD_STREAM
    with ExitStack() as stack:
        source = sys.stdin.fileno() if piped else path
        stream = Stream(stack.enter_context(open(source, "rb", closefd=not piped)), on_read)
        name = path.name.lower().removesuffix(".gz")
        if stream.head.startswith(b"\x1f\x8b"):
            stream = Stream(gzip.GzipFile(fileobj=stream))
        elif name.endswith(".zip"):
            archive = stack.enter_context(zipfile.ZipFile(stream.random_access()))
            members = [n for n in archive.namelist() if n[-1] != "/" and "__MACOSX" not in n]
            if len(members) != 1:
                raise PingxiError(f"{path} holds {len(members)} files: unpack it first")
            stream, name = Stream(archive.open(members[0])), members[0].lower()
        yield stream, Path(name).suffix.lstrip(".")
