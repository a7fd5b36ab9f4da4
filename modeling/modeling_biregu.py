"""Zhao, Wang and Chu: aspect terms from double embeddings, two BiReGU layers and attention."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel

from .attention import SelfAttention, padding_bias
from .base import BATCH_TOKENS, PingxiConfig, PingxiModel
from .crf import CRF, Chain, TaggerOutput
from .encoding import Integers
from .records import Opinion
from .recurrent import BidirectionalRNN, BiReGU
from .saved_format import parts_in_tags
from .tags import read_tags
from .tokenization_vocabulary import VocabularyTokenizer
from .windows import Windows

# Older Transformers copies only the files that this one names, so these are named too.
_INDIRECT_IMPORTS = """
import .pipeline
import .tidying
import .tokenization_characters
"""


class BiReguConfig(PingxiConfig):
    """With ``encoder_config``, that encoder's states are the general embedding.

    The paper has ``gates_read_cell`` and ``residual_attention`` off.
    """

    model_type = "pingxi-biregu"

    domain_vectors: bool = True
    regu: bool = True
    attention: bool = True
    second_layer: bool = True
    gates_read_cell: bool = True
    residual_attention: bool = True

    encoder_config: Any = None
    tags: list[str] | tuple[str, ...] = ("O",)
    n_tokens: int = 4
    general_width: int = 300
    domain_width: int = 100
    hidden_width: int = 300
    n_heads: int = 6
    dropout: float = 0.4

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.opinion_parts = parts_in_tags(self.tags)


class BiReguModel(PingxiModel):
    config_class = BiReguConfig
    tokenizer_class = VocabularyTokenizer

    def __init__(self, config: BiReguConfig) -> None:
        super().__init__(config)
        if config.encoder_config is None:
            self.general = nn.Embedding(config.n_tokens, config.general_width)
            width = config.general_width
        else:
            self.encoder = AutoModel.from_config(config.encoder_config)
            width = self.encoder.config.hidden_size
        if config.domain_vectors:
            self.domain = nn.Embedding(config.n_tokens, config.domain_width)
            width += config.domain_width
        self.dropout = nn.Dropout(config.dropout)
        self.first = self._recurrent_layer(width)
        width = 2 * config.hidden_width
        if config.attention:
            self.attention = SelfAttention(
                width=width, n_heads=config.n_heads, bare=not config.residual_attention
            )
        if config.second_layer:
            self.second = self._recurrent_layer(width)
        self.emissions = nn.Linear(width, len(config.tags))
        self.crf = CRF(config.tags)
        self.post_init()

    def _recurrent_layer(self, width: int) -> nn.Module:
        widths = {"input_width": width, "hidden_width": self.config.hidden_width}
        if self.config.regu:
            return BiReGU(**widths, gates_read_cell=self.config.gates_read_cell)
        return BidirectionalRNN(nn.LSTM, **widths)

    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, CRF):
            nn.init.zeros_(module.transitions)
        elif isinstance(module, nn.Linear):
            # A random update from attention would be larger than the states that it is added to.
            is_update = self.config.attention and module is self.attention.output
            nn.init.normal_(module.weight, std=0.0 if is_update else module.in_features**-0.5)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        labels: Tensor | None = None,
    ) -> TaggerOutput:
        config = self.config
        mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        if config.encoder_config is None:
            states = self.general(input_ids)
        else:
            states = self.encoder(input_ids=input_ids, attention_mask=mask)[0]
        if config.domain_vectors:
            states = torch.cat([states, self.domain(input_ids)], dim=2)
        states = torch.cat(self.first(self.dropout(states), mask), dim=2)
        if config.attention:
            attended = self.attention(self.dropout(states), padding_bias(mask))
            states = states + self.dropout(attended) if config.residual_attention else attended
        if config.second_layer:
            states = torch.cat(self.second(self.dropout(states), mask), dim=2)
        logits = self.emissions(self.dropout(states)).float()
        loss = None if labels is None else self.crf.loss(logits, labels, mask)
        return TaggerOutput(loss=loss, logits=logits)

    def read(self, windows: Windows, tokenizer: Any) -> list[list[Opinion]]:
        chain: Chain = self.crf()

        def tagger(batch: Integers) -> tuple[np.ndarray, np.ndarray]:
            input_ids = torch.from_numpy(windows.input_ids(batch)).to(self.device)
            return chain.read(self(input_ids).logits[:, 1:-1])

        return read_tags(windows, tagger, self.config.tags, BATCH_TOKENS)
