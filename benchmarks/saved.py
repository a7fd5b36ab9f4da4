"""Each benchmark's last result, from which publish.py writes the tables of the docs and cards."""

import json
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).with_name("results")


def save(name: str, result: dict[str, Any], *, publish: bool = True) -> None:
    """Show it, and keep it unless the run was only a trial."""
    text = json.dumps(_rounded(result), indent=1, ensure_ascii=False)
    print(text)
    if publish:
        (FOLDER / f"{name}.json").write_text(f"{text}\n", encoding="utf-8")


def load(name: str) -> Any:
    return json.loads((FOLDER / f"{name}.json").read_bytes())


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(own) for key, own in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_rounded, value))
    return float(f"{value:.6g}") if isinstance(value, float) else value
