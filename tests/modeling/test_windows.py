from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, strategies
from support import reviews
from tokenizers import Tokenizer, models, pre_tokenizers, processors

import pingxi
from pingxi.modeling.decoding import Decoder
from pingxi.modeling.encoding import SubwordEncoding, load_encoding
from pingxi.modeling.records import span_of
from pingxi.modeling.windows import Windows, cut

CHARACTERS = load_encoding(pingxi.BUNDLED_MODEL)


def byte_level():
    tokens = ["<s>", "</s>", *sorted(pre_tokenizers.ByteLevel.alphabet()), "Ġg", "Ġgo"]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.BPE(vocabulary, [("Ġ", "g"), ("Ġg", "o")]))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 1), ("<s>", 0), False)
    tokenizer.enable_truncation(8)
    return SubwordEncoding(tokenizer.to_str())


def pieces(text, size):
    windows = Windows([text], CHARACTERS, size)
    return [text[start:end] for start, end in zip(windows.start, windows.end, strict=True)]


@given(
    strategies.lists(strategies.sampled_from([0] * 12 + [1, 2, 3]), min_size=1, max_size=400),
    strategies.integers(5, 60),
)
def test_owned_ranges_tile_the_text(breaks, size):
    cuts = list(cut(np.array(breaks), size))
    assert (cuts[0].own_start, cuts[-1].own_end) == (0, len(breaks))
    assert all(one.own_end == other.own_start for one, other in pairwise(cuts))
    assert all(c.start <= c.own_start < c.own_end <= c.end <= c.start + size for c in cuts)


def test_windows_end_at_sentences_before_clauses():
    assert pieces("一二三四五。六七，八九十一二", 10) == ["一二三四五。", "六七，八九十一二"]


def test_after_a_clause_end_some_context_is_reread():
    assert pieces("一二三四五六七，八九十一二", 10) == ["一二三四五六七，", "七，八九十一二"]


def test_without_breaks_every_short_span_is_whole_in_its_owner():
    for c in cut(np.zeros(1000, dtype=int), 128):
        assert c.end == 1000 or c.own_end + 20 <= c.end


def test_forms_of_a_character_share_an_id():
    plain, *others = (
        CHARACTERS.encode([t]).ids.tolist() for t in ("电a1 ", "電A１\u3000", "电ａ1\n")
    )
    assert len(set(plain)) == 4
    assert others == [plain, plain]


@given(reviews)
def test_characters_are_one_token_each(text):
    tokens = CHARACTERS.encode(["前", text])
    assert tokens.starts[1:].tolist() == list(range(len(text)))


@given(reviews)
def test_subwords_cover_all_visible_characters(text):
    tokens = byte_level().encode([text])
    covered = {
        i for start, end in zip(tokens.starts, tokens.ends, strict=True) for i in range(start, end)
    }
    assert covered == {i for i, character in enumerate(text) if not character.isspace()}


@pytest.mark.parametrize("word", ["go", "好吃"])
def test_subword_spans_round_trip(word):
    text = "we go  好吃 now"
    span = span_of(text, text.index(word), text.index(word) + 2)
    windows = Windows(["other", text], byte_level(), 64)
    assert windows.span(1, *windows.positions(1, span)) == span


def test_rival_readings_are_dropped_and_shared_expressions_kept():
    scored = {
        (1, 2, 5, 6): 0.9,
        (3, 4, 5, 6): 0.8,  # a second target of the same expression
        (1, 4, 5, 6): 0.7,  # overlaps both targets
        (0, 0, 5, 6): 0.7,  # implicit, where a target is written
        (1, 2, 6, 6): 0.6,  # part of the expression
        (0, 0, 8, 9): 0.5,
        (0, 0, 7, 7): 0.4,  # under the threshold
    }
    outputs = np.array([[0, *pair, 0, 0] for pair in scored]), np.array(list(scored.values()))
    windows = Windows(["环境服务很好，推荐"], CHARACTERS, 64)
    (found,) = Decoder.of({"threshold": 0.5, "categories": []}).read(windows, lambda _: outputs, 99)
    assert [(o["target"] and o["target"]["text"], o["score"], o["category"]) for o in found] == [
        ("环境", 0.9, None),
        ("服务", 0.8, None),
        (None, 0.5, None),
    ]
