"""A GLM on plain arrays: its fit to all rows, and batches of other fits on the same design.

docs/methods-glm.md derives each route and its accuracy test.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from rparity.arrays import AnyArray, BoolArray, FloatArray, IntArray, chunks
from rparity.blas import one_thread, one_thread_for
from rparity.errors import FitError
from rparity.models.glm.deviance_bounds import NEAR_BOUND, PilotFit, misfit_at_bound
from rparity.models.glm.downdates import Downdater
from rparity.models.glm.irls import GLMControl, IRLSResult, StoppingRule, iterate
from rparity.models.glm.irls_batch import FitBatch, GLMObservations
from rparity.models.glm.irls_steps import GramSteps, QRSteps
from rparity.models.glm.least_squares import OrthonormalBasis
from rparity.models.glm.many_fits import GLMSolution, ManyFits
from rparity.threads import cached_property, repays, room_for, spread

#: Gram steps give way to QR below these relative eigenvalues. A step's error is about 1e-16 over
#: the eigenvalue, and the design's own conditioning magnifies it again in the coefficients.
_FLOOR_FOR_COEFFICIENTS, _FLOOR_FOR_PREDICTIONS = 1e-6, 1e-8
#: A Gram matrix in single precision bends a step by about 1e-7 over its least eigenvalue, so by
#: 3e-5 at most. Newton's steps shrink so fast that each undoes the bend of the one before.
_FLOOR_FOR_SINGLE, _FEW_STEPS = 3e-3, 10
#: The bend of the last step stays, so that step must be this short, and no stop this close a call.
_SINGLE_MARGIN = 1e-3
#: Measured: single precision pays from about this many rows and columns.
_SINGLE_ROWS, _SINGLE_COLUMNS = 1000, 6
#: More fits than this in one run leave too few rows in a tile.
_BATCH_SIZE = 128
#: BLAS starts no threads below about so many multiplications of matrices.
_TINY = 250_000


@dataclass(frozen=True, eq=False)
class GLMSolver:
    """A design matrix with its observations and R's settings. Nothing is fitted until asked."""

    x: FloatArray
    observations: GLMObservations
    control: GLMControl
    #: Columns less independent than this are aliased.
    tolerance: float
    #: The starting coefficients of `solution`.
    start: FloatArray | None = None

    @cached_property
    def basis(self) -> OrthonormalBasis:
        # Downdates gather whole rows, and the iteration sweeps along columns.
        order: Any = "C" if self.observations.family.is_linear else "F"
        with self.threads():
            return OrthonormalBasis.of(self.x, self.observations.weights, self.tolerance, order)

    @cached_property
    def downdater(self) -> Downdater:
        data = self.observations
        y = data.y if data.offset is None else data.y - data.offset
        return Downdater.of(self.basis, y, data.y - self.solution.mean, data.weights)

    def threads(self, fits: int = 1) -> AbstractContextManager[None]:
        """One BLAS thread, unless the job is too small for BLAS to start any."""
        n, p = self.x.shape
        return one_thread() if fits * n * p * p > _TINY else one_thread_for(n * p)

    @cached_property
    def solution(self) -> GLMSolution:
        """The fit to all rows and columns."""
        with self.threads():
            if not self.observations.family.is_linear:
                return self.fit_many(start=self.start).solution(0)
            in_basis, mean = self.least_squares(self.observations.y)
            coefficients = self.basis.design_coefficients(in_basis, self.x.shape[1])
        return GLMSolution(coefficients, mean, mean, mean)

    def least_squares(self, y: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The coefficients in `basis`, and the fitted values, for y or for each of its rows."""
        offset, weights = self.observations.offset, self.observations.weights
        in_basis = self.basis.project(y if offset is None else y - offset, weights)
        fitted = self.basis.combine(in_basis)
        return in_basis, fitted if offset is None else fitted + offset

    def fit_many(
        self,
        *,
        columns: BoolArray | None = None,
        held: FloatArray | None = None,
        offset: FloatArray | None = None,
        counts: FloatArray | None = None,
        theta: FloatArray | None = None,
        start: FloatArray | None = None,
        eta_start: FloatArray | None = None,
    ) -> ManyFits:
        """Many fits on this design, each taking the steps that R's `glm.fit` would take alone.

        An argument has a row for each fit, or one row that all share. A fit that has no valid
        coefficients is marked as failed, and raises nothing.

        Parameters
        ----------
        columns
            Fits x p: the columns that each fit has. Aliasing is decided afresh among them.
        held
            Fits x p: the coefficients of the other columns, if not 0.
        offset
            Fits x n, in place of the observations' own.
        counts
            Fits x n: how often each row trains, a factor on its prior weight.
        theta
            For the negative binomial family, one theta a fit.
        start, eta_start
            R's `start` (fits x p) and `etastart` (fits x n), of which the second wins. Without
            either, a fit starts from the observations' first guess.
        """
        data, (n, p) = self.observations, self.x.shape
        given = (columns, held, offset, counts, start, eta_start)
        sizes = [each.shape[:-1] for each in given if each is not None]
        (fits,) = np.broadcast_shapes((1,) if theta is None else theta.shape, *sizes)

        def for_each(values: Any, *width: int) -> Any:
            return None if values is None else np.broadcast_to(values, (fits, *width))

        offset = data.offset if offset is None else offset
        if columns is not None:
            start = None if start is None else np.where(columns, start, 0.0)
            if held is not None:
                held = np.where(columns, 0.0, held)
                offset = held @ self.x.T + (0.0 if offset is None else offset)
        if offset is not None and offset is not data.offset:
            data = replace(data, offset=for_each(offset, n))
        counts = for_each(1.0 if counts is None else counts, n)
        start = for_each(start if eta_start is None else None, p)
        batch = FitBatch(
            data, counts, start, for_each(eta_start, n), for_each(columns, p), for_each(theta)
        )
        with self.threads(fits):
            found = self.by_qr(batch, self.by_gram_steps(batch))
        if columns is not None and held is not None:
            found.coefficients += held
        return found

    def by_qr(self, batch: FitBatch, found: ManyFits | None = None) -> ManyFits:
        """Plain fits: of the whole batch, or of those that have failed in `found`."""
        found = found or ManyFits(batch, self.x.shape[1])
        for fits in _runs_of(np.flatnonzero(found.failed)):
            part = batch[fits]
            steps = QRSteps(self.x, self.tolerance, part.columns)
            result = iterate(part, steps, self.control, part.start)
            found.record(fits, result, np.where(result.aliased, np.nan, result.coefficients))
        return found

    def by_gram_steps(self, batch: FitBatch, *, for_predictions: bool = False) -> ManyFits:
        """The shortcut. A fit whose digits it cannot vouch for is marked as failed."""
        found = ManyFits(batch, p := self.x.shape[1])
        if batch.columns is not None:
            for fits, used, solver in self._column_groups(batch.columns):
                coefficients = np.zeros((len(fits), p))
                result, coefficients[:, used] = solver._fit_subsets(batch[fits], used)
                found.record(fits, result, coefficients)
            return found
        # Three fits repay the pilot, if it is the same model on all rows.
        shared = batch.observations is self.observations and len(batch) >= 3
        pilot = self._pilot if shared else None
        routes = [
            self._gram_steps(_FLOOR_FOR_PREDICTIONS if for_predictions else _FLOOR_FOR_COEFFICIENTS)
        ]
        if for_predictions and pilot is not None and self._single_precision_pays:
            routes.insert(0, replace(self._gram_steps(_FLOOR_FOR_SINGLE), precision=np.float32))
        for steps in routes:
            runs, most = self._runs(batch, np.flatnonzero(found.failed))
            results = list(spread(partial(self._run, batch, steps, pilot), runs, most))
            for fits, result in zip(runs, results, strict=True):
                found.record(fits, result, self.basis.design_coefficients(result.coefficients, p))
        if pilot is not None and not found.stays_within(NEAR_BOUND):
            found.failed |= misfit_at_bound(self.observations, found.means, batch.counts)
        return found

    def _runs(self, batch: FitBatch, fits: IntArray) -> tuple[list[IntArray], int]:
        """These fits in even runs, and how many threads to give the runs in place of their rows."""
        n, p = self.basis.columns.shape
        if len(fits) <= _BATCH_SIZE:
            return [fits] * bool(len(fits)), 1
        runs = np.array_split(fits, 2 * -(-len(fits) // (2 * _BATCH_SIZE)))
        size = len(runs[0])
        by_rows = len(batch.stretches(size, p)) > len(runs)
        brief = not repays(len(fits) * n * (p + 10))
        return runs, 1 if by_rows or brief else min(batch.most_threads, room_for(4 * size * p * p))

    def _run(
        self, batch: FitBatch, steps: GramSteps, pilot: PilotFit | None, fits: IntArray
    ) -> IRLSResult:
        part = batch[fits]
        bounds = None if pilot is None else pilot.bounds(part.counts)
        return self._iterate(part, steps, part.start, bounds)

    def _iterate(
        self,
        batch: FitBatch,
        steps: GramSteps,
        start: FloatArray | None,
        bounds: StoppingRule | None = None,
    ) -> IRLSResult:
        """Gram steps, and the tests of their accuracy that can be made only at the end."""
        result = iterate(batch, steps, self.control, self._in_basis(start), bounds)
        if not self.observations.family.is_canonical:
            # Steps that are not Newton's, and do not settle, can magnify any rounding.
            result.failed |= ~result.converged
        if steps.precision is not np.float64:
            # In the basis, a length over the root of the total weight is a typical predictor.
            last = np.linalg.norm(result.coefficients - result.previous, axis=1)
            short = last < _SINGLE_MARGIN * self._total_weight**0.5
            settled = result.converged & (result.iterations <= _FEW_STEPS)
            result.failed |= ~(settled & short & (result.closest_call > _SINGLE_MARGIN))
        return result

    def _column_groups(self, columns: BoolArray) -> Iterator[tuple[IntArray, BoolArray, GLMSolver]]:
        """Fits that can share a basis, with the columns that they use and a solver on those."""
        for fits in _overlapping(columns):
            used = np.asarray(columns[fits].any(axis=0))
            solver = self if used.all() else replace(self, x=self.x[:, used])
            if len(solver.basis.kept) == used.sum():
                yield fits, used, solver
                continue
            # A column that is aliased among all of these may not be in one fit.
            masks, which = np.unique(columns[fits], axis=0, return_inverse=True)
            for j, mask in enumerate(masks):
                yield fits[which.ravel() == j], mask, replace(self, x=self.x[:, mask])

    def _fit_subsets(self, batch: FitBatch, used: BoolArray) -> tuple[IRLSResult, FloatArray]:
        """Gram steps and coefficients for a solver that has only the batch's `used` columns."""
        assert batch.columns is not None
        masks, steps = batch.columns[:, used], self._gram_steps(_FLOOR_FOR_COEFFICIENTS)
        start = None if batch.start is None else batch.start[:, used]
        if masks.all():
            result = self._iterate(batch, steps, start)
            return result, self.basis.design_coefficients(result.coefficients, masks.shape[1])
        # With a fit's own columns first, the QR of the basis' triangle spans them first.
        order = np.argsort(~masks, axis=1, kind="stable")
        subspaces, triangles = np.linalg.qr(self.basis.triangle.T[order].mT)
        subspaces *= np.take_along_axis(masks, order, axis=1)[:, None]
        result = self._iterate(batch, replace(steps, subspaces=subspaces), start)
        ordered: AnyArray = np.linalg.solve(
            triangles, subspaces.mT @ result.coefficients[..., None]
        )
        return result, np.take_along_axis(ordered[..., 0], order.argsort(axis=1), axis=1)

    @cached_property
    def _pilot(self) -> PilotFit | None:
        """The fit to all rows, if R's steps near it are Newton's."""
        data = self.observations
        if not data.family.is_canonical:
            return None
        try:
            fit = self.solution
        except FitError:
            return None
        if not fit.converged or misfit_at_bound(data, fit.mean[None], 1.0)[0]:
            return None
        point = self._in_basis(np.nan_to_num(fit.coefficients))
        return PilotFit.of(data, self.basis.columns, point, fit.mean)

    @property
    def _single_precision_pays(self) -> bool:
        n, p = self.basis.columns.shape
        large = n >= _SINGLE_ROWS and p >= _SINGLE_COLUMNS
        # The basis is scaled by the weights, and its products must stay in the range of a single.
        return large and self.solution.iterations < _FEW_STEPS and 1e-15 < self._total_weight < 1e15

    @cached_property
    def _total_weight(self) -> float:
        weights = self.observations.weights
        return len(self.x) if weights is None else float(weights.sum())

    def _gram_steps(self, floor: float) -> GramSteps:
        return GramSteps(self.basis.columns, max(floor, self.basis.aliasing_floor))

    def _in_basis(self, start: FloatArray | None) -> Any:
        if start is None:
            return None
        if len(self.basis.kept) == self.x.shape[1]:
            return start @ self.basis.triangle.T
        return self.basis.project(start @ self.x.T, self.observations.weights)


def _runs_of(fits: IntArray) -> Iterator[IntArray]:
    return (fits[part] for part in chunks(len(fits), _BATCH_SIZE))


def _overlapping(columns: BoolArray) -> Iterator[IntArray]:
    """Runs of fits that together use few more columns than the widest: each pays for them all."""
    first, used, widest = 0, columns[0], 0
    for j, size in enumerate(columns.sum(axis=1).tolist()):
        used, widest = used | columns[j], max(widest, size)
        if j - first == _BATCH_SIZE or np.count_nonzero(used) > 1.5 * widest + 8:
            yield np.arange(first, j)
            first, used, widest = j, columns[j], size
    yield np.arange(first, len(columns))
