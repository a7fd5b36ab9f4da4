"""Run any saved pingxi model on torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModel, AutoModelForTokenClassification, AutoTokenizer

from pingxi.errors import PingxiError, reported_as
from pingxi.files.parses import read_parses
from pingxi.inference.cores import core_count
from pingxi.modeling.base import PingxiConfig
from pingxi.modeling.token_tagging import is_token_tagger, tag_opinions


def load_model(folder: Path | str) -> tuple[Any, Any]:
    """A model and its tokenizer, by pingxi's own code and with every weight present."""
    with reported_as(f"cannot load the model {folder}"):
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        is_ours = isinstance(config, PingxiConfig)
        if not (is_ours or is_token_tagger(config)):
            raise PingxiError(f"{folder} is a plain {config.model_type} model, not one of pingxi's")
        auto_class: Any = AutoModel if is_ours else AutoModelForTokenClassification
        model, loading = auto_class.from_pretrained(
            folder, config=config, trust_remote_code=False, output_loading_info=True
        )
        if missing := sorted(loading["missing_keys"]):
            raise ValueError(f"its weights lack {missing[0]}")
        return model, AutoTokenizer.from_pretrained(folder, trust_remote_code=False)


def predict(model: Any, tokenizer: Any, texts: Sequence[str]) -> list[Any]:
    if is_token_tagger(model.config):
        return tag_opinions(model, tokenizer, texts)
    answers: list[Any] = model.extract(texts, tokenizer)
    return answers


class TorchBackend:
    def __init__(
        self,
        folder: Path,
        changes: dict[str, Any],
        parses: str | Path | None,
        threads: int | None,
        gpu: bool = True,
    ) -> None:
        self.model, self.tokenizer = load_model(folder)
        self.model.config.update(changes)
        if gpu:
            self.model.to(torch.accelerator.current_accelerator(check_available=True) or "cpu")
        torch.set_num_threads(threads or min(torch.get_num_threads(), core_count()))
        if parses is not None:
            if not hasattr(self.tokenizer, "ready_parses"):
                raise PingxiError(f"only an og-att model takes parses, and {folder} is not one")
            self.tokenizer.ready_parses = read_parses(parses)

    def __call__(self, texts: Sequence[str]) -> list[Any]:
        return predict(self.model, self.tokenizer, texts)
