"""Shao, Zhang, Huang and Xiang: a review's polarity from ON-LSTM, a GCN and self-attention."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.utils import ModelOutput

from .attention import SelfAttention, padding_bias
from .base import PingxiConfig, PingxiModel
from .records import Sentiment
from .recurrent import BidirectionalRNN, OrderedNeuronsLSTM, mirrored
from .tokenization_trees import N_PIECES, TreeTokenizer

# Older Transformers copies only the files that this one names, so these are named too.
_INDIRECT_IMPORTS = """
import .encoding
import .parsing
import .pipeline
import .saved_format
import .tidying
import .tokenization_characters
import .tokenization_vocabulary
import .windows
"""

_BATCH_WINDOWS = 64


class OgAttConfig(PingxiConfig):
    """With ``ordered_neurons`` off, an LSTM of the same total width reads the words.

    ``bidirectional`` applies to that LSTM alone. A review is the mean of its words' states, or with
    ``last_state`` the state after its last word in each direction. The paper has ``piece_vectors``
    and ``residual_attention`` off.
    """

    model_type = "pingxi-og-att"

    ordered_neurons: bool = True
    gcn: bool = True
    attention: bool = True
    bidirectional: bool = True
    last_state: bool = False
    piece_vectors: bool = True
    residual_attention: bool = True

    answer_field: str = "sentiment"
    polarities: list[str] | tuple[str, ...] = ("positive", "negative")
    n_tokens: int = 4
    word_width: int = 512
    piece_width: int = 64
    hidden_width: int = 192
    chunk: int = 8
    dropout: float = 0.5
    window_size: int = 256


@dataclass
class SentimentOutput(ModelOutput):
    """``logits`` is ``(batch, polarities)``."""

    loss: Tensor | None = None
    logits: Tensor | None = None


class OgAttModel(PingxiModel):
    config_class = OgAttConfig
    tokenizer_class = TreeTokenizer

    def __init__(self, config: OgAttConfig) -> None:
        super().__init__(config)
        self.words = nn.Embedding(config.n_tokens, config.word_width)
        inputs, width = config.word_width, config.hidden_width
        if config.piece_vectors:
            self.pieces = nn.Embedding(N_PIECES, config.piece_width, padding_idx=0)
            inputs += config.piece_width
        if config.ordered_neurons:
            self.on_lstm = OrderedNeuronsLSTM(
                input_width=inputs, hidden_width=width, chunk=config.chunk
            )
        elif config.bidirectional:
            self.lstm = BidirectionalRNN(nn.LSTM, input_width=inputs, hidden_width=width // 2)
        else:
            self.onward_lstm = nn.LSTM(inputs, width, batch_first=True)
        if config.gcn:
            self.gcn = nn.Linear(width, width, bias=False)
        if config.attention:
            self.attention = SelfAttention(
                width=width, n_heads=1, bare=not config.residual_attention
            )
        self.dropout = nn.Dropout(config.dropout)
        self.classifier = nn.Linear(width, len(config.polarities))
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, nn.Linear):
            nn.init.normal_(module.weight, std=0.7 * module.in_features**-0.5)

    def forward(
        self,
        input_ids: Tensor,
        pieces: Tensor,
        heads: Tensor,
        attention_mask: Tensor,
        labels: Tensor | None = None,
    ) -> SentimentOutput:
        """``heads`` is each word's head's position, and ``pieces`` is ``(batch, length, 4)``."""
        config, mask = self.config, attention_mask
        vectors = self.words(input_ids)
        if config.piece_vectors:
            vectors = torch.cat([vectors, self.pieces(pieces).sum(2)], dim=2)
        # One mask serves all of a review's words.
        states = self._read(vectors * self.dropout(torch.ones_like(vectors[:, :1])), mask)
        if config.gcn:
            adjacency = normalised_adjacency(heads, mask).to(states.dtype)
            states = states + (adjacency @ self.gcn(states)).relu()
        if config.attention:
            attended = self.attention(states, padding_bias(mask))
            states = states + attended if config.residual_attention else attended
        pooled = self._pooled(states, mask)
        logits = self.classifier(self.dropout(pooled)).float()
        loss = None if labels is None else functional.cross_entropy(logits, labels)
        return SentimentOutput(loss=loss, logits=logits)

    def _read(self, vectors: Tensor, mask: Tensor) -> Tensor:
        states: Tensor
        if self.config.ordered_neurons:
            states = self.on_lstm(vectors)
        elif self.config.bidirectional:
            states = torch.cat(self.lstm(vectors, mask), dim=2)
        else:
            states = self.onward_lstm(vectors)[0]
        return states.to(vectors.dtype)

    def _pooled(self, states: Tensor, mask: Tensor) -> Tensor:
        if not self.config.last_state:
            return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        last = mirrored(states, mask)[:, 0]
        if self.config.ordered_neurons or not self.config.bidirectional:
            return last
        return torch.cat([last.chunk(2, dim=1)[0], states[:, 0].chunk(2, dim=1)[1]], dim=1)

    def answer(self, texts: Sequence[str], tokenizer: Any) -> list[Sentiment | None]:
        """A long review's windows are averaged by their length. One with no words has none."""
        windows = [
            (index, window)
            for index, tree in enumerate(tokenizer.parses(texts))
            for window in tokenizer.windows(tree, self.config.window_size)
        ]
        windows.sort(key=lambda item: len(item[1]["heads"]))
        totals = torch.zeros(len(texts), len(self.config.polarities))
        lengths = torch.zeros(len(texts), 1)
        for start in range(0, len(windows), _BATCH_WINDOWS):
            indices, rows = zip(*windows[start : start + _BATCH_WINDOWS], strict=True)
            batch = tokenizer.batch(rows)
            words = batch["attention_mask"].sum(1, keepdim=True).float()
            logits = self(**batch.to(self.device)).logits.cpu()
            totals.index_add_(0, torch.tensor(indices), logits * words)
            lengths.index_add_(0, torch.tensor(indices), words)
        scores, best = (totals / lengths.clamp(min=1)).softmax(1).max(1)
        return [
            {"label": self.config.polarities[label], "score": round(score, 3)} if length else None
            for label, score, length in zip(best.tolist(), scores.tolist(), lengths, strict=True)
        ]


def normalised_adjacency(heads: Tensor, mask: Tensor) -> Tensor:
    """``D^-½ A D^-½`` of the trees, made symmetric and with self-loops."""
    length = heads.shape[1]
    arcs = functional.one_hot(heads, length) * mask[..., None]
    adjacency = (arcs + arcs.mT + torch.eye(length, device=heads.device)).clamp(max=1)
    scale = adjacency.sum(2).rsqrt()
    return scale[:, :, None] * adjacency * scale[:, None, :]
