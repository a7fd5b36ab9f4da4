"""BiReGU and OG-ATT, each beside its paper's formulas, and their word vectors and parses."""

import json

import numpy as np
import pytest
import torch
from gensim.models import KeyedVectors
from support import invented_records, write_records

import pingxi
from pingxi.files.parses import read_parses
from pingxi.modeling import parsing
from pingxi.modeling.modeling_og_att import normalised_adjacency
from pingxi.modeling.recurrent import BiReGU, OrderedNeuronsLSTM
from pingxi.training import parse_cache
from pingxi.training.vector_files import read_vectors

QUICK = "--max-steps", 30, "--set=evaluations=1", "--set=learning_rate=3e-3"


@pytest.mark.parametrize("width", [4, 6])
@pytest.mark.parametrize("gates_read_cell", [True, False])
def test_regu_follows_its_formulas_in_both_directions(width, gates_read_cell):
    torch.manual_seed(0)
    layer = BiReGU(input_width=width, hidden_width=4, gates_read_cell=gates_read_cell)
    inputs = torch.randn(1, 5, width)
    found = layer(inputs, torch.tensor([[1, 1, 1, 1, 0]]))
    for direction, order in enumerate((range(4), range(3, -1, -1))):
        cell = hidden = torch.zeros(4)
        for step in order:
            x, last = inputs[0, step], cell if gates_read_cell else hidden
            w_f, w_i, w_o, *w_x = layer.inputs(x).chunk(2)[direction].split(4)
            forget = (w_f + layer.forget(last).chunk(2)[direction]).sigmoid()
            output = (w_o + layer.output(last).chunk(2)[direction]).sigmoid()
            cell = (1 - forget) * cell + forget * w_i.tanh()
            hidden = (1 - output) * cell + output * (w_x[0].tanh() if w_x else x)
            torch.testing.assert_close(found[direction][0, step], hidden)


def test_on_lstm_follows_its_formulas():
    torch.manual_seed(0)
    layer, inputs = OrderedNeuronsLSTM(input_width=5, hidden_width=6, chunk=2), torch.randn(1, 4, 5)
    cell = hidden = torch.zeros(6)
    for x, found in zip(inputs[0], layer(inputs)[0], strict=True):
        one, other, f, i, o, c = (layer.inputs(x) + layer.recurrent(hidden)).split(
            [3, 3, 6, 6, 6, 6]
        )
        master_f = one.softmax(0).cumsum(0).repeat_interleave(2)
        master_i = 1 - other.softmax(0).cumsum(0).repeat_interleave(2)
        omega = master_f * master_i
        kept, written = (
            f.sigmoid() * omega + master_f - omega,
            i.sigmoid() * omega + master_i - omega,
        )
        cell = kept * cell + written * c.tanh()
        hidden = o.sigmoid() * cell.tanh()
        torch.testing.assert_close(found, hidden)


def test_the_graph_is_symmetric_normalised_and_blind_to_padding():
    found = normalised_adjacency(torch.tensor([[1, 1, 1, 0]]), torch.tensor([[1, 1, 1, 0]]))[0]
    edge = 6**-0.5
    expected = [[1 / 2, edge, 0, 0], [edge, 1 / 3, edge, 0], [0, edge, 1 / 2, 0], [0, 0, 0, 1]]
    torch.testing.assert_close(found, torch.tensor(expected))


def test_cleaning():
    assert (
        parsing.clean("好好好好！！！见https://a.example/x?y=1了，1000元")
        == "好好！！见 了，1000元"
    )


def test_parses_are_real_and_cached_without_their_text(monkeypatch):
    text = "房间很干净。 我喜欢早餐"
    (tree,) = parse_cache.cached_parses([text], "zh_core_web_sm", "").values()
    assert tree == [
        ("房间", 2),
        ("很", 1),
        ("干净", 0),
        ("。", -1),
        ("我", 1),
        ("喜欢", 0),
        ("早餐", -1),
    ]
    monkeypatch.setattr(parse_cache, "parse", lambda texts, *_: [1 / 0 for _ in texts])
    assert list(parse_cache.cached_parses([text], "zh_core_web_sm", "").values()) == [tree]
    assert (
        "早餐".encode() not in (parse_cache.pooch.os_cache("pingxi") / "parses.sqlite").read_bytes()
    )


def test_latin_sentences_go_to_their_own_parser(monkeypatch):
    real, asked = parsing.load_parser("zh_core_web_sm"), []
    monkeypatch.setattr(parsing, "load_parser", lambda name: asked.append(name) or real)
    (tree,) = parsing.parse(["很好。Very clean room!"], "chinese", "english")
    assert asked == ["chinese", "english"]
    assert "".join(word for word, _ in tree) == "很好。Verycleanroom!"


def test_a_missing_parser_is_an_error(labelled, refusal, tmp_path):
    line = refusal(
        "train", "--recipe=og-att", "--train", labelled, "--set=parser=zh_none", "-o", tmp_path
    )
    assert "spacy download zh_none" in line


def test_conllu_and_ltp_heads_give_the_same_tree(tmp_path):
    rows = "1\t很\t_\t_\t_\t_\t2\t_\t_\t_\n2\t好\t_\t_\t_\t_\t0\t_\t_\t_\n\n"
    (tmp_path / "a.conllu").write_text(
        f"# newdoc id = 1\n{rows}{rows}# newdoc\n{rows}", encoding="utf-8"
    )
    lines = [{"words": ["很", "好"] * n, "heads": [2, 0, 4, 0][: 2 * n]} for n in (2, 1)]
    tree = [("很", 1), ("好", 0)]
    for path in (tmp_path / "a.conllu", write_records(tmp_path / "a.jsonl", lines)):
        assert read_parses(path) == {"很好很好": tree * 2, "很好": tree}
    with pytest.raises(pingxi.PingxiError, match="review 1: heads count from 1 to 1"):
        read_parses(write_records(tmp_path / "a.jsonl", [{"words": ["好"], "heads": [2]}]))


def test_ready_made_parses_need_no_parser_and_none_is_made_up(
    labelled, run, refusal, extract, tmp_path
):
    texts = [record["text"] for record in invented_records(160)]
    chains = [{"words": list(text), "heads": list(range(len(text)))} for text in texts]
    parses, model = write_records(tmp_path / "parses.jsonl", chains), tmp_path / "model"
    settings = "--set=parser=", f"--set=parses={parses}", *QUICK
    assert run("train", "--recipe=og-att", "--train", labelled, *settings, "-o", model)[0] == 0
    records = extract(labelled, "--model", model, "--parses", parses)
    assert sum(r["sentiment"]["label"] == r["input_sentiment"] for r in records) > 140
    assert "no parse was given" in refusal("extract", "--text", "新的", "--model", model)


@pytest.mark.parametrize("form", ["text", "binary", "glove", "spacy"])
def test_vectors_come_from_any_usual_form(tmp_path, form):
    table = np.arange(12, dtype=np.float32).reshape(4, 3)
    vectors, path = KeyedVectors(3), tmp_path / "vectors"
    vectors.add_vectors(["Good", "good", "rare", "电"], table)
    if form == "spacy":
        import spacy

        model = spacy.blank("en")
        for word in vectors.index_to_key:
            model.vocab.set_vector(word, vectors[word])
        model.to_disk(path)
    else:
        vectors.save_word2vec_format(
            str(path), binary=form == "binary", write_header=form != "glove"
        )
    found = read_vectors(str(path), 1, ["电", "good"])
    assert {word: list(vector) for word, vector in found.items()} == {
        "good": [3, 4, 5],
        "电": [9, 10, 11],
    }


def test_biregu_keeps_its_vectors_or_says_that_it_has_none(labelled, run, caplog, tmp_path):
    (tmp_path / "glove.txt").write_text("电 1 0\n池 0 1\nunseen -1 -1\n", encoding="utf-8")
    command = (
        "train",
        "--recipe=biregu",
        "--train",
        labelled,
        "--max-steps=2",
        "--set=hidden_width=6",
    )
    run(*command, f"--set=vectors={tmp_path / 'glove.txt'}", "-o", tmp_path / "with")
    assert "No general vectors" not in caplog.text
    assert "unseen" in json.loads((tmp_path / "with/vocabulary.json").read_bytes())
    run(*command, "-o", tmp_path / "without")
    assert "No general vectors" in caplog.text
