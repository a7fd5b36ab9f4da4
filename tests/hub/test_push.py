"""The contract test pushes each recipe and loads it back. These are the other cases."""

import io
import json
import re
import shutil
import sys
from subprocess import PIPE, Popen
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from huggingface_hub import DatasetCard, ModelCard, SpaceCard
from packaging.requirements import Requirement
from pyarrow import parquet
from support import PINGXI, ROOT, invented_records, write_records

import pingxi
from pingxi.cli import build_parser
from pingxi.hub import contents
from pingxi.hub.cards import model_card


@pytest.fixture
def model(tmp_path):
    folder = shutil.copytree(pingxi.BUNDLED_MODEL, tmp_path / "model")
    for name in ("errors.csv", "train.jsonl", "labels.json", "notes.txt", "mine.py", ".env"):
        (folder / name).write_text("PRIVATE")
    (folder / "checkpoints/checkpoint-1").mkdir(parents=True)
    (folder / "checkpoints/checkpoint-1/config.json").write_text("PRIVATE")
    return folder


def push(hub, *arguments, **environment):
    return hub.run(*PINGXI, "push", *arguments, **environment)


def test_only_the_models_files_go_up_and_a_dry_run_lists_them(hub, model):
    before = len(hub.requests)
    script = sys.executable, ROOT / "push_to_hub.py", "team/a", "--model", model
    listed = hub.run(*script, "--dry-run", HF_TOKEN=None).stdout.splitlines()
    assert len(hub.requests) == before
    assert "private model team/a" in listed[0]
    assert hub.run(*script).returncode == 0
    files = hub.repositories["models", "team/a"].files
    assert sorted(files) == [line.split()[1] for line in listed[1:]]
    assert b"PRIVATE" not in files.values()
    assert 'model = "team/a"' in files["README.md"].decode()


def test_a_second_push_drops_a_stale_export_and_keeps_other_files(hub, model):
    push(hub, "team/b", "--model", model)
    files = hub.repositories["models", "team/b"].files
    files["LICENSE"] = b"mine"
    shutil.rmtree(model / "onnx")
    assert push(hub, "team/b", "--model", model).returncode == 0
    assert "LICENSE" in files
    assert not [name for name in files if name.startswith(("onnx/", "handler_"))]


def test_a_public_repository_is_never_written_to_as_if_private(hub, model):
    assert push(hub, "team/c", "--model", model, "--public").returncode == 0
    repository = hub.repositories["models", "team/c"]
    assert "already public: add --public" in push(hub, "team/c", "--model", model).stderr
    assert (repository.private, repository.commits) == (False, 1)


@pytest.mark.parametrize(
    ("name", "token", "message"),
    [
        ("team/d", None, "there is no Hub token"),
        ("team/d", "hf_wrong", "does not accept your token"),
        ("others/d", "hf_for_tests", "may not write to others/d (403: You may not create"),
        ("team/dropped", "hf_for_tests", "did not finish"),
        ("d", "hf_for_tests", "with its owner"),
    ],
)
def test_a_failure_is_one_clear_line(hub, model, monkeypatch, name, token, message):
    monkeypatch.setattr(hub, "drops_commits", True)
    done = push(hub, name, "--model", model, HF_TOKEN=token)
    assert done.returncode == 1
    assert message in done.stderr.splitlines()[-1]
    assert "Traceback" not in done.stderr


def test_a_space_without_a_paid_plan_says_so(hub, monkeypatch):
    monkeypatch.setattr(hub, "has_paid_plan", False)
    message = push(hub, "team/unpaid", "--space").stderr.splitlines()[-1]
    assert "needs a paid plan" in message
    assert "(402: Gradio and Docker Spaces require a subscription)" in message


def test_a_space_on_torch_asks_for_what_pingxi_needs(model):
    shutil.rmtree(model / "onnx")
    lines = contents.space(str(model)).files["requirements.txt"].decode().splitlines()
    assert {"torch", "transformers", "onnxruntime"} <= {Requirement(line).name for line in lines}
    assert not any(Requirement(line).marker for line in lines)


def test_a_dataset_goes_up_as_parquet_without_other_columns(hub, tmp_path):
    records = [record | {"phone": "PRIVATE"} for record in invented_records(5)]
    data = write_records(tmp_path / "a.jsonl", records)
    done = push(hub, "team/e", "--dataset", data, "--dataset", f"test={data}")
    assert done.returncode == 0, done.stderr
    repository = hub.repositories["datasets", "team/e"]
    expected = [{"text": record["text"], "opinions": record["opinions"]} for record in records]
    assert (
        parquet.read_table(io.BytesIO(repository.files["data/test.parquet"])).to_pylist()
        == expected
    )
    assert repository.private
    card = DatasetCard(repository.files["README.md"].decode())
    assert [file["split"] for file in card.data.configs[0]["data_files"]] == ["train", "test"]
    (snippet,) = hub.snippet_files("team/e", "datasets")
    loaded = hub.run(sys.executable, snippet)
    assert loaded.stdout.count("num_rows: 5") == 2, loaded.stderr


def test_a_space_runs_from_its_own_files(hub, model, tmp_path):
    assert push(hub, "team/f", "--space", "--model", model).returncode == 0
    files = hub.repositories["spaces", "team/f"].files
    assert b"PRIVATE" not in files.values()
    assert b"pingxi" not in files["requirements.txt"]
    for name, content in files.items():
        (tmp_path / "space" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "space" / name).write_bytes(content)
    card = SpaceCard(files["README.md"].decode()).data
    command = json.loads(files["Dockerfile"].decode().rpartition("CMD ")[2])
    assert (card.sdk, command[:3]) == ("docker", ["python", "-m", "pingxi"])
    asked = build_parser().parse_args(command[3:])
    assert (asked.host, asked.port) == ("0.0.0.0", card.app_port)
    code = """if True:
        import sys
        sys.meta_path[:] = [one for one in sys.meta_path if "editable" not in repr(one).lower()]
        import pingxi.cli
        print(pingxi.__path__[0], pingxi.BUNDLED_MODEL.parent, pingxi.load().runtime, flush=True)
        pingxi.cli.main(sys.argv[1:])
    """
    on_loopback = [sys.executable, "-c", code, *command[3:], "--host=127.0.0.1", "--port=0"]
    with Popen(on_loopback, cwd=tmp_path / "space", stdout=PIPE, text=True) as server:
        try:
            package = tmp_path / "space/pingxi"
            assert server.stdout.readline() == f"{package} {package} onnx\n"
            address = re.search(r"http://[\d.:]+", server.stdout.readline())[0]
            fetch = build_opener(ProxyHandler({})).open
            assert b"<html" in fetch(address, timeout=60).read()
            review = json.dumps({"inputs": "屏幕很清晰"}).encode()
            request = Request(f"{address}/extract", review, {"Content-Type": "application/json"})
            (opinion,) = json.load(fetch(request, timeout=60))
            assert opinion["target"]["text"] == "屏幕"
        finally:
            server.kill()


def test_a_users_names_stay_text_in_a_card():
    training = json.loads((pingxi.BUNDLED_MODEL / "training.json").read_bytes())
    hostile = '<img src=x>|[a](b)\n---\nprivate: "no'
    training["data"]["train"][0]["name"] = training["dev"]["data"] = hostile
    card = ModelCard(model_card(hostile, training))
    assert card.data.eval_results[0].dataset_name == hostile
    assert "private" not in card.data.to_dict()
    assert r"\<img src=x\>\|\[a\](b) --- private" in card.text
    assert "<img src=x>" not in card.text
