"""Local fits along one sorted predictor, where a neighbourhood is a run of rows."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce

import numpy as np

from rparity.arrays import BoolArray, FloatArray, IntArray, chunks
from rparity.models.loess.local import (
    CACHE_ELEMENTS,
    FAINT_COLUMN,
    FAINT_WEIGHT,
    LocalFits,
    refuse_zero_radius,
    tricube,
    watched,
)
from rparity.models.loess.recipe import Recipe
from rparity.models.loess.svd import refit_by_svd

#: Cramer's rule keeps ten digits while the determinant is this share of the diagonal's product.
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


class LineNeighbourhoods:
    """`Neighbourhoods` for a sorted `x` of one axis. It is fastest with sorted centres."""

    def __init__(self, x: FloatArray, centres: FloatArray, recipe: Recipe) -> None:
        self._x, self._centres, self._recipe = x, centres, recipe
        values, spots = x[0], centres[0]
        size = recipe.neighbours(len(values))
        # A run slides right for as long as the row it gains is nearer than the row it loses.
        start = (values[:-size] + values[size:]).searchsorted(spots + spots)
        self._radius = np.maximum(spots - values[start], values[size - 1 :][start] - spots)
        if recipe.span > 1:
            self._radius *= recipe.stretch
        refuse_zero_radius(x, centres, self._radius, 1)
        self._terms = None
        if len(spots) * len(values) <= CACHE_ELEMENTS // 2:
            self._terms = _power_terms(values, spots, self._radius, recipe.degree)

    def fit(self, weights: FloatArray, y: FloatArray, level: float) -> LocalFits:
        """Fit `y`, with row `weights` of at most 1. `level` is taken out of y, to save digits."""
        columns = np.array([weights, y])
        if level:
            columns[1] -= level
        columns[1] *= weights
        if self._terms is not None:
            sums = _summed(self._terms, columns)
        else:
            around = self._centres[0], self._radius, self._recipe.degree
            blocks = power_sums(self._x[0], columns, *around)
            sums = np.concatenate([block for _, block in blocks], axis=2)
        fits, sound = solve(self._centres, self._radius, sums[0], sums[1], level)
        if np.count_nonzero(sound) == len(sound):
            return fits
        batches = runs_of_unsound(self._x[0], fits, sound)
        return refit_by_svd(fits, batches, self._x, weights[None], y[None], None, self._recipe)


def runs_of_unsound(
    x: FloatArray, fits: LocalFits, sound: BoolArray
) -> Iterator[tuple[IntArray, IntArray]]:
    """The fits that are not `sound`, in batches, each with a run of rows that covers it."""
    unsound = np.flatnonzero(~sound)
    centres, radius = fits.centres[0, unsound], fits.radius[unsound]
    starts = x.searchsorted(centres - radius)
    width = max(int((x.searchsorted(centres + radius, side="right") - starts).max()), 1)
    starts = np.minimum(starts, len(x) - width)
    for part in chunks(len(unsound), CACHE_ELEMENTS // width):
        yield unsound[part], starts[part, None] + np.arange(width)


def power_sums(
    x: FloatArray, columns: FloatArray, centres: FloatArray, radius: FloatArray, degree: int
) -> Iterator[tuple[slice, FloatArray]]:
    """Sum each of `columns` times tricube(u) u^k, where u = (x - centre) / radius.

    Each run of centres comes with its sums: columns x (k up to twice the degree) x centres.
    """
    count, most = len(centres), CACHE_ELEMENTS // (2 * len(columns))
    starts = x.searchsorted(centres - radius)
    stops = x.searchsorted(centres + radius, side="right")
    # More centres to a block mean fewer calls, but a longer run of rows that most do not reach.
    balanced = int((count / len(x) * 30_000 / (5 + 0.2 * len(columns))) ** 0.5)
    step = max(1, min(balanced, most, CACHE_ELEMENTS // int((stops - starts).max() + 1)))
    firsts = np.arange(0, count, step)
    runs = np.minimum.reduceat(starts, firsts).tolist(), np.maximum.reduceat(stops, firsts).tolist()
    with watched(count, len(x), "local fits") as advance:
        for part, start, stop in zip(chunks(count, step), *runs, strict=True):
            width = (stop - start) // (1 + 2 * (stop - start) * step // CACHE_ELEMENTS) + 1
            pieces = (slice(k, min(k + width, stop)) for k in range(start, stop + 1, width))
            around = centres[part], radius[part], degree
            sums = (_summed(_power_terms(x[p], *around), columns[:, p]) for p in pieces)
            yield part, reduce(np.add, sums)
            advance(part.stop - part.start)


def _power_terms(x: FloatArray, centres: FloatArray, radius: FloatArray, degree: int) -> FloatArray:
    u = x - centres[:, None]
    u /= radius[:, None]
    terms = np.empty((2 * degree + 1, *u.shape))
    term = tricube(np.abs(u), out=terms[0])
    for power in range(1, len(terms)):
        term = np.multiply(term, u, out=terms[power])
    return terms


def _summed(terms: FloatArray, columns: FloatArray) -> FloatArray:
    powers, centres, rows = terms.shape
    matrix = terms.reshape(powers * centres, rows)
    # BLAS takes two columns twice as fast one at a time.
    sums = matrix @ columns[:, :, None] if len(columns) == 2 else columns @ matrix.T
    return sums.reshape(len(columns), powers, centres)


def solve(
    centres: FloatArray, radius: FloatArray, moments: FloatArray, right: FloatArray, level: float
) -> tuple[LocalFits, BoolArray]:
    """The fits from the power sums of the weights and of the weighted y, and which are accurate."""
    terms = (len(moments) + 1) // 2
    if terms == 3:
        factors = moments.take(_COFACTORS, axis=0)
        adjugate = factors[0] * factors[1] - factors[2] * factors[3]
    elif terms == 2:
        adjugate = moments.take(_LINEAR_COFACTORS, axis=0) * _LINEAR_SIGNS
    else:
        adjugate = _CONSTANT_ADJUGATE
    determinant = np.add.reduce(adjugate[0] * moments[:terms])
    sound = determinant > _LEAST_DETERMINANT * np.multiply.reduce(moments[::2])
    sound &= moments[-1] > FAINT_COLUMN * moments[0] + FAINT_WEIGHT
    determinant[~sound] = np.inf
    inverse = adjugate / determinant
    inverse[1] /= radius
    coefficients = np.add.reduce(inverse * right[:terms], axis=1)
    if level:
        coefficients[0] += level
    return LocalFits(centres, radius, coefficients, inverse), sound
