"""Each paper's layers, on cases that are small enough to work out on paper.

The weights are chosen so that the gates are simple fractions: σ(0) is 1/2, and σ(ln 3) is 3/4.
"""

from math import atanh, log, tanh

import pytest
import torch
from torch import tensor
from torch.testing import assert_close
from transformers import BertConfig

from pingxi.modeling.attention import SelfAttention, padding_bias
from pingxi.modeling.crf import Chain
from pingxi.modeling.modeling_biregu import BiReguConfig, BiReguModel
from pingxi.modeling.modeling_boundary import BoundaryConfig, BoundaryModel
from pingxi.modeling.modeling_char_crf import CharCrfConfig, CharCrfModel
from pingxi.modeling.modeling_og_att import OgAttConfig, OgAttModel
from pingxi.modeling.recurrent import BiReGU, OrderedNeuronsLSTM
from pingxi.modeling.tokenization_words import BEGIN, END, N_WORD_FEATURES, SINGLE

LN3 = log(3)


def with_weights(module, **weights):
    """Every parameter is zero but the named ones, with __ for a dot."""
    for name, parameter in module.named_parameters():
        value = weights.pop(name.replace(".", "__"), 0.0)
        parameter.data[...] = torch.as_tensor(value, dtype=torch.float32)
    assert not weights
    return module.eval()


def answering(layer, output):
    layer.register_forward_hook(lambda *_: output)


def inputs_of(layer):
    seen = []
    layer.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    return seen


@pytest.mark.parametrize(("gates_read_cell", "gate"), [(True, 3 / 4), (False, 27 / 28)])
def test_regu(gates_read_cell, gate):
    layer = with_weights(
        BiReGU(input_width=1, hidden_width=1, gates_read_cell=gates_read_cell),
        inputs__bias=[0, atanh(1 / 2), 0] * 2,
        forget__weight=4 * LN3,
        output__weight=4 * LN3,
    )
    onward, _ = layer(tensor([[[5 / 4], [1.0]]]), tensor([[1, 1]]))
    # Both gates are 1/2 at first, so c = 1/4 and h = (1/4 + 5/4) / 2 = 3/4. Then they are
    # σ(4 ln 3 · c) = 3/4, or σ(4 ln 3 · h) = 27/28.
    cell = (1 - gate) / 4 + gate / 2
    assert_close(onward.flatten(), tensor([3 / 4, (1 - gate) * cell + gate]))


def test_on_lstm():
    layer = OrderedNeuronsLSTM(input_width=1, hidden_width=2, chunk=1)
    # The master forget gate is (3/4, 1), the master input gate (1/2, 0), and their overlap
    # (3/8, 0). So 9/16 and all of the cell are kept, and 5/16 and none of ĉ = 1/2 are written.
    with_weights(layer, inputs__bias=[LN3, 0, 0, 0, *[0] * 6, atanh(1 / 2), atanh(1 / 2)])
    cells = 5 / 32, 9 / 16 * 5 / 32 + 5 / 32
    expected = [[tanh(cell) / 2, 0] for cell in cells]
    assert_close(layer(torch.zeros(1, 2, 1))[0], tensor(expected))


def test_attention_with_two_heads_and_padding():
    eye = torch.eye(2)
    layer = SelfAttention(width=2, n_heads=2, bare=True)
    with_weights(layer, query__weight=LN3 * eye, key__weight=eye, value__weight=4 * eye)
    states = tensor([[[1.0, 0], [0, 1], [9, 9]]])
    # In each head one word scores (ln 3, 0), and the other (0, 0). The values are 4 and 0.
    assert_close(
        layer(states, padding_bias(tensor([[1, 1, 0]])))[0, :2], tensor([[3.0, 2], [2, 3]])
    )


def test_attention_scores_are_divided_by_the_root_of_the_width():
    eye = torch.eye(4)
    layer = SelfAttention(width=4, n_heads=1, bare=True)
    with_weights(layer, query__weight=2 * LN3 * eye, key__weight=eye, value__weight=eye)
    assert_close(layer(eye[None, :2], tensor(0))[0, 0], tensor([3 / 4, 1 / 4, 0, 0]))


def og_att(states, heads, mask, weights, **switches):
    """The review's representation, given the states of its words."""
    config = OgAttConfig(
        **{"gcn": False, "attention": False} | switches,
        hidden_width=len(states[0]),
        chunk=1,
        piece_vectors=False,
        residual_attention=False,
    )
    model = with_weights(OgAttModel(config), **weights)
    states = tensor([states])
    if config.ordered_neurons:
        answering(model.on_lstm, states)
    else:
        answering(model.lstm, states.chunk(2, dim=2))
    seen = inputs_of(model.classifier)
    model(tensor([mask]), None, tensor([heads]), tensor([mask]))
    return seen[0][0].tolist()


@pytest.mark.parametrize(("weight", "expected"), [(1, 2 + 2), (-1, 2)])
def test_the_gcn_is_rectified_and_added_to_the_states(weight, expected):
    # Two linked words have degree 2, so each gets (1 + 3) / 2 times the weight.
    found = og_att([[1.0], [3], [9]], [1, 1, 0], [1, 1, 0], {"gcn__weight": weight}, gcn=True)
    assert found == pytest.approx([expected])


def test_the_attention_output_alone_represents_the_review():
    weights = {f"attention__{name}__weight": w for name, w in (("query", LN3), ("key", 1))}
    weights["attention__value__weight"] = 4
    # The two words get 3 and 2, as in the test above. With a residual, the mean would be 3.
    assert og_att([[1.0], [0]], [0, 0], [1, 1], weights, attention=True) == pytest.approx([2.5])


def test_a_plain_classifier_reads_the_last_state_of_each_direction():
    case = [[1.0, 2], [3, 4], [9, 9]], [0, 0, 0], [1, 1, 0], {}
    assert og_att(*case, last_state=True) == [3, 4]
    assert og_att(*case, last_state=True, ordered_neurons=False) == [3, 2]


def test_a_words_vector_is_composed_with_its_characters_and_joined_to_its_part_of_speech():
    config = CharCrfConfig(
        word_vectors=True, n_tokens=2, n_words=3, n_pos_tags=2, character_width=1, pos_width=1
    )
    model = with_weights(
        CharCrfModel(config),
        characters__weight=[[0], [2], [0], [6]],  # character 1 is 2 where it begins a word, or 6
        words__weight=[[0], [10], [20]],
        pos__weight=[[0], [7]],
    )
    features = torch.zeros(1, 5, N_WORD_FEATURES, dtype=torch.long)
    features[0, 1:4, 0] = tensor([BEGIN, END, SINGLE])
    features[0, 1:4, 1] = tensor([1, 1, 0])
    features[0, 1:4, -1] = tensor([1, 1, 2])
    seen = inputs_of(model.lstm)
    model(tensor([[0, 1, 1, 1, 0]]), features)
    first, second = (10 + (2 + 6) / 2) / 2, (20 + 2) / 2
    assert seen[0][0, 1:4].tolist() == [[2 + first, 7], [6 + first, 7], [2 + second, 0]]


def test_the_crf():
    transitions = torch.zeros(4, 4)
    transitions[1, 2] = log(2)
    emissions = tensor([[[0, LN3, 0], [0, 0, 0]]])
    # OO and OB weigh 1 each, BO and BB 3 each, and BI 6. No path has I first or after O.
    found = Chain(["O", "B-a", "I-a"], transitions).log_likelihood(
        emissions, tensor([[1, 2]]), tensor([[1, 1]])
    )
    assert_close(found.exp(), tensor([6 / 14]))


def test_boundaries_sum_the_two_directions_and_the_two_losses():
    encoder = BertConfig(vocab_size=2, hidden_size=2, num_hidden_layers=0, num_attention_heads=1)
    model = BoundaryModel(BoundaryConfig(encoder_config=encoder, gru_width=1))
    with_weights(model, start__weight=LN3, end__weight=-LN3)
    answering(model.gru, (tensor([[[2.0], [0]]]), tensor([[[-1.0], [0]]])))
    labels = {"start_labels": tensor([[1, 0]]), "end_labels": tensor([[1, 0]])}
    # The first token starts with probability 3/4 and ends with 1/4. The second has 1/2 for both.
    expected = -log(3 / 4 * 1 / 4 * 1 / 2 * 1 / 2) / 2
    assert_close(model(tensor([[0, 1]]), **labels).loss, tensor(expected))


def test_biregus_attention_starts_by_changing_nothing():
    model = BiReguModel(BiReguConfig(hidden_width=6)).eval()
    ids = tensor([[0, 1, 2, 3]])
    with_attention = model(ids).logits
    model.config.attention = False
    assert_close(model(ids).logits, with_attention)
