"""A page whose style, script and data are all inside it."""

import base64
import gzip
import hashlib
import html
from collections.abc import Iterable
from pathlib import Path
from string import Template
from typing import Any

from pingxi.files.writing.output import json_line, whole_characters

_FOLDER = Path(__file__).parent


def html_file(
    template: Path, assets: Iterable[Path], data: Any, *, title: str, language: str
) -> bytes:
    """Every page gets the report's style and its helpers for elements, before its own assets."""
    paths = [_FOLDER / "page.css", _FOLDER / "elements.js", *assets]
    style, script = (
        "\n".join(path.read_text(encoding="utf-8") for path in paths if path.suffix == suffix)
        for suffix in (".css", ".js")
    )
    page = Template(template.read_text(encoding="utf-8")).substitute(
        title=html.escape(whole_characters(title)),
        language=language,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=style,
        # Packed, reviews are small and cannot be read as markup. The script sets them as text.
        data=base64.b64encode(gzip.compress(json_line(data), 4, mtime=0)).decode(),
        script=script,
    )
    return page.encode()
