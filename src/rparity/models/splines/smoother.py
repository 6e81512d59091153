"""One smoothing spline of plain arrays: the choice of lambda, and the curve that results."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np
from scipy.interpolate import BSpline

from rparity.arrays import FloatArray
from rparity.errors import FitError
from rparity.models.contract import Likelihood
from rparity.models.splines.banded import Solution, SplineSystem
from rparity.models.splines.pooling import PooledRows, choose_knots
from rparity.models.splines.search import minimise
from rparity.models.splines.specification import SplineSpec


class SplineSmoother:
    """The spline of some rows. `values` and `leverages` are at the distinct x of `pooled`."""

    def __init__(
        self, x: FloatArray, y: FloatArray, weights: FloatArray | None, spec: SplineSpec
    ) -> None:
        self.spec, self._y, self._weights = spec, y, weights
        self.pooled = pooled = PooledRows(x, y, weights, spec.tol)
        if spec.df is not None and not 1 < spec.df <= len(pooled.x):
            raise FitError(
                f"df must be above 1 and at most {len(pooled.x):,}, the number of distinct values "
                f"of x; got {spec.df:g}."
            )
        self.low, self.range = float(pooled.x[0]), float(pooled.x[-1] - pooled.x[0])
        unit_x = (pooled.x - self.low) / self.range
        system = SplineSystem(unit_x, pooled.y, pooled.weights, choose_knots(unit_x, spec))
        #: The number of trials of spar, if it was searched for.
        self.iterations = 0
        self.spar = self.ratio = math.nan
        solution = self._choose(system)
        if solution is None:
            given = f"spar={self.spar:g}" if spec.lambda_ is None else f"lambda_={spec.lambda_:g}"
            raise FitError(
                f"At {given} the spline's equations are singular to rounding. Use a spar between "
                "0 and 1.5, or fewer knots."
            )
        self.lambda_, self.df = solution.lambda_, solution.df
        self._system, self._solution, self.values = system, solution, system.values(solution)
        self.curve = BSpline.construct_fast(system.knots, solution.coefficients, 3)

    def _choose(self, system: SplineSystem) -> Solution | None:
        spec, latest = self.spec, None

        def score_at(spar: float) -> float:
            nonlocal latest
            # R's scale. Beyond the cap lambda would overflow, long after the fit is a line.
            found = system.solve(self.ratio * 16.0 ** (6 * min(spar, 20.0) - 2))
            latest = found or latest
            return self._score(system, found)

        if spec.lambda_ is not None:
            latest = system.solve(spec.lambda_)
            self.criterion = self._score(system, latest)
            return latest
        if math.isnan(system.ratio):
            raise FitError("spar needs at least 4 knots. With fewer, give lambda_.")
        self.ratio = float(system.ratio)
        if spec.spar is None:
            (self.spar, self.criterion), self.iterations = minimise(score_at, spec.control)
        else:
            self.spar, self.criterion = spec.spar, score_at(spec.spar)
        # R reports the best spar, but keeps the fit of its last trial, within `tol` of it.
        return latest

    def _score(self, system: SplineSystem, solution: Solution | None) -> float:
        """What the search minimises; infinite where there is no fit."""
        spec, pooled = self.spec, self.pooled
        if solution is None:
            return math.inf
        if spec.df is not None:
            # R adds the 3, and its rounding decides ties in the search.
            return 3 + (spec.df - solution.df) ** 2
        residuals = pooled.y - system.values(solution)
        with np.errstate(all="ignore"):
            if spec.cv:
                residuals /= 1 - system.leverages(solution)
                score = (pooled.weights * residuals) @ residuals / len(residuals)
            else:
                total = pooled.weights.sum()
                rss = pooled.within + (pooled.weights * residuals) @ residuals
                score = rss / total / (1 - self._charged(solution.df) / total) ** 2
        return float(score) if score == score else math.inf

    def _charged(self, df: float) -> float:
        return self.spec.df_offset + self.spec.penalty * df

    @cached_property
    def leverages(self) -> FloatArray:
        return self._system.leverages(self._solution)

    @property
    def fitted(self) -> FloatArray:
        """The spline at the rows."""
        return self.values[self.pooled.value_of_row]

    @property
    def cv_score(self) -> float:
        """R's `cv.crit`. Unlike the search's criterion, it counts rows, not distinct values."""
        pooled, residuals = self.pooled, self._y - self.fitted
        if self.spec.cv is None:
            return math.nan
        with np.errstate(all="ignore"):
            if self.spec.cv:
                per_weight = self.leverages / np.where(pooled.weights, pooled.weights, 1.0)
                residuals /= 1 - pooled.row_weights * per_weight[pooled.value_of_row]
            else:
                residuals /= 1 - self._charged(self.df) / pooled.n
        return float(np.average(residuals**2, weights=pooled.row_weights))

    @property
    def likelihood(self) -> Likelihood:
        n = int(np.count_nonzero(self.pooled.row_weights))
        weights = 1.0 if self._weights is None else self._weights
        rss = float(np.sum(weights * (self._y - self.fitted) ** 2))
        return Likelihood(n, self.df, rss, rss / (n - self.df) if n > self.df else math.nan)

    def predict(self, x: FloatArray, deriv: int = 0) -> FloatArray:
        """The spline or a derivative. Beyond the range of the rows it goes on as a line."""
        unit_x = (x - self.low) / self.range
        inside = unit_x.clip(0.0, 1.0)
        values: FloatArray = self.curve(inside, min(deriv, 4))
        beyond = np.flatnonzero(unit_x != inside)
        if deriv > 1:
            values[beyond] = np.where(np.isnan(x[beyond]), np.nan, 0.0)
        elif not deriv:
            values[beyond] += self.curve(inside[beyond], 1) * (unit_x - inside)[beyond]
        return values / self.range ** min(deriv, 3)
