"""Label Studio's JSON tasks, and the labelling config that they need."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

from pingxi.files.rows import Row
from pingxi.labelling.regions import TARGET, Region, from_regions, from_utf16, to_regions
from pingxi.modeling.points import typed_point
from pingxi.modeling.records import Opinion

_COLOURS = {TARGET: "#2563eb", "positive": "#15803d", "neutral": "#a16207", "negative": "#dc2626"}


def labelling_config(categories: Sequence[str]) -> str:
    view = ElementTree.Element("View")
    labels = ElementTree.SubElement(view, "Labels", name="label", toName="text")
    for label, colour in _COLOURS.items():
        ElementTree.SubElement(labels, "Label", value=label, background=colour)
    ElementTree.SubElement(view, "Text", name="text", value="$text")
    if categories:
        shown = {"perRegion": "true", "showInline": "true"}
        choices = ElementTree.SubElement(view, "Choices", shown, name="category", toName="text")
        for category in categories:
            ElementTree.SubElement(choices, "Choice", value=category)
    typed = {"perRegion": "true", "editable": "true", "maxSubmissions": "1"}
    ElementTree.SubElement(view, "TextArea", typed, name="point", toName="text")
    ElementTree.indent(view)
    return ElementTree.tostring(view, encoding="unicode") + "\n"


def to_task(text: str, opinions: list[Opinion], certainty: float | None) -> dict[str, Any]:
    regions, links = to_regions(opinions)
    result: list[dict[str, Any]] = []
    for index, (start, end, label, category, point) in enumerate(regions):
        place = {"start": start, "end": end, "text": text[start:end]}
        for name, kind, key, value in (
            ("label", "labels", "labels", label),
            ("category", "choices", "choices", category),
            ("point", "textarea", "text", point),
        ):
            if value:
                control = {"id": f"r{index}", "from_name": name, "to_name": "text", "type": kind}
                result.append(control | {"value": place | {key: [value]}})
    result += [
        {"type": "relation", "from_id": f"r{one}", "to_id": f"r{other}", "direction": "right"}
        for one, other in links
    ]
    score = {} if certainty is None else {"score": certainty}
    prediction = {"model_version": "pingxi", **score, "result": result}
    return {"data": {"text": text}, "predictions": [prediction]}


def read_opinions(row: Row) -> list[Opinion] | None:
    """By the ground truth, or else the last annotation. ``None`` for a task not done or skipped."""
    done = [one for one in row.columns.get("annotations") or () if not one.get("was_cancelled")]
    if not done:
        return None
    result = max(reversed(done), key=lambda one: bool(one.get("ground_truth")))["result"]
    categories, points = (
        _per_region(result, "choices", "choices"),
        _per_region(result, "textarea", "text"),
    )
    regions: dict[Hashable, Region] = {}
    for index, item in enumerate(result):
        if item["type"] == "labels":
            value, key = item["value"], item.get("id", index)
            if len(value["labels"]) != 1:
                raise ValueError(f"{value.get('text')!r} needs exactly one label")
            regions[key] = Region(
                *_offsets(row.text, value),
                value["labels"][0],
                categories.get(key),
                typed_point(points.get(key, "")),
            )
    links = [(item["from_id"], item["to_id"]) for item in result if item["type"] == "relation"]
    return from_regions(row.text, regions, links)


def _per_region(result: list[Any], kind: str, key: str) -> dict[Hashable, str]:
    own = (item for item in result if item["type"] == kind and "start" in item["value"])
    return {item["id"]: item["value"][key][0] for item in own if item["value"][key]}


def _offsets(text: str, value: dict[str, Any]) -> tuple[int, int]:
    """Some versions count code points and some UTF-16 units: the span's own text decides."""
    readings = [(value["start"], value["end"])]
    with suppress(ValueError):
        readings.append((from_utf16(text, value["start"]), from_utf16(text, value["end"])))
    if "text" not in value and len(set(readings)) == 1:
        return readings[0]
    for start, end in readings:
        if text[start:end].replace("\n", "\\n") == value["text"].replace("\n", "\\n"):
            return start, end
    raise ValueError(f"{value['text']!r} is not at {value['start']}:{value['end']}")
