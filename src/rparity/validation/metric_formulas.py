"""The arithmetic of the metrics, on plain arrays. Each is NaN where the rows cannot give it."""

from itertools import islice
from typing import Literal

import numpy as np

from rparity.arrays import FloatArray, IntArray
from rparity.blas import dot
from rparity.validation.logistic_newton import newton_steps

Weights = FloatArray | None
CalibrationPart = Literal["intercept", "slope", "shift"]

#: R's logit link keeps a probability this far from 0 and 1.
_EDGE = float(np.finfo(float).eps)
#: Newton's error is the square of its step, so after a step this small none is left.
_LAST_STEP = 1e-7


def weighted_mean(values: FloatArray, weights: Weights) -> float:
    """NaN if no value has any weight."""
    total = len(values) if weights is None else weights.sum()
    if not total:
        return np.nan
    return float((values.sum() if weights is None else dot(values, weights)) / total)


def rmse(y: FloatArray, yhat: FloatArray, weights: Weights) -> float:
    return float(np.sqrt(weighted_mean(np.square(y - yhat), weights)))


def mae(y: FloatArray, yhat: FloatArray, weights: Weights) -> float:
    return weighted_mean(np.abs(y - yhat), weights)


def r_squared(y: FloatArray, yhat: FloatArray, weights: Weights) -> float:
    if _is_constant(y, weights):
        return np.nan
    total = weighted_mean(np.square(y - weighted_mean(y, weights)), weights)
    return 1 - weighted_mean(np.square(y - yhat), weights) / total


def accuracy(y: FloatArray, yhat: FloatArray, weights: Weights) -> float:
    return weighted_mean(_chosen_classes(yhat) == y, weights)


def kappa(y: FloatArray, yhat: FloatArray, weights: Weights) -> float:
    count = 2 if yhat.ndim == 1 else yhat.shape[1]
    sides = (y.astype(np.intp), _chosen_classes(yhat))
    observed, predicted = (np.bincount(side, weights, count) for side in sides)
    chance = float(observed / observed.sum() @ (predicted / predicted.sum()))
    return (accuracy(y, yhat, weights) - chance) / (1 - chance) if chance < 1 else np.nan


def recall(y: FloatArray, yhat: FloatArray, weights: Weights, *, of: int) -> float:
    """The share of the rows of one class that are predicted as it."""
    rows = y == of
    return accuracy(y[rows], yhat[rows], None if weights is None else weights[rows])


def auc(y: FloatArray, score: FloatArray, weights: Weights) -> float:
    return area_under_roc(*classes_by_score(y, score, weights)[1:])


def area_under_roc(ones: FloatArray, zeros: FloatArray) -> float:
    """From the weight of each class at each distinct score, in rising order."""
    pairs = ones.sum() * zeros.sum()
    return float(dot(ones, zeros.cumsum() - zeros / 2) / pairs) if pairs else np.nan


def classes_by_score(
    y: FloatArray, score: FloatArray, weights: Weights
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The distinct scores in rising order, and the weight of 1s and of 0s at each."""
    distinct, position = np.unique(score, return_inverse=True)
    ones, zeros = (
        np.asarray(np.bincount(position, side if weights is None else side * weights), float)
        for side in (y, 1 - y)
    )
    return distinct, ones, zeros


def calibration_line(
    y: FloatArray, yhat: FloatArray, weights: Weights, *, part: CalibrationPart
) -> float:
    """A coefficient of the least-squares line of y on yhat."""
    mean_y, mean_yhat = weighted_mean(y, weights), weighted_mean(yhat, weights)
    if part == "shift":
        return mean_y - mean_yhat
    if _is_constant(yhat, weights):
        return np.nan
    centred = yhat - mean_yhat
    slope = weighted_mean(centred * (y - mean_y), weights) / weighted_mean(centred**2, weights)
    return slope if part == "slope" else mean_y - slope * mean_yhat


def logistic_line(
    y: FloatArray, yhat: FloatArray, weights: Weights, *, part: CalibrationPart
) -> float:
    """A coefficient of the logistic regression of y on the logit of yhat."""
    if not 0 <= yhat.min() <= yhat.max() <= 1:
        return np.nan
    kept = yhat.clip(_EDGE, 1 - _EDGE)
    line = logistic_calibration(y, np.log(kept / (1 - kept)), weights, part != "shift")
    return line[part == "slope"]


def logistic_calibration(
    y: FloatArray, logit: FloatArray, weights: Weights, free_slope: bool = True
) -> tuple[float, float]:
    """The intercept and slope at the maximum of the likelihood; NaN if it has none."""
    w = np.ones(len(y)) if weights is None else weights
    events, others = logit[w * y > 0], logit[w * (1 - y) > 0]
    if not (len(events) and len(others)):
        return np.nan, np.nan
    if free_slope and (events.min() >= others.max() or events.max() <= others.min()):
        return np.nan, np.nan
    ones, share = np.ones(len(y)), weighted_mean(y, w)
    null, centre = np.log(share / (1 - share)), weighted_mean(logit, w)
    if free_slope:
        columns, start, offset = np.array([ones, logit - centre]), np.array([null, 0]), 0 * ones
    else:
        columns, start, offset = ones[None], np.array([null]), logit - centre
    # Far from the maximum a step can overshoot by many powers of two.
    for step in islice(newton_steps(columns, y, w, start, offset=offset, halvings=60), 200):
        if np.abs((step.coefficients - start) @ columns).max() < _LAST_STEP:
            slope = float(step.coefficients[1]) if free_slope else 1.0
            return float(step.coefficients[0] - slope * centre), slope
        start = step.coefficients
    return np.nan, np.nan


def _chosen_classes(yhat: FloatArray) -> IntArray:
    """The most probable class of each row, or on a tie the first."""
    return (yhat > 0.5).astype(np.intp) if yhat.ndim == 1 else yhat.argmax(axis=1)


def _is_constant(values: FloatArray, weights: Weights) -> bool:
    counted = values if weights is None else values[weights > 0]
    return not len(counted) or counted.min() == counted.max()
