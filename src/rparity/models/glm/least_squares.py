"""Least squares: R's rule for aliased columns, a well-conditioned basis, and batched solves."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from typing import Literal

import numpy as np

from rparity import threads
from rparity.arrays import AnyArray, BoolArray, FloatArray, IntArray, chunks, chunks_of
from rparity.blas import one_thread_for, row_products

#: The default `tol` of R's `lm` and `lsfit`, which alias a column far sooner than `glm` does.
LM_TOLERANCE = 1e-7
#: Up to this condition number a Cholesky factor, which squares it, still orthogonalises well.
_CHOLESKY_CONDITION = 1e5
#: Up to this one it leaves columns that are orthonormal to the last few digits.
_ORTHONORMAL_CONDITION = 20
#: Rows are taken in tiles of about this many numbers, which stay in the processor's cache.
TILE_ELEMENTS = 1 << 15
#: From this many columns on, a general solve takes milliseconds.
_WIDE = 300
#: Small enough to be no length, and large enough to survive a product with any tolerance.
_TINY = 1e-290


def triangle_of(x: FloatArray, weights: FloatArray | None) -> FloatArray:
    """The triangle of the Householder QR of x's weighted rows: min(n, p) x p."""
    from scipy.linalg.lapack import dgeqrf

    n, p = x.shape

    def extended(triangle: FloatArray, tile: FloatArray) -> FloatArray:
        tile = np.concatenate([triangle, tile]) if len(triangle) else tile
        triangle = dgeqrf(tile, lwork=64 * p)[0][:p]
        return triangle * (np.arange(len(triangle))[:, None] <= np.arange(p))

    def of_stretch(stretch: slice) -> FloatArray:
        tiles = chunks_of(stretch, max(4 * p, TILE_ELEMENTS // max(p, 1)))
        return reduce(extended, (weighted(x, weights, rows) for rows in tiles), np.zeros((0, p)))

    stretches = threads.stretches(n if p else 0, 2 * product_cost(p), shortest=16 * p)
    # SciPy has a BLAS of its own, which may have been loaded since the caller set the limit.
    with one_thread_for(x.size):
        if len(stretches) == 1:
            return of_stretch(stretches[0])
        triangles = list(threads.spread(of_stretch, stretches, threads.room_for(16 * p * p)))
        return reduce(extended, triangles)


def weighted(x: FloatArray, weights: FloatArray | None, rows: slice) -> FloatArray:
    """Some rows of x, times the roots of their weights."""
    return x[rows] if weights is None else x[rows] * np.sqrt(weights[rows, None])


def gram_of(x: FloatArray, weights: FloatArray | None) -> FloatArray:
    """x' W x."""
    p = x.shape[1]

    def of_stretch(stretch: slice) -> FloatArray:
        gram = np.zeros((p, p))
        for rows in chunks_of(stretch, max(4096, 8 * TILE_ELEMENTS // max(p, 1))):
            tile = weighted(x, weights, rows)
            gram += row_products(tile.T, tile)
        return gram

    own = p * (2 * p + (0 if weights is None else 4096))
    return threads.total(of_stretch, stretches_of(x), threads.room_for(own))


def product_cost(p: int) -> float:
    """About how many nanoseconds it takes to add a row of p columns to a Gram matrix."""
    return p / 2 + p * p / 40


def stretches_of(x: FloatArray) -> list[slice]:
    """The stretches of x's rows that threads take, for a job as heavy as its Gram matrix."""
    return threads.stretches(len(x), product_cost(x.shape[1]), shortest=x.shape[1])


def _product(x: FloatArray, square: FloatArray, order: Literal["C", "F"]) -> FloatArray:
    """`x @ square`, in tiles: BLAS would pass over a tall result several times."""
    result = np.empty(x.shape, order=order)

    def fill(stretch: slice) -> None:
        for rows in chunks_of(stretch, max(1024, 4 * TILE_ELEMENTS // max(len(square), 1))):
            np.matmul(x[rows], square, out=result[rows])

    threads.for_each(fill, stretches_of(x))
    return result


def _lengths(matrix: FloatArray) -> FloatArray:
    """The length of each column, without overflow at any scale, and never quite 0."""
    return np.hypot.reduce(matrix, axis=0, initial=_TINY)


def drop_aliased(triangle: FloatArray, p: int, tolerance: float) -> tuple[IntArray, FloatArray]:
    """Drop, left to right as R does, those of the first p columns that earlier ones span.

    Returns the columns kept, and the triangle of those and of any columns after the first p.
    """
    from scipy.linalg import qr_delete

    kept, lengths = np.arange(p), _lengths(triangle)[:p]
    while True:
        rank = min(len(triangle), len(kept))
        weak = np.abs(triangle.diagonal()[:rank]) < tolerance * lengths[kept[:rank]]
        if (first := int(weak.argmax()) if weak.any() else rank) == len(kept):
            return kept, triangle[: triangle.shape[1]]
        # Every later column that the same few span goes with it.
        left = np.hypot.reduce(triangle[first:, first : len(kept)], axis=0, initial=0.0)
        spanned = first + np.flatnonzero(~(left >= tolerance * lengths[kept[first:]]))
        kept = np.delete(kept, spanned)
        if len(spanned) == 1 and triangle.shape[1] > 1:
            _, triangle = qr_delete(np.eye(len(triangle)), triangle, first, which="col")
        else:
            triangle = triangle_of(np.delete(triangle, spanned, axis=1), None)


def solve_triangle(triangle: FloatArray, tolerance: float) -> tuple[FloatArray, IntArray]:
    """Coefficients (0 where aliased) and the columns kept, from a triangle that ends in y's."""
    from scipy.linalg.lapack import dtrtrs

    coefficients = np.zeros(p := triangle.shape[1] - 1)
    kept, triangle = drop_aliased(triangle, p, tolerance)
    if rank := len(kept):
        coefficients[kept] = dtrtrs(triangle[:rank, :rank], triangle[:rank, -1])[0]
    return coefficients, kept


def solve_grams(
    grams: FloatArray, targets: FloatArray, floors: FloatArray | float
) -> tuple[FloatArray, BoolArray]:
    """Solve each system whose least eigenvalue is above its floor; say which those were."""
    identity = np.eye(grams.shape[-1])
    lowered = grams - np.reshape(floors, (-1, 1, 1)) * identity
    trusted = np.isfinite(grams.sum(axis=(1, 2)) + targets.sum(axis=1))
    try:
        np.linalg.cholesky(lowered)
    except np.linalg.LinAlgError:
        trusted[trusted] = np.linalg.eigvalsh(lowered[trusted])[:, 0] > 0
    if not trusted.all():
        grams = np.where(trusted[:, None, None], grams, identity)
        targets = np.where(trusted[:, None], targets, 0.0)
    return np.asarray(np.linalg.solve(grams, targets[..., None])[..., 0], float), trusted


@dataclass(frozen=True, eq=False)
class OrthonormalBasis:
    """Nearly orthonormal columns that span a design matrix, under its prior weights.

    Gram matrices in this basis are well conditioned however badly the design is, so they can be
    summed, subtracted and solved without losing digits.
    """

    columns: FloatArray
    #: The design's columns that are not aliased; they equal `columns @ triangle`.
    kept: IntArray
    triangle: FloatArray
    gram: FloatArray
    #: Below this relative eigenvalue of its Gram matrix, R might keep other columns for a fit.
    aliasing_floor: float

    @classmethod
    def of(
        cls, x: FloatArray, weights: FloatArray | None, tolerance: float, order: Literal["C", "F"]
    ) -> OrthonormalBasis:
        p, condition, spare = x.shape[1], np.inf, 0.0
        with np.errstate(all="ignore"):
            factors = _cholesky_factors(gram_of(x, weights)) if p <= len(x) else None
        if factors is not None:
            kept, (triangle, inverse, condition) = np.arange(p), factors
            columns = _product(x, inverse, order)
        else:
            kept, triangle = drop_aliased(whole := triangle_of(x, weights), p, tolerance)
            spare = _independence_of_aliased(whole, kept)
            columns = divide_by_triangle(x, kept, triangle, order)
        margin = (np.abs(triangle.diagonal()) / _lengths(triangle)).min(initial=1.0)
        gram = np.eye(p) if condition < _ORTHONORMAL_CONDITION else gram_of(columns, weights)
        # A fit changes a column's independence by at most the root of that eigenvalue, either way.
        # The factor 4 allows for measuring it against the largest diagonal entry.
        floor = (4 * max(tolerance / margin, spare / tolerance)) ** 2
        return cls(columns, kept, triangle, gram, floor)

    def design_coefficients(self, coefficients: FloatArray, p: int) -> FloatArray:
        """The same fit, or fits, in the design's p columns; NaN where aliased."""
        in_design = np.full((*coefficients.shape[:-1], p), np.nan)
        in_design[..., self.kept] = _solve_upper(self.triangle, coefficients.T).T
        return in_design

    def project(self, values: FloatArray, weights: FloatArray | None) -> FloatArray:
        """The least-squares coefficients of `values` (n, or draws x n)."""
        values, columns = values if weights is None else values * weights, self.columns
        each = np.atleast_2d(values)
        totals = threads.total(
            lambda rows: row_products(each[:, rows], columns[rows]), self._passes(values)
        ).reshape(*values.shape[:-1], columns.shape[1])
        return np.asarray(np.linalg.solve(self.gram, totals.T).T, float)

    def combine(self, coefficients: FloatArray) -> FloatArray:
        """The fitted values of a fit, or of each of several."""
        fitted = np.empty((*coefficients.shape[:-1], len(self.columns)))
        threads.for_each(
            lambda rows: np.matmul(coefficients, self.columns[rows].T, out=fitted[..., rows]),
            self._passes(fitted),
        )
        return fitted

    def _passes(self, values: FloatArray) -> list[slice]:
        """The stretches of rows for a product that is bound by reading the columns and `values`."""
        n, p = self.columns.shape
        return threads.stretches(n, (p + values.size / n) / 2)


def divide_by_triangle(
    x: FloatArray, kept: IntArray, triangle: FloatArray, order: Literal["C", "F"] = "C"
) -> FloatArray:
    """`x[:, kept] @ inverse(triangle)`, by substitution, which is the more stable."""
    from scipy.linalg.blas import dtrsm

    result = np.empty((len(x), len(kept)), order=order)
    with one_thread_for(x.size):
        for rows in chunks(len(x) if len(kept) else 0, 4096):
            result[rows] = dtrsm(1.0, triangle, x[rows][:, kept], side=1)
    return result


def _independence_of_aliased(triangle: FloatArray, kept: IntArray) -> float:
    """The largest share of an aliased column's length that the columns kept before it leave."""
    if not len(aliased := np.delete(np.arange(triangle.shape[1]), kept)):
        return 0.0
    rotation = np.linalg.qr(triangle[:, kept], mode="complete")[0]
    left = rotation.T @ triangle[:, aliased]
    left[np.arange(len(left))[:, None] < kept.searchsorted(aliased)] = 0.0
    lengths = _lengths(triangle[:, aliased])
    return float(np.linalg.norm(left / lengths, axis=0).max())


def _solve_upper(triangle: AnyArray, right: FloatArray) -> FloatArray:
    """NumPy factorises even a triangle, which for a narrow one beats loading SciPy's LAPACK."""
    if len(triangle) < _WIDE:
        return np.asarray(np.linalg.solve(triangle, right), float)
    from scipy.linalg import solve_triangular

    with one_thread_for(triangle.size):
        return np.asarray(solve_triangular(triangle, right, check_finite=False))


def _cholesky_factors(gram: FloatArray) -> tuple[FloatArray, FloatArray, float] | None:
    """The triangle of a Gram matrix, its inverse and its condition, if that is good enough."""
    lengths = np.sqrt(gram.diagonal())
    # Outside this range the squares in the Gram matrix may have overflowed or lost digits.
    if not (lengths.min(initial=1.0) > 1e-100 and lengths.max(initial=1.0) < 1e100):
        return None
    try:
        triangle = np.linalg.cholesky(gram / lengths / lengths[:, None]).T
    except np.linalg.LinAlgError:
        return None
    inverse = _solve_upper(triangle, np.eye(len(triangle)))
    if not (condition := float(np.linalg.norm(inverse))) < _CHOLESKY_CONDITION:
        return None
    return triangle * lengths, inverse / lengths[:, None], condition
