"""Metrics: one value for a set of rows, and which way is better.

`metrics=` of `assess`, `metric=` of `tune` and `compare`, and `cost=` of `cv_glm` accept these or
their names. For two classes a prediction is the probability of the second, which is the event. A
metric is NaN where the rows cannot give it, as for an AUC of one class.

>>> import rparity as rp
>>> rp.metrics.auc([0, 0, 1, 1], [0.1, 0.5, 0.3, 0.8])
0.75
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from rparity.arrays import FloatArray, as_floats
from rparity.data.frames import Factor, as_column
from rparity.errors import InputError, InputTypeError, one_of, real_number
from rparity.portable import Portable
from rparity.typing import Vector
from rparity.validation import metric_formulas as formulas

if TYPE_CHECKING:
    from rparity.models.contract import Model

__all__ = [
    "Metric",
    "accuracy",
    "auc",
    "calibration_in_the_large",
    "calibration_intercept",
    "calibration_slope",
    "custom",
    "kappa",
    "mae",
    "r_squared",
    "rmse",
    "sensitivity",
    "specificity",
]


@dataclass(frozen=True)
class Metric:
    """A metric. Call it as `metric(y, yhat)` for its value."""

    name: str
    #: Takes the response, the predictions and weights or None, without checks.
    of_rows: Callable[[FloatArray, FloatArray, FloatArray | None], float]
    #: "lower", "higher", or the ideal value; None if a user's function did not say.
    better: Literal["lower", "higher"] | float | None
    #: What it needs of a prediction: the "mean", its "rank", the "class" chosen, or "any".
    reads: Literal["mean", "rank", "class", "any"] = "any"
    #: Whether it is defined for two classes only.
    needs_two_classes: bool = False
    #: Its form for a probability, where that is another one.
    of_probabilities: Callable[[FloatArray, FloatArray, FloatArray | None], float] | None = None

    def __call__(self, y: Vector, yhat: Vector) -> float:
        column, predicted = as_column(y, "y"), as_floats("yhat", yhat)
        if isinstance(column, Factor):
            self._check_classes(column.levels, predicted)
            column = np.where(column.codes < 0, np.nan, column.codes)
        observed = np.asarray(column, dtype=float)
        if predicted.shape == (len(observed), 1):
            predicted = predicted[:, 0]
        most_axes = 2 if self.reads in ("class", "any") and not self.needs_two_classes else 1
        if observed.shape != predicted.shape[:1] or predicted.ndim > most_axes:
            raise InputError(f"y has shape {observed.shape}, but yhat has {predicted.shape}.")
        if not len(observed) or np.isnan(observed).any() or np.isnan(predicted).any():
            raise InputError("y and yhat must have values, and none missing. Drop such rows first.")
        n_classes = 2 if predicted.ndim == 1 else predicted.shape[1]
        are_classes = bool(np.isin(observed, np.arange(n_classes)).all())
        are_probabilities = are_classes and 0 <= predicted.min() <= predicted.max() <= 1
        if not {"class": are_probabilities, "rank": are_classes}.get(self.reads, True):
            raise InputError(
                f"{self.name} takes classes (a factor, or coded from 0) and their probabilities, "
                "as from predict(type='response'). More than two classes need a column each."
            )
        of_rows = (self.of_probabilities if are_probabilities else None) or self.of_rows
        with np.errstate(all="ignore"):
            return float(of_rows(observed, predicted, None))

    def _check_classes(self, levels: Sequence[str], predicted: FloatArray) -> None:
        """Classes are scored by their codes, which mean nothing unless all levels are there."""
        columns = predicted.shape[1] if predicted.ndim == 2 else 1
        if len(levels) != max(columns, 2) and self.reads != "any":
            raise InputError(
                f"y has the classes {list(levels[:10])}, but {self.name} reads yhat as the "
                f"probabilities of {max(columns, 2)}. Give y as a categorical with just the "
                "model's classes."
            )

    def suited_to(self, model: Model) -> Metric:
        """The form of this metric for a model's response, or an error if there is none."""
        count = len(model.classes or ())
        if not count and ((model.y == 0) | (model.y == 1)).all():
            count = 2
        need = None
        if self.needs_two_classes and count != 2:
            need = "a response with two classes"
        elif self.reads == "class" and not count:
            need = "a response with classes"
        elif self.reads == "mean" and count > 2:
            need = "a response that is a number or has two classes"
        elif self.reads in ("mean", "rank") and model.gives not in ("mean", self.reads):
            need = "probabilities, and this classifier has no predict_proba"
        if need:
            raise InputError(f"The metric {self.name} needs {need}. Use another metric.")
        # A linear fit to 0s and 1s has classes, but its predictions need not have a logit.
        family = model.family
        is_probability = model.classes if family is None else family.distribution == "binomial"
        if self.of_probabilities and is_probability:
            return replace(self, of_rows=self.of_probabilities)
        return self

    def scores_decisions_of(self, model: Model) -> bool:
        """Whether it scores the classes that a model chooses, not its predictions."""
        return self.reads == "class" or (self.reads == "any" and model.gives != "mean")

    def badness(self, value: float) -> float:
        """A number that is lower for a better value."""
        if isinstance(self.better, float):
            return abs(value - self.better)
        return -value if self.better == "higher" else value


#: A metric, its name, or a function of `(y, yhat)` that gives one number.
MetricLike: TypeAlias = Metric | str | Callable[[Any, Any], float]
#: One metric or several, which a dict names.
Metrics: TypeAlias = MetricLike | Sequence[MetricLike] | Mapping[str, MetricLike]


def _calibration(name: str, ideal: float, part: formulas.CalibrationPart) -> Metric:
    linear, logistic = (
        partial(line, part=part) for line in (formulas.calibration_line, formulas.logistic_line)
    )
    return Metric(name, linear, ideal, "mean", of_probabilities=logistic)


#: The root of the mean squared error.
rmse = Metric("rmse", formulas.rmse, "lower", "mean")
#: The mean absolute error.
mae = Metric("mae", formulas.mae, "lower", "mean")
#: 1 - SSE / SST, with SST about the mean of the rows that are scored. It can be negative.
r_squared = Metric("r_squared", formulas.r_squared, "higher", "mean")
#: The share of rows whose class is right.
accuracy = Metric("accuracy", formulas.accuracy, "higher", "class")
#: Cohen's kappa: the accuracy beyond chance, as a share of the most there could be.
kappa = Metric("kappa", formulas.kappa, "higher", "class")
#: The share of events that are predicted as events.
sensitivity = Metric("sensitivity", partial(formulas.recall, of=1), "higher", "class", True)
#: The share of the other rows that are not.
specificity = Metric("specificity", partial(formulas.recall, of=0), "higher", "class", True)
#: The area under the ROC curve. Tied scores count a half.
auc = Metric("auc", formulas.auc, "higher", "rank", True)
#: The intercept of the regression of y on yhat; for probabilities, of the logistic one on logits.
calibration_intercept = _calibration("calibration_intercept", 0.0, "intercept")
#: The slope of that regression. Below 1, the predictions are too extreme.
calibration_slope = _calibration("calibration_slope", 1.0, "slope")
#: The intercept of that regression with its slope held at 1.
calibration_in_the_large = _calibration("calibration_in_the_large", 0.0, "shift")

BY_NAME = {name: each for name in __all__ if isinstance(each := globals().get(name), Metric)}
#: The spellings of caret, yardstick and scikit-learn.
_SYNONYMS = {
    **dict.fromkeys(("rsquared", "rsq", "r2"), "r_squared"),
    **dict.fromkeys(("roc", "roc_auc"), "auc"),
    **{"sens": "sensitivity", "spec": "specificity"},
}


def custom(
    function: Callable[[Any, Any], float],
    *,
    better: Literal["lower", "higher"] | float,
    name: str | None = None,
) -> Metric:
    """A metric of your own, with the direction that `tune` and `compare` need.

    Parameters
    ----------
    function
        `function(y, yhat)` returns one number, or NaN if these rows cannot give one. Under
        `importance=` it also gets the rows' weights, as `sample_weight`.
    better
        "lower", "higher", or the ideal value.
    name
        For tables; by default the function's.

    Returns
    -------
    Metric

    See Also
    --------
    rparity.tune : Chooses by a metric.

    Examples
    --------
    >>> import rparity as rp
    >>> worst = rp.metrics.custom(lambda y, yhat: max(abs(y - yhat)), better="lower")
    >>> worst([1, 2], [1, 5])
    3.0
    """
    if not callable(function):
        raise InputTypeError(f"function must be a function of (y, yhat); got {function!r}.")
    if isinstance(better, str):
        one_of("better", better, ("lower", "higher"))
    else:
        better = real_number("better", better)
    metric = of_function(Portable(function))
    return replace(metric, name=name or metric.name, better=better)


def of_function(function: Portable) -> Metric:
    return Metric(function.name, partial(_call_own, function), None)


def _call_own(
    function: Portable, y: FloatArray, yhat: FloatArray, weights: FloatArray | None
) -> float:
    keywords = {} if weights is None else {"sample_weight": weights.copy()}
    # Copies, since a function ported from R may change its arguments.
    value = function(y.copy(), yhat.copy(), **keywords)
    if isinstance(value, float):
        return value
    values = as_floats(f"What {function.name} returns", value)
    if values.size != 1 or value is None:
        got = "None" if value is None else f"{values.size} values"
        raise InputError(
            f"A metric or cost must return one number, such as a mean; it returned {got}."
        )
    return float(values.item())


def built_in(name: str) -> Metric | None:
    """The metric of this name, in any letter case."""
    return BY_NAME.get(_SYNONYMS.get(name.lower(), name.lower()))


def as_metric(metric: Any, argument: str = "metric") -> Metric:
    """A metric from its name, from itself, or from a function of `(y, yhat)`."""
    if isinstance(metric, Metric):
        return metric
    if isinstance(metric, str):
        return replace(built_in(metric) or BY_NAME[one_of(argument, metric, BY_NAME)], name=metric)
    if not callable(metric):
        raise InputTypeError(f"{argument} must be a name, a metric or a function; got {metric!r}.")
    return of_function(Portable(metric))
