"""A GLM as the validation engine sees it: shortcuts first, then plain refits of what is left."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np

from rparity.arrays import BoolArray, FloatArray, IntArray, chunks
from rparity.data.splits import Splits
from rparity.errors import FitError, InputError
from rparity.models.contract import BLOCK_ELEMENTS, Likelihood, Model, SplitPredictions, Wanted
from rparity.models.glm.family import Family
from rparity.models.glm.fit_statistics import GLMStatistics
from rparity.models.glm.irls_batch import FitBatch
from rparity.models.glm.many_fits import ManyFits
from rparity.models.glm.solver import GLMSolver
from rparity.models.glm.specification import GLMSpecification, RefittableDesign

RANK_DROPPED = "the training rows left a coefficient undetermined, which counts as 0, as in R"


class GLMModel(Model):
    """Refits a GLM on many splits at once. `solver` is the specification's own, if it exists."""

    family: Family

    def __init__(
        self,
        design: RefittableDesign,
        specification: GLMSpecification,
        solver: GLMSolver | None = None,
    ) -> None:
        self.design, self.specification = design, specification
        self.solver = solver or specification.solver(design)
        response, self.family = specification.response, specification.family
        self.y, self.weights, self.classes = response.y, response.weights, response.classes
        self.rows, self.n_dropped, self.caveats = design.rows, design.n_dropped, design.caveats

    @property
    def fitted(self) -> FloatArray:
        return self.predicting_solver.solution.mean

    @property
    def coefficient_names(self) -> tuple[str, ...]:
        return self.design.column_names

    @property
    def complexity(self) -> float:
        return len(self.predicting_solver.basis.kept)

    @property
    def likelihood(self) -> Likelihood:
        return GLMStatistics(self.specification, self.solver)._likelihood

    @cached_property
    def predicting_solver(self) -> GLMSolver:
        """R's `cv.glm` cannot take an `lm`, so its predictions are those of the gaussian `glm`."""
        tolerance, solver = self.specification.control.aliasing_tolerance, self.solver
        return solver if solver.tolerance == tolerance else replace(solver, tolerance=tolerance)

    def splits_per_block(self, wanted: Wanted, one_row_each: bool) -> int:
        n, p = self.n, min(self.solver.x.shape)
        if self.family.is_linear and one_row_each and wanted is not Wanted.EVERYWHERE:
            return max(1, BLOCK_ELEMENTS // (4 * (self.solver.x.shape[1] + 1)))
        # A block may grow with a huge design, so that its fits still share each pass over it.
        room = max(BLOCK_ELEMENTS, n * p // 4)
        # The second bound keeps a block of a wide model to about a second.
        return max(1, min(room // max(n, p * p), max(16, 10**10 // (n * (p + 1) ** 2))))

    def predict_splits(self, splits: Splits, wanted: Wanted) -> SplitPredictions:
        answer = _BlockAnswer(splits, wanted, self.solver)
        vouched = np.empty(len(splits), dtype=bool)
        # Starting values belong to the design's own columns, as coefficients do.
        span_only = wanted is not Wanted.COEFFICIENTS and self.specification.start is None
        shortcut = answer.by_downdates if self.family.is_linear else answer.by_gram_steps
        with self.solver.threads(len(splits)):
            for which, solver in self._solvers(splits, wanted, span_only):
                vouched[which] = shortcut(which, solver)
            left = np.flatnonzero(~vouched)
            for part in chunks(len(left), BLOCK_ELEMENTS // self.n):
                for which, solver in self._solvers(splits[left[part]], wanted, span_only=False):
                    which = left[part][which]
                    ranks = answer.by_plain_refits(which, solver)
                    self._report_lost_rank(answer, which, ranks, solver)
        return answer.predictions

    def _report_lost_rank(
        self, answer: _BlockAnswer, which: IntArray, ranks: IntArray, solver: GLMSolver
    ) -> None:
        """Warn of the refits that lost a column, or blank the coefficients that changed meaning."""
        if (coefficients := answer.predictions.coefficients) is None:
            answer.predictions.warnings.update(
                [RANK_DROPPED] * int((ranks < self.complexity).sum())
            )
            return
        in_full = self.solver.basis.kept
        for j in which[ranks < len(in_full)]:
            train, estimated = answer.splits.train(j), ~np.isnan(coefficients[j])
            try:
                next(self.design.by_training_set(Splits.of(self.n, [train[:0]], [train]), True))
            except InputError:
                # Without the baseline level, the intercept and contrasts are those of another.
                x = solver.x[train]
                x = x / np.linalg.norm(x, axis=0).clip(np.finfo(float).tiny)
                ties = np.linalg.lstsq(x[:, estimated], x[:, in_full[~estimated[in_full]]])[0]
                coefficients[j, np.flatnonzero(estimated)[(np.abs(ties) > 1e-7).any(axis=1)]] = (
                    np.nan
                )

    def _solvers(
        self, splits: Splits, wanted: Wanted, span_only: bool
    ) -> Iterator[tuple[IntArray, GLMSolver]]:
        """The positions of splits that learn alike, and a solver on what they learn."""
        design, shared = self.design, self.predicting_solver
        if wanted is Wanted.COEFFICIENTS:
            shared = self.solver
            if not design.learns_from_rows:
                yield np.arange(len(splits)), shared
                return
            # Without held-out rows, a training set may lack a level.
            trains, none = [splits.train(j) for j in range(len(splits))], splits.test_rows[:0]
            splits = replace(
                splits, test_rows=none, test_bounds=0 * splits.test_bounds, train_rows=trains
            )
        everywhere = wanted in (Wanted.EVERYWHERE, Wanted.SQUARED_ERROR)
        for which, learned in design.by_training_set(splits, everywhere, span_only):
            if learned is design:
                yield which, shared
                continue
            specification = replace(self.specification, tolerance=shared.tolerance)
            if learned.weights is not None and learned.weights is not design.weights:
                specification = specification.with_weights(learned.weights)
            by_position = wanted is Wanted.COEFFICIENTS or specification.start is not None
            if by_position and learned.matrix.shape != design.matrix.shape:
                raise FitError(
                    f"In {splits.name(which[0])}, the formula gives {learned.matrix.shape[1]} "
                    f"columns, not {design.matrix.shape[1]}, so the coefficients do not "
                    "correspond. Add the term that changes to the data as a column."
                )
            yield which, specification.solver(learned)

    def fit_responses(self, responses: FloatArray) -> FloatArray:
        solver = self.predicting_solver
        with solver.threads(len(responses)):
            if self.family.is_linear:
                return solver.least_squares(responses)[1]
            guesses = self.family.first_guess(responses, self.specification.response.sizes)
            batch = _batch(solver, np.ones(responses.shape))
            data = replace(solver.observations, y=responses, first_guess=guesses)
            batch = replace(batch, observations=data)
            found = solver.by_qr(batch, solver.by_gram_steps(batch, for_predictions=True))
        if found.failed.any():
            raise FitError(found.failure)
        return found.means


class _BlockAnswer:
    """The answer for a block of splits. Each route fills in some, and a later one overwrites."""

    def __init__(self, splits: Splits, wanted: Wanted, solver: GLMSolver) -> None:
        self.splits, size = splits, len(splits)
        summed = solver.observations.family.is_linear and wanted is Wanted.SQUARED_ERROR
        listed = wanted in (Wanted.EVERYWHERE, Wanted.SQUARED_ERROR) and not summed
        estimated = wanted is Wanted.COEFFICIENTS
        self.predictions = SplitPredictions(
            np.empty(0 if estimated else len(splits.test_rows)),
            np.empty((size, splits.n)) if listed else None,
            np.empty(size) if summed else None,
            coefficients=np.empty((size, solver.x.shape[1])) if estimated else None,
        )

    def by_downdates(self, which: IntArray, solver: GLMSolver) -> BoolArray:
        """Least squares, as changes to the fit to all rows. Says which splits it vouches for."""
        (splits, at, listed), whole = self._part(which), self.predictions
        changes, full, basis = solver.downdater.update(splits), solver.solution, solver.basis
        if whole.coefficients is not None:
            moved = basis.design_coefficients(changes.coefficients, solver.x.shape[1])
            whole.coefficients[at] = full.coefficients + moved
            return changes.trusted
        whole.held_out[listed] = full.mean[splits.test_rows] + changes.held_out
        if whole.squared_error is not None:
            whole.squared_error[at] = solver.downdater.squared_error(changes.coefficients)
        if whole.everywhere is not None:
            whole.everywhere[at] = changes.coefficients @ basis.columns.T
            whole.everywhere[at] += full.mean
        return changes.trusted

    def by_gram_steps(self, which: IntArray, solver: GLMSolver) -> BoolArray:
        """R's steps for all these splits together. Says which it vouches for."""
        batch = _batch(solver, self._part(which)[0].counts())
        found = solver.by_gram_steps(batch, for_predictions=self.predictions.coefficients is None)
        self._take(which, found, solver)
        return ~found.failed

    def by_plain_refits(self, which: IntArray, solver: GLMSolver) -> IntArray:
        """R's own route, on the matrix that these splits' training rows learn. Gives the ranks."""
        splits, weights = self._part(which)[0], solver.observations.weights
        counts = splits.counts()
        if weights is not None and not (totals := counts @ weights).all():
            raise FitError(
                f"In {splits.name(int(totals.argmin()))}, every training row has weight 0. "
                "Leave out the rows of weight 0, or hold out fewer rows."
            )
        found = solver.by_qr(_batch(solver, counts))
        if found.failed.any():
            raise FitError(f"In {splits.name(int(found.failed.argmax()))}: {found.failure}")
        self._take(which, found, solver)
        return found.rank

    def _take(self, which: IntArray, found: ManyFits, solver: GLMSolver) -> None:
        (splits, at, listed), whole = self._part(which), self.predictions
        whole.warnings.update(found.warnings)
        if whole.coefficients is not None:
            whole.coefficients[at] = found.coefficients
            return
        whole.held_out[listed] = found.means[splits.split_of_entry, splits.test_rows]
        if whole.squared_error is not None:
            whole.squared_error[at] = ((found.means - solver.observations.y) ** 2).mean(axis=1)
        if whole.everywhere is not None and splits is self.splits:
            self.predictions = replace(whole, everywhere=found.means)
        elif whole.everywhere is not None:
            whole.everywhere[at] = found.means

    def _part(self, which: IntArray) -> tuple[Splits, slice | IntArray, slice | IntArray]:
        """Some splits, their places in the block, and the places of their held-out rows."""
        if len(which) == len(self.splits):
            return self.splits, slice(None), slice(None)
        return self.splits[which], which, self.splits.test_positions(which)


def _batch(solver: GLMSolver, counts: FloatArray) -> FitBatch:
    start = None if solver.start is None else np.tile(solver.start, (len(counts), 1))
    return FitBatch(solver.observations, counts, start)
