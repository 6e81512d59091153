"""The rows of a spline, pooled by distinct x, and the knots that R puts among them."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np

from rparity.arrays import FloatArray
from rparity.display import counted
from rparity.errors import FitError, whole_number
from rparity.models.splines.specification import SplineSpec

#: R's rule for the number of knots passes through these (distinct values, knots).
_KNOT_COUNTS = (50, 50), (200, 100), (800, 140), (3200, 200)


class PooledRows:
    """Each distinct `x` in order, with its total `weights` and its weighted mean `y`.

    As in R, values in one bin of width `tol` count as the least of them, and the rows' positive
    weights are scaled to a mean of 1. `value_of_row` places each row among the distinct values.
    """

    def __init__(
        self, x: FloatArray, y: FloatArray, weights: FloatArray | None, tol: float | None
    ) -> None:
        self.n, order = len(x), x.argsort()
        ordered = x[order]
        is_new = np.ones(self.n, dtype=bool)
        if self.n and ordered[0] < ordered[-1]:
            self.tol = 1e-6 * _spread(ordered) if tol is None else tol
            bins = np.rint((ordered - x.mean()) / self.tol)
            np.less(bins[:-1], bins[1:], out=is_new[1:])
        else:
            is_new[1:] = False
        self.x: FloatArray = ordered[is_new]
        if len(self.x) < 4:
            raise FitError(
                f"A smoothing spline needs at least 4 distinct values of x; got {len(self.x)}."
            )
        self.value_of_row = np.empty_like(order)
        self.value_of_row[order] = is_new.cumsum() - 1
        if weights is not None and weights.any():
            weights = weights * np.count_nonzero(weights) / weights.sum()
        self.row_weights = np.ones(self.n) if weights is None else weights
        self.weights = self._totals(self.row_weights)
        if (weighted := int(np.count_nonzero(self.weights))) < 2:
            raise FitError(
                f"The weights are positive at {counted(weighted, 'value')} of x, and a smoothing "
                "spline needs two."
            )
        self.y = self._totals(self.row_weights * y) / np.where(self.weights, self.weights, 1.0)
        deviations = y - self.y[self.value_of_row]
        #: The sum of squares within ties, which no curve can lessen.
        self.within = float((self.row_weights * deviations) @ deviations)

    def _totals(self, values: FloatArray) -> FloatArray:
        return np.asarray(np.bincount(self.value_of_row, values), float)


def _spread(ordered: FloatArray) -> float:
    """The interquartile range, or where most values are tied, the range."""
    quartiles = []
    for share in 0.25, 0.75:
        below, part = divmod(share * (len(ordered) - 1), 1)
        low, high = ordered[int(below) : int(below) + 2].tolist()
        quartiles.append(low if low == high else (1 - part) * low + part * high)
    return float(quartiles[1] - quartiles[0] or ordered[-1] - ordered[0])


def default_knot_count(distinct: int) -> int:
    """R's `.nknots.smspl`: all of under 50 values, and then slowly more."""
    if distinct < 50:
        return distinct
    for (start, least), (stop, most) in pairwise(_KNOT_COUNTS):
        if distinct < stop:
            low, high = math.log2(least), math.log2(most)
            return int(2 ** (low + (high - low) * (distinct - start) / (stop - start)))
    return int(200 + (distinct - 3200) ** 0.2)


def choose_knots(x: FloatArray, spec: SplineSpec) -> FloatArray:
    """The distinct knots for these distinct values, at evenly spaced ranks unless given."""
    rule = default_knot_count if spec.knots is None else spec.knots
    if isinstance(rule, np.ndarray):
        return rule
    count = whole_number("What nknots returns", rule(len(x)), 2) if callable(rule) else rule
    if count > len(x):
        raise FitError(f"nknots is {count:,}, but x has only {len(x):,} distinct values.")
    # Ranks count from 1 here, since R's rounding of them decides which value is taken.
    ranks = (1 + np.arange(count) * ((len(x) - 1) / (count - 1))).astype(np.intp)
    ranks[-1] = len(x)
    return x[ranks - 1]
