"""What the models of one run share: the plan, its splits and the scores."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rparity.arrays import FloatArray, IntArray
from rparity.data.splits import Splits
from rparity.validation.losses import Loss
from rparity.validation.metrics import Metric
from rparity.validation.plans import Plan
from rparity.validation.uncertainty import Means, cell_means


@dataclass(frozen=True, eq=False)
class Resampling:
    """A bound plan, the splits that it drew, and how they are scored."""

    plan: Plan
    splits: Splits
    losses: Mapping[str, Loss]
    metrics: Mapping[str, Metric]
    importance: FloatArray | None
    #: The mean number of training rows.
    training_size: float

    @cached_property
    def repeat_of_split(self) -> IntArray:
        return np.arange(len(self.splits)) // (len(self.splits) // self.plan.repeats)

    @cached_property
    def repeat_of_entry(self) -> IntArray:
        """The repeat of each entry of `splits.test_rows`."""
        return self.repeat_of_split[self.splits.split_of_entry]

    @property
    def is_leave_one_out(self) -> bool:
        """Whether no split holds out more than one row, however the plan was given."""
        return len(self.splits) > 1 and int(self.splits.test_sizes.max()) == 1

    def weights_of(self, rows: IntArray) -> FloatArray | None:
        return None if self.importance is None else self.importance[rows]

    def means(self, losses: FloatArray) -> Means:
        """Each repeat's mean of held-out losses, with its naive variance."""
        rows, repeats = self.splits.test_rows, self.repeat_of_entry
        return cell_means(losses, rows, repeats, self.importance, self.plan.groups)
