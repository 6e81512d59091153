"""What `step` returns and prints, and the model that repeats its search in each training set."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray, IntArray
from rparity.data.splits import Splits
from rparity.display import Printable, number, rows_used
from rparity.errors import FitError
from rparity.formula import ModelFrame, check_levels
from rparity.formula.values import is_labels
from rparity.inference.tables import frame_text
from rparity.models.contract import Likelihood, SplitPredictions, Wanted
from rparity.models.fits import Assessable
from rparity.models.glm.results import GLMFit
from rparity.models.glm.specification import GLMSpecification, specification_on
from rparity.selection.searching_model import Choice, SearchingModel
from rparity.selection.stepwise.search import StepwiseSearch, Visit
from rparity.selection.stepwise.training import TrainingSet

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Stepwise(Printable, Assessable):
    """What `step` returns. `assess` takes it, and searches again in each training set.

    Attributes
    ----------
    best_fit : GLMFit
        The chosen model: the fit that R's `step` returns. Its p-values, intervals and `cv_glm`
        take no account of the search, and so flatter it.
    """

    best_fit: GLMFit
    _path: list[Visit]
    _search: StepwiseSearch
    #: With every term in the scope.
    _frame: ModelFrame
    _specification: GLMSpecification

    @property
    def table(self) -> pd.DataFrame:
        """R's `$anova`: a row for the first model and for each step."""
        path = [visit for visit in self._path if not visit.overshot]
        deviances = np.array([visit.fitted.deviance for visit in path])
        rows = self.best_fit.df_residual + self.best_fit.rank
        left = np.array([rows - visit.fitted.rank for visit in path], dtype=float)
        df = np.diff(left, prepend=np.nan)
        return pd.DataFrame(
            {
                "Step": [str(visit.move or "") for visit in path],
                # `step` gives the change a sign, and `stepAIC` does not.
                "Df": df if path[0].fitted.theta is None else np.abs(df),
                "Deviance": np.abs(np.diff(deviances, prepend=np.nan)),
                "Resid. Df": left,
                "Resid. Dev": deviances,
                self._search.criterion: [visit.aic for visit in path],
            }
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """The AIC along the path, with each step's move. Returns the axes."""
        from rparity.plots.selection import stepwise_path

        moves = [str(visit.move or "start") for visit in self._path]
        label = self._search.criterion + self._penalty
        return stepwise_path(moves, [visit.aic for visit in self._path], label, ax)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            # R's step returns the fit itself, so R users will ask this for a summary.
            hint = f" Use .best_fit.{name}." if name[0] != "_" and hasattr(GLMFit, name) else ""
            hint = " R's $anova is .table." if name == "anova" else hint
            raise AttributeError(f"The result of step has no attribute {name!r}.{hint}")

    def __str__(self) -> str:
        rows, last = rows_used(self._frame.n, self._frame.n_dropped), self._path[-1]
        lines = [
            f"step: by {self._search.criterion}{self._penalty}, {rows}",
            frame_text(self.table, missing=""),
            f"Chosen: {self.best_fit.formula}",
        ]
        if last.overshot:
            lines.append(
                f"As in R, it has taken one more step, {last.move}, which was scored as a gain "
                f"but raised the AIC to {number(last.aic)}."
            )
        return "\n".join(lines)

    @property
    def _penalty(self) -> str:
        return "" if self._search.k == 2 else f" with k = {number(self._search.k, 4)}"

    @property
    def _likelihood(self) -> Likelihood:
        return self.best_fit._likelihood

    @cached_property
    def _model(self) -> StepwiseModel:
        frame = self._frame.for_validation()
        if frame is self._frame:
            return StepwiseModel(frame, self._specification, self._search, self.best_fit)
        return StepwiseModel(frame, specification_on(frame, self._specification), self._search)


class StepwiseModel(SearchingModel):
    """Searches afresh in each training set. `best_fit` is the choice on all rows, if known."""

    def __init__(
        self,
        frame: ModelFrame,
        specification: GLMSpecification,
        search: StepwiseSearch,
        best_fit: GLMFit | None = None,
    ) -> None:
        super().__init__(frame, specification, frame.term_labels)
        self.search = search
        self._labels = dict(zip(map(frozenset, frame.terms.terms), self.choices, strict=True))
        if best_fit is None:
            training = TrainingSet(frame, specification)
            last = search.run(training)[-1]
            self._means, self._rank = training.means(last.model, last.fitted), last.fitted.rank
        else:
            self._means, self._rank = best_fit.fitted, best_fit.rank

    @property
    def fitted(self) -> FloatArray:
        return self._means

    @property
    def complexity(self) -> float:
        return self._rank

    def predict_split(self, split: Splits, wanted: Wanted) -> SplitPredictions:
        frame, specification = self.learned_by(split, wanted)
        try:
            choice = self.choose(frame, specification, split.train(0))
        except FitError as error:
            raise FitError(f"In {split.name(0)}: {error}") from None
        # A level that the training rows lack matters only if its factor is chosen.
        terms = (term for term in frame.terms.terms if ":".join(term) in choice.chosen)
        for name in dict.fromkeys(chain.from_iterable(terms)):
            if name in frame.factors and is_labels(frame.factors[name]):
                check_levels(name, frame.factors[name], split, wanted is not Wanted.HELD_OUT)
        return choice.answer(split, wanted)

    def fit_responses(self, responses: FloatArray) -> FloatArray:
        own = self.specification
        drawn = (replace(own, response=replace(own.response, y=y)) for y in responses)
        return np.array([self.choose(self.frame, each, None).means for each in drawn])

    def choose(
        self, frame: ModelFrame, specification: GLMSpecification, rows: IntArray | None
    ) -> Choice:
        """Search on some rows of a frame, and predict them all."""
        training = TrainingSet(frame, specification, rows)
        last = self.search.run(training)[-1]
        chosen = tuple(self._labels[frozenset(term)] for term in last.model.terms)
        return Choice(training.means(last.model, last.fitted), chosen, training.warnings)
