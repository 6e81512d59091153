"""What `step` returns and prints, and the model that repeats its search in each training set."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray, IntArray
from rparity.data.splits import Splits
from rparity.display import Printable, number, rows_used
from rparity.errors import FitError
from rparity.formula import ModelFrame, update_formula
from rparity.inference.tables import anova_text, frame_text, table_of
from rparity.models.contract import Assessable, SplitPredictions, Wanted
from rparity.models.glm.results import GLMFit
from rparity.models.glm.specification import GLMSpecification
from rparity.models.glm.theta import ThetaSpecification
from rparity.selection.searching_model import Choice, SearchingModel, specification_on
from rparity.selection.stepwise.search import ScoredMoves, StepwiseSearch, Visit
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
                criterion_name(self._search): [visit.aic for visit in path],
            }
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """The AIC along the path, with each step's move. Returns the axes."""
        from rparity.plots.selection import stepwise_path

        moves = [str(visit.move or "start") for visit in self._path]
        label = criterion_name(self._search) + self._penalty
        return stepwise_path(moves, [visit.aic for visit in self._path], label, ax)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            # R's step returns the fit itself, so R users will ask this for a summary.
            hint = f" Use .best_fit.{name}." if name[0] != "_" and hasattr(GLMFit, name) else ""
            raise AttributeError(f"The result of step has no attribute {name!r}.{hint}")

    def __str__(self) -> str:
        rows, last = rows_used(self._frame.n, self._frame.n_dropped), self._path[-1]
        lines = [
            f"step: by {criterion_name(self._search)}{self._penalty}, {rows}",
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

    @cached_property
    def _model(self) -> StepwiseModel:
        frame = self._frame.for_validation()
        if frame is self._frame:
            return StepwiseModel(frame, self._specification, self._search, self.best_fit)
        return StepwiseModel(frame, specification_on(frame, self._specification), self._search)


def criterion_name(search: StepwiseSearch) -> str:
    return "Cp" if search.kind == "lm" and search.scale else "AIC"


def trace_text(
    event: Visit | ScoredMoves, search: StepwiseSearch, training: TrainingSet, first: str
) -> str:
    """What R's `trace` prints for a model, or for the moves from it. `first` is a formula."""
    if isinstance(event, Visit):
        like, aic = training.frame.terms, number(round(event.aic, 2))
        if event.move is None:
            return f"Start:  AIC={aic}\n{first}\n"
        return f"\nStep:  AIC={aic}\n{update_formula(like, event.model.formula(like))}\n"
    df, changes = (np.append(np.nan, values[1:]) for values in (event.df, event.changes))
    columns = {"Df": df, "Deviance": event.deviances}
    if search.kind == "lm":
        columns = {"Df": df, "Sum of Sq": changes, "RSS": event.deviances}
    elif isinstance(training.specification, ThetaSpecification):
        columns = {"Df": df}
    columns[criterion_name(search)] = event.aic
    table = table_of(columns, (str(move or "<none>") for move in event.moves))
    return anova_text(table.iloc[list(event.ranking(training.n))])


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
            return self.choose(frame, specification, split.train(0)).answer(split, wanted)
        except FitError as error:
            raise FitError(f"In {split.name(0)}: {error}") from None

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
