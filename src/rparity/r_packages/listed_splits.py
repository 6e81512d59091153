"""A plan whose rows are fixed before it meets a model: rsample's splits, and caret's `index`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from rparity.arrays import IntArray
from rparity.data.splits import Splits, other_rows
from rparity.errors import InputError
from rparity.models.contract import Model
from rparity.validation.plans.base import Plan, Seed
from rparity.validation.plans.given import (
    GIVEN_FOLDS_HAVE_NO_INTERVAL,
    GivenSplits,
    check_groups_stay_whole,
)
from rparity.validation.row_arguments import among_rows_used


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ListedSplits(Plan):
    """Splits given by their training rows, their test rows or both. A side left out is the rest."""

    trains: Sequence[IntArray] | None = None
    tests: Sequence[IntArray] | None = None
    #: Each split's name, as R has it.
    names: Sequence[str] = ()
    #: The number of rows that the splits were drawn for, if it is known.
    n: int | None = None
    pooling, no_interval = "rows", GIVEN_FOLDS_HAVE_NO_INTERVAL

    def splits_per_repeat(self, n: int) -> int:
        return len(self.names) // self.repeats

    def bind(self, model: Model, groups: Any = None) -> Self:
        bound = super().bind(model, groups)._on_rows(model.rows, model.n_given)
        if bound.groups is not None:
            check_groups_stay_whole(bound.draw(model.n, None), bound.groups)
        return bound

    def within(self, rows: IntArray, n: int) -> Self:
        """Each split, cut down to these rows."""
        return super().within(rows, n)._on_rows(rows, n)

    def draw(self, n: int, seed: Seed) -> Iterator[Splits]:
        self._check_size(n)
        for j in range(len(self.names)):
            train, test = self._sides(j, n)
            # A model is quicker where it knows that all other rows train.
            is_the_rest = self.trains is None or np.array_equal(train, other_rows(n, test))
            piece = Splits.of(n, [test], None if is_the_rest else [train], noun="split")
            yield replace(piece, labels=np.array([self.names[j]]))

    def _sides(self, j: int, n: int) -> tuple[IntArray, IntArray]:
        if self.trains is None:
            assert self.tests is not None
            return other_rows(n, self.tests[j]), self.tests[j]
        train = self.trains[j]
        return train, other_rows(n, train) if self.tests is None else self.tests[j]

    def _check_size(self, n: int) -> None:
        if self.n not in (None, n):
            raise InputError(
                f"These splits were drawn for {self.n} rows, but the data has {n}. Fit the model "
                "to the frame that was split, or split this one."
            )
        last = max(rows.max(initial=0) for rows in (*(self.trains or ()), *(self.tests or ())))
        if last >= n:
            raise InputError(
                f"The splits list row {last}, but the data has rows 0 to {n - 1}. Subtract 1 from "
                "rows that come from R."
            )

    def _on_rows(self, used: IntArray, n: int) -> Self:
        """The splits of the rows `used` among n, without any that have none to train on."""
        self._check_size(n)
        sides = (self._sides(j, n) for j in range(len(self.names)))
        if not np.array_equal(used, np.arange(n)):
            sides = ((among_rows_used(a, used), among_rows_used(b, used)) for a, b in sides)
        kept = [(name, a, b) for name, (a, b) in zip(self.names, sides, strict=True) if len(a)]
        if not any(len(test) for _, _, test in kept):
            raise InputError("No split has both training rows and held-out rows.")
        names, trains, tests = zip(*kept, strict=True)
        plan = replace(self, trains=trains, tests=tests, names=names, n=len(used))
        return replace(plan, repeats=GivenSplits(list(plan.draw(len(used), None))).repeats)
