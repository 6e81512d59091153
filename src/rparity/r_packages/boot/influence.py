"""Empirical influence values: how much each row moves a statistic. BCa needs their skewness.

The three estimates are those of Davison and Hinkley (1997), Bootstrap Methods and their
Application, section 2.7, and the choice among them is R's.
"""

import copy
from typing import Any

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

from rparity.arrays import FloatArray, chunks
from rparity.blas import one_thread
from rparity.data.splits import Splits
from rparity.r_packages.boot.results import BootResult, frequencies
from rparity.r_packages.boot.statistic import Statistic, evaluated
from rparity.rng import standing_in

# R's step for the numerical derivative, in units of one row's weight.
_STEP = 0.001
#: The regression holds a matrix of rows x rows, which at this many rows takes 800 MB.
MOST_REGRESSED_ROWS = 10_000


def influence_values(result: BootResult, position: int) -> FloatArray:
    """The influence values of one statistic, by the method that suits the result."""
    model, resampling = result._model, result._resampling
    n, t0 = resampling.n, result.t0[position]
    if isinstance(model, Statistic) and model.stype == "w":
        return (_on_each_row(_Nudged(model), result)[:, position] - t0) / (_STEP / n)
    if (values := by_regression(result, result.t[:, position])) is not None:
        return values
    differences = t0 - _on_each_row(model, result)[:, position]
    # A stratum of one row is the same in every resample, whatever happens without that row.
    return np.where(resampling.sizes > 1, (resampling.sizes - 1) * differences, 0)


def by_regression(result: BootResult, t: FloatArray) -> FloatArray | None:
    """The slopes of the replicates on the rows' shares, or None if they do not determine them."""
    resampling, usable = result._resampling, np.isfinite(t)
    n, strata, count = resampling.n, resampling.strata, int(usable.sum())
    # A stratum's frequencies have a fixed sum, so its first row serves as the baseline.
    free = np.delete(np.arange(n), np.unique(strata, return_index=True)[1])
    if result.sim == "permutation" or result.r < n or count <= len(free) or n > MOST_REGRESSED_ROWS:
        return None
    centred = np.where(usable, t - t[usable].mean(), 0)
    gram, sums, products, done = np.zeros((n, n)), np.zeros(n), np.zeros(n), 0
    with resampling.drawn(copy.copy(result._start)) as bands, one_thread():
        for band in bands:
            # Frequencies less 1 are small whole numbers with a mean square of at most 1, so a
            # band's sums of products stay far below 2^24 and are exact in single precision.
            for part in chunks(len(band), max(n, 512)):
                these = slice(done + part.start, done + part.stop)
                excess = np.subtract(frequencies(band[part, :n]), 1, dtype=np.float32)
                excess[~usable[these]] = 0
                gram += excess.T @ excess
                sums += excess.sum(axis=0)
                products += np.einsum("j,jk->k", centred[these], excess)
            done += len(band)
    gram -= np.outer(sums, sums / count)
    try:
        with one_thread():
            factor = cho_factor(gram[np.ix_(free, free)], overwrite_a=True)
    except LinAlgError:
        return None
    # Each pivot is a residual sum of squares of whole numbers: one this small is rounding of 0.
    if factor[0].diagonal().min(initial=1) ** 2 < 1e-10 * count:
        return None
    slopes = np.zeros(n)
    slopes[free] = cho_solve(factor, products[free]) * resampling.sizes[free]
    return slopes - np.bincount(strata, slopes)[strata] / resampling.sizes


def _on_each_row(model: Any, result: BootResult) -> FloatArray:
    """The statistics without each row in turn. If they draw, the caller's stream does not move."""
    n = result._resampling.n
    splits = Splits.leaving_one_out(n, "the jackknife of row")
    with standing_in(copy.copy(result._start)):
        return evaluated(model, [splits], n, result._n_jobs, loo=True)


class _Nudged(Statistic):
    """The infinitesimal jackknife: a split's row is not left out, but gains a little weight."""

    def __init__(self, statistic: Statistic) -> None:
        vars(self).update(vars(statistic))

    def _input(self, splits: Splits, j: int) -> Any:
        return splits.test(j)

    def _argument(self, rows: Any) -> FloatArray:
        strata, step = self.resampling.strata, _STEP / self.n
        weights = np.where(strata == strata[rows[0]], 1 - step, 1) * (1 / self.resampling.sizes)
        weights[rows[0]] += step
        return weights
