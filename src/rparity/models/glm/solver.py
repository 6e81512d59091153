"""A GLM on plain arrays: its fit to all rows, and its refits to subsets or other responses."""

from __future__ import annotations

from collections import Counter
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rparity.arrays import FloatArray, IntArray, chunks
from rparity.blas import one_thread
from rparity.errors import FitError
from rparity.models.glm.downdates import Downdater
from rparity.models.glm.irls import DevianceBounds, GLMControl, IRLSResult, iterate
from rparity.models.glm.irls_batch import FitBatch, GLMObservations
from rparity.models.glm.irls_steps import GramSteps, IRLSSteps, QRSteps
from rparity.models.glm.least_squares import OrthonormalBasis
from rparity.models.glm.links import EPS

#: Relative eigenvalues below which Gram steps give way to QR. Each step corrects the rounding of
#: the one before, so predictions bear far more than the coefficients of a separated fit do.
_FLOOR_FOR_COEFFICIENTS = 1e-6
_FLOOR_FOR_PREDICTIONS = 1e-10
#: A Gram matrix in single precision bends a step by about 1e-7 over its least eigenvalue. Where
#: steps shrink fast, the later ones undo that, and the last is too short for it to show.
_FLOOR_FOR_SINGLE = 3e-3
_FEW_STEPS = 10
#: More fits than this in one batch leave too few rows in a tile.
_BATCH_SIZE = 128
_TINY, _WIDE = 250_000, 500

RANK_DROPPED = "the training rows left a coefficient undetermined, which counts as 0, as in R"


class RefitError(FitError):
    """The fit at position `fit` of a batch has no solution."""

    fit = 0


@dataclass(frozen=True, eq=False)
class GLMSolution:
    """The fit to all rows."""

    #: NaN where aliased.
    coefficients: FloatArray
    predictor: FloatArray
    mean: FloatArray
    #: The linear predictor before the last step.
    previous_predictor: FloatArray
    iterations: int = 2
    converged: bool = True
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class GLMSolver:
    """A design matrix with its rows and R's settings."""

    x: FloatArray
    observations: GLMObservations
    control: GLMControl
    #: Columns less independent than this are aliased.
    tolerance: float
    start: FloatArray | None = None

    @cached_property
    def basis(self) -> OrthonormalBasis:
        # Downdates gather whole rows; the iteration sweeps along columns.
        linear = self.observations.family.is_linear
        return OrthonormalBasis.of(
            self.x, self.observations.weights, self.tolerance, "C" if linear else "F"
        )

    @cached_property
    def updater(self) -> Downdater:
        return Downdater(
            self.basis, self.observations.y - self.solution.mean, self.observations.weights
        )

    def threads(self, fits: int = 1) -> AbstractContextManager[None]:
        """One BLAS thread, unless the job is too small for BLAS to start any, or wide."""
        n, p = self.x.shape
        return one_thread() if p < _WIDE and fits * n * p * p > _TINY else nullcontext()

    @cached_property
    def solution(self) -> GLMSolution:
        with self.threads():
            return self._fit()

    def _fit(self) -> GLMSolution:
        p, basis, family = self.x.shape[1], self.basis, self.observations.family
        if family.is_linear:
            in_basis = basis.project(
                self._without_offset(self.observations.y), self.observations.weights
            )
            mean = self._predictor(in_basis, basis.columns)
            return GLMSolution(basis.design_coefficients(in_basis, p), mean, mean, mean)
        batch = FitBatch(
            self.observations, np.ones((1, len(self.x))), self._gram_steps(_FLOOR_FOR_COEFFICIENTS)
        )
        outcome = iterate(batch, self.control, self._start_in_basis)
        coefficients = basis.design_coefficients(outcome.coefficients[0], p)
        if outcome.failed[0]:
            batch = replace(batch, steps=self._careful_steps)
            outcome = self._iterate_carefully(batch, np.arange(1))
            found = np.where(outcome.aliased[0], np.nan, outcome.coefficients[0])
            coefficients[self._careful_columns] = found
        predictor = self._predictor(outcome.coefficients[0], batch.steps.columns)
        previous = self._predictor(outcome.previous[0], batch.steps.columns)
        if outcome.iterations[0] == 1 and self.start is None:
            previous = family.link.predictor(self.observations.first_guess)
        with np.errstate(all="ignore"):
            mean = family.link.mean(predictor)
        warnings = tuple(self._warnings(outcome, mean[None], batch.counts))
        iterations, converged = int(outcome.iterations[0]), bool(outcome.converged[0])
        return GLMSolution(coefficients, predictor, mean, previous, iterations, converged, warnings)

    def refit(
        self, counts: FloatArray, *, rows: GLMObservations | None = None, careful: bool = False
    ) -> tuple[FloatArray, Counter[str]]:
        """Every row's mean under each fit (fits x n), and R's warnings with their counts.

        `rows` gives each fit its own response. `careful` skips the fast route.
        """
        means, warnings = np.empty(counts.shape), Counter[str]()
        todo = np.arange(len(counts))
        routes: tuple[IRLSSteps, ...] = () if careful else self._quick_routes
        for steps in (*routes, self._careful_steps):
            failed = np.zeros(len(todo), dtype=bool)
            for part in chunks(len(todo), _BATCH_SIZE):
                # While all fits are left, slices spare a copy of the counts and of the means.
                fits = part if len(todo) == len(counts) else todo[part]
                batch = FitBatch(self._rows_of(rows, fits), counts[fits], steps)
                outcome = self._iterate(batch, todo[part])
                means[fits] = found = self._means(outcome, batch, means[fits])
                warnings += self._warnings(outcome, found, batch.counts)
                lost = (~outcome.aliased).sum(axis=1) < len(self.basis.kept)
                warnings += Counter({RANK_DROPPED: int(lost.sum())})
                failed[part] = outcome.failed
            todo = todo[failed]
        return means, warnings

    def least_squares_means(self, responses: FloatArray) -> FloatArray:
        """The fitted values of a linear model for each row of `responses`."""
        in_basis = self.basis.project(self._without_offset(responses), self.observations.weights)
        return self._predictor(in_basis, self.basis.columns)

    def _iterate(self, batch: FitBatch, fits: IntArray) -> IRLSResult:
        if not isinstance(batch.steps, GramSteps):
            return self._iterate_carefully(batch, fits)
        outcome = iterate(batch, self.control, self._start_in_basis, self._bracket(batch))
        if batch.steps.precision is not np.float64:
            outcome.failed |= ~outcome.converged | (outcome.iterations > _FEW_STEPS)
        return outcome

    def _iterate_carefully(self, batch: FitBatch, fits: IntArray) -> IRLSResult:
        start = self.start
        if self._start_in_basis is not None and not isinstance(self._careful_columns, slice):
            start = np.linalg.solve(self.basis.triangle, self._start_in_basis).astype(float)
        outcome = iterate(batch, self.control, start)
        if outcome.failed.any():
            error = RefitError(
                f"No valid coefficients were found for the {self.observations.family} family: "
                "the fitted means leave its range. R stops here too. Pass "
                f"{'' if self.start is None else 'other '}starting coefficients as start=, or "
                "choose a link that keeps the means in range."
            )
            error.fit = int(fits[outcome.failed][0])
            raise error
        return outcome

    def _bracket(self, batch: FitBatch) -> DevianceBounds | None:
        same_response = batch.observations is self.observations and self.solution.converged
        if not (same_response and self.observations.family.is_canonical and len(batch) >= 3):
            return None
        (point, (deviances, slopes)), columns = self._terms_at_full_fit, self.basis.columns
        gradient = np.zeros((len(batch), len(point)))
        for rows in chunks(len(columns), 2048):
            gradient += batch.counts[:, rows] @ (columns[rows] * slopes[rows, None])
        return DevianceBounds(point, batch.counts @ deviances, gradient)

    @cached_property
    def _terms_at_full_fit(self) -> tuple[FloatArray, FloatArray]:
        """The full fit's coefficients, and each row's deviance and its slope by the predictor."""
        rows, fit = self.observations, self.solution
        terms = np.array([rows.family.unit_deviance(rows.y, fit.mean), 2 * (fit.mean - rows.y)])
        point = self.basis.project(self._without_offset(fit.predictor), rows.weights)
        return point, terms if rows.weights is None else terms * rows.weights

    @cached_property
    def _quick_routes(self) -> tuple[GramSteps, ...]:
        """The ways to step without QR, fastest first. A fit that fails one takes the next."""
        (n, p), fit = self.basis.columns.shape, self.solution
        double = self._gram_steps(_FLOOR_FOR_PREDICTIONS)
        if n < 1000 or p < 6 or not fit.converged or fit.iterations >= _FEW_STEPS:
            return (double,)
        return replace(self._gram_steps(_FLOOR_FOR_SINGLE), precision=np.float32), double

    @property
    def _careful_columns(self) -> slice | IntArray:
        """All columns; but of more than there are rows, those that the rows can tell apart."""
        n, p = self.x.shape
        return slice(None) if p <= n else self.basis.kept

    @cached_property
    def _careful_steps(self) -> QRSteps:
        return QRSteps(self.x[:, self._careful_columns], self.tolerance)

    def _gram_steps(self, floor: float) -> GramSteps:
        return GramSteps(self.basis.columns, max(floor, self.basis.aliasing_floor))

    @cached_property
    def _start_in_basis(self) -> FloatArray | None:
        if self.start is None:
            return None
        return self.basis.project(self.x @ self.start, self.observations.weights)

    def _rows_of(self, rows: GLMObservations | None, fits: slice | IntArray) -> GLMObservations:
        if rows is None:
            return self.observations
        return replace(rows, y=rows.y[fits], first_guess=rows.first_guess[fits])

    def _without_offset(self, values: FloatArray) -> FloatArray:
        return values if self.observations.offset is None else values - self.observations.offset

    def _predictor(
        self, coefficients: FloatArray, columns: FloatArray, rows: slice = slice(None)
    ) -> FloatArray:
        predictor = coefficients @ columns[rows].T
        return (
            predictor
            if self.observations.offset is None
            else predictor + self.observations.offset[rows]
        )

    @np.errstate(all="ignore")
    def _means(self, outcome: IRLSResult, batch: FitBatch, out: FloatArray) -> FloatArray:
        for rows in batch.tiles(len(batch)):
            predictor = self._predictor(outcome.coefficients, batch.steps.columns, rows)
            out[:, rows] = self.observations.family.link.mean(predictor)
        return out

    def _warnings(self, outcome: IRLSResult, means: FloatArray, counts: FloatArray) -> Counter[str]:
        """R's warnings, in R's words so that users recognise them, for the fits that ended."""
        flags = {
            "step size truncated: out of bounds": outcome.shortened_at > 0,
            "algorithm did not converge": ~outcome.converged,
            "algorithm stopped at boundary value": outcome.shortened_at == outcome.iterations,
        }
        name, edge = self.observations.family.name, 10 * EPS
        top = 1 - edge if name == "binomial" else np.inf
        if name in ("binomial", "poisson") and not edge <= means.min() <= means.max() <= top:
            what = "probabilities numerically 0 or 1" if top < 1 else "rates numerically 0"
            extreme = ((means < edge) | (means > top)) & (counts > 0)
            flags[f"fitted {what} occurred"] = extreme.any(axis=1)
        ended = ~outcome.failed
        return +Counter({text: int((flag & ended).sum()) for text, flag in flags.items()})
