"""The result of one model under one plan."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray, IntArray, read_only
from rparity.display import Printable, aligned, counted, number, rows_used
from rparity.errors import InputError, one_of
from rparity.models.contract import Model
from rparity.tails import critical_value
from rparity.validation.losses import Custom, Loss, name_of_mean
from rparity.validation.metric_estimate import MetricEstimate
from rparity.validation.metric_formulas import weighted_mean
from rparity.validation.nested import NestedCV
from rparity.validation.plans import Plan
from rparity.validation.resampling import Resampling
from rparity.validation.rows_used import RowsUsed
from rparity.validation.scoring import Scores, fitted_for, row_losses, split_means
from rparity.validation.uncertainty import Interval, checked_level, error_interval

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: The share of distinct rows in a resample, 1 - 1/e, to the three digits that Efron uses.
_IN_RESAMPLE = 0.632
#: A printout skips .632+ where it would take more losses than this.
_PAIRS_TO_PRINT = 10**7
_CHOICES_TO_PRINT = 30


@dataclass(frozen=True, eq=False, repr=False)
class Assessment(Printable, RowsUsed):
    """What `assess` returns. With several losses it describes the first; `a["name"]` another."""

    _model: Model
    _resampling: Resampling
    _scores: Mapping[str, Scores]
    _metric_scores: Mapping[str, Scores]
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
        errors = np.full(self.plan.repeats, np.nan)
        means = self._resampling.means(self._losses).mean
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
        return shares_chosen(self._model, self._chosen)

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

    @property
    def metrics(self) -> pd.DataFrame:
        """A row for each metric: its `mean` over splits, its `pooled` and its `training` value.

        Under `bootstrap` also its `optimism`, and the training value `corrected` for that. Under
        leave-one-out, `mean` is the pooled value too.
        """
        rows = [estimate.summary for estimate in self._metrics.values()]
        return pd.DataFrame(rows, list(self._metrics))

    @property
    def split_metrics(self) -> pd.DataFrame:
        """Each split's value of each metric; NaN where a split could not give it."""
        return pd.DataFrame({name: each.held_out for name, each in self._metric_scores.items()})

    def plot(self, ax: Axes | None = None, *, metric: str | None = None) -> Axes:
        """Each split's error, or a `metric`, beside the overall and the training value.

        Where splits say nothing (one split, or one row each), the response against its held-out
        prediction.
        """
        from rparity.plots.validation import held_out_plot, split_plot

        splits, title = self._resampling.splits, str(self.plan)
        if metric is None:
            name = name_of_mean(self.loss)
            label, values = name.capitalize(), (self.split_errors, self.error, self.training_error)
        elif not self._metrics:
            raise InputError(f"No metric was scored. Call assess with metrics={metric!r}.")
        else:
            name = label = one_of("metric", metric, self._metrics)
            each = self._metrics[name]
            values = (each.scores.held_out, each.value, each.training)
        predictions = self._scores[self.loss].predictions
        has_spread = len(splits) > 1 and not self._resampling.is_leave_one_out
        if has_spread or predictions.ndim > 1 or self._model.gives != "mean":
            return split_plot(*values, splits.noun, label, title=title, ax=ax)
        binary, title = self._model.classes is not None, f"{title}: {name} {number(values[1], 4)}"
        return held_out_plot(
            self.y[splits.test_rows], predictions, binary=binary, title=title, ax=ax
        )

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
        quantile = critical_value(checked_level(level), units - 1)
        return error_interval(self._loss, self.error, variance, units, quantile)

    def __str__(self) -> str:
        quick = self.n**2 <= _PAIRS_TO_PRINT
        estimates = {
            name: self[name]._estimates(quick or not isinstance(loss, Custom))
            for name, loss in self._resampling.losses.items()
        }
        header = list(dict.fromkeys(name for row in estimates.values() for name in row))
        cells = [
            [name, *(number(row.get(c, np.nan)) for c in header)] for name, row in estimates.items()
        ]
        title = f"assess: {self.plan}, on {rows_used(self.n, self.n_dropped)}"
        table = aligned([["loss", *header], *cells])
        parts = [title, table, *self._metric_lines(), *choice_lines(self.chosen)]
        return "\n".join(parts) + extrapolation_note(self.extrapolated)

    def _metric_lines(self) -> list[str]:
        if not self._metrics:
            return []
        table = self.metrics
        cells = ([str(name), *map(number, row)] for name, row in table.iterrows())
        return [aligned([["metric", *table.columns], *cells]), *self._undefined_notes()]

    def _undefined_notes(self) -> list[str]:
        total = counted(len(self._resampling.splits), "split")
        return [
            f"{each.undefined:,} of {total} could not give {name}, and are left out of its mean."
            for name, each in self._metrics.items()
            if each.undefined
        ]

    @cached_property
    def _metrics(self) -> dict[str, MetricEstimate]:
        shared = self._resampling
        return {
            name: MetricEstimate(shared.metrics[name], self._model, shared, scores)
            for name, scores in self._metric_scores.items()
        }

    def _estimates(self, with_632plus: bool = True) -> dict[str, float]:
        names = ["error", "training_error", "optimism", "err632", *["err632plus"] * with_632plus]
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    @property
    def _loss(self) -> Loss:
        return self._resampling.losses[self.loss].suited_to(self._model)

    @property
    def _fitted(self) -> FloatArray:
        return fitted_for(self._loss, self._model)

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
        metrics = {
            name: Scores(scores.predictions[entries], scores.held_out[j : j + 1])
            for name, scores in self._metric_scores.items()
        }
        part = replace(resampling, splits=resampling.splits[j : j + 1])
        chosen = self._chosen[j : j + 1]
        return Assessment(self._model, part, scores, metrics, self.loss, self.extrapolated, chosen)


def shares_chosen(model: Model, chosen: Sequence[tuple[str, ...]]) -> pd.Series[float] | None:
    """The share of splits that took each of a procedure's choices; None for any other model."""
    if model.choices is None:
        return None
    counts = Counter(dict.fromkeys(model.choices, 0))
    counts.update(name for names in chosen for name in set(names))
    return pd.Series(counts, name="chosen", dtype=float) / len(chosen)


def choice_lines(shares: pd.Series[float] | None) -> list[str]:
    """Those shares for a printout, the largest first."""
    if shares is None:
        return []
    ever = shares[shares > 0].sort_values(ascending=False, kind="stable")
    listed = [f"{name} {share:.0%}" for name, share in ever[:_CHOICES_TO_PRINT].items()]
    if len(ever) > len(listed):
        listed.append(f"and {len(ever) - len(listed):,} more in .chosen")
    text = f"Share of splits that chose: {', '.join(listed) or 'nothing'}"
    return textwrap.wrap(text, 88, subsequent_indent="  ", break_on_hyphens=False)


def extrapolation_note(count: int) -> str:
    if not count:
        return ""
    return f"\nOutside the training range, so from the direct fit: {counted(count, 'prediction')}"
