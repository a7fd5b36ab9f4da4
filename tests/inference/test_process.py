"""What pingxi does to the process that it runs in."""

import os

import pytest
from support import python

from pingxi.inference import cores


def test_telemetry_is_off_before_onnx_runtime_is_imported():
    code = """if True:
        import os, sys
        def note(event, arguments):
            if event == "import" and arguments[0] == "onnxruntime":
                print(os.environ.get("ORT_DISABLE_TELEMETRY"))
        sys.addaudithook(note)
        from pingxi import *
        extract("很好")
        print("torch" in sys.modules)
    """
    environment = {name: value for name, value in os.environ.items() if "TELEMETRY" not in name}
    assert python(code, env=environment).split() == ["1", "False"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu.max": "max 100000\n"}, 64),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 64),
    ],
)
def test_threads_keep_to_a_containers_quota(tmp_path, monkeypatch, files, expected):
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(cores, "_GROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    assert cores.core_count() == expected
