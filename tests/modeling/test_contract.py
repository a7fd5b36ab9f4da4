"""What every recipe promises. A new recipe is picked up here by itself."""

import ast
import json
import os
import shutil
import subprocess
import sys

import pytest
import torch
from huggingface_hub import ModelCard
from hypothesis import given, settings
from pyarrow import parquet
from support import (
    assert_offsets,
    assert_same,
    invented_records,
    python,
    read_csv,
    reviews,
    write_records,
)
from transformers import AutoModel, AutoTokenizer, pipeline

import pingxi
from pingxi.cli import main
from pingxi.evaluation.scoring import evaluate, headline
from pingxi.inference.torch_backend import load_model, predict
from pingxi.labelled import load_labelled
from pingxi.training.recipes import find_recipe, recipe_names

VARIANTS = {name: [name] for name in recipe_names()} | {
    "opinion-small": ["opinion", "--base", "small"],
    "boundary-plain": ["boundary", "--set", "bigru=false"],
    "biregu-encoder": ["biregu", "--base", "{bert}", "--set=regu=false", "--set=attention=false"],
    "og-att-bilstm": ["og-att", "--set=ordered_neurons=false", "--set=gcn=false"],
    "char-crf-switched": [
        "char-crf",
        *(f"--set={name}=false" for name in ("position_vectors", "pos_vectors", "crf")),
        *(f"--set={name}=true" for name in ("position_pos_lstm", "dictionary")),
    ],
}
NEURAL = "--max-steps 60 --set learning_rate=3e-3 --set batch_tokens=128 --set evaluations=1"
QUICK = {"aspect-lexicon": "--set seeds={seeds}", "biregu": f"{NEURAL} --set hidden_width=24"}
TEXTS = [record["text"] for record in invented_records(8, seed=5)]
TEXTS += ["", "😀 ＯＫ[SEP]电池很好", "给家里买的。" * 126 + "物流太差。"]


@pytest.fixture(scope="module")
def folders(tmp_path_factory, labelled, tiny_bert):
    trained, seeds = {}, tmp_path_factory.mktemp("seeds") / "seeds.txt"
    seeds.write_text("function: 电池 屏幕\nservice: 客服\ndelivery: 物流\n", encoding="utf-8")
    for variant, (recipe, *options) in VARIANTS.items():
        trained[variant] = tmp_path_factory.mktemp(variant)
        base = ["--base", str(tiny_bert)] if find_recipe(recipe).default_base else []
        options = [option.format(bert=tiny_bert) for option in options]
        quick = QUICK.get(recipe, NEURAL).format(seeds=seeds)
        data = ["--train", str(labelled), "-o", str(trained[variant])]
        assert main(["train", "--recipe", recipe, *base, *options, *quick.split(), *data]) == 0
    return trained


@pytest.fixture(params=VARIANTS, scope="module")
def folder(request, folders):
    return folders[request.param]


@pytest.fixture(scope="module")
def extractor(folder):
    return pingxi.load(folder, runtime="torch")


@pytest.fixture(scope="module")
def expected(extractor):
    results = extractor.extract(TEXTS)
    assert all(results[:8])
    return results


@pytest.fixture(scope="module")
def without_pingxi(folders, tmp_path_factory):
    """Each folder's results through Transformers alone, before and after saving it again."""
    code = """if True:
        import json, sys
        sys.modules["pingxi"] = None
        from transformers import AutoModel, pipeline
        texts, scratch, results = json.loads(sys.argv[1]), sys.argv[2], {}
        for index, folder in enumerate(sys.argv[3:]):
            AutoModel.from_pretrained(folder, trust_remote_code=True)
            first = pipeline(model=folder, trust_remote_code=True)
            copy = f"{scratch}/copy{index}"
            if first.model.is_remote_code():
                first.model.save_pretrained(copy)
                first.tokenizer.save_pretrained(copy)
            else:
                first.save_pretrained(copy)
            second = pipeline(model=copy, trust_remote_code=True)
            results[folder] = first(texts), second(texts), [first(texts[0])], copy
        print(json.dumps(results))
    """
    return json.loads(
        python(code, json.dumps(TEXTS), tmp_path_factory.mktemp("x"), *folders.values())
    )


def test_it_works_without_pingxi(folder, expected, without_pingxi):
    first, resaved, single, copy = without_pingxi[str(folder)]
    assert_same(first, expected)
    assert_same(resaved, expected)
    assert_same(single, expected[:1])
    assert_same(pingxi.load(copy).extract(TEXTS), expected)


@pytest.fixture(scope="module")
def on_the_oldest_transformers(folders, tmp_path_factory):
    target = tmp_path_factory.mktemp("oldest")
    oldest = ["transformers==4.57.1", "huggingface-hub<1", "tokenizers==0.22.1"]
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "--retries=0"]
    if subprocess.run([*pip, "--target", target, *oldest], capture_output=True).returncode:
        pytest.skip("needs to download an older Transformers, and pip cannot")
    code = """if True:
        import json, sys
        sys.modules["pingxi"] = None
        import transformers
        assert transformers.__version__ == "4.57.1"
        load = lambda folder: transformers.pipeline(model=folder, trust_remote_code=True)
        pipes = {folder: load(folder) for folder in sys.argv[2:]}
        print(json.dumps({own: pipe(json.loads(sys.argv[1])) for own, pipe in pipes.items()}))
    """
    environment = os.environ | {"PYTHONPATH": str(target), "HF_HOME": str(target / "home")}
    return json.loads(python(code, json.dumps(TEXTS), *folders.values(), env=environment))


def test_it_works_on_the_oldest_transformers(folder, expected, on_the_oldest_transformers):
    assert_same(on_the_oldest_transformers[str(folder)], expected)


def test_it_runs_in_half_precision(folder):
    model, tokenizer = load_model(folder)
    halved = type(model).from_pretrained(folder, dtype="bfloat16")
    assert {parameter.dtype for parameter in halved.parameters()} == {torch.bfloat16}
    assert [*map(bool, predict(halved, tokenizer, TEXTS[:8]))] == [True] * 8


def test_its_input_embeddings_are_those_of_its_tokens(folder, extractor):
    if extractor.field != "aspects":
        model, tokenizer = load_model(folder)
        # char-crf may have two rows for each character.
        assert model.get_input_embeddings().num_embeddings in (len(tokenizer), 2 * len(tokenizer))


def test_only_the_levels_that_it_gives_are_scored(folder, labelled, extractor):
    scores = evaluate(extractor, load_labelled(str(labelled), field=extractor.field))["scores"]
    assert ("triplet" in scores) == ("polarity" in extractor.opinion_parts)


def test_with_pingxi_no_flag_is_needed(folder, expected):
    model = AutoModel.from_pretrained(folder)
    assert not type(model).__module__.startswith("transformers_modules")
    tokenizer = AutoTokenizer.from_pretrained(folder)
    if hasattr(model, "extract"):
        assert_same(model.extract(TEXTS, tokenizer), expected)
        assert_same(pipeline("pingxi", model=str(folder))(TEXTS), expected)


def test_reloading_gives_what_training_scored(folder, labelled, extractor):
    training = json.loads((folder / "training.json").read_bytes())
    result = evaluate(
        extractor, load_labelled(str(labelled), field=extractor.field).hold_out_dev()[1]
    )
    assert result == training["dev"]
    assert headline(result, find_recipe(training["recipe"]).levels)[1] == training["dev_f1"] > 60


def test_alone_or_together(extractor, expected):
    assert_same([extractor.extract(text) for text in TEXTS], expected)


def test_padding_changes_nothing(folder):
    model, tokenizer = load_model(folder)
    alone = model(**tokenizer(["电池很好"], return_tensors="pt"))
    padded = model(**tokenizer(["电池很好", TEXTS[-1][:40]], padding=True, return_tensors="pt"))
    for name, values in alone.items():
        same_place = padded[name][tuple(map(slice, values.shape))]
        torch.testing.assert_close(same_place.sigmoid(), values.sigmoid(), atol=1e-4, rtol=0)


def test_a_long_review_is_read_to_its_end(extractor, expected):
    if extractor.field == "sentiment":
        endings = [TEXTS[-1] + ending * 900 for ending in ("物流太差。", "物流很好。")]
        assert [answer["label"] for answer in extractor.extract(endings)] == [
            "negative",
            "positive",
        ]
    elif extractor.field == "aspects":
        assert expected[-1] == ["delivery"]
    else:
        assert "物流" in [
            opinion["target"]["text"] for opinion in expected[-1] if opinion["target"]
        ]


@settings(max_examples=12)
@given(text=reviews)
def test_any_unicode_is_answered(extractor, text):
    answer = extractor.extract(text)
    if extractor.field == "opinions":
        assert_offsets(text, answer)
    elif extractor.field == "aspects":
        assert set(answer) <= set(extractor.labels)
    else:
        assert answer is None or 0.5 <= answer["score"] <= 1


def test_the_commands_take_it(folder, extractor, expected, extract, run, labelled, tmp_path):
    source = write_records(tmp_path / "in.jsonl", [{"text": text} for text in TEXTS])
    model = "--model", folder, "--runtime", "torch"
    assert_same([record[extractor.field] for record in extract(source, *model)], expected)
    assert run("extract", source, *model, "-o", tmp_path / "out.parquet")[0] == 0
    assert_same(parquet.read_table(tmp_path / "out.parquet")[extractor.field].to_pylist(), expected)
    assert run("extract", source, *model, "-o", tmp_path / "out.csv")[0] == 0
    assert {row["text"] for row in read_csv(tmp_path / "out.csv")} == set(TEXTS)
    status, output, _ = run("evaluate", "--data", labelled, *model, "--json")
    assert status == 0
    assert next(iter(json.loads(output)["scores"].values()))["precision"] > 80


def test_the_folder_holds_no_pickle_and_no_local_path(folder, tmp_path_factory):
    texts = {".json", ".py", ".txt", ".md", ".csv", ""}
    assert {path.suffix for path in folder.iterdir()} <= {*texts, ".safetensors"}
    for path in folder.rglob("*.*"):
        assert bytes(tmp_path_factory.getbasetemp()) not in path.read_bytes(), path


@pytest.fixture(scope="module")
def from_the_hub(folders, hub):
    """Each recipe's results once it is pushed, by each way of loading it, and its card's output."""
    pushed = {f"team/{name}": str(folders[name]) for name in (*recipe_names(), "opinion-small")}
    push = """if True:
        import json, sys
        from pingxi.cli import main
        for name, folder in json.loads(sys.argv[1]).items():
            assert main(["push", name, "--model", folder]) == 0
    """
    python(push, json.dumps(pushed), env=hub.environment)
    load = """if True:
        import contextlib, io, json, runpy, sys
        texts, cards, results = json.loads(sys.argv[1]), json.loads(sys.argv[2]), {}
        sys.modules["pingxi"] = None
        from huggingface_hub import snapshot_download
        from transformers import AutoModel, AutoTokenizer, pipeline
        for name in cards:
            found = results[name] = {}
            found["pipeline"] = pipeline(model=name, trust_remote_code=True)(texts)
            model = AutoModel.from_pretrained(name, trust_remote_code=True)
            if hasattr(model, "extract"):
                tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=True)
                found["AutoModel"] = model.extract(texts, tokenizer)
            folder = snapshot_download(name)
            handler = runpy.run_path(f"{folder}/handler.py")["EndpointHandler"](folder)
            found["handler"] = handler({"inputs": texts})
        del sys.modules["pingxi"]
        import pingxi
        for name, blocks in cards.items():
            results[name]["load"] = pingxi.load(name, runtime="torch").extract(texts)
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                for block in blocks:
                    runpy.run_path(block)
            results[name]["card"] = printed.getvalue().splitlines()
        print(json.dumps(results))
    """
    cards = {name: hub.snippet_files(name) for name in pushed}
    return json.loads(python(load, json.dumps(TEXTS), json.dumps(cards), env=hub.environment))


@pytest.mark.parametrize("variant", [*recipe_names(), "opinion-small"])
def test_a_pushed_model_gives_the_same_by_every_route(variant, folders, hub, from_the_hub):
    routes = dict(from_the_hub[f"team/{variant}"])
    printed = routes.pop("card")
    local = pingxi.load(folders[variant], runtime="torch")
    assert len(routes) == (3 if variant == "token-tagger" else 4)
    if variant == "opinion-small":
        exported = pingxi.load(folders[variant], runtime="onnx")
        assert_same(routes.pop("handler"), exported.extract(TEXTS))
    for results in routes.values():
        assert_same(results, local.extract(TEXTS))

    repository = hub.repositories["models", f"team/{variant}"]
    assert (repository.private, repository.commits) == (True, 1)
    assert {"handler.py", "requirements.txt", "model.safetensors"} <= set(repository.files)
    assert ("onnx/model_int8.onnx" in repository.files) == (variant == "opinion-small")
    for content in repository.files.values():
        assert not any(record["text"].encode() in content for record in invented_records(160))

    card = ModelCard(repository.files["README.md"].decode())
    training = json.loads(repository.files["training.json"])
    example = training["examples"][0]
    assert len(printed) == 2
    assert_same(ast.literal_eval(printed[0]), example[local.field])
    assert card.data.widget[0]["text"] == example["text"]
    assert f"Dev F1 is {training['dev_f1']:.1f}" in card.text


def test_missing_weights_are_initialised_by_transformers_and_refused_by_us(folder, tmp_path):
    from safetensors.torch import save_file

    copy = shutil.copytree(folder, tmp_path / "copy")
    save_file({}, copy / "model.safetensors", metadata={"format": "pt"})
    torch.use_deterministic_algorithms(True)  # which fills uninitialised memory with NaN
    try:
        model = AutoModel.from_pretrained(copy)
    finally:
        torch.use_deterministic_algorithms(False)
    assert [name for name, weight in model.named_parameters() if weight.isnan().any()] == []
    with pytest.raises(pingxi.PingxiError, match="its weights lack"):
        load_model(copy)


@pytest.mark.parametrize("variant", ["og-att", "aspect-lexicon"])
def test_a_text_classification_widget_has_labels_with_scores(variant, folders):
    card = ModelCard.load(folders[variant] / "README.md").data
    assert card.pipeline_tag == "text-classification"
    shown = [one for example in card.widget for one in example["output"]]
    assert {(type(one["label"]), type(one["score"])) for one in shown} == {(str, float)}


@pytest.mark.parametrize(
    ("variant", "said", "unsaid"),
    [
        ("biregu-encoder", "a BiLSTM, a second BiLSTM and a CRF", "attention"),
        ("og-att-bilstm", "A BiLSTM reads the words", "ON-LSTM"),
        ("boundary-plain", "leaves out the paper's recurrent layer", "GRU is"),
        ("char-crf-switched", "a BiLSTM and a softmax", "a CRF"),
        ("char-crf", "these parts: target, expression, polarity.", "dictionary is"),
    ],
)
def test_a_card_describes_the_model_that_was_trained(variant, said, unsaid, folders):
    card = ModelCard.load(folders[variant] / "README.md").text
    prose = " ".join(line for line in card.splitlines() if not line.startswith("|"))
    assert said in prose
    assert unsaid not in prose


def test_a_char_crf_that_learned_polarity_gives_a_report(folders):
    summary = pingxi.summarize(["电池太差。", "屏幕很好。"], model=pingxi.load(folders["char-crf"]))
    assert [len(summary["all"][side]) for side in ("complaints", "praise")] == [1, 1]


def test_a_token_tagger_needs_no_custom_code(folders):
    stock = pipeline(
        "token-classification", str(folders["token-tagger"]), aggregation_strategy="simple"
    )
    assert [
        (found["entity_group"], found["start"], found["end"]) for found in stock("电池太差。")
    ] == [
        ("target-1", 0, 2),
        ("expression-1-negative", 2, 4),
    ]


@pytest.mark.parametrize("variant", ["opinion-small", "opinion", "boundary", "boundary-plain"])
def test_an_export_answers_as_torch_does_whatever_its_batch(variant, folders, run, tmp_path):
    folder = shutil.copytree(folders[variant], tmp_path / "model")
    texts = [
        text for text in TEXTS[:8] if variant[0] == "o" or text.count("，") + text.count("。") == 1
    ]
    texts += ["屏幕很好，", "昨天到的，客服太差。"]
    before = pingxi.load(folder, runtime="torch").extract(texts)
    assert run("export", "--model", folder)[0] == 0
    fast = pingxi.load(folder)
    assert fast.runtime == "onnx"
    assert [list(map(_unscored, row)) for row in fast.extract(texts)] == [
        list(map(_unscored, row)) for row in before
    ]
    alike = [record["text"][::-1][:8].ljust(8, "好") for record in invented_records(40)]
    assert fast.extract(alike) == [fast.extract(text) for text in alike]


def test_other_families_are_not_exported(folders, refusal):
    assert "cannot be exported" in refusal("export", "--model", folders["char-crf"])


def _unscored(opinion):
    return opinion | {"score": None}


@pytest.mark.parametrize(
    "imports",
    [
        "pingxi, transformers",
        "transformers, pingxi",
        "pingxi.modeling.base, transformers",
        "pingxi.modeling.modeling_opinion, transformers",
    ],
)
def test_the_import_order_does_not_matter(imports):
    model = "transformers.AutoModel.from_pretrained(pingxi.BUNDLED_MODEL)"
    printed = python(f"import {imports}; print(type({model}).__module__)")
    assert printed.strip() == "pingxi.modeling.modeling_opinion"


def test_transformers_still_imports_without_torch():
    code = "import sys; sys.modules['torch'] = None; import pingxi, transformers; print('fine')"
    assert python(code).strip() == "fine"
