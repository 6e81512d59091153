"""One loess of plain arrays: the surface, its reweighting and its predictions."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rparity.arrays import BoolArray, FloatArray, chunks
from rparity.errors import FitError
from rparity.models.loess.direct_surface import (
    Neighbourhoods,
    around_centres,
    around_points,
    most_ties,
)
from rparity.models.loess.interpolation import Stencil, leaf_stencils, slots, stencil
from rparity.models.loess.kd_tree import IntervalTree, Tree
from rparity.models.loess.local_fits import (
    CACHE_ELEMENTS,
    KEPT_ELEMENTS,
    LocalFits,
    TooNarrowError,
    baseline_of,
)
from rparity.models.loess.robust import robustness_weights, rounding_level
from rparity.models.loess.scaled_rows import ScaledRows
from rparity.models.loess.span_errors import explain
from rparity.models.loess.specification import LoessSpec

#: From this many rows a leaf on, it pays to take the leaves one at a time.
_LONG_LEAF = 1000


class _Passes(NamedTuple):
    """The fits before and after reweighting, and the robustness weights of the last."""

    first: LocalFits
    last: LocalFits
    robust: FloatArray | None


class Smoother:
    """A loess of some rows, fitted at the vertices; the rest waits until it is asked for.

    Values by row are in the order of `rows`. Points are given on the caller's scale.
    """

    def __init__(self, rows: ScaledRows, spec: LoessSpec) -> None:
        self.rows, self.spec = rows, spec
        self.x, self.y, self.weights, self.n = rows.x, rows.y, rows.weights, rows.n
        #: The most local fits of one pass that have needed the pseudoinverse.
        self.singular = 0
        self.tree: Tree | None = None
        # These serve again for another response, and are kept if they are small.
        self._around: Neighbourhoods | None = None
        self._stencils: list[tuple[slice, Stencil]] = []

    def start(self) -> Smoother:
        """Fit the vertices. On the direct surface, check that each neighbourhood has a width."""
        try:
            self._start()
        except TooNarrowError as error:
            raise self._explain(error) from None
        return self

    def _start(self) -> None:
        spec = self.spec
        size = spec.neighbours(self.n)
        if size < spec.terms:
            raise TooNarrowError("few", spec.terms)
        if spec.direct:
            tied = most_ties(self.x[: spec.d_smooth])
            if tied >= size:
                raise TooNarrowError("tied", tied + 1)
            return
        self.tree = self.rows.tree(spec)
        self._passes = self._reweigh()

    @cached_property
    def _passes(self) -> _Passes:
        try:
            return self._reweigh()
        except TooNarrowError as error:
            raise self._explain(error, Smoother._reweigh) from None

    def _reweigh(self) -> _Passes:
        """Fit at the vertices, or if direct at the rows, as often as the family asks."""
        if self.tree is None:
            around = around_points(self.x, self.x, self.spec)
        else:
            around = self._around or around_centres(self.x, self.tree.vertices, self.spec)
            if self.n * self.tree.vertices.shape[1] <= CACHE_ELEMENTS:
                self._around = around
        first = last = self._fit(around, self.weights).checked()
        if self.spec.iterations == 1:
            return _Passes(first, last, None)
        noise = rounding_level(self.y)
        for _ in range(1, self.spec.iterations):
            robust = robustness_weights(self.y - self._at_rows(last), noise)
            last = self._fit(around, self.weights * robust)
        # As in R, a later pass may recover from one that set a whole neighbourhood aside.
        return _Passes(first, last.checked(), robust)

    @property
    def first(self) -> LocalFits:
        """The fits with the prior weights alone."""
        return self._passes.first

    @property
    def robust(self) -> FloatArray:
        """The robustness weights of the last fit."""
        robust = self._passes.robust if self.spec.iterations > 1 else None
        return np.ones(self.n) if robust is None else robust

    @property
    def last_weights(self) -> FloatArray:
        """The prior weights times the robustness weights."""
        return self.weights if self.spec.iterations == 1 else self.weights * self.robust

    @cached_property
    def fitted(self) -> FloatArray:
        """The surface at the rows."""
        return self._at_rows(self._passes.last)

    def refitted(self, y: FloatArray, robust: bool = True) -> Smoother:
        """The same smoother of another response; without any reweighting unless `robust`."""
        other = Smoother(self.rows, self.spec if robust else self.spec._replace(iterations=1))
        other.y, other.tree = y, self.tree
        other._around, other._stencils = self._around, self._stencils
        return other

    def reaches(self, points: FloatArray) -> BoolArray:
        """Which normalised points the surface has a value at."""
        if self.tree is None:
            return np.logical_and.reduce(np.isfinite(points))
        return self.rows.surround(points)

    def predict(self, points: FloatArray, extrapolate: bool = False) -> FloatArray:
        """The surface at `points`. Beyond its reach: NaN, or the direct fit if `extrapolate`."""
        points = self.rows.normalised(points)
        reached = self.reaches(points)
        if np.count_nonzero(reached) == len(reached):
            return self._surface(points)
        values = np.full(len(reached), np.nan)
        values[reached] = self._surface(points.compress(reached, axis=1))
        if extrapolate and (beyond := ~reached & np.isfinite(points).all(axis=0)).any():
            values[beyond] = self.direct(points.compress(beyond, axis=1)).coefficients[0]
        return values

    def _surface(self, points: FloatArray) -> FloatArray:
        if not points.size:
            return np.empty(0)
        if self.tree is None:
            return self.direct(points).coefficients[0]
        coefficients = self._passes.last.coefficients
        if points.shape[1] <= self.stencil_step:
            return stencil(self.tree, points).apply(coefficients)
        parts = chunks(points.shape[1], self.stencil_step)
        return np.concatenate([stencil(self.tree, points[:, p]).apply(coefficients) for p in parts])

    @property
    def stencil_step(self) -> int:
        """How many points to interpolate at a time."""
        return CACHE_ELEMENTS // (2 * slots(self.spec.d))

    def row_stencils(self) -> Iterable[tuple[slice, Stencil]]:
        """The rows in runs, each with its stencil. These are kept if small and slow to find."""
        tree, step = self.tree, self.stencil_step
        assert tree is not None
        if isinstance(tree, IntervalTree) and self.n > _LONG_LEAF * tree.vertices.size:
            return leaf_stencils(tree, self.x[0], step)
        found = ((rows, stencil(tree, self.x[:, rows])) for rows in chunks(self.n, step))
        if self.n * slots(self.spec.d) * (self.spec.d + 2) > KEPT_ELEMENTS // 4:
            return found
        if not self._stencils:
            self._stencils.extend(list(found))
        return self._stencils

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_around": None, "_stencils": []}

    def _at_rows(self, fits: LocalFits) -> FloatArray:
        if self.tree is None:
            return fits.coefficients[0]
        values = np.empty(self.n)
        for rows, part in self.row_stencils():
            values[rows] = part.apply(fits.coefficients)
        return values

    def direct(self, points: FloatArray) -> LocalFits:
        """The local fit at each normalised point, of which there is at least one."""
        weights = self.last_weights

        def fit(smoother: Smoother) -> LocalFits:
            return smoother._fit(around_points(self.x, points, smoother.spec), weights).checked()

        try:
            return fit(self)
        except TooNarrowError as error:
            raise self._explain(error, fit) from None

    def _fit(self, around: Neighbourhoods, weights: FloatArray) -> LocalFits:
        fits = around.fit(weights, self.y, baseline_of(self.y))
        if fits.flags is not None:
            self.singular = max(self.singular, int(fits.flags.singular.sum()))
        return fits

    def _explain(
        self, error: TooNarrowError, step: Callable[[Smoother], object] | None = None
    ) -> FitError:
        """The error for users, with a span on which `start` and then `step` succeed."""

        def attempt(spec: LoessSpec) -> None:
            trial = Smoother(self.rows, spec)
            trial.y = self.y
            trial._start()
            if step is not None:
                step(trial)

        return explain(error, self.spec, self.n, attempt)
