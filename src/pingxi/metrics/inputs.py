"""The inputs of the ``evaluate`` modules that score opinions."""

import evaluate
from datasets import Features

from pingxi.data_scripts.builder import RECORD_FEATURES


def opinion_metric_info(description: str, citation: str = "") -> evaluate.MetricInfo:
    opinions = RECORD_FEATURES["opinions"]
    return evaluate.MetricInfo(
        description=description,
        citation=citation,
        inputs_description="predictions and references: a list of opinions per review",
        features=Features(predictions=opinions, references=opinions),
    )
