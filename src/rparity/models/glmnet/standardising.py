"""Centring and scaling the columns of a training set, by its rows or by its moments."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rparity.arrays import BoolArray, FloatArray, IntArray, chunks
from rparity.blas import row_products
from rparity.compiled import kernel
from rparity.models.glmnet.descent import dot

# Rows are centred and multiplied in tiles of this many numbers, which stay in the cache.
_TILE = 1 << 16
_MIN_TILE_ROWS = 256
# A difference of moments that keeps this share of a column's sum of squares keeps 12 digits.
_MIN_SHARE = 1e-4
# A constant column's computed spread is rounding noise, far below this share of its mean.
_MAYBE_CONSTANT = 1e-9


@kernel
def standardise_rows(
    columns: FloatArray,
    rows: IntArray,
    weights: FloatArray,
    centres: bool,
    scales: bool,
    out: FloatArray,
) -> tuple[FloatArray, FloatArray, BoolArray]:
    """Write the chosen rows of each column to `out`, standardised under weights that sum to 1.

    Returns what was subtracted from each column, what it was divided by, and whether it varies.
    """
    p, n = len(columns), len(rows)
    centre, scale, varies = np.empty(p), np.empty(p), np.empty(p, np.bool_)
    for j in range(p):
        first, changes = columns[j, rows[0]], 0
        for i in range(n):
            out[j, i] = columns[j, np.uintp(rows[i])]
        for i in range(n):
            changes += out[j, i] != first
        mean = dot(out, j, weights)
        varies[j] = changes > 0
        scale[j] = np.sqrt(_variance(out, j, weights, mean)) if scales and changes else 1.0
        shift, shrink = mean if centres else 0.0, 1 / scale[j]
        centre[j] = shift
        for i in range(n):
            out[j, i] = (out[j, i] - shift) * shrink
    return centre, scale, varies


@kernel(reorder_sums=True)
def _variance(columns: FloatArray, j: int, weights: FloatArray, mean: float) -> float:
    total = 0.0
    for i in range(len(weights)):
        total += weights[i] * (columns[j, i] - mean) ** 2
    return total


@dataclass(frozen=True, eq=False)
class Moments:
    """The weighted sums of products of the columns, the response and a column of ones."""

    #: What was subtracted from the columns and the response: nearly their means.
    origin: FloatArray
    products: FloatArray
    #: Which of the columns and the response are not constant.
    varies: BoolArray

    @classmethod
    def of(cls, x: FloatArray, y: FloatArray, weights: FloatArray) -> Moments:
        origin = np.append(weights @ x, weights @ y) / weights.sum()
        products = _products(x, y, weights, origin)
        spread = np.sqrt(products.diagonal()[:-1] / products[-1, -1])
        varies = spread > _MAYBE_CONSTANT * np.abs(origin)
        for j in np.flatnonzero(~varies):
            varies[j] = np.ptp((x[:, j] if j < x.shape[1] else y)[weights > 0]) > 0
        return cls(origin, products, varies)

    def without(self, x: FloatArray, y: FloatArray, weights: FloatArray) -> Moments | None:
        """The moments once these rows are taken out, or None if that would cancel too many digits.

        A column that the other rows leave constant cancels entirely, and so gives None too.
        """
        rest = self.products - _products(x, y, weights, self.origin)
        total = rest[-1, -1]
        if not total > _MIN_SHARE * self.products[-1, -1]:
            return None
        about_mean = rest.diagonal()[:-1] - rest[-1, :-1] ** 2 / total
        cancels = about_mean <= _MIN_SHARE * self.products.diagonal()[:-1]
        return None if (cancels & self.varies).any() else Moments(self.origin, rest, self.varies)

    def mean_and_covariance(self) -> tuple[FloatArray, FloatArray]:
        """Those of the columns and the response, with the total weight as the divisor."""
        averages = self.products[:, :-1] / self.products[-1, -1]
        shift = averages[-1]
        return self.origin + shift, averages[:-1] - shift[:, None] * shift


def _products(x: FloatArray, y: FloatArray, weights: FloatArray, origin: FloatArray) -> FloatArray:
    n, p = x.shape
    size, weighted = max(_TILE // p, _MIN_TILE_ROWS, p), (weights != 1).any()
    products, buffer = np.zeros((p + 2, p + 2)), np.empty((min(size, n), p + 2))
    for part in chunks(n, size):
        tile = buffer[: part.stop - part.start]
        np.subtract(x[part], origin[:p], out=tile[:, :p])
        tile[:, p], tile[:, -1] = y[part] - origin[p], 1.0
        if weighted:
            tile *= np.sqrt(weights[part, None])
        products += row_products(tile.T, tile)
    return products
