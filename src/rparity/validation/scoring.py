"""Applying losses and metrics to a block of predictions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rparity.arrays import FloatArray, IntArray
from rparity.blas import one_thread_for
from rparity.data.splits import Splits
from rparity.errors import InputError
from rparity.models.contract import Model, SplitPredictions
from rparity.user_code import blaming
from rparity.validation.losses import Custom, Loss, Squared
from rparity.validation.metric_formulas import weighted_mean
from rparity.validation.metrics import Metric


@dataclass(frozen=True, eq=False)
class Scores:
    """One model's predictions for some splits, and what one loss or metric made of them."""

    #: For each entry of `splits.test_rows`.
    predictions: FloatArray
    #: For each entry of `splits.test_rows` under a loss; for each split under a metric.
    held_out: FloatArray
    #: Each split's error over all rows, and over its own training rows, where they are wanted.
    all_rows: FloatArray | None = None
    own_rows: FloatArray | None = None

    @classmethod
    def join(cls, blocks: Sequence[Scores]) -> Scores:
        if len(blocks) == 1:
            return blocks[0]
        fields = zip(*(vars(block).values() for block in blocks), strict=True)
        joined: list[Any] = [None if part[0] is None else np.concatenate(part) for part in fields]
        return cls(*joined)


@dataclass(frozen=True, eq=False)
class LossScorer:
    """Scores with several losses at once. `importance` weighs the rows."""

    losses: Sequence[Loss]
    importance: FloatArray | None = None
    with_own_rows: bool = False

    def __call__(self, model: Model, splits: Splits, answer: SplitPredictions) -> list[Scores]:
        return [self._score(loss.suited_to(model), model, splits, answer) for loss in self.losses]

    def _score(self, loss: Loss, model: Model, splits: Splits, answer: SplitPredictions) -> Scores:
        if answer.decide is not None and loss.scores_decisions_of(model):
            scores = self._score(loss, model, splits, answer.decide())
            return replace(scores, predictions=answer.held_out)
        y, everywhere = model.y[splits.test_rows], answer.everywhere
        held_out = row_losses(
            loss, y, answer.held_out, lambda at: splits.name(splits.split_of_entry[at])
        )
        if answer.squared_error is not None or everywhere is None:
            return Scores(answer.held_out, held_out, answer.squared_error)
        all_rows, own_rows = np.empty(len(splits)), np.empty(len(splits))
        if isinstance(loss, Squared) and everywhere.ndim == 2 and not self._needs_rows:
            all_rows = _mean_squares(everywhere, model.y)
            if np.isfinite(all_rows).all():
                return Scores(answer.held_out, held_out, all_rows)
        for j, predictions in enumerate(everywhere):
            name = splits.name(j)
            losses = row_losses(loss, model.y, predictions, name)
            all_rows[j] = weighted_mean(losses, self.importance)
            if self.with_own_rows:
                train = splits.train(j)
                own = losses[train]
                if answer.own is not None:
                    own = row_losses(loss, model.y[train], answer.own[j], name)
                weights = None if self.importance is None else self.importance[train]
                own_rows[j] = weighted_mean(own, weights)
        return Scores(answer.held_out, held_out, all_rows, own_rows if self.with_own_rows else None)

    @property
    def _needs_rows(self) -> bool:
        return self.with_own_rows or self.importance is not None


@dataclass(frozen=True, eq=False)
class MetricScorer:
    """Scores each split with several metrics, and all rows too if they were predicted."""

    metrics: Sequence[Metric]
    importance: FloatArray | None = None
    with_own_rows: bool = False
    #: Whether a value that is not finite is an error, as for R's cost. Otherwise it is NaN.
    strict: bool = False

    def __call__(self, model: Model, splits: Splits, answer: SplitPredictions) -> list[Scores]:
        return [self._score(each.suited_to(model), model, splits, answer) for each in self.metrics]

    def _score(
        self, metric: Metric, model: Model, splits: Splits, answer: SplitPredictions
    ) -> Scores:
        if answer.decide is not None and metric.scores_decisions_of(model):
            answer = answer.decide()
        y, (held_out, all_rows, own_rows) = model.y, np.empty((3, len(splits)))
        for j in range(len(splits)):
            name, predictions = splits.name(j), answer.held_out[splits.test_slice(j)]
            held_out[j] = self.value(metric, y, splits.test(j), predictions, name)
            if answer.everywhere is not None:
                place, everywhere = f"all rows, fitted without {name}", answer.everywhere[j]
                all_rows[j] = self.value(metric, y, slice(None), everywhere, place)
                if self.with_own_rows:
                    train = splits.train(j)
                    own_rows[j] = self.value(metric, y, train, everywhere[train], name)
        if answer.everywhere is None:
            return Scores(answer.held_out, held_out)
        return Scores(answer.held_out, held_out, all_rows, own_rows if self.with_own_rows else None)

    def value(
        self, metric: Metric, y: FloatArray, rows: IntArray | slice, yhat: FloatArray, place: str
    ) -> float:
        """The metric of the predictions `yhat` for some rows. An error names their `place`."""
        y, weights = y[rows], None if self.importance is None else self.importance[rows]
        if not len(y) or (weights is not None and not weights.any()):
            return np.nan
        noun = "cost" if self.strict else f"metric {metric.name}"
        with blaming(f"the {noun} on {place}"), np.errstate(all="ignore"):
            value = float(metric.of_rows(y, yhat, weights))
        if abs(value) < np.inf:
            return value
        if self.strict:
            is_one_row = len(y) == 1 or not np.isfinite(yhat).all()
            cause = _cause(y, yhat) if is_one_row else _spread(y, yhat)
            raise InputError(f"The cost is {value} on {place}: {cause}")
        return np.nan


def fitted_for(score: Loss | Metric, model: Model) -> FloatArray:
    """What a loss or a metric scores of a model's fit to all rows."""
    return model.decided if score.scores_decisions_of(model) else model.fitted


def row_losses(
    loss: Loss, y: FloatArray, yhat: FloatArray, place: str | Callable[[int], str]
) -> FloatArray:
    """Each row's loss. If one is not finite, the error names its `place`."""
    if not len(y):
        return np.zeros(0)
    # As in R, logicals and integers do arithmetic as doubles.
    y, yhat = (v.astype(float) if v.dtype.kind in "biu" else v for v in (y, yhat))
    with np.errstate(all="ignore"):
        if isinstance(loss, Custom):
            with blaming(f"the loss on {place if isinstance(place, str) else 'held-out rows'}"):
                losses = loss.of_rows(y, yhat)
        else:
            losses = loss.of_rows(y, yhat)
        if np.isfinite(losses.sum()):
            return losses
    at = int(np.isfinite(losses).argmin())
    where = place if isinstance(place, str) else place(at)
    cause = _cause(y[at : at + 1], yhat[at : at + 1])
    raise InputError(f"The {loss.name} loss is {losses[at]} on {where}: {cause}")


def split_means(splits: Splits, losses: FloatArray, importance: FloatArray | None) -> FloatArray:
    """Each split's mean held-out loss; NaN if it holds out nothing."""
    with np.errstate(invalid="ignore"):
        if importance is None:
            return splits.totals(losses) / splits.test_sizes
        weights = importance[splits.test_rows]
        return splits.totals(losses * weights) / splits.totals(weights)


def _mean_squares(everywhere: FloatArray, y: FloatArray) -> FloatArray:
    """Each split's mean squared error, over tiles of 256 KB that stay in the cache."""
    totals, rows = np.zeros(len(everywhere)), max(128, (1 << 15) // len(everywhere))
    with np.errstate(all="ignore"), one_thread_for(len(y)):
        for start in range(0, len(y), rows):
            errors = everywhere[:, start : start + rows] - y[start : start + rows]
            totals += np.vecdot(errors, errors)
    return totals / len(y)


def _cause(y: FloatArray, yhat: FloatArray) -> str:
    if yhat.dtype.kind == "f" and not (np.abs(yhat) < 1e150).all():
        return (
            "the model's prediction for a row is missing or overflows. Look for a row far outside "
            "the training range, or a predictor that needs a transformation."
        )
    return (
        f"it is not defined for the response {y[0]} with the prediction {yhat[0]}. Keep "
        "predictions inside its range, or score with a loss such as 'squared'."
    )


def _spread(y: FloatArray, yhat: FloatArray) -> str:
    return (
        f"it is not defined for these {len(y)} rows, whose responses run from {y.min():g} to "
        f"{y.max():g} and predictions from {yhat.min():g} to {yhat.max():g}. Guard its logarithms "
        "and divisions, or use larger folds."
    )
