"""Pretrained encoders that recipes start from."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer

from pingxi.errors import reported_as
from pingxi.inference.model_folders import BUNDLED_MODEL
from pingxi.modeling.encoding import SPECIAL_TOKENS
from pingxi.training.characters import is_han, tokenizer_from_vocabulary

DEFAULT_ENCODER = "hfl/chinese-bert-wwm-ext"


def loading_base(base: str) -> AbstractContextManager[None]:
    return reported_as(f"cannot load the base {base} (name another with --base)")


def load_encoder(base: str) -> Any:
    with loading_base(base):
        encoder = AutoModel.from_pretrained(base, dtype=torch.float32, trust_remote_code=False)
    encoder.config.name_or_path = public_name(base)  # it is saved inside our config
    return encoder


def public_name(base: str) -> str:
    """A Hub id as it is, and a folder without the path above it, since models get published."""
    if Path(base) == BUNDLED_MODEL:
        return "pingxi's bundled model"
    return Path(base).resolve().name if Path(base).exists() else base


def own_tokenizer(base: str) -> Any:
    with loading_base(base):
        return AutoTokenizer.from_pretrained(base, trust_remote_code=False)


def load_tokenizer(base: str, texts: Sequence[str]) -> Any:
    """A character table for Chinese text on a BERT vocabulary; else the base's tokenizer."""
    tokenizer = own_tokenizer(base)
    vocabulary = tokenizer.get_vocab()
    letters = [character for text in texts[:1000] for character in text if character.isalpha()]
    known_han = sum(is_han(letter) and letter in vocabulary for letter in letters)
    if known_han > len(letters) / 2 and all(token in vocabulary for token in SPECIAL_TOKENS):
        return tokenizer_from_vocabulary(vocabulary)
    return tokenizer


def principal_embeddings(base: str, tokens: list[str], width: int) -> dict[int, torch.Tensor]:
    """For each of ``tokens`` that the base knows, its embedding's principal components."""
    vocabulary = own_tokenizer(base).get_vocab()
    known = [index for index, token in enumerate(tokens) if token in vocabulary]
    table = load_encoder(base).get_input_embeddings().weight.detach()
    vectors = table[[vocabulary[tokens[index]] for index in known]]
    vectors = vectors - vectors.mean(0)
    components = vectors @ torch.linalg.svd(vectors, full_matrices=False).Vh[:width].T
    components = torch.nn.functional.pad(components, (0, width - components.shape[1]))
    return dict(zip(known, components / components.std(), strict=True))


def lighten(encoder: Any, frozen_layers: int, dropout: bool) -> None:
    """Make a step cheaper. On a CPU, dropout and fused attention's backward pass are a quarter."""
    if frozen_layers:
        stacks = (module for module in encoder.modules() if isinstance(module, torch.nn.ModuleList))
        upper = set(next(stacks)[frozen_layers:].parameters())
        for parameter in encoder.parameters():
            parameter.requires_grad_(parameter in upper)
    if not dropout:
        encoder.set_attn_implementation("eager")
        for module in encoder.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = 0.0
