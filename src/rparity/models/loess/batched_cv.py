"""Least-squares fits of one predictor to many training sets at once.

Tied rows collapse to counts and sums. One tree a training set serves every span, and training
sets that put the same neighbourhood around the same vertex share its tricube weights.
"""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from rparity.arrays import FloatArray, IntArray
from rparity.data.splits import Splits
from rparity.models.loess.blending import line_stencil
from rparity.models.loess.local import LocalFits, TooNarrowError, level_of
from rparity.models.loess.recipe import SIZE_NUDGE, Recipe
from rparity.models.loess.svd import refit_by_svd
from rparity.models.loess.tree import capacity, margin
from rparity.models.loess.univariate import power_sums, runs_of_unsound, solve


class Line:
    """The rows of a one-predictor loess, with the distinct values of x as their `grid`."""

    def __init__(self, x: FloatArray, y: FloatArray, weights: FloatArray | None) -> None:
        self.grid, self.spot_of_row = np.unique(x, return_inverse=True)
        self.level = level_of(y)
        self.weights = None if weights is None else weights / weights.max()
        self.weighted_y = y - self.level
        if self.weights is not None:
            self.weighted_y *= self.weights

    @property
    def sets_at_once(self) -> int:
        """How many training sets to take together. Few spots mean more shared neighbourhoods."""
        spots, n = len(self.grid), len(self.spot_of_row)
        return max(1, min(max(12, (1 << 14) // spots), (1 << 21) // n))


class Answers(NamedTuple):
    """Predictions at the points asked for, and how many training sets had a singular fit."""

    values: FloatArray
    singular: int


class _Vertices(NamedTuple):
    """The vertices of every training set's tree, by set and then from left to right."""

    owners: IntArray
    centres: FloatArray
    #: The rows in the cell that a vertex cut: it is in the trees whose leaves hold fewer.
    crowd: IntArray
    #: How many vertices come before each point's leaf ends.
    before_point: IntArray


class TrainingSets:
    """The training sets of `splits`, each asked for predictions at some spots of the grid."""

    def __init__(
        self, line: Line, splits: Splits, owners: IntArray, spots: IntArray, leaf_share: float
    ) -> None:
        """No tree will be asked for whose leaves hold less than `leaf_share` of the rows."""
        self._line, self._owners, self._spots, self._leaf_share = line, owners, spots, leaf_share
        count, width = len(splits), len(line.grid)
        times = splits.counts()
        cells = (np.arange(0, count * width, width)[:, None] + line.spot_of_row).ravel()

        def by_spot(values: FloatArray) -> FloatArray:
            totals = np.bincount(cells, values.ravel(), count * width)
            return np.asarray(totals, float).reshape(count, width)

        tally = by_spot(times)
        self._weights = tally if line.weights is None else by_spot(times * line.weights)
        self._sums = by_spot(times * line.weighted_y)
        self._columns = np.concatenate([self._weights, self._sums])

        # Every set's sorted x, end to end. `_cell` places each value in sets x spots.
        self._tally = tally.astype(np.intp).ravel()
        self._run_stop = self._tally.cumsum()
        self._cell = np.arange(count * width).repeat(self._tally)
        self._x = np.tile(line.grid, count)[self._cell]
        self._stop = self._run_stop[width - 1 :: width]
        self._sizes = np.diff(self._stop, prepend=0)
        self._start = self._stop - self._sizes
        if not self._sizes.all():
            raise TooNarrowError("few", 1)
        self._low, self._high = self._x[self._start], self._x[self._stop - 1]
        self._points = line.grid[spots]
        #: Which points lie outside the range of their training set.
        self.outside = (self._points < self._low[owners]) | (self._points > self._high[owners])

    @cached_property
    def _vertices(self) -> _Vertices:
        """`LineTree` for every set, a level at a time."""
        count, width = self._weights.shape
        pad = margin(self._low, self._high)
        start, stop, low, high = self._start, self._stop, self._low - pad, self._high + pad
        leaf_size = (self._sizes * self._leaf_share).astype(np.intp)
        # Sorting by these keys puts each set's cuts between the two ends of its box.
        first_key = np.arange(count) * 3 * width
        always = self._sizes + 1
        found = [(first_key, low, always), (first_key + 3 * width - 1, high, always)]
        owners: IntArray = np.arange(count)
        while True:
            crowded = np.flatnonzero(stop - start > leaf_size[owners])
            if not len(crowded):
                break
            start, stop, owners = start[crowded], stop[crowded], owners[crowded]
            low, high = low[crowded], high[crowded]
            position = self._cut_positions(start, stop)
            cut = self._x[position - 1]
            made = np.flatnonzero((low < cut) & (cut < high))
            start, stop, owners, position = start[made], stop[made], owners[made], position[made]
            low, high, cut = low[made], high[made], cut[made]
            found.append((3 * self._cell[position - 1] + 1, cut, stop - start))
            start, stop = np.concatenate([start, position]), np.concatenate([position, stop])
            low, high = np.concatenate([low, cut]), np.concatenate([cut, high])
            owners = np.concatenate([owners, owners])
        keys, centres, crowd = map(np.concatenate, zip(*found, strict=True))
        order = keys.argsort()
        keys = keys[order]
        before_point = keys.searchsorted(3 * (self._owners * width + self._spots) + 1)
        return _Vertices(keys // (3 * width), centres[order], crowd[order], before_point)

    def _cut_positions(self, start: IntArray, stop: IntArray) -> IntArray:
        """`cut_position` of many cells."""
        middle = (start + stop + 1) >> 1
        cell = self._cell[middle - 1]
        above = np.minimum(self._run_stop[cell], stop)
        below = np.maximum(self._run_stop[cell] - self._tally[cell], start)
        nearer = np.where(above - middle <= middle - below, above, below)
        return np.where((start < nearer) & (nearer < stop), nearer, middle)

    def predict(self, recipe: Recipe) -> Answers | None:
        """The predictions; outside a set's range, the direct fit's.

        None if a tree outgrows R's room for it, which only `LineTree` follows.
        """
        if recipe.direct:
            self._refuse_ties(recipe)
            owners, fits = self._owners, self._fit(self._owners, self._points, recipe)
            values = fits.coefficients[0]
        else:
            vertices = self._vertices
            leaf_size = (self._sizes * recipe.leaf_share).astype(np.intp)
            is_kept = vertices.crowd > leaf_size[vertices.owners]
            owners, knots = vertices.owners[is_kept], vertices.centres[is_kept]
            cells = 2 * np.bincount(owners) - 3
            if (cells > np.maximum(self._sizes, capacity(0))).any():
                return None
            owners = np.concatenate([owners, self._owners[self.outside]])
            fits = self._fit(owners, np.concatenate([knots, self._points[self.outside]]), recipe)
            leaf = is_kept.cumsum()[vertices.before_point - 1] - 1
            values = line_stencil(knots, leaf, self._points).apply(fits.coefficients)
            values[self.outside] = fits.coefficients[0, len(knots) :]
        singular = 0 if fits.refits is None else len(np.unique(owners[fits.refits.singular]))
        return Answers(values, singular)

    def _neighbours(self, recipe: Recipe) -> IntArray:
        sizes = np.minimum(self._sizes, self._sizes * recipe.span + SIZE_NUDGE).astype(np.intp)
        if sizes.min() < recipe.terms:
            raise TooNarrowError("few", recipe.terms)
        return sizes

    def _refuse_ties(self, recipe: Recipe) -> None:
        tied = self._tally.reshape(self._weights.shape).max(axis=1)
        if (tied >= self._neighbours(recipe)).any():
            raise TooNarrowError("tied", int(tied.max()) + 1)

    def _radius(self, owners: IntArray, centres: FloatArray, recipe: Recipe) -> FloatArray:
        """Bisect for the first row of each centre's run of nearest rows."""
        sizes = self._neighbours(recipe)
        size, start, last = sizes[owners], self._start[owners], (self._stop - sizes)[owners]
        x, twice = self._x, centres + centres
        for bit in reversed(range(int((self._sizes - sizes).max()).bit_length())):
            trial = np.minimum(start + (1 << bit), last)
            lost = trial - 1
            start = np.where(x[lost] + x[lost + size] < twice, trial, start)
        radius = np.maximum(centres - x[start], x[start + size - 1] - centres)
        if not radius.all():
            raise TooNarrowError("tied", int(sizes.max()) + 1)
        return radius * recipe.stretch

    def _fit(self, owners: IntArray, centres: FloatArray, recipe: Recipe) -> LocalFits:
        line, count = self._line, len(self._sizes)
        radius = self._radius(owners, centres, recipe)
        # Any order is right. This one brings equal neighbourhoods, and then near ones, together.
        order = (centres + radius / 1021).argsort()
        spot, reach = centres[order], radius[order]
        is_new = np.ones(len(order), dtype=bool)
        is_new[1:] = (spot[1:] != spot[:-1]) | (reach[1:] != reach[:-1])
        shared, firsts = is_new.cumsum() - 1, np.append(is_new.nonzero()[0], len(order))
        moments, right = np.empty((2, 2 * recipe.degree + 1, len(order)))
        powers = np.arange(len(moments))[:, None]
        blocks = power_sums(line.grid, self._columns, spot[is_new], reach[is_new], recipe.degree)
        for part, sums in blocks:
            run = slice(firsts[part.start], firsts[part.stop])
            chosen, width = order[run], sums.shape[2]
            cells = (owners[chosen] * len(powers) + powers) * width + (shared[run] - part.start)
            moments[:, chosen] = sums[:count].take(cells)
            right[: recipe.terms, chosen] = sums[count:].take(cells[: recipe.terms])
        fits, sound = solve(centres[None], radius, moments, right, line.level)
        if sound.all():
            return fits
        means = line.level + self._sums / np.where(self._weights > 0, self._weights, 1.0)
        batches, x = runs_of_unsound(line.grid, fits, sound), line.grid[None]
        return refit_by_svd(fits, batches, x, self._weights, means, owners, recipe).checked()
