"""Local fits along one sorted predictor, where a neighbourhood is a run of rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce
from itertools import starmap

import numpy as np

from rparity.arrays import BoolArray, FloatArray, IntArray, chunks
from rparity.models.loess.local_fits import (
    CACHE_ELEMENTS,
    FAINT_COLUMN,
    FAINT_WEIGHT,
    LocalFits,
    long_progress,
    refuse_zero_radius,
    tricube,
)
from rparity.models.loess.pseudoinverse import refit_by_svd
from rparity.models.loess.specification import LoessSpec

#: Cramer's rule loses about as many of its 16 digits as the determinant is smaller than the
#: diagonal's product. A fit that would keep fewer than ten goes to the SVD.
_LEAST_DETERMINANT = 1e-5
#: The top two rows of a quadratic's adjugate are a * b - c * d of the moments listed here.
_COFACTORS = np.array(
    [
        [[2, 2, 1], [2, 0, 1]],
        [[4, 3, 3], [3, 4, 2]],
        [[3, 1, 2], [1, 2, 0]],
        [[3, 4, 2], [4, 2, 3]],
    ]
)
_LINEAR_COFACTORS = np.array([[2, 1], [1, 0]])
_LINEAR_SIGNS = np.array([[1.0, -1.0], [-1.0, 1.0]])[:, :, None]
_CONSTANT_ADJUGATE = np.array([1.0, 0.0])[:, None, None]

#: Gives the weights at some distances, in the array that it is handed second.
Kernel = Callable[[FloatArray, FloatArray], FloatArray]


class UnivariateNeighbourhoods:
    """The runs of a sorted `x` around each of `centres`. It is fastest with sorted centres."""

    def __init__(self, x: FloatArray, centres: FloatArray, spec: LoessSpec) -> None:
        self._x, self._centres, self._spec = x, centres, spec
        values, at = x[0], centres[0]
        self._radius = run_radius(values, at, spec.neighbours(len(values)))
        if spec.span > 1:
            self._radius *= spec.stretch
        refuse_zero_radius(x, centres, self._radius, 1)
        self._terms = None
        if len(at) * len(values) <= CACHE_ELEMENTS // 2:
            self._terms = _power_terms(values, at, self._radius, spec.degree)

    def fit(self, weights: FloatArray, y: FloatArray, baseline: float) -> LocalFits:
        """Fit `y`, with row `weights` of at most 1. Taking `baseline` out saves digits."""
        columns = weights[None], np.multiply(weights, y - baseline if baseline else y)[None]
        if self._terms is not None:
            sums = _summed(self._terms, *columns)
        else:
            around = self._centres[0], self._radius, self._spec.degree
            blocks = power_sums(self._x[0], columns[0], columns[1], *around)
            sums = np.concatenate([block for _, block in blocks], axis=1)
        fits, accurate = solve(self._centres, self._radius, sums[..., 0], baseline)
        if np.count_nonzero(accurate) == len(accurate):
            return fits
        return refit_by_svd(fits, self._batches(~accurate), self._x, weights, y, self._spec)

    def _batches(self, is_chosen: BoolArray) -> Iterator[tuple[IntArray, IntArray]]:
        """The chosen centres in batches, each centre with a run of rows that covers its own."""
        x, chosen = self._x[0], np.flatnonzero(is_chosen)
        centres, radius = self._centres[0, chosen], self._radius[chosen]
        starts = x.searchsorted(centres - radius)
        width = max(int((x.searchsorted(centres + radius, side="right") - starts).max()), 1)
        starts = np.minimum(starts, len(x) - width)
        for part in chunks(len(chosen), CACHE_ELEMENTS // width):
            yield chosen[part], starts[part, None] + np.arange(width)


def run_radius(x: FloatArray, centres: FloatArray, size: int) -> FloatArray:
    """Each centre's distance from the farthest of its `size` nearest rows."""
    # A run slides right for as long as the row it gains is nearer than the row it loses.
    start = (x[:-size] + x[size:]).searchsorted(centres + centres)
    return np.maximum(centres - x[start], x[size - 1 :][start] - centres)


def power_sums(
    x: FloatArray,
    weights: FloatArray,
    weighted_y: FloatArray,
    centres: FloatArray,
    radius: FloatArray,
    degree: int,
    kernel: Kernel = tricube,
) -> Iterator[tuple[slice, FloatArray]]:
    """The normal equations' entries, as sums x centres x sets, for each run of centres.

    With u = (x - centre) / radius, they sum kernel(u) u^k times `weights` (sets x rows) for k up
    to twice the degree, and then times `weighted_y` for k up to the degree.
    """
    count, most = len(centres), CACHE_ELEMENTS // (4 * len(weights))
    starts = x.searchsorted(centres - radius)
    stops = x.searchsorted(centres + radius, side="right")
    # More centres to a block mean fewer calls, but a longer run of rows that most do not reach.
    # The two costs balance here, by timing: a block costs as much as 30,000 of these units.
    balanced = int((count / len(x) * 30_000 / (5 + 0.4 * len(weights))) ** 0.5)
    step = max(1, min(balanced, most, CACHE_ELEMENTS // int((stops - starts).max() + 1)))
    firsts = np.arange(0, count, step)
    runs = np.minimum.reduceat(starts, firsts).tolist(), np.maximum.reduceat(stops, firsts).tolist()
    with long_progress(count, len(x), "local fits") as advance:
        for part, start, stop in zip(chunks(count, step), *runs, strict=True):
            width = (stop - start) // (1 + 2 * (stop - start) * step // CACHE_ELEMENTS) + 1
            pieces = (slice(k, min(k + width, stop)) for k in range(start, stop + 1, width))
            around = centres[part], radius[part], degree, kernel
            parts = ((_power_terms(x[p], *around), weights[:, p], weighted_y[:, p]) for p in pieces)
            yield part, reduce(np.add, starmap(_summed, parts))
            advance(part.stop - part.start)


def _power_terms(
    x: FloatArray, centres: FloatArray, radius: FloatArray, degree: int, kernel: Kernel = tricube
) -> FloatArray:
    u = x - centres[:, None]
    u /= radius[:, None]
    terms = np.empty((2 * degree + 1, *u.shape))
    term = kernel(np.abs(u), terms[0])
    for power in range(1, len(terms)):
        term = np.multiply(term, u, out=terms[power])
    return terms


def _summed(terms: FloatArray, weights: FloatArray, weighted_y: FloatArray) -> FloatArray:
    powers, centres, rows = terms.shape
    matrix = terms.reshape(powers * centres, rows)
    sums = np.empty(((3 * powers + 1) // 2 * centres, len(weights)))
    matrix.dot(weights.T, sums[: len(matrix)])
    matrix[: len(sums) - len(matrix)].dot(weighted_y.T, sums[len(matrix) :])
    return sums.reshape(-1, centres, len(weights))


def solve(
    centres: FloatArray, radius: FloatArray, sums: FloatArray, baseline: float
) -> tuple[LocalFits, BoolArray]:
    """The fits from their `power_sums` by Cramer's rule, and which of them are accurate."""
    terms = (len(sums) + 1) // 3
    moments, right = sums[:-terms], sums[-terms:]
    if terms == 3:
        factors = moments.take(_COFACTORS, axis=0)
        adjugate = factors[0] * factors[1] - factors[2] * factors[3]
    elif terms == 2:
        adjugate = moments.take(_LINEAR_COFACTORS, axis=0) * _LINEAR_SIGNS
    else:
        adjugate = _CONSTANT_ADJUGATE
    determinant = np.add.reduce(adjugate[0] * moments[:terms])
    accurate = determinant > _LEAST_DETERMINANT * np.multiply.reduce(moments[::2])
    accurate &= moments[-1] > FAINT_COLUMN * moments[0] + FAINT_WEIGHT
    determinant[~accurate] = np.inf
    inverse = adjugate / determinant
    inverse[1] /= radius
    coefficients = np.add.reduce(inverse * right, axis=1)
    if baseline:
        coefficients[0] += baseline
    return LocalFits(centres, radius, coefficients, inverse), accurate
