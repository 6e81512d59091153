"""Local fits around any number of points, in bounded memory."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from rparity.arrays import AnyArray, FloatArray, IntArray, chunks
from rparity.models.loess.local_fits import CACHE_ELEMENTS, LocalFits, SvdFlags, long_progress
from rparity.models.loess.multivariate import MultivariateNeighbourhoods
from rparity.models.loess.specification import LoessSpec
from rparity.models.loess.univariate import UnivariateNeighbourhoods

#: How many fits are solved together, and the most pairs of a centre and a neighbour among them.
_MOST_CENTRES, _MOST_PAIRS = 2048, 1 << 25


class ChunkedNeighbourhoods:
    """Neighbourhoods a part at a time. Tied points share a fit; points in order share rows."""

    def __init__(self, x: FloatArray, points: FloatArray, spec: LoessSpec) -> None:
        self._x, self._points, self._spec = x, points, spec
        self._centres, self._centre_of = _distinct(points)
        step = min(_MOST_CENTRES, _MOST_PAIRS // spec.neighbours(x.shape[1]))
        self._parts = list(chunks(self._centres.shape[1], step))

    def fit(self, weights: FloatArray, y: FloatArray, baseline: float) -> LocalFits:
        found = []
        with long_progress(self._centres.shape[1], len(y), "local fits") as advance:
            for part in self._parts:
                around = around_centres(self._x, self._centres[:, part], self._spec)
                found.append(around.fit(weights, y, baseline))
                advance(part.stop - part.start)
        radius, coefficients, inverse = self._by_point(fits[1:4] for fits in found)
        flags = None
        if any(fits.flags for fits in found):
            parts = [fits.flags or SvdFlags.none(len(fits.radius)) for fits in found]
            singular, unstable = self._by_point(part[:2] for part in parts)
            flags = SvdFlags(singular, unstable, max(part.needed for part in parts))
        return LocalFits(self._points, radius, coefficients, inverse, flags)

    def _by_point(self, parts: Iterable[tuple[AnyArray, ...]]) -> list[AnyArray]:
        joined = (np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True))
        return [array.take(self._centre_of, axis=-1) for array in joined]


Neighbourhoods = UnivariateNeighbourhoods | MultivariateNeighbourhoods | ChunkedNeighbourhoods


def around_centres(x: FloatArray, centres: FloatArray, spec: LoessSpec) -> Neighbourhoods:
    """The neighbourhoods of distinct centres, all at once."""
    kind = UnivariateNeighbourhoods if spec.d == 1 else MultivariateNeighbourhoods
    return kind(x, centres, spec)


def around_points(x: FloatArray, points: FloatArray, spec: LoessSpec) -> Neighbourhoods:
    """The neighbourhoods of any points."""
    if points.shape[1] * x.shape[1] <= CACHE_ELEMENTS:
        return around_centres(x, points, spec)
    return ChunkedNeighbourhoods(x, points, spec)


def most_ties(points: FloatArray) -> int:
    """How often the commonest point occurs."""
    return int(np.bincount(_distinct(points)[1]).max())


def _distinct(points: FloatArray) -> tuple[FloatArray, IntArray]:
    """The distinct points in order, and where each point is among them."""
    order = np.lexsort(points[::-1])
    ordered = points.take(order, axis=1)
    is_new = np.ones(len(order), dtype=bool)
    is_new[1:] = (ordered[:, 1:] != ordered[:, :-1]).any(axis=0)
    position = np.empty_like(order)
    position[order] = is_new.cumsum() - 1
    return ordered.compress(is_new, axis=1), position
