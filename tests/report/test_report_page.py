"""The page, in a browser: by mouse, by keyboard, on a phone and on paper."""

import random
import shutil
import subprocess

import pytest
from said import COLD, SLOW, TASTY, counts, review, year_of_reviews
from support import write_records

import pingxi

HOSTILE = "😀</script><img src=x onerror=\"document.title='run'\">"
LONG = "很长很长的商品名称" * 8
SHOPS = {"东城": f"{LONG}红色{LONG}", "西城": f"{LONG}蓝色{LONG}", "南城": "constructor"}


@pytest.fixture(scope="module")
def records():
    year = year_of_reviews(1500, cold=lambda month, _: 0.4 if month == 8 else 0.04)
    year = [r | {"shop": SHOPS[r["shop"]]} for r in year if r["date"][5:7] != "03"]
    odd = review(SLOW, before=HOSTILE, shop=HOSTILE, date="1970-01-01", stars=1)
    return [odd, *year, odd]


@pytest.fixture
def opened(browser, run, tmp_path):
    problems = []

    def open_report(records, **looks):
        source = write_records(tmp_path / "<b>.jsonl", records)
        assert run("report", source, "--by", "shop", "-o", tmp_path / "r.html")[0] == 0
        page = browser.new_page(offline=True, **looks)
        page.set_default_timeout(10_000)
        page.on("pageerror", problems.append)
        page.on("console", lambda message: problems.append(message.text))
        page.on(
            "request", lambda request: request.url.startswith("http") and problems.append(request)
        )
        page.goto((tmp_path / "r.html").as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield open_report
    assert problems == []


def listed(page):
    names, figures = (
        page.locator(f"#complaints {part} b").all_inner_texts() for part in (".words", ".figure")
    )
    return {name: int(figure.replace(",", "")) for name, figure in zip(names, figures, strict=True)}


def expected(records):
    found = counts(pingxi.summarize(records)["all"]["complaints"])
    return {name.replace("/", ""): reviews for name, reviews in found.items()}


def test_by_mouse(opened, records):
    page = opened(records)
    assert listed(page) == expected(records)
    assert "1 行与前面的行完全重复" in page.inner_text("#totals")
    assert "饭菜凉 2026年8月" in page.inner_text("#changes")
    assert (
        page.locator("#trend .chart > *").count(),
        page.locator("#trend .chart button").count(),
    ) == (12, 11)
    names = page.locator("#compare tbody th").all_inner_texts()
    assert (sum("红色" in name for name in names), sum("蓝色" in name for name in names)) == (1, 1)
    assert names[-1].endswith("*")

    page.locator("#compare tbody tr").last.locator(".cell button").first.click()
    assert page.inner_text("dialog blockquote") == records[0]["text"]
    assert page.locator("dialog mark").all_inner_texts() == ["送餐", "太慢了"]
    assert page.inner_text("dialog li .note") == f"第 1 行 · 1970-01-01 · {HOSTILE} · 1 星"
    page.click("#close")
    assert not page.is_visible("dialog")
    assert (page.title(), page.locator("img").count()) == ("<b>.jsonl", 0)

    # Every number opens as many reviews as it says, since this page holds them all.
    assert page.evaluate("""() => {
        const buttons = [...document.querySelectorAll("main button:not(.more, th *)")];
        return buttons.length > 50 && buttons.every((button) => {
            button.click();
            const [, figure] = byId("behind").firstChild.textContent.match(/有 (\\S+)/);
            const said = Number(figure.replace(",", ""));
            const shown = byId("behind").querySelectorAll("li").length;
            byId("close").click();
            return shown === Math.min(said, 20) && !byId("behind").querySelector(".sample");
        });
    }""")

    page.get_by_role("button", name="constructor").click()
    page.select_option("#period", "7")
    assert listed(page) == expected(
        [r for r in records if r["shop"] == "constructor" and r["date"][5:7] == "08"]
    )
    page.click("#language")
    assert set(listed(page)) == {"Delivery: slow", "Food: cold", "Portions: small"}


def test_by_keyboard(opened, records):
    page = opened(records)
    reached = set()
    while "verdicts" not in reached:
        page.keyboard.press("Tab")
        section = page.evaluate("document.activeElement.closest('section')?.id")
        if section == "trend" and page.evaluate("document.activeElement.matches('.chart *')"):
            for key in ("ArrowRight", "ArrowRight", "Enter"):
                page.keyboard.press(key)
            assert page.inner_text("#opened") == "饭菜凉 · 2026年4月"
            page.keyboard.press("Enter")
            assert not page.is_visible("dialog")
            reached.add("chart")
        reached.add(section)
    assert reached >= {"changes", "complaints", "praise", "chart", "compare", "stars", "categories"}


def test_on_a_phone(opened, records):
    page = opened(records, viewport={"width": 390, "height": 800}, has_touch=True)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.evaluate("document.querySelector('#compare .scroll').scrollLeft = 999")
    assert 0 <= page.locator("#compare tbody th").first.bounding_box()["x"] < 30
    page.locator("#trend .changed").tap()
    assert page.inner_text("#opened") == "饭菜凉 · 2026年8月"
    page.tap("#close")
    assert not page.is_visible("dialog")


def test_on_paper(opened, records, tmp_path):
    page = opened(records, viewport={"width": 700, "height": 990})
    page.emulate_media(media="print")
    assert page.locator("#complaints blockquote:visible").count() == 6
    assert (
        page.eval_on_selector(".track i", "bar => getComputedStyle(bar).printColorAdjust")
        == "exact"
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 700
    if shutil.which("pdftotext"):
        page.pdf(path=tmp_path / "r.pdf", format="A4")
        assert b"2026-12" in subprocess.check_output(["pdftotext", tmp_path / "r.pdf", "-"])


def test_weeks_are_called_weeks_and_a_file_may_have_no_opinion(opened):
    page = opened([review(before="周一下的单", shop=n, date=f"2026-0{n}-04") for n in (3, 5)])
    assert "每周" in page.inner_text("#trend h2")
    assert "2026-03-02 起的一周" in page.inner_text("#period")
    assert (listed(page), page.locator("#compare tbody tr").count()) == ({}, 2)


def test_a_large_file_makes_a_small_page_that_says_it_is_a_sample(opened, tmp_path):
    rng, letters = random.Random(0), [chr(0x4E00 + n) for n in range(20_000)]
    many = [
        review(TASTY, before="".join(rng.choices(letters, k=400)), shop=n % 30) for n in range(6000)
    ]
    page = opened([*many, review(COLD, before="长" * 500, shop=3)])
    assert (tmp_path / "r.html").stat().st_size < 3_200_000
    assert "（其余合计）" in page.inner_text("#compare")
    page.click("#praise .finding")
    assert "6,000" in page.inner_text("#behind p")
    assert "样本" in page.inner_text("#behind .sample")
    page.keyboard.press("Escape")
    page.click("#complaints .finding")
    assert page.locator("dialog blockquote").count() == 1
