"""What users saved with a released main must open, and answer as it did."""

import json
import os
import subprocess

import pytest
from support import ROOT, assert_same, invented_records, python, write_records

import pingxi
from pingxi.modeling.saved_format import upgraded

VERSION_1 = "00d6090"
TEXTS = ["电池很给力，但像素太低", "床 很 舒 服 。<br/>内胆太薄&hellip;", "面都凉了。" * 40, ""]
QUICK = "--max-steps 60 --set learning_rate=3e-3 --set batch_tokens=128 --set evaluations=1"
FAMILIES = {
    "aspect-lexicon": "--recipe aspect-lexicon --set seeds=seeds.txt",
    "biregu": f"--recipe biregu --set hidden_width=24 {QUICK}",
    "boundary": f"--recipe boundary --base {{bert}} {QUICK}",
    "char-crf": f"--recipe char-crf --set dictionary=true --set position_pos_lstm=true {QUICK}",
    "og-att": f"--recipe og-att {QUICK}",
    "og-att-bilstm": f"--recipe og-att --set ordered_neurons=false {QUICK}",
    "opinion": f"--recipe opinion --base {{bert}} {QUICK}",
    "token-tagger": f"--recipe token-tagger --base {{bert}} {QUICK}",
}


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


def test_every_family_of_version_1_answers_as_it_did(released, tiny_bert, tmp_path):
    """The released code trains each, since an untrained model finds nothing to compare."""
    code = """if True:
        import json, sys, pingxi
        from pingxi.cli import main
        assert "released" in pingxi.BUNDLED_MODEL.parts[-4]
        commands, texts = map(json.loads, sys.argv[1:])
        assert not any(main(["train", *own, "-o", name]) for name, own in commands.items())
        answers = {name: pingxi.load(f"./{name}").extract(texts) for name in commands}
        open("answers.json", "w").write(json.dumps(answers))
    """
    records = invented_records(160)
    for opinion in (opinion for record in records for opinion in record["opinions"]):
        del opinion["point"]
    write_records(tmp_path / "train.jsonl", records)
    (tmp_path / "seeds.txt").write_text("function: 电池 屏幕\nservice: 客服\n", encoding="utf-8")
    commands = {
        name: f"--train train.jsonl {options}".format(bert=tiny_bert).split()
        for name, options in FAMILIES.items()
    }
    texts = [record["text"] for record in invented_records(6, seed=5)] + TEXTS
    environment = os.environ | {"PYTHONPATH": str(released)}
    python(code, json.dumps(commands), json.dumps(texts), env=environment, cwd=tmp_path)
    for name, answers in json.loads((tmp_path / "answers.json").read_bytes()).items():
        assert all(answers[:6]), name
        for opinion in (o for own in answers if isinstance(own, list) for o in own):
            if isinstance(opinion, dict):
                opinion["point"] = None
        assert_same(pingxi.load(tmp_path / name).extract(texts), answers)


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
