"""Give a saved opinion model new classes and characters, keeping all that it knows."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from pingxi.modeling.modeling_opinion import OpinionModel
from pingxi.training.characters import with_new_characters


def set_categories(model: OpinionModel, categories: Sequence[str]) -> None:
    old = model.pairs.category
    new = nn.Linear(old.in_features, max(len(categories), 1))
    _carry_over(model.config.categories, categories, old.parameters(), new.parameters())
    model.pairs.category, model.config.categories = new, categories


def set_points(model: OpinionModel, points: dict[str, list[str]] | None) -> None:
    old, model.config.points = model.namer, points
    new = model.namer = model.new_namer()
    if old and new:
        new.hidden = old.hidden
        _carry_over(old.topic_names, new.topic_names, [old.topics.weight], [new.topics.weight])
        _carry_over(
            old.verdict_names, new.verdict_names, [old.verdicts.weight], [new.verdicts.weight]
        )
        _carry_over(old.classes, new.classes, old.own.parameters(), new.own.parameters())


@torch.no_grad()
def _carry_over(
    old_names: Sequence[Hashable],
    new_names: Sequence[Hashable],
    old: Iterable[Tensor],
    new: Iterable[Tensor],
) -> None:
    """Copy the row of each name that both have."""
    known = {name: row for row, name in enumerate(old_names)}
    rows = [row for row, name in enumerate(new_names) if name in known]
    for source, target in zip(old, new, strict=True):
        target[rows] = source[[known[new_names[row]] for row in rows]]


def add_characters(model: OpinionModel, tokenizer: Any, texts: list[str]) -> Any:
    """Returns the new tokenizer. Each character starts as unknown, as the base read it."""
    tokenizer = with_new_characters(tokenizer, texts)
    known = model.get_input_embeddings().get_parameter("weight").data
    added = known[tokenizer.unk_token_id].expand(tokenizer.vocab_size - len(known), -1)
    model.set_input_embeddings(
        nn.Embedding.from_pretrained(torch.cat([known, added]), freeze=False)
    )
    model.config.small_encoder["n_tokens"] = tokenizer.vocab_size
    return tokenizer


@torch.no_grad()
def blend(model: OpinionModel, base: OpinionModel, share: float) -> None:
    """A model between a base and its fine-tuned self keeps most of what is good in each.

    A new class or character has no earlier self, so its row stays as it was trained.
    """
    earlier = dict(base.named_parameters())
    for name, weight in model.named_parameters():
        if name in earlier:
            target = weight.clone()
            old_rows, rows = _row_names(base, name), _row_names(model, name)
            _carry_over(old_rows, rows, [earlier[name].to(weight)], [target])
            weight.lerp_(target, share)


def _row_names(model: Any, parameter: str) -> Sequence[Hashable]:
    names = {"pairs.category": model.config.categories}
    if namer := model.namer:
        names["namer.topics"], names["namer.verdicts"] = namer.topic_names, namer.verdict_names
        names["namer.own"] = namer.classes
    layer = parameter.rpartition(".")[0]
    return names.get(layer) or range(len(model.get_parameter(parameter)))
