"""The weighted least-squares step of many fits at once, by Gram matrices or by QR."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

import numpy as np

from rparity.arrays import AnyArray, BoolArray, FloatArray, IntArray, chunks
from rparity.blas import row_products
from rparity.models.glm.least_squares import TILE_ELEMENTS, solve_grams, solve_triangle, triangle_of
from rparity.threads import cached_property

#: The products of all pairs of columns are kept between steps up to this many numbers: 16 MB.
_KEPT_PRODUCTS = 1 << 21


@dataclass(frozen=True, eq=False)
class IRLSStep:
    """Where each fit goes next."""

    coefficients: FloatArray
    #: False where the step cannot be taken accurately.
    trusted: BoolArray
    #: The fall in deviance that the step's quadratic model promises.
    gain: FloatArray | None = None
    aliased: BoolArray | None = None


class IRLSSteps(Protocol):
    """Sums a least-squares problem for each fit over tiles of rows, then solves them."""

    @property
    def columns(self) -> FloatArray: ...

    @property
    def from_zero(self) -> bool:
        """Whether scores must be relative to zero coefficients rather than to the current ones."""

    @property
    def keeps_rows(self) -> bool:
        """Whether the sums have a place for each row, too many for each thread to hold."""

    def empty(self, fits: int) -> FloatArray: ...

    def add(self, sums: FloatArray, rows: slice, weights: FloatArray, scores: FloatArray) -> None:
        """Add a tile; `weights` and `scores` are fits x rows."""

    def solve(self, sums: FloatArray, current: FloatArray, fits: IntArray) -> IRLSStep:
        """The step of the fits at these positions in their batch."""


@dataclass(frozen=True, eq=False)
class GramSteps:
    """The fast route, for well-conditioned `columns`. It distrusts what is nearly singular."""

    columns: FloatArray
    #: The least eigenvalue to trust, relative to the largest diagonal entry.
    floor: float
    #: Of the Gram matrices. Scores are always summed in double precision.
    precision: type[np.floating[Any]] = np.float64
    #: Fits x p x p: orthonormal directions in which each fit may move, padded with zero columns.
    subspaces: FloatArray | None = None
    from_zero = keeps_rows = False

    def empty(self, fits: int) -> FloatArray:
        p = self.columns.shape[1]
        return np.zeros((fits, p + p * (p + 1) // 2))

    def add(self, sums: FloatArray, rows: slice, weights: FloatArray, scores: FloatArray) -> None:
        tile = self.columns[rows].T
        p, size = tile.shape
        sums[:, :p] += row_products(scores, tile.T)
        weights = weights.astype(self.precision, copy=False)
        if 3 * len(sums) < p + 1:
            # So few fits would not repay the products of all pairs of columns.
            left, right, _ = _pair_indices(p)
            grams, roots = np.zeros((len(sums), p, p)), np.sqrt(weights)
            for part in chunks(size, max(1024, 2 * TILE_ELEMENTS // p)):
                columns = tile[:, part].astype(self.precision, copy=False)
                for gram, of_fit in zip(grams, roots[:, part], strict=True):
                    scaled = columns * of_fit
                    gram += row_products(scaled, scaled.T)
            sums[:, p:] += grams[:, left, right]
        elif len(self.columns) * sums.shape[1] <= _KEPT_PRODUCTS:
            sums[:, p:] += row_products(self._products[:, rows], weights.T).T
        else:
            for part in chunks(size, max(128, 16 * TILE_ELEMENTS // sums.shape[1])):
                products = _pair_products(tile[:, part], self.precision)
                sums[:, p:] += row_products(products, weights[:, part].T).T

    def solve(self, sums: FloatArray, current: FloatArray, fits: IntArray) -> IRLSStep:
        p = self.columns.shape[1]
        scores, grams = sums[:, :p], sums[:, p:][:, _pair_indices(p)[2]]
        scales = np.diagonal(grams, axis1=1, axis2=2).max(axis=1, initial=0.0)
        # Near the smallest number of its precision, a sum loses digits to underflow.
        floors = self.floor * scales + float(np.finfo(self.precision).tiny) ** 0.5
        if self.subspaces is None:
            change, trusted = solve_grams(grams, scores, floors)
        else:
            free = self.subspaces[fits]
            grams = free.mT @ grams @ free
            grams[:, range(p), range(p)] += ~free.any(axis=1) * scales[:, None]
            within, trusted = solve_grams(grams, (scores[:, None] @ free)[:, 0], floors)
            change = np.vecdot(free, within[:, None])
        return IRLSStep(current + change, trusted, gain=np.vecdot(scores, change))

    @cached_property
    def _products(self) -> AnyArray:
        return _pair_products(self.columns.T, self.precision)


@dataclass(frozen=True, eq=False)
class QRSteps:
    """The plain route: a QR of each fit's own rows and columns, with R's rule for aliasing."""

    columns: FloatArray
    tolerance: float
    #: Fits x p: the columns that each fit has, if not all.
    masks: BoolArray | None = None
    from_zero = keeps_rows = True

    def empty(self, fits: int) -> FloatArray:
        return np.zeros((fits, 2, len(self.columns)))

    def add(self, sums: FloatArray, rows: slice, weights: FloatArray, scores: FloatArray) -> None:
        sums[:, 0, rows], sums[:, 1, rows] = weights, scores

    def solve(self, sums: FloatArray, current: FloatArray, fits: IntArray) -> IRLSStep:
        coefficients, aliased = np.zeros(current.shape), np.ones(current.shape, dtype=bool)
        finite, own = np.isfinite(sums.sum(axis=(1, 2))), np.arange(current.shape[1])
        for j in np.flatnonzero(finite):
            rows = np.flatnonzero(sums[j, 0])
            x, (weights, scores) = self.columns[rows], sums[j][:, rows]
            if self.masks is not None:
                x = x[:, own := np.flatnonzero(self.masks[fits[j]])]
            triangle = triangle_of(np.column_stack([x, scores / weights]), weights)
            coefficients[j, own], kept = solve_triangle(triangle, self.tolerance)
            aliased[j, own[kept]] = False
        trusted = finite & np.isfinite(coefficients).all(axis=1)
        return IRLSStep(coefficients, trusted, aliased=aliased)


def _pair_products(columns: AnyArray, precision: type[np.floating[Any]]) -> AnyArray:
    """The products of each pair of rows of a p x m array: one matrix product gives all Grams.

    Each row is paired with itself and the p // 2 that follow it in a ring, which takes one call.
    """
    p, m = columns.shape
    ring = np.concatenate([columns, columns[: p // 2]], out=np.empty((p + p // 2, m), precision))
    shifted = np.ndarray((p // 2 + 1, p, m), precision, ring, 0, (ring.strides[0], *ring.strides))
    products = np.multiply(shifted, ring[:p], order="C")
    # If p is even, the last shift meets each of its pairs twice.
    return np.asarray(products.reshape(len(products) * p, m)[: p * (p + 1) // 2])


@cache
def _pair_indices(p: int) -> tuple[IntArray, IntArray, IntArray]:
    """The two members of each pair, and each cell's pair."""
    shift, left = np.divmod(np.arange(p * (p + 1) // 2), max(p, 1))
    right = (left + shift) % max(p, 1)
    pair_of_cell = np.empty((p, p), dtype=np.intp)
    pair_of_cell[left, right] = pair_of_cell[right, left] = np.arange(len(left))
    return left, right, pair_of_cell
