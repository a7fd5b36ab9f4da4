"""Wang and Chen (2023): a review's one target, by predicting its boundaries on BERT and a BiGRU."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel
from transformers.utils import ModelOutput

from .base import BATCH_TOKENS, PingxiConfig, PingxiModel
from .best_span import read_best_span
from .encoding import Integers
from .records import Opinion
from .recurrent import BidirectionalRNN
from .windows import Windows

# Older Transformers copies only the files that this one names, so these are named too.
_INDIRECT_IMPORTS = """
import .pipeline
import .saved_format
import .tidying
import .tokenization_characters
"""


class BoundaryConfig(PingxiConfig):
    model_type = "pingxi-boundary"

    opinion_parts: Sequence[str] = ("target",)
    encoder_config: Any = None
    bigru: bool = True
    gru_width: int = 256
    window_size: int = 254


@dataclass
class BoundaryOutput(ModelOutput):
    """Both logits are ``(batch, length)``."""

    loss: Tensor | None = None
    start_logits: Tensor | None = None
    end_logits: Tensor | None = None


class BoundaryModel(PingxiModel):
    config_class = BoundaryConfig

    def __init__(self, config: BoundaryConfig) -> None:
        super().__init__(config)
        self.encoder = AutoModel.from_config(config.encoder_config)
        width = self.encoder.config.hidden_size
        if config.bigru:
            self.gru = BidirectionalRNN(nn.GRU, input_width=width, hidden_width=config.gru_width)
            width = config.gru_width
        self.start = nn.Linear(width, 1)
        self.end = nn.Linear(width, 1)
        self.post_init()

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        start_labels: Tensor | None = None,
        end_labels: Tensor | None = None,
    ) -> BoundaryOutput:
        """Labels are ``(batch, length)``, with 1 wherever the target starts, and ends."""
        mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        states = self.encoder(input_ids=input_ids, attention_mask=attention_mask)[0]
        if self.config.bigru:
            onward, reverse = self.gru(states, mask)
            states = onward + reverse
        start, end = self.start(states)[..., 0].float(), self.end(states)[..., 0].float()
        loss = None
        if start_labels is not None and end_labels is not None:
            logits, labels = torch.stack([start, end]), torch.stack([start_labels, end_labels])
            losses = functional.binary_cross_entropy_with_logits(
                logits, labels.clamp(min=0).float(), reduction="none"
            )
            loss = (losses * mask).sum() / mask.sum()
        return BoundaryOutput(loss=loss, start_logits=start, end_logits=end)

    def score_boundaries(self, input_ids: Tensor) -> Tensor:
        """``(2, batch, tokens)`` start and end logits, unpadded. This is the ONNX graph."""
        output = self.forward(input_ids)
        return torch.stack([output["start_logits"], output["end_logits"]])[..., 1:-1]

    def read(self, windows: Windows, tokenizer: Any) -> list[list[Opinion]]:
        def boundary_logits(batch: Integers) -> np.ndarray:
            input_ids = torch.from_numpy(windows.input_ids(batch)).to(self.device)
            return self.score_boundaries(input_ids).cpu().numpy()

        return read_best_span(windows, boundary_logits, BATCH_TOKENS)
