"""The page for people who do not code: upload a file of reviews, or type one."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import FileResponse, HTMLResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from pingxi.inference.extractor import Extractor
from pingxi.report.html_file import html_file
from pingxi.report.labels import labels
from pingxi.report.ledger import SideColumns
from pingxi.serving.api import json_response
from pingxi.serving.uploads import MAX_UPLOADS, Upload, Uploads

MAX_FILE_BYTES = 100_000_000
_FOLDER = Path(__file__).parent
_PRIVATE = {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer"}


class Choices(BaseModel):
    """What the visitor chose from the lists. An empty name is no column."""

    columns: list[str] = []
    encoding: Literal["", "utf-8", "gb18030", "cp950"] = ""
    by: str = ""
    date: str = ""
    stars: str = ""
    language: Literal["zh", "en"] = "zh"


def mount_page(app: FastAPI, extractor: Extractor) -> None:
    uploads, page = Uploads(extractor), _page(extractor)

    async def sweep() -> None:
        while True:
            await asyncio.sleep(60)
            uploads.remove_unused()

    # At SIGTERM the server runs this to its end, but not what is registered for Python's exit.
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        sweeping = asyncio.create_task(sweep())
        try:
            yield
        finally:
            sweeping.cancel()
            uploads.close()

    router = APIRouter(lifespan=lifespan)

    def upload_of(key: str) -> Upload:
        if upload := uploads.get(key):
            return upload
        raise HTTPException(404, "expired")

    @router.get("/")
    async def show() -> Response:
        return HTMLResponse(page)

    # Another site's page can make a browser POST here, but not PUT.
    @router.put("/uploads")
    async def receive(request: Request, name: str) -> Response:
        if len(uploads) >= MAX_UPLOADS:
            raise HTTPException(503, "busy")
        key, upload = uploads.add(name[-200:])
        try:
            await _save(request, upload.source.path)
        except BaseException:
            uploads.remove(key)
            raise
        return json_response({"key": key})

    @router.post("/uploads/{key}/columns")
    def look(key: str, choices: Choices) -> Response:
        found = uploads.look_at(upload_of(key), choices.columns, choices.encoding or None)
        return json_response(found)

    @router.post("/uploads/{key}/run")
    async def start(key: str, choices: Choices) -> Response:
        upload = upload_of(key)
        source = replace(upload.source, column=choices.columns, encoding=choices.encoding or None)
        wanted = SideColumns(choices.by, choices.date, choices.stars)
        return json_response(uploads.start(upload, source, wanted, choices.language).status)

    @router.get("/uploads/{key}/run")
    async def status(key: str) -> Response:
        run = upload_of(key).run
        return json_response(run and dict(run.status))

    @router.get("/uploads/{key}/run/{name}")
    async def download(key: str, name: str) -> Response:
        if (run := upload_of(key).run) and name in run.status["files"]:
            return FileResponse(run.folder / name, headers=_PRIVATE)
        raise HTTPException(404, "expired")

    @router.delete("/uploads/{key}")
    async def forget(key: str) -> Response:
        uploads.remove(key)
        return json_response(None)

    app.include_router(router)


async def _save(request: Request, path: Path) -> None:
    with path.open("wb") as file:
        async for block in request.stream():
            if file.tell() + len(block) > MAX_FILE_BYTES:
                raise HTTPException(413, "tooLarge")
            file.write(block)


def _page(extractor: Extractor) -> bytes:
    own = json.loads((_FOLDER / "labels.json").read_bytes())
    data: dict[str, Any] = {"field": extractor.field, "max_bytes": MAX_FILE_BYTES}
    data["labels"] = {language: shared | own[language] for language, shared in labels().items()}
    assets = _FOLDER / "page.css", _FOLDER / "page.js"
    return html_file(_FOLDER / "page.html", assets, data, title="pingxi 评析", language="zh")
