import json
import os
from types import SimpleNamespace

import pytest
import torch
from datasets import Dataset
from support import invented_records, python, read_records, save_table, write_records

import pingxi
from pingxi.scale import map_dataset, map_ray

TEXTS = ["周一下的单"] * 40 + [record["text"] for record in invented_records(40)]


def test_datasets_map_in_two_processes():
    dataset = Dataset.from_dict({"评论": [*TEXTS, None], "opinions": range(81)})
    mapped = map_dataset(dataset, num_proc=2)
    assert mapped["opinions"][:] == pingxi.extract([*TEXTS, ""])
    assert mapped["input_opinions"][:] == list(range(81))


def test_every_batch_is_read_by_the_same_columns():
    later = [""] * 4100 + ["按键坏了，很失望"]
    mapped = map_dataset(Dataset.from_dict({"x": ["屏幕很清晰"] * 4101, "追评": later}))
    assert {opinion["column"] for opinion in mapped[-1]["opinions"]} == {"x", "追评"}
    assert mapped[0]["opinions"] == [o | {"column": "x"} for o in pingxi.extract("屏幕很清晰")]


def test_the_parent_leaves_the_gpu_alone_and_so_does_a_task_that_reserves_none(monkeypatch):
    asked = []
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: asked.append(1))
    dataset = SimpleNamespace(map_batches=lambda work, **_: work)
    tasks = [map_ray(dataset, column="x", gpus=gpus, runtime="torch") for gpus in (0, 1)]
    for expected, task in enumerate(tasks):
        assert not asked
        task.load()
        assert len(asked) == expected


@pytest.fixture
def shards(tmp_path):
    folder = tmp_path / "in"
    (folder / "march").mkdir(parents=True)
    (folder / "_SUCCESS").touch()
    save_table(folder / "march/a.csv", [["id", "评论"], *enumerate(TEXTS)], "gbk")
    for name in "bcd":
        records = invented_records(6000, name)
        write_records(folder / f"{name}.jsonl", [{"text": record["text"]} for record in records])
    return folder


def outputs(folder):
    return {str(p.relative_to(folder)): read_records(p) for p in folder.rglob("*") if p.is_file()}


def test_a_bad_shard_is_named_and_the_others_are_done(refusal, shards, tmp_path):
    (shards / "a.jsonl").write_text("{")
    assert "1 of 5 files have no output" in refusal("extract", shards, "-o", tmp_path / "out")
    assert len(outputs(tmp_path / "out")) == 4
    assert "a folder outside" in refusal("extract", shards, "-o", shards / "out")


def test_ray_gives_the_same_records_though_a_worker_is_killed(run, shards, tmp_path):
    assert run("extract", shards, "-o", tmp_path / "alone")[0] == 0
    code = """if True:
        import json, pathlib, sys, threading, time, psutil
        from pingxi.cli import main
        from pingxi.scale import map_ray
        source, output, texts = sys.argv[1], pathlib.Path(sys.argv[2]), json.loads(sys.argv[3])
        killed = []

        def kill_a_worker_at_work():
            while not killed:
                time.sleep(0.01)
                if any(output.glob("*.partial")):
                    for child in psutil.Process().children(recursive=True):
                        try:
                            if not killed and any(".partial" in f.path for f in child.open_files()):
                                child.kill()
                                killed.append(child.pid)
                        except psutil.Error:
                            pass

        threading.Thread(target=kill_a_worker_at_work, daemon=True).start()
        assert main(["extract", source, "--ray", "-o", str(output)]) == 0
        assert killed
        import ray
        items = [{"n": n, "text": text} for n, text in enumerate(texts)]
        rows = ray.data.from_items(items, override_num_blocks=2)
        mapped = sorted(map_ray(rows).take_all(), key=lambda row: row["n"])
        print("\\n" + json.dumps([row["opinions"] for row in mapped]))
    """
    # Ray then keeps to the loopback address.
    local = os.environ | {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
    printed = python(code, shards, tmp_path / "spread", json.dumps(TEXTS), env=local, timeout=240)
    assert outputs(tmp_path / "spread") == outputs(tmp_path / "alone")
    assert json.loads(
        next(line for line in printed.splitlines() if line[:2] == "[[")
    ) == pingxi.extract(TEXTS)
