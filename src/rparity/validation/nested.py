"""The nested cross-validation interval of Bates, Hastie and Tibshirani (2024).

Cross-validating inside a training set, and comparing with the error on the fold that it left out,
measures how far a cross-validated estimate falls from the error of the model that it is about.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from rparity.arrays import FloatArray, IntArray, chunks
from rparity.blas import one_thread_for
from rparity.data.splits import Splits, fingerprint
from rparity.errors import InputError, warn, whole_number
from rparity.models.contract import Model, Wanted
from rparity.progress import progress
from rparity.rng import RNG
from rparity.tails import critical_value
from rparity.validation.engine import run
from rparity.validation.losses import Loss
from rparity.validation.plans.base import MOST_REPEATS
from rparity.validation.plans.kfold import KFold
from rparity.validation.scoring import LossScorer
from rparity.validation.uncertainty import (
    Interval,
    cell_means,
    checked_level,
    error_interval,
)

#: With fewer folds the inner fits are too unlike the model. A repeat takes k (k + 1) / 2 fits.
_FEWEST_FOLDS, _MOST_FOLDS = 10, 20
#: The losses that a batch of repeats holds: 2 MB, which stays in the cache.
_LOSSES_AT_ONCE = 1 << 18


@dataclass(frozen=True, eq=False)
class NestedCV:
    """One model and loss, with the groups, strata and importance of its assessment."""

    model: Model
    loss: Loss
    groups: IntArray | None = None
    strata: IntArray | None = None
    importance: FloatArray | None = None

    def interval(
        self, assessed: Splits, k: int, level: float, repeats: int, n_jobs: int | None
    ) -> Interval:
        """The interval that goes with an assessment on the k folds `assessed`."""
        level, n = checked_level(level), self.model.n
        repeats = whole_number("repeats", repeats, 1, MOST_REPEATS)
        units = n if self.groups is None else int(self.groups.max()) + 1
        if not _FEWEST_FOLDS <= k <= min(_MOST_FOLDS, units // 2):
            k = min(_FEWEST_FOLDS, units // 2)
        if k < 3:
            raise InputError(f"An interval needs at least 6 rows or groups; there are {units}.")
        # Seeded by the assessment's own splits: repeatable from its seed, and no stream moves.
        rng = RNG(fingerprint(assessed.test_rows))
        plan, fits = KFold(k, groups=self.groups, strata=self.strata), k * (k + 1) // 2
        # Whole repeats at once, but of a slow model few enough to show progress.
        block = self.model.splits_per_block(Wanted.HELD_OUT, one_row_each=False)
        summaries, warnings = [], Counter[str]()
        with progress(repeats, "repeat") as advance:
            for part in chunks(repeats, min(_LOSSES_AT_ONCE // (k * n), block // fits)):
                folds = np.array([plan.fold_of_row(n, rng) for _ in range(part.start, part.stop)])
                summaries.append(self._summarise(self._losses(folds, k, n_jobs, warnings), folds))
                advance(len(folds))
        for text, count in warnings.items():
            warn(f"In {count:,} of {repeats * fits:,} nested refits: {text}.")
        nested, plain, squared_miss, naive = (
            float(np.nanmean(np.concatenate(parts))) for parts in zip(*summaries, strict=True)
        )
        # Inner fits see (k - 2) / k of the rows and outer ones (k - 1) / k: extrapolate to all.
        fall = (k - 2) / k * (nested - plain)
        variance = min(max(squared_miss * (k - 1) / k, naive), k * naive)
        quantile = critical_value(level)
        # Where inner fits blow up, that would drag both ends to 0. So it moves the upper end by
        # at most a quarter of the width, which a sound extrapolation stays well within.
        low, high = (
            error_interval(self.loss, plain - shift, variance, units, quantile)
            for shift in (fall, min(fall, quantile * variance**0.5 / 2))
        )
        return Interval(low.low, high.high)

    def _losses(
        self, folds: IntArray, k: int, n_jobs: int | None, warnings: Counter[str]
    ) -> FloatArray:
        """Each row's loss without its own fold and one other: repeats x other fold x rows.

        One fit serves both folds of a pair. Where the other fold is the row's own, it is the
        ordinary cross-validated loss.
        """
        repeats, n = folds.shape
        first, second = np.triu_indices(k)
        pair = np.empty((k, k), dtype=np.intp)
        pair[first, second] = pair[second, first] = np.arange(len(first))
        split_of_loss = (
            pair[:, folds].transpose(1, 0, 2) + len(first) * np.arange(repeats)[:, None, None]
        )
        cells = Splits.from_folds(split_of_loss.ravel(), repeats * len(first))
        splits = replace(cells, n=n, test_rows=cells.test_rows % n, noun="nested fold")
        scorer = LossScorer([self.loss])
        outcome = run([self.model], [splits], len(splits), Wanted.HELD_OUT, scorer, n_jobs=n_jobs)
        warnings.update(outcome.warnings)
        table = np.empty(split_of_loss.size)
        table[cells.test_rows] = np.concatenate([block[0].held_out for block in outcome.scores[0]])
        return table.reshape(split_of_loss.shape)

    @np.errstate(all="ignore")
    def _summarise(self, table: FloatArray, folds: IntArray) -> tuple[FloatArray, ...]:
        """Inner and outer errors, squared misses less their noise, and naive variances."""
        repeats, k, n = table.shape
        weights = np.ones(n) if self.importance is None else self.importance
        inner_weights = (folds[:, None, :] != np.arange(k)[:, None]) * weights
        with one_thread_for(n):
            inner = (np.vecdot(table, inner_weights) / inner_weights.sum(axis=2)).ravel()
        outer = np.take_along_axis(table, folds[:, None, :], axis=1).ravel()
        rows, repeat = np.tile(np.arange(n), repeats), np.arange(repeats).repeat(n)
        by_fold, by_repeat = (
            cell_means(outer, rows, cells, self.importance, self.groups)
            for cells in (repeat * k + folds.ravel(), repeat)
        )
        misses = (inner - by_fold.mean) ** 2 - by_fold.variance
        return inner, by_repeat.mean, misses, by_repeat.variance
