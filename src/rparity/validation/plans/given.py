"""Plans that users bring: their own fold labels, a scikit-learn splitter, or pairs of rows."""

from __future__ import annotations

import copy
import numbers
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self, TypeAlias

import numpy as np
import pandas as pd

from rparity.arrays import AnyArray, IntArray
from rparity.data.splits import Splits
from rparity.errors import InputError, InputTypeError, whole_number
from rparity.models.contract import Model
from rparity.rng import RNG, drawn_seed, stream
from rparity.typing import Vector
from rparity.validation.plans.base import MOST_REPEATS, Plan, Seed
from rparity.validation.row_arguments import (
    among_rows_used,
    label_codes,
    on_rows_used,
    own_copy,
    positions,
)


class Splitter(Protocol):
    """A scikit-learn splitter, such as `KFold(10)`."""

    def split(self, X: Any, y: Any, groups: Any) -> Iterable[tuple[Any, Any]]: ...


#: A plan, one fold label a row, a splitter, or pairs of training and test rows.
PlanLike: TypeAlias = Plan | Vector | Splitter | Iterable[tuple[Vector, Vector]]

GIVEN_FOLDS_HAVE_NO_INTERVAL = (
    "An interval needs folds that can be drawn again, and your own may keep related rows "
    "together. Use assess with rp.kfold(10), or rp.kfold(10, groups=...) for related rows."
)


def bound_plan(plan: Any, model: Model, groups: Any, seed: Seed) -> Plan:
    """Whatever the user passed as a plan, for this model's rows."""
    if isinstance(plan, Plan):
        return plan.bind(model, groups)
    unfit = isinstance(plan, str | numbers.Number | type)
    if unfit or not (hasattr(plan, "split") or np.iterable(plan)):
        raise InputTypeError(
            "plan must be a plan such as rp.kfold(10), one fold label a row, or a scikit-learn "
            f"splitter such as KFold(10); got {plan!r}."
        )
    labels = model.groups if groups is None else on_rows_used("groups", groups, model)
    groups = None if labels is None else label_codes("groups", labels)[0]
    # PredefinedSplit lists the rows of the data, whatever it is asked to split.
    if len(getattr(plan, "test_fold", ())) == model.n_given != model.n:
        plan = plan.split()
    given: Plan
    if hasattr(plan, "split"):
        y = model.y.astype(np.intp) if model.classes else model.y
        given = GivenSplits.from_splitter(_seeded(plan, seed), y, labels)
    else:
        plan = plan if hasattr(plan, "__len__") else list(plan)
        if isinstance(plan, list | tuple) and plan and _is_list(plan[0]):
            given = GivenSplits(_read_pairs(plan, model.n_given, model.rows), groups=groups)
        else:
            given = GivenFolds.of("plan", plan, model)
    if groups is not None:
        check_groups_stay_whole(given.draw(model.n, None), groups)
    return replace(given, groups=groups)


def _is_list(value: Any) -> bool:
    return np.iterable(value) and not isinstance(value, str | bytes)


def _seeded(splitter: Any, seed: Seed) -> Any:
    """A splitter that has no `random_state` of its own follows the call's seed."""
    if seed is None or getattr(splitter, "random_state", 0) is not None:
        return splitter
    splitter = copy.copy(splitter)
    splitter.random_state = drawn_seed(stream(seed))
    return splitter


@dataclass(frozen=True, eq=False, repr=False)
class GivenFolds(Plan):
    """One fold for each distinct label."""

    codes: IntArray
    labels: AnyArray
    pooling, no_interval = "rows", GIVEN_FOLDS_HAVE_NO_INTERVAL

    @classmethod
    def of(cls, argument: str, labels: Any, model: Model) -> GivenFolds:
        labels = own_copy(argument, labels)
        is_mask = pd.api.types.infer_dtype(np.asarray(labels[:100])) == "boolean"
        are_rows = labels.dtype.kind in "iu" and 2 < len(labels) < model.n
        are_rows = are_rows and len(set(labels)) == len(labels)
        if is_mask or are_rows:
            raise InputError(
                f"{argument} looks like the training rows, but here each label makes a fold. To "
                f"train on them and hold out the rest, use the plan rp.holdout"
                + ("(mask). For two folds, pass mask.astype(int)." if is_mask else "(rows).")
            )
        return cls(*label_codes(argument, on_rows_used(argument, labels, model)))

    def splits_per_repeat(self, n: int) -> int:
        return len(self.labels)

    def within(self, rows: IntArray, n: int) -> Self:
        kept, codes = np.unique(self.codes[rows], return_inverse=True)
        return replace(super().within(rows, n), codes=codes, labels=self.labels[kept])

    def _draw_once(self, n: int, rng: RNG, repeat: int) -> Splits:
        if len(self.labels) < 2:
            raise InputError(
                f"The fold labels must make at least 2 folds; all are {self.labels[0]}."
            )
        return replace(Splits.from_folds(self.codes, len(self.labels)), labels=self.labels)

    def _title(self) -> str:
        return f"{len(self.labels)} given folds"


@dataclass(frozen=True, eq=False, repr=False)
class GivenSplits(Plan):
    """Splits listed in full. `repeats` counts the runs of them that hold no row out twice."""

    pieces: Sequence[Splits]
    splitter: Any = None
    y: AnyArray | None = None
    #: The groups as the user gave them. A splitter deals them out in its own order of labels.
    labels: AnyArray | None = None
    pooling, no_interval = "rows", GIVEN_FOLDS_HAVE_NO_INTERVAL

    def __post_init__(self) -> None:
        object.__setattr__(self, "repeats", _count_repeats(self.pieces))

    @classmethod
    def from_splitter(cls, splitter: Any, y: AnyArray, labels: Any) -> GivenSplits:
        groups = None if labels is None else label_codes("groups", labels)[0]
        labels = None if labels is None else np.asarray(labels)
        pairs = splitter.split(np.zeros((len(y), 1)), y, labels)
        pieces = _read_pairs(pairs, len(y), np.arange(len(y)))
        return cls(pieces, splitter, y, labels, groups=groups)

    def splits_per_repeat(self, n: int) -> int:
        return len(self.pieces) // self.repeats

    def within(self, rows: IntArray, n: int) -> Any:
        if self.y is None:
            raise InputError(
                "Listed splits cannot be drawn again inside a training set. Tune with a plan such "
                "as rp.kfold(10), with fold labels, or with a scikit-learn splitter."
            )
        labels = None if self.labels is None else self.labels[rows]
        return self.from_splitter(self.splitter, self.y[rows], labels)

    def draw(self, n: int, seed: Seed) -> Iterator[Splits]:
        return iter(self.pieces)

    def _title(self) -> str:
        kind = "given" if self.splitter is None else type(self.splitter).__name__
        return f"{len(self.pieces)} {kind} splits"


def _read_pairs(pairs: Iterable[Any], n_given: int, used: IntArray) -> list[Splits]:
    """Pairs of positions among `n_given` rows, as splits of the rows `used`."""
    pieces, n = [], len(used)
    all_used = np.array_equal(used, np.arange(n_given))
    for j, pair in enumerate(pairs):
        whole_number("The number of splits", j + 1, maximum=MOST_REPEATS)
        if not (_is_list(pair) and len(pair := list(pair)) == 2 and all(map(_is_list, pair))):
            raise InputError(
                f"Split {j} must be a pair (training rows, test rows), each a non-empty list of "
                f"positions from 0 to {n_given - 1}."
            )
        parts = (positions(f"Each part of split {j}", rows, n_given) for rows in pair)
        train, test = (rows if all_used else among_rows_used(rows, used) for rows in parts)
        if not (len(train) and len(test)):
            raise InputError(f"The fit left out all training rows, or all test rows, of split {j}.")
        piece = Splits.of(n, [test], first=j, noun="split")
        others = piece.train(0)
        if len(others) + len(test) != n or not np.isin(train, others).all():
            raise InputError(f"Split {j} holds out a row twice, or one that it also trains on.")
        pieces.append(
            piece if np.array_equal(train, others) else replace(piece, train_rows=[train])
        )
    if not pieces:
        raise InputError("The plan gave no splits.")
    return pieces


def _count_repeats(pieces: Sequence[Splits]) -> int:
    """The fewest equal runs of splits in which no row is held out twice, else one a split."""
    tests = [piece.test_rows for piece in pieces]
    repeats = int(np.bincount(np.concatenate(tests)).max())
    size, extra = divmod(len(tests), repeats)
    runs = (np.concatenate(tests[start : start + size]) for start in range(0, len(tests), size))
    return repeats if not extra and all(np.bincount(run).max() == 1 for run in runs) else len(tests)


def check_groups_stay_whole(pieces: Iterable[Splits], groups: IntArray) -> None:
    """Refuse a split that has rows of one group on both of its sides."""
    sizes = np.bincount(groups)
    for splits in pieces:
        if splits.train_rows is None:
            # All other rows train, so a split must hold out the whole of each group it touches.
            cells = splits.split_of_entry * len(sizes) + groups[splits.test_rows]
            cells, held_out = np.unique(cells, return_counts=True)
            broken = (cells[held_out < sizes[cells % len(sizes)]] // len(sizes)).tolist()
        else:
            sides = ((groups[splits.test(j)], groups[splits.train(j)]) for j in range(len(splits)))
            broken = [j for j, (test, train) in enumerate(sides) if np.isin(test, train).any()]
        if broken:
            raise InputError(
                f"{splits.name(broken[0]).capitalize()} trains on rows of a group that it holds "
                "out. Use a plan that keeps groups whole, such as rp.kfold(10) or GroupKFold."
            )
