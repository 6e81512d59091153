"""`loess`."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence

from rparity.errors import warn
from rparity.formula import model_frame
from rparity.keywords import checks_keywords
from rparity.models.loess.arguments import read_control, read_spec
from rparity.models.loess.model import rows_of
from rparity.models.loess.results import LoessFit
from rparity.models.loess.smoother import Smoother
from rparity.models.loess.specification import LoessControl
from rparity.models.updating import FitCall
from rparity.typing import Data, RowArgument

#: Some predictors: a name, a list of names, a flag for each, or one flag for all.
Predictors = str | bool | Sequence[str] | Sequence[bool]


@checks_keywords
def loess(
    formula: str,
    data: Data,
    *,
    weights: RowArgument | None = None,
    subset: RowArgument | None = None,
    span: float | None = None,
    enp_target: float | None = None,
    degree: int = 2,
    parametric: Predictors = False,
    drop_square: Predictors = False,
    normalize: bool = True,
    family: str = "gaussian",
    method: str = "loess",
    control: Mapping[str, str | float] | str | None = None,
    surface: str = "interpolate",
    statistics: str = "approximate",
    trace_hat: str = "exact",
    cell: float = 0.2,
    iterations: int = 4,
) -> LoessFit:
    """Fit a local polynomial regression as R's `loess` does.

    Parameters
    ----------
    formula
        An R formula with one to four numeric predictors, such as `"y ~ x + log(z)"`.
    data
        A pandas or polars frame, or a dict of arrays. Rows with a missing value are left out.
    weights, subset
        R text that is evaluated in `data`, or an array.
    span
        The share of the rows in a neighbourhood, 0.75 by default. Above 1, all rows are used and
        their weights even out.
    enp_target
        Sets the span by a rough equivalent number of parameters.
    degree
        Of the local polynomial: 0, 1 or 2.
    parametric
        Predictors that stay in the polynomial but take no part in distances: a name, a list of
        names, or a flag for each predictor.
    drop_square
        Predictors whose square is left out of the polynomial, given in the same way.
    normalize
        Whether to divide each of several predictors by its 10% trimmed standard deviation.
    family
        `"gaussian"` for least squares; `"symmetric"` to give outliers less weight.
    method
        Only `"loess"`.
    control
        The five controls below as a dict, or as text: `'loess.control(surface = "direct")'`.
    surface
        `"interpolate"` fits at the vertices of a k-d tree and blends between them. `"direct"` fits
        at each point, takes quadratic time, and extrapolates.
    statistics
        How `one_delta` and `two_delta` are found: `"approximate"`, `"exact"` or `"none"`.
    trace_hat
        `"exact"`, or `"approximate"` for R's rule of thumb.
    cell
        A cell of the tree is cut if it holds more than `n * span * cell` rows.
    iterations
        The number of fits of the symmetric family, at most 1,000.

    Returns
    -------
    LoessFit
        It predicts and plots, and `assess`, `tune`, `criteria` and `anova` take it.

    See Also
    --------
    glm : A parametric fit, with the same formulas.

    References
    ----------
    Cleveland, W. S., Grosse, E. and Shyu, W. M. (1992). Local regression models. Chapter 8 of
    *Statistical Models in S*, edited by J. M. Chambers and T. J. Hastie.

    Examples
    --------
    >>> import rparity as rp
    >>> fit = rp.loess("y ~ z", rp.datasets.load("cholost"), span=0.3)
    >>> fit.predict([25, 50, 75]).round(2)
    array([ 4.39, 35.22, 37.93])
    """
    # `update` passes again the arguments that were given.
    given = {name: v for name, v in locals().items() if v is not _DEFAULTS.get(name, v)}
    controls = LoessControl(surface, statistics, trace_hat, cell, iterations)
    if control is not None:
        controls = read_control(control, controls)
    frame = model_frame(formula, data, weights=weights, subset=subset)
    options = span, enp_target, degree, normalize, family, method, *controls
    spec = read_spec(frame.predictor_names, parametric, drop_square, *options)
    if span is not None and enp_target is not None:
        warn("loess: both span and enp_target are given; as in R, span is used.")
    call = FitCall.of(loess, frame.terms, data=data, **given)
    fit = LoessFit(frame, spec, Smoother(rows_of(frame, spec), spec).start(), call)
    return fit._announce(fit)


_DEFAULTS = inspect.unwrap(loess).__kwdefaults__
