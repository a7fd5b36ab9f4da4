import re
from collections import Counter

import pytest
from support import assert_offsets, words

from pingxi.data_scripts import find_corpus
from pingxi.data_scripts.behaviours import KINDS, compose, parse

CORPUS = find_corpus("behaviours")
FILES = {name: [s.fetch() for s in split.sources] for name, split in CORPUS.splits.items()}
POINTS = {"房间/大": ("positive", "size"), "整体/好": ("positive", "overall")}


@pytest.fixture(scope="module")
def records():
    return {name: list(CORPUS.read(*files)) for name, files in FILES.items()}


def test_markup_binds_each_expression_to_its_target():
    line = "{房间}[大 房间/大]，也[吵 ^-environment] {茶}和{粥}都[好 +taste +taste]，[赞 整体/好]"
    record = parse(line + "，[吹爆 >整体/好:service]{前台}[一般 =overall]", POINTS)
    assert record["text"] == "房间大，也吵 茶和粥都好，赞，吹爆前台一般"
    assert words(record["opinions"]) == [
        ("房间", "大", "positive"),
        ("房间", "吵", "negative"),
        ("茶", "好", "positive"),
        ("粥", "好", "positive"),
        (None, "赞", "positive"),
        ("前台", "吹爆", "positive"),
        (None, "一般", "neutral"),
    ]
    named = [(o["point"], o["category"]) for o in record["opinions"]]
    assert named[:2] == [("房间/大", "size"), (None, "environment")]
    assert named[5] == ("整体/好", "service")


@pytest.mark.parametrize("split", FILES)
def test_offsets_hold_and_no_markup_is_left(records, split):
    assert len(records[split]) >= 1500
    for record in records[split]:
        assert not re.search(r"[\[\]{}<>^␣]", record["text"])
        assert_offsets(record["text"], record["opinions"])
        assert all(len(o["expression"]["text"]) <= 16 for o in record["opinions"])


def test_composing_is_seeded_and_makes_every_kind():
    tables = FILES["composed"][1:]
    composed = list(compose(*tables))
    assert Counter(kind for kind, _ in composed) == KINDS
    assert list(compose(*tables)) == composed
    assert next(compose(*tables, seed=1)) != composed[0]


def test_an_adjective_is_taught_with_both_polarities(records):
    taught = {
        (expression[-1], polarity)
        for record in records["composed"]
        for _, expression, polarity in words(record["opinions"])
        if re.fullmatch("(很|非常|特别|比较)?.", expression)
    }
    for adjective in "快慢长短大小高低多少轻重厚薄软硬浓淡强弱久":
        assert {(adjective, "positive"), (adjective, "negative")} <= taught


def test_the_behavioural_examples_are_held_out(records):
    texts = {re.sub(r"\W", "", r["text"]) for split in records.values() for r in split}
    assert not texts & {"无", "今天星期三", "此用户没有填写评论", "耗电也快", "不显黄", "配乐绝了"}
