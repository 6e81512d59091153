"""What the splits of a run say about one metric of one model."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rparity.arrays import FloatArray, IntArray
from rparity.models.contract import Model
from rparity.validation.metrics import Metric
from rparity.validation.resampling import Resampling
from rparity.validation.scoring import MetricScorer, Scores, fitted_for

#: The jackknife leaves out this many sets of rows in turn, so its cost stays linear in the rows.
_JACKKNIFE_SETS = 20


@dataclass(frozen=True, eq=False)
class MetricEstimate:
    """A metric's value in each split, and the summaries that follow."""

    metric: Metric
    model: Model
    resampling: Resampling
    scores: Scores

    @property
    def undefined(self) -> int:
        """How many splits are left out of the mean, because they could not give the metric."""
        return 0 if self.resampling.is_leave_one_out else int(np.isnan(self.scores.held_out).sum())

    @property
    def mean(self) -> float:
        """The mean over the other splits; under leave-one-out, the pooled value, as in caret."""
        # The mean of single rows' values would be another metric: of their RMSEs, the MAE.
        if self.resampling.is_leave_one_out:
            return self.pooled
        return _mean_of_known(self.scores.held_out)

    @cached_property
    def pooled(self) -> float:
        """The metric of all held-out predictions taken together."""
        return self._of(self.resampling.splits.test_rows, self.scores.predictions)

    @cached_property
    def training(self) -> float:
        """The metric of the fit to all rows, on those rows."""
        return self._of(slice(None), fitted_for(self.metric, self.model))

    @property
    def value(self) -> float:
        """What a choice goes by: the mean, unless the splits are too small to give the metric."""
        return self.pooled if self.needs_pooling else self.mean

    @property
    def summary(self) -> dict[str, float]:
        """A row of `Assessment.metrics`."""
        row = {"mean": self.mean, "pooled": self.pooled, "training": self.training}
        if self.scores.all_rows is None or self.scores.own_rows is None:
            return row
        excess = _mean_of_known(self.scores.own_rows - self.scores.all_rows)
        # As for a loss, the optimism is positive where a fit looks better on its own rows.
        sign = -1 if self.metric.better in ("lower", None) else 1
        return row | {"optimism": sign * excess, "corrected": self.training - excess}

    @property
    def replicates(self) -> FloatArray:
        """Values whose spread tells the metric's noise: repeats x folds, or the pseudo-values."""
        by_repeat = self.scores.held_out.reshape(self.resampling.plan.repeats, -1)
        has_folds = by_repeat.shape[1] > 1 and not self.needs_pooling
        return by_repeat if has_folds else self.pseudo_values[None]

    @cached_property
    def pseudo_values(self) -> FloatArray:
        """The jackknife's, of the pooled value. They vary as independent estimates of it would."""
        plan, rows = self.resampling.plan, self.resampling.splits.test_rows
        labels = rows if plan.groups is None else plan.groups[rows]
        units = np.unique(labels, return_inverse=True)[1]
        count = min(_JACKKNIFE_SETS, int(units.max()) + 1)
        kept = (units % count != left_out for left_out in range(count))
        without = np.array([self._of(rows[k], self.scores.predictions[k]) for k in kept])
        return count * self.pooled - (count - 1) * without

    @property
    def needs_pooling(self) -> bool:
        """Whether the splits are too small to give the metric by themselves."""
        return self.resampling.is_leave_one_out or np.isnan(self.mean)

    def _of(self, rows: IntArray | slice, yhat: FloatArray) -> float:
        scorer = MetricScorer([], self.resampling.importance)
        return scorer.value(self.metric.suited_to(self.model), self.model.y, rows, yhat, "all rows")


def _mean_of_known(values: FloatArray) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else np.nan
