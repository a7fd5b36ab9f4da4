"""The name that each opinion is counted under, and its category."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pingxi.files.reading import read_lexicon
from pingxi.modeling.lexicon import Lexicon
from pingxi.modeling.points import parts_of, typed_point
from pingxi.report.aspects import Aspects, listed_point
from pingxi.report.ledger import Wording
from pingxi.report.own_words import Said, gather, verdict_of

WHOLE = "整体"
"""The topic of verdicts such as 差评, which name nothing to fix."""
_UNSURE = "（未归类）"
_LONGEST_TARGET = 30
# 太差了 names no target, and belongs with what its category is usually called.
_IMPLIED_TARGETS = {
    "quality": "质量",
    "function": "效果",
    "taste": "味道",
    "content": "内容",
    "appearance": "外观",
    "size": "尺寸",
    "price": "价格",
    "service": "服务",
    "delivery": "物流",
    "packaging": "包装",
    "environment": "环境",
    "location": "位置",
}


class Finding(NamedTuple):
    """A point, or what opinions with no point have in common."""

    name: str
    topic: str
    verdict: str
    is_point: bool


def findings_of(
    wordings: Sequence[Wording], sizes: Sequence[int], groups: Lexicon | None
) -> list[Finding]:
    """One for each wording. ``sizes`` says how often each was found."""
    own = groups or Lexicon({})
    own_group = _grouping({name.lower(): name for name in own.words} | own.name_of)
    usual = read_lexicon(Path(__file__).with_name("groups.txt")).name_of
    usual_group = _grouping({word: name for word, name in usual.items() if name not in own.words})

    @cache
    def group_of(target: str) -> str:
        group = own_group(target) or usual_group(target) or target.strip().lower()
        return own.name_of.get(group, group)[-_LONGEST_TARGET:].replace("/", " ")

    @cache
    def of_point(point: str, target_group: str | None) -> Finding:
        topic, verdict = parts_of(point)
        if listed := listed_point(own, point):
            point = typed_point(listed) or listed
        elif renamed := target_group or own.name_of.get(topic.lower()):
            point = renamed if "/" in renamed or not verdict else f"{renamed}/{verdict}"
        return Finding(point, *parts_of(point), is_point=True)

    found: dict[int, Finding] = {}
    unnamed: dict[str, list[tuple[int, Said]]] = defaultdict(list)
    named_lead: Counter[str] = Counter()
    for index, (point, polarity, category, target, expression) in enumerate(wordings):
        named_lead[group_of(target)] += sizes[index] if point else -sizes[index]
        if point:
            found[index] = of_point(point, own_group(target))
        elif category == "overall" and not own_group(target):
            found[index] = _in_own_words(WHOLE, verdict_of(expression))
        else:
            said = Said(group_of(target), verdict_of(expression), category or "")
            unnamed[polarity].append((index, said))

    def is_novel(target: str) -> bool:
        return named_lead[target] < 0 and target not in usual

    for opinions in unnamed.values():
        counts: Counter[Said] = Counter()
        for index, said in opinions:
            counts[said] += sizes[index]
        names = gather(counts, lambda c: group_of(_IMPLIED_TARGETS.get(c, "")), is_novel)
        for index, said in opinions:
            topic, verdict = names[said]
            topic = said.target if said.target in own.words else topic
            finding = _in_own_words(topic, verdict)
            listed = own.name_of.get(finding.name.lower()) if verdict else None
            found[index] = Finding(listed, *parts_of(listed), True) if listed else finding
    return _kept_apart([found[index] for index in range(len(wordings))])


def _kept_apart(findings: list[Finding]) -> list[Finding]:
    """The page leaves out a point's slash, and no two findings may then read the same."""
    distinct = set(findings)
    points = {finding.name.replace("/", "") for finding in distinct if finding.is_point}
    renamed = {
        finding: _in_own_words(finding.topic, f"{finding.verdict}{_UNSURE}")
        for finding in distinct
        if not finding.is_point and finding.name in points
    }
    return [renamed.get(finding, finding) for finding in findings]


def _in_own_words(topic: str, verdict: str) -> Finding:
    """With no slash, so that it never adds to the count of a point."""
    gap = " " * (topic[-1:].isascii() and verdict[:1].isascii())
    name = verdict if topic in verdict else f"{topic}{gap}{verdict}".strip()
    return Finding(name.replace("/", " "), topic, verdict, is_point=False)


def _grouping(groups: dict[str, str]) -> Callable[[str], str | None]:
    """A target joins the group of the longest word that ends it."""

    @cache
    def group_of(target: str) -> str | None:
        plain = target.strip().lower()[-_LONGEST_TARGET:]
        endings = (plain[start:] for start in range(max(len(plain) - 1, 1)))
        if plain.isascii():
            endings = (" ".join(plain.split()[start:]) for start in range(len(plain.split())))
        return next((groups[ending] for ending in endings if ending in groups), None)

    return group_of


def categories_of(wordings: Sequence[Wording], lexicon: Lexicon | None) -> list[str | None]:
    """The user's own where one fits, and else the model's."""
    if lexicon is None:
        return [category for _, _, category, _, _ in wordings]
    aspects = Aspects(lexicon)
    return [
        next(iter(aspects.of(point, category, *words)), category)
        for point, _, category, *words in wordings
    ]
