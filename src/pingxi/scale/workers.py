"""Load a model once in each worker process."""

from functools import cache
from pathlib import Path
from typing import Any

from pingxi.inference.extractor import Extractor
from pingxi.inference.loading import load


@cache
def worker_extractor(identity: str, **options: Any) -> Extractor:
    """Loaded once in each process. ``identity`` keeps a retrained model from being taken for it."""
    return load(**options)


def portable(options: dict[str, Any]) -> dict[str, Any]:
    """Arguments for ``worker_extractor``, which hold in a process with another working folder."""
    resolved = {
        name: str(Path(value).resolve()) if _is_path(name, value) else value
        for name, value in options.items()
    }
    return resolved | {"identity": load(**options).identity}


def _is_path(name: str, value: Any) -> bool:
    return name in ("model", "lexicon", "parses") and value is not None and Path(value).exists()
