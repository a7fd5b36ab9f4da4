import gzip
import json
import os
import re
import signal
import subprocess
import time
from contextlib import contextmanager

import httpx
import openpyxl
import pytest
from playwright.sync_api import expect
from support import PINGXI, ROOT, invented_records, save_table

EXAMPLE = ROOT / "examples/reviews.csv"


@contextmanager
def serving(*options, **environment):
    command = [*PINGXI, "serve", "--port", "0", *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | environment) as process:
        try:
            address = process.stdout.readline().split()[-1].decode()
            with httpx.Client(base_url=address, trust_env=False, timeout=30) as client:
                yield process, client
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def client():
    with serving() as (_, client):
        yield client


def uploaded(client, content, name="评价.csv"):
    return (
        f"/uploads/{client.put('/uploads', params={'name': name}, content=content).json()['key']}"
    )


def finished(client, path, **choices):
    status = client.post(f"{path}/run", json=choices).json()
    while status["stage"] not in ("done", "failed"):
        time.sleep(0.05)
        status = client.get(f"{path}/run").json()
    return status


def test_the_page_in_a_browser(client, browser, tmp_path):
    page, problems = browser.new_page(viewport={"width": 360, "height": 740}), []
    page.on("pageerror", problems.append)
    page.on("request", lambda request: "127.0.0.1" in request.url or problems.append(request.url))
    page.goto(str(client.base_url))

    page.get_by_label("试一条评论").fill("<b>a</b>，屏幕很清晰物流太慢")
    page.get_by_role("button", name="分析", exact=True).click()
    expect(page.locator("#answer blockquote mark")).to_have_text(["屏幕", "很清晰", "物流", "太慢"])
    expect(page.locator("#answer tbody tr")).to_have_text(
        [re.compile("^屏幕很清晰称赞"), re.compile("^物流太慢抱怨")]
    )
    assert page.inner_text("#answer blockquote").startswith("<b>a</b>")
    page.get_by_label("试一条评论").fill(" ")
    page.get_by_role("button", name="分析", exact=True).click()
    expect(page.locator("#answer")).to_have_text("这条评论里没有发现观点。")

    page.set_input_files("#upload", EXAMPLE)
    expect(page.locator("#columns :checked")).to_have_value("review")
    expect(page.get_by_label("日期在哪一列")).to_have_value("date")
    page.get_by_label("按哪一列对比").select_option("shop")
    page.get_by_role("button", name="生成报告").click()
    report = page.frame_locator("iframe")
    expect(report.locator("#compare tbody tr")).to_have_count(4)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    with page.expect_download() as download:
        page.get_by_role("link", name="下载 Excel 报告").click()
    download.value.save_as(tmp_path / download.value.suggested_filename)
    assert ("评论总数", 24) in openpyxl.load_workbook(tmp_path / "reviews-report.xlsx")[
        "概览"
    ].values

    # A new upload takes the last one's results away, on the page and on the server.
    earlier = page.get_attribute("iframe", "src")
    (tmp_path / "坏了.xlsx").write_bytes(b"PK\x03\x04 cut short")
    page.set_input_files("#upload", tmp_path / "坏了.xlsx")
    expect(page.get_by_role("alert")).to_contain_text("无法读取这个文件")
    expect(page.locator("#results")).to_be_hidden()
    assert client.get(earlier).status_code == 404

    page.set_input_files("#upload", save_table(tmp_path / "a.csv", [["甲", "乙"], [1, 2], [3, 4]]))
    expect(page.get_by_role("alert")).to_contain_text("请在上面勾选")
    expect(page.locator("#columns b")).to_have_text(["甲", "乙"])
    assert problems == []


def test_extracts_own_sheet_keeps_its_number_of_reviews(client, run, tmp_path):
    run("extract", EXAMPLE, "-o", tmp_path / "a.csv")
    path = uploaded(client, (tmp_path / "a.csv").read_bytes())
    found = client.post(f"{path}/columns", json={}).json()
    assert (found["header"], found["stars"]) == (["order_id", "shop", "date", "review"], None)
    status = finished(client, path, columns=found["columns"])
    assert (status["stage"], status["done"], status["total"]) == ("done", 24, 24)


@pytest.mark.parametrize(
    ("content", "choices", "problem"),
    [
        ("review\n", {}, "noReviews"),
        ("review\nThe battery is great but it is slow\n", {}, "unknownText"),
        ("id,review\n1,物流太慢\n", {"columns": ["gone"]}, "noColumn"),
        (
            "id,review\n" + "".join(f"{n},好评\n" for n in range(5001)),
            {"by": "id"},
            "tooManyGroups",
        ),
        ("id,review\n" + "1,物流太慢\n" * 30 + "2,好,好,好\n", {}, "badRow"),
    ],
    ids=range(5),
)
def test_a_problem_is_named_with_no_path_or_option(client, content, choices, problem):
    status = finished(client, uploaded(client, content.encode()), **choices)
    assert status["problem"] == problem
    assert not re.search("/|--", json.dumps(status))


def test_a_small_packed_file_cannot_hold_any_amount(client):
    packed = gzip.compress(("好" * 500_000 + "\n").encode() * 201, 1)
    assert finished(client, uploaded(client, packed, "a.txt.gz"))["problem"] == "tooManyReviews"


def test_an_upload_is_reached_only_by_its_own_key(client):
    mine = uploaded(client, EXAMPLE.read_bytes())
    theirs = uploaded(client, "review\n物流太慢\n".encode(), "../../评价.csv")
    finished(client, mine)
    assert client.get(f"{mine}/run/report.html").headers["cache-control"] == "no-store"
    for path in (
        f"{theirs}/run/report.html",
        f"{mine[:-1]}/run",
        f"{mine}/run/upload.csv",
        "/uploads",
    ):
        assert client.get(path).status_code in (404, 405)


def test_a_model_with_no_polarity_gives_a_table(tmp_path):
    (tmp_path / "own.txt").write_text("快递: 物流", encoding="utf-8")
    with serving("--model", tmp_path / "own.txt") as (_, client):
        assert finished(client, uploaded(client, EXAMPLE.read_bytes()))["files"] == ["table.xlsx"]


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_stopping_in_the_middle_of_a_report_leaves_no_review_behind(tmp_path, stop):
    lines = "".join(f"{n}，{r['text']}\n" for n, r in enumerate(invented_records(2000) * 20))
    with serving(TMPDIR=str(tmp_path)) as (process, client):
        path = uploaded(client, lines.encode(), "a.txt")
        client.post(f"{path}/run", json={})
        while not (status := client.get(f"{path}/run").json()).get("done"):
            time.sleep(0.02)
        assert status["done"] < status["total"] == 40_000
        assert list(tmp_path.rglob("upload.txt"))
        process.send_signal(stop)
        process.wait(30)
    assert list(tmp_path.iterdir()) == []
