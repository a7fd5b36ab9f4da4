"""Exact match beside Wang and Chen's own scoring."""

import evaluate

from pingxi.errors import PingxiError
from pingxi.metrics.exact import Labels
from pingxi.metrics.inputs import opinion_metric_info
from pingxi.metrics.single_target import SingleTargetScore, has_single_targets, single_target_score


class SingleTarget(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return opinion_metric_info("Scores for reviews with one target each", "Wang and Chen 2023")

    def _compute(self, predictions: Labels, references: Labels) -> SingleTargetScore:
        if not has_single_targets(references):
            raise PingxiError("single_target needs exactly one labelled target per review")
        return single_target_score(predictions, references)
