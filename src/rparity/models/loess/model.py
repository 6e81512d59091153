"""A loess as the validation engine sees it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np

from rparity.arrays import BoolArray, FloatArray, IntArray, chunks
from rparity.blas import one_thread
from rparity.data.splits import Splits
from rparity.errors import FitError, InputError
from rparity.formula import ModelFrame
from rparity.models.contract import BLOCK_ELEMENTS, Likelihood, Model, SplitPredictions, Wanted
from rparity.models.loess.batched_cv import TrainingSets
from rparity.models.loess.inputs import response_of
from rparity.models.loess.scaled_rows import ScaledRows
from rparity.models.loess.smoother import Smoother
from rparity.models.loess.specification import LoessSpec
from rparity.models.loess.statistics import LoessStatistics
from rparity.threads import room_for, stop_if_abandoned

SINGULAR = (
    "had too few distinct points for the polynomial, so as in R the pseudoinverse was used; a "
    "larger span or a lower degree avoids that"
)
#: The rows, over all splits of a block, that are refitted one split at a time in about a second.
_REFITTED_ROWS = 1 << 17
#: By timing, a refit of fewer rows spends too much of its time in Python to gain from threads.
_THREADED_ROWS = 15_000
#: By timing, a batch beats plain refits from this many sets on, and up to so many distinct x.
_FEWEST_SETS, _MOST_DISTINCT, _MOST_DISTINCT_DIRECT = 4, 2500, 300
#: Sets share more neighbourhoods where x has few values, so a batch has this many sets x values.
_SETS_BY_VALUES = 1 << 14


def working_axes(predictors: FloatArray, spec: LoessSpec) -> FloatArray:
    """Rows x predictors, as axes x rows in the kernels' order."""
    return predictors.T if len(spec.order) == 1 else predictors.T.take(spec.order, axis=0)


def rows_of(frame: ModelFrame, spec: LoessSpec) -> ScaledRows:
    """All of a frame's rows, ready to be smoothed."""
    if frame.offset is not None:
        raise InputError(
            "loess has no offset; R would take it for one more predictor. Subtract it from the "
            "response, as in I(y - z) ~ x."
        )
    x, y = working_axes(frame.predictors, spec), response_of(frame)
    return ScaledRows(x, y, frame.weights, spec)


class _Predictions:
    """One specification's answer for a block of splits, filled in by whichever route serves."""

    def __init__(self, splits: Splits, everywhere: bool) -> None:
        self.splits, self.everywhere = splits, everywhere
        self.values = np.empty((len(splits), splits.n) if everywhere else len(splits.test_rows))
        self.answered: BoolArray = np.zeros(len(splits), dtype=bool)
        self.singular = self.extrapolated = 0

    def finished(self) -> SplitPredictions:
        splits, table = self.splits, self.values if self.everywhere else None
        return SplitPredictions(
            self.values if table is None else table[splits.split_of_entry, splits.test_rows],
            table,
            warnings=+Counter({f"a neighbourhood {SINGULAR}": self.singular}),
            extrapolated=self.extrapolated,
        )


class LoessModel(Model):
    """Refits a loess on splits. A row outside a training set's range gets the direct local fit."""

    def __init__(self, frame: ModelFrame, spec: LoessSpec, smoother: Smoother | None) -> None:
        self.frame, self.spec = frame, spec
        self.x, self.y = working_axes(frame.predictors, spec), response_of(frame)
        self.rows, self.n_dropped, self.weights = frame.rows, frame.n_dropped, frame.weights
        self.caveats = frame.caveats
        self._smoother = smoother or Smoother(rows_of(frame, spec), spec).start()

    @cached_property
    def fitted(self) -> FloatArray:
        return self._smoother.rows.restore(self._smoother.fitted)

    @property
    def complexity(self) -> float:
        # The rule behind enp_target. It needs no fit, and falls with every rise in the span.
        return 1.2 * self.spec.terms / self.spec.span

    @property
    def likelihood(self) -> Likelihood:
        return LoessStatistics(self._smoother).likelihood

    def fit_responses(self, responses: FloatArray) -> FloatArray:
        smoother, rows = self._smoother, self._smoother.rows
        return np.array(
            [rows.restore(smoother.refitted(y).fitted) for y in rows.arrange(responses)]
        )

    def splits_per_block(self, wanted: Wanted, one_row_each: bool) -> int:
        batched = self._is_batched(self.spec)
        return max(1, (BLOCK_ELEMENTS if batched else _REFITTED_ROWS) // self.n)

    def blocks_at_once(self) -> int:
        # Learning a term again may call a function that the user registered.
        if self.n < _THREADED_ROWS or self.frame.learns_from_rows:
            return 0
        return room_for(8 * self.x.size)

    def shares_work_with(self, other: Model) -> bool:
        return (
            isinstance(other, LoessModel)
            and not (self.frame.learns_from_rows or other.frame.learns_from_rows)
            and (self.spec.d_smooth, self.spec.normalize, self.weights is None)
            == (other.spec.d_smooth, other.spec.normalize, other.weights is None)
            and np.array_equal(self.x, other.x)
            and np.array_equal(self.y, other.y)
            and (self.weights is None or np.array_equal(self.weights, np.asarray(other.weights)))
        )

    def predict_splits(self, splits: Splits, wanted: Wanted) -> SplitPredictions:
        return self.predict_together([self], splits, wanted)[0]

    @classmethod
    def predict_together(
        cls, models: Sequence[Self], splits: Splits, wanted: Wanted
    ) -> list[SplitPredictions]:
        first, everywhere = models[0], wanted is not Wanted.HELD_OUT
        step = len(splits)
        batched = [model.spec for model in models if first._is_batched(model.spec)]
        if batched:
            step = max(12, _SETS_BY_VALUES // len(first._distinct[0]))
            step = min(step, BLOCK_ELEMENTS // (2 * first.n))
        blocks = []
        for part in chunks(len(splits), step):
            block = splits[part]
            answers = {model.spec: _Predictions(block, everywhere) for model in models}
            if batched and len(splits) >= _FEWEST_SETS:
                first._batch({spec: answers[spec] for spec in batched}, block, everywhere)
            for j in np.flatnonzero(~np.all([each.answered for each in answers.values()], axis=0)):
                stop_if_abandoned()
                first._refit(answers, block, int(j))
            blocks.append([answers[model.spec].finished() for model in models])
        return [SplitPredictions.join(parts) for parts in zip(*blocks, strict=True)]

    def _batch(
        self, answers: dict[LoessSpec, _Predictions], splits: Splits, everywhere: bool
    ) -> None:
        """Answer for all the splits whose fits `TrainingSets` can vouch for."""
        rows, (distinct, value_of_row), count = self._smoother.rows, self._distinct, len(splits)
        times = rows.arrange(splits.counts())
        if not times.any(axis=1).all():
            return
        asked_of, asked = splits.split_of_entry, value_of_row[splits.test_rows]
        held_out = asked_of * len(distinct) + asked if everywhere else slice(None)
        if everywhere:
            asked_of, asked = np.divmod(np.arange(count * len(distinct)), len(distinct))
        finest = min(spec.leaf_share for spec in answers)
        with one_thread():
            sets = TrainingSets(rows, times, distinct[asked], asked_of, finest)
            outside = splits.totals(sets.outside[held_out].astype(float))
            for spec, answer in answers.items():
                values, answer.answered = sets.predict(spec)
                answer.values = values.reshape(count, -1)[:, value_of_row] if everywhere else values
                answer.extrapolated = 0 if spec.direct else int(outside @ answer.answered)

    def _refit(self, answers: dict[LoessSpec, _Predictions], splits: Splits, j: int) -> None:
        """A plain refit of split j, for each specification that has no answer for it yet."""
        frame, x, train = self.frame, self.x, splits.train(j)
        if frame.learns_from_rows and len(train):
            everywhere = any(answer.everywhere for answer in answers.values())
            ((_, frame),) = frame.by_training_set(splits[j : j + 1], everywhere)
            x = working_axes(frame.predictors, self.spec)
        held_out = x.take(splits.test(j), axis=1)
        weights = None if frame.weights is None else frame.weights[train]
        try:
            if not len(train):
                raise FitError("There are none, so there is nothing to fit.")
            rows = ScaledRows(x.take(train, axis=1), self.y[train], weights, self.spec)
            outside = int(np.count_nonzero(~rows.surround(rows.normalised(held_out))))
            for spec, answer in answers.items():
                if not answer.answered[j]:
                    smoother = Smoother(rows, spec).start()
                    at, points = (j, x) if answer.everywhere else (splits.test_slice(j), held_out)
                    answer.values[at] = smoother.predict(points, extrapolate=True)
                    answer.singular += smoother.singular > 0
                    answer.extrapolated += 0 if spec.direct else outside
        except FitError as error:
            raise FitError(f"In the training rows of {splits.name(j)}: {error}") from None

    def _is_batched(self, spec: LoessSpec) -> bool:
        if spec.d > 1 or spec.iterations > 1 or self.frame.learns_from_rows:
            return False
        values = 1 + np.count_nonzero(np.diff(self._smoother.x[0]))
        return bool(values <= (_MOST_DISTINCT_DIRECT if spec.direct else _MOST_DISTINCT))

    @cached_property
    def _distinct(self) -> tuple[FloatArray, IntArray]:
        """The distinct values of a single predictor, and which of them each row has."""
        return np.unique(self.x[0], return_inverse=True)
