"""The result of `train`: its tables under caret's names, its predictions and its printout."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rparity.arrays import FloatArray, IntArray
from rparity.data.frames import as_pandas
from rparity.display import Printable
from rparity.errors import InputError, one_of
from rparity.formula import ModelFrame
from rparity.formula.syntax import names_in
from rparity.inference.tables import formatted
from rparity.keywords import checks_keywords
from rparity.models.contract import Model
from rparity.models.fits import Assessable
from rparity.r_packages.caret.arguments import X_AND_Y, predictor_frame
from rparity.r_packages.caret.columns import Columns
from rparity.r_packages.caret.methods import NO_SETTING, GlmnetMethod, Setting, StepwiseMethod
from rparity.r_packages.caret.procedure import FinalFit, GridScores, TrainProcedure, TrainSetup
from rparity.typing import Data

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from rparity.r_packages.caret.control import TrainControl


@dataclass(frozen=True, eq=False, repr=False)
class Trained(Printable, Assessable):
    """What `train` returns. `assess` takes it, and repeats the whole of `train` on each split."""

    _setup: TrainSetup
    _frame: ModelFrame
    _columns: Columns
    _labels: pd.CategoricalDtype | None
    _grid: Sequence[Setting]
    _final: FinalFit
    _scores: GridScores | None = None
    #: The sizes of the first training sets.
    _sizes: Sequence[int] = ()
    _control: TrainControl | None = None

    @property
    def metric(self) -> str:
        """The name of the score that chose."""
        return self._names[self._setup.deciding]

    @property
    def best_tune(self) -> dict[str, Any]:
        """The setting that was chosen."""
        return dict(self._final.setting)

    @property
    def final_model(self) -> Any:
        """That setting, fitted to all rows of the model matrix after `pre_process`.

        A result of `lm`, `glm` or `learner`; for "glmnet", the path held at the chosen lambda.
        """
        fitted = self._final.fitted
        return fitted.best_fit if isinstance(self._setup.method, StepwiseMethod) else fitted

    @property
    def pre_process(self) -> pd.DataFrame | None:
        """The columns that were kept, with what rescaled them: `mean`, `std`, `min` or `range`."""
        return self._final.pre_processing.table(self._columns.names)

    @property
    def results(self) -> pd.DataFrame:
        """Each setting with its mean scores and, unless they are pooled, their SDs over splits."""
        if (scores := self._scores) is None:
            return pd.DataFrame(columns=[*self._names, *self._grid[0]])
        columns = dict(zip(self._names, scores.means.T, strict=True))
        if scores.sds is not None:
            columns |= {f"{k}SD": v for k, v in zip(self._names, scores.sds.T, strict=True)}
        return self._settings.assign(**columns)

    @property
    def resample(self) -> pd.DataFrame | None:
        """The scores on each split, of the settings that `return_resamp` keeps; None if pooled."""
        scores, kept = self._scores, self._setup.control.return_resamp
        if scores is None or scores.sds is None or kept == "none":
            return None
        which, splits = self._kept(scores, kept), scores.splits
        values = np.concatenate([scores.held_out[i].scores for i in which])
        table = pd.DataFrame(values, columns=self._names)
        if kept == "all":
            table = self._with_settings(table, which)
        return table.assign(Resample=np.tile(splits.labels, len(which)))

    @property
    def pred(self) -> pd.DataFrame | None:
        """The held-out predictions that `save_predictions` keeps. `rowIndex` counts from 0."""
        scores, control = self._scores, self._setup.control
        if scores is None or (control.save_predictions == "none" and not control._pools_rows):
            return None
        which, splits = self._kept(scores, control.save_predictions), scores.splits
        rows, held_out = np.tile(splits.test_rows, len(which)), [scores.held_out[i] for i in which]
        decided = np.concatenate([each.decided for each in held_out])
        y, weights = self._columns.y[rows], self._columns.weights
        table = pd.DataFrame({"pred": self._as_response(decided), "obs": self._as_response(y)})
        if weights is not None:
            table["weights"] = weights[rows]
        if control.class_probs and self._labels is not None:
            shares = self._as_probabilities(np.concatenate([each.predictions for each in held_out]))
            table = pd.concat([table, shares], axis=1)
        table = self._with_settings(table.assign(rowIndex=self._frame.rows[rows]), which)
        if control._pools_rows:
            return table
        return table.assign(Resample=np.tile(splits.labels[splits.split_of_entry], len(which)))

    @checks_keywords
    def predict(
        self, newdata: Data | ArrayLike | None = None, type: Literal["raw", "prob"] = "raw"
    ) -> FloatArray | pd.Categorical | pd.DataFrame:
        """Predict with the final model, as caret's `predict` does.

        Parameters
        ----------
        newdata
            A frame with the formula's variables, or after `train(x, y)` rows like those of `x`. By
            default the rows used.
        type
            "raw" for numbers or classes, or "prob" for the probability of each class.

        Returns
        -------
        numpy.ndarray, pandas.Categorical or pandas.DataFrame
            One row for each of `newdata`, which is missing where a predictor is. Probabilities
            keep the index of a pandas frame.
        """
        columns, as_shares = self._columns, one_of("type", type, ("raw", "prob")) == "prob"
        if as_shares and not (
            columns.classes and self._setup.method.gives_means(self._final.fitted)
        ):
            raise InputError('type="prob" needs classes, and a model that gives probabilities.')
        x = columns.x
        if newdata is not None:
            new: Any = newdata
            if self._frame.formula == X_AND_Y:
                new = predictor_frame(newdata, "newdata")
                if as_pandas(newdata) is None and new.shape[1] != self._n_predictors:
                    raise InputError(
                        f"newdata has {new.shape[1]} columns, but x had {self._n_predictors}."
                    )
            x = self._frame.new_matrix(new)[0][:, int(self._frame.intercept) :]
        complete, decide = ~np.isnan(x).any(axis=1), self._labels is not None and not as_shares
        known = self._final.predict(replace(columns, x=x[complete]), decide)
        values = np.full((len(x), *known.shape[1:]), np.nan)
        values[complete] = known
        if not as_shares:
            return self._as_response(values)
        shares = self._as_probabilities(values)
        return shares.set_axis(newdata.index) if isinstance(newdata, pd.DataFrame) else shares

    @checks_keywords
    def plot(self, metric: str | None = None, ax: Axes | None = None) -> Axes:
        """Draw a score against the setting with the most values, with a line for each of the rest.

        Returns
        -------
        matplotlib.axes.Axes
        """
        from rparity.plots.caret import tuning_profile

        if self._scores is None or len(self._grid) < 2:
            raise InputError("There is one setting, and so no curve to draw. See resample.")
        name = one_of("metric", metric or self.metric, self._names)
        values = self._scores.means[:, self._names.index(name)]
        label = f"{name}: {self._setup.control._title()}"
        return tuning_profile(self._settings, values, self._scores.best, label, ax)

    @cached_property
    def _model(self) -> Model:
        setup, frame, columns = self._setup, self._frame, self._columns
        is_fixed = len(self._grid) == 1 and not isinstance(setup.method, GlmnetMethod)
        quicker = None
        if is_fixed and not frame.learns_from_rows:
            quicker = setup.method.shortcuts(columns, self._grid, setup.steps, self._final.fitted)
        if not quicker:
            return TrainProcedure(setup, frame, columns, self._final)
        model = copy.copy(quicker[0])
        model.rows, model.n_dropped, model.classes = frame.rows, frame.n_dropped, columns.classes
        return model

    @property
    def _n_predictors(self) -> int:
        """As caret counts them: the variables that the formula names, less one for the response."""
        nodes = self._frame.terms.variables.values()
        return len({name for node in nodes for name in names_in(node)}) - 1

    @property
    def _names(self) -> list[str]:
        return [each.name for each in self._setup.metrics]

    @property
    def _settings(self) -> pd.DataFrame:
        columns = {name: [setting[name] for setting in self._grid] for name in self._grid[0]}
        # pandas would turn None into NaN, and the whole numbers beside it into floats.
        has_none = {name: any(v is None for v in values) for name, values in columns.items()}
        return pd.DataFrame(
            {k: pd.Series(v, dtype=object if has_none[k] else None) for k, v in columns.items()}
        )

    def _kept(self, scores: GridScores, kept: str) -> IntArray:
        return np.array([scores.best]) if kept == "final" else np.arange(len(self._grid))

    def _with_settings(self, table: pd.DataFrame, which: IntArray) -> pd.DataFrame:
        settings = self._settings.iloc[which.repeat(len(table) // len(which))]
        return pd.concat([table, settings.reset_index(drop=True)], axis=1)

    def _as_response(self, values: FloatArray) -> FloatArray | pd.Categorical:
        if self._labels is None:
            return values
        codes = values if values.ndim == 1 else values @ np.arange(values.shape[1])
        return pd.Categorical.from_codes(
            np.nan_to_num(codes, nan=-1).astype(int), dtype=self._labels
        )

    def _as_probabilities(self, values: FloatArray) -> pd.DataFrame:
        shares = np.column_stack([1 - values, values]) if values.ndim == 1 else values
        return pd.DataFrame(shares, columns=list(self._columns.classes or ()))

    def __str__(self) -> str:
        label, steps = self._setup.method.label, str(self._final.pre_processing)
        lines = [label, "", *self._size_lines(), "", steps]
        if self._scores is None or self._control is None:
            return "\n".join([*lines, "Resampling: None"])
        count = len(self._scores.splits)
        sizes = ", ".join([*map(str, self._sizes), *["..."] * (count > 5)])
        lines += [
            f"Resampling: {self._control._described(count)}",
            f"Summary of sample sizes: {sizes}",
        ]
        return "\n".join([*lines, *self._result_lines()]).rstrip()

    def _size_lines(self) -> list[str]:
        frame, classes = self._frame, self._columns.classes
        counts = [str(count) for count in (frame.n, self._n_predictors, len(classes or ()))]
        rows, predictors, levels = (count.rjust(max(map(len, counts))) for count in counts)
        missing = f" ({frame.n_missing} with missing values left out)" if frame.n_missing else ""
        # caret compares the padded count as text, so that it mostly prints the singular.
        lines = [f"{rows} samples{missing}", f"{predictors} predictor" + "s" * (predictors > "1")]
        if classes:
            lines.append(f"{levels} classes: " + ", ".join(f"'{name}'" for name in classes))
        return lines

    def _result_lines(self) -> list[str]:
        settings, results = self._settings, self.results
        cells = {str(name): _cells(results[name].tolist()) for name in (*settings, *self._names)}
        constant = [str(name) for name in settings if len(set(map(str, settings[name]))) == 1]
        shown = [[name, *column] for name, column in cells.items() if name not in constant]
        padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in shown]
        is_tuned = len(settings) > 1
        lines = ["Resampling results" + " across tuning parameters" * is_tuned + ":", ""]
        lines += [*("  ".join(["", *row]).rstrip() for row in zip(*padded, strict=True)), ""]
        best = {name: _cells([value])[0] for name, value in self.best_tune.items()}
        for name in constant if best != NO_SETTING else ():
            lines.append(f"Tuning parameter '{name}' was held constant at a value of {best[name]}")
        if is_tuned:
            extreme = f"the {'largest' if self._setup.maximize else 'smallest'} value"
            rules = {"best": extreme, "oneSE": "the one SE rule", "tolerance": "a tolerance rule"}
            rule = rules[self._setup.control.selection_function]
            *others, last = (f"{name} = {value}" for name, value in best.items())
            values = f"were {', '.join(others)} and {last}" if others else f"was {last}"
            lines.append(f"{self.metric} was used to select the optimal model using {rule}.")
            lines.append(f"The final value{'s' * bool(others)} used for the model {values}.")
        return lines


def _cells(values: list[Any]) -> list[str]:
    """A column as R formats it."""
    if all(isinstance(value, bool) for value in values):
        cells = [str(value).upper() for value in values]
    elif all(isinstance(value, int | float) for value in values):
        cells = formatted(values, missing="NaN")
    else:
        return list(map(str, values))
    return [cell.rjust(max(map(len, cells))) for cell in cells]
