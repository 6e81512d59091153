"""The best subset of one size as a model: each training set finds its own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from rparity.arrays import FloatArray, IntArray
from rparity.data.splits import Splits
from rparity.errors import FitError
from rparity.formula import ModelFrame
from rparity.models.contract import Likelihood, Model, SplitPredictions, Wanted
from rparity.models.glm.fit_statistics import GLMStatistics
from rparity.models.glm.specification import GLMSpecification
from rparity.selection.searching_model import Choice, SearchingModel
from rparity.selection.subsets.search import BestSubsets, SubsetFit, SubsetSearch

_TOO_FEW = "the training rows have too few independent columns for this size, so all were used"

#: From about this many columns on, branch and bound takes over a millisecond.
_LONG_SEARCH = 30


@dataclass(frozen=True, eq=False)
class SubsetProblem:
    """A frame, with the search among its columns."""

    frame: ModelFrame
    specification: GLMSpecification
    search: SubsetSearch
    force_in: frozenset[str]
    force_out: frozenset[str]
    #: The names of the columns of x, if it was given in place of a formula.
    x_names: tuple[str, ...] | None = None

    def names(self, frame: ModelFrame) -> tuple[str, ...]:
        """A training set's `cut` relabels its columns, so where they correspond they keep ours."""
        if self.x_names is not None:
            return ("(Intercept)",) * self.search.intercept + self.x_names
        corresponds = frame is self.frame or np.array_equal(frame.assign, self.frame.assign)
        return (self.frame if corresponds else frame).column_names[self._skipped :]

    def forced(self, frame: ModelFrame) -> IntArray:
        """For each column: -1 if it is always in, 1 if it never is, and else 0."""
        names = self.names(frame)
        if lost := (self.force_in | self.force_out).difference(names):
            raise FitError(
                f"The training rows make other columns, without the forced {min(lost)}. Add its "
                "term to the data as a column."
            )
        forced = [(name in self.force_out) - (name in self.force_in) for name in names]
        return np.array([-1, *forced[1:]] if self.search.intercept else forced, dtype=np.intp)

    def solve(
        self, frame: ModelFrame, y: FloatArray, rows: IntArray | slice, nvmax: int
    ) -> BestSubsets:
        """Search on some rows of this frame, or of what a training set makes of it."""
        x, weights = frame.matrix[rows, self._skipped :], frame.weights
        y = (y if frame.offset is None else y - frame.offset)[rows]
        weights = None if weights is None else weights[rows]
        return self.search.run(x, y, weights, self.forced(frame), nvmax)

    def means(self, fit: SubsetFit, x: FloatArray, offset: FloatArray | None) -> FloatArray:
        """A fit's predictions for a matrix with all the frame's columns."""
        means = x[:, fit.columns + self._skipped] @ fit.coefficients
        return means if offset is None else means + offset

    def likelihood(self, fit: SubsetFit) -> Likelihood:
        """That of a linear model with these columns."""
        solver = self.specification.solver(self.frame)
        solver = replace(solver, x=solver.x[:, fit.columns + self._skipped])
        return GLMStatistics(self.specification, solver)._likelihood

    def choices(
        self, frame: ModelFrame, y: FloatArray, rows: IntArray | slice, sizes: Sequence[int]
    ) -> list[Choice]:
        """From one search on some rows, the best subset of each size, predicting all rows."""
        by_size = self.solve(frame, y, rows, max(sizes)).by_size
        if not by_size:
            raise FitError("No column that is free to be chosen varies in the training rows.")
        names, choices = self.names(frame), []
        for size in sizes:
            fit = by_size[min(size, max(by_size))][0]
            chosen = tuple(names[j] for j in fit.columns[int(self.search.intercept) :])
            warnings = [_TOO_FEW] * (size not in by_size)
            choices.append(Choice(self.means(fit, frame.matrix, frame.offset), chosen, warnings))
        return choices

    @property
    def _skipped(self) -> int:
        """`intercept=False` passes over the formula's own."""
        return self.frame.intercept - self.search.intercept


class SubsetModel(SearchingModel):
    """The best subset of `size` columns. `found` is that of all rows, if it is known."""

    def __init__(self, problem: SubsetProblem, size: int, found: SubsetFit | None) -> None:
        names = problem.names(problem.frame)[int(problem.search.intercept) :]
        super().__init__(problem.frame, problem.specification, names)
        self.problem, self.size, self._found = problem, size, found

    @cached_property
    def fitted(self) -> FloatArray:
        if self._found is None:
            return self.fit_responses(self.y[None])[0]
        return self.problem.means(self._found, self.frame.matrix, self.frame.offset)

    @property
    def complexity(self) -> float:
        return self.size + self.problem.search.intercept

    @property
    def _is_heavy(self) -> bool:
        is_exhaustive = self.problem.search.method == "exhaustive"
        return super()._is_heavy or (is_exhaustive and len(self.choices) >= _LONG_SEARCH)

    def fit_responses(self, responses: FloatArray) -> FloatArray:
        found = (self.problem.choices(self.frame, y, slice(None), [self.size]) for y in responses)
        return np.array([choice.means for (choice,) in found])

    def predict_splits(self, splits: Splits, wanted: Wanted) -> SplitPredictions:
        return self.predict_together([self], splits, wanted)[0]

    def shares_work_with(self, other: Model) -> bool:
        return isinstance(other, SubsetModel) and other.problem is self.problem

    @classmethod
    def predict_together(
        cls, models: Sequence[Self], splits: Splits, wanted: Wanted
    ) -> list[SplitPredictions]:
        first, sizes, answers = models[0], [model.size for model in models], []
        for split in (splits[j : j + 1] for j in range(len(splits))):
            frame, _ = first.learned_by(split, wanted)
            try:
                choices = first.problem.choices(frame, first.y, split.train(0), sizes)
            except FitError as error:
                raise FitError(f"In {split.name(0)}: {error}") from None
            answers.append([choice.answer(split, wanted) for choice in choices])
        return [SplitPredictions.join(of_model) for of_model in zip(*answers, strict=True)]
