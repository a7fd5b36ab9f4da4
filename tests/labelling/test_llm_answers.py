import json

import pytest
from hypothesis import given, strategies
from llm_mock import answer, label
from support import assert_offsets, words

import pingxi
from pingxi.labelling.llm_answers import read_answer, without_reasoning
from pingxi.labelling.llm_prompt import CATEGORIES, build_prompt

TEXT = "😀屏幕很好，电池和客服也很好"
GOOD = label("屏幕", "很好")
PROMPT = build_prompt()


@pytest.mark.parametrize(
    "content",
    [
        answer(GOOD),
        f"结果如下：\n```json\n{answer(GOOD)}\n```",
        f"<think>也许是 {answer()}</think>\n{answer(GOOD)}",
        json.dumps([GOOD]),
        answer(GOOD | {"polarity": "Positive", "point": "整体 ／ 好", "reason": "夸"}),
    ],
)
def test_an_answer_is_read_however_it_is_wrapped(content):
    (opinion,) = read_answer(without_reasoning(content), TEXT, PROMPT)
    assert opinion == {
        "target": {"text": "屏幕", "start": 1, "end": 3},
        "expression": {"text": "很好", "start": 3, "end": 5},
        "polarity": "positive",
        "category": "function",
        "point": "整体/好",
        "score": None,
    }


def test_repeated_words_are_placed_beside_their_own_targets():
    labels = [label(target, "很好") for target in ("客服", "屏幕", "电池")]
    opinions = read_answer(answer(*labels), TEXT, PROMPT)
    assert [target for target, *_ in words(opinions)] == ["屏幕", "电池", "客服"]
    assert [opinion["expression"]["start"] for opinion in opinions] == [3, 12, 12]


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ("", "not one JSON object"),
        ("抱歉，我无法处理 []", "not one JSON object"),
        ("{}", "not one JSON object"),
        ('{"opinions": null}', "not one JSON object"),
        (answer() + answer(GOOD), "not one JSON object"),
        (answer(GOOD, GOOD)[:-30], "not one JSON object"),
        (answer({"aspect": "屏幕", "expression": "很好"}), "must have each of target"),
        (answer(GOOD | {"target": ["屏幕"]}), "as a string or null"),
        (answer(GOOD, label("屏幕", "非常好")), "opinion 2: the expression '非常好' is not in"),
        (answer(label("显示屏", "很好")), "the target '显示屏' is not in the review"),
        (answer(label("屏幕", "屏幕很好")), "overlaps"),
        (answer(label("屏幕", "")), "no expression"),
        (answer(label(None, None)), "no expression"),
        (answer(GOOD | {"polarity": "0"}), "the polarity must be"),
        (answer(GOOD | {"category": "screen"}), "'screen' is not in the list"),
        (answer(GOOD | {"category": None}), "not in the list"),
        (answer(GOOD | {"point": "屏幕好"}), "not one topic/verdict"),
        (answer(GOOD | {"point": "屏幕/好|大"}), "not one topic/verdict"),
    ],
)
def test_a_bad_answer_is_never_taken_for_no_opinion(content, fault):
    with pytest.raises(ValueError, match=fault):
        read_answer(content, TEXT, PROMPT)


def test_a_target_that_also_stands_inside_its_expression_is_taken_from_outside():
    (opinion,) = read_answer(answer(label("鱼丸", "不像鱼丸")), "鱼丸，吃着根本不像鱼丸", PROMPT)
    assert opinion["target"]["start"] == 0


def test_an_expression_that_no_model_could_mark_is_a_fault():
    with pytest.raises(ValueError, match="too long"):
        read_answer(answer(label(None, "好" * 21)), "好" * 21, PROMPT)


@given(strategies.lists(strategies.tuples(*[strategies.text("屏幕很好 😀", max_size=2)] * 2)))
def test_whatever_is_accepted_is_in_the_review(pairs):
    try:
        opinions = read_answer(answer(*(label(*pair) for pair in pairs)), TEXT, PROMPT)
    except ValueError:
        return
    assert bool(opinions) == bool(pairs)
    assert_offsets(TEXT, opinions)


def test_the_prompt_has_the_bundled_models_categories():
    config = json.loads((pingxi.BUNDLED_MODEL / "config.json").read_bytes())
    assert sorted(CATEGORIES) == sorted(config["categories"])


def test_a_users_categories_and_rules_reach_the_prompt(tmp_path):
    categories, rules = tmp_path / "categories.txt", tmp_path / "rules.txt"
    categories.write_text("# 我们的\n去屑：头屑、头痒 $x\n\n香味，泡沫\nprice\n", "utf-8-sig")
    rules.write_text("掉发一律写成 头发/掉发", "utf-8")
    prompt = build_prompt(categories, rules)
    assert prompt.categories == ["去屑", "香味", "泡沫", "price"]
    assert f"- 去屑: 头屑、头痒 $x\n- 香味\n- 泡沫\n- price: {CATEGORIES['price']}\n" in prompt.text
    assert "- delivery" not in prompt.text
    assert prompt.text.endswith("头发/掉发")
    labels = GOOD | {"category": "香味"}, label("电池", "很好", category=None)
    assert [o["category"] for o in read_answer(answer(*labels), TEXT, prompt)] == ["香味", None]
    with pytest.raises(ValueError, match="'function' is not in the list"):
        read_answer(answer(GOOD), TEXT, prompt)
