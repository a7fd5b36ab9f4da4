import pytest

from pingxi import metrics
from pingxi.data_scripts.placing import occurrences
from pingxi.modeling.records import opinion_of, span_of

TEXT = "空调好，空调吵，不推荐"


def opinion(target, expression, polarity="positive", category="a"):
    spans = (span and span_of(TEXT, *span) for span in (target, expression))
    return opinion_of(*spans, polarity, category)


def counts(predictions, references, **options):
    scores = metrics.load("opinions").compute(
        predictions=predictions, references=references, **options
    )
    return {level: (s["correct"], s["predicted"], s["gold"]) for level, s in scores.items()}


def test_each_level_is_stricter():
    gold = [opinion((0, 2), (2, 3)), opinion((4, 6), (6, 7)), opinion(None, (8, 11))]
    found = [
        opinion((0, 2), (2, 3), category="b"),
        opinion((0, 2), (6, 7)),
        opinion(None, (8, 11), "negative"),
    ]
    assert counts([[], found], [[], gold]) == {
        "target": (1, 1, 2),
        "expression": (3, 3, 3),
        "pair": (2, 3, 3),
        "triplet": (1, 3, 3),
        "triplet_category": (0, 3, 3),
    }
    assert counts([found], [gold], match="text")["pair"] == (3, 3, 3)


def test_an_unplaced_label_is_a_miss():
    gold = [opinion_of(*occurrences(TEXT, word)[:1]) for word in ("空调", "冰箱")]
    scores = metrics.load("opinions").compute(
        predictions=[gold[:1]], references=[gold], match="text"
    )
    assert list(scores) == ["target"]
    assert (scores["target"]["precision"], scores["target"]["recall"]) == (100, 50)
    assert scores["target"]["f1"] == pytest.approx(200 / 3)


def test_wang_and_chens_scoring_is_more_lenient():
    text = "西湖" + "美" * 12
    answers = [[opinion_of(span_of(text, 0, end))] for end in (2, 2, 4, 13, 1)] + [[]]
    scores = metrics.load("single_target").compute(predictions=answers, references=[answers[0]] * 6)
    assert scores == pytest.approx(
        {"exact_match": 100 / 3, "paper_precision": 200 / 3, "paper_recall": 40, "paper_f1": 50}
    )


def test_tags_are_scored_by_seqeval():
    scores = metrics.load("seqeval_tags").compute(
        predictions=[["B-target-1", "O", "B-expression-1"]],
        references=[["B-target-1", "I-target-1", "B-expression-1"]],
    )
    assert {label: row["f1"] for label, row in scores.items()} == {
        "target-1": 0,
        "expression-1": 100,
        "overall": 50,
    }
