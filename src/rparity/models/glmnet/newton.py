"""The quadratic approximation to a binomial or poisson deviance, and that deviance."""

import math
from typing import NamedTuple

import numpy as np

from rparity.arrays import FloatArray
from rparity.compiled import kernel
from rparity.models.glmnet.descent import N_ACTIVE, Iterate, Quadratic, dot

GAUSSIAN, BINOMIAL, POISSON = range(3)
#: glmnet.control's `pmin`: a probability nearer than this to 0 or 1 is taken to be there.
MIN_PROBABILITY = 1e-9
_MAX_LOGIT = math.log(1 / MIN_PROBABILITY - 1)
# glmnet keeps a poisson mean under a tenth of the largest double.
_MAX_LOG_MEAN = math.log(0.1 * np.finfo(float).max)


class Outcomes(NamedTuple):
    """The response's side of a fit. The gaussian family needs none of the arrays."""

    family: int
    y: FloatArray
    #: The prior weights, which sum to 1.
    weights: FloatArray
    offset: FloatArray
    #: Where `approximate` leaves the linear predictor and the mean.
    link: FloatArray
    mean: FloatArray


def saturated_likelihoods(family: int, y: FloatArray) -> FloatArray:
    """Each row's log-likelihood at a mean of y, less the same constant as in `log_likelihood`."""
    return _x_log_x(y) + (-y if family == POISSON else _x_log_x(1 - y))


def _x_log_x(values: FloatArray) -> FloatArray:
    return values * np.log(values + (values == 0))


@kernel
def approximate(outcomes: Outcomes, quadratic: Quadratic, iterate: Iterate) -> None:
    """Set the working weights and residuals to those of the current coefficients."""
    family, y, prior, offset, link, mean = outcomes
    _, columns, weights, residuals, curvature = quadratic
    coefficients, ones = iterate.coefficients, len(curvature) - 1
    for i in range(len(y)):
        link[i] = offset[i] + coefficients[ones]
    for visit in range(iterate.counts[N_ACTIVE]):
        j = iterate.active[visit]
        coefficient = coefficients[j]
        if coefficient != 0:
            for i in range(len(y)):
                link[i] += coefficient * columns[j, i]
    # The exponentials have a loop to themselves, so that the others can be vectorised.
    sign = 1.0 if family == POISSON else -1.0
    for i in range(len(y)):
        mean[i] = math.exp(max(-_MAX_LOG_MEAN, min(sign * link[i], _MAX_LOG_MEAN)))
    if family == BINOMIAL:
        for i in range(len(y)):
            probability = 1 / (1 + mean[i])
            mean[i] = 1.0 * (link[i] > 0) if abs(link[i]) > _MAX_LOGIT else probability
    for i in range(len(y)):
        weights[i] = prior[i] * (mean[i] if family == POISSON else mean[i] * (1 - mean[i]))
    for i in range(len(y)):
        residuals[i] = prior[i] * (y[i] - mean[i])
    curvature[ones] = dot(columns, ones, weights)


@kernel
def log_likelihood(outcomes: Outcomes) -> float:
    """The weighted mean log-likelihood where `approximate` last was, less its constant."""
    family, y, prior, _, link, mean = outcomes
    total = 0.0
    for i in range(len(y)):
        if family == POISSON:
            total += prior[i] * (y[i] * link[i] - mean[i])
            continue
        probability = max(MIN_PROBABILITY, min(mean[i], 1 - MIN_PROBABILITY))
        if y[i] * (1 - y[i]) == 0:
            # Of a 0 or a 1, one logarithm is enough: that of the outcome's own probability.
            total += prior[i] * math.log(1 - y[i] + (2 * y[i] - 1) * probability)
        else:
            odds = probability / (1 - probability)
            total += prior[i] * (y[i] * math.log(odds) + math.log(1 - probability))
    return total
