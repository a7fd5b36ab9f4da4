import json

import pytest
from said import BAD, COLD, SLOW, SMALL, TASTY, review
from support import read_csv, save_table

import pingxi
from pingxi.files.reading import open_reviews
from pingxi.files.rows import Row
from pingxi.inference.loading import judge
from pingxi.modeling.lexicon import Lexicon
from pingxi.report.per_review import PerReview

SO_SO = "味道", "一般", "neutral", "taste", "味道/一般"
ROWS = [
    ["id", "price", "review"],
    ["1", "9", "价格太贵，物流太慢，差评"],
    ["2", "8", "屏幕很清晰，非常满意"],
    ["3", "7", ""],
    ["4", "6", "系统默认好评"],
]


def mentioned(*said, aspects=None):
    record, lexicon = review(*said), aspects and Lexicon.from_lines(aspects.split("\n"))
    found = PerReview(pingxi.load(), lexicon).columns(
        Row(1, record["text"], {}), record["opinions"]
    )
    return {name: value for name, value in found.items() if value != "not mentioned"}


def test_each_aspect_has_one_of_five_values():
    assert mentioned(SO_SO) == {"verdict": "neutral", "taste": "neutral"}
    assert mentioned(SO_SO, TASTY, TASTY) == {"verdict": "positive", "taste": "positive"}
    assert mentioned(TASTY, COLD, SLOW, BAD) == {
        "verdict": "negative",
        "taste": "mixed",
        "delivery": "negative",
        "overall": "negative",
    }


def test_own_aspects_match_points_topics_categories_and_own_words():
    aspects = "温度: 饭菜/凉\n菜: 饭菜\n速度: 配送\n面条: 面\n份额: size\n停车: 车位"
    assert set(mentioned(COLD, SLOW, SMALL, aspects=aspects)) == {
        "verdict",
        "温度",
        "面条",
        "速度",
        "份额",
    }


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.jsonl", "a.json", "a.parquet"])
def test_every_format_has_a_row_for_each_review(run, tmp_path, name):
    source = save_table(tmp_path / "in.csv", ROWS)
    assert run("extract", source, "--per-review", "-o", tmp_path / name)[0] == 0
    with open_reviews(tmp_path / name, judge, column="review") as reviews:
        rows = [row.columns for row in reviews]
    assert list(rows[0]) == ["id", "input_price", "review", "verdict", *pingxi.load().labels]
    assert [row["verdict"] for row in rows] == ["negative", "positive", *["not mentioned"] * 2]
    assert [rows[0][key] for key in ("input_price", "price", "taste")] == [
        "9",
        "negative",
        "not mentioned",
    ]


def test_the_command_takes_own_aspects(run, refusal, tmp_path):
    aspects = tmp_path / "aspects.txt"
    aspects.write_bytes("显示效果：屏幕、画面\r\n快递：物流".encode("gbk"))
    source = save_table(tmp_path / "in.csv", ROWS)
    run("extract", source, "--per-review", "--aspects", aspects, "-o", tmp_path / "a.csv")
    assert [(row["显示效果"], row["快递"]) for row in read_csv(tmp_path / "a.csv")[:2]] == [
        ("not mentioned", "negative"),
        ("positive", "not mentioned"),
    ]
    assert (
        json.loads(run("extract", "--text", "物流太慢", "--per-review")[1])["delivery"]
        == "negative"
    )
    assert "goes with --per-review" in refusal("extract", source, "--aspects", aspects)
    assert "takes one file" in refusal("extract", tmp_path, "--per-review")
    assert "polarity" in refusal("extract", source, "--per-review", "--model", aspects)
