"""What is counted, and under which name."""

import itertools

import openpyxl
import pandas
import pytest
from said import BAD, COLD, SLOW, SMALL, TASTY, TORN, counts, review, year_of_reviews
from support import ROOT, read_csv, save_table, write_records

import pingxi
from pingxi.modeling.records import opinion_of, span_of
from pingxi.report.default_texts import is_default_text
from pingxi.report.labels import in_english
from pingxi.report.own_words import verdict_of

EXAMPLE = ROOT / "examples/reviews.csv"


def complaints(records, **options):
    return counts(pingxi.summarize(records, **options)["all"]["complaints"])


def unnamed(target, expression, category="quality"):
    return target, expression, "negative", category, None


def test_points_are_ranked_by_reviews_and_verdicts_stand_apart():
    stale = "味道", "不对", "negative", "taste", "味道/差"
    records = [review(SLOW, SLOW, BAD)] * 3 + [review(BAD, stale, TASTY)] * 2 + [review()]
    whole = pingxi.summarize(records)["all"]
    assert (whole["reviews"], whole["with_opinions"], whole["negative"]) == (6, 5, 5)
    assert list(counts(whole["complaints"]).items()) == [("配送/慢", 3), ("味道/差", 2)]
    assert counts(whole["verdicts"]) == {"整体/差": 5}
    slow, taste = whole["complaints"]
    assert (slow["topic"], slow["mentions"], slow["phrases"]) == ("配送", 6, [["送餐太慢了", 3]])
    assert (slow["opposite"], taste["opposite"]) == (0, 2)
    [quote] = slow["quotes"]
    assert (quote["text"], quote["marks"]) == (
        records[0]["text"],
        [[0, 2, "target"], [2, 5, "expression"]],
    )


def test_quotes_are_varied():
    records = [review(SLOW)] * 100 + [review(SLOW, before=f"第{n}次点了，") for n in range(5)]
    assert len(pingxi.summarize(records)["all"]["complaints"][0]["quotes"]) == 6


def test_opinions_with_no_point_gather_by_their_own_words():
    said = [
        *(unnamed(dish, words, "taste") for dish, words in [("面", "都凉了"), ("汤", "有点凉")]),
        unnamed("", "凉透了", "taste"),
        *(unnamed(what, "太慢了", "delivery") for what in ("快递", "送餐速度", "速度", "")),
        unnamed("服务员", "不太好", "service"),
        unnamed("质量", "不好"),
    ]
    assert complaints(list(map(review, said))) == {"物流慢": 4, "凉": 3, "服务差": 1, "质量差": 1}


def test_a_fault_with_no_name_rises_above_the_points():
    words = ["卡住了", "拉不上", "太涩", "掉齿", "崩开了", "夹布"]
    records = [review(unnamed("拉链", one)) for one in words] + [review(SLOW)] * 5
    assert list(complaints(records).items()) == [("拉链", 6), ("配送/慢", 5)]


def test_own_words_neither_add_to_a_point_nor_read_like_one():
    found = complaints([review(TORN)] * 2 + [review(unnamed("包装", "破损了"))])
    assert found == {"包装/破损": 2, "包装破损（未归类）": 1}


@pytest.mark.parametrize(
    ("expression", "verdict"),
    [
        *[
            ("真的太慢了", "慢"),
            ("不是很新鲜", "不新鲜"),
            ("一点都不好吃", "难吃"),
            ("贵了点", "贵"),
        ],
        *[("超时了", "超时"), ("受不了", "受不了"), ("还行", "好"), ("太", "太"), ("👎", "👎")],
    ],
)
def test_degree_words_go_and_negation_stays(expression, verdict):
    assert verdict_of(expression) == verdict


def test_groups_rename_and_merge(tmp_path):
    lines = "# 我的\r\n出餐/差：饭菜/凉、分量少\r\n快递公司：快递、配送\r\n"
    (tmp_path / "groups.txt").write_bytes(lines.encode("gbk"))
    said = [(COLD, SMALL), (COLD,), (SLOW,), (TORN,), (unnamed("顺丰快递", "丢件了"),)]
    found = complaints([review(*own) for own in said], groups=tmp_path / "groups.txt")
    assert found == {"出餐/差": 2, "快递公司/慢": 1, "包装/破损": 1, "快递公司丢件": 1}


def test_a_lexicon_adds_to_the_categories(tmp_path):
    (tmp_path / "own.txt").write_text("温度: 凉 烫\n包装: 分量/少", encoding="utf-8")
    records = [review(COLD, SLOW), review(TORN), review(SMALL)]
    categories = pingxi.summarize(records, lexicon=tmp_path / "own.txt")["all"]["categories"]
    found = {category["name"]: category["negative"]["reviews"] for category in categories}
    assert found == {"温度": 1, "delivery": 1, "包装": 2}


@pytest.mark.parametrize("scale", [1, 2, 20])
def test_what_complaints_cost_in_stars(scale):
    # Small portions come with slow delivery, and cost nothing themselves.
    said = [((), 5), ((SLOW,), 4), ((SLOW, SMALL), 4), ((COLD, BAD), 3), ((COLD, SLOW, BAD), 2)]
    records = [review(*own, before="午饭，", mark=stars * scale) for own, stars in said] * 10
    found = pingxi.summarize([*records, review(SLOW, mark=None)], stars="mark")["all"]["complaints"]
    assert [(e["name"], e["stars"], e["star_cost"], e["high_stars"]) for e in found] == [
        ("配送/慢", 3.33, 1, 20),
        ("饭菜/凉", 2.5, 2, 0),
        ("分量/少", 4, 0, 10),
    ]


@pytest.mark.parametrize(
    ("rows", "reviews"),
    [
        ([{"评论ID": n} for n in range(3)] * 10, 3),
        ([{"commentId": n // 4, "序号": n} for n in range(12)], 3),
        ([{"time": f"2026-03-04 10:00:0{n}"} for n in range(3)] * 10, 3),
        ([{"time": 1772600000.0 + n} for n in range(3)] * 10, 3),
        ([{"id": n, "time": "2026-03-04 10:00"} for n in range(30)], 30),
        ([{"date": "2026-03-04"}] * 30, 30),
        ([{"date": "2026-03-04 00:00:00"}] * 30, 30),
        ([{"商品ID": n, "shop": "东城"} for n in range(3)] * 10, 30),
        ([{"id": ""}] * 30, 30),
    ],
)
def test_a_short_text_counts_once_only_with_an_id_or_a_time(rows, reviews):
    summary = pingxi.summarize([review(BAD, **row) for row in rows])
    assert (summary["all"]["reviews"], summary["duplicates"]) == (reviews, len(rows) - reviews)


def test_a_file_that_is_repeated_whole_gives_the_report_of_one_copy():
    records = year_of_reviews(60) + [review(BAD, shop="东城", date="2026-05-05", stars=1)] * 4
    records = [record for record in records if record["opinions"]]
    once, tenfold = (pingxi.summarize(records * n) for n in (1, 10))
    assert (once["duplicates"], tenfold["duplicates"]) == (0, 9 * len(records))
    for key in ("complaints", "verdicts"):
        assert counts(tenfold["all"][key]) == counts(once["all"][key])


@pytest.mark.parametrize(
    "text",
    [
        *("此用户没有填写评价。", "此用户未填写评价内容", "评价方未及时做出评价,系统默认好评!"),
        *(
            "系统默认好评",
            "用户未点评，系统默认好评",
            "您没有填写内容，默认好评",
            "此用戶沒有填寫評論！",
        ),
        *("该用户觉得商品非常好，给出了5星好评", "此用户未及时评价，系统默认好评", "暂无评论内容"),
    ],
)
def test_a_platforms_default_text_is_no_review(text):
    summary = pingxi.summarize([review(("", text, "positive", "overall", None)), review(SLOW)])
    assert (summary["all"]["reviews"], summary["all"]["positive"], summary["default_texts"]) == (
        1,
        0,
        1,
    )


@pytest.mark.parametrize(
    "text", ["好评", "没有内容", "不给默认好评，太差了", "一直没有评价，用着不错", ""]
)
def test_a_buyers_own_words_are_no_default_text(text):
    assert not is_default_text(text)


def test_a_follow_up_counts_with_its_review(tmp_path):
    rows = [
        ["评价内容", "追评"],
        ["此用户没有填写评价", "屏幕太暗了"],
        ["此用户没有填写评价", ""],
        ["物流太慢", "屏幕太暗了"],
    ]
    summary = pingxi.summarize(save_table(tmp_path / "a.csv", rows))
    top = summary["all"]["complaints"][0]
    assert (summary["all"]["reviews"], summary["default_texts"], top["reviews"]) == (2, 1, 2)
    assert [q["text"][slice(*q["marks"][0][:2])] for q in top["quotes"]] == ["屏幕"] * 2


def test_a_frame_is_read_as_a_file_is():
    frame = pandas.DataFrame(
        {
            "留言": ["物流太慢", None, float("nan")],
            "店": ["甲", None, "甲"],
            "user-comment-time": 1772600000.0,
        }
    ).assign(id=range(3))
    summary = pingxi.summarize(frame, by="店")
    assert (summary["all"]["with_opinions"], counts(summary["segments"])) == (1, {"甲": 2, "": 1})
    assert summary["all"]["trend"][0]["start"] == "2026-03-04"


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.xlsx", "a.parquet"])
def test_extracts_output_gives_the_same_summary(run, tmp_path, name, monkeypatch):
    expected = pingxi.summarize(EXAMPLE, by="shop")
    run("extract", EXAMPLE, "-o", tmp_path / name)
    assert pingxi.summarize(tmp_path / name, by="shop", model=pingxi.BUNDLED_MODEL) == expected
    monkeypatch.setattr("pingxi.report.sources.answered", None)
    assert pingxi.summarize(tmp_path / name, by="shop") == expected


def test_filtering_extracts_sheet_by_point_gives_the_reports_counts(run, tmp_path):
    points = {"太慢": "配送/慢", "太差": "质量/差"}
    texts = [
        ["id", "text"],
        *enumerate(["物流太慢，快递太慢", "物流太慢", "质量太差，发货太慢", "很好"]),
    ]
    run("extract", save_table(tmp_path / "a.csv", texts), "-o", tmp_path / "out.csv")
    rows = [
        row | {"point": points.get(row["expression"], "")} for row in read_csv(tmp_path / "out.csv")
    ]
    sheet = save_table(tmp_path / "sheet.csv", [list(rows[0]), *(row.values() for row in rows)])
    found = pingxi.summarize(sheet)["all"]["complaints"]
    assert len(found) == 2
    for entry in found:
        numbers = [row["review_number"] for row in rows if row["point"] == entry["name"]]
        assert (entry["reviews"], entry["mentions"]) == (len(set(numbers)), len(numbers))


def test_by_means_the_users_own_column_in_a_spreadsheet(run, tmp_path):
    source = save_table(tmp_path / "a.csv", [["category", "score", "text"], ["=书", 2, "物流太慢"]])
    run("extract", source, "-o", tmp_path / "out.csv")
    [group] = pingxi.summarize(tmp_path / "out.csv", by="category")["segments"]
    assert (group["name"], group["complaints"][0]["stars"]) == ("=书", 2)


def test_the_workbook_has_every_review_behind_its_tables(run, tmp_path):
    records = year_of_reviews(400, cold=lambda month, _: 0.7 if month == 5 else 0.02)
    long = review(
        TORN, TORN, before="=1+1" + "长" * 40_000, shop="东城", date="2026-01-01", stars=1
    )
    source = write_records(tmp_path / "a.jsonl", [*records, long, long])
    status, output, _ = run("report", source, "--by", "shop", "-o", tmp_path / "r.xlsx")
    assert (status, "on 401 reviews" in output, "repeated rows left out: 1" in output) == (
        0,
        True,
        True,
    )
    book = {s.title: list(s.values)[1:] for s in openpyxl.load_workbook(tmp_path / "r.xlsx")}
    table = {row[0]: row[3] for row in book["抱怨"]}
    assert table == complaints(source)
    for name, reviews in table.items():
        assert sum(row[:2] == (name, "抱怨") for row in book["评论"]) == reviews
        for sheet in ("趋势", "分组"):
            assert [sum(row[2:]) for row in book[sheet] if row[0] == name] == [reviews]
    assert book["变化"][0][:4] == ("全部", "饭菜/凉", "抱怨", "2026-05-01")
    assert {row[6] for row in book["评论"]} == set(range(1, 403))
    *_, counted, repeated = book["评论"]
    assert counted[5] + "".join(counted[12:]) == long["text"]
    assert (repeated[0], repeated[10]) == (None, "重复的行（未计入）")


def test_a_review_is_placed_by_sheet_and_row(run, tmp_path):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("二月")):
        for row in (["评价内容"], ["物流太慢"]):
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    run("report", tmp_path / "a.xlsx", "--language", "en", "-o", tmp_path / "r.xlsx")
    rows = openpyxl.load_workbook(tmp_path / "r.xlsx")["Reviews"].values
    assert [row[6] for row in rows] == ["Row", "Sheet!2", "二月!2"]


def test_points_have_english_names():
    assert [in_english(*parts) for parts in (("配送", "慢"), ("分量", "少"), ("拉链", "涩"))] == [
        *("Delivery: slow", "Portions: small", None)
    ]


def test_what_cannot_be_reported_is_refused(refusal, tmp_path):
    output = "-o", tmp_path / "r.html"
    assert ".html for a page" in refusal("report", EXAMPLE, "-o", tmp_path / "a.csv")
    assert "no reviews" in refusal("report", save_table(tmp_path / "a.csv", [["review"]]), *output)
    assert "no column '店'. Its columns are 'order_id'" in refusal(
        "report", EXAMPLE, "--by", "店", *output
    )
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]
    with pytest.raises(pingxi.PingxiError, match="these have none"):
        pingxi.summarize([{"text": "汤", "opinions": [opinion_of(span_of("汤", 0, 1))]}])
    endless = (review(SLOW, id=n) for n in itertools.count())
    with pytest.raises(pingxi.PingxiError, match="too many to compare"):
        pingxi.summarize(endless, by="id")
