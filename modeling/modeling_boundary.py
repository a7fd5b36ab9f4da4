"""Wang and Chen (2023): a review's one target, by predicting its boundaries on BERT and a BiGRU."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoConfig, AutoModel, PreTrainedConfig
from transformers.configuration_utils import SubConfigSpec
from transformers.utils import ModelOutput

from .base import BATCH_TOKENS, PingxiConfig, PingxiModel
from .records import Opinion, opinion_of
from .recurrent import BidirectionalRNN
from .windows import Windows


class BoundaryConfig(PingxiConfig):
    model_type = "pingxi-boundary"
    sub_configs_defaults = {"encoder_config": SubConfigSpec(AutoConfig, "bert")}

    encoder_config: dict[str, Any] | PreTrainedConfig | None = None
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
                logits, labels.float(), reduction="none"
            )
            loss = (losses * mask).sum() / mask.sum()
        return BoundaryOutput(loss=loss, start_logits=start, end_logits=end)

    def read(self, windows: Windows, tokenizer: Any) -> list[list[Opinion]]:
        """The most probable span, with each softmax taken over all of a review's windows."""
        best: dict[int, tuple[float, int, int, int]] = {}
        totals = np.full((len(windows.texts), 2), -np.inf)
        for batch in windows.batches(BATCH_TOKENS):
            output = self(torch.from_numpy(windows.input_ids(batch)).to(self.device))
            logits = torch.stack([output.start_logits, output.end_logits])[..., 1:-1].cpu()
            length = logits.shape[2]
            owned = torch.from_numpy(windows.owns(batch[:, None], np.arange(1, length + 1)))
            sums = logits.where(owned, -torch.inf).logsumexp(2).T.numpy()
            np.logaddexp.at(totals, windows.text_index[batch], sums)
            spans = span_logits(*logits).where(owned[..., None], -torch.inf)
            values, places = (part.tolist() for part in spans.flatten(1).max(1))
            for window, value, place in zip(batch.tolist(), values, places, strict=True):
                index = int(windows.text_index[window])
                candidate = (value, window, place // length + 1, place % length + 1)
                best[index] = max(best.get(index, candidate), candidate)

        found: list[list[Opinion]] = [[] for _ in windows.texts]
        for index, (value, window, first, last) in best.items():
            score = round(float(np.clip(np.exp(value - totals[index].sum()), 0.001, 1)), 3)
            found[index].append(opinion_of(windows.span(window, first, last), score=score))
        return found


def span_logits(start: Tensor, end: Tensor) -> Tensor:
    """``(batch, first, last)`` from ``(batch, length)`` logits.

    A span also needs no other start or end inside it. Without that, a target named twice is often
    read from its first start to its last end.
    """
    no_start, no_end = (functional.logsigmoid(-logits).cumsum(1) for logits in (start, end))
    no_end = functional.pad(no_end, (1, -1))
    spans = (start - no_start - no_end)[:, :, None] + (end + no_start + no_end)[:, None, :]
    return spans.where(torch.ones_like(spans[0], dtype=torch.bool).triu(), -torch.inf)
