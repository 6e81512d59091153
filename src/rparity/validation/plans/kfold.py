"""K-fold cross-validation."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rparity.arrays import IntArray
from rparity.data.splits import Splits
from rparity.display import counted
from rparity.errors import InputError, whole_number
from rparity.keywords import checks_keywords
from rparity.rng import RNG
from rparity.typing import Vector
from rparity.validation.plans.base import IntervalKind, Plan, Seed, plan_settings


@dataclass(frozen=True, eq=False, repr=False)
class KFold(Plan):
    k: int
    pooling = "rows"

    @property
    def interval(self) -> IntervalKind:
        return "nested"

    def splits_per_repeat(self, n: int) -> int:
        return self.k

    def fold_of_row(self, n: int, rng: RNG) -> IntArray:
        if self.k > (units := self.units(n)):
            raise InputError(
                f"k = {self.k} is more than the {counted(units, self._unit)}. Use a smaller k."
            )
        folds = np.empty(units, dtype=np.intp)
        folds[self._shuffled(n, rng)] = np.arange(units) % self.k
        return folds if self.groups is None else folds[self.groups]

    def _draw_once(self, n: int, rng: RNG, repeat: int) -> Splits:
        return Splits.from_folds(self.fold_of_row(n, rng), self.k, first=repeat * self.k)

    def _title(self) -> str:
        return f"{self.k}-fold" + (f", {self.repeats} repeats" if self.repeats > 1 else "")


@checks_keywords
def kfold(
    k: int = 10,
    *,
    repeats: int | None = None,
    strata: Vector | bool | None = None,
    groups: Vector | None = None,
    seed: Seed = None,
    seeds: Iterable[int | RNG] | None = None,
) -> Plan:
    """K-fold cross-validation, with the folds of `split(sample(1:n), rep(1:k, length = n))`.

    Parameters
    ----------
    k
        The number of folds.
    repeats
        How many times to draw them, one after another from one stream. By default once.
    strata
        One label a row, or True for the response: each fold gets its share of each stratum.
        A continuous variable is cut at its quartiles.
    groups
        One label a row. Whole groups are dealt out, so that none straddles a split.
    seed
        The plan's own seed, for use in scikit-learn. Otherwise the call's `seed` applies.
    seeds
        A seed for each repeat, as in `for (s in seeds) { set.seed(s); ... }`.

    Returns
    -------
    Plan
        For `assess`, `tune` and `compare`, or for `cv=` in scikit-learn.

    See Also
    --------
    cv_glm : Cross-validation on the folds of R's `cv.glm`.

    Examples
    --------
    >>> import rparity as rp
    >>> [test.tolist() for train, test in rp.kfold(2, seed=1).split(range(5))]
    [[0, 1, 2], [3, 4]]
    """
    return KFold(whole_number("k", k, 2), **plan_settings(repeats, groups, strata, seed, seeds))
