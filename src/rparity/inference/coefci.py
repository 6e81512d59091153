"""Wald intervals for the coefficients under a given covariance matrix."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pandas as pd

from rparity.inference.robust import Covariance, coeftest
from rparity.inference.tables import formatted
from rparity.keywords import checks_keywords
from rparity.models.glm.results import GLMFit, require_glm
from rparity.tails import critical_value


@checks_keywords
def coefci(
    fit: GLMFit,
    vcov: Covariance | Callable[..., Covariance] | None = None,
    *,
    level: float = 0.95,
    df: float | None = None,
    **options: object,
) -> pd.DataFrame:
    """The confidence intervals that go with `coeftest`, as lmtest's `coefci`.

    Parameters
    ----------
    fit, vcov, df, **options
        As for `coeftest`.
    level
        The confidence level.

    Returns
    -------
    pandas.DataFrame
        A row for each coefficient that `coeftest` tests, with its lower and upper limit.

    See Also
    --------
    vcov_hc, vcov_cl : Robust covariance matrices.

    Examples
    --------
    >>> import rparity as rp
    >>> rp.coefci(rp.lm("mpg ~ horsepower", rp.datasets.load("Auto")), rp.vcov_hc).round(4)
                   2.5 %   97.5 %
    (Intercept)  38.2362  41.6355
    horsepower   -0.1726  -0.1431
    """
    require_glm("coefci", fit)
    tests = coeftest(fit, vcov, df=df, **options).table
    if df is None:
        df = fit.df_residual if "t value" in tests else np.inf
    margin = critical_value(level, df) * tests["Std. Error"]
    low, high = formatted([50 * (1 - level), 50 * (1 + level)], 3, scientific=False)
    estimates = tests["Estimate"]
    return pd.DataFrame({f"{low} %": estimates - margin, f"{high} %": estimates + margin})
