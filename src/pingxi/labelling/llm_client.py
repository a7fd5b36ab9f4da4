"""Talk to the OpenAI-compatible address that the user names, and to no other."""

import asyncio
import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import openai

from pingxi.errors import PingxiError

KEY_VARIABLE = "PINGXI_LLM_KEY"
"""Not OPENAI_API_KEY, which would hand one provider's key to whichever address was named."""

_RETRIES = 12  # with the client's back-off, enough to outlast a limit that is counted by the minute
_TRIAL_RETRIES = 2
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# The client would add facts about this machine, and whatever OPENAI_* variables hold.
_HEADERS = ("host", "accept", "accept-encoding", "content-length", "content-type", "user-agent")
_ADVICE = {
    401: f"it does not accept the key: set {KEY_VARIABLE}",
    402: "the account has no credit left",
    403: f"the key in {KEY_VARIABLE} may not use this model, or not from here",
    404: "it has no such address or model: check --llm, which often ends in /v1, and --llm-model",
    429: "its rate limit holds: wait, or lower --concurrency or --requests-per-minute",
}

Messages = list[Any]


@dataclass(frozen=True)
class Service:
    url: str
    model: str
    options: Mapping[str, Any] = field(default_factory=dict)
    """More fields for each request's body."""
    concurrency: int = 4
    requests_per_minute: float | None = None

    def __post_init__(self) -> None:
        if not self.url.startswith(("http://", "https://")) or not self.host:
            raise PingxiError("--llm must be an address, such as http://localhost:11434/v1")
        if "@" in urlsplit(self.url).netloc:
            raise PingxiError(f"--llm must hold no password: put the key in {KEY_VARIABLE}")
        if self.concurrency < 1 or not (self.requests_per_minute is None or self.gap > 0):
            raise PingxiError("--concurrency and --requests-per-minute must be above 0")
        if taken := self.options.keys() & {"model", "messages", "stream"}:
            raise PingxiError(f"--llm-option cannot set {min(taken)}")

    @property
    def host(self) -> str | None:
        """All of the address that is ever shown, since the rest may hold a secret."""
        try:
            parts = urlsplit(self.url)
            return parts.hostname if parts.port != 0 else None
        except ValueError:
            return None

    @property
    def gap(self) -> float:
        return 60 / self.requests_per_minute if self.requests_per_minute else 0


@dataclass(frozen=True)
class Reply:
    content: str
    fault: str | None = None
    """Why the content cannot be an answer, whatever it says."""


class RequestError(Exception):
    def __init__(self, cause: str, status: int | None = None) -> None:
        super().__init__(cause)
        self.status = status


class Chat:
    """The client waits and tries again on rate limits and on faults of the server or network."""

    def __init__(self, service: Service) -> None:
        self._service, self._key = service, os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise PingxiError(f"{KEY_VARIABLE} has a character that no key has: paste it again")
        self._options = {"temperature": 0, **service.options}
        self._next_start, self.tokens_in, self.tokens_out = 0.0, 0, 0
        transport = openai.DefaultAsyncHttpxClient(
            follow_redirects=False,
            trust_env=service.host not in _LOOPBACK,  # a proxy's localhost is not the user's
            event_hooks={"request": [self._before], "response": [self._after]},
        )
        self._client = openai.AsyncOpenAI(
            base_url=service.url.rstrip("/").removesuffix("/chat/completions"),
            api_key="set in _before",
            max_retries=_RETRIES,
            http_client=transport,
        )

    async def aclose(self) -> None:
        await self._client.close()

    async def _before(self, request: Any) -> None:
        """Every request passes here, the client's own repeats among them."""
        for name in request.headers.keys() - _HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"
        start = max(self._next_start, now := time.monotonic())
        self._next_start = start + self._service.gap
        await asyncio.sleep(start - now)

    async def _after(self, response: Any) -> None:
        if response.status_code == 429 and b"insufficient_quota" in await response.aread():
            response.headers["x-should-retry"] = "false"

    async def check(self, messages: Messages) -> None:
        """A trial request, which gives up soon."""
        client = self._client.with_options(max_retries=_TRIAL_RETRIES)
        try:
            await self.ask(messages, client)
        except RequestError as error:
            # Reasoning models refuse a temperature. Only the one that we chose may be dropped.
            if error.status != 400 or self._options.keys() == self._service.options.keys():
                raise
            del self._options["temperature"]
            await self.ask(messages, client)

    async def ask(self, messages: Messages, client: openai.AsyncOpenAI | None = None) -> Reply:
        try:
            completion = await (client or self._client).chat.completions.create(
                model=self._service.model, messages=messages, extra_body=self._options
            )
        except openai.APIStatusError as error:
            raise RequestError(self._explained(error), error.status_code) from None
        except openai.APIConnectionError as error:
            cause = str(error.__cause__ or "") or error.message
            raise RequestError(f"it cannot be reached ({self.without_key(cause)})") from None
        except ValueError:  # a body that claims to be JSON, and is not
            completion = None
        choices = getattr(completion, "choices", None)
        if not (choices and (message := getattr(choices[0], "message", None))):
            raise RequestError("its reply is no chat completion: --llm often ends in /v1")
        if usage := getattr(completion, "usage", None):
            self.tokens_in += usage.prompt_tokens or 0
            self.tokens_out += usage.completion_tokens or 0
        content = message.content if isinstance(message.content, str) else ""
        if message.refusal or choices[0].finish_reason == "content_filter":
            return Reply(content, "the answer was withheld")
        if choices[0].finish_reason == "length":
            return Reply(content, "the answer was cut off at the limit of tokens")
        return Reply(content)

    def _explained(self, error: openai.APIStatusError) -> str:
        status = error.status_code
        advice = _ADVICE.get(402 if "insufficient_quota" in (error.type, error.code) else status)
        if error.response.is_redirect:
            advice = "it redirects, and reviews go only to the address in --llm"
        told = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        return f"{advice or 'it gave an error'} ({status}: {self.without_key(str(told or ''))})"

    def without_key(self, words: str) -> str:
        """The server's words on one line. Some servers repeat the key that they refuse."""
        words = words.replace(self._key, "[key]") if self._key else words
        return "".join(filter(str.isprintable, " ".join(words.split())))[:400]
