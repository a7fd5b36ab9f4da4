"""Ask an LLM about many reviews, so that each ends with its opinions or with why it has none."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import aclosing

from pingxi.labelling.llm_answers import read_answer, without_reasoning
from pingxi.labelling.llm_client import Chat, Messages, RequestError, Service
from pingxi.labelling.llm_prompt import Prompt
from pingxi.modeling.records import Opinion

LONGEST_REVIEW = 2000
"""Some servers silently drop what overflows their context, and long answers skip opinions."""

_TRIAL_REVIEW = "杯子很好看"
_HOPELESS = 10

Outcome = list[Opinion] | str
"""A review's opinions, or the reason why it was not labelled."""


class StoppedError(Exception):
    """No further review would fare better."""


class Asking:
    """``on_outcome`` hears of each review as soon as it is settled."""

    def __init__(
        self, service: Service, prompt: Prompt, on_outcome: Callable[[str, Outcome], None]
    ) -> None:
        self._service, self._prompt, self._on_outcome = service, prompt, on_outcome
        self.chat = Chat(service)
        self._failures, self._has_labelled = 0, False

    def run(self, texts: Sequence[str], *, has_labelled: bool) -> None:
        """``has_labelled``: an earlier run has shown that this model can follow this prompt."""
        self._has_labelled = has_labelled
        asyncio.run(self._run(iter(texts)))

    async def _run(self, texts: Iterator[str]) -> None:
        async with aclosing(self.chat):
            try:
                await self.chat.check(self._messages(_TRIAL_REVIEW))
                async with asyncio.TaskGroup() as workers:
                    for _ in range(self._service.concurrency):
                        workers.create_task(self._work(texts))
            except* RequestError as errors:
                raise StoppedError(errors.exceptions[0]) from None
            except* (StoppedError, OSError) as errors:
                raise errors.exceptions[0] from None

    async def _work(self, texts: Iterator[str]) -> None:
        for text in texts:
            if len(text) > LONGEST_REVIEW:
                self._on_outcome(text, f"longer than {LONGEST_REVIEW:,} characters: split it")
                continue
            self._on_outcome(text, outcome := await self._outcome(text))
            self._has_labelled |= isinstance(outcome, list)
            self._failures += isinstance(outcome, str)
            if self._failures >= _HOPELESS and not self._has_labelled:
                raise StoppedError(f"it failed on each of the first {_HOPELESS} reviews: {outcome}")

    async def _outcome(self, text: str) -> Outcome:
        messages = self._messages(text)
        for _ in range(2):
            try:
                reply = await self.chat.ask(messages)
            except RequestError as error:
                if error.status == 429:
                    raise
                # If a harmless review still gets an answer, this one is to blame.
                await self.chat.check(self._messages(_TRIAL_REVIEW))
                return str(error)
            answer = without_reasoning(reply.content)
            try:
                if not (fault := reply.fault):
                    return read_answer(answer, text, self._prompt)
            except ValueError as error:
                fault = str(error)
            again = f"That cannot be used: {fault}. Give the whole JSON for the same review again."
            messages += [
                {"role": "assistant", "content": answer or "(nothing)"},
                {"role": "user", "content": again},
            ]
        return self.chat.without_key(str(fault))

    def _messages(self, text: str) -> Messages:
        return [{"role": "system", "content": self._prompt.text}, {"role": "user", "content": text}]
