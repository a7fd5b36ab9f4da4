"""doccano's JSON Lines with relations. Its offsets count UTF-16 units.

A span has one label there, so an expression's is its polarity and category: ``negative:price``.
Points are left out, as each would be one more label in the project's list.
"""

from collections.abc import Hashable
from typing import Any

from pingxi.files.rows import Row
from pingxi.labelling.regions import Region, from_regions, from_utf16, to_regions, to_utf16
from pingxi.modeling.records import Opinion


def to_task(text: str, opinions: list[Opinion], certainty: float | None) -> dict[str, Any]:
    regions, links = to_regions(opinion | {"point": None} for opinion in opinions)
    entities = [
        {
            "id": index,
            "start_offset": to_utf16(text, start),
            "end_offset": to_utf16(text, end),
            "label": f"{label}:{category}" if category else label,
        }
        for index, (start, end, label, category, _) in enumerate(regions)
    ]
    relations = [{"from_id": one, "to_id": other, "type": "opinion"} for one, other in links]
    task = {"text": text, "entities": entities, "relations": relations}
    return task if certainty is None else task | {"certainty": certainty}


def read_opinions(row: Row) -> list[Opinion]:
    regions: dict[Hashable, Region] = {}
    for entity in row.columns["entities"]:
        start, end = (from_utf16(row.text, entity[key]) for key in ("start_offset", "end_offset"))
        label, _, category = entity["label"].replace("：", ":").partition(":")
        regions[entity["id"]] = Region(start, end, label.strip(), category.strip() or None)
    links = [(link["from_id"], link["to_id"]) for link in row.columns.get("relations", ())]
    return from_regions(row.text, regions, links)
