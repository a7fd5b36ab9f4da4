"""Tasks go out to a labelling tool or a spreadsheet, and come back as the same opinions."""

import json
from xml.etree import ElementTree

import pytest
from hypothesis import given
from support import ROOT, read_csv, read_records, reviews, save_table, words, write_records

import pingxi
from pingxi.files.reading import open_reviews
from pingxi.files.rows import Row
from pingxi.inference.loading import judge
from pingxi.labelling import doccano, label_studio
from pingxi.labelling.held_opinions import held_opinions
from pingxi.labelling.user_labels import read_labelled

TEXTS = ["😀😀屏幕很清晰，物流太慢", "环境和服务都不错", "=太贵了", "周一下的单"]
HEADER = ["review", "target", "expression", "polarity", "category"]


def unscored(opinions):
    return [opinion | {"score": None} for opinion in opinions]


@pytest.fixture
def source(tmp_path):
    return write_records(tmp_path / "in.jsonl", [{"评论": text} for text in [*TEXTS, TEXTS[1], ""]])


def submitted(task, **more):
    return {
        "data": task["data"],
        "annotations": [{"result": task["predictions"][0]["result"]} | more],
    }


def assert_as_extracted(path):
    records = [record for record in read_labelled(path) if record["text"]]
    assert [record["text"] for record in records] == TEXTS
    assert [record["opinions"] for record in records] == list(map(unscored, pingxi.extract(TEXTS)))


def test_label_studio(run, refusal, source, tmp_path):
    path = tmp_path / "tasks.json"
    assert run("extract", source, "--to", "label-studio", "-o", path)[0] == 0
    tasks = json.loads(path.read_bytes())
    config = ElementTree.parse(tmp_path / "tasks.config.xml")
    for item in tasks[0]["predictions"][0]["result"]:
        if item["type"] != "relation":
            control = config.find(f"*[@name='{item['from_name']}']")
            assert control.tag.lower() == item["type"]
            if item["type"] == "textarea":
                assert "/" in item["value"]["text"][0]
            else:
                assert item["value"][item["type"]][0] in [option.get("value") for option in control]
    assert "no task that was submitted" in refusal("evaluate", "--data", path)
    undone = [submitted(tasks[0], was_cancelled=True), tasks[1] | {"annotations": []}]
    path.write_text(json.dumps([*undone, *map(submitted, tasks)], indent=2))
    assert_as_extracted(path)


@pytest.mark.parametrize(
    "name", ["tasks.jsonl", "rows.csv", "rows.xlsx", "all.parquet", "all.json"]
)
def test_other_formats_come_back_whole(run, source, tmp_path, name):
    tool = ["--to", "doccano"] if name == "tasks.jsonl" else []
    source = write_records(source, [{"评论": text} for text in TEXTS])
    assert run("extract", source, *tool, "-o", tmp_path / name)[0] == 0
    records = read_labelled(tmp_path / name)
    assert [record["text"] for record in records] == TEXTS
    assert [unscored(r["opinions"]) for r in records] == list(map(unscored, pingxi.extract(TEXTS)))


@given(reviews)
def test_both_tools_round_trip_any_text(text):
    opinions = [
        o for o in pingxi.extract(text) if all(w is None or w == w.strip() for w in words([o])[0])
    ]
    for tool, exported in ((label_studio, submitted), (doccano, dict)):
        task = json.loads(json.dumps(exported(tool.to_task(text, opinions, 1.0))))
        assert sorted(map(str, tool.read_opinions(Row(1, text, task)))) == sorted(
            map(str, unscored(opinions))
        )


def test_doccano_counts_an_emoji_twice():
    (target, *_) = doccano.to_task(TEXTS[0], pingxi.extract(TEXTS[0]), 1.0)["entities"]
    assert (target["start_offset"], target["end_offset"]) == (4, 6)


def region(key, start, end, text, label):
    value = {"start": start, "end": end, "text": text, "labels": [label]}
    return {"id": key, "type": "labels", "value": value}


def exported(tmp_path, *result):
    path = tmp_path / "export.json"
    path.write_text(json.dumps([{"data": {"text": TEXTS[0]}, "annotations": [{"result": result}]}]))
    return path


def test_label_studios_utf16_offsets_and_reversed_links(tmp_path):
    link = {"type": "relation", "from_id": "b", "to_id": "a"}
    regions = region("a", 4, 6, "屏幕", "target"), region("b", 6, 9, "很清晰", "正面")
    (record,) = read_labelled(exported(tmp_path, *regions, link))
    assert words(record["opinions"]) == [("屏幕", "很清晰", "positive")]
    assert record["opinions"][0]["target"]["start"] == 2


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ([region("a", 3, 5, "屏幕", "target")], "'屏幕' is not at 3:5"),
        ([region("a", 4, 7, "很清晰", "great")], "the label 'great' is neither"),
        (
            [region("a", 2, 4, "屏幕", "target"), region("b", 4, 7, "很清晰", "positive")],
            "the target '屏幕' has no relation",
        ),
        ([{"type": "labels"}], "a label is not laid out as exported"),
    ],
)
def test_a_bad_task_is_named(refusal, tmp_path, result, message):
    assert f"export.json, item 1: {message}" in refusal(
        "evaluate", "--data", exported(tmp_path, *result)
    )


def test_the_least_certain_come_first(run, tmp_path):
    source = ROOT / "src/pingxi/export/calibration.txt"
    for name, option in (("all", []), ("few", ["--least-certain", 5])):
        run("extract", source, "--to", "doccano", *option, "-o", tmp_path / name)
    ranked = sorted(read_records(tmp_path / "all"), key=lambda task: task["certainty"])
    assert read_records(tmp_path / "few") == ranked[:5]
    assert ranked[0]["certainty"] < 0.1 < ranked[-1]["certainty"]


@pytest.mark.parametrize(("name", "encoding"), [("a.csv", "gbk"), ("a.xlsx", None)])
def test_a_typed_spreadsheet(tmp_path, name, encoding):
    rows = [
        ["三月的标注"],
        ["评价内容", "评价对象", "观点", "情感", "类别"],
        ["屏幕很好，电池也很好", "电池", "很好", "好评", "续航"],
        ["太贵，一般", "_", "太贵", -1, ""],
        ["", "", " 一般 ", 0, ""],
        ["屏幕很好，电池也很好", "屏幕", "很好", " POS", ""],
        ["环境和服务都不错，汤不错", "环境", "不错", 1, ""],
        ["环境和服务都不错，汤不错", "服务", "不错", "正面", ""],
        ["还没用", "", "", "", ""],
    ]
    first, second, shared, empty = read_labelled(save_table(tmp_path / name, rows, encoding))
    assert [(o["expression"]["start"], o["category"]) for o in first["opinions"]] == [
        (2, None),
        (8, "续航"),
    ]
    assert words(second["opinions"]) == [(None, "太贵", "negative"), (None, "一般", "neutral")]
    assert [opinion["expression"]["start"] for opinion in shared["opinions"]] == [6, 6]
    assert empty == {"text": "还没用", "opinions": []}


def test_zero_is_negative_beside_ones_alone(tmp_path):
    rows = [HEADER[:4], ["很好", "", "很好", 1], ["太差", "", "太差", 0]]
    assert (
        words(read_labelled(save_table(tmp_path / "a.csv", rows))[1]["opinions"])[0][2]
        == "negative"
    )


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["屏幕很好", "电池", "很好", "pos", ""], "the target '电池' is not in the review"),
        (["屏幕很好", "屏幕", "不错", "pos", ""], "the expression '不错' is not in the review"),
        (["屏幕很好", "屏幕", "很好", "5", ""], "the polarity '5' is not one of"),
        (["屏幕很好", "屏幕", "很好", "0", ""], "the polarity 0 could be neutral or negative"),
        (["屏幕很好", "屏幕", "很好", "", ""], "the expression '很好' has no polarity"),
    ],
)
def test_every_bad_row_is_named_before_training(refusal, tmp_path, row, message):
    data = save_table(tmp_path / "a.csv", [HEADER, ["很好", "", "很好", "正面", ""], row, row])
    line = refusal("train", "--train", data, "-o", tmp_path / "model")
    assert f"a.csv, line 3: {message}" in line
    assert "Bad labels elsewhere: 1, at 4" in line
    assert not (tmp_path / "model").exists()


def test_errors_are_listed(run, tmp_path):
    data = save_table(tmp_path / "a.csv", [HEADER, ["屏幕很清晰", "屏幕", "清晰", "pos", ""]])
    assert run("evaluate", "--data", data, "--errors", tmp_path / "errors.csv")[0] == 0
    listed = [(row["error"], row["expression"]) for row in read_csv(tmp_path / "errors.csv")]
    assert listed == [("extra", "很清晰"), ("missed", "清晰")]


PARTS = [
    {"category": "锅", "初评": "=外观很漂亮", "追评": "壶底漏水了，外观很漂亮"},
    {"category": "壶", "初评": "加热很快", "追评": ""},
]


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.xlsx", "out.parquet"])
@pytest.mark.parametrize("columns", [["初评", "追评"], ["追评"]])
def test_output_comes_back_with_its_review_columns(run, extract, tmp_path, name, columns):
    options = [write_records(tmp_path / "in.jsonl", PARTS), *(f"--column={c}" for c in columns)]
    assert run("extract", *options, "-o", tmp_path / name)[0] == 0
    with open_reviews(tmp_path / name, judge) as reviews:
        held = list(held_opinions(reviews))
    for (row, opinions), record in zip(held, extract(*options), strict=True):
        assert unscored(opinions) == unscored(record["opinions"])
        assert row.columns["category"] == record["category"]
        for opinion in opinions:
            assert row.text_of(opinion) == record[opinion.get("column", "追评")]
    texts = [row[column] for row in PARTS for column in columns if row[column]]
    labelled = [record for record in read_labelled(tmp_path / name) if record["text"]]
    assert [record["text"] for record in labelled] == texts
    assert [unscored(r["opinions"]) for r in labelled] == list(map(unscored, pingxi.extract(texts)))


def test_a_typed_label_goes_to_the_column_that_has_its_words():
    labels = {"target": "壶底", "expression": "漏水了", "polarity": "负面"}
    first, second = read_labelled([PARTS[0] | labels])
    assert (first["opinions"], words(second["opinions"])) == ([], [("壶底", "漏水了", "negative")])


def test_label_columns_with_unknown_names_are_found_by_their_cells(tmp_path, caplog):
    rows = [
        ["编号", "评论", "目标词", "观点", "正负面", "甲", "乙", "规格"],
        [7, "屏幕很清晰，物流太慢", "屏幕", "很清晰", "正面", "function", "屏幕/清晰", "黑色/大号"],
        [7, "", "物流", "太慢", "负面", "delivery", "配送/慢", "黑色/大号"],
    ]
    with caplog.at_level("INFO"):
        (record,) = read_labelled(save_table(tmp_path / "a.csv", rows))
    assert words(record["opinions"]) == [
        ("屏幕", "很清晰", "positive"),
        ("物流", "太慢", "negative"),
    ]
    assert [record["opinions"][1][part] for part in ("category", "point")] == [
        "delivery",
        "配送/慢",
    ]
    assert "Reading the column '目标词' as the target" in caplog.text


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (
            {"甲": "屏幕", "乙": "很清晰"},
            "'甲' and '乙' may hold labels: rename to target or expression",
        ),
        ({"观点": "很清晰", "甲": 1}, "'甲' may hold labels: rename to polarity"),
    ],
)
def test_a_doubtful_label_column_is_named(labels, message):
    with pytest.raises(pingxi.PingxiError, match=message):
        read_labelled([{"评论": "屏幕很清晰"} | labels])
