"""caret's four ways to split rows, draw for draw."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np

from rparity.arrays import IntArray
from rparity.data.factors import Factor, Text
from rparity.data.frames import Column
from rparity.data.splits import other_rows
from rparity.errors import InputError, real_number, warn, whole_number
from rparity.keywords import checks_keywords
from rparity.r_packages.strata import (
    check_rows_drawn,
    in_text_order,
    quantile_groups,
    rows_by_code,
    stratifying_column,
)
from rparity.rng import RNG, stream
from rparity.typing import Vector
from rparity.validation.plans.base import MOST_REPEATS, Seed

#: An array of 0-based rows for each split.
RowLists: TypeAlias = list[IntArray]
#: caret cuts a number at no more than five quantiles, its least and greatest value among them.
_MOST_QUANTILES = 5


@checks_keywords
def create_data_partition(
    y: Vector,
    p: float = 0.5,
    times: int = 1,
    *,
    list: bool = True,
    groups: int | None = None,
    seed: Seed = None,
) -> RowLists | IntArray:
    """Draw training rows within each class, or each quartile of a number: `createDataPartition`.

    Parameters
    ----------
    y
        The response. Text, booleans and categoricals are classes.
    p
        The share of each class that trains, rounded up.
    times
        The number of partitions.
    list
        False gives one array: the rows of a single partition, or a column for each of several.
    groups
        The number of quantiles at which a number is cut, its two ends included; by default 5.
    seed
        None draws from the shared stream, as R would; a number or an `RNG` is a private stream.

    Returns
    -------
    list of numpy.ndarray
        The sorted 0-based training rows of each partition. R's `data[rows, ]` is
        `data.iloc[rows]`, and `data[-rows, ]` is `data.drop(data.index[rows])`.

    See Also
    --------
    create_folds : Folds within the same strata.

    Examples
    --------
    >>> import rparity as rp
    >>> rp.caret.create_data_partition(list("aaaabbbb"), p=0.5, seed=1)
    [array([0, 2, 4, 5])]
    """
    column, share = stratifying_column("y", y), checked_share(p)
    quantiles = None if groups is None else max(2, whole_number("groups", groups, 0, MOST_REPEATS))
    strata, rng = partition_strata(column, quantiles), stream(seed)
    if isinstance(column, Factor) and (alone := sum(len(rows) == 1 for rows in strata)):
        warn(f"y has classes with a single row ({alone}). Each such row trains, as in caret.")
    drawn = [draw_partition(strata, share, rng) for _ in range(_checked_times(times, len(column)))]
    return drawn if list else _side_by_side(drawn)


@checks_keywords
def create_folds(
    y: Vector, k: int = 10, return_train: bool = False, *, list: bool = True, seed: Seed = None
) -> RowLists | IntArray:
    """Deal each class, or each quantile group of a number, into folds: `createFolds`.

    Parameters
    ----------
    y, seed
        As for `create_data_partition`.
    k
        The number of folds. With no more rows than that, each row is a fold. Classes with under
        `k` rows may leave a fold empty, which is dropped.
    return_train
        Whether to give each fold's training rows, as `index=` of `train_control` takes them.
    list
        False gives each row's fold, numbered from 1 as in R.

    Returns
    -------
    list of numpy.ndarray
        The 0-based rows that each fold holds out.

    See Also
    --------
    create_multi_folds : Repeated folds.

    Examples
    --------
    >>> import rparity as rp
    >>> rp.caret.create_folds(list("aaaabbbb"), k=2, seed=1)
    [array([0, 1, 4, 5]), array([2, 3, 6, 7])]
    """
    column, k = stratifying_column("y", y), whole_number("k", k, 1)
    fold = draw_folds(fold_strata(column, k), k, stream(seed))
    if not list:
        return fold + 1
    return _training_rows(fold) if return_train else rows_by_code(fold)


@checks_keywords
def create_multi_folds(y: Vector, k: int = 10, times: int = 5, *, seed: Seed = None) -> RowLists:
    """Draw `create_folds` several times: `createMultiFolds`.

    Returns
    -------
    list of numpy.ndarray
        The 0-based training rows of each fold, one repeat after another.

    See Also
    --------
    train_control : Takes these as `index=`.

    Examples
    --------
    >>> import rparity as rp
    >>> len(rp.caret.create_multi_folds(range(20), k=4, times=3, seed=1))
    12
    """
    column, k, rng = stratifying_column("y", y), whole_number("k", k, 1), stream(seed)
    strata, n = fold_strata(column, k), len(column)
    repeats = range(_checked_times(times, n * min(k, n)))
    return [rows for _ in repeats for rows in _training_rows(draw_folds(strata, k, rng))]


@checks_keywords
def create_resample(
    y: Vector, times: int = 10, *, list: bool = True, seed: Seed = None
) -> RowLists | IntArray:
    """Draw bootstrap resamples, for which only the length of `y` counts: `createResample`.

    `list` and `seed` are as for `create_data_partition`.

    Returns
    -------
    list of numpy.ndarray
        The sorted 0-based rows of each resample.

    See Also
    --------
    rparity.bootstrap : A plan with the same draws.

    Examples
    --------
    >>> import rparity as rp
    >>> rp.caret.create_resample(range(5), times=1, seed=1)
    [array([0, 0, 1, 3, 4])]
    """
    n, rng = len(stratifying_column("y", y)), stream(seed)
    drawn = [draw_resample(n, rng) for _ in range(_checked_times(times, n))]
    return drawn if list else _side_by_side(drawn)


def checked_share(p: float) -> float:
    if not 0 < real_number("p", p) <= 1:
        raise InputError(f"p must be a share above 0 and at most 1; got {p!r}.")
    return float(p)


def partition_strata(y: Column, quantiles: int | None = None) -> RowLists:
    """The rows of each stratum of a partition. Rows without a class make a last one."""
    if len(y) < 2:
        raise InputError(f"y must have at least 2 values to split; it has {len(y)}.")
    if not isinstance(y, Factor):
        y = _cut(y, quantiles or min(_MOST_QUANTILES, len(y)))
    elif not isinstance(y, Text) and not y.counts().all():
        y = in_text_order(y)
    return rows_by_code(y.codes % (len(y.levels) + 1))


def draw_partition(strata: RowLists, p: float, rng: RNG) -> IntArray:
    """A stratum of one row trains without a draw."""
    parts = [
        rows if len(rows) == 1 else rows[rng.sample_rows(len(rows), np.ceil(len(rows) * p))]
        for rows in strata
    ]
    return np.sort(np.concatenate(parts))


def fold_strata(y: Column, k: int) -> RowLists:
    """The rows of each stratum of k folds."""
    if not len(y):
        raise InputError("y has no values.")
    if not isinstance(y, Factor):
        y = _cut(y, min(max(len(y) // k, 2), _MOST_QUANTILES))
    _refuse_missing(int((y.codes < 0).sum()))
    return rows_by_code(in_text_order(y).codes)


def draw_folds(strata: RowLists, k: int, rng: RNG) -> IntArray:
    """Each row's fold. In a stratum, the rows past a multiple of k go to folds drawn at random."""
    fold = np.arange(sum(map(len, strata)))
    for rows in strata if k < len(fold) else ():
        even = len(rows) // k * k
        labels = np.concatenate([np.arange(even) % k, rng.sample_rows(k, len(rows) - even)])
        fold[rows] = labels[rng.sample_rows(len(rows))] if even else labels
    return fold


def draw_resample(n: int, rng: RNG) -> IntArray:
    return np.arange(n).repeat(np.bincount(rng.sample_rows(n, replace=True), minlength=n))


def _cut(y: np.ndarray, quantiles: int) -> Factor:
    _refuse_missing(int(np.isnan(y).sum()))
    return quantile_groups(y, np.linspace(0, 1, quantiles))


def _refuse_missing(count: int) -> None:
    if count:
        raise InputError(f"y is missing in {count:,} of its rows. Drop those rows first.")


def _checked_times(times: int, n: int) -> int:
    times = whole_number("times", times, 1, MOST_REPEATS)
    check_rows_drawn("times", times, n)
    return times


def _training_rows(fold: IntArray) -> RowLists:
    tests = rows_by_code(fold)
    check_rows_drawn("k", len(tests), len(fold))
    return [other_rows(len(fold), test) for test in tests]


def _side_by_side(drawn: RowLists) -> IntArray:
    return drawn[0] if len(drawn) == 1 else np.column_stack(drawn)
