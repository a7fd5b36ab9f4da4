"""Model-written reviews of the kinds that real training data shows too seldom.

The files under ``written/behaviours`` label their text in place::

    {房间}[很大 房间/大]，也[很干净 ^卫生/干净]，{环境}和{服务}都[不错 环境/好 服务/好]

Braces hold a target. Brackets hold an expression, and a label for each target that waits for one;
with none waiting, the target is implicit. ``^`` before a label takes the last target again, and
``>`` takes the next one. A label is a point of ``points.tsv``, which gives its polarity and its
category, or else a sign and a category, as in ``-size``. ``point:category`` changes the category.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pingxi.data_scripts.corpus import Corpus, Source, Split, table_rows
from pingxi.modeling.records import Opinion, Record, Span, opinion_of, span_of

Points = Mapping[str, tuple[str, str]]
"""Each point's polarity and category."""
Rules = defaultdict[str, list[str]]
"""The wordings that may fill each ``<slot>``."""

KINDS = {"no_opinion": 2200, "adjectives": 3200, "absences": 2200, "others": 2400, "slang": 2000}
"""How many records of each kind are composed. Each kind has a written file too."""

_SIGNS = {"+": "positive", "=": "neutral", "-": "negative"}
_MARKUP = re.compile(r"\{(?P<target>.+?)\}|\[(?P<expression>\S+) (?P<labels>.+?)\]|[^{\[]+")
_LABELS_AND_PUNCTUATION = re.compile(r" [^\[\]]+\]|\W")
_SLOT = re.compile(r"<(\w+)(?::(\w+))?>")


def parse(line: str, points: Points) -> Record:
    """The record that a line of markup stands for."""
    text = ""
    targets: list[Span] = []
    taken = 0
    found: list[tuple[int | None, Span, str]] = []
    for part in _MARKUP.finditer(line):
        start = len(text)
        text += part["target"] or part["expression"] or part[0]
        span = span_of(text, start, len(text))
        if part["target"]:
            targets.append(span)
        for label in (part["labels"] or "").split():
            index = {"^": taken - 1, ">": len(targets)}.get(label[0])
            if index is None and taken < len(targets):
                index = taken
            if index is not None:
                taken = index + 1
            found.append((index, span, label.lstrip("^>")))
    opinions = [
        _opinion(None if index is None else targets[index], expression, label, points)
        for index, expression, label in found
    ]
    return {"text": text, "opinions": opinions}


def _opinion(target: Span | None, expression: Span, label: str, points: Points) -> Opinion:
    if label[0] in _SIGNS:
        return opinion_of(target, expression, _SIGNS[label[0]], label[1:])
    point, _, category = label.partition(":")
    polarity, usual_category = points[point]
    return opinion_of(target, expression, polarity, category or usual_category, point=point)


@dataclass(frozen=True)
class Trait:
    """Something that can be praised or complained of: a row of ``trades.txt``."""

    shape: str
    targets: str
    words: str
    praise: str
    complaint: str

    @property
    def topics(self) -> set[str]:
        return {label.split("/")[0] for label in (self.praise, self.complaint)}


@dataclass
class Trade:
    rules: Rules = field(default_factory=lambda: defaultdict(list))
    traits: list[Trait] = field(default_factory=list)


class _Draft:
    """One composed review, which remembers what it has said so as not to contradict itself."""

    def __init__(self, grammar: Rules, trade: Trade, kind: str, rng: random.Random) -> None:
        self.grammar, self.trade, self.kind, self.rng = grammar, trade, kind, rng
        self.words: dict[str, list[str]] = {}
        self.said: list[tuple[Trait, str, bool]] = []

    def fill(self, wording: str) -> str:
        return _SLOT.sub(lambda slot: self._slot(*slot.groups("")), wording)

    def _slot(self, name: str, link: str) -> str:
        stance = name.removeprefix("their_")
        if stance in ("praise", "complaint"):
            own = stance == name
            return self._clause(self._trait(stance, own), stance, own, link)
        if name == "twins":
            return self._twins()
        rules = self.words.get(name) or self.trade.rules.get(name)
        in_family = self.grammar.get(f"{name}_{self.trade.rules['family'][0]}")
        return self.fill(self.rng.choice(rules or in_family or self.grammar[name]))

    def _trait(self, stance: str, own: bool) -> Trait:
        if len(self.said) == 1:
            # A comparison often weighs the same trait on both sides.
            trait, last_stance, last_own = self.said[0]
            if last_own != own and last_stance != stance and self.rng.random() < 0.6:
                return trait
        topics = {topic for trait, _, _ in self.said for topic in trait.topics}
        fresh = [trait for trait in self.trade.traits if not trait.topics & topics]
        shapes = self.fill(f"<shapes_{self.kind}>").split()
        return self.rng.choice([trait for trait in fresh if trait.shape in shapes] or fresh)

    def _clause(self, trait: Trait, stance: str, own: bool, link: str, form: str = "") -> str:
        self.said.append((trait, stance, own))
        good, _, bad = trait.words.partition("/")
        self.words = {"good": good.split(","), "bad": (bad or good).split(",")}
        target, _, verb = self.rng.choice(trait.targets.split(",")).partition("+")
        expression = verb + self.fill(form or f"<{trait.shape}_{stance}>")
        linking = self.fill(f"<{link}>") if link else ""
        if own:
            expression = f"[{expression} {getattr(trait, stance)}]"
        if target.endswith("_"):
            return target[:-1] + linking.strip("：: ") + expression
        return (f"{{{target}}}" if own else target) + linking + expression

    def _twins(self) -> str:
        """One adjective said of two targets, as praise of one and a complaint of the other."""
        scales = [trait for trait in self.trade.traits if trait.shape == "scale"]
        pairs = [
            [(praised, "praise", "<very_good>"), (faulted, "complaint", "<very_bad>")]
            for praised in scales
            for faulted in scales
            if praised.words.split("/")[0] == faulted.words.split("/")[1]
            and not praised.topics & faulted.topics
        ]
        if not pairs:
            return self.fill("<verdicts>")
        sides = zip(self.rng.sample(self.rng.choice(pairs), 2), ("", "twin_link"), strict=True)
        return self.fill("<but>").join(
            self._clause(trait, stance, True, link, form) for (trait, stance, form), link in sides
        )


def compose(grammar_file: Path, trades_file: Path, seed: int = 0) -> Iterator[tuple[str, str]]:
    """The kind and the markup of each composed review. No two are the same."""
    grammar = _trade(_lines(grammar_file)).rules
    blocks = "\n".join(_lines(trades_file)).split("---")
    trades = [_trade(block.strip().splitlines()) for block in blocks]
    rng = random.Random(seed)
    unwanted = re.compile("|".join([*grammar["clumsy"], *(f"^{s}$" for s in grammar["held_out"])]))
    seen: set[str] = set()
    for kind, count in KINDS.items():
        goal = len(seen) + count
        while len(seen) < goal:
            line = _Draft(grammar, rng.choice(trades), kind, rng).fill(f"<{kind}>").strip()
            if line not in seen and not unwanted.search(_LABELS_AND_PUNCTUATION.sub("", line)):
                seen.add(line)
                yield kind, line


def _trade(lines: Iterable[str]) -> Trade:
    trade = Trade()
    for line in lines:
        name, is_rule, wordings = line.partition(" = ")
        if is_rule:
            trade.rules[name] += wordings.replace("␣", " ").split("|")
        else:
            trade.traits.append(Trait(*line.split()))
    return trade


def _lines(path: Path) -> list[str]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def _read(points_file: Path, *files: Path) -> Iterator[Record]:
    points = {
        row["point"]: (row["polarity"], row["category"])
        for row in table_rows(points_file, delimiter="\t")
    }
    if files[0].stem == "grammar":
        lines = [line for _, line in compose(files[0], files[1])]
    else:
        lines = [line for file in files for line in _lines(file)]
    return (parse(line, points) for line in lines)


def _split(*stems: str) -> Split:
    folder = Path(__file__).parent / "written" / "behaviours"
    names = ["points.tsv", *(f"{stem}.txt" for stem in stems)]
    return Split(tuple(Source(str(folder / name)) for name in names))


CORPORA = [
    Corpus(
        name="behaviours",
        credit="Invented reviews, model-written and model-labelled by the pingxi project",
        licence="Apache-2.0",
        read=_read,
        splits={"written": _split(*KINDS), "composed": _split("grammar", "trades")},
    )
]
