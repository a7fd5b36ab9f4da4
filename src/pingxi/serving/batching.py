"""Answer waiting requests together, since the model is twice as fast on large batches."""

import asyncio
from collections import deque
from itertools import islice
from typing import Any

from starlette.concurrency import run_in_threadpool

from pingxi.inference.extractor import Extractor

_WORKERS = 2  # one decodes while the other runs the model
_BATCH_CHARACTERS = 100_000
_INLINE_CHARACTERS = 300  # handing so little to a thread costs more than the model's work


class Batcher:
    """No request waits for company: those that arrive while the model is busy go together."""

    def __init__(self, extractor: Extractor) -> None:
        self._extractor = extractor
        self._waiting: deque[tuple[list[str], asyncio.Future[list[Any]]]] = deque()
        self._workers: set[Any] = set()
        self._turn = asyncio.Lock()

    async def extract(self, texts: list[str]) -> Any:
        if self._extractor.runtime != "onnx":
            # Alone, since a review that such a model refuses must not fail another's request.
            async with self._turn:
                return await run_in_threadpool(self._extractor.extract, texts)
        if sum(map(len, texts)) <= _INLINE_CHARACTERS and not self._waiting:
            return self._extractor.extract(texts)
        answers: asyncio.Future[list[Any]] = asyncio.get_running_loop().create_future()
        self._waiting.append((texts, answers))
        if len(self._workers) < _WORKERS:
            self._workers.add(asyncio.create_task(self._work()))
        return await asyncio.shield(answers)

    async def _work(self) -> None:
        while self._waiting:
            await self._answer_some()
        self._workers.discard(asyncio.current_task())

    async def _answer_some(self) -> None:
        taken, size = [], 0
        while self._waiting and size < _BATCH_CHARACTERS:
            taken.append(self._waiting.popleft())
            size += sum(map(len, taken[-1][0]))
        texts = [text for own, _ in taken for text in own]
        try:
            found = iter(await run_in_threadpool(self._extractor.extract, texts))
        except Exception as error:
            for _, answers in taken:
                answers.set_exception(error)
        else:
            for own, answers in taken:
                answers.set_result(list(islice(found, len(own))))
