import json
import random
import subprocess
import sys
import time

import pytest
import torch
from hypothesis import given, strategies
from safetensors.torch import load_file
from support import ROOT, assert_offsets, invented_records, words, write_records

import pingxi
from pingxi.labelled import load_labelled
from pingxi.modeling.records import opinion_of, span_of
from pingxi.recipes.opinion import OpinionRecipe
from pingxi.training.augmentation import retype

QUICK = ["--set", "batch_tokens=128", "--set", "evaluations=1"]


def test_a_killed_run_resumes_to_the_same_weights(labelled, run, refusal, tmp_path):
    arguments = ["--base", "small", "--train", labelled, "--max-steps", "60", *QUICK[:2]]
    killed, whole = tmp_path / "killed", tmp_path / "whole"
    command = [sys.executable, ROOT / "train.py", *arguments, "-o", killed]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while not (killed / "checkpoints/checkpoint-20").exists():
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    (killed / "checkpoints/checkpoint-59").mkdir()  # as if killed while saving

    assert "other settings" in refusal("train", *arguments, "--set", "seed=1", "-o", killed)
    status, _, progress = run("train", *arguments, "-o", killed)
    assert status == 0
    assert "60/60" in progress
    assert " 5/60" not in progress
    assert not (killed / "checkpoints").exists()
    run("train", *arguments, "-o", whole)
    torch.testing.assert_close(*(load_file(f / "model.safetensors") for f in (killed, whole)))


def test_the_best_checkpoint_is_kept(labelled, run, monkeypatch, tmp_path):
    scores, seen = iter([10, 30, 20, 30]), []

    def dev_score(recipe, *_):
        seen.append(recipe.model.spans.width_bias.detach().clone())
        return next(scores)

    monkeypatch.setattr(OpinionRecipe, "dev_score", dev_score)
    run(
        "train",
        "--train",
        labelled,
        "--max-steps",
        8,
        *QUICK,
        "--set=evaluations=3",
        "-o",
        tmp_path,
    )
    assert json.loads((tmp_path / "training.json").read_bytes())["best_step"] == 6
    saved = load_file(tmp_path / "model.safetensors")["spans.width_bias"]
    assert [torch.equal(saved, weights) for weights in seen[:3]] == [False, True, False]


def test_corrected_output_fine_tunes_the_bundled_model(extract, run, tmp_path):
    rows = [{"意见": record["text"]} for record in invented_records(120)]
    records = extract(write_records(tmp_path / "raw.jsonl", rows), "--column", "意见")
    for opinion in (opinion for record in records for opinion in record["opinions"]):
        opinion["category"] = "硬件" if opinion["category"] == "function" else "其他"
    corrected = write_records(tmp_path / "corrected.jsonl", records)
    model = tmp_path / "model"
    assert (
        run(
            "train",
            "--train",
            corrected,
            "--column",
            "意见",
            "--max-steps",
            40,
            *QUICK,
            "-o",
            model,
        )[0]
        == 0
    )
    found = pingxi.load(model).extract("电池很好，客服太差。")
    assert [opinion["category"] for opinion in found] == ["硬件", "其他"]


def test_only_a_teachers_scores_are_soft_labels(tmp_path):
    (record,) = invented_records(1)
    record["opinions"] = [record["opinions"][0] | {"score": 0.25}]
    data = load_labelled(str(write_records(tmp_path / "a.jsonl", [record])))
    recipe = OpinionRecipe("small", OpinionRecipe.default_settings(str(pingxi.BUNDLED_MODEL)))
    recipe.build(data.records)
    for source, score in ((data, 0.25), (data.without_scores(), 1.0)):
        assert [e["label_scores"] for e in recipe.examples(list(source.records))] == [[score]]


def test_english_trains_on_word_pieces(tiny_bert, run, tmp_path):
    texts = ["food " * n + "goods good" for n in range(12)]
    records = [
        {
            "text": t,
            "opinions": [
                opinion_of(
                    span_of(t, len(t) - 10, len(t) - 5), span_of(t, len(t) - 4, len(t)), "positive"
                )
            ],
        }
        for t in texts
    ]
    data = write_records(tmp_path / "a.jsonl", records)
    options = "--max-steps", 60, "--set=learning_rate=3e-3", *QUICK, "-o", tmp_path / "m"
    assert run("train", "--base", tiny_bert, "--train", data, "--dev", data, *options)[0] == 0
    assert words(pingxi.load(tmp_path / "m").extract("food  goods good")) == [
        ("goods", "good", "positive")
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--base", "nobody/nothing"], "cannot load the base nobody/nothing"),
        (["--recipe", "boundary"], "cannot load the base hfl/chinese-bert-wwm-ext"),
        (["--recipe", "char-crf", "--base", "small"], "takes no --base"),
        (["--recipe", "boundary", "--teacher-labelled", "x"], "does not take --teacher-labelled"),
        (["--set", "speed=9"], "there is no setting speed"),
        (["--set", "epochs=many"], "takes a number"),
        (["--set", "epochs=0"], "must be above 0"),
        (["--max-steps", "-1"], "cannot be negative"),
        (["--dev", "nothing:dev"], "neither a file nor a corpus"),
        (["--dev", "lasted:all"], "has no split all"),
    ],
)
def test_bad_options_are_refused(labelled, refusal, tmp_path, options, message):
    assert message in refusal("train", "--train", labelled, *options, "-o", tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_a_folder_in_use_is_left_alone(labelled, refusal):
    assert "is not empty" in refusal("train", "--train", labelled, "-o", labelled.parent)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"target": {"text": "电池", "start": 50, "end": 52}}, "the target '电池' is not at 50:52"),
        ({"expression": "很好"}, "the expression must be null or have"),
        ({"polarity": "good"}, "the polarity 'good' is not one of"),
        ({"target": None, "expression": None}, "an opinion has neither"),
    ],
)
def test_a_bad_label_is_named_before_training(refusal, tmp_path, change, message):
    records = invented_records(3)
    records[1]["opinions"][0] |= change
    data = write_records(tmp_path / "a.jsonl", records)
    assert f"a.jsonl, line 2: {message}" in refusal("train", "--train", data, "-o", tmp_path / "m")


def test_data_that_a_recipe_cannot_learn_from_is_refused(refusal, tmp_path):
    records = [
        r | {"opinions": [opinion_of(r["opinions"][0]["target"])]} for r in invented_records(60)
    ]
    data = write_records(tmp_path / "a.jsonl", records)
    assert "labels no triplet" in refusal("train", "--train", data, "-o", tmp_path / "m")


@given(strategies.integers(0, 10_000))
def test_retyping_keeps_labels_on_their_words(seed):
    (record,) = invented_records(1, seed)
    retyped = retype(record, random.Random(seed))
    assert_offsets(retyped["text"], retyped["opinions"])
    assert words(retyped["opinions"]) == words(record["opinions"])


def test_labels_that_the_model_cannot_give_are_counted(labelled, run, caplog, tmp_path):
    text = "电池" + "好" * 30
    too_long = opinion_of(span_of(text, 0, 2), span_of(text, 2, 32), "positive")
    data = write_records(tmp_path / "a.jsonl", [{"text": text, "opinions": [too_long]}])
    run("train", "--train", data, "--dev", labelled, "--max-steps", 1, "-o", tmp_path / "model")
    assert "1 labels are skipped" in caplog.text


def test_held_out_reviews_leave_every_training_set(labelled, run, tmp_path):
    again = "--train", labelled, "--teacher-labelled", labelled
    run("train", "--train", labelled, *again, "--max-steps", 1, "-o", tmp_path)
    data = json.loads((tmp_path / "training.json").read_bytes())["data"]
    sizes = [part["reviews"] for part in data["train"] + data["teacher_labelled"]]
    assert sizes == [160 - data["dev"]["reviews"]] * 3
