"""R's summaries of a whole column."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rparity.arrays import FloatArray
from rparity.errors import InputError
from rparity.formula.functions.registry import Kind, Transform, builtin
from rparity.formula.values import Value, flag, number, numbers, vector, whole

_OTHER_QUANTILE_TYPES = {
    1: "inverted_cdf", 2: "averaged_inverted_cdf", 3: "closest_observation",
    4: "interpolated_inverted_cdf", 5: "hazen", 6: "weibull", 8: "median_unbiased",
    9: "normal_unbiased",
}  # fmt: skip


def mean(x: FloatArray) -> float:
    """The mean with R's extra precision, which decides the ties of x > mean(x)."""
    return float(x.sum(dtype=np.longdouble) / len(x))


def quantiles(ordered: FloatArray, probabilities: FloatArray) -> FloatArray:
    """R's default quantiles of sorted values, rounded as R's are: rows can lie on a break."""
    rank = 1 + (len(ordered) - 1) * probabilities
    below = rank.astype(np.intp)
    low, high = ordered[below - 1], ordered[np.ceil(rank).astype(np.intp) - 1]
    share = rank - below
    return np.where(low == high, low, (1 - share) * low + share * high)


def _summarise(
    statistic: Callable[[FloatArray], object], x: FloatArray, na_rm: Value | None, size: int = 1
) -> FloatArray:
    present = x[~np.isnan(x)]
    if not (flag(na_rm, "na.rm") or present.size == x.size) or present.size == 0:
        return np.full(size, np.nan)
    return np.array(statistic(present), dtype=np.float64, ndmin=1)


def _enter_pooling(name: str, statistic: Callable[[FloatArray], object], size: int = 1) -> None:
    @builtin(name, kind=Kind.SUMMARY)
    def summary(x: Value, *others: Value, na_rm: Value | None = None) -> FloatArray:
        pooled = np.concatenate([numbers(value).ravel() for value in (x, *others)])
        return _summarise(statistic, pooled, na_rm, size)


_enter_pooling("min", np.min)
_enter_pooling("max", np.max)
_enter_pooling("sum", lambda x: x.sum(dtype=np.longdouble))
_enter_pooling("range", lambda x: (x.min(), x.max()), size=2)


@builtin("mean", kind=Kind.SUMMARY)
def _mean(x: Value, trim: Value | None = None, na_rm: Value | None = None) -> FloatArray:
    share = 0.0 if trim is None else number(trim, "trim")

    def trimmed(values: FloatArray) -> float:
        cut = min(int(len(values) * share), (len(values) - 1) // 2)
        return mean(np.sort(values)[cut:-cut] if cut > 0 else values)

    return _summarise(trimmed, numbers(x), na_rm)


def _variance(x: FloatArray) -> float:
    return float(np.square(x - mean(x)).sum(dtype=np.longdouble) / (len(x) - 1))


@builtin("var", kind=Kind.SUMMARY)
def _var(x: Value, *, na_rm: Value | None = None) -> FloatArray:
    return _summarise(_variance, vector(x), na_rm)


@builtin("sd", kind=Kind.SUMMARY)
def _sd(x: Value, na_rm: Value | None = None) -> FloatArray:
    return np.sqrt(_summarise(_variance, numbers(x), na_rm))


@builtin("median", kind=Kind.SUMMARY)
def _median(x: Value, na_rm: Value | None = None) -> FloatArray:
    return _summarise(np.median, numbers(x), na_rm)


@builtin("mad", kind=Kind.SUMMARY)
def _mad(x: Value, *, na_rm: Value | None = None) -> FloatArray:
    # R's constant, 1 / qnorm(0.75) rounded, makes it estimate the sd of normal data.
    return 1.4826 * _summarise(lambda v: np.median(np.abs(v - np.median(v))), numbers(x), na_rm)


@builtin("quantile", kind=Kind.SUMMARY)
def _quantile(
    x: Value,
    probs: Value | None = None,
    na_rm: Value | None = None,
    names: Value | None = None,
    type: Value | None = None,
) -> FloatArray:
    wanted = np.arange(5) / 4 if probs is None else vector(probs)
    if not (np.abs(wanted - 0.5) <= 0.5 + 1e-14).all():
        raise InputError("probs must lie between 0 and 1.")
    wanted = wanted.clip(0, 1)
    method = None if type is None else _OTHER_QUANTILE_TYPES.get(whole(type, "type", 1, 9))

    def statistic(values: FloatArray) -> FloatArray:
        if method is None:
            return quantiles(np.sort(values), wanted)
        return np.quantile(values, wanted, method=method)  # type: ignore[call-overload]

    return _summarise(statistic, numbers(x), na_rm, len(wanted))


@builtin("IQR", kind=Kind.SUMMARY)
def _iqr(x: Value, na_rm: Value | None = None) -> FloatArray:
    return np.diff(_quantile(x, np.array([0.25, 0.75]), na_rm))


@builtin("weighted.mean", kind=Kind.SUMMARY)
def _weighted_mean(x: Value, w: Value, *, na_rm: Value | None = None) -> FloatArray:
    values, weights = vector(x), vector(w)
    if len(values) != len(weights):
        raise InputError(f"x has {len(values)} values, but w has {len(weights)}.")
    kept = (weights != 0) & ~(np.isnan(values) & flag(na_rm, "na.rm"))
    return np.array([mean(values[kept] * weights[kept]) / np.float64(mean(weights[kept]))])


@builtin("diff")
def _diff(x: Value) -> FloatArray:
    if len(x) != 2:
        raise InputError("diff() takes two values, as in diff(range(x)). Compute lags beforehand.")
    return np.diff(vector(x))


@dataclass(frozen=True, eq=False)
class _Ranks(Transform):
    """Ranks among the fit's values. Ties share the mean of theirs."""

    ordered: FloatArray

    def apply(self, *data: Value) -> FloatArray:
        x = vector(data[0])
        ends = np.searchsorted(self.ordered, x, "left") + np.searchsorted(self.ordered, x, "right")
        return np.where(np.isnan(x), np.nan, (ends + 1) / 2)


@builtin("rank", kind=Kind.LEARNER)
def _rank(x: Value) -> Transform:
    if np.isnan(vector(x)).any():
        raise InputError("R ranks missing values as the highest. Drop those rows beforehand.")
    return _Ranks(np.sort(vector(x)))


@builtin("length", kind=Kind.SUMMARY)
def _length(x: Value) -> FloatArray:
    return np.array([len(x)], dtype=np.float64)
