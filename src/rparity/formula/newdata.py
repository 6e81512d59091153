"""Computes a fit's variables on new data, with all that the fit learned."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from rparity.data.factors import Factor, Logical, Text
from rparity.errors import InputError
from rparity.formula.column_lookup import FormulaTable, unknown_column
from rparity.formula.evaluator import Evaluator, Memory
from rparity.formula.syntax import Name, Node, walk
from rparity.formula.values import Matrix, Value, is_labels, labelled_like, missing_in, numbers
from rparity.typing import Data


def new_values(
    newdata: Data,
    nodes: Mapping[str, Node],
    fitted: Mapping[str, Value],
    memory: Memory,
    columns: Mapping[str, Factor | None],
    times: Mapping[str, str],
) -> tuple[int, dict[str, Value]]:
    """The number of new rows, and the value of each of `nodes`, of the same kind as in `fitted`.

    `columns` are those that the fit read, each with its levels if it had any, and `times` has the
    units of those that were dates or times.
    """
    # R's data[i, ] is a frame, but pandas' data.iloc[i] is a Series.
    if isinstance(given := newdata, pd.Series) and given.index.dtype.kind == "O":
        newdata = dict(given)
    table = FormulaTable(newdata, "newdata")
    table.times.update(times)
    sources = {}
    for part in (part for node in nodes.values() for part in walk(node)):
        if isinstance(part, Name) and part.name in columns and part.name not in sources:
            if part.name not in table:
                raise unknown_column(part, table, "newdata")
            sources[part.name] = _like_source(part.name, table[part.name], columns[part.name])
    for name in table.times.keys() - times.keys():
        raise InputError(f"Column {name!r} holds dates or times in newdata, but not in the fit.")
    evaluator = Evaluator(sources, memory)
    values = {}
    for key, node in nodes.items():
        value = evaluator.value(node)
        if len(value) != table.n:
            raise node.error(f"This has {len(value)} values, but newdata has {table.n} rows.")
        values[key] = _like_variable(node, value, fitted[key])
    evaluator.warn_of_extrapolation()
    return table.n, values


def _kind(value: Value | None) -> str:
    if isinstance(value, Factor):
        return "logical values" if isinstance(value, Logical) else "labels"
    return "numbers"


def _like_source(name: str, column: Value, fitted: Factor | None) -> Value:
    """A new column as the kind of vector that the fit read, whichever way pandas stored it."""
    if fitted is None and not isinstance(column, Factor):
        return column
    if missing_in(column).all():
        absent = np.full(len(column), -1)
        return absent * np.nan if fitted is None else replace(fitted, codes=absent)
    if type(fitted) is Factor:
        # A categorical's categories may well be numbers.
        given = labelled_like(column, set(fitted.levels))
        levels = tuple(dict.fromkeys(fitted.levels + given.used_levels()))
        return Factor(given.codes_in(levels), levels, fitted.ordered)
    if _kind(column) != _kind(fitted):
        if fitted is None and isinstance(column, Factor) and not isinstance(column, Logical):
            return column  # fine for factor(x); anything else refuses it
        raise InputError(
            f"Column {name!r} held {_kind(fitted)} in the fit, but {_kind(column)} in newdata."
        )
    if isinstance(fitted, Text) and isinstance(column, Factor):
        return Text.of(column.codes, column.levels)
    return column


def _like_variable(node: Node, value: Value, fitted: Value) -> Value:
    if _kind(value) != _kind(fitted):
        raise node.error(f"This held {_kind(fitted)} in the fit, but {_kind(value)} in newdata.")
    if isinstance(fitted, Factor) and isinstance(value, Factor):
        codes = value.codes_in(fitted.levels)
        if is_labels(value) and (unknown := (codes < 0) & (value.codes >= 0)).any():
            new = ", ".join(map(repr, value[unknown].used_levels()[:5]))
            raise node.error(
                f"{node.text} has levels in newdata that the fit did not see: {new}. Drop those "
                "rows, or make them missing."
            )
        return replace(fitted, codes=codes)
    widths = [len(each.names) if isinstance(each, Matrix) else 1 for each in (fitted, value)]
    if widths[0] != widths[1]:
        raise node.error(f"This had {widths[0]} columns in the fit, but {widths[1]} in newdata.")
    return value if isinstance(value, Matrix) else numbers(value)
