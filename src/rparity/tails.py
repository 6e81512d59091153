"""Upper tails and quantiles of the test distributions, from SciPy."""

import numpy as np
from numpy.typing import ArrayLike

from rparity.arrays import FloatArray
from rparity.errors import InputError, real_number


def chi_squared_tail(statistic: ArrayLike, df: ArrayLike) -> FloatArray:
    """NaN without degrees of freedom, where there is nothing to test."""
    from scipy.special import chdtrc

    return np.where(np.greater(df, 0), chdtrc(df, statistic), np.nan)


@np.errstate(all="ignore")
def f_tail(statistic: ArrayLike, df: ArrayLike, df_residual: ArrayLike) -> FloatArray:
    """An infinite `df_residual` stands for a known dispersion."""
    from scipy.special import fdtrc

    known = chi_squared_tail(np.multiply(statistic, df), df)
    return np.where(np.isinf(df_residual), known, fdtrc(df, df_residual, statistic))


def two_sided_tail(statistic: FloatArray, df: float) -> FloatArray:
    """Of Student's t, or of the normal if `df` is infinite."""
    from scipy.special import ndtr, stdtr

    return 2 * (ndtr(-np.abs(statistic)) if df == np.inf else stdtr(df, -np.abs(statistic)))


def check_level(level: float) -> None:
    if not 0 < real_number("level", level) < 1:
        raise InputError(f"level must lie between 0 and 1, as 0.95 does; got {level!r}.")


def critical_value(level: float, df: float = np.inf) -> float:
    """The half-width, in standard errors, of a t or normal interval."""
    from scipy.special import ndtri, stdtrit

    check_level(level)
    tail = (1 - level) / 2
    return -float(ndtri(tail) if df == np.inf else stdtrit(df, tail))
