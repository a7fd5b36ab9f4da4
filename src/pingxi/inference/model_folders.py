"""Where a model's files are."""

import hashlib
from pathlib import Path

from pingxi import modeling
from pingxi.errors import PingxiError, reported_as

BUNDLED_MODEL = Path(modeling.__file__).parent
WEIGHTS_FILE = "model.safetensors"
TRAINING_FILE = "training.json"
ERRORS_FILE = "errors.csv"
ONNX_FILE = "onnx/model_int8.onnx"


def model_folder(model: str | Path | None) -> Path:
    """The bundled model, a folder, or a Hub repository's snapshot."""
    if model is None:
        return BUNDLED_MODEL
    folder = Path(model).expanduser()
    if not folder.exists() and _looks_like_hub_id(model):
        folder = _download(str(model))
    if not (folder / "config.json").is_file():
        raise PingxiError(
            f"{model} is neither a folder with a config.json nor a Hub id (owner/name)"
        )
    return folder


def _looks_like_hub_id(model: str | Path) -> bool:
    return isinstance(model, str) and model.count("/") == 1 and model[0] not in "./~"


def _download(repository: str) -> Path:
    from huggingface_hub import snapshot_download

    mirror = "where it is blocked, set HF_ENDPOINT to a mirror"
    failure = f"{repository} is not a folder, and could not be fetched from the Hub ({mirror})"
    with reported_as(failure):
        # Never the repository's code: pingxi runs its own.
        patterns = ["*.json", "*.txt", "*.safetensors", ONNX_FILE]
        return Path(snapshot_download(repository, allow_patterns=patterns))


def stamp(path: Path) -> str:
    """A quick hash of a file's, or a folder's files', names, sizes and times of change."""
    files = sorted([*path.glob("*.*"), *path.glob(ONNX_FILE)]) if path.is_dir() else [path]
    facts = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return hashlib.sha256(repr(facts).encode()).hexdigest()
