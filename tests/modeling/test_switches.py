"""Every switch of a paper's model changes what it computes, and what its card says."""

import dataclasses
import zlib

import pytest
import torch
from support import invented_records

from pingxi.hub.cards import description
from pingxi.labelled import from_records
from pingxi.training.recipes import find_recipe

RECORDS = invented_records(12)
SMALL = {"biregu": {"hidden_width": 6}}
NEEDS = {"bidirectional": {"ordered_neurons": False}}
# These change the decoding and the optimizer, and have their own tests.
NOT_IN_THE_FORWARD_PASS = ("one_target", "sgd")


def switches(*recipes):
    return [
        (recipe, name)
        for recipe in recipes
        for name, value in vars(find_recipe(recipe).default_settings(None)).items()
        if isinstance(value, bool)
    ]


def both_ways(recipe, switch):
    settings = find_recipe(recipe).default_settings(None)
    changes = SMALL.get(recipe, {}) | NEEDS.get(switch, {})
    return [dataclasses.replace(settings, **changes, **{switch: on}) for on in (True, False)]


def loss_of(recipe):
    """Weights are drawn by their names, so that both models share those that both have."""
    records = from_records("invented", RECORDS).records
    recipe.build(records)
    for name, parameter in recipe.model.named_parameters():
        generator = torch.Generator().manual_seed(zlib.crc32(name.encode()))
        parameter.data.normal_(std=0.2, generator=generator)
    batch = recipe.collate(list(recipe.examples(records.to_list())))
    loss = recipe.model.eval()(**batch).loss
    loss.backward()
    learned = {n: p for n, p in recipe.model.named_parameters() if p.requires_grad}
    assert [
        name for name, own in learned.items() if own.grad is None and "pooler" not in name
    ] == []
    return loss.item()


@pytest.mark.parametrize(
    ("name", "switch"),
    [
        case
        for case in switches("biregu", "boundary", "char-crf", "og-att")
        if case[1] not in NOT_IN_THE_FORWARD_PASS
    ],
)
def test_a_switch_changes_the_output_and_leaves_no_layer_unused(name, switch, tiny_bert):
    base = str(tiny_bert) if name == "boundary" else None
    on, off = (loss_of(find_recipe(name)(base, own)) for own in both_ways(name, switch))
    assert on != pytest.approx(off, rel=1e-5)


@pytest.mark.parametrize(
    ("name", "switch"), switches("aspect-lexicon", "biregu", "boundary", "char-crf", "og-att")
)
def test_a_switch_changes_the_card(name, switch):
    on, off = (
        description({"recipe": name, "base": None, "settings": vars(settings)})
        for settings in both_ways(name, switch)
    )
    assert on != off


def test_the_papers_sgd_keeps_its_rate_for_a_loss_that_is_summed():
    recipe = find_recipe("char-crf")(None, both_ways("char-crf", "sgd")[0])
    recipe.model = torch.nn.Linear(1, 1)
    optimizer = recipe.optimizer()
    schedule = recipe.schedule(optimizer, 1)
    for _ in range(3):
        optimizer.step()
        schedule.step()
    assert isinstance(optimizer, torch.optim.SGD)
    assert schedule.get_last_lr() == [pytest.approx(0.001 * recipe.settings.batch_tokens)]
