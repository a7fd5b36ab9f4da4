"""Draw docs/report.png: the README's report on the public takeaway reviews. Needs Chromium."""

import argparse
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from pingxi import cli
from pingxi.data_scripts import find_corpus

PICTURE = Path(__file__).parents[1] / "docs/report.png"
WIDTH, LARGEST_BYTES = 1000, 200_000
# The reviews are not ours to redistribute, and the page quotes their phrases beside each name.
WITHOUT_PHRASES = ".finding .words .note { display: none }"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="default: the bundled model")
    model = parser.parse_args().model
    # Every split of this corpus is cut from the one whole file.
    source = find_corpus("reviews-waimai").splits["train"].sources[0].fetch()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        report = Path(folder, "report.html")
        options = ["--model", model] if model else []
        if cli.main(["report", str(source), *options, "-o", str(report)]):
            raise SystemExit(1)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 600}, bypass_csp=True)
        page.goto(report.as_uri())
        page.wait_for_selector("body[data-ready]")
        page.add_style_tag(content=WITHOUT_PHRASES)
        # A name in quotes is made of reviewers' own words, too.
        page.locator("li:has(> .finding)", has=page.locator(".words b", has_text="“")).evaluate_all(
            "rows => rows.forEach(row => row.remove())"
        )
        bottom = page.eval_on_selector("#praise", "part => part.getBoundingClientRect().bottom")
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": bottom + 10}
        picture = page.screenshot(full_page=True, clip=clip)  # type: ignore[arg-type]
    if len(picture) > LARGEST_BYTES:
        raise SystemExit(f"the picture has {len(picture):,} bytes, which is over {LARGEST_BYTES:,}")
    PICTURE.write_bytes(picture)


if __name__ == "__main__":
    main()
