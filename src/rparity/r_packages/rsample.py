"""rsample's `initial_split` and `vfold_cv`, draw for draw. Each result is a plan.

>>> import rparity as rp
>>> auto = rp.datasets.load("Auto")
>>> rp.set_seed(1)
>>> split = rp.rsample.initial_split(auto, prop=0.8, strata="mpg")
>>> folds = rp.rsample.vfold_cv(rp.rsample.training(split), v=5)
>>> folds
5-fold cross-validation, on 312 rows
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rparity.arrays import IntArray
from rparity.data.factors import Factor, factor_of_numbers
from rparity.data.frames import Column, Table, as_pandas, is_polars
from rparity.display import counted
from rparity.errors import (
    InputError,
    InputTypeError,
    did_you_mean,
    real_number,
    warn,
    whole_number,
)
from rparity.keywords import checks_keywords
from rparity.r_packages.listed_splits import ListedSplits
from rparity.r_packages.strata import (
    check_rows_drawn,
    in_text_order,
    numbered,
    quantile_groups,
    rows_by_code,
    stratifying_column,
)
from rparity.rng import RNG, stream
from rparity.typing import Data, Vector
from rparity.validation.plans.base import MOST_REPEATS, IntervalKind, Seed

__all__ = [
    "RSet",
    "RSplit",
    "analysis",
    "assessment",
    "initial_split",
    "testing",
    "training",
    "vfold_cv",
]

#: From rsample's help on `make_strata`: a number with at most 5 values is taken for a label, and
#: a bin of any other number should have 20 rows.
_FEW_VALUES, _ROWS_A_BIN = 5, 20


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RSplit(ListedSplits):
    """One split of a frame. It is a plan, and `training` and `testing` give its two parts."""

    #: A copy of the frame.
    data: Any

    @property
    def interval(self) -> IntervalKind:
        """The interval that suits a single test set."""
        return "held_out"

    def _title(self) -> str:
        train, test = self._sides(0, self.n or 0)
        return f"one split, {counted(len(train), 'row')} to train and {len(test):,} to test"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RSet(ListedSplits):
    """The folds of a frame. It is a plan, and `splits` has each fold on its own."""

    #: A copy of the frame.
    data: Any
    #: The number of folds in a repeat.
    v: int

    @property
    def splits(self) -> list[RSplit]:
        """Each fold, for `analysis` and `assessment`, in the order of `names`."""
        return [
            RSplit(data=self.data, tests=[test], names=[name], n=self.n)
            for test, name in zip(self.tests or (), self.names, strict=True)
        ]

    def __str__(self) -> str:
        is_bound = self.trains is not None
        return super().__str__() + ("" if is_bound else f", on {counted(self.n or 0, 'row')}")

    def _title(self) -> str:
        repeated = f", repeated {self.repeats} times" if self.repeats > 1 else ""
        return f"{self.v}-fold cross-validation{repeated}"


@checks_keywords
def initial_split(
    data: Data,
    prop: float = 0.75,
    strata: str | Vector | None = None,
    breaks: int = 4,
    pool: float = 0.1,
    *,
    seed: Seed = None,
) -> RSplit:
    """Split a frame into a training set and a test set, as rsample's `initial_split` does.

    Parameters
    ----------
    data
        A pandas or polars frame, or a dict of columns.
    prop
        The share of each stratum that trains, rounded down.
    strata
        A column's name, or one value a row. Each stratum is split on its own.
    breaks
        The number of quantile bins for a number, or fewer if a bin would have under 20 rows.
    pool
        The rows of a class with less than this share are dealt at random to the other strata, as
        are rows with a missing value.
    seed
        None draws from the shared stream, as R would; a number or an `RNG` is a private stream.

    Returns
    -------
    RSplit
        A plan for `assess`, drawn at once. `training` and `testing` give its two frames, and
        `next(split.split(data))` their rows.

    See Also
    --------
    vfold_cv : Folds.

    Examples
    --------
    >>> import rparity as rp
    >>> rp.rsample.initial_split(rp.datasets.load("Auto"), seed=1)
    one split, 294 rows to train and 98 to test
    """
    if not 0 < real_number("prop", prop) < 1:
        raise InputError(f"prop must be above 0 and below 1; got {prop!r}.")
    table, rng = Table(data), stream(seed)
    groups = _Strata.of(table, strata, breaks, pool).rows(table.n, rng)
    drawn = [rows[rng.sample_rows(len(rows), int(len(rows) * prop))] for rows in groups]
    train = drawn[0] if strata is None else np.concatenate(list(map(np.sort, drawn)))
    if not len(train):
        raise InputError(f"prop={prop!r} of {counted(table.n, 'row')} leaves none to train on.")
    return RSplit(data=_copied(data), trains=[train], names=["Resample1"], n=table.n)


@checks_keywords
def vfold_cv(
    data: Data,
    v: int = 10,
    repeats: int = 1,
    strata: str | Vector | None = None,
    breaks: int = 4,
    pool: float = 0.1,
    *,
    seed: Seed = None,
) -> RSet:
    """Deal the rows of a frame into folds, as rsample's `vfold_cv` does.

    Parameters
    ----------
    data, strata, breaks, pool, seed
        As for `initial_split`.
    v
        The number of folds.
    repeats
        How many times they are drawn.

    Returns
    -------
    RSet
        A plan for `assess`, `tune` or scikit-learn, drawn at once. `split(data)` yields each
        fold's training and test rows, and `splits` has the folds for `analysis` and `assessment`.

    See Also
    --------
    rparity.kfold : Folds that keep groups whole, and that give an interval.

    Examples
    --------
    >>> import rparity as rp
    >>> folds = rp.rsample.vfold_cv({"x": range(6)}, v=3, seed=1)
    >>> folds.names
    ['Fold1', 'Fold2', 'Fold3']
    >>> next(folds.split(range(6)))
    (array([2, 3, 4, 5]), array([0, 1]))
    """
    table, rng = Table(data), stream(seed)
    v, repeats = whole_number("v", v, 2), whole_number("repeats", repeats, 1, MOST_REPEATS)
    if v >= table.n:
        raise InputError(
            f"v must be below the {table.n} rows of data; got {v}. For leave-one-out, use rp.loo()."
        )
    check_rows_drawn("repeats", repeats, table.n)
    by, names = _Strata.of(table, strata, breaks, pool), list[str]()
    tests: list[IntArray] = []
    for repeat in numbered("Repeat", repeats):
        fold = np.empty(table.n, np.intp)
        for rows in by.rows(table.n, rng):
            fold[rows] = rng.sample_rows(len(rows)) % v
        tests += (drawn := rows_by_code(fold))
        names += numbered("Fold" if repeats == 1 else f"{repeat}.Fold", len(drawn))
    if len(tests) % repeats:
        repeats = 1  # strata smaller than v left a fold empty in some repeats only
    return RSet(data=_copied(data), tests=tests, names=names, n=table.n, v=v, repeats=repeats)


def training(split: RSplit) -> Any:
    """The training rows of a split, in R's order.

    Returns
    -------
    DataFrame
        Of polars if the data were; else of pandas, with its index.

    See Also
    --------
    testing : The other rows.

    Examples
    --------
    >>> import rparity as rp
    >>> split = rp.rsample.initial_split({"x": [10, 20, 30, 40]}, seed=1)
    >>> rp.rsample.training(split).x.tolist()
    [10, 30, 40]
    """
    return _part(split, 0)


def testing(split: RSplit) -> Any:
    """The held-out rows of a split, in R's order.

    Returns
    -------
    DataFrame
        Of polars if the data were; else of pandas, with its index.

    See Also
    --------
    training : The other rows.

    Examples
    --------
    >>> import rparity as rp
    >>> split = rp.rsample.initial_split({"x": [10, 20, 30, 40]}, seed=1)
    >>> rp.rsample.testing(split).x.tolist()
    [20]
    """
    return _part(split, 1)


testing.__test__ = False  # type: ignore[attr-defined]  # pytest would take it for a test
#: rsample's name for the training rows of a fold.
analysis = training
#: Its name for the held-out rows.
assessment = testing


def _part(split: RSplit, side: int) -> Any:
    if not isinstance(split, RSplit):
        raise InputTypeError(
            "split must come from initial_split, or be one of vfold_cv(...).splits; got "
            f"{type(split).__name__}."
        )
    data = split.data
    rows = split._sides(0, len(data))[side]
    return data.take(rows) if isinstance(data, pd.DataFrame) else data[rows]


def _copied(data: Any) -> Any:
    frame = None if is_polars(data, "DataFrame") else as_pandas(data)
    return data.clone() if frame is None else frame.copy()


@dataclass(frozen=True, eq=False)
class _Strata:
    """Each row's stratum, or -1 where it is to be drawn. None is a single stratum."""

    factor: Factor | None

    @classmethod
    def of(cls, table: Table, strata: str | Vector | None, breaks: int, pool: float) -> _Strata:
        if not 0 <= real_number("pool", pool) <= 1:
            raise InputError(f"pool must be a share from 0 to 1; got {pool!r}.")
        breaks = whole_number("breaks", breaks, 1)
        if strata is None:
            return cls(None)
        if isinstance(strata, str) and strata not in table:
            raise InputError(f"data has no column {strata!r}.{did_you_mean(strata, table)}")
        column = stratifying_column("strata", table[strata] if isinstance(strata, str) else strata)
        if len(column) != table.n:
            raise InputError(f"strata has {len(column)} values, but data has {table.n} rows.")
        factor = _pooled_or_binned(column, breaks, pool)
        if factor is None:
            warn("There are too few rows in each stratum, so the draw is not stratified, as in R.")
        return cls(factor)

    def rows(self, n: int, rng: RNG) -> list[IntArray]:
        """The rows of each stratum. Every call deals out the pooled rows afresh."""
        if self.factor is None:
            return [np.arange(n)]
        codes = self.factor.codes.copy()
        codes[codes < 0] = rng.sample_rows(len(self.factor.levels), (codes < 0).sum(), replace=True)
        return rows_by_code(codes)


def _pooled_or_binned(column: Column, breaks: int, pool: float) -> Factor | None:
    n = len(column)
    if not isinstance(column, Factor) and len(pd.unique(column[~np.isnan(column)])) > _FEW_VALUES:
        if (bins := min(breaks, n // _ROWS_A_BIN)) < 2:
            return None
        if bins < breaks:
            warn(
                f"strata is cut into {bins} bins, not {breaks}, to have {_ROWS_A_BIN} rows in each."
            )
        return quantile_groups(column, np.arange(bins + 1) / bins)
    factor = in_text_order(column if isinstance(column, Factor) else factor_of_numbers(column))
    large = [factor.levels[code] for code in np.flatnonzero(factor.counts() / n >= pool)]
    return factor.with_levels(large) if large else None
