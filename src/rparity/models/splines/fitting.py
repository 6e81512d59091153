"""`smooth_spline`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from rparity.errors import warn
from rparity.keywords import checks_keywords
from rparity.models.loess.inputs import scatter_frame
from rparity.models.splines.model import smoother_of
from rparity.models.splines.results import SmoothSplineFit
from rparity.models.splines.specification import read_spec
from rparity.models.updating import FitCall
from rparity.typing import Data, RowArgument, Vector


@checks_keywords
def smooth_spline(
    x: Vector | Data | str,
    y: Vector | Data | None = None,
    *,
    w: RowArgument | None = None,
    df: float | None = None,
    spar: float | None = None,
    lambda_: float | None = None,
    cv: bool | None = False,
    all_knots: bool | Vector = False,
    nknots: int | Callable[[int], int] | None = None,
    df_offset: float = 0,
    penalty: float = 1,
    control_spar: Mapping[str, float] | str | None = None,
    tol: float | None = None,
    keep_data: bool = True,
    data: Data | None = None,
    subset: RowArgument | None = None,
) -> SmoothSplineFit:
    """Fit a cubic smoothing spline as R's `smooth.spline` does.

    Without `df`, `spar` or `lambda_`, the smoothness is chosen by cross-validation.

    Parameters
    ----------
    x, y
        Two vectors; or a formula with one predictor, and a frame. Without `y`, `x` has two
        columns, or is a response to be set against 1, 2, ...
    w
        Weights. With a formula, they may be R text.
    df
        The equivalent degrees of freedom to aim for: above 1, and at most the distinct x.
    spar
        The smoothing parameter, usually from 0 to 1. Larger is smoother.
    lambda_
        The weight of the penalty itself, with x scaled to run from 0 to 1.
    cv
        True for leave-one-out, False for generalised cross-validation. None, R's NA, gives no
        score and needs `spar` or `lambda_`.
    all_knots
        True for a knot at each distinct x, or the knots themselves on the scale from 0 to 1.
    nknots
        The number of knots, or a function that gives it from the number of distinct x. By
        default, all of under 50 values, 100 of 200, 140 of 800 and 200 of 3,200.
    df_offset, penalty
        Generalised cross-validation charges `df_offset + penalty * df` degrees of freedom.
    control_spar
        The search's `low`, `high`, `tol`, `eps` and `maxit`, as a dict or as R text.
    tol
        Values of x in one bin of this width are tied; by default 1e-6 of the interquartile range.
    keep_data
        Has no effect: a fit always keeps its rows.
    data, subset
        With a formula, as for `glm`.

    Returns
    -------
    SmoothSplineFit
        It predicts and plots, and `assess`, `tune` and `criteria` take it.

    See Also
    --------
    loess : Local regression, in up to four predictors and with standard errors.

    References
    ----------
    Green, P. J. and Silverman, B. W. (1994). *Nonparametric Regression and Generalized Linear
    Models: A Roughness Penalty Approach*. Chapman and Hall.

    Examples
    --------
    >>> import rparity as rp
    >>> auto = rp.datasets.load("Auto")
    >>> fit = rp.smooth_spline(auto.horsepower, auto.mpg, df=5)
    >>> fit.predict([100, 150]).round(2)
    array([22.12, 15.11])
    """
    given = dict(locals())  # `update` passes these again.
    spec = read_spec(
        df, spar, lambda_, cv, all_knots, nknots, df_offset, penalty, control_spar, tol
    )
    frame, names = scatter_frame("smooth_spline", x, y, data, w, subset)
    if isinstance(x, str):
        del given["x"], given["y"]
        call = FitCall.of(_of_formula, frame.terms, **given | {"data": data if y is None else y})
    else:
        call = FitCall.of(smooth_spline, None, **given)
    fit = SmoothSplineFit(frame, names, smoother_of(frame, spec), call)
    if spec.df is not None and abs(fit.df - spec.df) > _NOTABLE_MISS * spec.df:
        warn(
            f"smooth_spline: df={spec.df:g} is out of reach; as in R, the fit has the nearest, "
            f"{fit.df:.4g}. Change the number of knots, or widen low and high in control_spar."
        )
    if spec.cv and spec.df is None and fit.iterations and len(fit.x) < fit.n:
        warn(
            "smooth_spline: x has ties, so as in R, cv=True chose spar by leaving out all the rows "
            "of one x at a time. The default, GCV, counts each row."
        )
    return fit


#: A search that reaches its df misses by under 0.1%, as spar is found to 1e-4.
_NOTABLE_MISS = 0.01


def _of_formula(formula: str, **arguments: Any) -> SmoothSplineFit:
    """`smooth_spline` as `update` calls it, with the formula by that name."""
    return smooth_spline(formula, **arguments)
