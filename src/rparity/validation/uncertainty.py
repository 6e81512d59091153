"""Variances of mean losses, and the intervals that follow from them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rparity.arrays import AnyArray, FloatArray, IntArray
from rparity.errors import InputError, real_number
from rparity.validation import losses
from rparity.validation.losses import Custom, Loss


class Interval(NamedTuple):
    """A confidence interval."""

    low: float
    high: float


class Means(NamedTuple):
    """For each cell: the weighted mean, its variance, and the number of independent units."""

    mean: FloatArray
    variance: FloatArray
    units: IntArray


def checked_level(level: float) -> float:
    if not 0 < real_number("level", level) < 1:
        raise InputError(f"level must be between 0 and 1, such as 0.9; got {level!r}.")
    return float(level)


@np.errstate(all="ignore")
def cell_means(
    values: FloatArray,
    rows: IntArray,
    cells: IntArray,
    importance: FloatArray | None,
    groups: IntArray | None,
) -> Means:
    """Summarise the losses of `rows` in each cell, as if rows or groups were independent."""
    weights = np.ones(len(values)) if importance is None else importance[rows]
    totals = np.bincount(cells, weights)
    mean = np.bincount(cells, weights * values) / totals
    deviations: AnyArray = weights * (values - mean[cells])
    if groups is not None:
        size = int(groups.max()) + 1
        keys, unit_of_value = np.unique(cells * size + groups[rows], return_inverse=True)
        deviations, cells = np.bincount(unit_of_value, deviations), keys // size
    units = np.bincount(cells)
    variance = np.bincount(cells, deviations**2) / totals**2 * units / (units - 1)
    return Means(mean, np.where(units > 1, variance, np.nan), units)


def error_interval(
    loss: Loss, error: float, variance: float, units: float, quantile: float
) -> Interval:
    """An interval around an error. `units` is the sample size, should a rate have no variance."""
    if loss == losses.zero_one:
        # Wilson's interval, which keeps its level near a rate of 0 where a symmetric one does not.
        rate = min(max(error, 0.0), 1.0)
        spread = rate * (1 - rate)
        share = quantile**2 * (variance / spread if spread and variance else 1 / units)
        error = (rate + share / 2) / (1 + share)
        half = (share * spread + share**2 / 4) ** 0.5 / (1 + share)
    else:
        half = quantile * variance**0.5
    floor = -np.inf if isinstance(loss, Custom) else 0.0
    return Interval(float(max(error - half, floor)), float(max(error + half, floor)))
