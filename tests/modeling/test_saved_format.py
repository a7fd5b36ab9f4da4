"""What users saved with a released main must open, and answer as it did."""

import json
import os
import subprocess

import pytest
from support import ROOT, assert_same, python

import pingxi
from pingxi.modeling.saved_format import upgraded

VERSION_1 = "00d6090"
TEXTS = ["电池很给力，但像素太低", "床 很 舒 服 。<br/>内胆太薄&hellip;", "面都凉了。" * 40, ""]


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    parts = ("src", "modeling", "data_scripts", "model_cards")
    archive = subprocess.run(["git", "archive", VERSION_1, *parts], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("needs the repository's history")
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    return folder / "src"


def test_the_bundled_model_of_version_1_answers_as_it_did(released):
    code = """if True:
        import json, sys, pingxi
        assert "released" in pingxi.BUNDLED_MODEL.parts[-4]
        runtimes = (pingxi.load(runtime=name) for name in ("onnx", "torch"))
        print(json.dumps([own.extract(sys.argv[1:]) for own in runtimes]))
    """
    then = json.loads(python(code, *TEXTS, env=os.environ | {"PYTHONPATH": str(released)}))
    for runtime, answers in zip(("onnx", "torch"), then, strict=True):
        extractor = pingxi.load(released / "pingxi/bundled", runtime=runtime)
        expected = [[opinion | {"point": None} for opinion in own] for own in answers]
        assert expected[0]
        assert_same(extractor.extract(TEXTS), expected)


@pytest.mark.parametrize(
    ("config", "parts"),
    [
        ({"model_type": "pingxi-boundary"}, ["target"]),
        ({"tags": ["O", "B-target-1", "B-expression-1"]}, ["target", "expression"]),
        ({"label2id": {"O": 0, "B-expression-0-negative": 1}}, ["expression", "polarity"]),
        ({"answer_field": "sentiment"}, []),
    ],
)
def test_a_config_of_version_1_is_told_what_it_gives(config, parts):
    assert upgraded(config | {"format_version": 1})["opinion_parts"] == parts


def test_a_token_tagger_of_a_newer_version_is_refused():
    with pytest.raises(ValueError, match="format version 99"):
        upgraded({"pingxi_tagger": {"format_version": 99}})
