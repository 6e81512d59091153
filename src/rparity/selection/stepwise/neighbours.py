"""Fits to some of one design's columns: a model's own, and those a term away from it."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from rparity.arrays import FloatArray, IntArray, chunks
from rparity.inference.submodels import rss_and_rank
from rparity.models.contract import BLOCK_ELEMENTS
from rparity.models.glm.fit_statistics import GLMStatistics
from rparity.models.glm.least_squares import solve_triangle, triangle_of
from rparity.models.glm.many_fits import GLMSolution, ManyFits
from rparity.models.glm.solver import GLMSolver
from rparity.models.glm.specification import GLMSpecification
from rparity.models.glm.theta import ThetaFits, ThetaSolver, theta_in_call
from rparity.selection.partialling import LEAST_INDEPENDENCE, Partialled, factored, scaled_triangle
from rparity.selection.stepwise.bounds import change_bounds

#: Positions among the design's columns, in the order of the model's own matrix.
Columns = list[int]


class CandidateFits(NamedTuple):
    """A value for each of some models. A model that cannot be fitted has the deviance NaN."""

    deviances: FloatArray
    ranks: IntArray
    #: Only where each fit estimates its own theta.
    log_liks: FloatArray | None = None


@dataclass(frozen=True, eq=False)
class VisitedFit:
    """One model, as far as the search looks at it."""

    deviance: float
    rank: int
    #: As `fit.aic`, for a GLM that is not least squares.
    aic: float = np.nan
    dispersion: float = np.nan
    #: NaN where aliased.
    coefficients: FloatArray | None = None
    theta: float | None = None


class LeastSquaresNeighbours:
    """Scores from one QR triangle. A step costs nothing that grows with the rows."""

    def __init__(self, solver: GLMSolver) -> None:
        rows, self._tolerance = solver.observations, solver.tolerance
        y = rows.y if rows.offset is None else rows.y - rows.offset
        self._triangle, self._lengths = scaled_triangle(solver.x, y, rows.weights)
        self._factored: tuple[Columns, Partialled, FloatArray, float] | None = None

    def fit(self, columns: Columns) -> VisitedFit:
        model, _, independence = self._factor(columns)
        if independence >= LEAST_INDEPENDENCE:
            return VisitedFit(model.rss, len(columns))
        return VisitedFit(*self._refit(columns))

    def coefficients(self, columns: Columns) -> FloatArray:
        """NaN where aliased."""
        triangle = triangle_of(self._triangle[:, [*columns, -1]], None)
        found, kept = solve_triangle(triangle, self._tolerance)
        coefficients = np.full(len(columns), np.nan)
        coefficients[kept] = (found / self._lengths[columns])[kept]
        return coefficients

    def dropping(self, columns: Columns, groups: Sequence[Columns]) -> CandidateFits:
        """The model of `columns`, and then that model without each group."""
        model, inverse, independence = self._factor(columns)
        if independence < LEAST_INDEPENDENCE:
            return self._refits([columns, *(_without(columns, group) for group in groups)])
        place, response = {column: i for i, column in enumerate(columns)}, model.fitted[:, -1]
        directions = inverse[[place[group[0]] for group in groups]]
        losses = (directions @ response) ** 2 / np.vecdot(directions, directions)
        for j, group in enumerate(groups):
            if len(group) > 1:
                own = np.column_stack([inverse[[place[column] for column in group]].T, response])
                losses[j] = (triangle_of(own, None)[: len(group), -1] ** 2).sum()
        ranks = len(columns) - np.array([0, *map(len, groups)])
        return CandidateFits(model.rss + np.concatenate([[0.0], losses]), ranks)

    def adding(self, columns: Columns, groups: Sequence[Columns], order: Columns) -> CandidateFits:
        """The model of `columns`, and then that model with each group, its columns in `order`."""
        own, sizes = self.fit(columns), [0, *map(len, groups)]
        deviances, ranks = np.full(len(sizes), own.deviance), len(columns) + np.array(sizes)
        ranks[0], shares = own.rank, np.zeros(len(groups))
        if (independence := self._factor(columns)[2]) >= LEAST_INDEPENDENCE:
            left = Partialled.of(self._triangle, columns, [*chain.from_iterable(groups)]).residuals
            starts, response = list(accumulate(sizes)), left[:, -1]
            firsts = left[:, starts[:-1]].T
            squares = np.vecdot(firsts, firsts)
            slopes = (firsts @ response) / np.maximum(squares, LEAST_INDEPENDENCE**2)
            # Subtracting the gain instead would lose digits where a column explains nearly all.
            residuals = response - slopes[:, None] * firsts
            deviances[1:], shares = np.vecdot(residuals, residuals), np.sqrt(squares)
            for j, group in enumerate(groups):
                if len(group) > 1:
                    joined, _, shares[j] = factored(left, list(range(starts[j], starts[j + 1])))
                    deviances[j + 1] = joined.rss
        # A newcomer that keeps a share s lowers no member's share by more than about that factor.
        for j in np.flatnonzero(shares * independence < LEAST_INDEPENDENCE).tolist():
            members = {*columns, *groups[j]}
            deviances[j + 1], ranks[j + 1] = self._refit([c for c in order if c in members])
        return CandidateFits(deviances, ranks)

    def _factor(self, columns: Columns) -> tuple[Partialled, FloatArray, float]:
        if self._factored is None or self._factored[0] != columns:
            self._factored = columns, *factored(self._triangle, columns)
        return self._factored[1:]

    def _refit(self, columns: Columns) -> tuple[float, int]:
        """The plain route, with R's aliasing: the residual sum of squares and the rank."""
        return rss_and_rank(self._triangle, columns, self._tolerance)

    def _refits(self, models: Sequence[Columns]) -> CandidateFits:
        deviances, ranks = zip(*map(self._refit, models), strict=True)
        return CandidateFits(np.array(deviances), np.array(ranks))


def _without(columns: Columns, group: Columns) -> Columns:
    return [column for column in columns if column not in group]


class IteratedNeighbours:
    """Scores from one batch a step, in which each fit takes the steps that R's would."""

    def __init__(
        self, solver: GLMSolver, specification: GLMSpecification, warnings: Counter[str]
    ) -> None:
        self._solver, self._specification, self._warnings = solver, specification, warnings
        #: The deviance and rank of each model fitted so far. A search meets many of them twice.
        self._known: dict[frozenset[int], tuple[float, int]] = {}
        #: The last batches, of drops and of additions. The next model is one of their fits.
        self._recent = deque[tuple[list[frozenset[int]], ManyFits]](maxlen=2)
        #: The columns and solution of the model that the search is at.
        self._current: tuple[Columns, GLMSolution] | None = None
        #: An empty cell's column is aliased in every model, and would break up each batch.
        self._empty = frozenset(np.flatnonzero(~solver.x.any(axis=0)).tolist())

    def fit(self, columns: Columns, init_theta: float | None = None) -> VisitedFit:
        solver = replace(self._solver, x=self._solver.x[:, columns])
        if (recent := self._recent_fit(columns)) is None:
            if isinstance(solver, ThetaSolver):
                solver = replace(solver, init_theta=init_theta)
            fits, j = solver.fit_many(), 0
            solution = fits.solution(j)
            self._warnings.update(fits.warnings)
        else:
            fits, j = recent
            empty = [column in self._empty for column in columns]
            coefficients = np.where(empty, np.nan, fits.coefficients[j, columns])
            solution = replace(fits.solution(j), coefficients=coefficients)
        if isinstance(fits, ThetaFits):
            rank, theta = int(fits.rank[j]), theta_in_call(fits.theta[j])
            aic = 2 * (rank + 1 - fits.log_lik[j])
            return VisitedFit(fits.deviance[j], rank, aic, 1.0, solution.coefficients, theta)
        vars(solver)["solution"] = solution
        own = GLMStatistics(self._specification, solver)
        self._known[frozenset(columns)] = own.deviance, own.rank
        self._current = columns, solution
        return VisitedFit(own.deviance, own.rank, own.aic, own.dispersion, solution.coefficients)

    def moving(
        self, columns: Columns, groups: Sequence[Columns], adds: bool, price: float | None
    ) -> CandidateFits:
        """The model of `columns`, and then that model with each group, or without it.

        Given the `price` of a column in deviance, a move that is sure to lose to another, or to
        staying, is not fitted. It has the least deviance that it could reach.
        """
        own, sign = frozenset(columns), 1 if adds else -1
        models = [own, *(own.symmetric_difference(group) for group in groups)]
        family, current = self._specification.family, self._current
        if (
            price is None
            or current is None
            or frozenset(current[0]) != own
            or not family.is_canonical
        ):
            return self._scores(models)
        (deviance, rank), (order, solution) = self._known[own], current
        filled = [i for i, column in enumerate(order) if column not in self._empty]
        groups = [[column for column in group if column not in self._empty] for group in groups]
        fit = solution.mean, solution.coefficients[filled], [order[i] for i in filled]
        least, most = change_bounds(self._solver, *fit, groups, adds)
        lowest, highest = (-most, -least) if adds else (least, most)
        df = sign * np.array(list(map(len, groups)))
        scores = CandidateFits(deviance + np.append(0, lowest), rank + np.append(0, df))
        at_best, to_beat = lowest + price * df, min(0, (highest + price * df).min())
        # R's iteration can end above the optimum, so what the first fits reach sets the bar again.
        for _round in range(2):
            at = np.flatnonzero(np.append(True, at_best <= to_beat))
            scores.deviances[at], scores.ranks[at], _ = self._scores([models[j] for j in at])
            reached = scores.deviances[at] - deviance + price * (scores.ranks[at] - rank)
            to_beat = reached.min()
        return scores

    def estimating_theta(
        self, models: Sequence[Columns], init_theta: float | None
    ) -> CandidateFits:
        """Negative binomial fits, each with its own theta."""
        assert isinstance(self._solver, ThetaSolver)
        solver = replace(self._solver, init_theta=init_theta)
        return self._batch(solver, list(map(frozenset, models)))

    def _recent_fit(self, columns: Columns) -> tuple[ManyFits, int] | None:
        """A batch has its columns in the design's order, which matters if any is aliased."""
        own = frozenset(columns)
        for models, fits in reversed(self._recent):
            if own in models and fits.rank[j := models.index(own)] == len(own - self._empty):
                return fits, j
        return None

    def _scores(self, models: list[frozenset[int]]) -> CandidateFits:
        if new := [model for model in models if model not in self._known]:
            deviances, ranks, _ = self._batch(self._solver, new)
            self._known.update(zip(new, zip(deviances, ranks, strict=True), strict=True))
        return CandidateFits(
            *map(np.array, zip(*map(self._known.__getitem__, models), strict=True))
        )

    def _batch(self, solver: GLMSolver, models: list[frozenset[int]]) -> CandidateFits:
        masks = np.zeros((len(models), solver.x.shape[1]), dtype=bool)
        for mask, model in zip(masks, models, strict=True):
            mask[list(model - self._empty)] = True
        deviances, log_liks = np.full((2, len(masks)), np.nan)
        ranks = np.zeros(len(masks), np.intp)
        for part in chunks(len(masks), max(BLOCK_ELEMENTS, solver.x.size // 4) // len(solver.x)):
            fits = solver.fit_many(columns=masks[part])
            deviances[part], ranks[part] = fits.deviance, fits.rank
            if isinstance(fits, ThetaFits):
                log_liks[part] = np.where(fits.failed, np.nan, fits.log_lik)
            self._warnings.update(fits.warnings)
            self._recent.append((models[part], fits))
        return CandidateFits(deviances, ranks, log_liks)
