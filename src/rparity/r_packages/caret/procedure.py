"""What `train` does with some rows: score a grid on the engine, choose, and fit the choice."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from rparity.arrays import FloatArray, IntArray
from rparity.data.splits import Splits, fingerprint
from rparity.errors import FitError, InputError, InputTypeError
from rparity.formula import ModelFrame
from rparity.models.contract import Model, SplitPredictions, Wanted
from rparity.portable import CloudPickled
from rparity.r_packages.caret import summaries
from rparity.r_packages.caret.columns import Columns
from rparity.r_packages.caret.control import TrainControl
from rparity.r_packages.caret.failures import FAILED, MissingOnFailure
from rparity.r_packages.caret.methods import Method, Setting
from rparity.r_packages.caret.preprocessing import PreProcessing
from rparity.r_packages.caret.summaries import HeldOut, SummaryScorer
from rparity.rng import RNG
from rparity.user_code import blaming, gathering_warnings
from rparity.validation.engine import run
from rparity.validation.fit_arguments import candidate_label
from rparity.validation.metrics import Metric


@dataclass(frozen=True, eq=False)
class FinalFit(CloudPickled):
    """One setting, fitted to rows that it pre-processed itself."""

    method: Method
    setting: Setting
    pre_processing: PreProcessing
    fitted: Any

    def predict(self, columns: Columns, decide: bool = False) -> FloatArray:
        if not len(columns.x):
            classes = len(columns.classes or ())
            return np.zeros((0, classes) if classes > 2 else 0)
        return self.method.predict(self.fitted, self.pre_processing(columns), decide)


@dataclass(frozen=True, eq=False)
class GridScores:
    """Every setting's scores on the splits, and the position of the one that was chosen."""

    splits: Splits
    held_out: Sequence[HeldOut]
    #: Settings x metrics. Pooled leave-one-out has no standard deviations.
    means: FloatArray
    sds: FloatArray | None
    best: int


@dataclass(frozen=True, eq=False)
class TrainSetup(CloudPickled):
    """The arguments of `train`, apart from the rows."""

    method: Method
    steps: tuple[str, ...]
    #: The user's grid, or the length of the method's own.
    grid: Sequence[Setting] | int
    control: TrainControl
    metrics: Sequence[Metric]
    #: The position in `metrics` of the one that decides.
    deciding: int
    maximize: bool
    #: For an estimator that draws at random.
    seed: int = 0

    def settings(self, columns: Columns) -> Sequence[Setting]:
        if not isinstance(self.grid, int):
            return self.grid
        return self.method.default_grid(PreProcessing.of(columns.x, self.steps)(columns), self.grid)

    def fit(self, columns: Columns, setting: Setting) -> FinalFit:
        pre_processing = PreProcessing.of(columns.x, self.steps)
        fitted = self.method.fit(pre_processing(columns), setting, self.seed)
        if self.control.class_probs and not self.method.gives_means(fitted):
            raise InputError(f"{self.method.label} gives no probabilities. Leave out class_probs.")
        return FinalFit(self.method, setting, pre_processing, fitted)

    def search(
        self,
        columns: Columns,
        grid: Sequence[Setting],
        pieces: Sequence[Splits],
        n_jobs: int | None,
        only: FinalFit | None = None,
    ) -> GridScores:
        """Score the grid and choose. `only` is the fit to all rows of a grid with one setting."""
        control, pools = self.control, self.control._pools_rows
        quicker = self.method.shortcuts(columns, grid, self.steps, only and only.fitted)
        refits = (Refitted(self, columns, setting) for setting in grid)
        models = list(map(MissingOnFailure, quicker or refits))
        cutoff = self.method.cutoff if columns.classes else None
        keeps = pools or control.save_predictions != "none"
        scorer = SummaryScorer(() if pools else self.metrics, cutoff, keeps)
        total = sum(map(len, pieces))
        outcome = run(
            models,
            pieces,
            total,
            Wanted.HELD_OUT,
            scorer,
            n_jobs=n_jobs,
            one_row_each=control.one_row_each,
        )
        held_out, sds = list(map(HeldOut.join, outcome.scores)), None
        causes = [text.removeprefix(FAILED) for text in outcome.warnings if text.startswith(FAILED)]
        if causes and all(each.failed.all() for each in held_out):
            raise FitError(f"The fit failed on every split. {causes[0]}.")
        outcome.announce(models)
        if pools:
            y = columns.y[outcome.splits.test_rows]
            means = np.array([summaries.pooled_scores(self.metrics, y, each) for each in held_out])
        else:
            means, sds = summaries.means_and_sds(np.array([each.scores for each in held_out]))
        best = self._choice(grid, means, sds, total)
        return GridScores(outcome.splits, held_out, means, sds, best)

    def _choice(
        self, grid: Sequence[Setting], means: FloatArray, sds: FloatArray | None, splits: int
    ) -> int:
        order = self.method.simplest_first(grid)
        badness = means[order, self.deciding] * (-1 if self.maximize else 1)
        if np.isnan(badness).all():
            raise FitError(
                f"{self.metrics[self.deciding].name} is undefined on every split, so nothing can "
                "be chosen. Hold out more rows in each, or use another metric."
            )
        errors = (means * np.nan if sds is None else sds)[order, self.deciding] / np.sqrt(splits)
        return order[summaries.chosen_position(self.control.selection_function, badness, errors)]


class Refitted(Model):
    """One setting, with its pre-processing, fitted afresh to each training set."""

    def __init__(self, setup: TrainSetup, columns: Columns, setting: Setting) -> None:
        super().__init__(columns.y, classes=columns.classes)
        self.setup, self.columns, self.setting = setup, columns, setting

    def learn(self, rows: IntArray) -> tuple[FinalFit, Columns]:
        """The fit to these rows, and all rows as it takes them."""
        return self.setup.fit(self.columns[rows], self.setting), self.columns

    def predict_split(self, split: Splits, wanted: Wanted) -> SplitPredictions:
        if wanted is Wanted.COEFFICIENTS:
            raise InputTypeError("Resample the coefficients of final_model, not of train's result.")
        place, test = f"train on {split.name(0)}", split.test_rows

        def answer(decide: bool) -> SplitPredictions:
            with blaming(place):
                if wanted is Wanted.HELD_OUT:
                    return SplitPredictions(final.predict(columns[test], decide))
                everywhere = final.predict(columns, decide)
            return SplitPredictions(everywhere[test], everywhere[None])

        with gathering_warnings() as warned:
            with blaming(place):
                final, columns = self.learn(split.train(0))
            predictions = answer(decide=False)
        return replace(
            predictions,
            warnings=warned,
            decide=cache(partial(answer, decide=True)) if self.classes else None,
            chosen=None if self.choices is None else [tuple(self.chosen_by(final))],
        )


class TrainProcedure(Refitted):
    """All of `train` as a model: each training set gets its own terms, grid, folds and choice."""

    def __init__(
        self, setup: TrainSetup, frame: ModelFrame, columns: Columns, final: FinalFit
    ) -> None:
        super().__init__(setup, columns, final.setting)
        self.frame, self.final = frame, final
        self.rows, self.n_dropped, self.weights = frame.rows, frame.n_dropped, frame.weights
        self.family = final.fitted._model.family
        self.gives = "mean" if setup.method.gives_means(final.fitted) else "class"
        if setup.method.selects_columns:
            self.choices = columns.names
        elif len(grid := setup.settings(columns)) > 1:
            self.choices = tuple(dict.fromkeys(map(setting_label, grid)))

    @cached_property
    def fitted(self) -> FloatArray:
        return self.final.predict(self.columns)

    @cached_property
    def decided(self) -> FloatArray:
        return self.final.predict(self.columns, decide=self.classes is not None)

    def chosen_by(self, fitted: FinalFit) -> Sequence[str]:
        if not fitted.method.selects_columns:
            return [setting_label(fitted.setting)]
        return [
            name for name in fitted.method.kept_columns(fitted.fitted) if name in self.columns.names
        ]

    def learn(self, rows: IntArray) -> tuple[FinalFit, Columns]:
        columns = Columns.of(self.frame.learned_from(rows), self.columns.response)
        training, setup = columns[rows], self.setup
        grid, best = setup.settings(training), 0
        if len(grid) > 1:
            control = setup.control.within(rows, self.n)
            if len(np.unique(self.rows[rows])) < len(rows):
                # A bootstrap's copies of a row must not train for each other.
                control = control._coded(self.rows[rows], control.strata)
            pieces = control._named_splits(len(rows), RNG(fingerprint(rows, setup.seed)))
            inner = replace(setup, control=replace(control, save_predictions="none"))
            best = inner.search(training, grid, pieces, n_jobs=1).best
        return setup.fit(training, grid[best]), columns


def setting_label(setting: Setting) -> str:
    return ", ".join(f"{name} = {candidate_label(value)}" for name, value in setting.items())
