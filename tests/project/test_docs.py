import json
import re
import runpy
import shlex
import shutil

import publish
import pytest
import saved
from huggingface_hub import ModelCard
from measured_models import MODELS
from support import PINGXI, ROOT, snippets

import pingxi
from pingxi.cli import build_parser
from pingxi.training.recipes import recipe_names

PAGES = [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/*.md"))]
CARDS = sorted(ROOT.glob("model_cards/*.md"))
PAGES += CARDS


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


def tables(page):
    """Each runs on to the next blank line, as Markdown reads it."""
    return re.findall(r"^\|.*\n\| --- .*\n(?:.+\n)*", text_of(page), re.MULTILINE)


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


@pages_with(tables, [*PAGES, ROOT / "CHANGELOG.md", pingxi.BUNDLED_MODEL / "README.md"])
def test_each_row_of_a_table_has_its_cells(page):
    for table in tables(page):
        assert len({len(re.findall(r"(?<!\\)\|", row)) for row in table.splitlines()}) == 1, table


@pages_with(runnable, [*PAGES, pingxi.BUNDLED_MODEL / "README.md"])
def test_python_snippets_run(page, tmp_path, monkeypatch, request):
    if "load_labelled" in text_of(page):
        request.getfixturevalue("corpora")  # or it would download one
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    for name in ("my-model", "modeling"):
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


def test_every_model_has_a_result_for_each_of_its_seeds():
    names = [path.stem for path in saved.FOLDER.glob("models/*.json")]
    runs = {name: len(saved.load(f"models/{name}")["runs"]) for name in names}
    assert runs == {name: model.seeds for name, model in MODELS.items()}


def test_every_family_has_one_card():
    assert [card.stem for card in CARDS] == sorted(recipe_names())


def test_the_pages_show_the_saved_results():
    assert [path.name for path, text in publish.pages().items() if text != text_of(path)] == []
