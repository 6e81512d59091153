"""The validation set: one split in two parts, or in three."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from rparity.arrays import IntArray
from rparity.data.splits import Splits, other_rows
from rparity.display import counted
from rparity.errors import InputError, real_number, whole_number
from rparity.keywords import checks_keywords
from rparity.models.contract import Model
from rparity.rng import RNG
from rparity.typing import Vector
from rparity.validation.plans.base import IntervalKind, Plan, Seed, plan_settings
from rparity.validation.plans.given import check_groups_stay_whole
from rparity.validation.row_arguments import among_rows_used, on_rows_used, own_copy, positions


@dataclass(frozen=True, eq=False, repr=False)
class Holdout(Plan):
    """With `select`, a repeat has two splits on the same training rows: to select, to assess."""

    train: float
    select: float | None = None
    pooling = "rows"

    @property
    def interval(self) -> IntervalKind:
        return "held_out" if self.repeats == 1 else None

    @property
    def is_three_way(self) -> bool:
        return self.select is not None

    def splits_per_repeat(self, n: int) -> int:
        return 1 if self.select is None else 2

    def within(self, rows: IntArray, n: int) -> Self:
        units = self.units(n)
        # A size in rows would not fit fewer rows; half a unit more survives the rounding down.
        train, select = ((size + 0.5) / units for size in self._sizes(units))
        shares = replace(self, train=train, select=None if self.select is None else select)
        return Plan.within(shares, rows, n)

    def _sizes(self, units: int) -> tuple[int, int]:
        # A share is rounded down, as R rounds the size in sample(n, 0.7 * n).
        train, select = (int(s * units if s < 1 else s) for s in (self.train, self.select or 0))
        if train < 1 or train + select >= units or (self.select is not None and select < 1):
            asked = f"{train} to train" + (f" and {select} to select" if self.select else "")
            raise InputError(
                f"holdout needs at least one {self._unit} in each part, but takes {asked} of "
                f"{counted(units, self._unit)}."
            )
        return train, select

    def _draw_once(self, n: int, rng: RNG, repeat: int) -> Splits:
        n_train, n_select = self._sizes(units := self.units(n))
        if self.strata is None:
            drawn = rng.sample_rows(units, n_train + n_select)
            train, select = drawn[:n_train], drawn[n_train:]
        else:
            train, rest = _evenly(self._shuffled(n, rng), n_train)
            select, _ = _evenly(rest, n_select)
        train, select = self._rows_of(train, n), np.sort(self._rows_of(select, n))
        tests = [select] * (self.select is not None) + [other_rows(n, train, select)]
        return Splits.of(n, tests, [train] * len(tests), first=repeat, noun="split")

    def _title(self) -> str:
        sizes = [
            f"{s:.0%}" if s < 1 else counted(int(s), self._unit)
            for s in (self.train, self.select or 1)
        ]
        select = "" if self.select is None else f", {sizes[1]} to select"
        repeats = f", {self.repeats} repeats" if self.repeats > 1 else ""
        return f"holdout ({sizes[0]} to train{select}){repeats}"


@dataclass(frozen=True, eq=False, repr=False)
class GivenHoldout(Plan):
    """Trains on the rows that the user lists, and holds out the rest."""

    train: IntArray
    #: The length of the mask, if they were given as one.
    mask_length: int | None = None
    pooling = "rows"

    @property
    def interval(self) -> IntervalKind:
        return "held_out"

    def splits_per_repeat(self, n: int) -> int:
        return 1

    def bind(self, model: Model, groups: Any = None) -> Self:
        if self.mask_length is None:
            rows = positions("The rows of holdout", self.train, model.n_given)
            in_order = np.array_equal(model.rows, np.arange(model.n_given))
            rows = rows if in_order else among_rows_used(rows, model.rows)
        else:
            mask = np.bincount(self.train, minlength=self.mask_length)
            rows = np.flatnonzero(on_rows_used("The mask of holdout", mask, model))
        return replace(super().bind(model, groups), train=rows, mask_length=None)

    def within(self, rows: IntArray, n: int) -> Any:
        # The listed rows mean nothing inside a training set, but their share does.
        return Holdout(len(np.unique(self.train)) / n, groups=self.groups).within(rows, n)

    def _draw_once(self, n: int, rng: RNG, repeat: int) -> Splits:
        if self.mask_length not in (None, n) or self.train.max(initial=0) >= n:
            raise InputError(f"The rows or the mask of holdout do not fit these {n} rows.")
        if not 0 < len(test := other_rows(n, self.train)) < n:
            raise InputError("holdout needs at least one row to train on and one to hold out.")
        splits = Splits.of(n, [test], [self.train], noun="split")
        if self.groups is not None:
            check_groups_stay_whole([splits], self.groups)
        return splits

    def _title(self) -> str:
        return f"holdout ({counted(len(self.train), 'given row')} to train)"


def _evenly(items: IntArray, count: int) -> tuple[IntArray, IntArray]:
    """`count` evenly spaced items, and the rest."""
    chosen = (2 * np.arange(count) + 1) * len(items) // (2 * max(count, 1))
    return items[chosen], np.delete(items, chosen)


@checks_keywords
def holdout(
    n_train_or_share: float | Vector,
    *,
    select: float | None = None,
    repeats: int | None = None,
    strata: Vector | bool | None = None,
    groups: Vector | None = None,
    seed: Seed = None,
    seeds: Iterable[int | RNG] | None = None,
) -> Plan:
    """Train on the rows `sample(n, n_train)` and hold out the rest.

    Parameters
    ----------
    n_train_or_share
        The number of training rows (of groups, if there are groups), or their share if below 1.
        Or the training rows themselves: their 0-based positions, or a mask that is True for them.
    select
        Splits three ways: the number or share of the rows drawn next, on which `tune` and
        `compare` choose. The remaining rows assess the choice.
    repeats, strata, groups, seed, seeds
        As for `kfold`.

    Returns
    -------
    Plan
        For `assess`, `tune` and `compare`, or for `cv=` in scikit-learn.

    See Also
    --------
    kfold : Holds out every row once, so its estimate varies less.

    Examples
    --------
    >>> import rparity as rp
    >>> next(rp.holdout(3, seed=1).split(range(5)))
    (array([0, 3, 2]), array([1, 4]))
    """
    if np.iterable(n_train_or_share) and not isinstance(n_train_or_share, str):
        if any(each is not None for each in (select, repeats, strata, seed, seeds)):
            raise InputError("holdout was given the training rows, so it takes only groups=.")
        return _given_holdout(n_train_or_share, plan_settings(1, groups))
    for name, size in (("n_train_or_share", n_train_or_share), ("select", select)):
        if (size is not None or name != "select") and not 0 < real_number(name, size) < 1:
            whole_number(f"{name}, unless it is a share between 0 and 1,", size, 1)
        if isinstance(size, float) and size == 1:
            raise InputError(f"{name} is 1.0. Give a share below 1, or a whole number of rows.")
    settings = plan_settings(repeats, groups, strata, seed, seeds)
    if select is not None and settings["repeats"] > 1:
        raise InputError(
            "A three-way holdout cannot be repeated: one repeat would select on the rows that "
            "another assesses. Use assess(tune(...), plan) instead."
        )
    return Holdout(cast(float, n_train_or_share), select, **settings)


def _given_holdout(train: Any, settings: dict[str, Any]) -> Plan:
    values = np.asarray(own_copy("The training rows", train))
    if pd.api.types.infer_dtype(values, skipna=False) == "boolean":
        return GivenHoldout(np.flatnonzero(values), len(values), **settings)
    rows = positions("holdout's first argument, which is no mask of True and False,", train)
    if len(rows) > 3 and rows.max() <= 2:
        raise InputError("These look like labels, not rows. Pass a mask, such as labels == 1.")
    return GivenHoldout(rows, **settings)
