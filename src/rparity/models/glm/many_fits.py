"""What a batch of fits on one design returns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rparity.arrays import BoolArray, FloatArray, IntArray
from rparity.errors import FitError
from rparity.models.glm.irls import IRLSResult
from rparity.models.glm.irls_batch import FitBatch, as_slice
from rparity.models.glm.links import EPS
from rparity.threads import cached_property, for_each

#: R warns of a fitted probability or rate that is this close to its bound.
_EDGE = 10 * EPS
_NOISE = (
    ". If the data are separated, the coefficients and predictions can be rounding noise, which "
    "in R too changes with the order of the rows"
)


@dataclass(frozen=True, eq=False)
class GLMSolution:
    """One finished fit."""

    #: NaN where aliased.
    coefficients: FloatArray
    predictor: FloatArray
    mean: FloatArray
    #: The linear predictor before the last step.
    previous_predictor: FloatArray
    iterations: int = 2
    converged: bool = True
    warnings: tuple[str, ...] = ()


class ManyFits:
    """The outcome of `GLMSolver.fit_many`. Each array has a row for each fit."""

    def __init__(self, batch: FitBatch, p: int) -> None:
        self._batch, fits = batch, len(batch)
        #: Each run of the iteration, with its fits' positions. A later run replaces an earlier.
        self._runs: list[tuple[IntArray, IRLSResult]] = []
        #: In the design's columns: NaN where aliased, and as held in a column that the fit lacks.
        self.coefficients = np.full((fits, p), np.nan)
        self.rank, self.iterations, self._shortened_at = np.zeros((3, fits), dtype=np.intp)
        self.converged = np.zeros(fits, dtype=bool)
        #: True where R stops with an error. The fit's coefficients and deviance are then NaN.
        self.failed = np.ones(fits, dtype=bool)

    def record(self, fits: IntArray, result: IRLSResult, coefficients: FloatArray) -> None:
        """Take in a run of the iteration, given its coefficients in the design's columns."""
        self._runs.append((fits, result))
        for stale in ("means", "_mean_range"):
            vars(self).pop(stale, None)
        has = True if self._batch.columns is None else self._batch.columns[fits]
        self.rank[fits] = (has & ~np.isnan(coefficients)).sum(axis=1)
        self.coefficients[fits] = np.where(has, coefficients, 0.0)
        self.coefficients[fits[result.failed]] = np.nan
        self.iterations[fits], self._shortened_at[fits] = result.iterations, result.shortened_at
        self.converged[fits], self.failed[fits] = result.converged & ~result.failed, result.failed

    @cached_property
    def deviance(self) -> FloatArray:
        """Of the rows that train, each as often as it counts."""

        def of(run: IRLSResult) -> FloatArray:
            if np.isnan(run.deviance).any():
                return run.deviance_at(run.coefficients, np.arange(len(run.batch)))
            return run.deviance

        return np.where(self.failed, np.nan, self._gather(of))

    @cached_property
    @np.errstate(all="ignore")
    def means(self) -> FloatArray:
        """Fits x rows, also for the rows that do not train."""
        means, link = np.empty(self._batch.counts.shape), self._batch.observations.family.link

        def fill(stretch: slice) -> None:
            for fits, run in self._runs:
                for rows in run.batch.tiles(len(fits), stretch):
                    predictor = run.batch.predictor(run.steps.columns, run.coefficients, rows=rows)
                    means[as_slice(fits), rows] = link.mean(predictor)

        for_each(fill, self._batch.stretches(len(means), 0), self._batch.most_threads)
        return means

    def stays_within(self, margin: float) -> bool:
        """Whether all means are at least this far above 0, and if probabilities, below 1."""
        low, high = self._mean_range
        is_probability = self._batch.observations.family.distribution == "binomial"
        return low >= margin and high <= (1 - margin if is_probability else np.inf)

    @cached_property
    def _mean_range(self) -> tuple[float, float]:
        return float(self.means.min()), float(self.means.max())

    @cached_property
    def predictors(self) -> FloatArray:
        """The same on the scale of the link."""
        return self._gather(lambda run: run.batch.predictor(run.steps.columns, run.coefficients))

    @cached_property
    def previous_predictors(self) -> FloatArray:
        """The linear predictors before the last step, which set R's final working weights."""

        def of(run: IRLSResult) -> FloatArray:
            previous = run.batch.predictor(run.steps.columns, run.previous)
            if run.batch.start is not None or run.iterations.min() > 1:
                return previous
            first = run.batch.predictor(run.steps.columns, None)
            return np.where(run.iterations[:, None] > 1, previous, first)

        return self._gather(of)

    @property
    def warnings(self) -> Counter[str]:
        """R's warnings, each with the number of fits that gave it."""
        return +Counter({text: int((on & ~self.failed).sum()) for text, on in self._flags.items()})

    @property
    def failure(self) -> str:
        """What to tell the user of a fit that failed."""
        return (
            f"No valid coefficients were found for the {self._batch.observations.family} family: "
            "the fitted means leave its range. R stops here too. Pass "
            f"{'' if self._batch.start is None else 'other '}starting coefficients as start=, or "
            "choose a link that keeps the means in range."
        )

    def solution(self, j: int) -> GLMSolution:
        """Fit j in full, or an error if it failed."""
        if self.failed[j]:
            raise FitError(self.failure)
        rows = self.predictors[j], self.means[j], self.previous_predictors[j]
        ending = int(self.iterations[j]), bool(self.converged[j])
        warnings = tuple(text for text, on in self._flags.items() if on[j])
        return GLMSolution(self.coefficients[j], *rows, *ending, warnings)

    @cached_property
    def _flags(self) -> dict[str, BoolArray]:
        """Which fits give each of R's warnings, in R's words so that users recognise them."""
        flags = {
            "step size truncated: out of bounds": self._shortened_at > 0,
            "algorithm did not converge": ~self.converged,
            "algorithm stopped at boundary value": self._shortened_at == self.iterations,
        }
        name = self._batch.observations.family.name
        top = 1 - _EDGE if name == "binomial" else np.inf
        if name in ("binomial", "poisson") and not self.stays_within(_EDGE):
            what = "probabilities numerically 0 or 1" if top < 1 else "rates numerically 0"
            extreme = ((self.means < _EDGE) | (self.means > top)) & (self._batch.counts > 0)
            flags[f"fitted {what} occurred{_NOISE}"] = extreme.any(axis=1)
        return flags

    def _gather(self, of: Callable[[IRLSResult], FloatArray]) -> FloatArray:
        if len(self._runs) == 1:
            return of(self._runs[0][1])
        whole = None
        for fits, run in self._runs:
            values = of(run)
            whole = np.empty((len(self.failed), *values.shape[1:])) if whole is None else whole
            whole[fits] = values
        assert whole is not None
        return whole
