"""Gather opinions that have no point by what they say: 饭都凉了 and 有点凉 are one complaint."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

_LEADING = re.compile(
    "^(?:都|也|又|就|还是|还(?![行可好会不])|是|真的|真心|实在|确实|简直|已经|居然|竟然|有点儿?"
    "|有些|有一点|一点儿?[也都]|根本|完全|全部|非常|特别|十分|相当|比较|稍微|略微|略|稍"
    "|超级|超(?![时重值标])|太|很|挺|蛮|巨(?!大)|极其|极|最|更|过于|那么|这么"
    "|特(?![色价效])|真(?![实皮空假诚正])|好(?=[慢快贵少小大差难咸辣])"
    r"|(?:very|so|too|really|quite|a bit) )+(?=.)"
)
_TRAILING = re.compile(
    "(?<=.)(?:[极死透]了|(?<![不得])了|[得的](?:很|要死|要命|不行)|的"
    "|一?点儿?(?<![优缺特亮]点)|一?些|[啊呀哦吧呢啦嘛哈])+$"
)
_SOFT_DENIAL = re.compile("^不(?:是?(?:太|很|怎么|咋|那么|特别)|够)(?=[^样地的])|(?<=^没)有(?=.)")
_NOT_WORDS = re.compile(r"[^\w ]+")
_SYNONYMS = {
    word: verdict
    for verdict, words in {
        "好": "不错 还不错 还行 还可以 还好 可以 棒 棒棒 棒棒哒 赞 给力 满意 喜欢 ok nice good",
        "差": "不好 不行 差劲 烂 垃圾 糟糕 糟 不怎么样 不咋地 不咋样 不咋 不给力 不满意 恶劣 bad",
        "一般": "一般般 凑合 普通 马马虎虎",
        "难吃": "不好吃",
        "假货": "假 不是正品",
    }.items()
    for word in words.split()
}
# These say little without their target.
_PLAIN = frozenset("好差大小多少高低快慢长短强弱足重轻坏没").union(
    ("一般", "没有", "没给", "没送", "不足", "失望", "严重", "有问题")
)
_VAGUE_TARGETS = frozenset(("速度", "时间", "感觉"))
_LONGEST_WORDS = 30


class Said(NamedTuple):
    target: str
    """Its group's name, or empty if it is implicit."""
    verdict: str
    category: str


@lru_cache(maxsize=100_000)
def verdict_of(expression: str) -> str:
    """An expression without its degree words and particles."""
    words = _NOT_WORDS.sub("", expression[:_LONGEST_WORDS].lower()).strip() or expression[:8]
    words = _SOFT_DENIAL.sub(lambda denial: "不" * (denial[0][0] == "不"), _LEADING.sub("", words))
    words = _TRAILING.sub("", words)
    return _SYNONYMS.get(words, words)


def gather(
    counts: Mapping[Said, int], implied: Callable[[str], str], is_novel: Callable[[str], bool]
) -> dict[Said, tuple[str, str]]:
    """A topic and a verdict for each thing said, of one polarity. One of the two may be empty.

    A telling verdict, such as 凉 or 漏水, gathers whatever its target, and a plain one only with
    its target. What is said in scattered words of a target that ``is_novel`` gathers under it.
    """
    verdict_for = _common_forms(counts)
    targets: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for said, count in counts.items():
        if target := _target(said):
            targets[_context(verdict_for[said.verdict], said)][target] += count

    leaders = {context: own.most_common(1)[0] for context, own in targets.items()}
    totals = {context: own.total() for context, own in targets.items()}
    names: dict[Said, tuple[str, str]] = {}
    for said in counts:
        verdict = verdict_for[said.verdict]
        context = _context(verdict, said)
        leader, lead = leaders.get(context, ("", 0))
        if verdict in _PLAIN or not verdict:
            usual = leader if 2 * lead > totals.get(context, 0) else implied(said.category)
            names[said] = _target(said) or usual, verdict
        else:
            # A name must not blame the rice for what was said of many dishes.
            is_shared = 3 * lead < 2 * totals.get(context, 0)
            names[said] = "" if is_shared else leader, verdict

    by_name: Counter[tuple[str, str]] = Counter()
    by_target: Counter[str] = Counter()
    for said, count in counts.items():
        by_name[names[said]] += count
        by_target[_target(said)] += count
    for said in counts:
        if (target := _target(said)) and 3 * by_name[names[said]] <= by_target[target]:
            names[said] = (target, "") if is_novel(target) else names[said]
    return names


def _target(said: Said) -> str:
    return "" if said.target in _VAGUE_TARGETS else said.target


def _context(verdict: str, said: Said) -> tuple[str, str]:
    return verdict, said.category if verdict in _PLAIN else ""


def _common_forms(counts: Mapping[Said, int]) -> dict[str, str]:
    """Each verdict, or a commoner one that begins or ends it: 掉头发 for 疯狂掉头发."""
    sizes: Counter[str] = Counter()
    for said, count in counts.items():
        sizes[said.verdict] += count
    common = {v: n for v, n in sizes.items() if n > 2 and len(v) > 1 and v not in _PLAIN}
    forms = {}
    for verdict in sizes:
        ends = [verdict]
        for cut in range(2, len(verdict) * (not verdict.isascii())):
            ends += verdict[:cut], verdict[-cut:] * (verdict[-cut - 1] not in "不没无")
        forms[verdict] = max(ends, key=lambda end: common.get(end, 0))
    return forms
