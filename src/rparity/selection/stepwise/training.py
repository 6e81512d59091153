"""The rows that a search runs on, and the columns that each formula has on them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import Any, TypeVar

import numpy as np

from rparity.arrays import FloatArray, IntArray
from rparity.formula import ModelFrame
from rparity.formula.terms import Term
from rparity.models.glm.irls_batch import GLMObservations
from rparity.models.glm.least_squares import OrthonormalBasis
from rparity.models.glm.likelihood import log_likelihood, parameter_count
from rparity.models.glm.model import RANK_DROPPED
from rparity.models.glm.response import CodedResponse
from rparity.models.glm.specification import GLMSpecification
from rparity.selection.stepwise.formulas import Move, TermList
from rparity.selection.stepwise.neighbours import (
    CandidateFits,
    Columns,
    IteratedNeighbours,
    LeastSquaresNeighbours,
    VisitedFit,
)
from rparity.threads import cached_property

#: A scope with more columns or numbers than this, such as all three-way interactions, is never
#: built whole. Each step then builds the few terms that it can reach.
_WIDEST, _LARGEST = 2_000, 50_000_000
#: `lm`'s tolerance, the wider of R's two, by which the rank on all rows is judged.
_ALIASED = 1e-7

_ByRow = TypeVar("_ByRow", CodedResponse, GLMObservations)


class TrainingSet:
    """Fits the formulas of a search to some rows of `frame`, which has every term in its scope.

    `rows` may repeat, and is None for all. R's warnings gather in `warnings`.
    """

    def __init__(
        self, frame: ModelFrame, specification: GLMSpecification, rows: IntArray | None = None
    ) -> None:
        self.frame, self._whole, self._rows = frame, specification, rows
        response = (
            specification.response if rows is None else _on_rows(specification.response, rows)
        )
        self.specification = replace(specification, response=response)
        weights, self.n = response.weights, len(response.y)
        self.n_weighted = self.n if weights is None else int(np.count_nonzero(weights))
        self.warnings = Counter[str]()
        width = len(frame.column_names)
        self._is_buildable = width <= _WIDEST and width * frame.n <= _LARGEST
        self._latest: tuple[tuple[Term, ...], _Design] | None = None

    def fit(self, model: TermList, init_theta: float | None = None) -> VisitedFit:
        design = self._design(model)
        columns, neighbours = design.columns(model.terms), design.neighbours
        if isinstance(neighbours, IteratedNeighbours):
            return neighbours.fit(columns, init_theta)
        return neighbours.fit(columns)

    def gaussian_aic(self, fitted: VisitedFit) -> float:
        """`fit.aic` of a least-squares fit, which its deviance settles without its means."""
        family, response = self.specification.family, self.specification.response
        log_lik = log_likelihood(family, response, response.y, fitted.deviance, np.nan)
        return 2 * (parameter_count(family, fitted.rank) - log_lik)

    def moving(
        self, model: TermList, terms: Sequence[Term], adds: bool, price: float | None
    ) -> CandidateFits:
        """The model, and then the model with or without each term, coded as `add1` and `drop1` do.

        Given the `price` of a column, the deviance of a move that loses may be only a lower bound.
        """
        widest = model.after([Move(True, term) for term in terms]) if adds else model
        design = self._design(widest)
        columns, groups, fits = design.columns(model.terms), design.groups(terms), design.neighbours
        if isinstance(fits, IteratedNeighbours):
            return fits.moving(columns, groups, adds, price)
        if adds:
            return fits.adding(columns, groups, design.columns(widest.terms))
        return fits.dropping(columns, groups)

    def estimating_theta(
        self, models: Sequence[TermList], init_theta: float | None
    ) -> CandidateFits:
        """As MASS's `stepAIC` for `glm.nb`: each formula is fitted afresh, in its own coding."""
        together, parts = all(map(self._has_scope_coding, models)), []
        for some in [models] if together else [[model] for model in models]:
            design = self._design(some[0])
            assert isinstance(design.neighbours, IteratedNeighbours)
            columns = [design.columns(model.terms) for model in some]
            parts.append(design.neighbours.estimating_theta(columns, init_theta))
        return CandidateFits(*map(np.concatenate, zip(*parts, strict=True)))

    def means(self, model: TermList, fitted: VisitedFit) -> FloatArray:
        """The model's predictions for all the frame's rows."""
        design = self._design(model)
        columns, frame, found = design.columns(model.terms), design.frame, fitted.coefficients
        if isinstance(design.neighbours, LeastSquaresNeighbours):
            found = design.neighbours.coefficients(columns)
        assert found is not None
        x, rank = frame.matrix[:, columns], fitted.rank
        if rank < len(columns) and rank < OrthonormalBasis.of(x, None, _ALIASED, "F").kept.size:
            self.warnings[RANK_DROPPED] += 1
        predictor = x @ np.nan_to_num(found)
        with np.errstate(all="ignore"):
            offset = 0.0 if frame.offset is None else frame.offset
            return self.specification.family.link.mean(predictor + offset)

    def _has_scope_coding(self, model: TermList) -> bool:
        """With an intercept and all margins, each factor has its contrasts, as in the scope."""
        return self._is_buildable and self.frame.intercept and model.has_all_margins

    def _design(self, model: TermList) -> _Design:
        if self._has_scope_coding(model):
            return self._of_scope
        if self._latest is None or self._latest[0] != model.terms:
            # Which factor stands in for a missing intercept depends on the fit's own spelling.
            formula = replace(model, written=model.terms, spelt_by=model.variables).formula
            self._latest = model.terms, self._on(self.frame.with_formula(formula(self.frame.terms)))
        return self._latest[1]

    @cached_property
    def _of_scope(self) -> _Design:
        return self._on(self.frame)

    def _on(self, frame: ModelFrame) -> _Design:
        solver = self._whole.solver(frame)
        if (rows := self._rows) is not None:
            data = _on_rows(solver.observations, rows)
            solver = replace(solver, x=solver.x.T.take(rows, axis=1).T, observations=data)
        if self.specification.family.is_linear:
            return _Design(frame, LeastSquaresNeighbours(solver))
        return _Design(frame, IteratedNeighbours(solver, self.specification, self.warnings))


def _on_rows(record: _ByRow, rows: IntArray) -> _ByRow:
    arrays: dict[str, Any] = {
        name: value[rows] for name, value in vars(record).items() if isinstance(value, np.ndarray)
    }
    return replace(record, **arrays)


class _Design:
    """A frame with the fits to its columns on the training rows."""

    def __init__(
        self, frame: ModelFrame, neighbours: LeastSquaresNeighbours | IteratedNeighbours
    ) -> None:
        self.frame, self.neighbours, terms = frame, neighbours, frame.terms.terms
        edges = np.searchsorted(frame.assign, np.arange(1, len(terms) + 2)).tolist()
        self._by_term = {
            frozenset(term): list(range(*span))
            for term, span in zip(terms, pairwise(edges), strict=True)
        }

    def groups(self, terms: Sequence[Term]) -> list[Columns]:
        """Each term's columns."""
        return list(map(self._by_term.__getitem__, map(frozenset, terms)))

    def columns(self, terms: Sequence[Term]) -> Columns:
        """Those of the model with these terms."""
        return [0] * self.frame.intercept + [*chain.from_iterable(self.groups(terms))]
