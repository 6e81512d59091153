"""A loess as the validation engine sees it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from rparity.arrays import FloatArray, IntArray, chunks
from rparity.blas import one_thread
from rparity.data.factors import Factor, Logical
from rparity.data.splits import Splits
from rparity.errors import FitError, InputError
from rparity.formula import ModelFrame
from rparity.models.contract import BLOCK_ELEMENTS, Model, SplitPredictions, Wanted
from rparity.models.loess.arguments import Settings
from rparity.models.loess.batched_cv import Line, TrainingSets
from rparity.models.loess.local import TooNarrowError
from rparity.models.loess.recipe import Recipe
from rparity.models.loess.rows import Rows
from rparity.models.loess.smoother import Smoother
from rparity.models.loess.tree import Cell

SINGULAR = (
    "had too few distinct points for the polynomial, so as in R the pseudoinverse was used; a "
    "larger span or a lower degree avoids that"
)
#: The rows, over all splits of a block, that are refitted one split at a time in about a second.
_REFITTED_ROWS = 1 << 17
#: Fitting training sets together pays from this many sets on, and up to this many distinct values.
_FEWEST_SETS, _MOST_SPOTS, _MOST_DIRECT_SPOTS = 4, 2500, 300


def response_of(frame: ModelFrame) -> FloatArray:
    """The response as numbers; a logical one counts as 0 and 1."""
    response = frame.response
    if isinstance(response, Logical):
        return response.codes.astype(float)
    if isinstance(response, Factor) or response.size != frame.n:
        problem = "holds labels" if isinstance(response, Factor) else "has several columns"
        raise InputError(f"loess needs one numeric response, but {frame.response_name} {problem}.")
    return response.reshape(-1)


def working_axes(predictors: FloatArray, settings: Settings) -> FloatArray:
    """Rows x predictors, as axes x rows in the kernels' order."""
    return predictors.T if len(settings.order) == 1 else predictors.T.take(settings.order, axis=0)


def rows_of(frame: ModelFrame, settings: Settings) -> Rows:
    """All of a frame's rows, ready to be smoothed."""
    if frame.offset is not None:
        raise InputError(
            "loess has no offset; R would take it for one more predictor. Subtract it from the "
            "response, as in I(y - z) ~ x."
        )
    x, y = working_axes(frame.predictors, settings), response_of(frame)
    return Rows(x, y, frame.weights, settings.recipe.normalize, settings.names)


class _Answer(NamedTuple):
    """One recipe's predictions for some splits: at their held-out rows, or at all rows."""

    values: FloatArray
    singular: int
    extrapolated: int


class LoessModel(Model):
    """Refits a loess on splits. A row outside a training set's range gets the direct local fit."""

    def __init__(self, frame: ModelFrame, settings: Settings, smoother: Smoother | None) -> None:
        self.frame, self.settings, self.recipe = frame, settings, settings.recipe
        self.x, self.y = working_axes(frame.predictors, settings), response_of(frame)
        self.rows, self.n_dropped, self.weights = frame.rows, frame.n_dropped, frame.weights
        self.caveats = frame.caveats
        if smoother is not None:
            self._smoother = smoother

    @cached_property
    def _smoother(self) -> Smoother:
        return Smoother(rows_of(self.frame, self.settings), self.recipe).start()

    @cached_property
    def _line(self) -> Line:
        return Line(self.x[0], self.y, self.weights)

    @cached_property
    def fitted(self) -> FloatArray:
        return self._smoother.rows.restore(self._smoother.fitted)

    @property
    def complexity(self) -> float:
        # The rule behind enp_target. It needs no fit, and falls with every rise in the span.
        return 1.2 * self.recipe.terms / self.recipe.span

    def fit_responses(self, responses: FloatArray) -> FloatArray:
        smoother, rows = self._smoother, self._smoother.rows
        return np.array(
            [rows.restore(smoother.refitted(y).fitted) for y in rows.arrange(responses)]
        )

    def splits_per_block(self, wanted: Wanted, one_row_each: bool) -> int:
        batched = self._is_batched(self.recipe)
        return max(1, (BLOCK_ELEMENTS if batched else _REFITTED_ROWS) // self.n)

    def shares_work_with(self, other: Model) -> bool:
        return (
            isinstance(other, LoessModel)
            and not (self._relearns or other._relearns)
            and (self.recipe.free, self.recipe.normalize, self.weights is None)
            == (other.recipe.free, other.recipe.normalize, other.weights is None)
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
        answers: dict[Recipe, list[_Answer]] = {model.recipe: [] for model in models}
        batched = [r for r in answers if len(splits) >= _FEWEST_SETS and first._is_batched(r)]
        step = first._line.sets_at_once if batched else len(splits)
        for part in chunks(len(splits), step):
            block = splits if step >= len(splits) else splits[part]
            found = first._batch(batched, block, everywhere) if batched else {}
            for recipe, answer in found.items():
                answers[recipe].append(answer)
            if others := [recipe for recipe in answers if recipe not in found]:
                for recipe, answer in first._refit(others, block, everywhere):
                    answers[recipe].append(answer)
        return [_joined(answers[model.recipe], splits, everywhere) for model in models]

    def _batch(
        self, recipes: Sequence[Recipe], splits: Splits, everywhere: bool
    ) -> dict[Recipe, _Answer]:
        """The answers that `TrainingSets` can give. A plain refit explains what it cannot."""
        line, count, width = self._line, len(splits), len(self._line.grid)
        owners, spots = splits.test_owners, line.spot_of_row[splits.test_rows]
        held_out = owners * width + spots if everywhere else slice(None)
        if everywhere:
            owners, spots = np.divmod(np.arange(count * width), width)
        found = {}
        with suppress(TooNarrowError), one_thread():
            sets = TrainingSets(line, splits, owners, spots, min(r.leaf_share for r in recipes))
            outside = int(sets.outside[held_out].sum())
            for recipe in recipes:
                if (answer := sets.predict(recipe)) is not None:
                    values, singular = answer
                    if everywhere:
                        values = values.reshape(count, width).take(line.spot_of_row, axis=1)
                    found[recipe] = _Answer(values, singular, 0 if recipe.direct else outside)
        return found

    def _refit(
        self, recipes: Sequence[Recipe], splits: Splits, everywhere: bool
    ) -> Iterator[tuple[Recipe, _Answer]]:
        """Fit one split at a time. The recipes share its sorting, normalising and cuts."""
        for j in range(len(splits)):
            x, train, test = self._axes(splits, j), self._training_rows(splits, j), splits.test(j)
            weights = None if self.weights is None else self.weights[train]
            held_out = x.take(test, axis=1)
            try:
                if not len(train):
                    raise FitError("There are none, so there is nothing to fit.")
                given = x.take(train, axis=1), self.y[train], weights
                rows = Rows(*given, self.recipe.normalize, self.settings.names)
                root = Cell(rows.x[: self.recipe.free])
                outside = len(test) - int(rows.surround(rows.normalised(held_out)).sum())
                for recipe in recipes:
                    smoother = Smoother(rows, recipe).start(root)
                    values = smoother.predict(x if everywhere else held_out, extrapolate=True)
                    counts = smoother.singular > 0, 0 if recipe.direct else outside
                    yield recipe, _Answer(values, *counts)
            except FitError as error:
                raise FitError(f"In the training rows of {splits.name(j)}: {error}") from None

    def _is_batched(self, recipe: Recipe) -> bool:
        if recipe.d > 1 or recipe.iterations > 1 or self._relearns:
            return False
        return self._spots <= (_MOST_DIRECT_SPOTS if recipe.direct else _MOST_SPOTS)

    @cached_property
    def _order(self) -> IntArray:
        return self.x[0].argsort()

    @cached_property
    def _spots(self) -> int:
        """How many distinct values a single predictor has."""
        return 1 + int(np.count_nonzero(np.diff(self.x[0, self._order])))

    def _training_rows(self, splits: Splits, j: int) -> IntArray:
        """A single predictor is sorted once, for all training sets."""
        rows = splits.train(j)
        if self.recipe.d > 1:
            return rows
        return self._order.repeat(np.bincount(rows, minlength=self.n)[self._order])

    @property
    def _relearns(self) -> bool:
        """Whether a predictor, such as `scale(x)`, is learned again from each training set."""
        return self.frame.predictors_by_split() is not None

    def _axes(self, splits: Splits, j: int) -> FloatArray:
        """The predictors of all rows, as split j learns them."""
        relearn = self.frame.predictors_by_split()
        return self.x if relearn is None else working_axes(relearn(splits, j), self.settings)


def _joined(answers: Sequence[_Answer], splits: Splits, everywhere: bool) -> SplitPredictions:
    parts, singular, extrapolated = zip(*answers, strict=True)
    values = parts[0].ravel() if len(parts) == 1 else np.concatenate(parts, axis=None)
    table = values.reshape(len(splits), splits.n) if everywhere else None
    return SplitPredictions(
        values if table is None else table[splits.test_owners, splits.test_rows],
        table,
        warnings=+Counter({f"a neighbourhood {SINGULAR}": int(sum(singular))}),
        extrapolated=int(sum(extrapolated)),
    )
