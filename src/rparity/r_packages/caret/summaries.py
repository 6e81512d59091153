"""caret's measures of performance, and its rules for choosing among settings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rparity.arrays import FloatArray
from rparity.data.factors import Factor
from rparity.data.splits import Splits
from rparity.errors import InputError
from rparity.keywords import checks_keywords
from rparity.models.contract import Model, SplitPredictions
from rparity.r_packages.caret.confusion import confusion_matrix
from rparity.r_packages.caret.failures import lacks_prediction
from rparity.r_packages.strata import stratifying_column
from rparity.typing import Vector
from rparity.validation import metric_formulas as formulas
from rparity.validation import metrics
from rparity.validation.metrics import Metric
from rparity.validation.scoring import MetricScorer

#: For `train_control`: RMSE, Rsquared and MAE for a number; Accuracy and Kappa for classes.
default_summary = "defaultSummary"
#: For `train_control`: ROC, Sens and Spec, with the first class as the event.
two_class_summary = "twoClassSummary"
SUMMARIES = (default_summary, two_class_summary)
RULES = ("best", "oneSE", "tolerance")

#: Predictions this close, relative to their size, are equal but for the rounding of a batched fit.
_TIED = 1e-11
#: The default of caret's `tolerance`, in percent of the best score.
_TOLERANCE = 1.5


def _squared_correlation(y: FloatArray, yhat: FloatArray, weights: FloatArray | None) -> float:
    if y.min() == y.max() or np.ptp(yhat) <= _TIED * abs(yhat[0]):
        return np.nan
    y, yhat = y - y.mean(), yhat - yhat.mean()
    return float((y @ yhat) ** 2 / ((y @ y) * (yhat @ yhat)))


def _roc(y: FloatArray, yhat: FloatArray, weights: FloatArray | None) -> float:
    """caret ranks by the first class's probability, in which those under 1e-16 of the other tie."""
    order = np.argsort(yhat)
    first = 1 - yhat[order]
    is_new = first[:-1] - first[1:] > _TIED * np.minimum(first, 1 - first)[1:]
    rank = np.concatenate([[0], is_new.cumsum()])
    ones = np.asarray(np.bincount(rank, y[order]), float)
    return formulas.area_under_roc(ones, np.bincount(rank) - ones)


_OF_NUMBERS = (
    replace(metrics.rmse, name="RMSE"),
    Metric("Rsquared", _squared_correlation, "higher", "mean"),
    replace(metrics.mae, name="MAE"),
)
_OF_CLASSES = (replace(metrics.accuracy, name="Accuracy"), replace(metrics.kappa, name="Kappa"))
_OF_TWO_CLASSES = (
    Metric("ROC", _roc, "higher", "rank", True),
    replace(metrics.specificity, name="Sens"),  # rparity's own event is the second class
    replace(metrics.sensitivity, name="Spec"),
)


def metrics_of(summary: str, response: FloatArray | Factor) -> tuple[Metric, ...]:
    if summary == default_summary:
        return _OF_CLASSES if isinstance(response, Factor) else _OF_NUMBERS
    if not isinstance(response, Factor) or len(response.levels) != 2:
        raise InputError(
            "two_class_summary needs a response with two classes. For one coded 0 and 1, write "
            "factor(y) in the formula."
        )
    return _OF_TWO_CLASSES


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One setting's results on some splits. What was not asked for is empty."""

    #: Splits x metrics.
    scores: FloatArray
    #: For each split, whether the fit failed. Its scores and predictions are then NaN.
    failed: NDArray[np.bool_]
    #: Numbers or probabilities, and the same with all weight on the class that was chosen.
    predictions: FloatArray
    decided: FloatArray

    @classmethod
    def join(cls, blocks: Sequence[HeldOut]) -> HeldOut:
        return cls(*map(np.concatenate, zip(*(vars(b).values() for b in blocks), strict=True)))


@dataclass(frozen=True, eq=False)
class SummaryScorer:
    """Scores each split with some metrics, after caret's rule has chosen the classes."""

    metrics: Sequence[Metric]
    #: The probability above which the second class is chosen; None for a number.
    cutoff: float | None
    keeps_predictions: bool

    def __call__(self, model: Model, splits: Splits, answer: SplitPredictions) -> HeldOut:
        missing = lacks_prediction(answer.held_out)
        if answer.decide is None and self.cutoff is not None and answer.held_out.ndim == 1:
            chosen = np.where(missing, np.nan, answer.held_out > self.cutoff)
            answer = replace(answer, decide=partial(SplitPredictions, chosen))
        scored, known = _without(missing, splits, answer) if missing.any() else (splits, answer)
        scores = [each.held_out for each in MetricScorer(self.metrics)(model, scored, known)]
        table, failed = np.array(scores).reshape(-1, len(splits)).T, splits.test_sizes > 0
        failed &= scored.test_sizes == 0
        if not self.keeps_predictions:
            return HeldOut(table, failed, np.zeros(0), np.zeros(0))
        decided = answer if answer.decide is None else answer.decide()
        return HeldOut(table, failed, answer.held_out, decided.held_out)


def pooled_scores(summary: Sequence[Metric], y: FloatArray, held_out: HeldOut) -> list[float]:
    """Each metric of all the held-out predictions at once."""
    known = ~lacks_prediction(held_out.predictions)
    if not known.any():
        return [np.nan] * len(summary)
    given = {True: held_out.decided[known], False: held_out.predictions[known]}
    with np.errstate(all="ignore"):
        return [each.of_rows(y[known], given[each.reads == "class"], None) for each in summary]


def _without(
    missing: NDArray[np.bool_], splits: Splits, answer: SplitPredictions
) -> tuple[Splits, SplitPredictions]:
    """The splits and their answer, less the held-out rows that have no prediction."""
    bounds = np.concatenate([[0], (~missing).cumsum()])[splits.test_bounds]
    decided = answer if answer.decide is None else answer.decide()
    decide = partial(SplitPredictions, decided.held_out[~missing])
    return (
        replace(splits, test_rows=splits.test_rows[~missing], test_bounds=bounds),
        SplitPredictions(answer.held_out[~missing], decide=decide),
    )


@np.errstate(all="ignore")
def means_and_sds(scores: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Over the splits that have a score, from settings x splits x metrics."""
    counts = (~np.isnan(scores)).sum(axis=1)
    # R sums in extended precision, so that equal accuracies tie in whatever folds they were won.
    means = (np.nansum(scores, axis=1, dtype=np.longdouble) / counts).astype(float)
    squares = np.nansum((scores - means[:, None]) ** 2, axis=1)
    return means, np.where(counts > 1, np.sqrt(squares / (counts - 1)), np.nan)


def chosen_position(rule: str, badness: FloatArray, standard_errors: FloatArray) -> int:
    """The setting that a rule takes, among settings in order from the simplest."""
    best = int(np.nanargmin(badness))
    if rule == "oneSE":
        near = badness <= badness[best] + standard_errors[best]
    else:
        allowed = _TOLERANCE / 100 * abs(badness[best]) if rule == "tolerance" else 0
        near = badness - badness[best] < allowed
    return int(near.argmax()) if near.any() else best


@checks_keywords
def post_resample(pred: Vector, obs: Vector) -> pd.Series[float]:
    """Score predictions as `train` scores a split: caret's `postResample`.

    Returns
    -------
    pandas.Series
        RMSE, Rsquared (the squared correlation) and MAE for a number; Accuracy and Kappa for
        classes. Rows without a prediction are left out.

    See Also
    --------
    confusion_matrix : More statistics for classes.

    Examples
    --------
    >>> import rparity as rp
    >>> rp.caret.post_resample([1, 2, 4], [1, 3, 4]).round(4).to_dict()
    {'RMSE': 0.5774, 'Rsquared': 0.8622, 'MAE': 0.3333}
    """
    yhat, y = stratifying_column("pred", pred), stratifying_column("obs", obs)
    if isinstance(y, Factor) or isinstance(yhat, Factor):
        return confusion_matrix(pred, obs).overall[["Accuracy", "Kappa"]]
    if len(y) != len(yhat) or np.isnan(yhat).all():
        raise InputError(f"pred must have a value for each of the {len(y)} of obs.")
    known = ~np.isnan(yhat)
    return pd.Series({each.name: each.of_rows(y[known], yhat[known], None) for each in _OF_NUMBERS})
