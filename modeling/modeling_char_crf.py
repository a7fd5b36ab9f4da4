"""A character BiLSTM-CRF with word features: Zhou and Wang (2019), and Li et al. (2018)."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .base import BATCH_TOKENS, PingxiConfig, PingxiModel
from .best_span import read_best_span
from .crf import CRF, Chain, TaggerOutput
from .encoding import Integers
from .records import Opinion
from .recurrent import BidirectionalRNN
from .saved_format import parts_in_tags
from .tags import read_tags
from .tokenization_words import END, MIDDLE, N_DICTIONARY_BITS, WordFeatureTokenizer
from .windows import Windows

# Older Transformers copies only the files that this one names, so these are named too.
_INDIRECT_IMPORTS = """
import .pipeline
import .tidying
import .tokenization_characters
"""

_N_PLACES = 4


class CharCrfConfig(PingxiConfig):
    """The first four switches are Zhou and Wang's parts, and the next two Li et al.'s.

    ``one_target`` is ours: it answers with each review's most probable span, in place of Viterbi.
    """

    model_type = "pingxi-char-crf"

    position_vectors: bool = True
    word_vectors: bool = False
    pos_vectors: bool = True
    crf: bool = True
    position_pos_lstm: bool = False
    dictionary: bool = False
    one_target: bool = False

    tags: list[str] | tuple[str, ...] = ("O",)
    n_tokens: int = 4
    n_pos_tags: int = 1
    n_words: int = 1
    character_width: int = 250
    pos_width: int = 50
    hidden_width: int = 200
    dropout: float = 0.5
    window_size: int = 254

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.opinion_parts = parts_in_tags(self.tags)


class CharCrfModel(PingxiModel):
    config_class = CharCrfConfig
    tokenizer_class = WordFeatureTokenizer

    def __init__(self, config: CharCrfConfig) -> None:
        super().__init__(config)
        # With position vectors, the second half is for characters that do not begin a word.
        width = config.character_width
        self.characters = nn.Embedding(config.n_tokens * (1 + config.position_vectors), width)
        if config.word_vectors:
            self.words = nn.Embedding(config.n_words, width)
        if config.pos_vectors:
            self.pos = nn.Embedding(config.n_pos_tags, config.pos_width)
            width += config.pos_width
        if config.position_pos_lstm:
            self.position_pos = nn.Embedding(config.n_pos_tags * _N_PLACES, config.pos_width)
            self.position_pos_lstm = BidirectionalRNN(
                nn.LSTM, input_width=config.pos_width, hidden_width=config.pos_width
            )
            width += 2 * config.pos_width
        if config.dictionary:
            width += N_DICTIONARY_BITS
        self.dropout = nn.Dropout(config.dropout)
        self.lstm = BidirectionalRNN(nn.LSTM, input_width=width, hidden_width=config.hidden_width)
        self.emissions = nn.Linear(2 * config.hidden_width, len(config.tags))
        if config.crf:
            self.crf = CRF(config.tags)
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, CRF):
            nn.init.zeros_(module.transitions)
        elif isinstance(module, nn.Embedding):
            nn.init.normal_(module.weight, std=0.5)
        else:
            super()._init_weights(module)

    def character_rows(self, input_ids: Tensor, places: Tensor) -> Tensor:
        """Each character's row in ``characters``, given its place in its word."""
        if not self.config.position_vectors:
            return input_ids
        return input_ids + int(self.config.n_tokens) * _goes_on(places)

    def forward(
        self,
        input_ids: Tensor,
        word_features: Tensor,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
    ) -> TaggerOutput:
        """``word_features`` is ``(batch, length, 11)``, as ``WordFeatureTokenizer`` gives it."""
        config = self.config
        mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        places, pos = word_features[..., 0], word_features[..., 1]
        characters = self.characters(self.character_rows(input_ids, places))
        if config.word_vectors:
            words = composed_words(self.words(word_features[..., -1]), characters, places)
            characters = characters + words
        parts = [characters]
        if config.pos_vectors:
            parts.append(self.pos(pos))
        if config.position_pos_lstm:
            parts += self.position_pos_lstm(self.position_pos(pos * _N_PLACES + places), mask)
        inputs = self.dropout(torch.cat(parts, dim=2))
        if config.dictionary:
            inputs = torch.cat([inputs, word_features[..., 2:-1].to(inputs.dtype)], dim=2)
        logits = self.emissions(self.dropout(torch.cat(self.lstm(inputs, mask), dim=2))).float()
        loss = None if labels is None else self._loss(logits, labels, mask)
        return TaggerOutput(loss=loss, logits=logits)

    def _loss(self, logits: Tensor, labels: Tensor, mask: Tensor) -> Tensor:
        if self.config.crf:
            return self.crf.loss(logits, labels, mask)
        # Dropping the first column and two from each length leaves out the special tokens.
        logits, labels, mask = logits[:, 1:-1], labels[:, 1:-1], mask[:, 2:]
        losses = functional.cross_entropy(logits.transpose(1, 2), labels, reduction="none")
        return (losses * mask).sum() / mask.sum()

    def read(self, windows: Windows, tokenizer: Any) -> list[list[Opinion]]:
        if not len(windows):
            return [[] for _ in windows.texts]
        features = np.concatenate([tokenizer.features(text) for text in windows.texts])

        def emissions(batch: Integers) -> Tensor:
            inputs = windows.input_ids(batch), framed(features[windows.token_indices(batch)])
            logits: Tensor = self(*(torch.from_numpy(x).to(self.device) for x in inputs)).logits
            return logits[:, 1:-1]

        if self.config.one_target:
            return read_best_span(
                windows, lambda batch: self._boundary_logits(emissions(batch)), BATCH_TOKENS
            )
        tags = self.config.tags
        return read_tags(windows, lambda batch: self._tag(emissions(batch)), tags, BATCH_TOKENS)

    def _tag(self, emissions: Tensor) -> tuple[np.ndarray, np.ndarray]:
        if self.config.crf:
            chain: Chain = self.crf()
            return chain.read(emissions)
        probabilities, tags = emissions.softmax(2).max(2)
        return tags.cpu().numpy(), probabilities.cpu().numpy()

    def _boundary_logits(self, emissions: Tensor) -> np.ndarray:
        """For the tags O, B and I: a span ends where it is open and the next tag is not I."""
        marginals = self.crf().marginals(emissions) if self.config.crf else emissions.softmax(2)
        _, begins, inside = marginals.unbind(2)
        ends = begins + inside - functional.pad(inside, (-1, 1))
        return torch.stack([begins, ends]).logit(eps=1e-7).cpu().numpy()


def composed_words(words: Tensor, characters: Tensor, places: Tensor) -> Tensor:
    """Equations 9 and 10, at each character: its word's vector ⊕ its word's mean character.

    The paper leaves ⊕ open. It is the mean of the two, as in Chen et al. (2015), whom it follows.
    """
    begins = ~_goes_on(places)
    begins[:, :2] = True  # a window may open inside a word
    word = begins.flatten().cumsum(0) - 1
    flat = characters.flatten(0, 1)
    sums = torch.zeros_like(flat).index_add(0, word, flat)
    means = sums.index_select(0, word) / word.bincount()[word, None]
    return (words + means.view_as(words)) / 2


def _goes_on(places: Tensor) -> Tensor:
    return (places == MIDDLE) | (places == END)


def framed(features: Integers) -> Integers:
    """``(windows, tokens, 11)`` features, with zeros added for the two special tokens."""
    return np.pad(features, ((0, 0), (1, 1), (0, 0)))
