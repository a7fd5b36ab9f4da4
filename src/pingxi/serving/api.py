"""The HTTP API, in the shape that ``huggingface_hub.InferenceClient`` expects."""

import json
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException

from pingxi.files.writing.output import json_line
from pingxi.inference.extractor import Extractor
from pingxi.serving.batching import Batcher

MAX_BODY_BYTES = 4_000_000
MAX_REVIEWS = 1000
MAX_CHARACTERS = 200_000


def make_api(extractor: Extractor) -> FastAPI:
    api, batcher = FastAPI(openapi_url=None), Batcher(extractor)

    @api.exception_handler(HTTPException)
    async def refuse(_: Request, error: HTTPException) -> Response:
        return json_response({"error": error.detail}, error.status_code)

    @api.get("/health")
    async def health() -> Response:
        return json_response({"status": "ok", "gives": extractor.field})

    async def answer(request: Request) -> tuple[list[Any], bool]:
        """Each review's answer, and whether they came as a list."""
        inputs = await _inputs(request)
        texts = inputs if isinstance(inputs, list) else [inputs]
        return await batcher.extract(texts), texts is inputs

    @api.post("/extract")
    async def extract(request: Request) -> Response:
        answers, is_batch = await answer(request)
        return json_response(answers if is_batch else answers[0])

    @api.post("/")
    async def as_hub_task(request: Request) -> Response:
        answers, is_batch = await answer(request)
        shaped = [_hub_shape(extractor.field, one) for one in answers]
        # The Hub's text classification is a list of lists even for one text.
        return json_response(shaped if is_batch or extractor.field != "opinions" else shaped[0])

    return api


async def _inputs(request: Request) -> Any:
    body = bytearray()
    async for block in request.stream():
        body += block
        if len(body) > MAX_BODY_BYTES:
            raise HTTPException(413, f"the request is over {MAX_BODY_BYTES:,} bytes")
    try:
        inputs = json.loads(body)["inputs"]
    except (ValueError, KeyError, TypeError, RecursionError):
        inputs = None
    texts = inputs if isinstance(inputs, list) else [inputs]
    if not all(isinstance(text, str) for text in texts):
        raise HTTPException(400, 'send JSON in UTF-8: {"inputs": "a review"}, or a list of reviews')
    if len(texts) > MAX_REVIEWS or sum(map(len, texts)) > MAX_CHARACTERS:
        limits = f"{MAX_REVIEWS:,} reviews and {MAX_CHARACTERS:,} characters"
        raise HTTPException(413, f"a request may hold {limits}")
    return inputs


def _hub_shape(field: str, answer: Any) -> list[dict[str, Any]]:
    if field == "sentiment":
        return [answer] if answer else []
    if field == "aspects":
        return [{"label": aspect, "score": 1.0} for aspect in answer]
    entities = []
    for opinion in answer:
        span = opinion["expression"] or opinion["target"]
        place = {"word": span["text"], "start": span["start"], "end": span["end"]}
        entities.append(opinion | place | {"entity_group": opinion["polarity"] or "span"})
    return entities


def json_response(content: Any, status: int = 200) -> Response:
    return Response(json_line(content), status, media_type="application/json")
