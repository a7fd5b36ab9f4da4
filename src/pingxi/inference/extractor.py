"""A loaded model, and the chunking that lets it read any amount in constant memory."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from pingxi.errors import PingxiError
from pingxi.files.rows import MAX_REVIEW_CHARACTERS, TOO_LONG

Item = TypeVar("Item")
Backend = Callable[[Sequence[str]], list[Any]]

# Enough that windows of each length fill a batch.
_CHUNK_REVIEWS = 8192
_CHUNK_CHARACTERS = 300_000


@dataclass(frozen=True, kw_only=True)
class Extractor:
    """Made by ``pingxi.load``. One extractor can serve several threads."""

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

    def extract(self, texts: str | Iterable[str]) -> Any:
        """A review's opinions, sentiment or aspects; for several reviews, a list of those."""
        if isinstance(texts, str):
            return self.backend(list(_checked([texts])))[0]
        chunks = self._read(_chunks(_checked(texts), str, _CHUNK_REVIEWS), str)
        return [answer for _, answers in chunks for answer in answers]

    def stream(
        self, items: Iterable[Item], text_of: Callable[[Item], str]
    ) -> Generator[tuple[list[Item], list[Any]], None, None]:
        """Yield runs of items with their answers, in order. The first runs are short, so soon."""
        return self._read(_chunks(items, text_of, first_size=16), text_of)

    def _read(
        self, chunks: Iterator[list[Item]], text_of: Callable[[Item], str]
    ) -> Generator[tuple[list[Item], list[Any]], None, None]:
        # The first chunk is answered at once, and a small job starts no thread.
        if first := next(chunks, None):
            yield first, self.backend([text_of(item) for item in first])
        # Later ones are read ahead, so that the model runs while others are parsed and written.
        pending: deque[tuple[list[Item], Future[list[Any]]]] = deque()
        ahead = 2 if self.runtime == "onnx" else 1  # torch spreads each batch over the cores itself
        with ThreadPoolExecutor(ahead) as pool:
            for chunk in chunks:
                pending.append((chunk, pool.submit(self.backend, [text_of(i) for i in chunk])))
                while pending and (len(pending) > ahead or pending[0][1].done()):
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


def _checked(texts: Iterable[str]) -> Iterator[str]:
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise TypeError(f"review {index} is {type(text).__name__}, not str")
        if len(text) > MAX_REVIEW_CHARACTERS:
            raise PingxiError(f"review {index} is {TOO_LONG}")
        yield text


def _chunks(
    items: Iterable[Item], text_of: Callable[[Item], str], first_size: int
) -> Iterator[list[Item]]:
    chunk: list[Item] = []
    size, characters = first_size, 0
    for item in items:
        chunk.append(item)
        characters += len(text_of(item))
        if len(chunk) == size or characters >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters, size = [], 0, min(size * 16, _CHUNK_REVIEWS)
    if chunk:
        yield chunk
