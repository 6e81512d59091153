"""Evaluates a formula's variables on the caller's data, and chooses the rows to keep."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from rparity.arrays import BoolArray, IntArray
from rparity.data.factors import Factor, Text
from rparity.data.frames import Table
from rparity.errors import InputError
from rparity.formula.column_lookup import unknown_column
from rparity.formula.evaluator import Evaluator, Memory
from rparity.formula.limits import check_size, size_of
from rparity.formula.syntax import Call, Name, Node, names_in
from rparity.formula.terms import Terms
from rparity.formula.values import Matrix, Value, missing_in, numbers, stray_text, vector

#: The keys of the arguments among the variables. No expression prints like them.
WEIGHTS, OFFSET = "weights=", "offset="


@dataclass(eq=False)
class Variables:
    """The values of a frame's variables on `n` rows, and what computing them showed."""

    n: int
    #: Each variable's expression. Weights or an offset given as an array have none.
    nodes: Mapping[str, Node]
    values: dict[str, Value] = field(default_factory=dict)
    #: What each call learned.
    memory: Memory = field(default_factory=dict)
    #: For each variable in which rows affect one another, the calls that make it so.
    pooling: dict[str, list[Node]] = field(default_factory=dict)
    #: For each variable that gives rows values by their positions, the part that does.
    positional: dict[str, Node] = field(default_factory=dict)
    #: For each variable, the first call that made NaN.
    undefined: dict[str, Node] = field(default_factory=dict)
    #: The unit of each variable that is a date or a time.
    time_units: dict[str, str] = field(default_factory=dict)
    #: Where each variable is missing, if anywhere.
    missing: dict[str, BoolArray] = field(default_factory=dict)
    #: The variables that may have infinite values.
    _not_finite: list[str] = field(default_factory=list)

    def compute(self, key: str, evaluator: Evaluator) -> None:
        node = self.nodes[key]
        evaluator.pooling, evaluator.undefined, evaluator.positional = [], [], None
        value = evaluator.value(node)
        if len(value) != self.n:
            raise node.error(
                f"This must have one value for each of {self.n} rows; got {len(value)}."
            )
        if isinstance(value, Text) and isinstance(node, Name):
            _check_text(node, value)
        if key in (WEIGHTS, OFFSET):
            try:
                value = vector(value)
            except InputError as error:
                raise node.error(f"{key[:-1]}: {error}") from None
        if evaluator.pooling:
            self.pooling[key] = evaluator.pooling
        # Weights are never predicted, so they may go by position unless they must be learned again.
        if evaluator.positional and (key != WEIGHTS or evaluator.pooling):
            self.positional[key] = evaluator.positional
        if evaluator.undefined:
            self.undefined[key] = evaluator.undefined[0]
        self.add(key, value)

    def add(self, key: str, value: Value) -> None:
        self.values[key] = value
        if isinstance(value, Factor):
            if value.codes.min() < 0:
                self.missing[key] = missing_in(value)
            return
        array = value.values if isinstance(value, Matrix) else value
        if array.dtype.kind == "f" and np.count_nonzero(np.isfinite(array)) < array.size:
            self._not_finite.append(key)
            self.missing[key] = missing_in(value)

    def compute_all(self, terms: Terms, table: Table, evaluator: Evaluator) -> None:
        computed = 0
        for key, node in self.nodes.items():
            if key in terms.unused and isinstance(node, Name):
                # It drops the rows where it is missing, as in R, but may be of any type.
                if node.name not in table:
                    raise unknown_column(node, table, "data")
                self.missing[key] = table.missing(node.name)
            else:
                self.compute(key, evaluator)
                if not isinstance(node, Name):
                    computed += size_of(self.values[key]) // self.n
                    check_size("The computed variables", self.n, computed, len(table.read))
        for key in terms.unused:
            self.values.pop(key, None)
            self.pooling.pop(key, None)

    def complete_rows(self, chosen: IntArray | None) -> IntArray | None:
        """The chosen rows that have no missing value. None stands for all rows, in order."""
        if not self.missing:
            return chosen
        complete = np.ones(self.n, dtype=bool)
        for missing in self.missing.values():
            complete &= ~missing
        rows = np.flatnonzero(complete) if chosen is None else chosen[complete[chosen]]
        if not len(rows):
            raise self._all_missing()
        return None if chosen is None and len(rows) == self.n else rows

    def _all_missing(self) -> InputError:
        worst = max(self.missing, key=lambda key: np.count_nonzero(self.missing[key]))
        count = np.count_nonzero(self.missing[worst])
        hint = " A summary such as mean(x) needs na.rm = TRUE." if worst in self.pooling else ""
        return InputError(
            f"No rows are left once those with missing values are dropped: {_shown(worst)} is "
            f"missing in {count} of {self.n} rows.{hint}"
        )

    def check_values(self, rows: IntArray | None) -> None:
        """Refuse infinities and negative weights in the kept rows."""
        if not self._not_finite and WEIGHTS not in self.values:
            return
        kept, positions = (slice(None), np.arange(self.n)) if rows is None else (rows, rows)
        for key in self._not_finite:
            if key in self.values:
                infinite = np.isinf(numbers(self.values[key])[kept]).reshape(len(positions), -1)
                if len(found := np.flatnonzero(infinite.any(axis=1))):
                    raise self.error(
                        key,
                        f"{_shown(key)} is infinite in {len(found)} of {len(positions)} rows, "
                        f"first at position {positions[found[0]]}. Drop those rows or make them "
                        "missing.",
                    )
        if WEIGHTS in self.values:
            weights = numbers(self.values[WEIGHTS])[kept]
            if weights[lowest := weights.argmin()] < 0:
                raise InputError(
                    f"weights must not be negative; got {weights[lowest]:g} at position "
                    f"{positions[lowest]}."
                )

    def error(self, key: str, message: str) -> InputError:
        return self.nodes[key].error(message) if key in self.nodes else InputError(message)

    def undefined_warning(self, table: Table, chosen: IntArray | None) -> str | None:
        """What to say of the rows that are dropped although the data has their values."""
        for key, call in self.undefined.items():
            lost = self.missing.get(key, np.zeros(self.n, dtype=bool))
            for name in names_in(self.nodes[key]):
                lost = lost & ~table.missing(name) if name in table else lost
            if count := np.count_nonzero(lost if chosen is None else lost[chosen]):
                kind = "date" if isinstance(call, Call) and call.function == "as.Date" else "number"
                return f"{call.text} is not a {kind} in {count} row(s), which are left out."
        return None


def _shown(key: str) -> str:
    return key.removesuffix("=")


def _check_text(node: Name, column: Text) -> None:
    stray = stray_text(column)
    if stray is not None:
        raise node.error(
            f"Column {node.name!r} holds numbers, but is text because of the value {stray!r}, so "
            "each number would be a level. Read that value as missing, with "
            f"na_values=[{stray!r}], or write factor({node.text}) if levels are meant."
        )
