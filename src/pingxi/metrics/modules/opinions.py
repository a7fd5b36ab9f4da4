"""Exact span, pair and triplet scores."""

import evaluate

from pingxi.metrics.exact import Labels, Match, Score, exact_scores
from pingxi.metrics.inputs import opinion_metric_info


class Opinions(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return opinion_metric_info("Exact-match scores at each level that the references label")

    def _compute(
        self, predictions: Labels, references: Labels, match: Match = "offsets"
    ) -> dict[str, Score]:
        return exact_scores(predictions, references, match)
