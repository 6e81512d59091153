"""The reweighting of `family="symmetric"`."""

import numpy as np

from rparity.arrays import FloatArray

_TINY = float(np.finfo(float).tiny)


def median(values: FloatArray) -> float:
    """The median, without the microseconds that NumPy's spends on its options."""
    ordered = np.sort(values)
    return float(ordered.item(len(values) // 2) + ordered.item((len(values) - 1) // 2)) / 2


def rounding_level(y: FloatArray) -> float:
    """The size below which a residual of `y` may be nothing but rounding error: 450 epsilon."""
    return 1e-13 * median(np.abs(y))


def robustness_weights(residuals: FloatArray, least_limit: float) -> FloatArray:
    """Tukey's biweight of the residuals, at six times their median size.

    Where most rows are fitted exactly, `least_limit` keeps rounding from choosing the outliers.
    """
    size = np.abs(residuals)
    limit = max(6 * median(size), least_limit)
    if limit < _TINY:
        return np.ones(len(size))
    weights = np.square(1.0 - np.square(np.minimum(size, limit) / limit))
    # R rounds the weights off at both ends.
    weights[size > 0.999 * limit] = 0.0
    weights[size <= 0.001 * limit] = 1.0
    return weights


def pseudo_values(
    fitted: FloatArray, residuals: FloatArray, weights: FloatArray, robust: FloatArray
) -> FloatArray:
    """A response whose least-squares residuals give the scale of a robust fit."""
    size = np.abs(residuals) * np.sqrt(weights)
    limit = 6 * median(size)
    if limit < _TINY:
        return fitted
    counted = robust > 0
    slopes = np.sqrt(robust[counted]) * (1.0 - 5 * np.square(size[counted] / limit))
    return fitted + len(size) / slopes.sum() * robust * residuals
