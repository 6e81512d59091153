"""Many fits of one GLM, evaluated together over cache-sized tiles of rows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rparity.arrays import BoolArray, FloatArray, IntArray, chunks
from rparity.models.glm.family import Family
from rparity.models.glm.irls_steps import IRLSSteps
from rparity.models.glm.least_squares import TILE_ELEMENTS


@dataclass(frozen=True, eq=False)
class GLMObservations:
    """What a GLM knows of its rows. `y` and `first_guess` are n, or else fits x n."""

    family: Family
    y: FloatArray
    first_guess: FloatArray
    weights: FloatArray | None = None
    offset: FloatArray | None = None


@dataclass(frozen=True, eq=False)
class IRLSState:
    """The state of some fits at their current coefficients."""

    in_bounds: BoolArray
    deviance: FloatArray
    #: The sums from which `IRLSSteps.solve` takes the next step.
    sums: FloatArray

    def __getitem__(self, which: BoolArray) -> IRLSState:
        return IRLSState(self.in_bounds[which], self.deviance[which], self.sums[which])

    def __setitem__(self, which: IntArray, other: IRLSState) -> None:
        self.in_bounds[which], self.deviance[which] = other.in_bounds, other.deviance
        self.sums[which] = other.sums


@dataclass(frozen=True, eq=False)
class FitBatch:
    """Fits that share rows and columns. `counts` (fits x n) says how often each row trains."""

    observations: GLMObservations
    counts: FloatArray
    steps: IRLSSteps

    def __len__(self) -> int:
        return len(self.counts)

    def tiles(self, fits: int) -> Iterator[slice]:
        """The tiles of rows in which to evaluate this many fits."""
        return chunks(self.counts.shape[1], max(128, TILE_ELEMENTS // fits))

    def state_at(
        self,
        fits: IntArray,
        coefficients: FloatArray | None,
        *,
        deviance: bool = True,
        sums: bool = True,
    ) -> IRLSState:
        """Evaluate `fits` at `coefficients`, or at the family's first guess.

        Leaving out the deviance is for canonical families, which have no bounds to check.
        """
        data, family, size = self.observations, self.observations.family, len(fits)
        state = IRLSState(np.ones(size, dtype=bool), np.zeros(size), self.steps.empty(size))
        which = slice(None) if size == len(self) else fits
        for rows in self.tiles(size):
            y, counts = _tile(data.y, which, rows), self.counts[which, rows]
            if coefficients is None:
                predictor = family.link.predictor(_tile(data.first_guess, which, rows))
            else:
                predictor = coefficients @ self.steps.columns[rows].T
                if data.offset is not None:
                    predictor += data.offset[rows]
            mean = family.link.mean(predictor)
            if deviance and not (allowed := family.allows(predictor, mean)).all():
                state.in_bounds[:] &= (allowed | (counts == 0)).all(axis=1)
            weights = counts if data.weights is None else counts * data.weights[rows]
            if deviance:
                state.deviance[:] += _weigh(weights, family.unit_deviance(y, mean)).sum(axis=1)
            if not sums:
                continue
            if deviance:
                working, scores = family.working(y, predictor, mean)
            else:
                working, scores = family.canonical_weights(mean), y - mean
            if coefficients is None or self.steps.from_zero:
                scores += working * (predictor - (0 if data.offset is None else data.offset[rows]))
            if deviance:
                working, scores = _weigh(weights, working), _weigh(weights, scores)
            elif coefficients is None:
                working, scores = weights * working, weights * scores
            else:
                working *= weights
                scores *= weights
            self.steps.add(state.sums, rows, working, scores)
        return state


def _tile(values: FloatArray, fits: slice | IntArray, rows: slice) -> FloatArray:
    return values[rows] if values.ndim == 1 else values[fits, rows]


def _weigh(weights: FloatArray, values: FloatArray) -> FloatArray:
    """The product, in which a row that does not train counts 0 even if its value is not finite."""
    product = weights * values
    if not np.isfinite(values.sum()):
        product[weights == 0] = 0.0
    return product
