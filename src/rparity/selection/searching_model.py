"""What `step` and `regsubsets` share as models: each training set makes its own search."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rparity.arrays import FloatArray
from rparity.data.splits import Splits
from rparity.errors import InputError, InputTypeError
from rparity.formula import ModelFrame
from rparity.models.contract import Model, SplitPredictions, Wanted
from rparity.models.glm.specification import GLMSpecification
from rparity.threads import room_for

#: A block of splits passes over about this many numbers, and has at most this many searches.
_BLOCK_ELEMENTS, _BLOCK_SEARCHES = 200_000, 8


@dataclass(frozen=True, eq=False)
class Choice:
    """What the search on one training set ends with."""

    #: The chosen model's prediction for every row, on the scale of the response.
    means: FloatArray
    chosen: tuple[str, ...]
    warnings: Iterable[str] = ()

    def answer(self, split: Splits, wanted: Wanted) -> SplitPredictions:
        """The engine's form of it, for a block of one split."""
        return SplitPredictions(
            self.means[split.test_rows],
            None if wanted is Wanted.HELD_OUT else self.means[None],
            warnings=Counter(dict.fromkeys(self.warnings, 1)),
            chosen=[self.chosen],
        )


class SearchingModel(Model):
    """A search among the terms or columns of `frame`, which holds every candidate."""

    choices: tuple[str, ...]

    def __init__(
        self, frame: ModelFrame, specification: GLMSpecification, choices: tuple[str, ...]
    ) -> None:
        self.frame, self.specification, self.choices = frame, specification, choices
        response, self.family = specification.response, specification.family
        self.y, self.weights, self.classes = response.y, response.weights, response.classes
        self.rows, self.n_dropped, self.caveats = frame.rows, frame.n_dropped, frame.caveats

    def splits_per_block(self, wanted: Wanted, one_row_each: bool) -> int:
        size = self.n * len(self.frame.column_names)
        return int(np.clip(_BLOCK_ELEMENTS // max(size, 1), 1, _BLOCK_SEARCHES))

    def blocks_at_once(self) -> int:
        # Learning a term again may call a function that the user registered.
        if self.frame.learns_from_rows or self.specification.family.is_users:
            return 0
        return room_for(4 * self.n * len(self.frame.column_names)) if self._is_heavy else 0

    @property
    def _is_heavy(self) -> bool:
        """Whether a search spends its time outside Python. If not, threads only slow it."""
        return self.n * len(self.frame.column_names) >= _BLOCK_ELEMENTS

    def learned_by(self, split: Splits, wanted: Wanted) -> tuple[ModelFrame, GLMSpecification]:
        """All rows under what the split's training rows learn, such as a spline's knots."""
        if wanted is Wanted.COEFFICIENTS:
            raise InputTypeError(
                "Each resample chooses its own variables, so its coefficients do not correspond "
                "to another's. Resample the chosen model, or use assess for how often each "
                "variable is chosen."
            )
        try:
            # This allows a level that the training rows lack, as the search may pass it over.
            frame = self.frame.learned_from(split.train(0))
        except InputError:
            # This asks only for the rows that the split predicts, and names it in an error.
            ((_, frame),) = self.frame.by_training_set(split, wanted is not Wanted.HELD_OUT)
        if frame.weights is None or frame.weights is self.frame.weights:
            return frame, self.specification
        return frame, self.specification.with_weights(frame.weights)
