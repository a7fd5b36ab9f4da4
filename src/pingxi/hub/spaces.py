"""The files of a Docker Space that runs ``pingxi serve``."""

import json
import re
from importlib import metadata
from pathlib import Path

from pingxi import data_scripts, model_cards, modeling
from pingxi.hub.endpoints import Files, requirements_file, tokenizer_requirements
from pingxi.inference.model_folders import ONNX_FILE

_PORT = "7860"
_COMMAND = ["python", "-m", "pingxi", "serve", "--model=model", "--host=0.0.0.0", f"--port={_PORT}"]
_CARD = f"""---
title: pingxi
sdk: docker
app_port: {_PORT}
---

Finds what customers praise and complain about in Chinese reviews.
"""
_DOCKERFILE = f"""FROM python:3.12-slim
COPY requirements.txt /tmp/
RUN pip install --no-cache-dir -r /tmp/requirements.txt

# A Space runs as user 1000.
RUN useradd --create-home --uid 1000 pingxi
USER pingxi
WORKDIR /home/pingxi/space
COPY --chown=pingxi . .
CMD {json.dumps(_COMMAND)}
"""
_ASSETS = (".css", ".html", ".js", ".json", ".onnx", ".txt")


def space_files(folder: Path, model_files: Files) -> Files:
    """The Space carries pingxi's source, so that it runs this very version."""
    needed = [*_declared(None), *_declared("serve")]
    if not model_files.keys() & {ONNX_FILE, "lexicon.txt"}:
        needed += [line for line in _declared("train") if re.match(r"(torch|transformers)\b", line)]
        needed += tokenizer_requirements(folder)
    return {
        **_package_files(),
        **{f"model/{name}": content for name, content in model_files.items()},
        "requirements.txt": requirements_file(needed),
        "Dockerfile": _DOCKERFILE.encode(),
        "README.md": _CARD.encode(),
    }


def _declared(extra: str | None) -> list[str]:
    """What pingxi requires, or what one of its extras adds."""
    lines = metadata.requires("pingxi") or ()
    if extra is None:
        return [line for line in lines if "extra ==" not in line]
    return [line.partition(";")[0] for line in lines if f'extra == "{extra}"' in line]


def _package_files() -> Files:
    """The installed package. In a clone, some of it lies outside ``src``.

    The bundled model's export stays in it, as that is what finds the reviews in an uploaded file.
    """
    outside = (modeling, data_scripts, model_cards)
    folders = {one.__name__.replace(".", "/"): Path(one.__path__[0]) for one in outside}
    files: Files = {}
    for name, folder in (folders | {"pingxi": Path(__file__).parents[1]}).items():
        for path in folder.rglob("*"):
            is_asset = name in ("pingxi", "pingxi/modeling") and path.suffix in _ASSETS
            if path.suffix == ".py" or is_asset:
                files[f"{name}/{path.relative_to(folder).as_posix()}"] = path
    return files
