"""`compare`: named models, and their paired differences."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rparity.errors import InputTypeError
from rparity.selection.candidates import Selection, assess_candidates
from rparity.selection.choice import (
    lowest,
)
from rparity.typing import Vector
from rparity.validation.assessment import Assessment, extrapolation_note
from rparity.validation.fit_arguments import FitLike
from rparity.validation.losses import Losses
from rparity.validation.plans import PlanLike, Seed
from rparity.validation.uncertainty import checked_level, t_quantile

if TYPE_CHECKING:
    pass


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Selection):
    """What `compare` returns."""

    #: The confidence level of the intervals.
    level: float

    @property
    def table(self) -> pd.DataFrame:
        """A row a model: its error, and its `difference` from the best with `low` and `high`."""
        return pd.DataFrame(self._columns(), index=pd.Index(list(self.values), name="model"))

    def __getitem__(self, name: Any) -> Assessment:
        return dict(zip(self.values, self.assessments, strict=True))[name]

    def _columns(self) -> dict[str, list[float]]:
        best = self.assessments[lowest(self.assessments)]
        differences = np.array([assessment.error - best.error for assessment in self.assessments])
        halves = np.array([_half_width(a, best, self.level) for a in self.assessments])
        return super()._columns() | {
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
    if len(resampling.splits) == 1:
        _, (variance,), (units,) = resampling.means(assessment._losses - best._losses)
    else:
        differences = assessment.split_errors - best.split_errors
        differences = differences[~np.isnan(differences)]
        if (units := len(differences)) < 2:
            return np.nan
        # Nadeau and Bengio (2003): overlap adds the ratio of test to training rows.
        overlap = resampling.splits.test_sizes.mean() / resampling.training_size
        variance = differences.var(ddof=1) * (1 / units + overlap)
    return t_quantile(level, units - 1) * float(variance) ** 0.5


def compare(
    fits: Mapping[Any, FitLike],
    plan: PlanLike,
    *,
    loss: Losses = "squared",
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
        list(fits), list(fits.values()), plan, loss, importance, groups, seed, n_jobs
    )
    return Comparison(*fields, level)
