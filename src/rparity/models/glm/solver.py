"""A GLM on plain arrays: its fit to all rows, and batches of other fits on the same design.

docs/methods-glm.md derives each route and its accuracy test.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rparity.arrays import AnyArray, BoolArray, FloatArray, IntArray, chunks
from rparity.blas import one_thread
from rparity.errors import FitError
from rparity.models.glm.downdates import Downdater
from rparity.models.glm.irls import DevianceBounds, GLMControl, IRLSResult, iterate
from rparity.models.glm.irls_batch import FitBatch, GLMObservations
from rparity.models.glm.irls_steps import GramSteps, QRSteps
from rparity.models.glm.least_squares import OrthonormalBasis
from rparity.models.glm.many_fits import GLMSolution, ManyFits

#: Gram steps give way to QR below these relative eigenvalues. A step's error is about 1e-16 over
#: the eigenvalue, and the design's own conditioning magnifies it again in the coefficients.
_FLOOR_FOR_COEFFICIENTS, _FLOOR_FOR_PREDICTIONS = 1e-6, 1e-10
#: A Gram matrix in single precision bends a step by about 1e-7 over its least eigenvalue. Where
#: steps shrink fast, the later ones undo that, and the last is too short for it to show.
_FLOOR_FOR_SINGLE, _FEW_STEPS = 3e-3, 10
#: Measured: single precision pays from about this many rows and columns.
_SINGLE_ROWS, _SINGLE_COLUMNS = 1000, 6
#: More fits than this in one run leave too few rows in a tile.
_BATCH_SIZE = 128
#: BLAS starts no threads below about so many multiplications, and gains from them at this width.
_TINY, _WIDE = 250_000, 500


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
        return OrthonormalBasis.of(self.x, self.observations.weights, self.tolerance, order)

    @cached_property
    def downdater(self) -> Downdater:
        data = self.observations
        return Downdater(self.basis, data.y - self.solution.mean, data.weights)

    def threads(self, fits: int = 1) -> AbstractContextManager[None]:
        """One BLAS thread, unless the job is too small for BLAS to start any, or wide."""
        n, p = self.x.shape
        return one_thread() if p < _WIDE and fits * n * p * p > _TINY else nullcontext()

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
        fitted = in_basis @ self.basis.columns.T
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
        pilot = self._pilot_for(batch)
        routes = [self._for_predictions if for_predictions else self._for_coefficients]
        if for_predictions and pilot is not None and self._single_precision_pays(pilot):
            routes.insert(0, self._in_single_precision)
        for steps in routes:
            for fits in _runs_of(np.flatnonzero(found.failed)):
                part = batch[fits]
                bounds = None if pilot is None else self._deviance_bounds(part.counts)
                result = iterate(part, steps, self.control, self._in_basis(part.start), bounds)
                if steps.precision is not np.float64:
                    result.failed |= ~result.converged | (result.iterations > _FEW_STEPS)
                found.record(fits, result, self.basis.design_coefficients(result.coefficients, p))
        return found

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
        masks, steps = batch.columns[:, used], self._for_coefficients
        start = self._in_basis(None if batch.start is None else batch.start[:, used])
        if masks.all():
            result = iterate(batch, steps, self.control, start)
            return result, self.basis.design_coefficients(result.coefficients, masks.shape[1])
        # With a fit's own columns first, the QR of the basis' triangle spans them first.
        order = np.argsort(~masks, axis=1, kind="stable")
        subspaces, triangles = np.linalg.qr(self.basis.triangle.T[order].mT)
        subspaces *= np.take_along_axis(masks, order, axis=1)[:, None]
        result = iterate(batch, replace(steps, subspaces=subspaces), self.control, start)
        ordered: AnyArray = np.linalg.solve(
            triangles, subspaces.mT @ result.coefficients[..., None]
        )
        return result, np.take_along_axis(ordered[..., 0], order.argsort(axis=1), axis=1)

    def _pilot_for(self, batch: FitBatch) -> GLMSolution | None:
        """The converged fit to all rows, if enough fits lie near it to repay its cost."""
        shared = batch.observations is self.observations and batch.theta is None
        return self._pilot if shared and len(batch) >= 3 else None

    @cached_property
    def _pilot(self) -> GLMSolution | None:
        try:
            return self.solution if self.solution.converged else None
        except FitError:
            return None

    def _single_precision_pays(self, pilot: GLMSolution) -> bool:
        n, p = self.basis.columns.shape
        return n >= _SINGLE_ROWS and p >= _SINGLE_COLUMNS and pilot.iterations < _FEW_STEPS

    def _deviance_bounds(self, counts: FloatArray) -> DevianceBounds | None:
        if not self.observations.family.is_canonical:
            return None
        (point, (deviances, slopes)), columns = self._terms_at_pilot, self.basis.columns
        gradient = np.zeros((len(counts), len(point)))
        for rows in chunks(len(columns), 2048):
            gradient += counts[:, rows] @ (columns[rows] * slopes[rows, None])
        return DevianceBounds(point, counts @ deviances, gradient)

    @cached_property
    def _terms_at_pilot(self) -> tuple[FloatArray, FloatArray]:
        """The full fit's coefficients, and each row's deviance and its slope by the predictor."""
        data, fit = self.observations, self.solution
        terms = np.array([data.family.unit_deviance(data.y, fit.mean), 2 * (fit.mean - data.y)])
        point = self.least_squares(fit.predictor)[0]
        return point, terms if data.weights is None else terms * data.weights

    @cached_property
    def _for_coefficients(self) -> GramSteps:
        return self._gram_steps(_FLOOR_FOR_COEFFICIENTS)

    @cached_property
    def _for_predictions(self) -> GramSteps:
        return self._gram_steps(_FLOOR_FOR_PREDICTIONS)

    @cached_property
    def _in_single_precision(self) -> GramSteps:
        return replace(self._gram_steps(_FLOOR_FOR_SINGLE), precision=np.float32)

    def _gram_steps(self, floor: float) -> GramSteps:
        columns = np.asfortranarray(self.basis.columns)
        return GramSteps(columns, max(floor, self.basis.aliasing_floor))

    def _in_basis(self, start: FloatArray | None) -> FloatArray | None:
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
