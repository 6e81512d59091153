"""The indexes of rms's `validate` (Harrell 2015, sections 5.3, 10.8 and 10.9)."""

import numpy as np
from scipy.special import logit, xlogy

from rparity.arrays import FloatArray
from rparity.r_packages.rms.refits import lrm_fit
from rparity.validation.logistic_newton import logistic_deviance
from rparity.validation.metric_formulas import auc, calibration_line, r_squared

LINEAR = ("R-square", "MSE", "g", "Intercept", "Slope")
LOGISTIC = ("Dxy", "R2", "Intercept", "Slope", "Emax", "D", "U", "Q", "B", "g", "gp")

#: Emax is the largest correction that calibration makes on rms's grid of probabilities.
_GRID = np.linspace(0, 1, 2001)
_GRID_LOGITS = logit(_GRID)
#: rms scores a logit beyond this as if it were this.
_LARGEST_LOGIT = 40


def linear_indexes(y: FloatArray, predicted: FloatArray, is_own: bool) -> FloatArray:
    intercept, slope = 0.0, 1.0
    if not is_own:
        if np.ptp(predicted):
            slope = calibration_line(y, predicted, None, part="slope")
        intercept = y.mean() - slope * predicted.mean()
    fit, error = r_squared(y, predicted, None), np.mean((y - predicted) ** 2)
    return np.array([fit, error, mean_difference(slope * np.sort(predicted)), intercept, slope])


@np.errstate(all="ignore")
def logistic_indexes(y: FloatArray, linear: FloatArray, is_own: bool) -> FloatArray:
    """On other rows than its own, a model is first recalibrated by a logistic line."""
    n, ones, share = len(y), np.ones(len(y)), y.mean()
    null_deviance = -2 * n * (xlogy(share, share) + xlogy(1 - share, 1 - share))
    intercept, slope, emax, calibrated = 0.0, 1.0, 0.0, linear
    if not np.ptp(linear):
        intercept = slope = emax = np.nan
        calibrated = np.full(n, logit(share))
    elif not is_own:
        line = lrm_fit(np.array([ones, linear]), np.eye(2), y, ones)
        intercept, slope = (np.nan, np.nan) if line is None else line
        emax = np.abs(_GRID - _expit(intercept + slope * _GRID_LOGITS)).max()
        calibrated = intercept + slope * linear
    deviance = logistic_deviance(y, calibrated, ones)
    bounded = linear.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT)
    uncalibrated = deviance if is_own else logistic_deviance(y, bounded, ones)
    discrimination = (null_deviance - deviance - 1) / n
    unreliability = (uncalibrated - deviance - 2) / n
    rising = np.sort(calibrated)
    return np.array(
        [
            np.nan if np.isnan(deviance) else 2 * auc(y, calibrated, None) - 1,
            np.expm1((deviance - null_deviance) / n) / np.expm1(-null_deviance / n),
            *(intercept, slope, emax),
            *(discrimination, unreliability, discrimination - unreliability),
            np.mean((y - _expit(linear)) ** 2),
            mean_difference(rising),
            mean_difference(_expit(rising)),
        ]
    )


def _expit(linear: FloatArray) -> FloatArray:
    """SciPy's takes three times as long. An overflow gives the right 0."""
    return 1 / (1 + np.exp(-linear))


def mean_difference(ordered: FloatArray) -> float:
    """Gini's: the mean distance between two of the values, which must rise or fall throughout."""
    n = len(ordered)
    # A value is added once for each one before it, and subtracted once for each one after it.
    return float(abs((ordered - ordered[n // 2]) @ np.arange(1.0 - n, n, 2)) * 2 / (n * (n - 1)))
