"""Draw docs/report.png: the report on invented reviews of four noodle shops. Needs Chromium."""

import argparse
import csv
import random
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from pingxi import cli

PICTURE = Path(__file__).parents[1] / "docs/report.png"
SHOPS, REVIEWS = ("江南路店", "大学城店", "火车站店", "老街店"), 4000
# What is said: how often, what it does to the stars, and in which words.
SAID = {
    "slow": (0.13, -1.3, "送餐太慢了 等了一个多小时才到 配送有点慢 超时半个小时"),
    "cold": (0.05, -1.0, "面都凉了 送到已经凉了 汤是凉的 饭菜有点凉"),
    "small": (0.08, -0.6, "分量太少 量有点少 分量不够吃"),
    "salty": (0.05, -0.5, "汤太咸了 味道有点咸"),
    "spilled": (0.04, -1.1, "汤洒了一袋子 汤全漏了"),
    "missing": (0.03, -1.6, "少送了一份小菜 漏送了饮料"),
    "bad": (0.035, -1.8, "面很难吃 味道太差了"),
    "dear": (0.025, -0.3, "价格有点贵 太贵了"),
    "tasty": (0.42, 0.3, "味道很好 面很好吃 汤很好喝 口味不错"),
    "fast": (0.2, 0.2, "送餐很快 配送速度快 很快就到了"),
    "large": (0.14, 0.2, "分量很足 量很大"),
    "polite": (0.1, 0.1, "骑手态度很好 小哥很有礼貌"),
    "packed": (0.08, 0.1, "包装很好 包装很严实"),
    "cheap": (0.06, 0.1, "价格实惠 很便宜"),
    "fresh": (0.05, 0.1, "牛肉很新鲜 青菜新鲜"),
    "value": (0.04, 0.1, "性价比高 很划算"),
}
OPPOSITES = {"fast": "slow", "large": "small", "tasty": "bad", "packed": "spilled", "cheap": "dear"}


def invented(rng: random.Random, number: int) -> list[object]:
    """Food arrives cold in November, and one shop is slow."""
    shop, month = rng.choice(SHOPS), rng.randint(1, 12)
    times = {"cold": 4 if month == 11 else 1, "slow": 2.2 if shop == SHOPS[2] else 1}
    said = [name for name, (share, *_) in SAID.items() if rng.random() < share * times.get(name, 1)]
    said = [name for name in said if OPPOSITES.get(name) not in said] or ["tasty"]
    clauses = [rng.choice(SAID[name][2].split()) for name in rng.sample(said, len(said))]
    stars = round(rng.gauss(4.5 + sum(SAID[name][1] for name in said), 0.4))
    day = f"2026-{month:02}-{rng.randint(1, 28):02}"
    return [number, shop, day, min(max(stars, 1), 5), "，".join(clauses)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="default: the bundled model")
    model, rng = parser.parse_args().model, random.Random(0)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        source, report = Path(folder, "invented-reviews.csv"), Path(folder, "report.html")
        with source.open("w", encoding="utf-8", newline="") as file:
            rows = (invented(rng, number) for number in range(REVIEWS))
            csv.writer(file).writerows([["订单号", "门店", "评价时间", "星级", "评价内容"], *rows])
        options = ["--model", model] if model else []
        if cli.main(["report", str(source), "--by", "门店", *options, "-o", str(report)]):
            raise SystemExit(1)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1180, "height": 800})
        page.goto(report.as_uri())
        page.wait_for_selector("body[data-ready]")
        bottom = page.eval_on_selector("#compare", "part => part.getBoundingClientRect().bottom")
        clip = {"x": 0, "y": 0, "width": 1180, "height": bottom + 10}
        page.screenshot(path=PICTURE, full_page=True, clip=clip)  # type: ignore[arg-type]


if __name__ == "__main__":
    main()
