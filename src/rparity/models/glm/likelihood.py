"""Log-likelihoods as R's `logLik` counts them."""

import numpy as np

from rparity.arrays import FloatArray
from rparity.blas import dot
from rparity.models.glm.family import ESTIMATED_THETA, Family
from rparity.models.glm.response import CodedResponse, has_fractions

#: The distributions whose dispersion R counts as a parameter.
_WITH_DISPERSION = ("gaussian", "Gamma", "inverse.gaussian")


def parameter_count(family: Family, rank: int) -> int:
    """The number of parameters that AIC and BIC charge for."""
    return rank + (family.distribution in _WITH_DISPERSION or family.name == ESTIMATED_THETA)


def log_likelihood(
    family: Family, response: CodedResponse, mean: FloatArray, deviance: float, dispersion: float
) -> float:
    """NaN for a quasi family. `dispersion` serves only the families that R lacks."""
    if not family.has_likelihood:
        return np.nan
    y, of_rows = response.y, family.statsmodels.loglike_obs
    weights = np.ones(len(y)) if response.weights is None else response.weights
    with np.errstate(all="ignore"):
        match family.distribution:
            case "gaussian":
                # Weights are precisions here, so a row of weight 0 is no observation.
                used = weights[weights > 0]
                spread = np.log(2 * np.pi * deviance / len(used)) + 1
                return float(np.log(used).sum() - len(used) * spread) / 2
            case "binomial":
                return _binomial(response, weights, mean)
            case "poisson" if has_fractions(y):
                return -np.inf
            case "poisson" | "negative.binomial":
                return float(dot(weights, of_rows(y, mean)))
            case "Gamma" | "inverse.gaussian":
                return float(dot(weights, of_rows(y, mean, scale=deviance / weights.sum())))
        return float(np.sum(of_rows(y, mean, weights, dispersion), where=weights > 0))


def _binomial(response: CodedResponse, weights: FloatArray, mean: FloatArray) -> float:
    from scipy.special import betaln, xlog1py, xlogy

    grouped = response.trials is not None and bool((response.trials > 1).any())
    trials = np.asarray(response.trials) if grouped else weights
    used = trials > 0
    hits = (trials * response.y).round()
    misses = trials.round() - hits
    of_rows = xlogy(hits, mean) + xlog1py(misses, -mean)
    if (hits * misses).any():
        of_rows -= np.log1p(hits + misses) + betaln(hits + 1, misses + 1)
    return float(dot(weights[used] / trials[used], of_rows[used]))
