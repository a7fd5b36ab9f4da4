"""Keep what a base model knows, by training on its own answers beside the user's labels.

The reviews are the model-written ones, which come from many trades and ship with pingxi.
"""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

from pingxi.data_scripts.corpus import hash_split, whole_records, written
from pingxi.inference.extractor import Extractor
from pingxi.inference.loading import load
from pingxi.metrics.exact import exact_score, labelled_levels, unmatched
from pingxi.modeling.records import Opinion, Record
from pingxi.training.calibration import calibrated, uncalibrated
from pingxi.training.schemes import UNNAMED

_RAW_FLOOR = 0.2
_SURE = 0.8
# Labels to the base's convention confirm over 80% of its sure answers, even in a new trade.
# Those of public corpora, which cut spans in other ways, confirm under 75%.
_CONFIRMED_SHARE = 0.78
_ENOUGH_SURE_ANSWERS = 10
_KEPT_LEVELS = ("triplet", "triplet_category", "point")


class Rehearsal:
    """``extended`` names the classes, of category and point, that are still the base's."""

    def __init__(
        self, base: str, calibration: Sequence[float], extended: Collection[str], step: int
    ) -> None:
        """Of the reviews, one in ``step`` is used."""
        self._base, self._calibration, self._extended = base, calibration, extended
        sources = (written(name).sources[0].fetch() for name in ("everyday", "wide"))
        texts = [record["text"] for source in sources for record in whole_records(source)][::step]
        self._rehearsed = [text for text in texts if hash_split(text) != "test"]
        self.unrehearsed = [text for text in texts if hash_split(text) == "test"]

    @cached_property
    def _doubting(self) -> Extractor:
        return load(self._base, threshold=calibrated(_RAW_FLOOR, self._calibration))

    def suits(self, labelled: Sequence[Record]) -> bool:
        """Whether the labels follow the base's convention. If not, its answers would fight them."""
        sure = wrong = 0
        answers = self._doubting.extract([record["text"] for record in labelled])
        for record, found in zip(labelled, answers, strict=True):
            own = [opinion for opinion in found if opinion["score"] >= _SURE]
            sure += len(own)
            wrong += len(unmatched(own, record["opinions"], "pair", "offsets"))
        return sure < _ENOUGH_SURE_ANSWERS or 1 - wrong / sure >= _CONFIRMED_SHARE

    def records(self) -> list[Record]:
        """Scored as the base scores before calibration, so that its calibration goes on holding."""
        replaced = {name: None for name in ("category", "point") if name not in self._extended}
        answers = self._doubting.extract(self._rehearsed)
        for opinion in (opinion for opinions in answers for opinion in opinions):
            opinion["point"] = opinion["point"] or UNNAMED
            opinion.update(replaced, score=uncalibrated(opinion["score"], self._calibration))
        pairs = zip(self._rehearsed, answers, strict=True)
        return [{"text": text, "opinions": opinions} for text, opinions in pairs]

    def with_blanks_filled(self, records: list[Record]) -> list[Record]:
        """A blank category or point takes the base's, or the few that are typed would spread."""
        answers = self._doubting.extract([record["text"] for record in records])
        return [
            record | {"opinions": [self._filled(label, found) for label in record["opinions"]]}
            for record, found in zip(records, answers, strict=True)
        ]

    def _filled(self, label: Any, found: list[Any]) -> Any:
        own = label["expression"]
        for opinion in found if own else ():
            other = opinion["expression"]
            if own["start"] < other["end"] and other["start"] < own["end"]:
                # A point belongs to its polarity, and a category does not.
                names = self._extended if opinion["polarity"] == label["polarity"] else {"category"}
                return label | {n: label[n] or opinion[n] for n in names if n in self._extended}
        return label

    def kept(self, answers: list[list[Opinion]]) -> dict[str, Any]:
        """F1 of a model's answers on ``unrehearsed``, against the base's."""
        before = load(self._base).extract(self.unrehearsed)
        changed = {"triplet_category": "category", "point": "point"}
        levels = (
            level
            for level in _KEPT_LEVELS
            if level in labelled_levels(before) and changed.get(level) in (None, *self._extended)
        )
        f1 = {level: exact_score(answers, before, level, "offsets")["f1"] for level in levels}
        return {"reviews": len(before), "f1": f1}
