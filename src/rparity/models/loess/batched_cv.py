"""Least-squares fits of one predictor to many training sets at once.

Tied rows collapse to counts and sums. One tree a training set serves every span, and training
sets that put the same neighbourhood around the same vertex share its tricube weights.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from rparity.arrays import BoolArray, FloatArray, IntArray
from rparity.models.loess.interpolation import interval_stencil
from rparity.models.loess.kd_tree import LEAST_ROOM, median_cuts, outer_box
from rparity.models.loess.local_fits import baseline_of
from rparity.models.loess.scaled_rows import ScaledRows
from rparity.models.loess.specification import SIZE_NUDGE, LoessSpec
from rparity.models.loess.univariate import power_sums, solve


class TrainingSets:
    """Training sets that hold each of `rows` so many `times` (sets x rows), and none is empty.

    Each of `points` is some row's x, and is `asked_of` one set. No tree will be needed
    whose leaves hold less than `leaf_share` of the rows.
    """

    def __init__(
        self,
        rows: ScaledRows,
        times: FloatArray,
        points: FloatArray,
        asked_of: IntArray,
        leaf_share: float,
    ) -> None:
        x, self._baseline = rows.x[0], baseline_of(rows.y)
        firsts = np.flatnonzero(np.diff(x, prepend=-np.inf))
        self._distinct, self._points = x[firsts], points
        self._asked_of, self._leaf_share = asked_of, leaf_share
        factors = 1.0, rows.weights, rows.weights * (rows.y - self._baseline)
        # These are distinct values x sets in memory, which BLAS multiplies fastest.
        tally, self._weights, self._sums = (
            np.asfortranarray(np.add.reduceat(times * f, firsts, axis=1)) for f in factors
        )
        tally = tally.astype(np.intp, order="C")
        self._sizes, self._most_ties = tally.sum(axis=1), tally.max(axis=1)
        # Every set's sorted x lies end to end in `_x`, from its `_start` to its `_stop`.
        self._x = np.tile(self._distinct, len(times)).repeat(tally.ravel())
        self._stop = self._sizes.cumsum()
        self._start = self._stop - self._sizes
        run_starts = tally.cumsum().reshape(tally.shape) - tally
        self._point_positions = run_starts[asked_of, self._distinct.searchsorted(self._points)]
        self._range = low, high = self._x[self._start], self._x[self._stop - 1]
        #: Which points lie outside the range of their training set.
        self.outside = (self._points < low[asked_of]) | (self._points > high[asked_of])

    @cached_property
    def _vertices(self) -> tuple[IntArray, FloatArray, IntArray, IntArray]:
        """The finest trees' vertices in order: the set of each, its place, and the size of the
        cell that it cut. Last comes the vertex at the left end of each point's leaf.
        """
        start, stop, (low, high) = self._start, self._stop, outer_box(*self._range)
        roots = list(zip(start.tolist(), stop.tolist(), low.tolist(), high.tolist(), strict=True))
        found = median_cuts(self._x, roots, int(self._sizes.min() * self._leaf_share))
        cuts, sizes = (np.fromiter(numbers, np.intp) for numbers in found)
        each = np.arange(len(start))
        set_of = np.concatenate([each, stop.searchsorted(cuts), each])
        # Two spare keys a set keep the ends of its box apart from its cuts and from the next set.
        keys = np.concatenate([start, cuts, stop + 1]) + 2 * set_of
        order = keys.argsort()
        places = np.concatenate([low, self._x[cuts - 1], high])
        sizes = np.concatenate([self._sizes + 1, sizes, self._sizes + 1])
        left = keys[order].searchsorted(self._point_positions + 2 * self._asked_of, "right") - 1
        return set_of[order], places[order], sizes[order], left

    def predict(self, spec: LoessSpec) -> tuple[FloatArray, BoolArray]:
        """The value at each point (outside its set's range, the direct fit's), and which sets
        passed every test. The others' values mean nothing: they need a plain refit.
        """
        neighbours = np.minimum(self._sizes, self._sizes * spec.span + SIZE_NUDGE).astype(np.intp)
        passed = (neighbours >= spec.terms) & (neighbours > self._most_ties)
        neighbours = np.maximum(neighbours, 1)
        if spec.direct:
            return self._fit(self._asked_of, self._points, neighbours, spec, passed)[0], passed
        set_of, places, cell_sizes, left = self._vertices
        is_kept = cell_sizes > (self._sizes * spec.leaf_share).astype(np.intp)[set_of]
        set_of, knots = set_of[is_kept], places[is_kept]
        # A tree that outgrows R's room is cut short, which only `IntervalTree` does.
        passed &= 2 * np.bincount(set_of) - 3 <= np.maximum(self._sizes, LEAST_ROOM)
        set_of = np.concatenate([set_of, self._asked_of[self.outside]])
        centres = np.concatenate([knots, self._points[self.outside]])
        coefficients = self._fit(set_of, centres, neighbours, spec, passed)
        leaf = is_kept.cumsum()[left] - 1
        values = interval_stencil(knots, leaf, self._points).apply(coefficients)
        values[self.outside] = coefficients[0, len(knots) :]
        return values, passed

    def _radius(self, set_of: IntArray, centres: FloatArray, neighbours: IntArray) -> FloatArray:
        """Each centre's distance from the far end of its run of nearest rows, by bisection."""
        x, twice, size = self._x, centres + centres, neighbours[set_of]
        # A run slides right for as long as the row it gains is nearer than the row it loses.
        lost, last = self._start[set_of] - 1, (self._stop - neighbours - 1)[set_of]
        for bit in reversed(range(int((self._sizes - neighbours).max()).bit_length())):
            trial = np.minimum(lost + (1 << bit), last)
            lost += (trial - lost) * (x[trial] + x[trial + size] < twice)
        return np.maximum(centres - x[lost + 1], x[lost + size] - centres)

    def _fit(
        self,
        set_of: IntArray,
        centres: FloatArray,
        neighbours: IntArray,
        spec: LoessSpec,
        passed: BoolArray,
    ) -> FloatArray:
        """The value and slope at each centre. An inaccurate fit takes its set from `passed`."""
        radius = self._radius(set_of, centres, neighbours) * spec.stretch
        radius[radius == 0] = 1.0  # These sets have already failed, for their ties.
        # The order affects only speed. One key sorts faster than two: this one puts near centres
        # together, and its prime divisor seldom lets unequal neighbourhoods on a grid tie.
        order = (centres + radius / 1021).argsort()
        around = centres[order], radius[order]
        is_new = np.ones(len(order), dtype=bool)
        is_new[1:] = (around[0][1:] != around[0][:-1]) | (around[1][1:] != around[1][:-1])
        shared, firsts = is_new.cumsum() - 1, np.append(is_new.nonzero()[0], len(order))
        distinct = around[0][is_new], around[1][is_new], spec.degree
        sums, sets = np.empty((3 * spec.degree + 2, len(order))), set_of[order]
        for part, block in power_sums(self._distinct, self._weights, self._sums, *distinct):
            run = slice(firsts[part.start], firsts[part.stop])
            cells = (shared[run] - part.start) * len(passed) + sets[run]
            sums[:, run] = block.reshape(len(sums), -1).take(cells, axis=1)
        fits, accurate = solve(around[0][None], around[1], sums, self._baseline)
        passed[sets[~accurate]] = False
        place = np.empty_like(order)
        place[order] = np.arange(len(order))
        return fits.coefficients.take(place, axis=1)
