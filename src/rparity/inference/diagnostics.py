"""Checks of a fit from the R package car: collinear terms and outlying rows."""

from __future__ import annotations

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray
from rparity.errors import InputError, positive_number, warn, whole_number
from rparity.inference.tables import ResultTable, formatted, frame_text, grid, table_of
from rparity.keywords import checks_keywords
from rparity.models.glm.least_squares import triangle_of
from rparity.models.glm.negative_binomial import NegativeBinomialFit
from rparity.models.glm.results import GLMFit, LMFit, require_glm
from rparity.tails import two_sided_tail


@checks_keywords
def vif(fit: GLMFit) -> ResultTable:
    """How much collinearity inflates the variance of each term, as car's `vif`.

    Parameters
    ----------
    fit
        From `lm`, `glm` or `glm_nb`, with two or more terms and no aliased coefficient.

    Returns
    -------
    ResultTable
        `.table` has a row for each term. For a term of one column, `GVIF` is the usual variance
        inflation factor. `GVIF^(1/(2*Df))` makes terms of any `Df` comparable, on the scale of a
        standard error. If every term has one column only the first is printed, as in R.

    See Also
    --------
    outlier_test, ncv_test

    References
    ----------
    Fox, J. and Monette, G. (1992). Generalized collinearity diagnostics. Journal of the American
    Statistical Association 87, 178-183.

    Examples
    --------
    >>> import rparity as rp
    >>> rp.vif(rp.lm("mpg ~ weight + horsepower + factor(origin)", rp.datasets.load("Auto")))
                       GVIF Df GVIF^(1/(2*Df))
    weight         4.857814  1        2.204045
    horsepower     4.044733  1        2.011152
    factor(origin) 1.613923  2        1.127121
    """
    require_glm("vif", fit)
    frame, labels = fit._frame, fit._frame.term_labels
    if len(aliased := fit._names[np.isnan(fit._solver.solution.coefficients)]):
        raise InputError(
            f"Earlier columns span {', '.join(aliased)}, so the inflation is infinite. Take the "
            "aliased terms out of the formula."
        )
    if len(labels) < 2:
        raise InputError(f"vif needs at least two terms; {fit.formula} has {len(labels)}.")
    if not frame.intercept:
        warn("vif: the model has no intercept, so the columns' means count as collinearity.")
    # The factor is the determinant of a term's block of the covariance matrix, times that of its
    # block of the inverse. Without its first row, the triangle is that of the centred columns.
    df, inflation = np.bincount(frame.assign)[1:], []
    ends = frame.intercept + df.cumsum()
    for block in map(slice, ends - df, ends):
        of_covariance = _heights(fit._unscaled_root[block].T)
        of_inverse = _heights(fit._triangle[int(frame.intercept) :, block])
        inflation.append(np.prod(of_covariance * of_inverse) ** 2)
    columns = {"GVIF": np.array(inflation), "Df": df, "GVIF^(1/(2*Df))": inflation ** (0.5 / df)}
    return ResultTable("", table_of(columns, labels), frame_text if df.max() > 1 else _factors_text)


def _heights(columns: FloatArray) -> FloatArray:
    """Each column's distance from those before it. Their product is the volume that they span."""
    return triangle_of(columns, None).diagonal()


def _factors_text(table: pd.DataFrame) -> str:
    return grid(table.index, [("VIF", formatted(table["GVIF"]))])


@checks_keywords
def outlier_test(fit: GLMFit, *, cutoff: float = 0.05, n_max: int = 10) -> ResultTable:
    """Test the largest studentised residuals with Bonferroni's correction, as car's `outlierTest`.

    Parameters
    ----------
    fit
        From `lm` or `glm_nb`, which get t tests, or from `glm`, which gets normal ones.
    cutoff
        Rows whose corrected p-value is at most this are listed.
    n_max
        The most rows to list.

    Returns
    -------
    ResultTable
        `.table` lists the outliers, or if there are none the row that comes nearest. Its index is
        the 0-based position in the data. A corrected p-value above 1 is NaN, as R prints it.

    See Also
    --------
    GLMFit.rstudent, GLMFit.cooks_distance, GLMFit.plot

    References
    ----------
    Cook, R. D. and Weisberg, S. (1982). Residuals and Influence in Regression. Chapman and Hall.

    Examples
    --------
    >>> import rparity as rp
    >>> rp.outlier_test(rp.lm("mpg ~ weight + year", rp.datasets.load("Auto")))
        rstudent unadjusted p-value Bonferroni p
    320 4.296615         2.1951e-05    0.0086049
    """
    require_glm("outlier_test", fit)
    n_max = whole_number("n_max", n_max, 1)
    if cutoff != np.inf:
        positive_number("cutoff", cutoff)
    residuals = fit.rstudent
    if not len(tested := np.flatnonzero(~np.isnan(residuals))):
        raise InputError(
            f"No row of {fit.formula} has a studentised residual: the fit is exact, or has "
            f"too few residual degrees of freedom ({fit.df_residual})."
        )
    largest = tested[np.argsort(-np.abs(residuals[tested]), kind="stable")[:n_max]]
    df = fit.df_residual - 1 if isinstance(fit, LMFit | NegativeBinomialFit) else np.inf
    p_values = two_sided_tail(residuals[largest], df)
    corrected = len(tested) * p_values
    columns = {"rstudent": residuals[largest], "unadjusted p-value": p_values}
    columns["Bonferroni p"] = np.where(corrected > 1, np.nan, corrected)
    found = np.count_nonzero(corrected <= cutoff)
    heading = f"No Studentized residuals with Bonferroni p < {cutoff:g}\nLargest |rstudent|:"
    table = table_of(columns, fit.rows[largest]).iloc[: max(found, 1)]
    return ResultTable("" if found else heading, table, _outliers_text)


def _outliers_text(table: pd.DataFrame) -> str:
    columns = (
        (name, formatted(table[name], 7 if name == "rstudent" else 5)) for name in table.columns
    )
    return grid(table.index, columns)
