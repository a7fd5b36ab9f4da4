"""Opinions from a stock token-classification model that was trained on Binary-BIO tags."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from .base import BATCH_TOKENS
from .crf import Chain
from .encoding import Integers, encoding_of
from .pipeline import OpinionPipeline
from .records import Opinion
from .saved_format import check_format_version
from .tags import read_tags
from .windows import Windows

# Older Transformers copies only the files that this one names, so these are named too.
_INDIRECT_IMPORTS = """
import .tidying
import .tokenization_characters
"""


def is_token_tagger(config: Any) -> bool:
    return hasattr(config, "pingxi_tagger")


@torch.no_grad()
def tag_opinions(model: Any, tokenizer: Any, texts: Sequence[str]) -> list[list[Opinion]]:
    config = model.config
    check_format_version(config.pingxi_tagger["format_version"])
    windows = Windows(texts, encoding_of(tokenizer), config.pingxi_tagger["window_size"])
    tags = [config.id2label[index] for index in range(config.num_labels)]
    # No learned transitions: the chain only keeps the sequence well formed.
    chain = Chain(tags, torch.zeros(len(tags) + 1, len(tags) + 1))

    def tagger(batch: Integers) -> tuple[np.ndarray, np.ndarray]:
        input_ids = torch.from_numpy(windows.input_ids(batch)).to(model.device)
        return chain.read(model(input_ids=input_ids).logits[:, 1:-1].float().cpu())

    return read_tags(windows, tagger, tags, BATCH_TOKENS)


class TaggerPipeline(OpinionPipeline):
    """Optional: the same folder also works with the stock ``token-classification`` pipeline."""

    def _forward(self, input_tensors: Any, **kwargs: Any) -> Any:
        return tag_opinions(self.model, self.tokenizer, input_tensors["texts"])
