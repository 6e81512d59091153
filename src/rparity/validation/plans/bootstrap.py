"""The bootstrap as a plan: train on a resample, and hold out the rows that it lacks."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rparity.data.splits import Splits, other_rows
from rparity.display import counted
from rparity.errors import whole_number
from rparity.keywords import checks_keywords
from rparity.rng import RNG
from rparity.typing import Vector
from rparity.validation.plans.base import MOST_REPEATS, Plan, Seed, plan_settings


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap(Plan):
    pooling = "bootstrap"

    def splits_per_repeat(self, n: int) -> int:
        return 1

    def _draw_once(self, n: int, rng: RNG, repeat: int) -> Splits:
        train = self._rows_of(rng.sample_rows(self.units(n), replace=True), n)
        test = other_rows(n, train)
        return Splits(n, test, np.array([0, len(test)]), np.array([repeat]), [train], "resample")

    def _title(self) -> str:
        return f"bootstrap, {counted(self.repeats, 'resample')}"


@checks_keywords
def bootstrap(resamples: int = 200, *, groups: Vector | None = None, seed: Seed = None) -> Plan:
    """Train on `sample(1:n, replace = TRUE)`, as `bootpred` does, and hold out the other rows.

    With `groups`, whole groups are drawn. `seed` is as for `kfold`.

    Returns
    -------
    Plan
        For `assess`, `tune` and `compare`, or for `cv=` in scikit-learn.

    See Also
    --------
    bootpred : The same resamples, for a pair of callbacks.

    References
    ----------
    Efron and Tibshirani (1997). Improvements on cross-validation: the .632+ bootstrap method.
    Journal of the American Statistical Association 92, 548-560.

    Examples
    --------
    >>> import rparity as rp
    >>> next(rp.bootstrap(200, seed=1).split(range(5)))
    (array([0, 3, 0, 1, 4]), array([2]))
    """
    repeats = whole_number("resamples", resamples, 1, MOST_REPEATS)
    return Bootstrap(**plan_settings(repeats, groups, seed=seed))
