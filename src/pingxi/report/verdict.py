"""A review's verdict on the whole: its opinions, weighed together with the words around them."""

import json
import math
from collections.abc import Sequence
from functools import cache
from operator import add

from pingxi.inference.model_folders import BUNDLED_MODEL
from pingxi.modeling.records import Opinion

WEIGHTS_FILE = BUNDLED_MODEL / "verdict.json"
_READ_CHARACTERS = 300
_CLEAR_WITHOUT_OPINIONS = 0.5  # in log-odds


def features(text: str, opinions: Sequence[Opinion]) -> dict[str, float]:
    """Opinions miss what tips a mixed review, such as 就是有点 or 再也不: characters tell that."""
    text = text[:_READ_CHARACTERS]
    pieces = {*text, *map(add, text, text[1:])}
    found = dict.fromkeys(pieces, 3 / math.sqrt(len(pieces) + 10))
    for opinion in opinions:
        weight = 2 * (opinion["score"] or 1) / math.sqrt(len(opinions))
        for name in (f"{opinion['polarity']}", f"{opinion['polarity']} {opinion['category']}"):
            found[name] = found.get(name, 0) + weight
    return found


@cache
def _weights() -> dict[str, float]:
    """Part of the bundled model: a regression that ``benchmarks/verdict_weights.py`` fits."""
    weights: dict[str, float] = json.loads(WEIGHTS_FILE.read_bytes())
    return weights


def verdict_on(text: str, opinions: Sequence[Opinion]) -> str | None:
    """A polarity, or ``None`` for a review that judges nothing."""
    if opinions and all(opinion["polarity"] == "neutral" for opinion in opinions):
        return "neutral"
    weights = _weights()
    lean = math.fsum(weights.get(name, 0) * size for name, size in features(text, opinions).items())
    if not opinions and abs(lean) < _CLEAR_WITHOUT_OPINIONS:
        return None
    return "positive" if lean > 0 else "negative"
