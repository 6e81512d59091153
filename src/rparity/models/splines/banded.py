"""The penalised least squares of a cubic spline, in time linear in the rows and the knots.

A symmetric matrix is held as its band: entry [i, m] is its element (i, i + m), for m up to 3.
docs/methods-smoothers.md derives the steps.
"""

from __future__ import annotations

from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.interpolate import BSpline
from scipy.linalg.blas import dsbmv, dtbsv
from scipy.linalg.lapack import dpbsv, dposv
from scipy.sparse import csr_array

from rparity.arrays import FloatArray, IntArray, chunks

#: The ten pairs among the four B-splines that cover an interval, and their places in a band.
_FIRST, _SECOND = np.triu_indices(4)
_PAIR_PLACES = 4 * _FIRST + (_SECOND - _FIRST)
#: An entry off the diagonal stands for two of the matrix.
_TIMES = np.array([1.0, 2.0, 2.0, 2.0])
#: R integrates t^2 over [0, 1] as this. A true third would change the fourth digit of a fit.
_THIRD = 0.333
#: R takes the leverage of the last x this far inside the last knot. Leave-one-out can tell.
_INSIDE = 1e-11
#: The products of this many rows stay in the processor's cache.
_CACHED_ROWS = 4096
#: So does the recurrence for this many rows of the inverse.
_CACHED_KNOTS = 1024
#: Adding the penalty costs the data as many of their 16 digits as it outweighs them. Past the
#: first ratio the line is solved apart; past the second, not even four digits would be left.
_MOST_STIFFNESS, _LOST_STIFFNESS = 1e7, 1e12
#: A penalty below this share of the data is lost to rounding. It is a spar of -1.6.
_FAINT = 1e-14
#: From this lambda a row on, the fit is nearly a line, and a larger one rounds it no further.
_LINE_LAMBDA = 0.01
#: Entry [i, m] of the inverse's band draws on the inverse's element (i + k, i + m), for k from 1
#: to 3. This puts the factor's entry k where that element lies, in the ten places from [i, m].
_PLACING = np.zeros((4, 4, 10))
for _k, _m in product(range(1, 4), range(4)):
    _PLACING[_k, _m, 4 * min(_k, _m) + abs(_k - _m) - _m] = 1.0


class Solution(NamedTuple):
    """The spline for one lambda."""

    lambda_: float
    coefficients: FloatArray
    #: The band of the inverse of X'WX + lambda Sigma, times `_TIMES`, as one vector.
    inverse: FloatArray
    df: float


class SplineSystem:
    """The equations (X'WX + lambda Sigma) c = X'Wy, for distinct sorted `x` within `knots`."""

    def __init__(self, x: FloatArray, y: FloatArray, weights: FloatArray, knots: FloatArray):
        self.knots = t = np.concatenate([knots[:1].repeat(3), knots, knots[-1:].repeat(3)])
        self._weights, count = weights, len(knots) + 2
        # One more row stands in for the last x wherever its leverage counts.
        points = np.append(x, x[-1] - _INSIDE * (x[-1] == knots[-1]))
        self._design = BSpline.design_matrix(points, t, 3, extrapolate=True)
        padded = np.append(weights, 0.0)
        splines, intervals = self._design.data.reshape(-1, 4).T, self._design.indices[::4]
        self._gram = _gram_band(splines, intervals, padded, count)
        swap = _gram_band(splines[:, -2:], intervals[-2:], weights[-1] * np.array([-1, 1]), count)
        self._df_gram = (self._gram + swap).ravel()
        self._penalty = _roughness(t)
        # As in R, the traces leave out the first two B-splines and the last three.
        self._roughness, self._total = self._penalty[2:-3, 0].sum(), weights.sum()
        self.ratio = self._gram[2:-3, 0].sum() / self._roughness if count > 5 else np.nan
        self._stiffness = self._penalty[:, 0].max() / self._total
        # With more B-splines than rows, only the penalty determines the curve between the rows.
        self._least_lambda = _FAINT * self.ratio * (count > np.count_nonzero(weights))
        self._mean = weights @ y / self._total
        self._moments = (padded * np.append(y - self._mean, 0.0)) @ self._design

    def solve(self, lambda_: float) -> Solution | None:
        """The solution, or None if rounding makes the equations singular."""
        if lambda_ < self._least_lambda:
            return None
        band = self._gram + lambda_ * self._penalty
        if lambda_ * self._stiffness < _MOST_STIFFNESS:
            found = _solve_band(band, self._moments)
        elif min(lambda_ / self._total, _LINE_LAMBDA) * self._roughness < _LOST_STIFFNESS:
            found = self._solve_lines_apart(band[1:-1])
        else:
            found = None
        if found is None:
            return None
        inverse = (found[1] * _TIMES).ravel()
        return Solution(lambda_, found[0] + self._mean, inverse, float(inverse @ self._df_gram))

    def _solve_lines_apart(self, inner: FloatArray) -> tuple[FloatArray, FloatArray] | None:
        """Write the spline as a line, which has no penalty to round, plus inner B-splines."""
        t = self.knots
        lines = np.array([np.ones(len(t) - 4), (t[1:-3] + t[2:-2] + t[3:-1]) / 3])
        of_lines = np.array([dsbmv(3, 1.0, self._gram.T, line, lower=1) for line in lines])
        inner[-1:, 1:] = inner[-2:, 2:] = inner[-3:, 3] = 0.0
        if (found := _solve_band(inner, np.vstack([self._moments, of_lines]).T[1:-1])) is None:
            return None
        # What the inner B-splines cannot make of the lines is fitted by two equations of its own.
        lines[:, 1:-1] -= found[0].T[1:]
        _, scaled, failed = dposv(of_lines @ lines.T, lines)
        coefficients = lines @ self._moments @ scaled
        coefficients[1:-1] += found[0][:, 0]
        ahead = sliding_window_view(np.pad(lines, [(0, 0), (0, 3)]), 4, axis=1)
        inverse = np.einsum("ji,jim->im", scaled, ahead)
        inverse[1:-1] += found[1]
        return None if failed else (coefficients, inverse)

    def values(self, solution: Solution) -> FloatArray:
        """The spline at each x."""
        values: FloatArray = self._design @ solution.coefficients
        return values[:-1]

    def leverages(self, solution: Solution) -> FloatArray:
        """The diagonal of the matrix that maps y to those values."""
        forms: FloatArray = self._products @ solution.inverse
        forms[-2] = forms[-1]
        return forms[:-1] * self._weights

    @cached_property
    def _products(self) -> csr_array:
        """Rows x the places of a band: the products of each row's B-splines, two by two."""
        splines, rows = self._design.data.reshape(-1, 4), self._design.shape[0]
        products = splines[:, _FIRST] * splines[:, _SECOND]
        places = 4 * self._design.indices[::4, None] + _PAIR_PLACES.astype(np.int32)
        starts = np.arange(0, 10 * rows + 1, 10, dtype=places.dtype)
        return csr_array((products.ravel(), places.ravel(), starts), (rows, self._gram.size))


def _solve_band(band: FloatArray, right: FloatArray) -> tuple[FloatArray, FloatArray] | None:
    """The solution and the band of the inverse, unless the matrix is not positive definite.

    Given the Cholesky factor, each entry of that band is a sum of three later ones. The recurrence
    is itself a triangular system, with nine diagonals beside the main one, which BLAS solves.
    """
    factor, solution, failed = dpbsv(band.T, right, lower=1, overwrite_ab=1)
    if failed:
        return None
    inverse = np.zeros(band.shape)
    inverse[:, 0] = 1 / np.square(factor[0])
    # It is solved in parts, from the end. Each takes the three rows after it as already known.
    for part in reversed(list(chunks(len(band), _CACHED_KNOTS))):
        rows = slice(part.start, part.stop + 3)
        recurrence = (factor[:, rows] / factor[0, rows]).T @ _PLACING.reshape(4, 40)
        recurrence[part.stop - part.start :] = 0.0
        system, known = recurrence.reshape(-1, 10).T, inverse[rows].ravel()
        inverse[rows] = dtbsv(9, system, known, lower=1, trans=1, diag=1).reshape(-1, 4)
    return solution, inverse


def _band(sums: FloatArray, intervals: IntArray, count: int) -> FloatArray:
    """The band of `count` B-splines, from what each pair gathers (pairs x `intervals`)."""
    places = _PAIR_PLACES[:, None] + 4 * intervals
    return np.asarray(np.bincount(places.ravel(), sums.ravel(), 4 * count), float).reshape(-1, 4)


def _gram_band(
    splines: FloatArray, intervals: IntArray, weights: FloatArray, count: int
) -> FloatArray:
    """The band of X'WX, from the four B-splines (4 x rows) that cover each row's interval."""
    band = np.zeros((count, 4))
    for part in chunks(len(weights), max(_CACHED_ROWS, count)):
        values, here = np.ascontiguousarray(splines[:, part]), intervals[part]
        starts = np.append(0, np.flatnonzero(here[1:] != here[:-1]) + 1)
        products = (values * weights[part])[_FIRST] * values[_SECOND]
        band += _band(np.add.reduceat(products, starts, axis=1), here[starts], count)
    return band


def _roughness(t: FloatArray) -> FloatArray:
    """The band of Sigma: the integrals of products of the B-splines' second derivatives."""
    # At a knot three B-splines bend, by the second divided differences of their coefficients.
    spans, scale = t[4:-1] - t[1:-4], 6 / (t[4:-2] - t[2:-4])
    first, third = scale / spans[:-1], scale / spans[1:]
    bends = np.array([first, -(first + third), third])
    # Within an interval a second derivative is linear: its value at the left, plus a rise.
    left, rise = np.zeros((2, 4, bends.shape[1] - 1))
    left[:3], rise[1:] = bends[:, :-1], bends[:, 1:]
    rise -= left
    terms = (
        left[_FIRST] * (left + rise / 2)[_SECOND]
        + rise[_FIRST] * (left / 2 + _THIRD * rise)[_SECOND]
    )
    return _band(terms * np.diff(t[3:-3]), np.arange(left.shape[1]), len(t) - 4)
