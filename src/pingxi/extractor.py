"""A loaded model, and the chunking that lets it read any amount in constant memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Literal, Protocol, TypeVar, overload

from pingxi.errors import PingxiError, needs_train_extra
from pingxi.locations import ONNX_FILE, model_folder
from pingxi.modeling.records import Opinion

Item = TypeVar("Item")
Runtime = Literal["auto", "onnx", "torch"]

# Enough that windows of each length fill a batch.
_CHUNK_REVIEWS = 8192
_CHUNK_CHARACTERS = 300_000


class Backend(Protocol):
    concurrent_chunks: int

    def __call__(self, texts: Sequence[str]) -> list[list[Opinion]]: ...


class Extractor:
    """Made by ``pingxi.load``. One extractor can serve several threads."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend

    @overload
    def extract(self, texts: str) -> list[Opinion]: ...  # type: ignore[overload-overlap]
    @overload
    def extract(self, texts: Iterable[str]) -> list[list[Opinion]]: ...
    def extract(self, texts: str | Iterable[str]) -> list[Opinion] | list[list[Opinion]]:
        """A review's opinions in reading order; for several reviews, a list of such lists."""
        if isinstance(texts, str):
            return self.backend([texts])[0]
        chunks = self._read(_chunks(_checked(texts), str, _CHUNK_REVIEWS), str)
        return [opinions for _, results in chunks for opinions in results]

    def stream(
        self, items: Iterable[Item], text_of: Callable[[Item], str]
    ) -> Iterator[tuple[list[Item], list[list[Opinion]]]]:
        """Yield runs of items with their opinions, in order. The first runs are short, so soon."""
        return self._read(_chunks(items, text_of, first_size=16), text_of)

    def _read(
        self, chunks: Iterator[list[Item]], text_of: Callable[[Item], str]
    ) -> Iterator[tuple[list[Item], list[list[Opinion]]]]:
        # The first chunk is answered at once, and a small job starts no thread.
        if first := next(chunks, None):
            yield first, self.backend([text_of(item) for item in first])
        # Later ones are read ahead, so that the model runs while others are parsed and written.
        pending: deque[tuple[list[Item], Future[list[list[Opinion]]]]] = deque()
        with ThreadPoolExecutor(self.backend.concurrent_chunks) as pool:
            for chunk in chunks:
                pending.append((chunk, pool.submit(self.backend, [text_of(i) for i in chunk])))
                while pending and (
                    len(pending) > self.backend.concurrent_chunks or pending[0][1].done()
                ):
                    done, future = pending.popleft()
                    yield done, future.result()
            for done, future in pending:
                yield done, future.result()


def load(model: str | Path | None = None, *, runtime: Runtime = "auto") -> Extractor:
    """Load the bundled model, a folder or a Hub id. No code from the model's folder is run.

    By default a model runs on ONNX Runtime if it has been exported, and on torch if not.
    """
    if runtime not in ("auto", "onnx", "torch"):
        raise PingxiError(f"the runtime must be auto, onnx or torch, not {runtime!r}")
    folder = model_folder(model)
    if runtime == "onnx" or (runtime == "auto" and (folder / ONNX_FILE).exists()):
        from pingxi.onnx_backend import OnnxBackend

        return Extractor(OnnxBackend(folder))
    with needs_train_extra("running a model on torch"):
        from pingxi.torch_backend import TorchBackend

    return Extractor(TorchBackend(folder))


def _checked(texts: Iterable[str]) -> Iterator[str]:
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise TypeError(f"review {index} is {type(text).__name__}, not str")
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
