"""Reading and checking the arguments of `smooth_spline`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from rparity.arrays import FloatArray, as_floats
from rparity.errors import (
    InputError,
    InputTypeError,
    one_of,
    positive_number,
    real_number,
    warn,
    whole_number,
)
from rparity.formula import parse_family

#: Long before this many trials, the search's bracket is as narrow as doubles allow.
_MOST_TRIALS = 10_000


class SparControl(NamedTuple):
    """R's `control.spar`: the bounds of the search, its two precisions and its most steps."""

    low: float = -1.5
    high: float = 1.5
    tol: float = 1e-4
    eps: float = 2e-8
    maxit: int = 500


class SplineSpec(NamedTuple):
    """The checked arguments. At most one of `df`, `spar` and `lambda_` is set."""

    df: float | None
    spar: float | None
    lambda_: float | None
    cv: bool | None
    #: The knots on [0, 1]; or their number; or the function that gives it; or None for R's rule.
    knots: FloatArray | int | Callable[[int], int] | None
    df_offset: float
    penalty: float
    control: SparControl
    tol: float | None


def read_spec(
    df: Any,
    spar: Any,
    lambda_: Any,
    cv: Any,
    all_knots: Any,
    nknots: Any,
    df_offset: Any,
    penalty: Any,
    control_spar: Any,
    tol: Any,
) -> SplineSpec:
    if spar is not None and lambda_ is not None:
        raise InputError("Give spar or lambda_, not both: each sets the other.")
    is_fixed = spar is not None or lambda_ is not None
    if df is not None and is_fixed:
        warn("smooth_spline: as in R, df is not used when spar or lambda_ is given.")
        df = None
    if not (isinstance(cv, bool | np.bool_) or (cv is None and is_fixed)):
        raise InputTypeError(
            "cv must be True for leave-one-out or False for GCV, or None with spar or lambda_; "
            f"got {cv!r}. For folds, use assess."
        )
    if real_number("df_offset", df_offset) < 0:
        raise InputError(f"df_offset must be 0 or more; got {df_offset!r}.")
    return SplineSpec(
        None if df is None else real_number("df", df),
        None if spar is None else real_number("spar", spar),
        None if lambda_ is None else positive_number("lambda_", lambda_),
        None if cv is None else bool(cv),
        _knots(all_knots, nknots),
        float(df_offset),
        positive_number("penalty", penalty),
        SparControl() if control_spar is None else _control(control_spar),
        None if tol is None else positive_number("tol", tol),
    )


def _knots(all_knots: Any, nknots: Any) -> FloatArray | int | Callable[[int], int] | None:
    if isinstance(all_knots, bool | np.bool_) and not all_knots:
        return nknots if nknots is None or callable(nknots) else whole_number("nknots", nknots, 2)
    if nknots is not None:
        warn("smooth_spline: as in R, nknots is not used when all_knots is given.")
    if isinstance(all_knots, bool | np.bool_):
        return int  # As many knots as distinct values.
    knots = as_floats("all_knots", all_knots)
    is_rising = knots.ndim == 1 and np.isfinite(knots).all() and (np.diff(knots) > 0).all()
    if not (is_rising and len(knots) > 1 and knots[0] <= 0 and knots[-1] >= 1):
        raise InputError(
            "all_knots must be True, False, or rising knots that cover 0 to 1, which stand for "
            f"the least and the greatest x; got {all_knots!r:.60}."
        )
    return knots


def _control(given: Any) -> SparControl:
    unnamed: list[Any] = []
    if isinstance(given, str):
        function, unnamed, given = parse_family(given)
        one_of("control_spar", function, ["list"])
    if unnamed or not isinstance(given, Mapping):
        raise InputTypeError(
            'control_spar must name its values, as in {"low": 0} or "list(low = 0)".'
        )
    names = (*SparControl._fields, "trace")
    values = {one_of("A name in control_spar", name, names): given[name] for name in given}
    if values.pop("trace", False):
        raise InputError("The search prints no trace; fit.iterations counts its steps.")
    low, high, tol, eps, maxit = SparControl(**values)
    if not real_number("low", low) < real_number("high", high) or real_number("tol", tol) < 0:
        raise InputError(f"control_spar needs low < high and tol >= 0; got {given!r}.")
    maxit = whole_number("maxit", maxit, 1, _MOST_TRIALS)
    return SparControl(float(low), float(high), float(tol), positive_number("eps", eps), maxit)
