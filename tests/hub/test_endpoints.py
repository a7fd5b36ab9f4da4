"""The handler, loaded as the default container of Inference Endpoints loads it."""

import json
import os
import shutil
from fnmatch import fnmatch

import pytest
from packaging.requirements import Requirement
from support import assert_same, python

import pingxi
from pingxi.hub import contents
from pingxi.hub.endpoints import OLDEST_TRANSFORMERS

TEXTS = ["屏幕很清晰，就是电池不耐用", "", "物流很快&hellip;<br>😀客服态度太差了。" * 20]
CONTAINER = """if True:
    import importlib.util, json, os, sys

    class Watch:
        def find_spec(self, name, *_):
            assert name not in ("pingxi", "torch", "transformers", "huggingface_hub"), name
            assert name != "onnxruntime" or os.environ["ORT_DISABLE_TELEMETRY"] == "1"

    sys.meta_path.insert(0, Watch())
    folder, texts = sys.argv[1], json.loads(sys.argv[2])
    sys.path.insert(0, folder)
    spec = importlib.util.spec_from_file_location("handler.EndpointHandler", f"{folder}/handler.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    handler = module.EndpointHandler(folder)
    answers = [handler({"inputs": inputs}) for inputs in (texts, texts[0], [])]
    try:
        handler({"inputs": [1]})
    except ValueError as error:
        print(json.dumps([*answers, str(error)]))
"""


@pytest.fixture
def model(tmp_path):
    return shutil.copytree(pingxi.BUNDLED_MODEL, tmp_path / "model")


def requirements(upload):
    return list(map(Requirement, upload.files["requirements.txt"].decode().splitlines()))


def test_an_exported_model_is_served_by_onnx_runtime_alone(model, tmp_path):
    (model / "decoding.py").write_text("raise ImportError('code saved by another release')")
    upload, fetched = contents.model(str(model), "team/a"), tmp_path / "repository"
    for name, content in upload.files.items():
        if not fnmatch(name, "*onnx*"):  # the container's filter, beside PyTorch weights
            (fetched / name).parent.mkdir(parents=True, exist_ok=True)
            (fetched / name).write_bytes(
                content if isinstance(content, bytes) else content.read_bytes()
            )
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "0"}
    printed = python(CONTAINER, fetched, json.dumps(TEXTS), env=environment)
    several, one, none, refusal = json.loads(printed)
    assert one
    assert_same(several, pingxi.extract(TEXTS))
    assert (one, none) == (several[0], [])
    assert "a list of reviews" in refusal
    assert [needed.name for needed in requirements(upload)] == ["onnxruntime"]


def test_another_model_asks_for_the_oldest_major_version_that_loads_it(model):
    shutil.rmtree(model / "onnx")
    needed = {one.name: one.specifier for one in requirements(contents.model(str(model), "team/a"))}
    assert needed.keys() == {"torch", "transformers"}
    assert OLDEST_TRANSFORMERS in needed["transformers"]
    assert f"{int(OLDEST_TRANSFORMERS[0]) + 1}.0" not in needed["transformers"]
