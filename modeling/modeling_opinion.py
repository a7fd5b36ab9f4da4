"""Target, expression, polarity, category and point in one pass, on any encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel
from transformers.utils import ModelOutput

from .base import BATCH_TOKENS, PADDING_LABEL, PingxiConfig, PingxiModel
from .decoding import Decoder
from .encoding import Integers
from .opinion_heads import PairClassifier, SpanScorer, propose_pairs
from .opinion_loss import opinion_loss
from .point_head import PointNamer
from .records import Opinion
from .saved_format import TRIPLET
from .small_encoder import SmallEncoder

# Older Transformers copies only the files that this one names, so these are named too.
_INDIRECT_IMPORTS = """
import .attention
import .pipeline
import .points
import .tidying
import .tokenization_characters
import .windows
"""

_ROUNDING = 0.001  # scores are compared with the threshold once they are rounded


class OpinionConfig(PingxiConfig):
    """Either ``encoder_config`` (any ``AutoModel``) or ``small_encoder`` (its arguments) is set.

    ``calibration`` is the slope and shift, on log-odds, that make a raw score a probability.
    ``points`` lists the points of each polarity, and one less likely than ``point_threshold`` is
    not named.
    """

    model_type = "pingxi-opinion"
    keys_to_ignore_at_inference = ["span_logits", "last_hidden_state"]

    opinion_parts: Sequence[str] = TRIPLET
    encoder_config: Any = None
    small_encoder: dict[str, Any] | None = None
    categories: Sequence[str] = ()
    points: dict[str, list[str]] | None = None
    max_span: int = 20
    pair_width: int = 192
    point_width: int = 256
    threshold: float = 0.5
    point_threshold: float = 0.4
    calibration: Sequence[float] = (1.0, 0.0)


@dataclass
class OpinionOutput(ModelOutput):
    """``span_logits`` is ``(batch, 2, length, max_span)``: see ``SpanScorer``.

    ``opinions`` is what an evaluation compares with the labels. It is ``(batch, length, 8)``, laid
    out and padded as they are, with each pair's score added. Rival pairs are still in it.
    """

    loss: Tensor | None = None
    span_logits: Tensor | None = None
    last_hidden_state: Tensor | None = None
    opinions: Tensor | None = None


class OpinionModel(PingxiModel):
    """Scores spans, pairs the likely ones, and classes each pair.

    An opinion's raw score is ``P(pair is an opinion) * sqrt(P(target) * P(expression))``.
    """

    config_class = OpinionConfig

    def __init__(self, config: OpinionConfig) -> None:
        super().__init__(config)
        self.encoder: Any
        if config.small_encoder is not None:
            self.encoder = SmallEncoder(**config.small_encoder)
            width = self.encoder.width
        else:
            self.encoder = AutoModel.from_config(config.encoder_config)
            width = self.encoder.config.hidden_size
        self.spans = SpanScorer(width=width, max_span=config.max_span)
        self.pairs = PairClassifier(
            width=width, pair_width=config.pair_width, n_categories=len(config.categories)
        )
        self.namer = self.new_namer()
        self.post_init()

    def new_namer(self) -> PointNamer | None:
        """An untrained head for the config's points, if it has any."""
        config = self.config
        if not config.points:
            return None
        namer = PointNamer(
            width=self.spans.first.in_features,
            pair_width=config.pair_width,
            point_width=config.point_width,
            points=config.points,
        )
        return namer.apply(self._init_weights)

    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, nn.Linear | nn.Conv2d):
            nn.init.normal_(module.weight, std=0.7 * module.weight[0].numel() ** -0.5)
        elif isinstance(module, SpanScorer):
            # Few spans are opinions: starting there keeps the first steps' pairs few.
            nn.init.constant_(module.width_bias, -5.0)
            nn.init.zeros_(module.last.weight)
        elif isinstance(module, PointNamer):
            nn.init.zeros_(module.own.weight)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        labels: Tensor | None = None,
        label_scores: Tensor | None = None,
    ) -> OpinionOutput:
        """Read ``(batch, length)`` ids, padded on the right.

        ``labels`` is ``(batch, opinions, 7)``, padded with -100. An opinion is the first and last
        positions of its target (0 if implicit) and of its expression, then its polarity, category
        and point, each -1 if not labelled. ``label_scores`` is a teacher's confidence in each.
        """
        states = self.encoder(input_ids=input_ids, attention_mask=attention_mask)[0]
        present = torch.ones_like(input_ids[:1]) if attention_mask is None else attention_mask
        span_logits = self.spans(states, present.sum(1))
        if labels is None:
            return OpinionOutput(span_logits=span_logits, last_hidden_state=states)

        read = states, present.sum(1).expand(len(states)), span_logits
        real = labels[..., 0] != PADDING_LABEL
        flat = torch.column_stack([real.nonzero()[:, 0], labels[real]])
        scores = span_logits.new_ones(len(flat)) if label_scores is None else label_scores[real]
        loss = opinion_loss(self.pairs, self.namer, *read, flat, scores)
        return OpinionOutput(
            loss=loss * 32 / input_ids.numel(),  # per 32 tokens, whatever the batch's shape
            span_logits=span_logits,
            last_hidden_state=states,
            opinions=None if self.training else self._by_row(*read),
        )

    def score_pairs(self, input_ids: Tensor, floor: Tensor) -> tuple[Tensor, ...]:
        """Every pair that scores about ``floor`` or more, for an unpadded batch: the ONNX graph.

        Returns ``(pairs, 7)`` and the scores. The columns are the row, the first and last positions
        of the target (0 if implicit) and of the expression, the polarity and the category. A model
        with points adds each pair's likeliest one, and how likely it is.
        """
        output = self.forward(input_ids)
        lengths = torch.ones_like(input_ids).sum(1)
        return self._scored(output["last_hidden_state"], lengths, output["span_logits"], floor)

    def _scored(
        self, states: Tensor, lengths: Tensor, span_logits: Tensor, floor: Tensor
    ) -> tuple[Tensor, ...]:
        best, extra = span_logits.max(-1)
        slope, shift = self.config.calibration
        raw_floor = ((_log_odds(floor) - shift) / slope).sigmoid()
        pairs, prior = propose_pairs(best.sigmoid(), extra, raw_floor)
        polarity, category, hidden = self.pairs(states, pairs)
        classes = torch.stack([polarity[:, 1:].argmax(1), category.argmax(1)], dim=1)
        pairs = torch.cat([pairs, classes], dim=1)
        scores = (slope * _log_odds(prior * (1 - polarity.softmax(1)[:, 0])) + shift).sigmoid()
        if self.namer is None:
            return pairs, scores
        kept = (scores >= floor - _ROUNDING).nonzero()[:, 0]
        pairs = pairs[kept]
        logits = self.namer(states, lengths, pairs, hidden[kept], pairs[:, 5])
        likelihood, point = logits.softmax(1).max(1)
        return pairs, scores[kept], point, likelihood

    def _by_row(self, states: Tensor, lengths: Tensor, span_logits: Tensor) -> Tensor:
        floor = span_logits.new_tensor(self.config.threshold)
        pairs, scores, *named = self._scored(states, lengths, span_logits, floor)
        point = named[0] * (named[1] >= self.config.point_threshold) if named else scores * 0
        found, rows = torch.column_stack([pairs[:, 1:], point, scores]), pairs[:, 0].contiguous()
        place = torch.arange(len(rows), device=rows.device) - torch.searchsorted(rows, rows)
        kept = (scores >= floor) & (place < states.shape[1])
        padded = found.new_full((*states.shape[:2], 8), PADDING_LABEL)
        return padded.index_put_((rows[kept], place[kept]), found[kept])

    def score_batch(self, input_ids: Integers, floor: float) -> list[np.ndarray]:
        """``score_pairs``, from and to NumPy."""
        inputs = (torch.as_tensor(value, device=self.device) for value in (input_ids, floor))
        return [output.cpu().numpy() for output in self.score_pairs(*inputs)]

    def answer(
        self, texts: Sequence[str], tokenizer: Any, threshold: float | None = None
    ) -> list[list[Opinion]]:
        floor = float(self.config.threshold if threshold is None else threshold)
        decoder = Decoder.of(vars(self.config) | {"threshold": floor})
        score_batch = partial(self.score_batch, floor=floor)
        return decoder.read(self.windows(texts, tokenizer), score_batch, BATCH_TOKENS)


def _log_odds(probability: Tensor) -> Tensor:
    bounded = probability.clamp(1e-5, 1 - 1e-5)
    return (bounded / (1 - bounded)).log()
