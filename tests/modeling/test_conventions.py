"""What users of Transformers expect of a tokenizer and a pipeline."""

import re
from itertools import count

import pytest
from support import ROOT
from transformers import AutoTokenizer, pipeline

import pingxi

TEXT = "电池很给力，周三到的，盒子是蓝色的"


@pytest.fixture(scope="module")
def pipe():
    return pipeline("pingxi", model=str(pingxi.BUNDLED_MODEL))


def test_the_tokenizer_gives_offsets():
    tokenizer = AutoTokenizer.from_pretrained(pingxi.BUNDLED_MODEL)
    one = tokenizer("好\U0010fffd", return_offsets_mapping=True)
    assert one["offset_mapping"] == [(0, 0), (0, 1), (1, 2), (0, 0)]
    options = {"padding": True, "truncation": True, "max_length": 4, "return_tensors": "pt"}
    both = tokenizer(["好", "很好吃"], return_offsets_mapping=True, **options)
    assert both["offset_mapping"][..., 1].tolist() == [[0, 1, 0, 0], [0, 1, 2, 0]]


def test_a_review_may_be_a_dict(pipe):
    assert pipe({"text": TEXT}) == pipe(TEXT) != []
    assert pipe([{"text": TEXT}, TEXT]) == [pipe(TEXT)] * 2


def test_a_threshold_holds_for_its_call_alone(pipe):
    usual = pipe(TEXT)
    assert len(pipe(TEXT, threshold=1)) < len(usual) < len(pipe(TEXT, threshold=0))
    assert pipe(TEXT) == usual
    with pytest.raises(TypeError, match="takes no treshold"):
        pipe(TEXT, treshold=1)


def test_a_generator_is_streamed(pipe):
    asked = count()
    answers = pipe(TEXT for _ in asked)
    assert next(answers) == pipe(TEXT)
    assert next(asked) == 1
    assert len(list(pipe(TEXT for _ in range(30)))) == 30


def named_in(module):
    source = (ROOT / "modeling" / f"{module}.py").read_text(encoding="utf-8")
    return set(re.findall(r"^\s*(?:from|import) \.(\w+)", source, re.MULTILINE))


@pytest.mark.parametrize("pattern", ["modeling_*.py", "token*.py"])
def test_each_entry_file_names_every_file_that_it_needs(pattern):
    for path in (ROOT / "modeling").glob(pattern):
        named = named_in(path.stem)
        assert set().union(*map(named_in, named)) <= named, f"add to _INDIRECT_IMPORTS in {path}"
