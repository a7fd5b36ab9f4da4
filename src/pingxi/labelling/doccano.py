"""doccano's JSON Lines with relations. Its offsets count UTF-16 units.

A span has one label there, so an expression's holds all its classes: ``negative:price:价格/贵``.
"""

from collections.abc import Hashable
from typing import Any

from pingxi.files.rows import Row
from pingxi.labelling.regions import Region, from_regions, from_utf16, to_regions, to_utf16
from pingxi.modeling.points import typed_point
from pingxi.modeling.records import Opinion


def to_task(text: str, opinions: list[Opinion], certainty: float | None) -> dict[str, Any]:
    regions, links = to_regions(opinions)
    entities = [
        {
            "id": index,
            "start_offset": to_utf16(text, start),
            "end_offset": to_utf16(text, end),
            "label": ":".join(name or "" for name in classes).rstrip(":"),
        }
        for index, (start, end, *classes) in enumerate(regions)
    ]
    relations = [{"from_id": one, "to_id": other, "type": "opinion"} for one, other in links]
    task = {"text": text, "entities": entities, "relations": relations}
    return task if certainty is None else task | {"certainty": certainty}


def read_opinions(row: Row) -> list[Opinion]:
    regions: dict[Hashable, Region] = {}
    for entity in row.columns["entities"]:
        start, end = (from_utf16(row.text, entity[key]) for key in ("start_offset", "end_offset"))
        label, category, point, *_ = [
            *str(entity["label"]).replace("：", ":").split(":", 2),
            "",
            "",
        ]
        classes = label.strip(), category.strip() or None, typed_point(point)
        regions[entity["id"]] = Region(start, end, *classes)
    links = [(link["from_id"], link["to_id"]) for link in row.columns.get("relations", ())]
    return from_regions(row.text, regions, links)
