"""The result of one model under one plan."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray, IntArray, read_only
from rparity.data.splits import Splits
from rparity.display import Printable, aligned, counted, number, rows_used
from rparity.errors import InputError, one_of
from rparity.models.contract import Model
from rparity.validation.losses import Custom, Loss
from rparity.validation.nested import NestedCV
from rparity.validation.plans import Plan
from rparity.validation.scoring import Scores, row_losses, split_means, weighted_mean
from rparity.validation.uncertainty import (
    Interval,
    Means,
    cell_means,
    checked_level,
    error_interval,
    t_quantile,
)

#: The share of distinct rows in a resample, 1 - 1/e, to the three digits that Efron uses.
_IN_RESAMPLE = 0.632
#: A printout skips .632+ where it would take more losses than this.
_PAIRS_TO_PRINT = 10**7


@dataclass(frozen=True, eq=False)
class Resampling:
    """What the models of one run share."""

    plan: Plan
    splits: Splits
    losses: Mapping[str, Loss]
    importance: FloatArray | None
    #: The mean number of training rows.
    training_size: float

    @cached_property
    def repeat_of_split(self) -> IntArray:
        return np.arange(len(self.splits)) // (len(self.splits) // self.plan.repeats)

    @cached_property
    def repeat_of_entry(self) -> IntArray:
        """The repeat of each entry of `splits.test_rows`."""
        return self.repeat_of_split[self.splits.test_owners]

    def weights_of(self, rows: IntArray) -> FloatArray | None:
        return None if self.importance is None else self.importance[rows]

    def means(self, losses: FloatArray) -> Means:
        """Each repeat's mean of held-out losses, with its naive variance."""
        rows, repeats = self.splits.test_rows, self.repeat_of_entry
        return cell_means(losses, rows, repeats, self.importance, self.plan.groups)


@dataclass(frozen=True, eq=False, repr=False)
class Assessment(Printable):
    """What `assess` returns. With several losses it describes the first; `a["name"]` another."""

    _model: Model
    _resampling: Resampling
    _scores: Mapping[str, Scores]
    #: The name of the loss.
    loss: str
    #: For a loess, how many held-out predictions lay outside the training range.
    extrapolated: int = 0
    _chosen: Sequence[tuple[str, ...]] = ()

    def __getitem__(self, loss: str) -> Assessment:
        return replace(self, loss=one_of("The loss", loss, self._scores))

    @property
    def plan(self) -> Plan:
        """The plan that made the splits."""
        return self._resampling.plan

    @property
    def rows(self) -> IntArray:
        """The 0-based positions in the data of the rows used."""
        return read_only(self._model.rows)

    @property
    def y(self) -> FloatArray:
        """The response, with classes coded from 0."""
        return read_only(self._model.y)

    @property
    def n_dropped(self) -> int:
        """How many rows were left out, as missing or not in the subset."""
        return self._model.n_dropped

    @cached_property
    def error(self) -> float:
        """The mean held-out loss over rows; under `bootstrap`, the leave-one-out bootstrap."""
        rows, losses = self._resampling.splits.test_rows, self._losses
        if self.plan.pooling == "bootstrap":
            times = np.bincount(rows)
            totals, rows = np.bincount(rows, losses), np.flatnonzero(times)
            losses = totals[rows] / times[rows]
        return weighted_mean(losses, self._resampling.weights_of(rows))

    @cached_property
    def training_error(self) -> float:
        """The mean loss of the fit to all rows, on those rows."""
        losses = row_losses(self._loss, self._model.y, self._fitted, "all rows")
        return weighted_mean(losses, self._resampling.importance)

    @cached_property
    def split_errors(self) -> FloatArray:
        """Each split's mean held-out loss, one repeat after another."""
        return read_only(
            split_means(self._resampling.splits, self._losses, self._resampling.importance)
        )

    @cached_property
    def repeat_errors(self) -> FloatArray:
        """Each repeat's mean held-out loss over rows."""
        errors, means = (
            np.full(self.plan.repeats, np.nan),
            self._resampling.means(self._losses).mean,
        )
        errors[: len(means)] = means
        return read_only(errors)

    @cached_property
    def predictions(self) -> FloatArray:
        """Each row's held-out prediction, or NaN; repeats x rows if there are several repeats."""
        resampling, flat = self._resampling, self._scores[self.loss].predictions
        table = np.full((self.plan.repeats, self._model.n, *flat.shape[1:]), np.nan)
        table[resampling.repeat_of_entry, resampling.splits.test_rows] = flat
        return read_only(table[0] if self.plan.repeats == 1 else table)

    @property
    def test_rows(self) -> list[IntArray]:
        """The rows that each split held out, as positions among the rows used."""
        splits = self._resampling.splits
        return [read_only(splits.test(j)) for j in range(len(splits))]

    @property
    def chosen(self) -> pd.Series[float] | None:
        """For a procedure: the share of splits in which it chose each term or candidate."""
        if (choices := self._model.choices) is None:
            return None
        counts = Counter(dict.fromkeys(choices, 0))
        counts.update(name for names in self._chosen for name in set(names))
        return pd.Series(counts, name="chosen") / len(self._chosen)

    @property
    def optimism(self) -> float | None:
        """Under `bootstrap`: the mean of each fit's error on all rows less that on its resample."""
        scores = self._scores[self.loss]
        if scores.all_rows is None or scores.own_rows is None:
            return None
        return float(np.nanmean(scores.all_rows - scores.own_rows))

    @property
    def err632(self) -> float | None:
        """Under `bootstrap`: 0.368 of the training error plus 0.632 of the error."""
        if self.optimism is None:
            return None
        return self.training_error + _IN_RESAMPLE * (self.error - self.training_error)

    @cached_property
    def err632plus(self) -> float | None:
        """Under `bootstrap`: .632+, which weighs the error more the more a model overfits."""
        if self.err632 is None:
            return None
        model, weights = self._model, self._resampling.importance
        weights = np.ones(model.n) if weights is None else weights
        with np.errstate(all="ignore"):
            uninformed = self._loss.of_all_pairs(model.y, self._fitted, weights / weights.sum())
        excess = min(self.error, uninformed) - self.training_error
        if not excess > 0:
            return self.err632
        overfit = excess / (uninformed - self.training_error)
        outside = 1 - _IN_RESAMPLE
        return self.err632 + excess * outside * _IN_RESAMPLE * overfit / (1 - outside * overfit)

    @property
    def table(self) -> pd.DataFrame:
        """The estimates, a row for each loss."""
        return pd.DataFrame([self[name]._estimates() for name in self._scores], list(self._scores))

    def interval(
        self, level: float = 0.9, *, repeats: int = 50, n_jobs: int | None = None
    ) -> Interval:
        """A (low, high) confidence interval for the prediction error of the fitted model.

        After `kfold` or `loo` it comes from `repeats` runs of nested cross-validation. It follows
        from the assessment's seed, keeps groups whole and leaves the shared stream alone. After a
        single `holdout` it is for the model fitted on the training rows. Other plans have none.
        """
        resampling, plan = self._resampling, self.plan
        if plan.interval == "nested":
            nested = NestedCV(
                self._model, self._loss, plan.groups, plan.strata, resampling.importance
            )
            k = plan.splits_per_repeat(self._model.n)
            return nested.interval(resampling.splits, k, level, repeats, n_jobs)
        if plan.interval is None:
            raise InputError(plan.no_interval.format(plan=plan))
        _, (variance,), (units,) = resampling.means(self._losses)
        if np.isnan(variance):
            raise InputError("An interval needs at least 2 held-out rows or groups.")
        quantile = t_quantile(checked_level(level), units - 1)
        return error_interval(self._loss, self.error, variance, units, quantile)

    def __str__(self) -> str:
        model, quick = self._model, self._model.n**2 <= _PAIRS_TO_PRINT
        estimates = {
            name: self[name]._estimates(quick or not isinstance(loss, Custom))
            for name, loss in self._resampling.losses.items()
        }
        header = list(dict.fromkeys(name for row in estimates.values() for name in row))
        cells = [
            [name, *(number(row.get(c, np.nan)) for c in header)] for name, row in estimates.items()
        ]
        title = f"assess: {self.plan}, on {rows_used(model.n, model.n_dropped)}"
        table = aligned([["loss", *header], *cells])
        return f"{title}\n{table}{extrapolation_note(self.extrapolated)}"

    def _estimates(self, with_632plus: bool = True) -> dict[str, float]:
        names = ["error", "training_error", "optimism", "err632", *["err632plus"] * with_632plus]
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    @property
    def _loss(self) -> Loss:
        return self._resampling.losses[self.loss].suited_to(self._model)

    @property
    def _fitted(self) -> FloatArray:
        return self._loss.fitted_of(self._model)

    @property
    def _losses(self) -> FloatArray:
        return self._scores[self.loss].held_out

    def _only_split(self, j: int) -> Assessment:
        """The part of a three-way holdout that selects (0) or assesses (1)."""
        resampling = self._resampling
        entries = resampling.splits.test_slice(j)
        scores = {
            name: Scores(scores.predictions[entries], scores.held_out[entries])
            for name, scores in self._scores.items()
        }
        part = replace(resampling, splits=resampling.splits[j : j + 1])
        return replace(self, _resampling=part, _scores=scores, _chosen=self._chosen[j : j + 1])


def extrapolation_note(count: int) -> str:
    if not count:
        return ""
    return f"\nOutside the training range, so from the direct fit: {counted(count, 'prediction')}"
