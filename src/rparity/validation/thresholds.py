"""A score as a family of classifiers, one for each threshold."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray, as_floats
from rparity.data.frames import Factor, as_column
from rparity.display import Printable, aligned, number, rows_used
from rparity.errors import InputError
from rparity.keywords import checks_keywords
from rparity.typing import Vector
from rparity.validation.losses import checked_cost
from rparity.validation.metric_formulas import area_under_roc, classes_by_score

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdCurve(Printable):
    """What `threshold_curve` returns."""

    #: The area under the ROC curve; tied scores count a half, as in pROC.
    auc: float
    #: The lowest threshold with the least error, and that error.
    best: float
    best_error: float
    #: The lowest threshold with the greatest sensitivity plus specificity: pROC's "best".
    youden: float
    #: The mean of the error over the thresholds given; else over all thresholds from 0 to 1, or
    #: over the range of the scores if they are not probabilities.
    mean_error: float
    #: The rows used, and those left out for a missing response or score.
    n: int
    n_dropped: int
    _table: dict[str, FloatArray]
    _roc: dict[str, FloatArray]
    _range: tuple[float, float]
    _on_grid: bool

    @property
    def table(self) -> pd.DataFrame:
        """A row a threshold: `error`; `omission` and `commission`, as shares of all rows;
        `sensitivity` and `specificity`, as shares of each class."""
        return pd.DataFrame(self._table, copy=True)

    @property
    def roc(self) -> pd.DataFrame:
        """The whole ROC curve: `threshold`, `sensitivity` and `specificity`."""
        return pd.DataFrame(self._roc, copy=True)

    def plot(self, ax: Axes | None = None) -> Axes:
        """The error, omission and commission against the threshold."""
        from rparity.plots.validation import threshold_plot

        curves = {name: self._table[name] for name in ("error", "omission", "commission")}
        thresholds = self._table["threshold"]
        best = (self.best, self.best_error)
        return threshold_plot(thresholds, curves, best, self._range, steps=not self._on_grid, ax=ax)

    def plot_roc(self, ax: Axes | None = None) -> Axes:
        """The ROC curve, with the best threshold marked."""
        from rparity.plots.validation import roc_plot

        best = self._table["error"].argmin()
        point = (1 - self._table["specificity"][best], self._table["sensitivity"][best])
        false_rate, true_rate = 1 - self._roc["specificity"], self._roc["sensitivity"]
        return roc_plot(false_rate, true_rate, self.auc, point, self.best, ax=ax)

    def __str__(self) -> str:
        names = ("auc", "best", "best_error", "youden", "mean_error")
        cells = aligned([name, number(getattr(self, name))] for name in names)
        return f"threshold_curve: {rows_used(self.n, self.n_dropped)}\n{cells}"


@checks_keywords
def threshold_curve(
    y: Vector,
    score: Vector,
    *,
    omission: float = 1.0,
    commission: float = 1.0,
    thresholds: Vector | None = None,
    importance: Vector | None = None,
) -> ThresholdCurve:
    """The error of predicting class 1 wherever `score` is above a threshold, for each threshold.

    Parameters
    ----------
    y
        Two classes: 0 and 1, logical, or a factor or text whose second level is class 1.
    score
        Higher for class 1; best taken from held-out predictions.
    omission, commission
        The cost of a missed 1, and of a false 1.
    thresholds
        By default pROC's: -inf, the midpoints between distinct scores, and inf.
    importance
        A weight for each row.

    Returns
    -------
    ThresholdCurve
        The `auc`, the `best` and the `youden` threshold, and each one's error as `table`.

    See Also
    --------
    assess : Gives held-out predictions to use as scores.

    Examples
    --------
    >>> import rparity as rp
    >>> curve = rp.threshold_curve([0, 0, 1, 1], [0.125, 0.5, 0.25, 0.75], omission=2)
    >>> curve.auc, curve.best, curve.best_error
    (0.75, 0.1875, 0.25)
    """
    costs = checked_cost("omission", omission), checked_cost("commission", commission)
    truth, scores = _as_zero_one(y), as_floats("score", score)
    weights = np.ones(len(truth)) if importance is None else as_floats("importance", importance)
    if scores.shape == (len(truth), 1):
        scores = scores[:, 0]
    for name, values in (("score", scores), ("importance", weights)):
        if values.shape != truth.shape:
            raise InputError(f"y has {len(truth)} values, but {name} has shape {values.shape}.")
    if np.isinf(scores).any() or not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("score must not be infinite, and importance must be finite and 0 or more.")
    used = ~np.isnan(truth + scores)
    distinct, ones, zeros = classes_by_score(truth[used], scores[used], weights[used])
    if not (ones.any() and zeros.any()):
        raise InputError("y must have rows of both classes with a score.")

    # Entry j is for a threshold with j distinct scores at or below it.
    missed, rejected = (np.concatenate([[0], counts.cumsum()]) for counts in (ones, zeros))
    total, false = missed[-1] + rejected[-1], rejected[-1] - rejected
    table = {
        "threshold": np.concatenate([[-np.inf], distinct[:-1] / 2 + distinct[1:] / 2, [np.inf]]),
        "error": (costs[0] * missed + costs[1] * false) / total,
        "omission": missed / total,
        "commission": false / total,
        "sensitivity": 1 - missed / missed[-1],
        "specificity": rejected / rejected[-1],
    }
    roc = {name: table[name] for name in ("threshold", "sensitivity", "specificity")}
    # Sensitivity plus specificity, over a common denominator so that ties are exact.
    youden = float(roc["threshold"][(rejected * missed[-1] - missed * rejected[-1]).argmax()])
    low, high = float(distinct[0]), float(distinct[-1])
    span = (0.0, 1.0) if 0 <= low <= high <= 1 else (low - (low == high), high + (low == high))
    if thresholds is None:
        widths = np.diff(distinct, prepend=span[0], append=span[1])
        mean_error = float(np.average(table["error"], weights=widths))
    else:
        grid = np.sort(as_floats("thresholds", thresholds).reshape(-1))
        if not len(grid) or np.isnan(grid).any():
            raise InputError("thresholds must list at least one number, and no missing value.")
        at = np.searchsorted(distinct, grid, side="right")
        table = {name: values[at] for name, values in table.items()} | {"threshold": grid}
        mean_error = float(table["error"].mean())
    best, n = table["error"].argmin(), int(used.sum())
    return ThresholdCurve(
        area_under_roc(ones, zeros),
        float(table["threshold"][best]),
        float(table["error"][best]),
        youden,
        mean_error,
        n,
        len(used) - n,
        table,
        roc,
        span,
        thresholds is not None,
    )


def _as_zero_one(y: Any) -> FloatArray:
    column = as_column(y, "y")
    if isinstance(column, Factor):
        factor = column.drop_unused()
        if len(factor.levels) > 2:
            raise InputError(f"y must have two classes; it has {len(factor.levels)}.")
        return np.where(factor.codes < 0, np.nan, factor.codes)
    values = np.asarray(column, dtype=float)
    values = values[:, 0] if values.shape[1:] == (1,) else values
    classes = np.unique(values[~np.isnan(values)])
    if values.ndim != 1 or len(classes) > 2:
        raise InputError(
            f"y must be a vector of two classes; it has {len(classes)} distinct values."
        )
    return np.where(np.isnan(values), np.nan, values > classes.min(initial=np.inf))
