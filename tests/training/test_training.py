import json
import os
import random
import subprocess
import sys
import time

import pytest
import torch
from filelock import FileLock
from hypothesis import given, strategies
from safetensors.torch import load_file
from support import (
    ROOT,
    assert_offsets,
    invented_records,
    read_csv,
    save_table,
    words,
    write_records,
)

import pingxi
from pingxi.labelled import from_records, load_labelled
from pingxi.modeling.records import opinion_of, span_of
from pingxi.training import distillation
from pingxi.training.augmentation import join, retype, swap_targets, without_stale_points
from pingxi.training.calibration import calibrated, fit_calibration
from pingxi.training.recipes.opinion import OpinionRecipe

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
    monkeypatch.setattr(OpinionRecipe, "can_choose_by", lambda *_: True)
    run(
        "train",
        "--train",
        labelled,
        "--max-steps",
        8,
        *QUICK,
        "--set=evaluations=3",
        "--set=base_share=0",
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
        ({"polarity": "great"}, "the polarity 'great' is not one of"),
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
    unspaced = [tuple(part.replace(" ", "") for part in own) for own in words(retyped["opinions"])]
    assert unspaced == words(record["opinions"])


def test_labels_that_the_model_cannot_give_are_counted(labelled, run, caplog, tmp_path):
    text = "电池" + "好" * 30
    too_long = opinion_of(span_of(text, 0, 2), span_of(text, 2, 32), "positive")
    data = write_records(tmp_path / "a.jsonl", [{"text": text, "opinions": [too_long]}])
    run("train", "--train", data, "--dev", labelled, "--max-steps", 1, "-o", tmp_path / "model")
    assert "1 labels are skipped" in caplog.text


def test_held_out_reviews_leave_every_training_set(labelled, run, tmp_path):
    run("train", "--train", labelled, "--train", labelled, "--max-steps", 1, "-o", tmp_path)
    data = json.loads((tmp_path / "training.json").read_bytes())["data"]
    assert [part["reviews"] for part in data["train"]] == [160 - data["dev"]["reviews"]] * 2


@pytest.mark.parametrize("new", [0, 1])
def test_a_teacher_teaches_no_review_that_has_its_own_labels(labelled, run, tmp_path, new):
    records = [*invented_records(160), *[{"text": "刚收到", "opinions": []}] * new]
    taught = "--teacher-labelled", write_records(tmp_path / "taught.jsonl", records)
    run("train", "--train", labelled, *taught, "--max-steps", 1, "-o", tmp_path / "model")
    data = json.loads((tmp_path / "model/training.json").read_bytes())["data"]
    assert [part["reviews"] for part in data["teacher_labelled"]] == [new]


def test_fine_tuning_needs_no_further_step(run, tmp_path):
    rows = [["review", "target", "expression", "polarity"]]
    for n, record in enumerate(invented_records(120)):
        text = f"第{n}单，{record['text']}𩸽鱼很𪚥"
        rows += [
            [text, *opinion] for opinion in [*words(record["opinions"]), ("𩸽鱼", "很𪚥", "差评")]
        ]
    model = tmp_path / "model"
    data = save_table(tmp_path / "labels.xlsx", rows)
    status, output, _ = run("train", "--train", data, "--max-steps", 50, *QUICK, "-o", model)
    training = json.loads((model / "training.json").read_bytes())
    assert status == 0
    assert training["dev_f1_before"] < 90 < training["dev_f1"]
    assert f"Before training it was {training['dev_f1_before']:.1f}" in output
    scores = training["dev"]["scores"]["triplet"]
    assert (
        len(read_csv(model / "errors.csv"))
        == scores["gold"] + scores["predicted"] - 2 * scores["correct"]
    )

    extractor = pingxi.load(model)
    assert extractor.runtime == "onnx"
    (opinion,) = extractor.extract("𩸽鱼很𪚥")
    assert words([opinion]) == [("𩸽鱼", "很𪚥", "negative")]
    assert extractor.labels == pingxi.load().labels
    known, added = (
        json.loads((f / "characters.json").read_bytes())["tokens"]
        for f in (pingxi.BUNDLED_MODEL, model)
    )
    assert added == [*known, "𩸽", "𪚥"]


def test_two_processes_end_with_equal_weights(labelled, tmp_path):
    script = tmp_path / "both.py"
    script.write_text("""if True:
        import os, sys
        from safetensors.torch import save_file
        from pingxi.cli import main
        from pingxi.training.trainer import RecipeTrainer

        evaluate = RecipeTrainer.evaluate

        def keep_weights(trainer, *arguments, **options):
            # Before the best checkpoint is loaded, which would make any two processes agree.
            save_file(trainer.recipe.model.state_dict(), f"rank{os.environ['RANK']}.safetensors")
            return evaluate(trainer, *arguments, **options)

        RecipeTrainer.evaluate = keep_weights
        raise SystemExit(main(["train", *sys.argv[1:]]))
    """)
    launch = (
        "-m torch.distributed.run --nproc_per_node 2 --rdzv-backend c10d --local-addr 127.0.0.1"
    )
    command = [sys.executable, *launch.split(), "--rdzv-endpoint", "127.0.0.1:0", script]
    options = ["--train", labelled, "--max-steps", "8", *QUICK, "--set=base_share=0", "-o", "model"]
    loopback = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    done = subprocess.run(
        [*command, *options], cwd=tmp_path, env=loopback, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert done.stdout.count("Saved model") == 1
    names = "rank0.safetensors", "rank1.safetensors", "model/model.safetensors"
    first, second, saved = (load_file(tmp_path / name) for name in names)
    torch.testing.assert_close(first, second, atol=0, rtol=0)
    torch.testing.assert_close(first, saved, atol=0, rtol=0)
    base = load_file(pingxi.BUNDLED_MODEL / "model.safetensors")
    assert not torch.equal(base["spans.first.weight"], saved["spans.first.weight"])


def test_distilling_resumes_without_labelling_again(labelled, run, monkeypatch, tmp_path):
    texts = save_table(
        tmp_path / "raw.csv", [["评论"], *([r["text"]] for r in invented_records(200, 3))]
    )
    teachers = "--teacher", pingxi.BUNDLED_MODEL, "--teacher", pingxi.BUNDLED_MODEL
    quick = "--base", "small", "--max-steps", 80, "--set=masked_share=0", *QUICK
    command = "distill", texts, "--column=评论", *teachers, *quick, "-o", tmp_path / "student"
    with monkeypatch.context() as patch:
        patch.setattr(distillation, "train", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        assert run(*command)[0] == 130
    with monkeypatch.context() as patch:
        patch.setattr("pingxi.inference.onnx_backend.OnnxBackend.__call__", None)
        assert run(*command)[0] == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["raw.csv", "student"]
    assert words(pingxi.load(tmp_path / "student").extract("屏幕很好，")) == [
        ("屏幕", "很好", "positive")
    ]


def test_teachers_are_averaged():
    shared, lone = span_of("很好太贵", 0, 2), span_of("很好太贵", 2, 4)
    one = [
        opinion_of(None, shared, "neutral", None, 0.3),
        opinion_of(None, lone, "negative", "price", 0.3),
    ]
    other = [opinion_of(None, shared, "positive", "overall", 0.9)]
    assert distillation.average([one, other]) == [
        opinion_of(None, shared, "positive", "overall", 0.6)
    ]


def test_each_fold_is_scored_by_a_model_that_never_saw_it(labelled, run, refusal, tmp_path):
    command = "train", "--recipe", "aspect-lexicon", "--train", labelled, "-o", tmp_path
    status, output, _ = run(*command, "--folds", 3)
    record = json.loads((tmp_path / "folds.json").read_bytes())
    assert status == 0
    assert f"F1 {record['mean_f1']:.2f}" in output
    assert sum(fold["reviews"] for fold in record["folds"]) == 160
    for number, fold in enumerate(record["folds"], 1):
        seen = json.loads((tmp_path / f"fold-{number}/training.json").read_bytes())["data"]
        assert seen["train"][0]["reviews"] + seen["dev"]["reviews"] + fold["reviews"] == 160
    assert "another run" in refusal(*command, "--folds", 4)


def test_calibration_finds_the_true_chance():
    rng, records = random.Random(0), invented_records(3000)
    found = [[o | {"score": rng.uniform(0.2, 0.99)} for o in r["opinions"]] for r in records]
    for record, opinions in zip(records, found, strict=True):
        record["opinions"] = [
            o for o in opinions if rng.random() < calibrated(o["score"], (0.6, -0.5))
        ]
    assert fit_calibration(found, from_records("dev", records)) == pytest.approx(
        [0.6, -0.5], abs=0.08
    )


@given(strategies.integers(0, 10_000))
def test_joining_keeps_labels_on_their_words(seed):
    records = invented_records(3, seed)
    joined = join(records, random.Random(seed))
    assert_offsets(joined["text"], joined["opinions"])
    assert words(joined["opinions"]) == [
        word for record in records for word in words(record["opinions"])
    ]


def test_targets_swap_within_a_category_unless_their_adjective_is_relative():
    ids = torch.tensor([[0, 10 + row, 99 if row == 0 else 50] for row in range(30)])
    labels = torch.tensor([[[1, 1, 2, 2, 0, row % 2, 0]] for row in range(30)])
    torch.manual_seed(0)
    swapped = swap_targets(ids, labels, 1.0, {99})
    assert torch.equal(swapped[0], ids[0])
    assert torch.equal(swapped[:, [0, 2]], ids[:, [0, 2]])
    assert torch.equal(swapped[:, 1] % 2, ids[:, 1] % 2)
    assert (swapped != ids).sum() > 20


def test_a_swapped_target_loses_its_point():
    labels = torch.tensor([[[1, 2, 3, 3, 0, 0, 7], [0, 0, 4, 4, 0, 0, 8], [5, 5, 6, 6, 0, 0, 9]]])
    changed = torch.tensor([[0, 0, 1, 0, 0, 0, 0]]).bool()
    assert without_stale_points(labels, changed)[0, :, -1].tolist() == [-1, 8, 9]


def test_a_second_run_to_one_folder_is_refused(labelled, refusal, tmp_path):
    with FileLock(tmp_path / "model.lock"):
        assert "another run" in refusal("train", "--train", labelled, "-o", tmp_path / "model")


def test_teachers_labels_can_be_saved_for_later_students(run, tmp_path):
    texts = ["屏幕很清晰", "吃铅偏得离谱，走漂也很邪门"]
    source = write_records(tmp_path / "raw.jsonl", [{"text": text} for text in texts])
    output = tmp_path / "taught.jsonl"
    assert run("distill", source, "--teacher", pingxi.BUNDLED_MODEL, "-o", output)[0] == 0
    taught = load_labelled(output)
    assert taught.texts == texts
    assert words(taught.opinions[0]) == [("屏幕", "很清晰", "positive")]
    assert all(o["score"] and o["point"] is not None for own in taught.opinions for o in own)


@pytest.mark.parametrize("option", ["--train", "--dev"])
def test_teachers_are_not_asked_about_labelled_reviews(labelled, run, tmp_path, option):
    source = write_records(tmp_path / "raw.jsonl", [*invented_records(160), {"text": "刚收到"}])
    output = tmp_path / "taught.jsonl"
    run("distill", source, "--teacher", pingxi.BUNDLED_MODEL, option, labelled, "-o", output)
    assert load_labelled(output).texts == ["刚收到"]
