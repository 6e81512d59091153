"""Profile limits of coefficients that separated data send to infinity.

Such a coefficient's standard error is as large as the stopping rule happens to leave it, and a grid
in units of it leaps over the limit. So the limit is solved for. It is the coefficient's extreme
value among all coefficients whose deviance is within a given rise of the fit's.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rparity.arrays import BoolArray, FloatArray
from rparity.errors import FitError
from rparity.models.glm.least_squares import triangle_of
from rparity.models.glm.results import GLMFit

#: R puts a fall in scaled deviance of up to this much down to the fit's stopping rule.
FORGIVEN_FALL = 1e-3
#: A mean that R's steps take to its bound gets a standard error in the hundreds before they stop.
_SEPARATED_SPREAD = 50
#: The last step leaves a settled standard error alone, and raises a separated one by about 1.6.
_SEPARATED_GROWTH = 1.1
#: Weights at R's floor of 2e-16 can fall no more. They inflate a standard error beyond this.
_INFLATION_AT_FLOOR = 1e6
#: A limit is sought within this many standard errors. R's grid ends at about half as many.
_FARTHEST = 10
#: At the limit, the other coefficients could lower the deviance by under this share of the rise.
_TOLERANCE = 1e-9
_MOST_TURNS, _MOST_HALVINGS = 300, 60


def better_fit_found(name: str) -> FitError:
    return FitError(
        f"The profile of {name} found a better fit, so this one has not converged. Refit with "
        'control={"maxit": 100}, and check for separated data. method="wald" needs no profile.'
    )


@np.errstate(all="ignore")
def predictor_spread(fit: GLMFit) -> float:
    """The largest standard error of a linear predictor, at a dispersion of 1."""
    return float(np.sqrt(np.nanmax(fit.hatvalues / fit.working_weights, initial=0)))


@np.errstate(all="ignore")
def separated_columns(fit: GLMFit) -> BoolArray:
    """The coefficients that rest only on rows whose means are on their way to a bound."""
    separated = np.zeros(len(fit._names), dtype=bool)
    has_bound = fit.family.link.name in ("logit", "probit", "cloglog", "cauchit", "log")
    counts = fit.family.distribution in ("binomial", "poisson", "negative.binomial")
    if has_bound and counts and predictor_spread(fit) > _SEPARATED_SPREAD:
        x, predictor = fit._solver.x[:, fit._kept], fit.linear_predictors
        final = fit.family.working(fit.y, predictor, fit.fitted)[0] * fit.prior_weights
        # The fit's own errors come from the weights before its last step.
        reported = np.linalg.norm(fit._unscaled_root, axis=1)
        after, usual = (
            np.linalg.norm(_covariance_root(x, weights), axis=1)
            for weights in (final, fit.prior_weights)
        )
        growing = after > _SEPARATED_GROWTH * reported
        separated[fit._kept] = growing | (after > _INFLATION_AT_FLOOR * usual)
    return separated


def _covariance_root(x: FloatArray, weights: FloatArray) -> FloatArray:
    return np.linalg.inv(triangle_of(x, weights)).astype(float, copy=False)


@dataclass(frozen=True, eq=False)
class DevianceRegion:
    """The coefficients whose deviance over the dispersion exceeds the fit's by at most `rise`."""

    fit: GLMFit
    rise: float

    @np.errstate(all="ignore")
    def extent(self, column: int, side: int) -> float:
        """How many standard errors the region reaches from an estimate, to the side -1 or 1.

        Two moves take turns: along the profile's tangent to the region's edge, and back inside by
        a Newton step of the other coefficients. NaN if there is no edge.
        """
        from scipy.optimize import brentq

        fit, held = self.fit, int(np.searchsorted(self.fit._kept, column))
        error = np.linalg.norm(fit._covariance_root[column])
        predictor, extent = fit.linear_predictors, 0.0
        for _ in range(_MOST_TURNS):
            tangent, step, gain = self._directions(predictor, held)
            predictor, excess = self._descended(predictor, step)
            if excess < -self.rise - FORGIVEN_FALL:
                raise better_fit_found(fit._names[column])
            if max(gain, -excess) < _TOLERANCE * self.rise:
                return side * extent
            line = predictor, side * error * tangent
            if self._excess(_FARTHEST - extent, *line) <= 0:
                break
            if excess < 0:
                distance = brentq(self._excess, 0, _FARTHEST - extent, line, 1e-16, disp=False)
                predictor, extent = predictor + distance * line[1], extent + distance
        return np.nan

    @cached_property
    def _x(self) -> FloatArray:
        return self.fit._solver.x[:, self.fit._kept]

    def _excess(self, distance: float, predictor: FloatArray, direction: FloatArray) -> float:
        """By how much a point on a line is outside the region. Far outside, all are alike."""
        fit, moved = self.fit, predictor + distance * direction
        mean = fit.family.link.mean(moved)
        if not fit.family.allows(moved, mean).all():
            return self.rise
        rise = (fit._deviance_at(mean) - fit.deviance) / fit.dispersion
        return min(rise - self.rise, self.rise)

    def _directions(self, predictor: FloatArray, held: int) -> tuple[FloatArray, FloatArray, float]:
        """How the predictor moves along the tangent and by Newton's step, and that step's gain."""
        fit, x = self.fit, self._x
        weights, scores = fit.family.working(fit.y, predictor, fit.family.link.mean(predictor))
        root = _covariance_root(x, weights * fit.prior_weights)
        unit = root[held] / np.linalg.norm(root[held])
        whitened = (scores * fit.prior_weights) @ x @ root
        free = whitened - unit * (unit @ whitened)
        tangent, step = root @ unit, root @ free
        step[held] = 0
        return x @ (tangent / tangent[held]), x @ step, free @ free / fit.dispersion

    def _descended(self, predictor: FloatArray, step: FloatArray) -> tuple[FloatArray, float]:
        """The predictor after the step, which is halved until it gains, and its excess."""
        before = self._excess(0, predictor, step)
        for share in 0.5 ** np.arange(_MOST_HALVINGS):
            if (after := self._excess(share, predictor, step)) < before:
                return predictor + share * step, after
        return predictor, before
