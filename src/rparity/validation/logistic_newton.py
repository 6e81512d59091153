"""Newton's method for a small logistic regression. The caller brings the stopping rule."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rparity.arrays import FloatArray

#: A step is halved while it raises the deviance by more than this, which allows for rounding.
_SLACK = 1e-6


class NewtonStep(NamedTuple):
    coefficients: FloatArray
    deviance: float
    #: How much the step lowered the deviance, and the score vector that it set out from.
    gain: float
    score: FloatArray


def logistic_deviance(y: FloatArray, logit: FloatArray, weights: FloatArray) -> float:
    """-2 times the log-likelihood, in a form that overflows for no logit."""
    size = np.abs(logit)
    return float(weights @ (2 * np.log1p(np.exp(-size)) + size + (1 - 2 * y) * logit))


def newton_steps(
    columns: FloatArray,
    y: FloatArray,
    weights: FloatArray,
    start: FloatArray,
    *,
    offset: FloatArray | float = 0.0,
    halvings: int,
) -> Iterator[NewtonStep]:
    """Yield step after step, until one cannot be taken. `columns` is columns x rows."""
    coefficients, logit = start, start @ columns + offset
    deviance = logistic_deviance(y, logit, weights)
    while True:
        tail = np.exp(-np.abs(logit))
        score = columns @ (weights * (y - np.where(logit > 0, 1, tail) / (1 + tail)))
        whitened = columns * (np.sqrt(weights * tail) / (1 + tail))
        try:
            step = np.linalg.solve(whitened @ whitened.T, score)
        except np.linalg.LinAlgError:
            return
        for _ in range(halvings + 1):
            logit = (coefficients + step) @ columns + offset
            if (after := logistic_deviance(y, logit, weights)) <= deviance + _SLACK:
                break
            step = step / 2
        else:
            return
        coefficients, gain, deviance = coefficients + step, deviance - after, after
        yield NewtonStep(coefficients, deviance, gain, score)
