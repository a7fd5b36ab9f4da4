import numpy as np
import torch
from hypothesis import given
from support import invented_records, reviews, words, write_records

import pingxi
from pingxi.labelled import load_labelled
from pingxi.modeling.best_span import span_logits
from pingxi.modeling.encoding import load_encoding
from pingxi.modeling.records import opinion_of, span_of
from pingxi.modeling.recurrent import BidirectionalRNN
from pingxi.modeling.tags import labelled_spans, read_tags, tag_set, tag_window
from pingxi.modeling.tokenization_words import WordFeatureTokenizer, tag_words
from pingxi.modeling.windows import Windows
from pingxi.training.recipes.char_crf import CharCrfRecipe, CharCrfSettings

CHARACTERS = load_encoding(pingxi.BUNDLED_MODEL)


def labelled(text, *labels):
    def span(word):
        return word and span_of(text, text.index(word), text.index(word) + len(word))

    return {"text": text, "opinions": [opinion_of(span(t), span(e), p) for t, e, p in labels]}


def built(tmp_path, records, **settings):
    recipe = CharCrfRecipe(None, CharCrfSettings(**settings))
    recipe.build(load_labelled(str(write_records(tmp_path / "a.jsonl", records))).records)
    return recipe


def test_binary_bio_round_trips_by_nearest_partner():
    labels = [
        ("环境", "很好", "positive"),
        ("服务", "很好", "positive"),
        ("屏幕", "清晰", "positive"),
        ("屏幕", "细腻", "positive"),
        (None, "不推荐", "negative"),
        ("电池", None, None),
    ]
    record = labelled("环境服务很好，还有屏幕清晰细腻，不推荐，电池", *labels)
    spans = list(labelled_spans(record["opinions"], polarity=True))
    tags = tag_set(label for _, label in spans)
    windows = Windows([record["text"]], CHARACTERS, 64)
    names = tag_window(windows, 0, spans)[1:-1]
    assert names[1:5] == ["I-target-1", "B-target-1", "I-target-1", "B-expression-1-positive"]
    assert names[16] == "B-expression-0-negative"
    ids = np.array([[tags.index(name) for name in names]])
    (found,) = read_tags(windows, lambda _: (ids, np.ones(ids.shape)), tags, 99)
    assert words(found) == labels


def test_word_features():
    tokenizer = WordFeatureTokenizer(
        encoding=CHARACTERS, pos_tags=["n"], dictionary=["计算机", "很好"], words=["计算机"]
    )
    features = tokenizer.features("计算机很好")
    assert features[:3, :2].tolist() == [[0, 1], [1, 1], [2, 1]]  # begin, middle, end of a noun
    ends_then_starts = [tuple(place) for place in np.argwhere(features[:, 2:-1]).tolist()]
    assert ends_then_starts == [(0, 5), (2, 1), (3, 4), (4, 0)]
    assert features[:, -1].tolist() == [1, 1, 1, 0, 0]


@given(reviews)
def test_words_cover_any_text(text):
    assert sum(len(word) for word, _ in tag_words(text)) == len(text)


def test_a_review_does_not_see_its_own_label_in_the_dictionary(tmp_path):
    records = [labelled(f"{w}在此", (w, None, None)) for w in ("黄山", "黄山", "西湖")]
    recipe = built(tmp_path, records, dictionary=True)
    bits = [e["word_features"].reshape(-1, 11)[:, 2:-1].sum() for e in recipe.examples(records)]
    assert bits == [2, 2, 0]
    assert recipe.tokenizer.features("西湖")[:, 2:-1].sum() == 2


def test_a_users_word_list_replaces_the_built_one(tmp_path):
    (tmp_path / "words.txt").write_bytes("\ufeff电池 30 n\r\n\r\n物流\r\n".encode())
    recipe = built(tmp_path, invented_records(5), word_list=str(tmp_path / "words.txt"))
    assert recipe.model.config.dictionary
    assert recipe.tokenizer.dictionary == {"电池", "物流"}


def test_pretrained_vectors_reach_the_model(tmp_path):
    recipe = built(tmp_path, invented_records(400))
    ids = torch.from_numpy(recipe.tokenizer.pingxi_encoding.encode(["电池"]).ids)
    rows = recipe.model.character_rows(ids, torch.tensor([0, 2]))
    assert (rows - ids).tolist() == [0, recipe.model.config.n_tokens]
    # Pretrained vectors all have one length, which random ones would not.
    torch.testing.assert_close(
        recipe.model.characters(rows).norm(dim=1), torch.full((2,), 250**0.5 / 2)
    )


def test_the_two_one_way_rnns_equal_a_packed_bidirectional_one():
    torch.manual_seed(0)
    ours = BidirectionalRNN(torch.nn.GRU, input_width=3, hidden_width=4)
    stock = torch.nn.GRU(3, 4, batch_first=True, bidirectional=True)
    reverse = {f"{name}_reverse": value for name, value in ours.reverse.state_dict().items()}
    stock.load_state_dict(ours.onward.state_dict() | reverse)
    inputs, mask = torch.randn(2, 5, 3), torch.tensor([[1] * 5, [1, 1, 0, 0, 0]])
    torch.testing.assert_close(torch.cat(ours(inputs, mask), 2)[1:, :2], stock(inputs[1:, :2])[0])


def test_a_target_named_twice_is_not_read_as_one_long_span():
    start, end = torch.tensor([[5.0, -9, -9, 4, -9]]), torch.tensor([[-9.0, 4, -9, -9, 5.5]])
    assert divmod(int(span_logits(start.numpy(), end.numpy()).argmax()), 5) == (3, 4)


def test_one_target_answers_with_the_likeliest_span_where_viterbi_finds_none(tmp_path):
    recipe = built(tmp_path, [labelled("西湖很美", ("西湖", None, None))], one_target=True)
    emissions = torch.tensor(
        [[[0, 0, 0], [3.0, 0, 0], [1, 0, 0], [1, 0, 1.9], [3, 0, 0], [0, 0, 0]]]
    )
    recipe.model.emissions.register_forward_hook(lambda *_: emissions)
    assert words(recipe.predict(["去西湖玩"])[0]) == [("西湖", None, None)]
    recipe.model.config.one_target = False
    assert recipe.predict(["去西湖玩"]) == [[]]
