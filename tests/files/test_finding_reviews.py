"""The reviews are found by what they are, in tables and JSON laid out as people have them."""

import json
import logging
from pathlib import Path

import openpyxl
import pytest
from support import invented_records, read_records, save_table, write_records

import pingxi
from pingxi.files.finding.columns import NoReviewColumnError
from pingxi.files.reading import open_reviews
from pingxi.inference.loading import judge

CASES = Path(__file__).with_name("cases")
REVIEWS = ["屏幕很清晰，就是有点重", "快递太慢了", "电池不耐用", "客服态度很好"]
LATER = ["用了一周，壶底漏水了", "", "", "按键坏了，很失望"]
NOT_REVIEWS = {
    "titles": ["2024新款超轻便携高颜值保温杯大容量", "好吃不贵正宗重庆小面十袋装"] * 2,
    "one title": ["好用的拖把"] * 4,
    "skus": ["颜色:黑色;尺码:XL", "颜色:白色;尺码:S", "大号", "标准版"],
    "replies": ["亲，感谢好评，我们会做得更好", "非常抱歉给您带来不好的体验", "您满意就好", ""],
    "grades": ["好评", "差评", "中评", "非常满意"],
    "nicknames": ["快乐的小猪", "j***8", "匿名用户", "小王"],
    "keywords": ["很清晰;有点重;", "太慢;", "不耐用;", "很好;"],
    "a copy": REVIEWS,
}


def read(source, **options):
    with open_reviews(source, judge, **options) as reviews:
        return reviews, list(reviews)


def texts(source, **options):
    return [row.text for row in read(source, **options)[1]]


def records(**columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


@pytest.mark.parametrize("case", read_records(CASES / "expected.jsonl"), ids=lambda c: c["file"])
def test_files_as_people_have_them(run, case):
    status, output, errors = run("extract", CASES / case["file"])
    if case["file"] == "cut-character.txt":
        assert status == 1
        assert "character is cut or damaged" in errors
        return
    found = [json.loads(line) for line in output.splitlines()]
    targets = " ".join(o["target"]["text"] for r in found for o in r["opinions"] if o["target"])
    assert len(found) == case["records"]
    assert [target for target in case["targets"] if target not in targets] == []


@pytest.mark.parametrize("kind", NOT_REVIEWS)
def test_content_decides_where_names_say_nothing(kind):
    assert read(records(甲=REVIEWS, 乙=NOT_REVIEWS[kind]))[0].review_columns == ["甲"]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"评价": NOT_REVIEWS["grades"], "标题": REVIEWS}, ["标题"]),
        (
            {"商品评价": REVIEWS, "评价标签": ["物流快", "质量好", "价格实惠", "包装好"]},
            ["商品评价"],
        ),
        ({"a": REVIEWS, "商家回复内容": ["质量很好的", "物流很快", "价格很低", "好"]}, ["a"]),
        ({"口碑ID": list("1234"), "最满意": REVIEWS, "最不满意": LATER}, ["最满意", "最不满意"]),
        ({"a": REVIEWS, "b": LATER}, ["a", "b"]),
        ({"评价": NOT_REVIEWS["grades"], "顾客心声": REVIEWS, "追评": LATER}, ["顾客心声", "追评"]),
        ({"描述": REVIEWS, "追评": [LATER[0], "", "", ""]}, ["描述", "追评"]),
        ({"评价": REVIEWS, "追评": [""] * 4, "追评时间": [""] * 4}, ["评价", "追评"]),
        ({"评价": ["好评"] * 4, "追评": LATER}, ["评价", "追评"]),
        ({"商品": NOT_REVIEWS["titles"], "评价内容": ["好评"] * 4}, ["评价内容"]),
        ({"店": list("甲乙丙丁"), "x": ["好评"] * 4}, ["x"]),
        ({"x": ["此用户没有填写评价"] * 3 + REVIEWS[:1], "y": NOT_REVIEWS["skus"]}, ["x"]),
        ({"id": list("1234"), "x": ["The food was very good"] * 4}, ["x"]),
    ],
)
def test_which_columns_are_read(columns, expected):
    assert read(records(**columns))[0].review_columns == expected


def test_named_columns_are_all_read_and_no_others(extract, refusal, tmp_path):
    path = write_records(tmp_path / "a.jsonl", records(A=REVIEWS, b=LATER, c=REVIEWS[::-1]))
    first = extract(path, "--column", "a", "--column", "b")[0]
    assert first["opinions"] == [
        opinion | {"column": name} for name in "Ab" for opinion in pingxi.extract(first[name])
    ]
    assert extract(path, "--column", "b")[0]["opinions"] == pingxi.extract(LATER[0])
    assert "no column 'd'. Its columns are 'A', 'b', 'c'" in refusal(
        "extract", path, "--column", "b", "--column", "d"
    )


def test_a_rating_is_not_read_in_place_of_sentences_that_judge_nothing():
    def only_ratings(texts):
        return [pingxi.extract(text) if text == "好评" else [] for text in texts]

    rows = records(a=["好评"], b=["周一下的单，周三到了"])
    with pytest.raises(NoReviewColumnError), open_reviews(rows, only_ratings):
        pass


def test_a_refusal_carries_the_header():
    with pytest.raises(NoReviewColumnError) as refused:
        read(records(id=[1, 2], 地址=["北京市朝阳区", "上海市"]))
    assert refused.value.header == ["id", "地址"]


@pytest.mark.parametrize("late", [{"x": LATER[0]}, {"append": [{"content": LATER[0]}]}])
def test_a_follow_up_that_first_shows_late_is_read(late):
    reviews, rows = read([{"text": r["text"]} for r in invented_records(2500)] + [late])
    assert rows[-1].text == LATER[0]
    assert reviews.review_columns == ["text", "x" if "x" in late else "append.0.content"]


@pytest.mark.parametrize(
    "content",
    [
        "1,{}\n2,{}\n",
        "一号店,{}\n二号店,{}\n",
        "一号店\t{}\n一号店\t{}\n",
        "店,心声\n一号店,{}\n二号店,{}\n",
        "店,心声\n一号店,{}\n二号店,{}\n共2条\n",
        ",0\n0,{}\n1,{}\n",
        ",心声\n0,{}\n1,{}\n",
        "顾客心声\n{}\n{}\n",
        "评价导出表\n评价内容\n{}\n{}\n共2条记录\n",
        "sep=;\nid;x\n1;{}\n2;{}\n",
        "\n" * 20 + "id,x\n1,{}\n2,{}\n",
        "店铺,旗舰店,\n导出时间,2026-03-01,\n\nid,x,星\n1,{},5\n2,{},4\n合计,,9\n",
        "序号,1、您觉得我们的产品怎么样？\n1,{}\n2,{}\n",
        "订单,评价,\n,星,内容\n1,5,{}\n2,4,{}\n",
        "id,content\n编号,评价内容\n1,{}\n2,{}\n",
        "三月\nid,x\n1,{}\n\ufeff三月\nid,x\n2,{}\n注：不含追评\n",
        "id,x\n1,{}\nx,id\n{},2\n",
        "id,x,图\n1,{},a\n2,{}\n",
        "id,x\r1,{}\r2,{}\r",
    ],
)
def test_any_layout_gives_the_same_reviews(saved, content):
    assert texts(saved("a.csv", content.format(*REVIEWS[1:3]))) == REVIEWS[1:3]


@pytest.mark.parametrize("odd", ["懒得评价", "导出时间太长了", "共3条都很好看", "好评", "666"])
def test_a_review_is_never_taken_for_a_header_or_footer(saved, odd):
    rows = [odd, REVIEWS[1], odd]
    assert texts(saved("a.csv", "\n".join(["评论", *rows]))) == rows
    assert texts(saved("b.csv", "评论,店\n" + "".join(f"{row},甲\n" for row in rows))) == rows


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('1,"很好\n2,太慢\n3,有6"\n', ['"很好', "太慢", '有6"']),
        ('1,"很好\n2,太慢\n', ['"很好', "太慢"]),
        ('1,"很好\n2,"太慢,真的"\n', ['"很好', "太慢,真的"]),
        ('1,"好评"是刷的\n2,他说"好"\n', ['"好评"是刷的', '他说"好"']),
        ('20260001,"很好\n20260077,有6"\n', ['"很好', '有6"']),
        ('7,"优点：\n1,好看\n2,便宜"\n', ["优点：\n1,好看\n2,便宜"]),
        ('1,"很好\n不错,可以"\n', ["很好\n不错,可以"]),
    ],
)
def test_a_stray_quote_swallows_no_rows(saved, body, expected):
    assert texts(saved("a.csv", "id,review\n" + body)) == expected


def test_lines_that_could_be_rows_are_not_joined_silently(saved, caplog):
    assert len(texts(saved("a.csv", 'who,review\n甲,"很好\n乙,有6"\n'))) == 1
    assert "Lines 2 to 3 stand between two quotes" in caplog.text


def test_twin_columns_are_both_kept(saved):
    (row,) = read(saved("a.csv", "图,图,评论\na,b,很好\n"))[1]
    assert row.columns == {"图": "a", "图_2": "b", "评论": "很好"}


def test_every_sheet_of_reviews_is_read_and_no_other(run, tmp_path, caplog):
    sheets = {
        "说明": [["项目", "内容"], ["口径", "差评太多的店铺排在前面"]],
        "甲": [["店", "x"], ["一号店", REVIEWS[0]], ["一号店", REVIEWS[1]]],
        "Sheet3": [["评价", "数量"], ["好评", 3], ["差评", 1]],
        "乙": [["店", "x"], ["二号店", "还没用"]],
        "丙": [["id", "留言"], [1, "还没拆"]],
        "丁": [[REVIEWS[2]]],
    }
    workbook = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(path := tmp_path / "a.xlsx")
    assert texts(path) == [*REVIEWS[:2], "还没用", "还没拆", REVIEWS[2]]
    with caplog.at_level(logging.INFO):
        run("extract", path)
    assert caplog.messages[-1] == (
        f"Read 5 rows of {path}; reviews in 'x', '留言', 'text'; "
        "sheets '甲', '乙', '丙', '丁'; no reviews in '说明', 'Sheet3'"
    )


ITEMS = [{"c": text} for text in REVIEWS]


@pytest.mark.parametrize(
    "value",
    [
        {"msg": "成功", "data": {"list": ITEMS, "images": ["a.jpg"] * 9}},
        {"tags": [{"name": "屏幕很清晰"}, {"name": "物流很快"}], "items": ITEMS},
        {"good": ITEMS[:2], "bad": ITEMS[2:]},
        [{"page": 1, "rows": ITEMS[:2]}, {"page": 2, "rows": ITEMS[2:]}],
        {"products": [{"name": "手机", "comments": ITEMS}]},
        [{"content": text, "replies": [{"content": "质量确实很好"}]} for text in REVIEWS],
        [{"review": {"body": text}, "product": {"name": "好用的拖把"}} for text in REVIEWS],
        {"reviews": REVIEWS},
        {"id": [1, 2, 3, 4], "c": REVIEWS},
        {"id": dict(enumerate("abcd")), "c": dict(enumerate(REVIEWS))},
        dict(enumerate(ITEMS)),
        {"columns": ["c"], "index": [0, 1, 2, 3], "data": [[text] for text in REVIEWS]},
    ],
)
@pytest.mark.parametrize("indent", [None, 1])
def test_json_gives_its_reviews_however_it_wraps_them(saved, value, indent):
    assert texts(saved("a.json", json.dumps(value, indent=indent))) == REVIEWS


def test_json_lines_may_hold_a_page_each(tmp_path):
    pages = [{"text": "success", "data": ITEMS[:2]}, {"text": "success", "data": ITEMS[2:]}]
    assert texts(write_records(tmp_path / "a.jsonl", pages)) == REVIEWS


def test_text_named_xls_is_read_as_text(tmp_path):
    path = save_table(tmp_path / "a.xls", [["id", "x"], *enumerate(REVIEWS)], "gbk", delimiter="\t")
    assert texts(path) == REVIEWS
