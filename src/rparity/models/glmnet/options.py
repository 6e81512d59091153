"""Checking the options of `glmnet`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rparity.arrays import BoolArray, FloatArray, as_floats
from rparity.errors import (
    InputError,
    InputTypeError,
    did_you_mean,
    one_of,
    real_number,
    whole_number,
)
from rparity.keywords import keyword_advice

FAMILIES = ("gaussian", "binomial", "poisson")
#: The most lambdas in a path, a hundred times glmnet's default.
MAX_LAMBDAS = 10_000
_OTHER_FAMILIES = ("multinomial", "cox", "mgaussian")
# R's options that are not built, each with the default that is accepted.
_NOT_BUILT = {
    "relax": False,
    "gamma": None,
    "type_logistic": "Newton",
    "type_multinomial": "ungrouped",
    "standardize_response": False,
    "cox_ties": "breslow",
    "trace_it": 0,
}
_CONTROLS_NOT_BUILT = ("big", "pmin", "exmx", "prec", "mxit", "itrace", "epsnr", "mxitnr")
_CV_OPTIONS = ("nfolds", "foldid", "type_measure", "grouped", "alignment", "keep", "seed")
# glmnet's defaults: from this many columns on, the gaussian family uses the naive method.
_NAIVE_FROM = 500
_MAX_COUNT = 2**31 - 1


class PathControl(NamedTuple):
    """The settings of R's glmnet.control that apply here, with its defaults."""

    dfmax: int
    pmax: int
    thresh: float = 1e-7
    maxit: int = 100_000
    fdev: float = 1e-5
    devmax: float = 0.999
    eps: float = 1e-6
    mnlam: int = 5


@dataclass(frozen=True, eq=False)
class PathOptions:
    """All that defines a path but the rows. `path_options` makes one."""

    family: str
    alpha: float
    #: The user's lambdas, falling; or None for glmnet's own sequence of at most `nlambda`.
    lambdas: FloatArray | None
    nlambda: int
    lambda_min_ratio: float | None
    standardize: bool
    intercept: bool
    #: Whether the strong rule picks the columns to visit.
    screens: bool
    #: Which columns are not excluded.
    allowed: BoolArray
    #: For each column and then the intercept: a factor (the columns' average 1), and two bounds.
    penalty_factor: FloatArray
    bounds: FloatArray
    control: PathControl

    def decay(self, n: int) -> float:
        """The ratio of each lambda to the one before, for n training rows; 0 for the user's."""
        if self.lambdas is not None:
            return 0.0
        ratio = self.lambda_min_ratio
        if ratio is None:
            ratio = 1e-2 if n < len(self.allowed) else 1e-4
        return float(max(ratio, self.control.eps) ** (1 / max(self.nlambda - 1, 1)))

    def with_lambdas(self, lambdas: FloatArray) -> PathOptions:
        return replace(self, lambdas=np.sort(lambdas)[::-1].copy(), nlambda=len(lambdas))


def path_options(
    names: tuple[str, ...],
    *,
    family: Any = "gaussian",
    alpha: Any = 1.0,
    lambda_: Any = None,
    nlambda: Any = 100,
    lambda_min_ratio: Any = None,
    standardize: Any = True,
    intercept: Any = True,
    penalty_factor: Any = None,
    exclude: Any = None,
    lower_limits: Any = -np.inf,
    upper_limits: Any = np.inf,
    type_gaussian: Any = None,
    control: Any = None,
    **others: Any,
) -> PathOptions:
    """Check `glmnet`'s options for columns of these names."""
    p, family = len(names), checked_family(family)
    if not 0 <= real_number("alpha", alpha) <= 1:
        raise InputError(f"alpha must be from 0 (ridge) to 1 (lasso); got {alpha!r}.")
    if whole_number("nlambda", nlambda, 1) > MAX_LAMBDAS:
        raise InputError(f"nlambda must be at most {MAX_LAMBDAS:,}; got {nlambda!r}.")
    ratio = lambda_min_ratio
    if ratio is not None and not 0 <= real_number("lambda_min_ratio", ratio) < 1:
        raise InputError(f"lambda_min_ratio must be at least 0 and below 1; got {ratio!r}.")
    if type_gaussian is None:
        type_gaussian = "covariance" if p < _NAIVE_FROM else "naive"
    naive = one_of("type_gaussian", type_gaussian, ("covariance", "naive")) == "naive"

    factor = _per_column("penalty_factor", 1.0 if penalty_factor is None else penalty_factor, names)
    allowed = (factor < np.inf) & ~_excluded(exclude, names)
    factor[~allowed] = 1.0
    if factor.min() < 0 or not factor.any():
        raise InputError("penalty_factor must be 0 or more, and not all 0.")
    bounds = np.empty((2, p + 1))
    bounds[0, :p] = _per_column("lower_limits", lower_limits, names)
    bounds[1, :p] = _per_column("upper_limits", upper_limits, names)
    bounds[:, p] = -np.inf, np.inf
    if bounds[0].max() > 0 or bounds[1].min() < 0:
        raise InputError("lower_limits must be 0 or less, and upper_limits 0 or more.")
    settings = _control(control, others, p)
    options = PathOptions(
        family=family,
        alpha=float(alpha),
        lambdas=None,
        nlambda=int(nlambda),
        lambda_min_ratio=ratio,
        standardize=true_or_false("standardize", standardize),
        intercept=true_or_false("intercept", intercept),
        screens=naive or family != "gaussian",
        allowed=allowed,
        penalty_factor=np.append(factor * p / factor.sum(), 0.0),
        bounds=bounds,
        # A bound of 0 can hold the fit still for many lambdas, so glmnet does not stop for that.
        control=settings if bounds.all() else settings._replace(fdev=0.0),
    )
    return options if lambda_ is None else options.with_lambdas(as_lambdas("lambda_", lambda_))


def checked_family(family: Any) -> str:
    if not isinstance(family, str) or family in _OTHER_FAMILIES or "(" in family:
        note = " R fits a family object, such as binomial(), by another algorithm than the name."
        raise InputError(
            f"family={family!r} is not available in rparity's glmnet. Give one of the names "
            f"{', '.join(map(repr, FAMILIES))}.{'' if family in _OTHER_FAMILIES else note}"
        )
    return one_of("family", family, FAMILIES)


def as_lambdas(name: str, values: Any) -> FloatArray:
    """One penalty or several, as a vector."""
    if isinstance(values, str):
        raise InputTypeError(
            f"{name} must be numbers; got {values!r}. Only cv_glmnet's result has named lambdas."
        )
    lambdas = as_floats(name, values)
    if lambdas.ndim > 1 or not 1 <= lambdas.size <= MAX_LAMBDAS:
        raise InputError(
            f"{name} must be a number or a list of 1 to {MAX_LAMBDAS:,}; got shape {lambdas.shape}."
        )
    if (bad := ~np.isfinite(lambdas) | (lambdas < 0)).any():
        raise InputError(f"{name} must be finite and 0 or more; got {lambdas[bad][0]:g}.")
    return lambdas.reshape(-1)


def true_or_false(name: str, value: Any) -> bool:
    if not isinstance(value, int | np.integer | np.bool_) or value not in (0, 1):
        raise InputTypeError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def _per_column(name: str, given: Any, names: tuple[str, ...]) -> FloatArray:
    if isinstance(given, pd.Series) and given.index.inferred_type == "string":
        given = _by_name(name, given, names)
    values = as_floats(name, given)
    if values.shape not in ((), (1,), (len(names),)):
        raise InputError(
            f"{name} must be one number, or one for each of the {len(names)} columns (the "
            f"intercept is not one); got shape {values.shape}."
        )
    if np.isnan(values).any():
        raise InputError(f"{name} has a missing value.")
    return np.full(len(names), values)


def _by_name(name: str, given: pd.Series[Any], names: tuple[str, ...]) -> pd.Series[Any]:
    """In the order of the columns, if it names them. Otherwise it goes by position, as in R."""
    labels = tuple(given.index)
    if labels == names or set(labels).isdisjoint(names):
        return given
    if sorted(labels) != sorted(set(names)):
        raise InputError(
            f"{name} names some columns of x, but not each of them once. Give a value for each, "
            "or pass an array to match them by position."
        )
    return given.loc[list(names)]


def _excluded(exclude: Any, names: tuple[str, ...]) -> BoolArray:
    excluded = np.zeros(len(names), bool)
    if exclude is None:
        return excluded
    if callable(exclude):
        raise InputError("A function as exclude is not available. List the columns.")
    positions = {name: j for j, name in enumerate(names)}
    for column in np.array(exclude, dtype=object).reshape(-1):
        if isinstance(column, str):
            column = positions.get(column, column)
        if isinstance(column, bool) or column not in range(len(names)):
            raise InputError(
                f"exclude must list names of columns, or positions from 0 to {len(names) - 1}; "
                f"got {column!r}.{did_you_mean(str(column), names)}"
            )
        excluded[int(column)] = True
    return excluded


def _control(control: Any, others: Mapping[str, Any], p: int) -> PathControl:
    """The settings, from `control` and from the arguments that R also takes directly."""
    if control is not None and not isinstance(control, Mapping):
        raise InputTypeError(f'control must be a dict, such as {{"fdev": 0}}; got {control!r}.')
    given = {name: value for name, value in others.items() if value is not None}
    for name, value in (control or {}).items():
        if name in given:
            raise InputError(f"{name} is given both as an argument and in control. Give it once.")
        given[name] = value
    settings: dict[str, Any] = {}
    for name, value in given.items():
        if name in ("maxit", "dfmax", "pmax", "mnlam"):
            settings[name] = min(whole_number(name, value, int(name != "dfmax")), _MAX_COUNT)
        elif name in PathControl._fields:
            settings[name] = real_number(name, value)
            if value < 0 or (value == 0 and name in ("thresh", "eps")):
                raise InputError(f"{name} must be positive; got {value!r}.")
        else:
            _refuse(str(name), value)
    dfmax = settings.setdefault("dfmax", p + 1)
    settings.setdefault("pmax", min(2 * dfmax + 20, p))
    return PathControl(**settings)


def _refuse(name: str, value: Any) -> None:
    if name in _NOT_BUILT and np.array_equal(value, _NOT_BUILT[name]):  # type: ignore[arg-type]
        return
    if name in _NOT_BUILT or name in _CONTROLS_NOT_BUILT:
        raise InputError(f"{name}={value!r} is not available in rparity's glmnet. Leave it out.")
    if name in _CV_OPTIONS:
        raise InputTypeError(f"{name} is an option of cv_glmnet, not of glmnet.")
    known = {*(path_options.__kwdefaults__ or ()), *PathControl._fields, "weights", "offset"}
    advice = keyword_advice(name, sorted(known.union(_CV_OPTIONS) - {name}))
    raise InputTypeError(f"glmnet has no option {name!r}.{advice}")
