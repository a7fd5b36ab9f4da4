import json
import random
import re
import runpy
import statistics
from concurrent.futures import ThreadPoolExecutor

import pytest
import saved
from hypothesis import given
from support import ROOT, assert_offsets, invented_records, python, reviews, words

import pingxi
from pingxi.files.digests import file_digest
from pingxi.inference.extractor import once_each
from pingxi.inference.model_folders import ONNX_FILE, WEIGHTS_FILE

CASES = [
    json.loads(line)
    for line in (ROOT / "tests/inference/odd-reviews.jsonl").read_bytes().splitlines()
]
VARIED = (ROOT / "src/pingxi/export/calibration.txt").read_text(encoding="utf-8").splitlines()


def test_a_review_gives_whole_opinions():
    good, bad = pingxi.extract("电池很给力，但像素太低")
    assert words([good]) == [("电池", "很给力", "positive")]
    assert 0.5 < bad.pop("score") <= 1
    assert bad == {
        "target": {"text": "像素", "start": 7, "end": 9},
        "expression": {"text": "太低", "start": 9, "end": 11},
        "polarity": "negative",
        "category": "function",
        "point": "拍照/模糊",
    }


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_odd_reviews(case):
    opinions = pingxi.extract(case["text"])
    assert_offsets(case["text"], opinions)
    unmatched = {
        (o["target"]["start"], o["target"]["text"], o["polarity"]) for o in opinions if o["target"]
    }
    for word, polarity in case["expect"]:
        matches = sorted(found for found in unmatched if word in found[1] and polarity == found[2])
        assert matches, words(opinions)
        unmatched -= {found for found in unmatched if found[0] == matches[0][0]}
    assert bool(opinions) == bool(case["expect"])


@given(reviews)
def test_offsets_hold_for_any_unicode(text):
    assert_offsets(text, pingxi.extract(text))


def test_a_result_does_not_depend_on_its_batch():
    texts = [
        *VARIED,
        *(case["text"] for case in CASES),
        *("".join(VARIED[i:][:9]) for i in range(40)),
    ]
    alone = [pingxi.extract(text) for text in texts]
    assert sum(map(len, alone)) > len(texts)
    order = random.Random(0).choices(range(len(texts)), k=10_000)
    assert pingxi.extract(texts[i] for i in order) == [alone[i] for i in order]


def test_threads_can_share_the_model():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(pingxi.extract, VARIED)) == pingxi.extract(VARIED)


@pytest.mark.parametrize("mark", ["。", "，", " ", ""])
def test_a_long_review_is_read_whole_and_once(mark):
    unit = f"周一下的单{mark}屏幕很清晰{mark}周三拆的箱{mark}"
    opinions = [o for o in pingxi.extract(unit * 300) if o["expression"]["text"] == "很清晰"]
    assert [o["target"]["start"] for o in opinions] == [
        index * len(unit) + unit.index("屏幕") for index in range(300)
    ]


def test_a_repeated_review_is_computed_once_and_shares_nothing():
    asked = []
    backend = once_each(lambda texts: asked.extend(texts) or pingxi.extract(texts))
    first, _, again = backend(["屏幕很清晰", "太贵", "屏幕很清晰"])
    assert asked == ["屏幕很清晰", "太贵"]
    assert first == again
    assert first[0]["target"] is not again[0]["target"]


def test_a_threshold_of_nothing_is_honoured():
    text = "电池很给力，周三到的，盒子是蓝色的"
    assert len(pingxi.load(threshold=0).extract(text)) > len(pingxi.extract(text))


def test_lists_keep_their_shape():
    assert pingxi.extract([]) == []
    assert pingxi.extract(["", " \n"]) == [[], []]
    with pytest.raises(TypeError, match="review 1 is bytes"):
        pingxi.extract(["好", b"x"])


def test_extracting_imports_no_heavy_library():
    code = "import sys, pingxi.cli; pingxi.extract('很好'); print(*sys.modules)"
    assert not {"torch", "transformers", "datasets", "huggingface_hub"} & set(python(code).split())


def test_the_folder_is_small_and_current():
    folder = pingxi.BUNDLED_MODEL
    assert (
        sum(path.stat().st_size for path in folder.rglob("*") if path.suffix != ".pyc")
        <= 25_000_000
    )
    assert file_digest(folder / WEIGHTS_FILE).encode() in (folder / ONNX_FILE).read_bytes()
    assert (folder / "modeling_opinion.py").exists()


def test_it_keeps_its_published_behaviour():
    suite = runpy.run_path(str(ROOT / "benchmarks/behaviour.py"))["outcomes"](pingxi.load())
    card = (pingxi.BUNDLED_MODEL / "README.md").read_text(encoding="utf-8")
    for kind, passed in suite.items():
        published, total = map(int, re.search(rf"\| {kind} \| (\d+) of (\d+)", card).groups())
        assert total == len(passed)
        assert sum(passed.values()) == pytest.approx(published, abs=1)  # CPUs round differently
    assert statistics.fmean(suite["negation"].values()) >= 0.95
    for kind in (
        "default text or filler",
        "target-dependent adjective",
        "absent fault",
        "fault of another",
        "slang",
        "spaced text",
    ):
        assert statistics.fmean(suite[kind].values()) >= 0.9, kind


def test_onnx_agrees_with_torch():
    texts = [record["text"] for record in invented_records(200, seed=1)]
    fast, exact = pingxi.extract(texts), pingxi.load(runtime="torch").extract(texts)
    assert sum(words(one) == words(other) for one, other in zip(fast, exact, strict=True)) >= 194


@pytest.mark.usefixtures("corpora")
@pytest.mark.parametrize("data", ["wide:test", "everyday:test"])
def test_accuracy_is_as_published(run, data):
    scores = {}
    for runtime in ("onnx", "torch"):
        _, output, _ = run("evaluate", "--data", data, "--runtime", runtime, "--json")
        scores[runtime] = json.loads(output)["scores"]
    tests = saved.load("models/opinion-wide")["runs"][0]["tests"]
    (published,) = (test["scores"] for test in tests if test["data"] == f"{data} in int8")
    for level, score in published.items():
        assert scores["onnx"][level]["f1"] == pytest.approx(score["f1"], abs=0.3)
    assert scores["onnx"]["triplet"]["f1"] >= 71
    assert scores["onnx"]["triplet"]["f1"] == pytest.approx(
        scores["torch"]["triplet"]["f1"], abs=0.5
    )


@pytest.mark.parametrize(
    "typed",
    [
        " ".join,
        lambda text: f"<p>{text.replace('，', '，<br/>')}&zwnj;</p>",
        lambda text: "".join(f"&#{ord(character)};" for character in text),
    ],
)
def test_markup_and_spacing_change_only_the_offsets(typed):
    def without_spans(opinions):
        return [o | {"target": bool(o["target"]), "expression": None} for o in opinions]

    for text in VARIED[:60]:
        found = pingxi.extract(typed(text))
        assert_offsets(typed(text), found)
        assert without_spans(found) == without_spans(pingxi.extract(text))


def test_a_point_never_contradicts_its_polarity():
    points = json.loads((pingxi.BUNDLED_MODEL / "config.json").read_bytes())["points"]
    opinions = [opinion for own in pingxi.extract(VARIED) for opinion in own if opinion["point"]]
    assert len(opinions) > len(VARIED)
    assert all(opinion["point"] in points[opinion["polarity"]] for opinion in opinions)
    (cold,) = pingxi.extract("面都凉了")
    assert (cold["point"], cold["polarity"]) == ("饭菜/凉", "negative")
