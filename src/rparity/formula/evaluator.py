"""Computes expressions from a table's columns, learning from the fit's rows or recalling it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from rparity.data.factors import Logical, Text
from rparity.data.frames import Table
from rparity.errors import FormulaError, RparityError, warn
from rparity.formula import operators
from rparity.formula.column_lookup import unknown_column
from rparity.formula.contrasts import requested_by
from rparity.formula.functions import FUNCTIONS, Function, Kind, Transform
from rparity.formula.functions.bases import Spline
from rparity.formula.functions.categories import Intervals, as_plain_factor
from rparity.formula.functions.vectors import cbind
from rparity.formula.limits import Budget, size_of
from rparity.formula.registered import REGISTERED, UserCall, unknown_function
from rparity.formula.syntax import Call, Chain, Constant, Group, Name, Node, Unary
from rparity.formula.values import (
    Value,
    column_value,
    is_factor,
    missing_in,
    own_rows,
    vector,
)

#: What each call learned, by the call's text.
Memory = dict[str, Any]

_Result = TypeVar("_Result")
_TRUE = Logical.of(np.ones(1))
_BASE_NAMES: dict[str, Value] = {"T": _TRUE, "F": Logical.of(np.zeros(1)), "pi": np.array([np.pi])}
# The functions that can turn a number or a word into NaN, which R warns of.
_CAN_GIVE_NAN = frozenset(
    {"log", "logb", "log2", "log10", "log1p", "sqrt", "asin", "acos", "acosh", "atanh"}
    | {"qlogis", "qnorm", "as.numeric", "as.double", "as.integer", "as.Date"}
)
_READ_CODES = frozenset({"as.numeric", "as.double", "as.integer", "unclass", "ifelse", "cbind"})
_BASES = frozenset({"poly", "polym", "ns", "bs"})
_MAKE_LABELS = frozenset({"paste", "paste0", "interaction", "as.character"})


class Evaluator:
    """One pass of evaluation over some rows.

    If `memory` is given, the rows are new data, and nothing is learned from them. `earlier` is the
    memory of a fit that learns again: its registered functions serve, whatever has been registered
    since or in this process. With `open_ended`, the outer intervals of learned breaks have no end.
    """

    def __init__(
        self,
        columns: Table | Mapping[str, Value],
        memory: Memory | None = None,
        *,
        skips_missing: bool = False,
        open_ended: bool = False,
        earlier: Memory | None = None,
    ) -> None:
        self._open_ended = open_ended
        # Only a caller's table needs the checks of size; later passes repeat what passed them.
        self._budget = Budget(columns.n) if isinstance(columns, Table) else None
        self._columns = columns
        self._recalls = memory is not None
        self._skips_missing = skips_missing
        self._earlier = earlier or memory or {}
        self._reads = 0
        self._within_summary = False
        self.memory: Memory = {} if memory is None else memory
        #: An expression that gives a table's rows values by their positions, as 1:392 does.
        self.positional: Node | None = None
        #: The calls so far in which a row's value depends on other rows.
        self.pooling: list[Node] = []
        #: The calls so far that made NaN of a value that was not missing.
        self.undefined: list[Node] = []
        self._polynomial_ends: list[tuple[Node, Spline, Value]] = []

    def value(self, node: Node) -> Value:
        if isinstance(node, Name):
            return self._column(node)
        with np.errstate(all="ignore"):
            return self._value(node)

    def learn_only(self, node: Node) -> None:
        """Fill the memory for an expression. A basis or a `cut` need not be applied for that."""
        function = FUNCTIONS.get(node.function) if isinstance(node, Call) else None
        with np.errstate(all="ignore"):
            if isinstance(node, Call) and function and function.kind is Kind.LEARNER:
                self._learn(node)
            else:
                self._value(node)

    def warn_of_extrapolation(self) -> None:
        """Give R's warning for each `bs` so far that got values beyond its boundary knots."""
        for node, spline, data in self._polynomial_ends:
            low, high = spline.boundary
            if count := np.count_nonzero((vector(data) < low) | (vector(data) > high)):
                warn(
                    f"{node.text} has {count} value(s) beyond its boundary knots, {low:g} and "
                    f"{high:g}. As in R, its outer polynomials go on there, and may swing widely."
                )

    def pooled_value(self, node: Node) -> Value:
        """The value of an expression that may look at any rows, as `subset` may."""
        return self._summary(node.text, node, self.value, node)

    def _column(self, node: Name) -> Value:
        if node.name in self._columns:
            self._reads += 1
            return column_value(self._columns, node.name)
        if node.name in _BASE_NAMES:
            return _BASE_NAMES[node.name]
        raise unknown_column(node, self._columns, "data")

    def _value(self, node: Node) -> Value:
        value = self._optional(node)
        if value is None:
            raise node.error("NULL cannot be used here.")
        return value

    def _optional(self, node: Node) -> Value | None:
        if isinstance(node, Name):
            return self._column(node)
        if isinstance(node, Constant):
            return _constant(node)
        reads = self._reads
        value = self._compound(node)
        if self._budget and self._reads == reads and value is not None:
            _underlining(node, self._budget.spend_constant, value)
            if 1 < len(value) == self._budget.n:
                self.positional = node
        return value

    def _compound(self, node: Node) -> Value | None:
        if isinstance(node, Group):
            return self._optional(node.operands[0])
        if isinstance(node, Call):
            return self._call(node)
        if isinstance(node, Chain):
            return self._chain(node)
        assert isinstance(node, Unary)
        if node.operator not in operators.UNARY:
            raise node.error("A formula has only one ~.")
        return _underlining(node, operators.UNARY[node.operator], self._value(node.operands[0]))

    def _chain(self, node: Chain) -> Value:
        value = self._value(node.operands[0])
        for operator, operand in zip(node.operators, node.operands[1:], strict=True):
            if operator == "~":
                raise node.error("A formula has only one ~.")
            if operator not in operators.BINARY:
                raise node.error(f"{operator} takes single values. Use {operator[0]} for columns.")
            if operator == "%in%":
                other = self._summary(f"%in% {operand.text}", node, self._value, operand)
            else:
                other = self._value(operand)
            if self._budget and max(len(value), len(other)) > self._budget.n:
                _underlining(node, self._budget.check_lengths, (value, other), True)
                if len(node.operators) > 1:  # each step makes another long vector
                    _underlining(node, self._budget.spend_constant, max(value, other, key=len))
            value = _underlining(node, operators.BINARY[operator], value, other)
        return value

    def _summary(self, key: str, node: Node, compute: Callable[..., Value], *of: Any) -> Value:
        """A value of all rows together, which new data take from the fit."""
        if self._recalls:
            return self.memory[key]
        reads, outer, self._within_summary = self._reads, self._within_summary, True
        positional = self.positional
        value = compute(*of)
        self._within_summary, self.positional = outer, positional
        self.memory[key] = own_rows(value, None)
        if self._reads > reads:
            self.pooling.append(node)
            self._reads = reads  # from here on it is a constant
        return value

    def _call(self, node: Call) -> Value:
        function = FUNCTIONS.get(node.function)
        if function is None:
            return self._other_call(node)
        if function.kind is Kind.SUMMARY:
            return self._summary(node.text, node, lambda: self._invoke(node, function)[0])
        if function.kind is Kind.REARRANGER:
            return self._rearranged(node, function)
        if function.kind is Kind.ROWWISE:
            value, data = self._invoke(node, function)
        else:
            if self._recalls:
                transform = self.memory[node.text]
                data = [self._value(each) for each in function.match(node)[0][: transform.arity]]
            else:
                transform, data = self._learn(node)
            value = _underlining(node, transform.apply, *data)
            if isinstance(transform, Spline) and transform.warns_outside:
                self._polynomial_ends.append((node, transform, data[0]))
        if node.function in _CAN_GIVE_NAN:
            undefined = missing_in(value)
            if undefined.any() and (undefined & ~missing_in(data[0])).any():
                self.undefined.append(node)
        return value

    def _rearranged(self, node: Call, function: Function) -> Value:
        reads = self._reads
        value: Value = self._invoke(node, function)[0]
        if self._reads > reads and not self._within_summary:
            raise node.error(
                "This moves values between rows, so no fold or new row could be predicted. Choose "
                "rows with subset=, or compute the column beforehand."
            )
        return value

    def _learn(self, node: Call) -> tuple[Transform, list[Value]]:
        """What a call learns from these rows, and the data that it is applied to."""
        pooled_before = len(self.pooling)
        transform, values = self._invoke(node, FUNCTIONS[node.function])
        if transform.pools_rows:
            self.pooling.append(node)
        if self._open_ended and isinstance(transform, Intervals) and self.pooling[pooled_before:]:
            transform = replace(transform, open_ended=True)
        self.memory[node.text] = transform
        return transform, values[: transform.arity]

    def _note_codes(
        self, node: Call, operands: Iterable[Node], values: Iterable[Value | None]
    ) -> None:
        """The codes of factor(x) depend on which values the rows have; those of a column do not."""
        if node.function in _READ_CODES and any(
            value is not None and is_factor(value) and _finds_levels(operand)
            for operand, value in zip(operands, values, strict=True)
        ):
            self.pooling.append(node)

    def _arguments(self, node: Call, operands: Iterable[Node]) -> list[Value]:
        values, size = [], 0
        for operand in operands:
            values.append(self._value(operand))
            size += size_of(values[-1])
            if self._budget and len(values) > 1:
                _underlining(node, self._budget.check_arguments, size)
        return values

    def _invoke(self, node: Call, function: Function) -> tuple[Any, list[Value]]:
        positional, named = function.match(node)
        values = self._arguments(node, positional)
        by_position = self.positional
        options = {name: self._optional(each) for name, each in named.items()}
        if function.kind is Kind.LEARNER or node.function == "findInterval":
            self.positional = by_position  # knots or breaks may happen to be as many as the rows
        self._note_codes(node, [*positional, *named.values()], [*values, *options.values()])
        if self._budget:
            numeric = function.kind is not Kind.LEARNER and node.function not in _MAKE_LABELS
            _underlining(node, self._budget.check_lengths, (*values, *options.values()), numeric)
            if node.function in _BASES and len(values[0]) > self._budget.n:
                raise node.error(
                    f"A basis takes a column, so its limit is {self._budget.n:,} values."
                )
        for name, option in options.items():
            if option is None and name in function.required:
                raise named[name].error(f"{name} cannot be NULL.")
            if option is None and name == "exclude":
                options[name] = np.empty(0)  # unlike the default, which excludes NA
        takes_na_rm = "na.rm" in function.leading + function.trailing
        if self._skips_missing and function.kind is Kind.SUMMARY and takes_na_rm:
            options["na_rm"] = _TRUE
        return _underlining(node, function.implementation, *values, **options), values

    def _other_call(self, node: Call) -> Value:
        if node.function == "cbind":
            names = [
                keyword or (operand.name if isinstance(operand, Name) else "")
                for keyword, operand in zip(node.keywords, node.operands, strict=True)
            ]
            values = self._arguments(node, node.operands)
            self._note_codes(node, node.operands, values)
            return _underlining(node, cbind, values, names)
        if node.function == "C":
            value = self._value(requested_by(node)[0])
            if self._budget:
                _underlining(node, self._budget.check_lengths, [value], False)
            return _underlining(node, as_plain_factor, value)
        return self._user_call(node)

    def _user_call(self, node: Call) -> Value:
        earlier = self._earlier.get(node.text)
        function = earlier.function if earlier else REGISTERED.get(node.function)
        if function is None:
            raise unknown_function(node)
        if self._recalls and earlier and earlier.summary is not None:
            return earlier.summary
        reads_before, values, columns = self._reads, [], []
        for operand in node.operands:
            reads = self._reads
            values.append(self._optional(operand))
            columns.append(self._reads > reads)
        if self._recalls and earlier:
            if earlier.pools_rows:
                raise node.error(
                    f"{node.function}() gives a row a value that depends on the other rows, so it "
                    "cannot be computed for new or held-out rows. Pass what it needs as an "
                    f"argument, as in {node.function}(x, mean(x))."
                )
            return _underlining(node, earlier, values, node.keywords, columns)
        call = self.memory[node.text] = (
            replace(earlier) if earlier else UserCall(node.function, function)
        )
        value = _underlining(node, call.learn, values, node.keywords, columns, earlier is not None)
        if call.summary is not None:
            self._reads = reads_before
        if call.pools_rows or call.summary is not None:
            self.pooling.append(node)
        return value


def _finds_levels(node: Node) -> bool:
    """Whether a factor's levels are the values that its rows happen to have."""
    if isinstance(node, Group):
        return _finds_levels(node.operands[0])
    if not isinstance(node, Call) or node.function == "cut":
        return False
    if node.function in ("factor", "ordered"):
        return "levels" not in FUNCTIONS[node.function].match(node)[1]
    return node.function not in ("I", "relevel") or _finds_levels(node.operands[0])


def _constant(node: Constant) -> Value | None:
    if node.value is None:
        return None
    if isinstance(node.value, str):
        return Text(np.zeros(1, np.intp), (node.value,))
    if isinstance(node.value, bool) or node.text == "NA":
        return Logical.of(np.array([node.value is True]), np.array([node.text == "NA"]))
    return np.array([node.value])


def _underlining(
    node: Node, compute: Callable[..., _Result], /, *args: Any, **options: Any
) -> _Result:
    """Compute, and underline the node in any error."""
    try:
        return compute(*args, **options)
    except FormulaError:
        raise
    except RparityError as error:
        raise node.error(str(error)) from error.__cause__
