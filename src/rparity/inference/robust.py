"""Standard errors that hold when the variance is not what the model says, and tests with them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rparity.arrays import FloatArray, as_floats
from rparity.errors import InputError, InputTypeError, one_of, real_number, warn
from rparity.inference.tables import ResultTable, coefficients_text, table_of
from rparity.keywords import checks_keywords
from rparity.models.glm.least_squares import gram_of
from rparity.models.glm.results import GLMFit, LMFit, require_glm
from rparity.tails import two_sided_tail

Covariance = pd.DataFrame | ArrayLike
#: The power of 1 - leverage that divides a squared residual, given leverage over its mean.
_POWERS: dict[str, Callable[[FloatArray], FloatArray | float]] = {
    "HC2": lambda ratio: 1.0,
    "HC3": lambda ratio: 2.0,
    "HC4": lambda ratio: np.minimum(ratio, 4),
    "HC4m": lambda ratio: np.minimum(ratio, 1) + np.minimum(ratio, 1.5),
    "HC5": lambda ratio: np.minimum(ratio, max(4, 0.7 * ratio.max())) / 2,
}


@checks_keywords
def vcov_hc(
    fit: GLMFit, type: Literal["HC0", "HC1", "HC2", "HC3", "HC4", "HC4m", "HC5"] = "HC3"
) -> pd.DataFrame:
    """The heteroskedasticity-consistent covariance of the coefficients, as sandwich's `vcovHC`.

    Parameters
    ----------
    fit
        From `lm`, `glm` or `glm_nb`. Rows of weight 0 do not count.
    type
        "HC0" is White's estimator, and "HC1" multiplies it by n / (n - rank), as Stata does. The
        others enlarge the residuals of rows with high leverage, and are NaN if a leverage is 1.

    Returns
    -------
    pandas.DataFrame
        A row and a column for each coefficient that is not aliased.

    See Also
    --------
    coeftest : Tests the coefficients with this matrix.
    bptest, ncv_test : Test whether the variance is constant.

    References
    ----------
    MacKinnon, J. G. and White, H. (1985). Some heteroskedasticity-consistent covariance matrix
    estimators with improved finite sample properties. Journal of Econometrics 29, 305-325.

    Zeileis, A. (2006). Object-oriented computation of sandwich estimators. Journal of Statistical
    Software 16(9).

    Examples
    --------
    >>> import rparity as rp
    >>> rp.vcov_hc(rp.lm("mpg ~ horsepower", rp.datasets.load("Auto")), "HC1").round(5)
                 (Intercept)  horsepower
    (Intercept)      0.73244    -0.00606
    horsepower      -0.00606     0.00005
    """
    require_glm("vcov_hc", fit)
    one_of("type", type, ["HC0", "HC1", *_POWERS])
    n, influence = fit.df_residual + fit.rank, fit._influence
    squares = (fit.residuals("working") * fit.working_weights) ** 2
    with np.errstate(all="ignore"):
        if type in _POWERS:
            slack = np.where(fit.prior_weights > 0, influence.slack, 1.0)
            squares /= slack ** _POWERS[type](fit.hatvalues * n / fit.rank)
        elif type == "HC1":
            squares *= n / (fit.df_residual or np.nan)
    if len(lone := fit.rows[influence.has_full_leverage]):
        outcome = "is undefined" if type in _POWERS else "is too small for its coefficient"
        warn(
            f"vcov_hc: row {lone[0]} has leverage 1 ({len(lone):,} in all), so {type} {outcome}. "
            "Leave out such rows, or the terms that only they determine."
        )
    # The bread is root @ root.T, and half of each slice is taken into the meat.
    root, names = fit._unscaled_root, fit._names[fit._kept]
    with fit._solver.threads():
        covariance = root @ gram_of(fit._whiten(fit._solver.x), squares) @ root.T
    return pd.DataFrame((covariance + covariance.T) / 2, names, names.copy())


@checks_keywords
def coeftest(
    fit: GLMFit,
    vcov: Covariance | Callable[..., Covariance] | None = None,
    *,
    df: float | None = None,
    **options: object,
) -> ResultTable:
    """Test each coefficient against 0 under a given covariance matrix, as lmtest's `coeftest`.

    Parameters
    ----------
    fit
        From `lm`, `glm` or `glm_nb`.
    vcov
        A matrix, or a function such as `vcov_hc` that makes one from the fit. A frame is matched to
        the coefficients by name. The default is `fit.vcov`.
    df
        The degrees of freedom of t, or infinity for z. As in lmtest, the default is the residual
        ones for an `lm`, and z for every GLM.
    **options
        For a `vcov` that is a function, as in `coeftest(fit, vcov_hc, type="HC1")`.

    Returns
    -------
    ResultTable
        It prints as in R, and has the numbers as `.table`.

    See Also
    --------
    vcov_hc, vcov_cl : Robust covariance matrices.
    coefci : The intervals that go with these tests.

    References
    ----------
    Zeileis, A. (2004). Econometric computing with HC and HAC covariance matrix estimators. Journal
    of Statistical Software 11(10).

    Examples
    --------
    >>> import rparity as rp
    >>> rp.coeftest(rp.lm("mpg ~ horsepower", rp.datasets.load("Auto")), rp.vcov_hc)
    t test of coefficients:
    <BLANKLINE>
                  Estimate Std. Error t value  Pr(>|t|)
    (Intercept) 39.9358610  0.8644903  46.196 < 2.2e-16 ***
    horsepower  -0.1578447  0.0074943 -21.062 < 2.2e-16 ***
    ---
    Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1
    """
    require_glm("coeftest", fit)
    if df is None:
        df = (fit.df_residual or np.inf) if isinstance(fit, LMFit) else np.inf
    elif df != np.inf and not real_number("df", df) > 0:
        raise InputError(f"df must be positive, or infinite for a z test; got {df!r}.")
    if isinstance(vcov, str):
        raise InputTypeError(
            f"vcov must be a matrix or a function; got {vcov!r:.60}. For robust errors, write "
            'vcov=rp.vcov_hc, type="HC1".'
        )
    if callable(vcov):
        vcov = vcov(fit, **options)
    elif options:
        raise InputTypeError(
            f"{next(iter(options))}= would go to vcov, but that is not a function such as "
            "rp.vcov_hc."
        )
    estimates, variances = _matched(fit, fit.vcov if vcov is None else vcov)
    with np.errstate(all="ignore"):
        errors = np.sqrt(variances)
        ratios = estimates.to_numpy() / errors
    letter = "z" if df == np.inf else "t"
    columns = {"Estimate": estimates.to_numpy(), "Std. Error": errors, f"{letter} value": ratios}
    columns[f"Pr(>|{letter}|)"] = two_sided_tail(ratios, df)
    table = table_of(columns, estimates.index)
    return ResultTable(f"{letter} test of coefficients:\n", table, coefficients_text)


def _matched(fit: GLMFit, vcov: Covariance) -> tuple[pd.Series[float], FloatArray]:
    """The coefficients that `vcov` covers, and their variances."""
    matrix, estimates = as_floats("vcov", vcov), fit.coefficients
    if matrix.ndim != 2 or len(matrix) != matrix.shape[1]:
        raise InputError(f"vcov must be a square matrix; it has shape {matrix.shape}.")
    variances = matrix.diagonal()
    if (variances < 0).any():
        raise InputError("vcov has a negative variance on its diagonal.")
    named = isinstance(vcov, pd.DataFrame) and not isinstance(vcov.index, pd.RangeIndex)
    if isinstance(vcov, pd.DataFrame) and named and not vcov.index.equals(estimates.dropna().index):
        if not vcov.index.equals(vcov.columns) or not vcov.index.isin(estimates.index).all():
            raise InputError(
                f"The rows and columns of vcov must be named alike, after the coefficients of "
                f"{fit.formula}; got {', '.join(map(str, vcov.index))}."
            )
        if not vcov.index.equals(estimates.index):
            estimates = estimates[estimates.index.isin(vcov.index)]
            variances = variances[vcov.index.get_indexer(estimates.index)]
    elif len(matrix) == fit.rank:
        estimates = estimates.dropna()
    elif len(matrix) != len(estimates):
        raise InputError(f"vcov has {len(matrix)} rows, but the fit has {fit.rank} coefficients.")
    return estimates, variances
