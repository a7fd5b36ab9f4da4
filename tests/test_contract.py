"""What every recipe promises. A new recipe is picked up here by itself."""

import json
import shutil

import pytest
import torch
from hypothesis import given, settings
from support import assert_offsets, assert_same, invented_records, python, reviews, write_records
from transformers import AutoModel, AutoTokenizer, pipeline

import pingxi
from pingxi.cli import main
from pingxi.recipes import find_recipe, recipe_names
from pingxi.torch_backend import load_model

VARIANTS = {name: [name] for name in recipe_names()} | {
    "opinion-small": ["opinion", "--base", "small"],
    "boundary-plain": ["boundary", "--set", "bigru=false"],
    "char-crf-switched": [
        "char-crf",
        *(f"--set={name}=false" for name in ("position_vectors", "pos_vectors", "crf")),
        *(f"--set={name}=true" for name in ("position_pos_lstm", "dictionary")),
    ],
}
TEXTS = [record["text"] for record in invented_records(8, seed=5)]
TEXTS += ["", "😀 ＯＫ[SEP]电池很好", "给家里买的。" * 126 + "物流太差。"]


@pytest.fixture(scope="module")
def folders(tmp_path_factory, labelled, tiny_bert):
    trained = {}
    for variant, (recipe, *options) in VARIANTS.items():
        trained[variant] = tmp_path_factory.mktemp(variant)
        base = ["--base", str(tiny_bert)] if find_recipe(recipe).default_base else []
        quick = "--max-steps 60 --set learning_rate=3e-3 --set batch_tokens=128 --set evaluations=1"
        data = ["--train", str(labelled), "-o", str(trained[variant])]
        assert main(["train", "--recipe", recipe, *base, *options, *quick.split(), *data]) == 0
    return trained


@pytest.fixture(params=VARIANTS, scope="module")
def folder(request, folders):
    return folders[request.param]


@pytest.fixture(scope="module")
def extractor(folder):
    return pingxi.load(folder)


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


def test_with_pingxi_no_flag_is_needed(folder, expected):
    model = AutoModel.from_pretrained(folder)
    assert not type(model).__module__.startswith("transformers_modules")
    tokenizer = AutoTokenizer.from_pretrained(folder)
    if hasattr(model, "extract"):
        assert_same(model.extract(TEXTS, tokenizer), expected)
        assert_same(pipeline("pingxi", model=str(folder))(TEXTS), expected)


def test_reloading_gives_what_training_scored(folder, labelled, extractor):
    from pingxi.evaluation import evaluate
    from pingxi.labelled import load_labelled

    training = json.loads((folder / "training.json").read_bytes())
    scores = evaluate(extractor, load_labelled(str(labelled)).hold_out_dev()[1])["scores"]
    assert scores[find_recipe(training["recipe"]).levels[-1]]["f1"] == training["dev_f1"] > 60


def test_alone_or_together(extractor, expected):
    assert_same([extractor.extract(text) for text in TEXTS], expected)


def test_padding_changes_nothing(folder):
    model, tokenizer = load_model(folder)
    alone = model(**tokenizer(["电池很好"], return_tensors="pt"))
    padded = model(**tokenizer(["电池很好", TEXTS[-1][:40]], padding=True, return_tensors="pt"))
    for name, values in alone.items():
        same_place = padded[name][tuple(map(slice, values.shape))]
        torch.testing.assert_close(same_place.sigmoid(), values.sigmoid(), atol=1e-4, rtol=0)


def test_a_long_review_is_read_to_its_end(expected):
    assert "物流" in [opinion["target"]["text"] for opinion in expected[-1] if opinion["target"]]


@settings(max_examples=12)
@given(text=reviews)
def test_offsets_hold_for_any_unicode(extractor, text):
    assert_offsets(text, extractor.extract(text))


def test_the_commands_take_it(folder, expected, extract, run, labelled, tmp_path):
    source = write_records(tmp_path / "in.jsonl", [{"text": text} for text in TEXTS])
    assert_same([record["opinions"] for record in extract(source, "--model", folder)], expected)
    status, output, _ = run("evaluate", "--data", labelled, "--model", folder, "--json")
    assert status == 0
    assert json.loads(output)["scores"]["target"]["precision"] > 80


def test_the_folder_holds_no_pickle_and_no_local_path(folder, tmp_path_factory):
    assert {path.suffix for path in folder.iterdir()} <= {".json", ".py", ".safetensors", ".txt"}
    for path in folder.glob("*.json"):
        assert str(tmp_path_factory.getbasetemp()) not in path.read_text(encoding="utf-8")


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
        pingxi.load(copy)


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


def test_export(folders, run, refusal, tmp_path):
    folder = shutil.copytree(folders["opinion-small"], tmp_path / "model")
    before = pingxi.load(folder).extract(TEXTS[:8])
    assert run("export", "--model", folder)[0] == 0
    after = pingxi.load(folder, runtime="onnx").extract(TEXTS[:8])
    assert [list(map(_unscored, row)) for row in after] == [
        list(map(_unscored, row)) for row in before
    ]
    assert "cannot be exported" in refusal("export", "--model", folders["boundary"])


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
