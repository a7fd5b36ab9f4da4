"""The files with which Inference Endpoints serves a model's repository."""

import json
import re
from collections.abc import Iterable
from pathlib import Path

from pingxi import modeling
from pingxi.hub import handler
from pingxi.inference.model_folders import ONNX_FILE

OLDEST_TRANSFORMERS = "4.57.1"
"""The first version on which a saved model's own code loads."""

HANDLER_CODE = "handler_code"
ENDPOINT_FILES = re.compile(rf"{re.escape(handler.GRAPH_FILE)}|{HANDLER_CODE}/\w+\.py")
"""Those that only an exported model has."""

_IMPORT = re.compile(r"^ *from (?:pingxi\.modeling)?\.(\w+) import", re.MULTILINE)
_SPACY_MODELS = "https://github.com/explosion/spacy-models/releases/download"

Files = dict[str, Path | bytes]


def endpoint_files(folder: Path) -> Files:
    source = Path(handler.__file__).read_text(encoding="utf-8")
    files: Files = {"handler.py": source.replace("pingxi.modeling.", f"{HANDLER_CODE}.").encode()}
    if (folder / ONNX_FILE).is_file():
        files[handler.GRAPH_FILE] = folder / ONNX_FILE
        # Not the code saved in the folder, which may be from a release before this handler.
        files |= {f"{HANDLER_CODE}/{path.name}": path for path in _imported_by(source)}
        # With no lower limits that would make pip replace what the container itself runs on.
        needed = ["onnxruntime>=1.22", *["tokenizers"] * (folder / "tokenizer.json").exists()]
    else:
        # pip takes the newest version allowed, and the default container cannot start on 5.
        next_major = int(OLDEST_TRANSFORMERS.partition(".")[0]) + 1
        transformers = f"transformers>={OLDEST_TRANSFORMERS},<{next_major}"
        needed = ["torch", transformers, *tokenizer_requirements(folder)]
    return files | {"requirements.txt": requirements_file(needed)}


def _imported_by(source: str) -> set[Path]:
    """The files of ``modeling`` that ``source`` needs, directly or through others."""
    paths = {Path(modeling.__file__).with_name(f"{name}.py") for name in _IMPORT.findall(source)}
    return paths.union(*(_imported_by(path.read_text(encoding="utf-8")) for path in paths))


def tokenizer_requirements(folder: Path) -> list[str]:
    tokenizer = json.loads((folder / "tokenizer_config.json").read_bytes())
    needed = ["rjieba"] if (folder / "words.json").exists() else []
    for parser in filter(None, (tokenizer.get("parser"), tokenizer.get("latin_parser"))):
        if re.fullmatch(r"[a-z]+_core_[a-z]+_[a-z]+", parser):
            release = f"{parser}-3.8.0"
            needed += ["spacy>=3.8,<3.9", f"{_SPACY_MODELS}/{release}/{release}-py3-none-any.whl"]
    return needed


def requirements_file(requirements: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in dict.fromkeys(requirements)).encode()
