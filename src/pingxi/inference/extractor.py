"""A loaded model, and the chunking that lets it read any amount in constant memory."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeVar

from pingxi.errors import PingxiError
from pingxi.files.finding.clues import Judge
from pingxi.files.formats.frames import is_frame
from pingxi.files.reading import Columns
from pingxi.files.rows import MAX_REVIEW_CHARACTERS, TOO_LONG, is_missing
from pingxi.inference.answers import answered_frame
from pingxi.inference.language import Language

Item = TypeVar("Item")
Backend = Callable[[Sequence[str]], list[Any]]
Runs = Generator[tuple[list[Item], list[Any]], None, None]

# Enough that windows of each length fill a batch.
_CHUNK_REVIEWS = 8192
_CHUNK_CHARACTERS = 300_000
_CHUNK_BYTES = 8_000_000  # of whole rows, whose other columns can be far larger than the review


@dataclass(frozen=True, kw_only=True)
class Extractor:
    """Made by ``pingxi.load``. One extractor can serve several threads, and can be pickled."""

    backend: Backend
    field: str = "opinions"
    """What it gives for a review: ``opinions``, ``sentiment`` or ``aspects``."""
    labels: Sequence[str] = ()
    """Its categories, or its aspects."""
    opinion_parts: Sequence[str] = ()
    """Which of target, expression and polarity its opinions have."""
    threshold: float | None = None
    """The score under which the saved model leaves an opinion out, if it has one."""
    identity: str = ""
    """Changes whenever its answers could."""
    runtime: str = "python"
    chunks_at_once: int = 1
    language: Language | None = None
    bundled: Judge | None = None
    """The bundled model, which finds the review columns for every model."""
    reload: "Callable[[], Extractor] | None" = None

    def __reduce_ex__(self, protocol: Any) -> Any:
        """Another process loads the model from its folder, once."""
        return (self.reload, ()) if self.reload else super().__reduce_ex__(protocol)

    def judge(self, texts: Sequence[str]) -> list[Any]:
        return (self.bundled or self.backend)(texts)

    def extract(self, texts: Any, *, column: Columns = None) -> Any:
        """A review's opinions, sentiment or aspects; for several reviews, a list of those.

        A pandas or Polars frame gives a frame. ``column`` names its review columns.
        """
        if is_frame(texts):
            return answered_frame(self, texts, column)
        if column or isinstance(texts, Mapping | bytes):
            raise TypeError(
                "give a review, a list of reviews, or a frame; only a frame has columns"
            )
        if isinstance(texts, str) or not isinstance(texts, Iterable):
            return self.backend(list(_checked([texts])))[0]
        chunks = _chunks(_checked(texts), str, len, _CHUNK_REVIEWS)
        return [answer for _, answers in self._read(chunks, self.backend) for answer in answers]

    def stream(self, items: Iterable[Item], text_of: Callable[[Item], str]) -> Runs[Item]:
        """Yield runs of items with their answers, in order. The first runs are short, so soon."""

        def text(item: Item) -> str:
            return next(_checked([text_of(item)]))

        return self.runs(items, lambda run: self.backend(list(map(text, run))), text, lambda _: 0)

    def runs(
        self,
        items: Iterable[Item],
        answer: Callable[[list[Item]], list[Any]],
        text_of: Callable[[Item], str],
        size_of: Callable[[Item], int],
    ) -> Runs[Item]:
        """As ``stream``, for a caller that asks ``backend`` in its own way."""
        return self._read(_chunks(items, text_of, size_of, first_size=16), answer)

    def _read(
        self, chunks: Iterator[list[Item]], answer: Callable[[list[Item]], list[Any]]
    ) -> Runs[Item]:
        # The first chunk is answered at once, and a small job starts no thread.
        if first := next(chunks, None):
            yield first, answer(first)
        # Later ones are read ahead, so that the model runs while others are parsed and written.
        pending: deque[tuple[list[Item], Future[list[Any]]]] = deque()
        with ThreadPoolExecutor(self.chunks_at_once) as pool:
            for chunk in chunks:
                pending.append((chunk, pool.submit(answer, chunk)))
                while pending and (len(pending) > self.chunks_at_once or pending[0][1].done()):
                    done, future = pending.popleft()
                    yield done, future.result()
            for done, future in pending:
                yield done, future.result()


def once_each(backend: Backend) -> Backend:
    """Compute a text that a chunk repeats, such as a shop's default review, only once."""

    def answer(texts: Sequence[str]) -> list[Any]:
        distinct = list(dict.fromkeys(texts))
        if len(distinct) == len(texts):
            return backend(texts)
        answers = dict(zip(distinct, backend(distinct), strict=True))
        unused = dict(answers)
        return [unused.pop(text) if text in unused else _copy(answers[text]) for text in texts]

    return answer


def _copy(answer: Any) -> Any:
    """As ``copy.deepcopy``, which would cost half of what the model does."""
    if type(answer) is dict:
        return {key: _copy(value) for key, value in answer.items()}
    return list(map(_copy, answer)) if type(answer) is list else answer


def _checked(texts: Iterable[Any]) -> Iterator[str]:
    """As in a file, ``None`` and NaN are empty reviews, and 666 is a review."""
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            if not (is_missing(text) or isinstance(text, Real)):
                raise TypeError(f"review {index} is {type(text).__name__}, not str")
            text = "" if is_missing(text) else str(text)
        if len(text) > MAX_REVIEW_CHARACTERS:
            raise PingxiError(f"review {index} is {TOO_LONG}")
        yield text


def _chunks(
    items: Iterable[Item],
    text_of: Callable[[Item], str],
    size_of: Callable[[Item], int],
    first_size: int,
) -> Iterator[list[Item]]:
    chunk: list[Item] = []
    count, characters, size = first_size, 0, 0
    for item in items:
        chunk.append(item)
        characters += len(text_of(item))
        size += size_of(item)
        if len(chunk) == count or characters >= _CHUNK_CHARACTERS or size >= _CHUNK_BYTES:
            yield chunk
            chunk, characters, size, count = [], 0, 0, min(count * 16, _CHUNK_REVIEWS)
    if chunk:
        yield chunk
