"""A summary as one HTML file, which needs no network."""

import base64
import gzip
import hashlib
import html
from pathlib import Path
from string import Template
from typing import Any

from pingxi.files.output import json_line, whole_characters

_FOLDER = Path(__file__).parent


def render(summary: dict[str, Any], *, title: str, language: str = "zh") -> bytes:
    import vl_convert

    # Packed, reviews are small and cannot be read as markup. The script sets them as text.
    data = base64.b64encode(gzip.compress(json_line(summary), mtime=0)).decode()
    parts = {
        name: (_FOLDER / f"page.{name}").read_text(encoding="utf-8")
        for name in ("css", "js", "html")
    }
    labels = (_FOLDER / "labels.json").read_text(encoding="utf-8")
    bundle = vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;")
    charts = bundle.replace("</script", r"<\/script").replace("<!--", r"<\x21--")
    script = f"{charts};\nconst LABELS = {labels};\n{parts['js']}"
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = Template(parts["html"]).substitute(
        title=html.escape(whole_characters(title)),
        language=language,
        digest=digest,
        style=parts["css"],
        data=data,
        script=script,
    )
    return page.encode()
