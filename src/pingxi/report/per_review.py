"""A row for each review: its verdict on the whole, and what it says of each aspect."""

from collections import defaultdict
from collections.abc import Collection

from pingxi.errors import PingxiError
from pingxi.files.rows import Row
from pingxi.inference.extractor import Extractor
from pingxi.modeling.lexicon import Lexicon
from pingxi.modeling.records import Opinion, spans_in
from pingxi.report.aspects import Aspects
from pingxi.report.default_texts import is_default_text
from pingxi.report.verdict import verdict_on

VERDICT, MIXED, NOT_MENTIONED = "verdict", "mixed", "not mentioned"


class PerReview:
    """The aspects are the model's categories, or those of the user's list."""

    def __init__(self, extractor: Extractor, aspects: Lexicon | None = None) -> None:
        if "polarity" not in extractor.opinion_parts:
            raise PingxiError(
                "--per-review needs opinions with a polarity, which this model does not give"
            )
        self._aspects = Aspects(aspects) if aspects else None
        self._own_names = list(aspects.words if aspects else extractor.labels)
        if VERDICT in self._own_names:
            raise PingxiError(f"{VERDICT!r} names the column of verdicts: rename that aspect")
        self.names = [VERDICT, *self._own_names]

    def columns(self, row: Row, opinions: list[Opinion]) -> dict[str, str]:
        texts = [text for text in row.texts if not is_default_text(text)]
        opinions = [opinion for opinion in opinions if row.text_of(opinion) in texts]
        said: dict[str | None, set[str | None]] = defaultdict(set)
        for opinion in opinions:
            for aspect in self._aspects_of(opinion):
                said[aspect].add(opinion["polarity"])
        verdict = verdict_on("\n".join(texts).strip(), opinions) or NOT_MENTIONED
        return {VERDICT: verdict} | {name: _stance(said.get(name, ())) for name in self._own_names}

    def _aspects_of(self, opinion: Opinion) -> Collection[str | None]:
        if self._aspects is None:
            return [opinion["category"]]
        words = (span["text"] for span in spans_in(opinion))
        return self._aspects.of(opinion["point"], opinion["category"], *words)


def _stance(polarities: Collection[str | None]) -> str:
    """A lukewarm remark does not make praise, or a complaint, mixed."""
    if "positive" in polarities and "negative" in polarities:
        return MIXED
    return next((p for p in ("positive", "negative", "neutral") if p in polarities), NOT_MENTIONED)
