"""From a file or standard input, packed or not, to its bytes and its text."""

import codecs
import gzip
import io
import re
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

from pingxi.errors import PingxiError
from pingxi.files.rows import BadRowError

STANDARD_STREAM = Path("-")
HEAD_LINES = 16
"""A pipe is answered once this much has come."""
MAX_HELD_CHARACTERS = 100_000_000
"""Of a line, or of a JSON document: each must be in memory whole."""

_BLOCK = 1 << 16
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")  # splitlines also cuts at U+2028
_LONG_ASCII = re.compile(rb"(?<=[ -~]{4})[\t\n\r -~]{32,}")  # says nothing, and fills the sample
_MAX_UNPACKED_BYTES = 1_000_000_000
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp950")


def detect_encoding(sample: bytes) -> str:
    import chardet

    found = chardet.detect(
        _LONG_ASCII.sub(b"", sample)[: _BLOCK // 4],
        include_encodings=_ENCODINGS,
        no_match_encoding="utf-8",
        compat_names=False,
    )
    # The library has one name for the whole Big5 family, and Windows saves cp950.
    return (found["encoding"] or "utf-8").replace("big5hkscs", "cp950")


class Stream(io.RawIOBase):
    """A file whose ``head`` can be looked at without being used up, even on a pipe."""

    def __init__(self, file: Any, on_read: Callable[[int], None] | None = None) -> None:
        self.file, self._on_read, self.head = file, on_read, b""
        self.encoding: str | None = None
        self.is_whole = False
        self._copy = ExitStack()
        while self.head.count(b"\n") <= HEAD_LINES and len(self.head) < _BLOCK:
            self.head += (block := file.read1(_BLOCK))
            if not block:
                self.is_whole = True
                break
        self._unread = io.BytesIO(self.head)

    @property
    def may_wait(self) -> bool:
        """Whether reading past the head could wait for another program."""
        return not (self.is_whole or self.file.seekable())

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._unread.readinto(buffer) or (
            0 if self.is_whole else self.file.readinto1(buffer)
        )
        if self._on_read:
            self._on_read(size)
        return size

    def close(self) -> None:
        self._copy.close()

    def blocks(self) -> Iterator[bytes]:
        return iter(lambda: self.read(_BLOCK) or b"", b"")

    def random_access(self) -> IO[bytes]:
        """For formats that are read from their end. A packed or piped one is copied to disk."""
        file: IO[bytes] = self.file
        if not (isinstance(file, io.BufferedReader) and file.seekable()):
            file = self._copy.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            for block in self.blocks():
                if file.write(block) + file.tell() > _MAX_UNPACKED_BYTES:
                    limit = f"{_MAX_UNPACKED_BYTES:,} bytes"
                    raise BadRowError(1, f"packed or piped, the limit is {limit}: give the file")
        file.seek(0)
        return file

    def texts(self) -> Iterator[str]:
        """The text, block by block. Unless ``encoding`` is set, the first Chinese decides it."""
        blocks, number = self.blocks(), 1
        for block in blocks:
            if self.encoding or not block.isascii() or b"\0" in block:
                break
            number += block.count(b"\n")
            yield block.decode()
        else:
            return
        block += b"" if self.may_wait else next(blocks, b"")  # it may begin at a block's very end
        self.encoding = self.encoding or detect_encoding(block)
        decoder = codecs.getincrementaldecoder(self.encoding)()
        try:
            for block in chain([block], blocks, [b""]):  # noqa: B020
                yield (text := decoder.decode(block, final=not block))
                number += text.count("\n")
        except UnicodeError as error:
            number += getattr(error, "object", b"")[: getattr(error, "start", 0)].count(b"\n")
            raise BadRowError(
                number,
                f"a character is cut or damaged, or the text is not {self.encoding}; "
                "mend the line, or give the right --encoding",
            ) from None

    def lines(self) -> Iterator[str]:
        """With their endings, as the csv module wants them."""
        begun: list[str] = []
        number = size = 0
        for text in chain(self.texts(), [None]):
            begun.append(text or "")
            size += len(begun[-1])
            if size > MAX_HELD_CHARACTERS:
                limit = f"{MAX_HELD_CHARACTERS:,} characters"
                raise BadRowError(number + 1, f"the line is longer than the limit of {limit}")
            if text is None or "\n" in text or "\r" in text:
                lines = _LINE.findall("".join(begun).removeprefix("" if number else "\ufeff"))
                # A last "\r" may yet be followed by its "\n".
                is_open = text is not None and not text.endswith("\n")
                begun = [lines.pop()] if is_open else []
                size, number = sum(map(len, begun)), number + len(lines)
                yield from lines


@contextmanager
def open_stream(
    path: Path, on_read: Callable[[int], None] | None = None, encoding: str | None = None
) -> Iterator[tuple[Stream, str]]:
    """The content, out of its gzip or one-file zip, and the suffix of the name that it has."""
    piped = path == STANDARD_STREAM
    with ExitStack() as stack:
        file = stack.enter_context(
            open(sys.stdin.fileno() if piped else path, "rb", closefd=not piped)
        )
        stream = stack.enter_context(Stream(file, on_read))
        name = path.name.lower().removesuffix(".gz")
        if stream.head.startswith(b"\x1f\x8b"):
            stream = stack.enter_context(Stream(gzip.GzipFile(fileobj=stream)))
        elif name.endswith(".zip"):
            member = _only_member(
                path, stack.enter_context(zipfile.ZipFile(stream.random_access()))
            )
            stream, name = stack.enter_context(Stream(member)), member.name.lower()
        stream.encoding = encoding and _known(encoding)
        yield stream, Path(name).suffix.lstrip(".")


def _known(encoding: str) -> str:
    try:
        "".encode(encoding)
    except LookupError:
        raise PingxiError(f"{encoding!r} is no encoding; try utf-8, gb18030 or cp950") from None
    # People name the family, and their programs save its widest member.
    name = codecs.lookup(encoding).name
    return {"big5": "cp950", "gbk": "gb18030", "gb2312": "gb18030"}.get(name, name)


def is_litter(name: str) -> bool:
    """What macOS, Windows, Office and Spark leave beside the data."""
    parts = Path(name).parts
    return parts[-1].lower() in ("thumbs.db", "desktop.ini") or any(p[0] in "._~" for p in parts)


def _only_member(path: Path, archive: zipfile.ZipFile) -> IO[bytes]:
    files = [member for member in archive.infolist() if not member.is_dir()]
    members = [member for member in files if not is_litter(member.filename)] or files
    if len(members) != 1:
        raise PingxiError(f"{path} holds {len(members)} files: unpack it first")
    if members[0].flag_bits & 1:
        raise PingxiError(f"{path} is protected by a password: unpack it first")
    try:
        return archive.open(members[0])
    except NotImplementedError:
        cause = "is packed by a method that Python cannot read, such as Deflate64"
        raise PingxiError(f"{path} {cause}: unpack it first") from None
