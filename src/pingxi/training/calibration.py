"""Platt scaling: make an opinion's score the chance that its triplet is exactly right."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

from pingxi.labelled import Labelled
from pingxi.metrics.exact import Labels, unmatched

# A pull towards no change, which a few dozen opinions outweigh.
_PRIOR_WEIGHT = 2.0


def outcomes(found: Labels, data: Labelled) -> tuple[np.ndarray, np.ndarray]:
    """Each opinion's score, and whether it is right."""
    scores, right = [], []
    for opinions, expected in zip(found, data.opinions, strict=True):
        wrong = unmatched(opinions, expected, "triplet", data.match)
        scores += [opinion["score"] for opinion in opinions]
        right += [opinion not in wrong for opinion in opinions]
    return np.array(scores, dtype=float), np.array(right, dtype=bool)


def fit_calibration(found: Labels, dev: Labelled) -> list[float]:
    """The slope and the shift."""
    scores, right = outcomes(found, dev)
    log_odds, signs = logit(scores.clip(0.0003, 0.9997)), np.where(right, 1, -1)

    def loss(line: np.ndarray) -> float:
        misfit = -log_expit(signs * (line[0] * log_odds + line[1])).sum()
        return float(misfit + _PRIOR_WEIGHT * ((line[0] - 1) ** 2 + line[1] ** 2))

    best = minimize(loss, [1.0, 0.0], bounds=[(0.3, 1.5), (-3, 3)])
    return [round(float(value), 4) for value in best.x]


def calibrated(score: float, calibration: Sequence[float]) -> float:
    return float(expit(calibration[0] * logit(score) + calibration[1]))


def uncalibrated(score: float, calibration: Sequence[float]) -> float:
    return float(expit((logit(score) - calibration[1]) / calibration[0]))
