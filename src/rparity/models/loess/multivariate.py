"""Local fits in two or more predictors.

Centres that lie close together take their polynomials around one origin, so that one matrix
product gives all their normal equations.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rparity.arrays import BoolArray, FloatArray, IntArray, chunks
from rparity.models.loess.local_fits import (
    CACHE_ELEMENTS,
    FAINT_COLUMN,
    FAINT_WEIGHT,
    LocalFits,
    length,
    long_progress,
    refuse_zero_radius,
    single_threaded,
    tricube,
)
from rparity.models.loess.pseudoinverse import refit_by_svd
from rparity.models.loess.specification import LoessSpec

#: A centre lies at most this many of its radii from its group's origin. Moving a quadratic's
#: normal equations that far costs about 3^4, or two digits.
_MOST_RADII = 3.0
#: With more centres to a group, a tile of their weights would outgrow the processor's cache.
_MOST_MEMBERS = 256
#: A variance inflation factor above this would leave under ten digits, so the SVD takes the fit.
_MOST_INFLATION = 1e5


class _Group(NamedTuple):
    """Some centres, the rows that they may reach, and the origin and unit of their terms."""

    members: IntArray
    rows: IntArray
    origin: FloatArray
    unit: float


class _Tile(NamedTuple):
    """Some of a group's rows: terms x rows, and tricube weights as members x rows."""

    rows: IntArray
    basis: FloatArray
    kernel: FloatArray


class MultivariateNeighbourhoods:
    """The rows of `x` around each of `centres` (both axes x points), ready to be fitted."""

    def __init__(self, x: FloatArray, centres: FloatArray, spec: LoessSpec) -> None:
        self._x, self._centres, self._spec = x, centres, spec
        count = centres.shape[1]
        self._radius = np.zeros(count)
        self._groups = list(self._find_groups())
        #: Each centre and its radius, in its group's coordinates.
        self._local_centres, self._local_radius = np.empty(centres.shape), np.empty(count)
        for members, _, origin, unit in self._groups:
            self._local_centres[:, members] = (centres.take(members, axis=1) - origin) / unit
            self._local_radius[members] = self._radius[members] / unit
        self._recentring = _recentring(self._local_centres, self._local_radius, spec)

    def _find_groups(self) -> Iterator[_Group]:
        """Halve the centres until they lie together, dropping the rows out of their reach."""
        spec, d_smooth, n = self._spec, self._spec.d_smooth, self._x.shape[1]
        last = spec.neighbours(n) - 1
        waiting = [(np.arange(len(self._radius)), np.arange(n))]
        while waiting:
            members, rows = waiting.pop()
            centres, x = self._centres.take(members, axis=1), self._x[:d_smooth].take(rows, axis=1)
            low, high = centres.min(axis=1, keepdims=True), centres.max(axis=1, keepdims=True)
            origin, widths = (low + high) / 2, (high - low)[:d_smooth, 0]
            spread = math.hypot(*widths.tolist()) / 2
            is_close = True
            if len(members) * len(rows) > 2 * CACHE_ELEMENTS and 2 * last < len(rows):
                # A radius changes no faster than its centre moves.
                distance = length(x - origin[:d_smooth])
                middle = np.partition(distance, last)[last]
                near = distance <= (middle + 2 * spread) * (1 + 1e-6)
                rows, x = rows[near], x.compress(near, axis=1)
                # Each group forms its rows' products of terms afresh, so small ones do not pay.
                is_close = spread <= middle or len(members) <= spec.terms**2
            if is_close and not self._radius[members[0]]:
                self._radius[members] = _nearest(x, centres[:d_smooth], last) * spec.stretch
                refuse_zero_radius(self._x, centres, self._radius[members], d_smooth)
            radius = self._radius[members]
            if is_close and spread <= _MOST_RADII * radius.min() and len(members) <= _MOST_MEMBERS:
                unit = float(radius.max())
                if 2 * last < len(rows) > CACHE_ELEMENTS // len(members):
                    rows = rows[length(x - origin[:d_smooth]) <= (spread + unit) * (1 + 1e-6)]
                yield _Group(members, rows, origin, unit)
            else:
                half = len(members) // 2
                members = members[centres[widths.argmax()].argpartition(half)]
                waiting += (members[:half], rows), (members[half:], rows)

    def _tiles(self, group: _Group) -> Iterator[_Tile]:
        d_smooth, members = self._spec.d_smooth, group.members
        centres = self._local_centres[:d_smooth].take(members, axis=1)
        # Squared distances are a product of these with (x, 1, x squared).
        factors = np.concatenate([-2 * centres, _squares(centres), np.ones((1, len(members)))])
        factors /= np.square(self._local_radius[members])
        width = max(CACHE_ELEMENTS // max(len(members), 16), 256)
        for part in chunks(len(group.rows), width):
            rows = group.rows[part]
            x = (self._x.take(rows, axis=1) - group.origin) / group.unit
            basis = self._spec.basis(x)
            squares = factors.T @ np.concatenate([x[:d_smooth], basis[:1], _squares(x[:d_smooth])])
            yield _Tile(rows, basis, tricube(np.sqrt(np.abs(squares, out=squares), out=squares)))

    def fit(self, weights: FloatArray, y: FloatArray, baseline: float) -> LocalFits:
        """Fit `y`, with row `weights` of at most 1. Taking `baseline` out saves digits."""
        spec, count = self._spec, len(self._radius)
        places = _places(spec.terms)
        sums = np.empty((count, places[-1, -1] + 1))
        with (
            single_threaded(sums.size * len(y)),
            long_progress(count, len(y), "local fits") as advance,
        ):
            for group in self._groups:
                sums[group.members] = _weighted_sums(self._tiles(group), weights, y, baseline)
                advance(len(group.members))
        equations = sums.take(places, axis=1)
        inverse, accurate = _invert(equations[:, :, :-1])
        solver = self._recentring[:, :, : spec.d + 1].swapaxes(1, 2) @ inverse
        if not spec.degree:
            solver = solver * np.eye(spec.d + 1, 1)
        solver[:, 1:] /= self._radius[:, None, None]
        coefficients = (solver @ equations[:, :, -1:])[:, :, 0].T.copy()
        coefficients[0] += baseline
        inverse = (solver @ self._recentring).transpose(1, 2, 0).copy()
        fits = LocalFits(self._centres, self._radius, coefficients, inverse)
        if np.count_nonzero(accurate) == count:
            return fits
        return refit_by_svd(fits, self._batches(~accurate), self._x, weights, y, spec)

    def _batches(self, is_chosen: BoolArray) -> Iterator[tuple[IntArray, IntArray]]:
        for members, rows, _, _ in self._groups:
            chosen = members[is_chosen[members]]
            for part in chunks(len(chosen), CACHE_ELEMENTS // len(rows)):
                yield chosen[part], rows[None]


def _squares(x: FloatArray) -> FloatArray:
    return np.add.reduce(x * x, keepdims=True)


def _nearest(x: FloatArray, centres: FloatArray, rank: int) -> FloatArray:
    """Each centre's distance from the row of this rank in nearness."""
    found = np.empty(centres.shape[1])
    with long_progress(len(found), x.shape[1], "neighbourhoods") as advance:
        for part in chunks(len(found), CACHE_ELEMENTS // x.shape[1]):
            squares = np.square(x[0] - centres[0, part, None])
            for axis in range(1, len(x)):
                offsets = x[axis] - centres[axis, part, None]
                squares += np.square(offsets, out=offsets)
            squares.partition(rank)
            found[part] = squares[:, rank]
            advance(len(squares))
    return np.sqrt(found)


@lru_cache
def _places(terms: int) -> IntArray:
    """Where each entry of the normal equations, terms x (terms, y), is among the distinct ones."""
    places = np.zeros((terms, terms + 1), dtype=np.intp)
    upper = np.triu_indices(terms, m=terms + 1)
    places[upper] = np.arange(len(upper[0]))
    places[:, :-1] = np.maximum(places[:, :-1], places[:, :-1].T)
    return places


def _weighted_sums(
    tiles: Iterable[_Tile], weights: FloatArray, y: FloatArray, baseline: float
) -> FloatArray | float:
    """The distinct entries of each member's normal equations."""
    total: FloatArray | float = 0.0
    for rows, basis, kernel in tiles:
        weighted = basis * weights[rows]
        columns = np.concatenate([basis, (y[rows] - baseline)[None]])
        products, start = np.empty((len(basis) * (len(basis) + 3) // 2, len(rows))), 0
        for term, factor in enumerate(weighted):
            stop = start + len(columns) - term
            np.multiply(factor, columns[term:], out=products[start:stop])
            start = stop
        total += kernel @ products.T
    return total


def _recentring(centres: FloatArray, radius: FloatArray, spec: LoessSpec) -> FloatArray:
    """For each centre, the matrix that gives the terms of `centre + radius * u` from those of u."""
    d, terms = spec.d, spec.terms
    matrices = np.zeros((terms, terms, len(radius)))
    matrices[:, 0] = spec.basis(centres)
    if spec.degree:
        diagonal = matrices.reshape(terms * terms, -1)[:: terms + 1]
        diagonal[1 : d + 1], diagonal[d + 1 :], cross = radius, radius * radius, radius * centres
        for term, (j, k) in enumerate(spec.products, d + 1):
            matrices[term, 1 + j] = cross[k]
            matrices[term, 1 + k] += cross[j]
    return matrices.transpose(2, 0, 1).copy()


def _invert(normal: FloatArray) -> tuple[FloatArray, BoolArray]:
    """The inverse of each normal matrix, and whether it is accurate."""
    diagonal = normal.diagonal(axis1=1, axis2=2)
    accurate = np.minimum.reduce(diagonal, axis=1) > FAINT_COLUMN * diagonal[:, 0] + FAINT_WEIGHT
    scale = 1.0 / np.sqrt(np.maximum(diagonal, FAINT_WEIGHT))
    scales = scale[:, :, None] * scale[:, None]
    scaled = normal * scales
    try:
        inverse = np.linalg.inv(scaled)
    except np.linalg.LinAlgError:
        accurate &= np.linalg.det(scaled) != 0
        scaled[~accurate] = np.eye(normal.shape[1])
        inverse = np.linalg.inv(scaled)
    accurate &= np.maximum.reduce(np.abs(inverse), axis=(1, 2)) < _MOST_INFLATION
    inverse[~accurate] = 0.0
    return inverse * scales, accurate
