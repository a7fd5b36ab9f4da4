"""A Gradio page: type a review, or upload a file of them."""

import html
import os
import shutil
import tempfile
import time
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

# Gradio reads this as it is imported.
os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"

import gradio

from pingxi.errors import PingxiError
from pingxi.files.reading import ReviewFile
from pingxi.files.rows import Row
from pingxi.files.spreadsheets import flat_rows
from pingxi.inference.extractor import Extractor
from pingxi.inference.file_to_file import extract_file
from pingxi.report.page import render
from pingxi.report.sources import summarize

MAX_TYPED = 10_000
_KEPT_SECONDS = 3600
_COLOURS = {"target": "blue", "positive": "green", "neutral": "gray", "negative": "red"}


def page_options() -> dict[str, Any]:
    """The system's own fonts, since the usual theme fetches its fonts from Google."""
    theme = gradio.themes.Default(font=["system-ui", "sans-serif"], font_mono=["monospace"])
    return {"theme": theme, "max_file_size": "100mb", "ssr_mode": False, "footer_links": []}


def make_page(extractor: Extractor) -> Any:
    scratch = tempfile.TemporaryDirectory(prefix="pingxi-")

    def read_review(text: str) -> tuple[Any, Any]:
        if len(text) > MAX_TYPED:
            raise gradio.Error(f"Type up to {MAX_TYPED:,} characters, or upload a file")
        answer = extractor.extract(text)
        header, *rows = flat_rows([(Row(1, text, {}), answer)], [], extractor.field)
        marked = _marked(text, answer if extractor.field == "opinions" else [])
        return marked, {"headers": header[:5], "data": [row[:5] for row in rows]}

    def read_file(upload: str | None, column: str, by: str) -> list[str]:
        if not upload:
            raise gradio.Error("Choose a file first")
        for earlier in Path(scratch.name).iterdir():
            if time.time() - earlier.stat().st_mtime > _KEPT_SECONDS:
                shutil.rmtree(earlier, ignore_errors=True)
        source, folder = Path(upload), Path(tempfile.mkdtemp(dir=scratch.name))
        try:
            return _results(extractor, source, folder, column.strip() or None, by.strip() or None)
        except PingxiError as error:
            # Gradio shows a message as HTML.
            raise gradio.Error(html.escape(str(error).replace(upload, source.name))) from None

    cleaning = _KEPT_SECONDS, _KEPT_SECONDS
    with gradio.Blocks(title="pingxi 评析", analytics_enabled=False, delete_cache=cleaning) as page:
        gradio.Markdown("# pingxi 评析")
        with gradio.Tab("一条评论 One review"):
            text = gradio.Textbox("电池很给力，但像素太低，不推荐", label="评论 Review", lines=3)
            button = gradio.Button("分析 Extract", variant="primary")
            shown = [
                gradio.HighlightedText(show_label=False, color_map=_COLOURS),
                gradio.Dataframe(datatype="str", interactive=False, type="array"),
            ]
            button.click(read_review, text, shown, api_name="review")
        with gradio.Tab("一个文件 A file"):
            inputs = [
                gradio.File(label="CSV, Excel, JSON, Parquet"),
                gradio.Textbox(label="评论列 Review column (optional)"),
                gradio.Textbox(label="对比列 Compare by (optional)"),
            ]
            button = gradio.Button("生成报告 Report", variant="primary")
            results = gradio.File(label="结果 Results", file_count="multiple")
            button.click(read_file, inputs, results, api_name="file")
    return page


def _results(
    extractor: Extractor, source: Path, folder: Path, column: str | None, by: str | None
) -> list[str]:
    table, report = folder / f"{extractor.field}.csv", folder / "report.html"
    extract_file(extractor, ReviewFile(source, column=column), table)
    if "polarity" not in extractor.opinion_parts:
        return [str(table)]
    report.write_bytes(render(summarize(table, column=column, by=by), title=source.name))
    return [str(report), str(table)]


def _marked(text: str, opinions: list[Any]) -> list[tuple[str, str | None]]:
    labels: list[str | None] = [None] * len(text)
    for opinion in opinions:
        roles = (
            (opinion["target"], "target"),
            (opinion["expression"], opinion["polarity"] or "neutral"),
        )
        for span, label in roles:
            if span:
                labels[span["start"] : span["end"]] = [label] * len(span["text"])
    runs = groupby(zip(text, labels, strict=True), key=itemgetter(1))
    return [("".join(character for character, _ in run), label) for label, run in runs]


def launch(extractor: Extractor) -> None:
    """The page alone, as a Space runs it."""
    make_page(extractor).launch(**page_options())


def mount_page(app: Any, extractor: Extractor) -> None:
    gradio.mount_gradio_app(app, make_page(extractor), path="/", **page_options())
