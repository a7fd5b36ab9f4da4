import json
import os
import shutil
import tempfile
from pathlib import Path

# Set before any Hugging Face import: no test reaches the Hub or touches the user's caches.
_HOME = tempfile.TemporaryDirectory()
os.environ.update(
    HF_HOME=_HOME.name, HF_HUB_OFFLINE="1", ORT_DISABLE_TELEMETRY="1", XDG_CACHE_HOME=_HOME.name
)
for _name in ("PINGXI_DATA", "HF_TOKEN", "RAY_ADDRESS"):
    os.environ.pop(_name, None)
os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests run in several processes instead

import pytest
from hub_mock import MockHub
from hypothesis import settings
from support import invented_records, write_records

from pingxi.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture
def run(capsys):
    """Run a command in this process; gives its exit status, output and errors."""

    def run_command(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run_command


@pytest.fixture
def extract(run):
    def extract_records(*arguments):
        status, output, errors = run("extract", *arguments)
        assert status == 0, errors
        return [json.loads(line) for line in output.split("\n")[:-1]]

    return extract_records


@pytest.fixture
def refusal(run):
    """Run a command that must fail with one last line, and give that line."""

    def refused(*arguments):
        status, _, errors = run(*arguments)
        assert status == 1
        assert errors.count("pingxi: ") == 1
        assert errors.partition("pingxi: ")[2].count("\n") == 1
        return errors.partition("pingxi: ")[2]

    return refused


@pytest.fixture
def corpora(monkeypatch):
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the corpora, which are not part of the repository, in ../shared/data")
    monkeypatch.setenv("PINGXI_DATA", str(folder))
    return folder


@pytest.fixture(scope="session")
def labelled(tmp_path_factory):
    return write_records(tmp_path_factory.mktemp("data") / "train.jsonl", invented_records(160))


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("tiny-bert")
    characters = sorted({c for record in invented_records(160) for c in record["text"]})
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters, "good", "##s", "food"]
    BertTokenizer(vocab={token: i for i, token in enumerate(tokens)}).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertModel(BertConfig(vocab_size=len(tokens), intermediate_size=64, **shape)).save_pretrained(
        folder
    )
    return folder


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with MockHub(tmp_path_factory.mktemp("hub-home")) as mock:
        yield mock


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])
