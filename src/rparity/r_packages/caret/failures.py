"""caret's way with a fit that fails on a split: it predicts nothing there, and `train` goes on."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from rparity.arrays import FloatArray
from rparity.data.splits import Splits
from rparity.models.contract import Model, SplitPredictions, Wanted

#: How the warning for such a split begins. The error's own text follows.
FAILED = "the fit failed, so the split is left out of the scores, as in caret. "
_UNDEFINED = "a held-out row has no prediction, so it is left out of the scores, as in caret"


class MissingOnFailure(Model):
    """Another model, whose held-out predictions are NaN for a split that it cannot fit."""

    def __init__(self, model: Model) -> None:
        self.model, self.y, self.rows, self.classes = model, model.y, model.rows, model.classes
        self.family, self.gives, self.caveats = model.family, model.gives, model.caveats

    def splits_per_block(self, wanted: Wanted, one_row_each: bool) -> int:
        return self.model.splits_per_block(wanted, one_row_each)

    def blocks_at_once(self) -> int:
        return self.model.blocks_at_once()

    def shares_work_with(self, other: Model) -> bool:
        return isinstance(other, MissingOnFailure) and self.model.shares_work_with(other.model)

    @classmethod
    def predict_together(
        cls, models: Sequence[Self], splits: Splits, wanted: Wanted
    ) -> list[SplitPredictions]:
        wrapped = [each.model for each in models]
        try:
            answers = type(wrapped[0]).predict_together(wrapped, splits, wanted)
        except ValueError as error:
            # scikit-learn's error for a bad parameter is a TypeError too. No rows are to blame.
            if isinstance(error, TypeError):
                raise
            if len(splits) == 1:
                return [each._nothing(splits, error) for each in models]
            halves = splits[: len(splits) // 2], splits[len(splits) // 2 :]
            parts = (cls.predict_together(models, half, wanted) for half in halves)
            return [SplitPredictions.join(pair) for pair in zip(*parts, strict=True)]
        return [_checked(answer, splits) for answer in answers]

    def _nothing(self, split: Splits, error: ValueError) -> SplitPredictions:
        rows, classes = len(split.test_rows), len(self.classes or ())
        # Without the split's name, equal causes are counted together.
        cause = str(error).partition("(Raised by")[0].strip().rstrip(".")
        missing = np.full((rows, classes) if classes > 2 else rows, np.nan)
        return SplitPredictions(missing, warnings=Counter([FAILED + cause]))


def lacks_prediction(predictions: FloatArray) -> NDArray[np.bool_]:
    """For each held-out row, whether its number or its row of probabilities is NaN."""
    return np.isnan(predictions if predictions.ndim == 1 else predictions[:, 0])


def _checked(answer: SplitPredictions, splits: Splits) -> SplitPredictions:
    """An answer that warns of its NaNs. Its choices go, since a split that failed has none."""
    missing, warned = lacks_prediction(answer.held_out), answer.warnings
    if missing.any():
        warned = warned + Counter({_UNDEFINED: len(np.unique(splits.split_of_entry[missing]))})
    return replace(answer, warnings=warned, chosen=None)
