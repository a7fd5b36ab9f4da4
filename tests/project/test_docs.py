import json
import re
import runpy
import shlex
import shutil

import pytest
from huggingface_hub import ModelCard
from support import PINGXI, ROOT, snippets

import pingxi
from pingxi.cli import build_parser

PAGES = [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/*.md"))]
RESULTS = sorted(ROOT.glob("model_cards/results/*.json"))
ACCURACY = runpy.run_path(str(ROOT / "benchmarks/accuracy.py"))


def text_of(page):
    return page.read_text(encoding="utf-8")


def links(page):
    return re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page))


def runnable(page):
    """The serving tests call a real server with the client's snippet."""
    return [block for block in snippets(text_of(page)) if "InferenceClient" not in block]


def commands(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", text_of(page), re.MULTILINE | re.DOTALL)
    script = "".join(blocks).replace("\\\n", " ")
    return re.findall(r"^(?:scripts/)?pingxi ([^$|<>\n]*)$", script, re.MULTILINE)


def pages_with(content, pages=PAGES):
    having = list(filter(content, pages))
    return pytest.mark.parametrize("page", having, ids=lambda page: page.name)


def test_every_page_is_linked_from_another():
    linked = {(page.parent / file).resolve() for page in PAGES for file, _ in links(page)}
    assert set(PAGES) <= linked


@pages_with(commands)
def test_commands_are_real(page):
    for command in commands(page):
        assert build_parser().parse_args(shlex.split(command, comments=True)).run


@pages_with(links)
def test_links_lead_somewhere(page):
    for file, anchor in links(page):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


@pages_with(runnable, [*PAGES, pingxi.BUNDLED_MODEL / "README.md"])
def test_python_snippets_run(page, tmp_path, monkeypatch, request):
    if "load_labelled" in text_of(page):
        request.getfixturevalue("corpora")  # or it would download one
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    for name in ("my-model", "opinion-wide"):
        shutil.copytree(pingxi.BUNDLED_MODEL, name)
    for block in runnable(page):
        (tmp_path / "snippet.py").write_text(block, encoding="utf-8")
        runpy.run_path("snippet.py")


def test_the_readmes_show_python():
    assert all(map(runnable, ROOT.glob("README*.md")))


def test_the_tutorial_ends_with_a_pushed_model(hub, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    lines = re.findall(r"^pingxi (.*)", text_of(ROOT / "docs/tutorial.md"), re.MULTILINE)
    for line in lines:
        done = hub.run(*PINGXI, *shlex.split(line.replace("you/", "team/")), cwd=tmp_path)
        assert done.returncode == 0, done.stderr[-2000:]
    assert hub.repositories["models", "team/my-model"].private
    assert "有点贵" in done.stdout
    training = json.loads((tmp_path / "my-model/training.json").read_bytes())
    published = ModelCard.load(tmp_path / "my-model/README.md").data.eval_results
    assert round(training["dev_f1"], 2) in [result.metric_value for result in published]
    before, after = (training[key]["scores"] for key in ("dev_before", "dev"))
    assert all(after[level]["f1"] > before[level]["f1"] for level in ("triplet_category", "point"))


def test_every_model_has_a_result():
    assert {path.stem for path in RESULTS} == set(ACCURACY["MODELS"])


@pytest.mark.parametrize("path", RESULTS, ids=lambda path: path.stem)
def test_cards_and_figures_are_the_measured_ones(path):
    result = json.loads(path.read_bytes())
    assert text_of(ROOT / f"model_cards/{path.stem}.md") == ACCURACY["card_of"](path.stem, result)
    test = result["tests"][0]
    scores = test["scores"]
    level = "pair" if result["training"]["recipe"] == "char-crf" else "triplet"
    figure = test["macro_f1"] if "macro_f1" in test else scores.get(level, scores["target"])["f1"]
    rows = [
        line for line in text_of(ROOT / "docs/results.md").splitlines() if f"`{path.stem}`" in line
    ]
    assert any(f"{figure:.2f}" in row for row in rows)
