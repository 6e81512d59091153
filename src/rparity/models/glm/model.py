"""A GLM as the validation engine sees it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from rparity.arrays import FloatArray, IntArray, chunks
from rparity.data.splits import Splits
from rparity.errors import FitError
from rparity.models.contract import BLOCK_ELEMENTS, Model, SplitPredictions, Wanted
from rparity.models.glm.family import Family
from rparity.models.glm.irls import GLMControl
from rparity.models.glm.irls_batch import GLMObservations
from rparity.models.glm.response import CodedResponse
from rparity.models.glm.solver import GLMSolver, RefitError


class RefittableDesign(Protocol):
    """The part of a model frame that refitting needs."""

    @property
    def rows(self) -> IntArray: ...
    @property
    def n_dropped(self) -> int: ...
    @property
    def matrix(self) -> FloatArray: ...
    @property
    def offset(self) -> FloatArray | None: ...
    @property
    def caveats(self) -> tuple[str, ...]: ...
    def check_levels(self, splits: Splits, everywhere: bool) -> None: ...
    def split_matrices(self, splits: Splits) -> Iterator[tuple[IntArray, FloatArray]]: ...


@dataclass(frozen=True, eq=False)
class GLMSpecification:
    """What defines a GLM, apart from its design."""

    family: Family
    response: CodedResponse
    control: GLMControl
    start: FloatArray | None = None

    def solver(self, design: RefittableDesign, tolerance: float | None = None) -> GLMSolver:
        response = self.response
        guess = self.family.first_guess(response.y, response.sizes)
        rows = GLMObservations(self.family, response.y, guess, response.weights, design.offset)
        tolerance = tolerance or self.control.aliasing_tolerance
        return GLMSolver(design.matrix, rows, self.control, tolerance, self.start)


class GLMModel(Model):
    """Refits a GLM on many splits at once."""

    family: Family

    def __init__(
        self,
        design: RefittableDesign,
        specification: GLMSpecification,
        solver: GLMSolver | None = None,
    ) -> None:
        self.design, self.specification = design, specification
        self.solver = solver or specification.solver(design)
        self.y, self.weights = specification.response.y, specification.response.weights
        self.classes, self.family = specification.response.classes, specification.family
        self.rows, self.n_dropped, self.caveats = design.rows, design.n_dropped, design.caveats

    @cached_property
    def fitted(self) -> FloatArray:
        return self.solver.solution.mean

    @property
    def complexity(self) -> float:
        return len(self.solver.basis.kept)

    def splits_per_block(self, wanted: Wanted, one_row_each: bool) -> int:
        n, p = self.n, min(self.solver.x.shape)
        if self.family.is_linear and one_row_each and wanted is not Wanted.EVERYWHERE:
            return max(1, BLOCK_ELEMENTS // (4 * (p + 1)))
        # A block may grow with a huge design, so that its fits still share each pass over it.
        room = max(BLOCK_ELEMENTS, n * p // 4)
        # The second bound keeps a block of a wide model to about a second.
        return max(1, min(room // max(n, p * p), max(16, 10**10 // (n * (p + 1) ** 2))))

    def predict_splits(self, splits: Splits, wanted: Wanted) -> SplitPredictions:
        self.design.check_levels(splits, wanted is not Wanted.HELD_OUT)
        with self.solver.threads(len(splits)):
            return self._predict_by_matrix(splits, wanted)

    def _predict_by_matrix(self, splits: Splits, wanted: Wanted) -> SplitPredictions:
        whole = _Answer(splits, wanted, self.family.is_linear)
        for which, matrix in self.design.split_matrices(splits):
            solver = self.solver if matrix is self.solver.x else replace(self.solver, x=matrix)
            if len(which) == len(splits):
                return _predict(solver, splits, wanted)
            whole.put(which, _predict(solver, splits[which], wanted))
        return whole.predictions

    def fit_responses(self, responses: FloatArray) -> FloatArray:
        with self.solver.threads(len(responses)):
            if self.family.is_linear:
                return self.solver.least_squares_means(responses)
            guesses = self.family.first_guess(responses, self.specification.response.sizes)
            rows = replace(self.solver.observations, y=responses, first_guess=guesses)
            return self.solver.refit(np.ones(responses.shape), rows=rows)[0]


class _Answer:
    """Predictions for a block of splits, filled in a group of splits at a time."""

    def __init__(self, splits: Splits, wanted: Wanted, linear: bool) -> None:
        self.splits = splits
        summed = linear and wanted is Wanted.SQUARED_ERROR
        listed = wanted is not Wanted.HELD_OUT and not summed
        self.predictions = SplitPredictions(
            np.empty(len(splits.test_rows)),
            np.empty((len(splits), splits.n)) if listed else None,
            np.empty(len(splits)) if summed else None,
        )

    def put(self, which: IntArray, part: SplitPredictions) -> None:
        whole = self.predictions
        whole.held_out[self.splits.test_positions(which)] = part.held_out
        whole.warnings.update(part.warnings)
        if whole.everywhere is not None:
            whole.everywhere[which] = part.everywhere
        if whole.squared_error is not None:
            whole.squared_error[which] = part.squared_error


def _predict(solver: GLMSolver, splits: Splits, wanted: Wanted) -> SplitPredictions:
    if not solver.observations.family.is_linear:
        return _refit(solver, splits, wanted)
    updater, fitted = solver.updater, solver.solution.mean
    updates, answer = updater.update(splits), _Answer(splits, wanted, linear=True)
    predictions = answer.predictions
    np.add(fitted[splits.test_rows], updates.held_out, out=predictions.held_out)
    if predictions.squared_error is not None:
        predictions.squared_error[:] = updater.squared_error(updates.coefficients)
    if predictions.everywhere is not None:
        np.matmul(updates.coefficients, solver.basis.columns.T, out=predictions.everywhere)
        predictions.everywhere[:] += fitted
    doubtful = np.flatnonzero(~updates.trusted)
    for part in chunks(len(doubtful), BLOCK_ELEMENTS // splits.n):
        answer.put(doubtful[part], _refit(solver, splits[doubtful[part]], wanted))
    return predictions


def _refit(solver: GLMSolver, splits: Splits, wanted: Wanted) -> SplitPredictions:
    linear, counts, weights = (
        solver.observations.family.is_linear,
        splits.counts(),
        solver.observations.weights,
    )
    if weights is not None and not (totals := counts @ weights).all():
        raise FitError(
            f"In {splits.name(int(totals.argmin()))}, every training row has weight 0. "
            "Leave out the rows of weight 0, or hold out fewer rows."
        )
    try:
        means, warnings = solver.refit(counts, careful=linear)
    except RefitError as error:
        raise FitError(f"In {splits.name(error.fit)}: {error}") from None
    summed = linear and wanted is Wanted.SQUARED_ERROR
    return SplitPredictions(
        means[splits.test_owners, splits.test_rows],
        None if wanted is Wanted.HELD_OUT else means,
        ((means - solver.observations.y) ** 2).mean(axis=1) if summed else None,
        warnings=warnings,
    )
