import numpy as np
import pytest
import torch

from pingxi.metrics.exact import exact_score
from pingxi.modeling.decoding import Decoder
from pingxi.modeling.encoding import SPECIAL_TOKENS, CharacterEncoding
from pingxi.modeling.point_head import PointNamer
from pingxi.modeling.points import point_classes, typed_point
from pingxi.modeling.records import POLARITIES, opinion_of, span_of
from pingxi.modeling.windows import Windows

POINTS = {"positive": ["味道/甜", "配送/快"], "negative": ["上菜/慢", "味道/甜", "配送/慢"]}
CLASSES = point_classes(POINTS)


@pytest.fixture
def namer():
    torch.manual_seed(0)
    return PointNamer(width=4, pair_width=3, point_width=16, points=POINTS).eval()


def logits(namer, states, polarity=2, length=8):
    pair = torch.tensor([[0, 1, 3, 4, 6]])
    return namer(states, torch.tensor([length]), pair, torch.ones(1, 3), torch.tensor([polarity]))[
        0
    ]


@pytest.mark.parametrize("polarity", range(3))
def test_only_points_of_the_opinions_polarity_are_possible(namer, polarity):
    likelihoods = logits(namer, torch.randn(1, 8, 4), polarity).softmax(0)
    possible = [point for (_, point), own in zip(CLASSES, likelihoods, strict=True) if own > 0]
    assert possible == [None, *POINTS.get(POLARITIES[polarity], [])]


def test_points_share_their_topics_and_verdicts(namer):
    logits(namer, torch.randn(1, 8, 4))[CLASSES.index(("negative", "配送/慢"))].backward()
    for names, table, name in (
        (namer.topic_names, namer.topics, "配送"),
        (namer.verdict_names, namer.verdicts, "慢"),
    ):
        assert [own for own, row in zip(names, table.weight.grad, strict=True) if row.any()] == [
            name
        ]


def test_the_head_reads_the_whole_window_but_not_its_padding(namer):
    states = torch.randn(1, 10, 4, requires_grad=True)
    logits(namer, states)[0].backward()
    assert states.grad[0].any(1).tolist() == [True] * 8 + [False] * 2


def test_an_unsure_point_is_not_named():
    pairs = np.array([[0, 0, 0, first, first, 2, 0] for first in (1, 2, 3)])
    outputs = pairs, np.full(3, 0.9), np.array([5, 5, 0]), np.array([0.6, 0.4, 0.9])
    config = {"threshold": 0.5, "point_threshold": 0.5, "categories": [], "points": POINTS}
    windows = Windows(["慢慢慢"], CharacterEncoding([*SPECIAL_TOKENS], {}), 64)
    (found,) = Decoder.of(config).read(windows, lambda _: outputs, 99)
    assert [opinion["point"] for opinion in found] == ["配送/慢", None, None]


def test_point_f1_compares_each_reviews_set_whatever_the_spans():
    def opinions(*points):
        return [
            opinion_of(None, span_of("一二三四", i, i + 1), "negative", point=point)
            for i, point in enumerate(points)
        ]

    found, expected = (
        opinions(None, "配送/慢", "配送/慢", "味道/差"),
        opinions("配送/慢", "饭菜/凉"),
    )
    score = exact_score([found], [expected], "point", "offsets")
    assert (score["correct"], score["predicted"], score["gold"]) == (1, 2, 2)


def test_a_typed_point():
    assert [typed_point(words) for words in (" 配送 ／ 慢", "太慢", "")] == [
        "配送/慢",
        "太慢",
        None,
    ]
