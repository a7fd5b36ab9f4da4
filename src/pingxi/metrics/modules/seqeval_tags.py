"""Chunk scores for BIO tags, by seqeval."""

from typing import Any

import evaluate
from datasets import Features, List, Value
from seqeval.metrics import classification_report


class SeqevalTags(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        return evaluate.MetricInfo(
            description="seqeval's precision, recall and F1 in percent, per label and overall",
            citation="Nakayama 2018, seqeval",
            features=Features(predictions=List(Value("string")), references=List(Value("string"))),
        )

    def _compute(self, predictions: list[list[str]], references: list[list[str]]) -> dict[str, Any]:
        report = classification_report(references, predictions, output_dict=True, zero_division=0)
        report["overall"] = report.pop("micro avg")
        return {
            label: {
                "precision": 100 * float(row["precision"]),
                "recall": 100 * float(row["recall"]),
                "f1": 100 * float(row["f1-score"]),
                "gold": int(row["support"]),
            }
            for label, row in report.items()
            if label not in ("macro avg", "weighted avg")
        }
