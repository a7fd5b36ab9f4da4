"""What the opinion model learns from: its spans, its pairs, and their classes."""

import torch
from torch import Tensor
from torch.nn import functional

from .opinion_heads import PairClassifier, propose_pairs
from .point_head import PointNamer

_TRAINING_FLOOR = 0.2
_CATEGORY_WEIGHT = 0.5
_PAIR_COUNT_STEP = 128


def opinion_loss(
    classifier: PairClassifier,
    namer: PointNamer | None,
    states: Tensor,
    lengths: Tensor,
    span_logits: Tensor,
    labels: Tensor,
    scores: Tensor,
) -> Tensor:
    """The sum over a batch. Each of ``labels`` is a row of the batch, then that row's label."""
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

    polarity, category, hidden = (x[: len(pairs)] for x in classifier(states, _filled(pairs)))
    log_polarity = polarity.log_softmax(-1)
    log_opinion = log_polarity[:, 1:].logsumexp(-1)
    pair_loss = -(weight * (truth * log_opinion + (1 - truth) * log_polarity[:, 0])).sum()
    class_loss = _class_loss(polarity[gold, 1:], labels[:, 5], scores)
    class_loss += _CATEGORY_WEIGHT * _class_loss(category[gold], labels[:, 6], scores)
    if namer is not None:
        named = labels[:, 7] >= 0
        own = _filled(labels[named])
        points = namer(states, lengths, own[:, :5], _filled(hidden[gold[named]]), own[:, 5])
        class_loss += _class_loss(points[: named.sum()], labels[named, 7], scores[named])
    loss: Tensor = span_loss + pair_loss + class_loss
    return loss


def _filled(rows: Tensor) -> Tensor:
    """Filled up to a round count, since torch builds CPU kernels anew for every shape."""
    return functional.pad(rows, (0, 0, 0, -len(rows) % _PAIR_COUNT_STEP))


def _class_loss(logits: Tensor, labels: Tensor, scores: Tensor) -> Tensor:
    losses = functional.cross_entropy(logits, labels, ignore_index=-1, reduction="none")
    return (losses * scores).sum()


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
