"""Check an LLM's answer against its review, and place the opinions in the text."""

import json
import re
from typing import Any

from pingxi.data_scripts.placing import occurrences
from pingxi.files.rows import Row
from pingxi.labelling.llm_prompt import Prompt
from pingxi.labelling.opinion_rows import OpinionRows
from pingxi.modeling.records import POLARITIES, Opinion, Span, reading_order

_FIELDS = ("target", "expression", "polarity", "category", "point")
_SHAPE = 'the answer is not one JSON object of the form {"opinions": [...]}'
_JSON = re.compile(r"[\[{].*[\]}]", re.DOTALL)
_POINT = re.compile(r"[^/|]+/[^/|]+")
_LONGEST_EXPRESSION = 20  # what the opinion model can mark; the convention asks for 16


def without_reasoning(answer: str) -> str:
    """Some servers leave a reasoning model's thoughts, drafts and all, before its answer."""
    return answer.rpartition("</think>")[2].strip()


def read_answer(answer: str, text: str, prompt: Prompt) -> list[Opinion]:
    """All of the opinions, or a ``ValueError`` with every fault, worded for the LLM to mend."""
    opinions: list[Opinion] = []
    faults = []
    for number, label in enumerate(_labels(answer), 1):
        try:
            if (opinion := _opinion(label, text, prompt, opinions)) not in opinions:
                opinions.append(opinion)
        except ValueError as fault:
            faults.append(f"opinion {number}: {fault}")
    if faults:
        raise ValueError("; ".join(faults))
    return sorted(opinions, key=reading_order)


def _labels(answer: str) -> list[Any]:
    """Models put a code fence or a sentence around their JSON, or give the list alone."""
    found = _JSON.search(answer)
    try:
        value = json.loads(found[0] if found else "")
    except ValueError:
        raise ValueError(_SHAPE) from None
    match value:
        case {"opinions": list(labels)}:
            return labels
        case [dict(), *_]:
            return list(value)
    raise ValueError(_SHAPE)


def _opinion(label: Any, text: str, prompt: Prompt, earlier: list[Opinion]) -> Opinion:
    if not isinstance(label, dict) or not all(
        isinstance(label.get(field, 0), str | None) for field in _FIELDS
    ):
        raise ValueError(f"it must have each of {', '.join(_FIELDS)}, as a string or null")
    if (label["polarity"] or "").lower() not in POLARITIES:
        raise ValueError(f"the polarity must be one of {', '.join(POLARITIES)}")
    row = Row(0, text, {field: label[field] for field in _FIELDS})
    opinion = OpinionRows([row]).read(row, text, earlier)
    if not (opinion and (expression := opinion["expression"])):
        raise ValueError("it has no expression")
    if len(expression["text"]) > _LONGEST_EXPRESSION:
        raise ValueError(f"the expression {expression['text']!r} is too long")
    if (target := opinion["target"]) and _gap(target, expression) < 0:
        apart = [one for one in occurrences(text, target["text"]) if _gap(one, expression) >= 0]
        if not apart:
            raise ValueError(f"the target {target['text']!r} overlaps its expression")
        opinion["target"] = min(apart, key=lambda one: _gap(one, expression))
    if opinion["point"] and not _POINT.fullmatch(opinion["point"]):
        raise ValueError(f"the point {opinion['point']!r} is not one topic/verdict")
    category = opinion["category"]
    if category not in prompt.categories and (category or prompt.covers_everything):
        raise ValueError(f"the category {category!r} is not in the list")
    return opinion


def _gap(one: Span, other: Span) -> int:
    """Below 0 where they overlap."""
    return max(one["start"] - other["end"], other["start"] - one["end"])
