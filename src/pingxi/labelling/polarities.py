"""Polarity as people write it."""

import unicodedata
from collections.abc import Iterable
from typing import Any

_SPELLINGS = {
    "positive": "positive pos good + 1 +1 正面 正向 正 积极 好评 好 褒 褒义 满意 好評 積極",
    "neutral": "neutral neu 中性 中立 中评 中 一般 中評",
    "negative": "negative neg bad - -1 负面 负向 负 消极 差评 差 贬义 不满意 負面 負向 差評 消極",
}
_NAMES = {word: name for name, words in _SPELLINGS.items() for word in words.split()}


def _spelling(value: Any) -> str:
    return unicodedata.normalize("NFKC", str(value)).strip().lower().removesuffix(".0")


class Polarities:
    """0 is neutral in a file that has -1, and negative in one that has only 1 and 0."""

    def __init__(self, values: Iterable[Any] = ()) -> None:
        used = set(map(_spelling, values)) - {"", "none"}
        self._zero = "neutral" if "-1" in used else "negative" if used <= {"0", "1"} else None

    def __call__(self, value: Any) -> str | None:
        if value is None or not (spelling := _spelling(value)):
            return None
        if spelling == "0" and self._zero is None:
            raise ValueError("the polarity 0 could be neutral or negative here: write the word")
        if spelling != "0" and spelling not in _NAMES:
            raise ValueError(
                f"the polarity {value!r} is not one of positive, neutral, negative, "
                "正面, 中性, 负面, 好评, 中评, 差评, 1, 0, -1"
            )
        return _NAMES.get(spelling, self._zero)


def is_polarity(value: Any) -> bool:
    return _spelling(value) in _NAMES or _spelling(value) == "0"


def named_polarity(label: str) -> str:
    """For a labelling tool's label, which is a target unless it is a polarity."""
    if (name := _NAMES.get(_spelling(label))) is None:
        raise ValueError(f"the label {label!r} is neither target nor a polarity")
    return name
