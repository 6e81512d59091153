"""Confidence intervals for coefficients: by their standard errors, or by the profile deviance.

R does not solve for the ends of a profile interval. It holds a coefficient at a few evenly spaced
values, refits the others, and interpolates (Venables and Ripley 2002, section 8.4). That moves the
ends in the fourth digit or so, so its grid and its interpolation are followed here.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from rparity.arrays import BoolArray, FloatArray, IntArray, chunks
from rparity.errors import InputError, InputTypeError, one_of, warn
from rparity.inference.separation import (
    FORGIVEN_FALL,
    DevianceRegion,
    better_fit_found,
    predictor_spread,
    separated_columns,
)
from rparity.inference.tables import formatted
from rparity.models.contract import BLOCK_ELEMENTS
from rparity.models.glm.least_squares import OrthonormalBasis
from rparity.models.glm.results import GLMFit, LMFit
from rparity.tails import critical_value

#: R's grid would reach its end in 5 steps if the deviance were quadratic, and takes at most 9.
_USUAL_STEPS, _MOST_STEPS = 5, 9
#: An error in scaled deviance that moves an interval's end by under 1e-9 standard errors.
_UNSEEN = 1e-9
#: Beyond this standard error of a linear predictor, a profile can reach weights that are all but 0.
_SMALL_SPREAD = 1.5


def confint(
    fit: GLMFit, level: float, method: str | None, parm: str | Sequence[str] | None
) -> pd.DataFrame:
    """See `GLMFit.confint`."""
    wald = one_of("method", "profile" if method is None else method, ("profile", "wald")) == "wald"
    exact = isinstance(fit, LMFit) and not wald
    reach, chosen = critical_value(level, fit.df_residual if exact else np.inf), _chosen(fit, parm)
    errors = np.hypot.reduce(fit._covariance_root[chosen], axis=1, initial=0.0)
    estimates = fit._solver.solution.coefficients[chosen]
    ends = np.tile([-reach, reach], (len(chosen), 1))
    # The deviance of least squares is quadratic, so that its profile is known.
    if not (wald or fit.family.is_linear):
        known = errors > 0
        ends[known] = _profile_ends(fit, chosen[known], errors[known], level)
        if len(lost := chosen[known & np.isnan(ends).any(axis=1)]):
            warn(
                f"confint: the profile of {', '.join(fit._names[lost])} does not reach this level "
                "on both sides, as when the data are separated. An end that it misses is NaN."
            )
    percents = 50 * (1 - level), 50 * (1 + level)
    if wald or exact:
        labels = formatted(percents, 3, scientific=False)
    else:
        labels = [f"{round(percent, 1):g}" for percent in percents]
    limits = estimates[:, None] + errors[:, None] * ends
    return pd.DataFrame(limits, fit._names[chosen], [f"{label} %" for label in labels])


def _chosen(fit: GLMFit, parm: str | Sequence[str] | None) -> IntArray:
    names = fit._frame.column_names
    if parm is None:
        return np.arange(len(names))
    if not np.iterable(parm):
        raise InputTypeError(f"parm must be the names of coefficients; got {parm!r}.")
    given = [parm] if isinstance(parm, str) else parm
    if not (positions := [names.index(one_of("parm", name, names)) for name in given]):
        raise InputError("parm names no coefficient.")
    return np.array(positions)


def _profile_ends(fit: GLMFit, columns: IntArray, errors: FloatArray, level: float) -> FloatArray:
    """Columns x 2: the ends, in standard errors from the estimates."""
    # The grid runs until the level's tail is a quarter of what it is, on t's scale if R has no
    # fixed dispersion on record for the family.
    spare_rows = fit.n - len(fit._frame.column_names)
    known = fit.family.name in ("binomial", "poisson")
    limit = critical_value(1 - (1 - level) / 4, np.inf if known else max(spare_rows, 1))
    spacing, reach = limit / _USUAL_STEPS, critical_value(level)
    ends, warnings = np.empty((len(columns), 2)), Counter[str]()
    separated, foresee = separated_columns(fit), _start_is_immaterial(fit)
    region, on_grid = DevianceRegion(fit, reach**2), np.flatnonzero(~separated[columns])
    with fit._solver.threads():
        for j in np.flatnonzero(separated[columns]):
            ends[j] = region.extent(columns[j], -1), region.extent(columns[j], 1)
    for part in chunks(len(on_grid), BLOCK_ELEMENTS // (2 * max(fit.n, fit.rank**2))):
        these, mend = on_grid[part], fit.converged and not separated.any()
        roots, warned = _walk(fit, columns[these], errors[these] * spacing, limit, foresee, mend)
        warnings += warned
        ends[these] = [_crossings(down, up, reach) * spacing for down, up in roots]
    if not (fit.converged or separated.any()):
        warn("confint: the fit has not converged, so the limits are measured from its last step.")
    for message, count in warnings.items():
        warn(f"confint: {message} (in {count} of the profile's refits)")
    return ends


def _start_is_immaterial(fit: GLMFit) -> bool:
    """Whether the profile's refits end at R's deviances wherever they start.

    Under a canonical link R's steps are Newton's. One that gains g leaves the deviance within about
    (s g / 2)^2 of its minimum, where s is `predictor_spread`. The stopping rule bounds g.
    """
    if not (fit.family.is_canonical and fit.converged):
        return False
    spread = predictor_spread(fit)
    gain = fit._specification.control.threshold(np.array(fit.deviance))
    return bool(spread < _SMALL_SPREAD and (spread * gain / 2) ** 2 < _UNSEEN * fit.dispersion)


def _walk(
    fit: GLMFit, columns: IntArray, strides: FloatArray, limit: float, foresee: bool, mend: bool
) -> tuple[FloatArray, Counter[str]]:
    """Columns x (down, up) x steps: the root of the rise in scaled deviance, NaN once past `limit`.

    All the walks take each step together. R starts each refit where the last one ended. To
    `foresee` is to start it on the path's extrapolation, which saves about half of the iterations.
    To `mend` is to search again for the least deviance of a refit that has not converged.
    """
    solution, held_column = fit._solver.solution, columns.repeat(2)
    is_held = held_column[:, None] == np.arange(len(solution.coefficients))
    free = ~(is_held | np.isnan(solution.coefficients))
    estimates = np.nan_to_num(solution.coefficients)
    # The path leaves the estimates along the held coefficient's column of the covariance matrix.
    root = np.nan_to_num(fit._covariance_root)
    tangents = root[held_column] @ root.T
    tangents *= (np.outer(strides, [-1, 1]).ravel() / tangents[is_held])[:, None]
    bends, bend_changes = np.zeros((2, *tangents.shape))
    roots, going = np.full((len(tangents), _MOST_STEPS), np.nan), np.arange(len(tangents))
    reached, warnings = solution.predictor, Counter[str]()
    for step in range(1, _MOST_STEPS + 1):
        straight = estimates + step * tangents[going]
        refits = fit._solver.fit_many(
            columns=free[going],
            held=straight * is_held[going],
            start=straight + step**2 * (bends + bend_changes)[going] if foresee else None,
            eta_start=None if foresee else reached,
        )
        if foresee and not refits.converged.all():
            return _walk(fit, columns, strides, limit, foresee=False, mend=mend)
        rise = (refits.deviance - fit.deviance) / fit.dispersion
        if (better := going[rise <= -FORGIVEN_FALL]).size:
            raise better_fit_found(fit._names[held_column[better[0]]])
        warnings += refits.warnings
        if foresee:
            bend = (np.nan_to_num(refits.coefficients) - straight) / step**2
            bends[going], bend_changes[going] = bend, (bend - bends[going]) * (step > 1)
        else:
            before, reached = np.broadcast_to(reached, (len(going), fit.n)), refits.predictors
            # R's steps can swing or run away. Such a refit is no point of the profile, and would
            # bend all of its spline.
            for j in np.flatnonzero(~refits.converged & (rise > limit**2) & mend):
                start = before[j] + fit._solver.x @ tangents[going[j]]
                deviance, predictor = _descend(fit, start, free[going[j]])
                if (lower := (deviance - fit.deviance) / fit.dispersion) < rise[j] - FORGIVEN_FALL:
                    rise[j], reached[j] = lower, predictor
        roots[going, step - 1] = np.sqrt(rise.clip(0))
        short = roots[going, step - 1] < limit
        reached = reached if foresee else reached[short]
        if not len(going := going[short]):
            break
    return roots.reshape(len(columns), 2, _MOST_STEPS), warnings


@np.errstate(all="ignore")
def _descend(fit: GLMFit, start: FloatArray, free: BoolArray) -> tuple[float, FloatArray]:
    """The least deviance along the free columns, and its predictor, by steps that never climb."""
    from scipy.optimize import minimize

    family, x = fit.family, fit._solver.x[:, free]
    directions = OrthonormalBasis.of(x, fit.working_weights, fit._solver.tolerance, "F").columns
    # In these units the deviance over the dispersion is about a sum of squares.
    directions *= np.sqrt(fit.dispersion)

    def scaled_deviance(position: FloatArray) -> tuple[float, FloatArray]:
        mean = family.link.mean(predictor := start + directions @ position)
        if not family.allows(predictor, mean).all():
            return np.inf, np.zeros_like(position)
        scores = family.working(fit.y, predictor, mean)[1] * fit.prior_weights
        return fit._deviance_at(mean) / fit.dispersion, -2 * scores @ directions / fit.dispersion

    best = minimize(scaled_deviance, np.zeros(directions.shape[1]), jac=True, method="BFGS")
    return best.fun * fit.dispersion, start + directions @ best.x


def _crossings(down: FloatArray, up: FloatArray, reach: float) -> FloatArray:
    """Where, in steps from the estimate, the signed root is -reach and reach."""
    down, up = down[~np.isnan(down)], up[~np.isnan(up)]
    roots = np.concatenate([-down[::-1], [0.0], up])
    steps = np.linspace(-len(down), len(up), 3 * len(roots))
    # A flat stretch counts as one point, at its middle.
    heights, group = np.unique(_refinement(len(roots)) @ roots, return_inverse=True)
    places = np.bincount(group, steps) / np.bincount(group)
    return np.interp([-reach, reach], heights, places, left=np.nan, right=np.nan)


@cache
def _refinement(n: int) -> FloatArray:
    """The matrix that takes n evenly spaced values to three times as many on their cubic spline.

    At each end the spline has the third derivative of the cubic through the last four values
    (Forsythe, Malcolm and Moler 1977).
    """
    from scipy.interpolate import make_interp_spline

    knots, values, finer = np.arange(n), np.eye(n), np.linspace(0, n - 1, 3 * n)
    if n < 4:
        return np.vander(finer, n) @ np.linalg.inv(np.vander(knots, n))
    third = np.diff(values, 3, axis=0)
    return make_interp_spline(knots, values, bc_type=([(3, third[0])], [(3, third[-1])]))(finer)
