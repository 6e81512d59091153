"""`glm`, `lm` and `lsfit`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rparity.arrays import FloatArray, as_floats
from rparity.display import Printable, number
from rparity.errors import InputError, one_of, warn
from rparity.formula import ModelFrame, model_frame, parse_family
from rparity.keywords import checks_keywords
from rparity.models.glm.arguments import ControlArgument, FamilyArgument, as_control, as_family
from rparity.models.glm.least_squares import LM_TOLERANCE, solve_triangle, triangle_of
from rparity.models.glm.response import code_response
from rparity.models.glm.results import GLMFit, LMFit
from rparity.models.glm.specification import GLMSpecification
from rparity.models.updating import FitCall
from rparity.typing import Contrasts, Data, RowArgument


@checks_keywords
def glm(
    formula: str,
    data: Data,
    *,
    family: FamilyArgument = "gaussian",
    weights: RowArgument | None = None,
    subset: RowArgument | None = None,
    offset: RowArgument | None = None,
    contrasts: Contrasts | None = None,
    control: ControlArgument | None = None,
    start: ArrayLike | None = None,
) -> GLMFit:
    """Fit a generalised linear model as R's `glm` does.

    Parameters
    ----------
    formula
        An R formula, such as `"y ~ x + poly(z, 2)"`.
    data
        A pandas or polars frame, or a dict of arrays. Rows with a missing value are left out.
    family
        R text, such as `"binomial"` or `'Gamma(link = "log")'`, or a statsmodels family.
    weights, subset, offset
        R text that is evaluated in `data`, or an array.
    contrasts
        `"contr.sum"` or `"contr.helmert"`, for every unordered factor or in a dict by variable.
    control
        `epsilon` and `maxit`, as a dict or as `"glm.control(maxit = 50)"`.
    start
        Starting coefficients, one for each column of the model matrix.

    Returns
    -------
    GLMFit
        With `coefficients`, `summary()`, `predict()`, `residuals()` and R's other accessors.

    See Also
    --------
    lm : The gaussian case, with `lm`'s summary and its rule for aliased columns.
    cv_glm, assess : Estimate the fit's prediction error.

    References
    ----------
    McCullagh, P. and Nelder, J. A. (1989). *Generalized Linear Models*, 2nd ed., section 2.5.

    Examples
    --------
    >>> import rparity as rp
    >>> auto = rp.datasets.load("Auto")
    >>> rp.glm("I(mpg > 25) ~ weight", auto, family="binomial").converged
    True
    """
    options: dict[str, Any]
    options = {"weights": weights, "subset": subset, "offset": offset, "contrasts": contrasts}
    frame = model_frame(formula, data, **options)
    specification = specify(frame, family, control, start)
    solver = specification.solver(frame)
    for message in (*specification.response.warnings, *solver.solution.warnings):
        warn(f"glm: {message}")
    options.update(family=family, control=control, start=start)
    return GLMFit(specification, solver, frame, FitCall.of(glm, frame.terms, data=data, **options))


@checks_keywords
def lm(
    formula: str,
    data: Data,
    *,
    weights: RowArgument | None = None,
    subset: RowArgument | None = None,
    offset: RowArgument | None = None,
    contrasts: Contrasts | None = None,
) -> LMFit:
    """Fit a linear model as R's `lm` does. The arguments are those of `glm`.

    Returns
    -------
    LMFit
        A gaussian `GLMFit` whose summary has R-squared and the F statistic.

    See Also
    --------
    glm : Other families and links.
    lsfit : Least squares on arrays.

    References
    ----------
    Chambers, J. M. and Hastie, T. J., eds. (1992). *Statistical Models in S*, chapter 4.

    Examples
    --------
    >>> import rparity as rp
    >>> rp.lm("mpg ~ horsepower", rp.datasets.load("Auto"))
    lm: mpg ~ horsepower, 392 rows
      (Intercept)    39.93586
      horsepower   -0.1578447
    """
    options: dict[str, Any]
    options = {"weights": weights, "subset": subset, "offset": offset, "contrasts": contrasts}
    frame = model_frame(formula, data, **options)
    specification = replace(specify(frame, "gaussian"), tolerance=LM_TOLERANCE)
    call = FitCall.of(lm, frame.terms, data=data, **options)
    return LMFit(specification, specification.solver(frame), frame, call)


def specify(
    frame: ModelFrame,
    family: FamilyArgument,
    control: ControlArgument | None = None,
    start: Any = None,
) -> GLMSpecification:
    """Check `glm`'s arguments against a model frame."""
    family = as_family(family)
    response = code_response(frame.response, frame.response_name, frame.weights, family)
    if isinstance(start, str):
        function, start, _ = parse_family(start)
        one_of("The function in start", function, ["c"])
    if start is not None:
        start, names = as_floats("start", start).reshape(-1), frame.column_names
        if len(start) != len(names) or not np.isfinite(start).all():
            raise InputError(
                f"start must be {len(names)} finite numbers, for {', '.join(names)}; got {start}."
            )
    elif family.distribution == "gaussian" and family.link.name in ("log", "inverse"):
        unlinkable = response.y <= 0 if family.link.name == "log" else response.y == 0
        if unlinkable.any():
            raise InputError(
                f"The {family.link.name} link cannot start from the response "
                f"{frame.response_name}, which holds {number(response.y[unlinkable][0])}. "
                "As in R, pass starting coefficients as start=."
            )
    return GLMSpecification(family, response, as_control(control), start, frame.intercept)


@dataclass(frozen=True, eq=False, repr=False)
class LSFit(Printable):
    """What `lsfit` returns."""

    #: The intercept, then one coefficient a column; 0 for a column that earlier ones span.
    coef: FloatArray
    #: NaN for a row with a missing value.
    residuals: FloatArray

    @property
    def coefficients(self) -> FloatArray:
        """`coef`, by the name that other fits use."""
        return self.coef

    def __str__(self) -> str:
        return "lsfit coefficients: " + " ".join(map(number, self.coef))


@checks_keywords
def lsfit(x: ArrayLike, y: ArrayLike, wt: ArrayLike | None = None, intercept: bool = True) -> LSFit:
    """Least squares on arrays, as R's `lsfit`: the usual callback for `crossval` and `bootpred`.

    Parameters
    ----------
    x
        A vector, a matrix or a frame of numbers.
    y
        The response, n or n x 1.
    wt
        Weights.
    intercept
        Whether to add a column of ones.

    Returns
    -------
    LSFit
        With `coef` and `residuals`.

    See Also
    --------
    lm : The same with a formula, a summary and predictions.

    Examples
    --------
    >>> import rparity as rp
    >>> rp.lsfit([1, 2, 3, 4], [2, 4, 5, 8]).coef.round(6) + 0
    array([0. , 1.9])
    """
    x, y = as_floats("x", x), as_floats("y", y)
    if x.ndim not in (1, 2) or y.ndim not in (1, 2) or y.size != len(x) or not len(x):
        raise InputError(
            f"lsfit needs a row of x for each value of y; x has shape {x.shape} and y {y.shape}."
        )
    x = x.reshape(len(x), -1)
    table = np.ones((len(x), bool(intercept) + x.shape[1] + 1), order="F")
    table[:, bool(intercept) : -1], table[:, -1] = x, y.reshape(-1)
    weights = None if wt is None else as_floats("wt", wt).reshape(-1)
    if weights is not None and (len(weights) != len(x) or (weights < 0).any()):
        raise InputError(f"wt must be {len(x)} numbers of 0 or more.")
    complete, p = table, table.shape[1] - 1
    if not np.isfinite(table.sum() + (0 if weights is None else weights.sum())):
        complete, weights = _complete_rows(table, weights)
    if len(complete) < p:
        raise InputError(f"lsfit has only {len(complete)} rows for {p} coefficients.")
    coef, kept = solve_triangle(triangle_of(complete, weights), LM_TOLERANCE)
    if len(kept) < p:
        warn("lsfit: x is collinear; a column that earlier ones span has the coefficient 0.")
    return LSFit(coef, table[:, p] - table[:, :p] @ coef)


def _complete_rows(
    table: FloatArray, weights: FloatArray | None
) -> tuple[FloatArray, FloatArray | None]:
    values = table if weights is None else np.column_stack([table, weights])
    if np.isinf(values).any():
        raise InputError("lsfit got an infinite value in x, y or wt. Remove that row.")
    kept = ~np.isnan(values).any(axis=1)
    warn(f"lsfit: {len(table) - kept.sum()} rows with missing values were left out.")
    return table[kept], None if weights is None else weights[kept]
