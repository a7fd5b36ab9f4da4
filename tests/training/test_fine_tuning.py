"""Fine-tuning extends the model, keeps what it knew, and tells the truth about itself."""

import json

import pandas
import pytest
from huggingface_hub import ModelCard
from support import invented_records, write_records

import pingxi
from pingxi.labelled import from_records
from pingxi.modeling.records import opinion_of, span_of
from pingxi.training import assessment
from pingxi.training.rehearsal import Rehearsal
from pingxi.training.schemes import choose_categories, choose_points

KNOWN = ["price", "service"]
KNOWN_POINTS = {"positive": ["配送/快"], "negative": ["配送/慢"]}
SPAN = span_of("好", 0, 1)


def records(*labels):
    opinions = [opinion_of(None, SPAN, *label[:2], None, *label[2:]) for label in labels]
    return from_records("labels", [{"text": "好", "opinions": opinions}]).records


@pytest.mark.parametrize(
    ("labels", "choice", "names"),
    [
        ([None] * 10, "auto", KNOWN),
        (["price"] * 10, "auto", KNOWN),
        (["头皮", *[None] * 9], "auto", [*KNOWN, "头皮"]),
        (["头皮"] * 6 + ["price"] * 4, "auto", [*KNOWN, "头皮"]),
        (["头皮"] * 5 + ["香味"] * 5, "auto", ["头皮", "香味"]),
        (["头皮"] * 10, "extend", [*KNOWN, "头皮"]),
        (["price"] * 10, "replace", ["price"]),
    ],
)
def test_categories_extend_the_bases_unless_they_are_a_whole_scheme(labels, choice, names):
    train = records(*(("positive", label) for label in labels))
    assert choose_categories(train, KNOWN, choice).names == names


def test_a_stale_or_rare_point_is_not_learned():
    points = ["配送/快"] * 3 + ["鱼线/切线"] * 2 + ["浮漂/歪"]
    train = records(*(("negative", None, point) for point in points))
    scheme = choose_points(train, KNOWN_POINTS, "auto", 2)
    assert scheme.names == {
        "positive": ["配送/快"],
        "neutral": [],
        "negative": ["配送/慢", "鱼线/切线"],
    }
    assert (scheme.added, scheme.too_rare) == (["鱼线/切线"], ["浮漂/歪"])


def test_a_few_names_of_ones_own_are_learned_and_the_rest_is_kept(tmp_path, caplog):
    rows = []
    for number, record in enumerate(invented_records(80)):
        text = f"第{number}单，{record['text']}鱼线老切线"
        rows.append((text, "鱼线", "老切线", "negative", "线组", "鱼线/切线"))
        for opinion in record["opinions"]:
            spans = opinion["target"]["text"], opinion["expression"]["text"]
            rows.append((text, *spans, opinion["polarity"], None, None))
    columns = ["review", "target", "expression", "polarity", "category", "point"]
    frame = pandas.DataFrame(rows, columns=columns)
    model = pingxi.train(frame, tmp_path / "model", max_steps=100, batch_tokens=256)

    assert set(model.labels) == {*pingxi.load().labels, "线组"}
    found = model.extract("位置很好，电池太差，鱼线老切线")
    assert [opinion["category"] for opinion in found] == ["location", "function", "线组"]
    assert found[2]["point"] == "鱼线/切线"
    assert model.threshold == pingxi.load().threshold
    training = json.loads((tmp_path / "model/training.json").read_bytes())
    assert training["kept"]["f1"]["triplet_category"] > 80
    assert "The base's categories are all kept, and the labels added 1." in caplog.text


def test_uncorrected_labels_give_no_published_score(run, tmp_path):
    texts = [f"第{n}单，{record['text']}" for n, record in enumerate(invented_records(60))]
    pairs = zip(texts, pingxi.extract(texts), strict=True)
    data = write_records(tmp_path / "a.jsonl", [{"text": t, "opinions": o} for t, o in pairs])
    _, output, _ = run("train", "--train", data, "--max-steps", 2, "-o", tmp_path / "model")
    card = ModelCard.load(tmp_path / "model/README.md")
    for said in (output, card.text):
        assert "mostly the base model's own answers" in said
        assert "too small" in said
    assert not card.data.eval_results


def test_an_interval_narrows_with_more_reviews():
    def width(size):
        label = [opinion_of(None, SPAN, "positive")]
        dev = from_records("dev", [{"text": "好", "opinions": label}] * size)
        found = assessment.intervals(dev, "triplet", [label, []] * (size // 2), [label] * size)
        assert found["f1"][0] < 200 / 3 < found["f1"][1]
        assert found["change"][1] < 0
        return found["f1"][1] - found["f1"][0]

    assert width(20) > 3 * width(400)


def test_a_model_that_learned_nothing_is_said_to_have():
    training = {"data": {"dev": {"reviews": 99}}, "dev": {}, "dev_f1": 0.0, "dev_f1_before": None}
    assert "learned next to nothing" in assessment.remarks(training)[-1]


def test_labels_to_another_convention_are_not_fought_by_rehearsal():
    rehearsal, labelled = Rehearsal(str(pingxi.BUNDLED_MODEL), (1, 0), (), 50), invented_records(40)
    assert rehearsal.suits(labelled)
    for record in labelled:
        for opinion in record["opinions"]:
            own = opinion["expression"]
            opinion["expression"] = span_of(record["text"], own["start"] + 1, own["end"])
    assert not rehearsal.suits(labelled)
