"""Target, expression, polarity, category and point in one pass, on any encoder."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoConfig, AutoModel, PreTrainedConfig, initialization
from transformers.configuration_utils import SubConfigSpec
from transformers.utils import ModelOutput

from .base import BATCH_TOKENS, PingxiConfig, PingxiModel
from .decoding import Decoder
from .encoding import Integers
from .opinion_heads import PairClassifier, SpanScorer, propose_pairs
from .point_head import PointNamer
from .records import Opinion
from .saved_format import TRIPLET
from .small_encoder import SmallEncoder
from .windows import Windows

_TRAINING_FLOOR = 0.2
_CATEGORY_WEIGHT = 0.5
_PAIR_COUNT_STEP = 128
_ROUNDING = 0.001  # scores are compared with the threshold once they are rounded


class OpinionConfig(PingxiConfig):
    """Either ``encoder_config`` (any ``AutoModel``) or ``small_encoder`` (its arguments) is set.

    ``calibration`` is the slope and shift, on log-odds, that make a raw score a probability.
    ``points`` lists the points of each polarity, and one less likely than ``point_threshold`` is
    not named.
    """

    model_type = "pingxi-opinion"
    sub_configs_defaults = {"encoder_config": SubConfigSpec(AutoConfig, "bert", optional=True)}

    opinion_parts: list[str] | tuple[str, ...] = TRIPLET
    encoder_config: dict[str, Any] | PreTrainedConfig | None = None
    small_encoder: dict[str, Any] | None = None
    categories: list[str] | tuple[str, ...] = ()
    points: dict[str, list[str]] | None = None
    max_span: int = 20
    pair_width: int = 192
    point_width: int = 256
    threshold: float = 0.5
    point_threshold: float = 0.4
    calibration: list[float] | tuple[float, ...] = (1.0, 0.0)


@dataclass
class OpinionOutput(ModelOutput):
    """``span_logits`` is ``(batch, 2, length, max_span)``: see ``SpanScorer``."""

    loss: Tensor | None = None
    span_logits: Tensor | None = None
    last_hidden_state: Tensor | None = None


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
        return PointNamer(
            width=self.spans.first.in_features,
            pair_width=config.pair_width,
            point_width=config.point_width,
            points=config.points,
        )

    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, nn.Linear | nn.Conv2d):
            initialization.normal_(module.weight, std=0.7 * module.weight[0].numel() ** -0.5)
        elif isinstance(module, SpanScorer):
            # Few spans are opinions: starting there keeps the first steps' pairs few.
            initialization.constant_(module.width_bias, -5.0)
            initialization.zeros_(module.last.weight)
        elif isinstance(module, PointNamer):
            initialization.zeros_(module.own.weight)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        labels: Tensor | None = None,
        label_scores: Tensor | None = None,
    ) -> OpinionOutput:
        """Read ``(batch, length)`` ids, padded on the right.

        ``labels`` is ``(opinions, 8)``, laid out as in ``score_pairs``, with -1 for a class that is
        not labelled. ``label_scores`` is a teacher's confidence in each, or 1.
        """
        states = self.encoder(input_ids=input_ids, attention_mask=attention_mask)[0]
        present = torch.ones_like(input_ids[:1]) if attention_mask is None else attention_mask
        lengths = present.sum(1)
        span_logits = self.spans(states, lengths)
        loss = None
        if labels is not None:
            scores = span_logits.new_ones(len(labels)) if label_scores is None else label_scores
            loss = self._loss(states, lengths.expand(len(states)), span_logits, labels, scores)
            loss = loss * 32 / input_ids.numel()  # per 32 tokens, whatever the batch's shape
        return OpinionOutput(loss=loss, span_logits=span_logits, last_hidden_state=states)

    def _loss(
        self, states: Tensor, lengths: Tensor, span_logits: Tensor, labels: Tensor, scores: Tensor
    ) -> Tensor:
        span_labels = torch.zeros_like(span_logits)
        gold_spans = _span_indices(labels, span_logits.shape)
        span_labels.view(-1).scatter_reduce_(0, gold_spans.flatten(), scores.repeat(2), "amax")
        span_labels[:, 0, 0, 0] = 0.0
        span_loss = functional.binary_cross_entropy_with_logits(
            span_logits, span_labels, reduction="sum"
        )

        # Pairs to learn from: the gold ones, gold spans wrongly crossed, and the model's own.
        predicted = span_logits.detach().sigmoid()
        crossed, _ = propose_pairs(*span_labels.max(-1), _TRAINING_FLOOR)
        own, prior = propose_pairs(*predicted.max(-1), _TRAINING_FLOOR)
        # At most one per token, or a step where every span looks likely would exhaust memory.
        own = own[prior.topk(min(len(own), states.shape[:2].numel())).indices]
        pairs, inverse = _distinct(torch.cat([labels[:, :5], crossed, own]), states.shape[1])
        gold = inverse[: len(labels)]
        span_labels, plausible = span_labels.clone(), torch.maximum(predicted, span_labels)
        span_labels[:, 0, 0, 0] = plausible[:, 0, 0, 0] = 1.0
        weight = plausible.take(_span_indices(pairs, plausible.shape)).prod(0).sqrt()
        # This inverts the scoring formula, so that a student's score imitates its teacher's.
        truth = torch.zeros_like(weight)
        truth[gold] = scores / span_labels.take(gold_spans).prod(0).sqrt()

        polarity, category, hidden = (x[: len(pairs)] for x in self.pairs(states, _filled(pairs)))
        log_polarity = polarity.log_softmax(-1)
        log_opinion = log_polarity[:, 1:].logsumexp(-1)
        pair_loss = -(weight * (truth * log_opinion + (1 - truth) * log_polarity[:, 0])).sum()
        class_loss = _class_loss(polarity[gold, 1:], labels[:, 5], scores)
        class_loss += _CATEGORY_WEIGHT * _class_loss(category[gold], labels[:, 6], scores)
        if self.namer is not None:
            named = labels[:, 7] >= 0
            own = _filled(labels[named])
            points = self.namer(
                states, lengths, own[:, :5], _filled(hidden[gold[named]]), own[:, 5]
            )
            class_loss += _class_loss(points[: named.sum()], labels[named, 7], scores[named])
        loss: Tensor = span_loss + pair_loss + class_loss
        return loss

    def score_pairs(self, input_ids: Tensor, floor: Tensor) -> tuple[Tensor, ...]:
        """Every pair that scores about ``floor`` or more, for an unpadded batch: the ONNX graph.

        Returns ``(pairs, 7)`` and the scores. The columns are the row, the first and last positions
        of the target (0 if implicit) and of the expression, the polarity and the category. A model
        with points adds each pair's likeliest one, and how likely it is.
        """
        output = self.forward(input_ids)
        states = output.last_hidden_state
        assert output.span_logits is not None and states is not None
        best, extra = output.span_logits.max(-1)
        slope, shift = self.config.calibration
        raw_floor = ((_log_odds(floor) - shift) / slope).sigmoid()
        pairs, prior = propose_pairs(best.sigmoid(), extra, raw_floor)
        polarity, category, hidden = self.pairs(states, pairs)
        classes = torch.stack([polarity[:, 1:].argmax(1), category.argmax(1)], dim=1)
        raw = prior * (1 - polarity.softmax(1)[:, 0])
        pairs, scores = (
            torch.cat([pairs, classes], dim=1),
            (slope * _log_odds(raw) + shift).sigmoid(),
        )
        if self.namer is None:
            return pairs, scores
        kept = (scores >= floor - _ROUNDING).nonzero()[:, 0]
        pairs, lengths = pairs[kept], torch.ones_like(input_ids).sum(1)
        logits = self.namer(states, lengths, pairs, hidden[kept], pairs[:, 5])
        likelihood, point = logits.softmax(1).max(1)
        return pairs, scores[kept], point, likelihood

    def score_batch(self, input_ids: Integers) -> list[np.ndarray]:
        """``score_pairs`` at the config's threshold, from and to NumPy."""
        floor = torch.tensor(self.config.threshold, device=self.device)
        outputs = self.score_pairs(torch.from_numpy(input_ids).to(self.device), floor)
        return [output.cpu().numpy() for output in outputs]

    def read(self, windows: Windows, tokenizer: Any) -> list[list[Opinion]]:
        return Decoder.of(vars(self.config)).read(windows, self.score_batch, BATCH_TOKENS)


def _filled(rows: Tensor) -> Tensor:
    """Filled up to a round count, since torch builds CPU kernels anew for every shape."""
    return functional.pad(rows, (0, 0, 0, -len(rows) % _PAIR_COUNT_STEP))


def _class_loss(logits: Tensor, labels: Tensor, scores: Tensor) -> Tensor:
    losses = functional.cross_entropy(logits, labels, ignore_index=-1, reduction="none")
    return (losses * scores).sum()


def _log_odds(probability: Tensor) -> Tensor:
    bounded = probability.clamp(1e-5, 1 - 1e-5)
    return (bounded / (1 - bounded)).log()


def _span_indices(pairs: Tensor, shape: torch.Size) -> Tensor:
    """``(2, pairs)``: where each pair's target and expression stand in flattened span logits."""
    _, _, length, max_span = shape
    first, last = pairs[:, [1, 3]].T, pairs[:, [2, 4]].T
    role = torch.arange(2, device=pairs.device)[:, None]
    return ((pairs[:, 0] * 2 + role) * length + first) * max_span + last - first


def _distinct(pairs: Tensor, length: int) -> tuple[Tensor, Tensor]:
    """``pairs.unique(dim=0, return_inverse=True)``, by way of one integer per row for speed."""
    place_values = length ** torch.arange(4, -1, -1, device=pairs.device)
    keys, inverse = (pairs * place_values).sum(1).unique(return_inverse=True)
    return pairs.new_empty(len(keys), 5).index_copy_(0, inverse, pairs), inverse
