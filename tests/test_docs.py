import json
import re

import pytest
from support import ROOT

PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("model_cards/*.md")),
]
RESULTS = sorted(ROOT.glob("model_cards/results/*.json"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("path", RESULTS, ids=lambda path: path.stem)
def test_published_figures_are_the_measured_ones(path):
    result = json.loads(path.read_bytes())
    scores = result["test"]["scores"]
    headline = {"opinion": "triplet"}.get(result["training"]["recipe"], "pair")
    figures = result["training"]["dev_f1"], scores.get(headline, scores["target"])["f1"]
    for pages in (ROOT.glob("docs/results.md"), ROOT.glob("model_cards/*.md")):
        lines = [line for page in pages for line in page.read_text(encoding="utf-8").splitlines()]
        rows = [line for line in lines if line.startswith(f"| `{path.stem}` ")]
        assert any(all(f"{figure:.2f}" in row for figure in figures) for row in rows)
