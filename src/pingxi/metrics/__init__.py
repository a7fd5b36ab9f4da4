"""Scores for predictions against labelled records."""

from pathlib import Path
from typing import Any

from pingxi.errors import PingxiError, needs_extra

_MODULES = Path(__file__).parent / "modules"


def load(name: str) -> Any:
    """One of our ``evaluate`` modules. They are local files, so this works offline."""
    names = sorted(path.stem for path in _MODULES.glob("[!_]*.py"))
    if name not in names:
        raise PingxiError(f"there is no metric {name}; choose from {', '.join(names)}")
    with needs_extra("train", "loading a metric"):
        import evaluate
    return evaluate.load(str(_MODULES / f"{name}.py"))
