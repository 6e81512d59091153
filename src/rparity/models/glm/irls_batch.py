"""Many fits of one GLM, evaluated together over cache-sized tiles of rows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from rparity import threads
from rparity.arrays import BoolArray, FloatArray, IntArray, chunks_of
from rparity.models.glm.family import Family
from rparity.models.glm.irls_steps import IRLSSteps
from rparity.models.glm.least_squares import product_cost

#: About how many nanoseconds a row of a fit takes, apart from its products with the columns.
_ROW_COST = 6
#: Fits x rows in a tile. With fewer, a NumPy call is so brief that threads queue for the GIL.
_TILE_ELEMENTS = 1 << 17


@dataclass(frozen=True, eq=False)
class GLMObservations:
    """What a GLM knows of its rows. Each array but `weights` may have a row for each fit."""

    family: Family
    y: FloatArray
    #: The means that the iteration starts from.
    first_guess: FloatArray
    weights: FloatArray | None = None
    offset: FloatArray | None = None

    def of_fits(self, fits: slice | IntArray) -> GLMObservations:
        """The observations of some fits; the same object if all fits share them."""
        own = {k: v[fits] for k, v in vars(self).items() if getattr(v, "ndim", 0) == 2}
        return replace(self, **own) if own else self


@dataclass(frozen=True, eq=False)
class IRLSState:
    """Some fits at their current coefficients."""

    in_bounds: BoolArray
    deviance: FloatArray
    #: The sums from which `IRLSSteps.solve` takes the next step.
    sums: FloatArray

    def __getitem__(self, which: BoolArray) -> IRLSState:
        return IRLSState(self.in_bounds[which], self.deviance[which], self.sums[which])

    def __setitem__(self, which: IntArray, other: IRLSState) -> None:
        self.in_bounds[which], self.deviance[which] = other.in_bounds, other.deviance
        self.sums[which] = other.sums

    def __iadd__(self, other: IRLSState) -> IRLSState:
        """Take in the same fits' state on other rows."""
        self.in_bounds[:] &= other.in_bounds
        self.deviance[:] += other.deviance
        self.sums[:] += other.sums
        return self


@dataclass(frozen=True, eq=False)
class FitBatch:
    """Fits on one design. Each array has a row for each fit; see `GLMSolver.fit_many`."""

    observations: GLMObservations
    counts: FloatArray
    start: FloatArray | None = None
    eta_start: FloatArray | None = None
    columns: BoolArray | None = None
    theta: FloatArray | None = None

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, fits: IntArray) -> FitBatch:
        """The fits at these increasing positions."""
        if len(fits) == len(self):
            return self
        which = as_slice(fits)
        own: dict[str, Any] = {k: v[which] for k, v in vars(self).items() if hasattr(v, "ndim")}
        return FitBatch(self.observations.of_fits(which), **own)

    @property
    def most_threads(self) -> int:
        """A family or link that the user wrote stays on the calling thread."""
        return 1 if self.observations.family.is_users else threads.MOST_THREADS

    def stretches(self, fits: int, p: int) -> list[slice]:
        """The stretches of rows that threads take, for Gram matrices of p columns (or 0)."""
        cost = fits * (_ROW_COST + product_cost(p) / 2) + product_cost(p)
        return threads.stretches(self.counts.shape[1], cost, shortest=max(256, 2 * p))

    def tiles(self, fits: int, stretch: slice) -> Iterator[slice]:
        """The tiles of a stretch of rows in which to evaluate this many fits."""
        return chunks_of(stretch, max(128, _TILE_ELEMENTS // fits))

    def predictor(
        self,
        columns: FloatArray,
        coefficients: FloatArray | None,
        fits: slice | IntArray = slice(None),
        rows: slice = slice(None),
    ) -> FloatArray:
        """The linear predictor at `coefficients`, or without any the one that R starts from."""
        data = self.observations
        if coefficients is not None:
            predictor = coefficients @ columns[rows].T
            if data.offset is not None:
                predictor += _tile(data.offset, fits, rows)
            return predictor
        if self.eta_start is not None:
            return self.eta_start[fits, rows]
        return data.family.link.predictor(_tile(data.first_guess, fits, rows))

    def state_at(
        self,
        steps: IRLSSteps,
        fits: IntArray,
        coefficients: FloatArray | None,
        *,
        deviance: bool = True,
        sums: bool = True,
    ) -> IRLSState:
        """Evaluate `fits` at `coefficients`, or without any where R starts.

        Leaving out the deviance is for canonical families, which have no bounds to check.
        """
        size, (n, p) = len(fits), steps.columns.shape
        of_stretch = partial(self._state_on, steps, fits, coefficients, deviance, sums)
        if steps.keeps_rows:
            return of_stretch(slice(0, n))
        most = min(self.most_threads, threads.room_for(4 * size * p * p + 8 * _TILE_ELEMENTS))
        return threads.total(of_stretch, self.stretches(size, p * sums), most)

    def _state_on(
        self,
        steps: IRLSSteps,
        fits: IntArray,
        coefficients: FloatArray | None,
        deviance: bool,
        sums: bool,
        stretch: slice,
    ) -> IRLSState:
        data, family, size = self.observations, self.observations.family, len(fits)
        state = IRLSState(np.ones(size, dtype=bool), np.zeros(size), steps.empty(size))
        which = as_slice(fits)
        if self.theta is not None:
            family = family.with_theta(self.theta[which, None])
        for rows in self.tiles(size, stretch):
            threads.stop_if_abandoned()
            y, counts = _tile(data.y, which, rows), self.counts[which, rows]
            predictor = self.predictor(steps.columns, coefficients, which, rows)
            mean = family.link.mean(predictor)
            weights = counts if data.weights is None else counts * data.weights[rows]
            if deviance:
                if not (allowed := family.allows(predictor, mean)).all():
                    state.in_bounds[:] &= (allowed | (counts == 0)).all(axis=1)
                state.deviance[:] += _weigh(weights, family.unit_deviance(y, mean)).sum(axis=1)
            if not sums:
                continue
            if deviance:
                working, scores = family.working(y, predictor, mean)
            else:
                working = family.canonical_weights(mean)
                scores = y - mean if coefficients is None else np.subtract(y, mean, out=mean)
            if coefficients is None or steps.from_zero:
                offset = 0.0 if data.offset is None else _tile(data.offset, which, rows)
                scores = scores + working * (predictor - offset)
            if deviance:
                working, scores = _weigh(weights, working), _weigh(weights, scores)
            elif coefficients is None:
                working, scores = weights * working, weights * scores
            else:
                working *= weights
                scores *= weights
            steps.add(state.sums, rows, working, scores)
        return state


def as_slice(fits: IntArray) -> slice | IntArray:
    """Consecutive positions as a slice, which selects without a copy."""
    return slice(fits[0], fits[-1] + 1) if fits[-1] - fits[0] + 1 == len(fits) else fits


def _tile(values: FloatArray, fits: slice | IntArray, rows: slice) -> FloatArray:
    return values[rows] if values.ndim == 1 else values[fits, rows]


def _weigh(weights: FloatArray, values: FloatArray) -> FloatArray:
    """The product, in which a row that does not train counts 0 even if its value is not finite."""
    product = weights * values
    if not np.isfinite(values.sum()):
        product[weights == 0] = 0.0
    return product
