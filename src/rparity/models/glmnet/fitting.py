"""`glmnet`: the call."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from rparity.errors import warn
from rparity.formula import Terms
from rparity.keywords import checks_keywords
from rparity.models.glmnet.data import GlmnetData, glmnet_data
from rparity.models.glmnet.results import GlmnetFit
from rparity.models.updating import FitCall

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from rparity.typing import Contrasts, Data, RowArgument, Vector


@checks_keywords
def glmnet(
    x: ArrayLike | Data | str,
    y: Vector | Data | None = None,
    *,
    family: str = "gaussian",
    alpha: float = 1,
    lambda_: ArrayLike | None = None,
    nlambda: int = 100,
    lambda_min_ratio: float | None = None,
    weights: RowArgument | None = None,
    offset: RowArgument | None = None,
    standardize: bool = True,
    intercept: bool = True,
    penalty_factor: ArrayLike | None = None,
    exclude: Sequence[int | str] | None = None,
    lower_limits: ArrayLike = -np.inf,
    upper_limits: ArrayLike = np.inf,
    type_gaussian: str | None = None,
    thresh: float | None = None,
    maxit: int | None = None,
    dfmax: int | None = None,
    pmax: int | None = None,
    control: Mapping[str, float] | None = None,
    data: Data | None = None,
    subset: RowArgument | None = None,
    contrasts: Contrasts | None = None,
    **others: object,
) -> GlmnetFit:
    """Fit the lasso, ridge regression or the elastic net along a path of penalties, as R does.

    Parameters
    ----------
    x, y
        A matrix or frame of numbers, and the response. Or a formula and a frame: x is then
        `model.matrix(formula, data)` without its intercept column, and rows with missing values
        are left out. A binomial y has two classes, or two columns of counts. The second is the
        event, also in `cbind()`.
    family
        "gaussian", "binomial" or "poisson".
    alpha
        The lasso's share of the penalty: 1 is the lasso, and 0 is ridge regression.
    lambda_
        Your own penalties. By default there are up to `nlambda`, evenly spaced in their logarithm
        from the one that makes every coefficient 0. That sequence ends when the fit stops gaining.
    nlambda, lambda_min_ratio
        The length of that sequence, and its last value over its first: by default 1e-4, or 0.01
        with fewer rows than columns.
    weights, offset
        A number for each row. With a formula they may be R text, as for `glm`.
    standardize
        Whether the penalty is on coefficients per standard deviation. Results are on the scale
        of x either way.
    intercept
        Whether to fit one. A formula's `- 1` changes only the columns, as in `model.matrix`.
    penalty_factor
        Each column's multiple of the penalty. 0 leaves it free, and infinity excludes it.
        A Series that is labelled by the columns is matched by name, as are the limits.
    exclude
        The names or 0-based positions of columns to leave out.
    lower_limits, upper_limits
        Bounds on the coefficients: one for all, or one for each column.
    type_gaussian
        "covariance" or "naive", by default the first for fewer than 500 columns. They visit the
        columns in different orders, which shows in the digits.
    thresh, maxit
        The descent stops when no step changes the deviance by `thresh` (1e-7) of the null
        deviance. The path stops after `maxit` (100,000) sweeps.
    dfmax, pmax
        The path stops once more columns than these are non-zero, or ever have been.
    control
        The last four, and `fdev`, `devmax`, `mnlam` and `eps` of R's `glmnet.control`.
    data, subset, contrasts
        With a formula, as for `glm`. The frame may come second or as `data`.
    **others
        R's other options, such as `relax`, are refused by name.

    Returns
    -------
    GlmnetFit
        With `lambda_`, `df`, `dev_ratio`, `coefficients(s)`, `predict(new, s)` and `plot()`.

    See Also
    --------
    cv_glmnet : Chooses lambda by cross-validation.

    References
    ----------
    Friedman, Hastie and Tibshirani (2010). Regularization paths for generalized linear models via
    coordinate descent. Journal of Statistical Software 33(1).

    Tibshirani and others (2012). Strong rules for discarding predictors in lasso-type problems.
    Journal of the Royal Statistical Society B 74(2).

    Examples
    --------
    >>> import rparity as rp
    >>> auto = rp.datasets.load("Auto")
    >>> fit = rp.glmnet("mpg ~ horsepower + weight + year", auto)
    >>> fit.coefficients(s=3).round(4).to_dict()
    {'(Intercept)': 24.9358, 'horsepower': 0.0, 'weight': -0.0039, 'year': 0.1344}
    """
    arguments = {name: value for name, value in locals().items() if name != "others"}
    rows, call = read_call(arguments | others)
    fit = GlmnetFit(rows, rows.solver.fit(), call)
    for text in fit._path.warnings:
        warn(f"In glmnet: {text}.")
    return fit


def read_call(arguments: Mapping[str, Any]) -> tuple[GlmnetData, FitCall]:
    """Check `glmnet`'s arguments, and keep one copy of them for both the fit and `update`."""
    call = FitCall.of(glmnet, None, **arguments)
    rows = glmnet_data(**call.arguments)
    if rows.frame is None:
        return rows, call
    kept = {name: value for name, value in call.arguments.items() if name not in ("x", "y")}
    if kept.get("data") is None:
        kept["data"] = call.arguments["y"]
    return rows, repeating(glmnet, rows.frame.terms, kept)


def repeating(
    function: Callable[..., Any], terms: Terms | None, arguments: Mapping[str, Any]
) -> FitCall:
    """The call of a function whose first argument, x, may be a formula."""
    return FitCall(
        function if terms is None else partial(_with_formula, function), terms, arguments
    )


def _with_formula(function: Callable[..., Any], formula: str, **arguments: Any) -> Any:
    return function(formula, **arguments)
