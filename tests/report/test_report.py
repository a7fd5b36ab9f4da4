import datetime
import itertools

import pytest
from support import save_table

import pingxi
from pingxi.modeling.records import opinion_of, span_of
from pingxi.report.dates import day_of
from pingxi.report.page import render

HOSTILE = "😀</script><img src=x onerror=\"document.title='run'\">"
ROWS = [
    ["店铺", "评价时间", "评价内容"],
    *[["甲", "2026-01-05 10:00", "物流太慢，快递太慢"]] * 40,
    *[["甲", "2026年1月6日", "屏幕很清晰"]] * 10,
    *[[HOSTILE, "昨天", f"{HOSTILE[:10]}，包装太简陋"]] * 2,
    ["", "", ""],
    ["甲", "2026/1/7", "周一下的单"],
]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return save_table(tmp_path_factory.mktemp("report") / "<b>.csv", ROWS)


def counts(topics):
    return {topic["name"]: topic["reviews"] for topic in topics}


def test_it_counts_reviews_and_groups_synonyms(source):
    summary = pingxi.summarize(source, by="店铺")
    whole, (large, small) = summary["all"], summary["segments"]
    assert (whole["reviews"], whole["negative"], whole["positive"]) == (53, 42, 10)
    assert counts(whole["complaints"]) == {"物流": 40, "包装": 2}
    assert (large["name"], large["reviews"], large["small"]) == ("甲", 51, False)
    assert (small["small"], small["negative_interval"]) == (True, [0.3424, 1.0])
    trend = [(point["start"], point["reviews"], point["small"]) for point in whole["trend"]]
    assert trend == [("2026-01-05", 40, False), ("2026-01-06", 10, True), ("2026-01-07", 1, True)]
    assert summary["undated"] == 2


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.xlsx", "a.parquet"])
def test_extracts_output_gives_the_same_summary(run, source, tmp_path, name, monkeypatch):
    expected = pingxi.summarize(source, by="店铺")
    run("extract", source, "-o", tmp_path / name)
    assert pingxi.summarize(tmp_path / name, by="店铺", model=pingxi.BUNDLED_MODEL) == expected
    monkeypatch.setattr("pingxi.report.sources.load", None)
    assert pingxi.summarize(tmp_path / name, by="店铺") == expected


def test_by_means_the_users_own_column_in_a_spreadsheet(run, tmp_path):
    source = save_table(tmp_path / "a.csv", [["category", "text"], ["=书", "物流太慢"]])
    run("extract", source, "-o", tmp_path / "out.csv")
    assert pingxi.summarize(tmp_path / "out.csv", by="category")["segments"][0]["name"] == "=书"


def test_the_users_groups_and_categories_win(source, tmp_path):
    (tmp_path / "groups.txt").write_bytes("# 我的\r\n快递公司：快递、包装\r\n".encode("gbk"))
    (tmp_path / "lexicon.txt").write_text("履约: 物流 快递 包装", encoding="utf-8")
    whole = pingxi.summarize(
        source, groups=tmp_path / "groups.txt", lexicon=tmp_path / "lexicon.txt"
    )["all"]
    assert counts(whole["complaints"]) == {"快递公司": 42, "物流": 40}
    assert {c["name"]: c["negative"]["reviews"] for c in whole["categories"]} == {"履约": 42, "": 0}


def test_texts_and_records_can_be_summarized_in_python():
    assert counts(pingxi.summarize(["酒店早餐太难吃", "太贵了"])["all"]["complaints"]) == {
        "早餐": 1,
        "价格": 1,
    }
    with pytest.raises(pingxi.PingxiError, match="review 1: there is no column 'shop'"):
        pingxi.summarize([{"text": "好"}], by="shop")


@pytest.mark.parametrize(
    "value",
    [
        "2026-03-04T23:00:00",
        "2026.3.4",
        "2026年03月04日 12:00",
        20260304,
        "46085.5",
        1772553600,
        "1772553600000",
    ],
)
def test_dates_as_exports_write_them(value):
    assert day_of(value) == datetime.date(2026, 3, 4)


@pytest.mark.parametrize("value", ["03/04/2026", "2026-13-01", "", None])
def test_no_date_is_guessed(value):
    assert day_of(value) is None


def test_the_page_stays_small_however_much_there_is_to_say():
    def records():
        for n in range(30_000):
            text = "".join(chr(0x4E00 + hash((n, i)) % 20_000) for i in range(70))
            spans = span_of(text, 30, 31), span_of(text, 31, 45)
            polarity = ("positive", "neutral", "negative")[n // 30 % 3]
            yield {
                "text": text,
                "shop": n % 30,
                "opinions": [opinion_of(*spans, polarity, str(n // 90 % 40))],
            }

    summary = pingxi.summarize(records(), by="shop")
    assert sum(segment["reviews"] for segment in summary["segments"]) == 30_000
    assert summary["segments"][-1]["name"] is None
    assert len(render(summary, title="")) < 5_000_000


def test_what_cannot_be_reported_is_refused(refusal, source, tmp_path):
    assert "name it .html" in refusal("report", source, "-o", tmp_path / "a.csv")
    assert "no reviews" in refusal("report", save_table(tmp_path / "a.csv", ROWS[:1]))
    with pytest.raises(pingxi.PingxiError, match="these have none"):
        pingxi.summarize([{"text": "汤", "opinions": [opinion_of(span_of("汤", 0, 1))]}])
    endless = ({"text": "", "id": n, "opinions": []} for n in itertools.count())
    with pytest.raises(pingxi.PingxiError, match="too many to compare"):
        pingxi.summarize(endless, by="id")


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page_in_a_browser(browser, run, source, tmp_path, width):
    assert run("report", source, "--by", "店铺", "-o", tmp_path / "r.html")[0] == 0
    page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
    problems, fetched = [], []
    page.on("pageerror", problems.append)
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: fetched.append(request.url))
    page.goto((tmp_path / "r.html").as_uri())
    page.wait_for_selector("body[data-ready]")
    assert page.locator(".chart svg").count() == 4
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert "40 · 75.5%" in page.locator("#complaints li").first.inner_text()

    page.locator("#complaints button").nth(1).click()
    assert page.locator("dialog mark").all_inner_texts() == ["包装", "太简陋"]
    assert page.locator("dialog blockquote").inner_text() == ROWS[51][2]
    page.keyboard.press("Escape")
    page.locator("#categories .mark-rect path").first.click()
    assert "配送" in page.locator("dialog h2").inner_text()
    page.keyboard.press("Escape")

    page.select_option("#segment", "2")
    page.click("#language")
    page.wait_for_selector("body[data-ready]")
    page.locator("#compare .mark-rect path").first.hover(position={"x": 3, "y": 3})
    assert HOSTILE in page.locator("#vg-tooltip-element").inner_text()
    assert "under 30 reviews" in page.locator("#small").inner_text()
    assert (page.title(), page.locator("img").count()) == ("<b>.csv", 0)
    assert (problems, len(fetched)) == ([], 1)
