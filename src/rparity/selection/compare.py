"""`compare`: named models, and their paired differences."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rparity.errors import InputError, InputTypeError
from rparity.keywords import checks_keywords
from rparity.selection.candidates import Selection, assess_candidates
from rparity.selection.choice import deciding_metric, lowest
from rparity.tails import critical_value
from rparity.typing import Vector
from rparity.validation.assessment import Assessment, extrapolation_note
from rparity.validation.fit_arguments import FitLike, candidate_label
from rparity.validation.losses import Losses
from rparity.validation.metrics import Metrics
from rparity.validation.plans import PlanLike, Seed
from rparity.validation.uncertainty import checked_level

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class _NoSuchModel(InputError, KeyError):
    """Also what a dict would raise."""


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Selection):
    """What `compare` returns."""

    #: The confidence level of the intervals.
    level: float

    @property
    def table(self) -> pd.DataFrame:
        """A row a model: its error, and its `difference` from the best with `low` and `high`."""
        return pd.DataFrame(self._columns(), index=pd.Index(list(self.values), name="model"))

    def plot(self, ax: Axes | None = None) -> Axes:
        """Each model's difference from the best, with its interval."""
        from rparity.plots.validation import difference_plot

        columns = {name: np.array(values) for name, values in self._columns().items()}
        return difference_plot(
            [candidate_label(name) for name in self.values],
            columns[self._metric or "error"],
            *(columns[name] for name in ("difference", "low", "high")),
            score=self._axis_label,
            level=self.level,
            title=str(self.assessments[0].plan),
            ax=ax,
        )

    def __getitem__(self, name: Any) -> Assessment:
        if name not in self.values:
            raise _NoSuchModel(f"There is no model {name!r}; they are {list(self.values)}.")
        return self.assessments[self.values.index(name)]

    def _columns(self) -> dict[str, list[float]]:
        best = self.assessments[lowest(self.assessments)]
        columns = super()._columns()
        scores = np.array(columns[self._metric or "error"])
        differences = scores - scores[lowest(self.assessments)]
        halves = np.array([_half_width(a, best, self.level) for a in self.assessments])
        return columns | {
            "difference": differences.tolist(),
            "low": (differences - halves).tolist(),
            "high": (differences + halves).tolist(),
        }

    def __str__(self) -> str:
        columns, outside = self._columns(), sum(a.extrapolated for a in self.assessments)
        note = f"low, high: {self.level:.4g} confidence interval for the difference from the best"
        if np.isnan(columns["low"]).all():
            note = "This plan gives no interval for a difference; rp.kfold(10) does."
            del columns["low"], columns["high"]
        return f"{self._text('compare', 'model', columns)}\n{note}{extrapolation_note(outside)}"


def _half_width(assessment: Assessment, best: Assessment, level: float) -> float:
    """Half the interval for a paired difference; NaN if the plan has none."""
    resampling = best._resampling
    if resampling.plan.pooling == "bootstrap":
        return np.nan
    ours, theirs = deciding_metric(assessment), deciding_metric(best)
    if ours is None and len(resampling.splits) == 1:
        _, (variance,), (units,) = resampling.means(assessment._losses - best._losses)
    else:
        pooled = False
        if ours is None or theirs is None:
            differences = assessment.split_errors - best.split_errors
        elif pooled := ours.needs_pooling or theirs.needs_pooling or len(resampling.splits) == 1:
            differences = ours.pseudo_values - theirs.pseudo_values
        else:
            differences = ours.scores.held_out - theirs.scores.held_out
        differences = differences[~np.isnan(differences)]
        if (units := len(differences)) < 2:
            return np.nan
        # Nadeau and Bengio (2003): overlap adds the ratio of test to training rows.
        overlap = resampling.splits.test_sizes.mean() / resampling.training_size
        if pooled:
            # Each pseudo-value stands for its share of the splits. A lone split has no overlap.
            overlap *= len(resampling.splits) / units * (len(resampling.splits) > 1)
        variance = differences.var(ddof=1) * (1 / units + overlap)
    return critical_value(level, units - 1) * float(variance) ** 0.5


@checks_keywords
def compare(
    fits: Mapping[Any, FitLike],
    plan: PlanLike,
    *,
    loss: Losses | None = None,
    metric: Metrics | None = None,
    level: float = 0.9,
    importance: Vector | None = None,
    groups: Vector | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
) -> Comparison:
    """Score named models on the same splits, with each one's paired difference from the best.

    Parameters
    ----------
    fits
        Fits by name. They must have the same rows and the same response.
    level
        The confidence level of each difference's interval, which allows for the overlap of
        training sets (Nadeau and Bengio 2003).
    plan, loss, importance, groups, seed, n_jobs
        As for `assess`. With several losses, the first decides.
    metric
        A metric that decides in place of the loss, by its mean over splits; under leave-one-out,
        by its pooled value. Of several, the first decides.

    Returns
    -------
    Comparison
        Each model's error and difference as `table`, and the `best`.

    See Also
    --------
    tune : One model at several values of a setting.

    References
    ----------
    Nadeau and Bengio (2003). Inference for the generalization error. Machine Learning 52, 239-281.

    Examples
    --------
    >>> import rparity as rp
    >>> auto = rp.datasets.load("Auto")
    >>> line, curve = rp.lm("mpg ~ horsepower", auto), rp.lm("mpg ~ poly(horsepower, 2)", auto)
    >>> rp.compare({"line": line, "curve": curve}, rp.kfold(10), seed=1).best
    'curve'
    """
    if not isinstance(fits, Mapping):
        raise InputTypeError('fits must be a dict of fits by name, such as {"linear": fit}.')
    level = checked_level(level)
    fields = assess_candidates(
        list(fits), list(fits.values()), plan, loss, metric, importance, groups, seed, n_jobs
    )
    return Comparison(*fields, level)
