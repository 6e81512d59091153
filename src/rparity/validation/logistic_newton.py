"""Newton's method for a small logistic regression. The caller brings the stopping rule."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dgesv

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
    return _deviance_and_tail(1 - 2 * y, logit, weights)[0]


def _deviance_and_tail(
    sign: FloatArray, logit: FloatArray, weights: FloatArray
) -> tuple[float, FloatArray]:
    """`sign` is 1 - 2y. The tail is the odds of each row's less probable class."""
    size = np.abs(logit)
    tail = np.exp(-size)
    return float(2 * (weights @ np.log1p(tail)) + weights @ (size + sign * logit)), tail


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
    sign = 1 - 2 * y
    deviance, tail = _deviance_and_tail(sign, logit, weights)
    while True:
        total = 1 + tail
        score = columns @ (weights * (y - np.maximum(tail, logit > 0) / total))
        whitened = columns * (np.sqrt(weights * tail) / total)
        *_, step, is_singular = dgesv(whitened @ whitened.T, score)
        if is_singular:
            return
        for _ in range(halvings + 1):
            logit = (coefficients + step) @ columns + offset
            after, tail = _deviance_and_tail(sign, logit, weights)
            if after <= deviance + _SLACK:
                break
            step = step / 2
        else:
            return
        coefficients, gain, deviance = coefficients + step, deviance - after, after
        yield NewtonStep(coefficients, deviance, gain, score)
