"""The arguments that go with a formula's rows: weights, offset and subset."""

from typing import Any

import numpy as np

from rparity.arrays import FloatArray, IntArray
from rparity.data.factors import Logical
from rparity.data.frames import Table, as_column
from rparity.errors import InputError, InputTypeError
from rparity.formula.dates import with_dates_as_numbers
from rparity.formula.evaluator import Evaluator
from rparity.formula.functions.positions import checked_positions, positions
from rparity.formula.parser import parse
from rparity.formula.syntax import Node, spelled
from rparity.formula.values import Value, is_labels, vector
from rparity.rng.counted_from_one import refuse_counted_from_one


def argument_node(text: str, table: Table) -> Node:
    """An argument given as R text. A column's name needs no backticks."""
    return with_dates_as_numbers(parse(spelled(text) if text in table else text), table)[0]


def given_numbers(argument: str, given: Any, n: int) -> FloatArray:
    """An array of weights or offsets."""
    if np.ndim(given) == 0:
        raise InputTypeError(
            f"{argument} must be R text, such as a column's name, or an array; got {given!r:.60}."
        )
    column = as_column(given, argument)
    if is_labels(column) or getattr(column, "shape", (1,))[1:] not in ((), (1,)):
        raise InputError(f"{argument} must be one number for each row.")
    if len(column) != n:
        raise InputError(f"{argument} has {len(column)} values, but data has {n} rows.")
    return vector(column)


def subset_rows(subset: Any, table: Table) -> IntArray:
    """The positions that `subset` chooses. As in R, they may repeat or be in any order."""
    n = table.n
    if isinstance(subset, str):
        value: Value = Evaluator(table).pooled_value(argument_node(subset, table))
    elif np.ndim(subset) != 1:
        raise InputTypeError(
            f"subset must be R text, a mask or an array of positions; got {subset!r:.60}."
        )
    else:
        refuse_counted_from_one("subset", subset)
        value = as_column(subset, "subset")
    if isinstance(value, Logical):
        if len(value) != n and not (isinstance(subset, str) and len(value) == 1):
            raise InputError(f"subset has {len(value)} values, but data has {n} rows.")
        return positions(value, n, "subset")
    if is_labels(value):
        raise InputError("subset must be a condition or positions; it holds labels.")
    if len(value) == n > 2 and np.isin(vector(value), (0, 1)).all():
        raise InputError(
            "subset holds only 0 and 1, which would be taken as positions. For a mask, compare "
            "it with 1."
        )
    if isinstance(subset, str):
        return positions(value, n, "As R text, subset")
    return checked_positions(vector(value), 0, n, "subset has 0-based positions")
