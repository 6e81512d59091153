"""The values that expressions have, and R's rules for converting them.

A constant is a vector of length 1. Errors here are plain; the evaluator underlines their cause.
"""

from __future__ import annotations

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from rparity.arrays import AnyArray, BoolArray, FloatArray, IntArray
from rparity.data.factors import Factor, Logical, Text, factor_of_numbers, number_label
from rparity.data.frames import Table
from rparity.errors import InputError

_NUMBER = re.compile(r"\s*[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)\s*", re.I | re.A)
_MISSING_MARK = re.compile(r"[\W_]*(n[/.]?[ad]|nan|null|missing|div/0|value)?[\W_]*", re.I)


class ColumnNumbers(tuple[str, ...]):
    """The numbers that stand in for the names of a matrix's columns."""


@dataclass(frozen=True, eq=False)
class Matrix:
    """Several columns of numbers, and what each adds to the variable's name."""

    values: FloatArray
    names: tuple[str, ...]

    @classmethod
    def numbered(cls, values: FloatArray) -> Matrix:
        return cls(values, ColumnNumbers(map(str, range(1, values.shape[1] + 1))))

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: AnyArray | slice) -> Matrix:
        return Matrix(self.values[rows], self.names)


Value = AnyArray | Factor | Matrix
_Value = TypeVar("_Value", bound=Value)


def column_value(columns: Table | Mapping[str, Value], name: str) -> Value:
    """A column as a value. One of two dimensions is a matrix, with its names if it has any."""
    column = columns[name]
    if not (isinstance(column, np.ndarray) and column.ndim == 2):
        return column
    names = columns.inner_names(name) if isinstance(columns, Table) else ()
    return Matrix(column, names) if names else Matrix.numbered(column)


def own_rows(value: _Value, rows: IntArray | None) -> _Value:
    """A copy of some rows, or of all, that shares no memory with the caller's data."""
    if rows is not None:
        return value[rows]  # type: ignore[return-value]
    if isinstance(value, np.ndarray):
        return value.copy()
    return value[np.arange(len(value))]  # type: ignore[return-value]


def is_factor(value: Value) -> bool:
    """Whether R would call it a factor: not text, and not logical."""
    return type(value) is Factor


def is_labels(value: Value) -> bool:
    return isinstance(value, Factor) and not isinstance(value, Logical)


def missing_in(value: Value) -> BoolArray:
    """The rows that have a missing value."""
    if isinstance(value, Factor):
        return value.codes < 0
    if isinstance(value, Matrix):
        return np.asarray(np.isnan(value.values).any(axis=1))
    return np.isnan(value)


def numbers(value: Value) -> FloatArray:
    """Numbers in one or two dimensions. A logical counts as 0 and 1."""
    if isinstance(value, np.ndarray):
        return value.astype(np.float64, copy=False)
    if isinstance(value, Matrix):
        return value.values
    if isinstance(value, Logical):
        return np.where(value.codes < 0, np.nan, value.codes)
    if is_factor(value):
        raise InputError(
            "This needs numbers, but got a factor. as.numeric(f) gives its codes, and "
            "as.numeric(as.character(f)) reads its labels."
        )
    if isinstance(value, Text) and (stray := stray_text(value)) is not None:
        raise InputError(
            f"This needs numbers, but got a column that is text because of the value {stray!r}. "
            f"Read that value as missing, with na_values=[{stray!r}]."
        )
    words = [level for level in value.levels if not _NUMBER.fullmatch(level)] or value.levels
    example = f", such as {words[0]!r}" if words else ""
    raise InputError(f"This needs numbers, but got text{example}. as.numeric() converts text.")


def vector(value: Value) -> FloatArray:
    """Numbers in one dimension."""
    values = numbers(value)
    if values.ndim == 2 and values.shape[1] != 1:
        raise InputError(f"This needs one column, but got {values.shape[1]}.")
    return values.reshape(-1)


def flat(value: Value) -> AnyArray | Factor:
    """A matrix of one column as a vector, and any other value as it is."""
    return vector(value) if isinstance(value, Matrix) else value


def logical(value: Value) -> Logical:
    if isinstance(value, Logical):
        return value
    values = vector(value)
    return Logical.of(values != 0, np.isnan(values))


def labelled(value: Value) -> Factor:
    """A value with labels for levels, in their natural order; some may be unused."""
    if isinstance(value, Factor):
        return value
    return factor_of_numbers(vector(value) if isinstance(value, Matrix) else value)


def labelled_like(value: Value, levels: Container[str]) -> Factor:
    """As `labelled`, but a number that equals one of `levels` is spelled as that level is.

    R writes the integer 100000 in full and the double as 1e+05, and matches TRUE with 1.
    """
    factor = labelled(value)
    if is_labels(value):
        return factor

    def spelling(label: str) -> str:
        if label in levels:
            return label
        size = float(label == "TRUE" if isinstance(value, Logical) else label)
        others = (
            [number_label(size), str(int(size))] if size.is_integer() and abs(size) < 1e15 else []
        )
        return next((other for other in others if other in levels), label)

    return Factor(factor.codes, tuple(map(spelling, factor.levels)))


def text(value: Value) -> Text:
    factor = labelled(value)
    return factor if isinstance(factor, Text) else Text.of(factor.codes, factor.levels)


def strings(value: Value) -> list[str]:
    """Each element's label, for a short vector of settings."""
    factor = labelled(value)
    if (factor.codes < 0).any():
        raise InputError("NA cannot be a level or a label.")
    return [factor.levels[code] for code in factor.codes.tolist()]


def read_numbers(factor: Factor) -> FloatArray:
    """The number that each label spells, else NaN."""
    read = [float(level) if _NUMBER.fullmatch(level) else np.nan for level in factor.levels]
    return factor.spread(read, np.nan)


def stray_text(column: Text) -> str | None:
    """The value that kept a column of numbers from being read as numbers, if that is its story."""
    words = [level for level in column.levels if not _NUMBER.fullmatch(level)]
    n_numbers = len(column.levels) - len(words)
    if not words or n_numbers < 2:
        return None
    # A few numbers beside a real word, such as 1, 2 and "3+", are categories.
    mostly_numbers = n_numbers >= 10 * len(words)
    return words[0] if mostly_numbers or all(map(_MISSING_MARK.fullmatch, words)) else None


def number(value: Value, argument: str) -> float:
    values = numbers(value)
    if values.size != 1 or not np.isfinite(values).all():
        raise InputError(f"{argument} must be one finite number; got {_shown(values)}.")
    return float(values.item())


def whole(value: Value, argument: str, minimum: int, maximum: int) -> int:
    given = number(value, argument)
    if not given.is_integer() or not minimum <= given <= maximum:
        raise InputError(
            f"{argument} must be a whole number from {minimum} to {maximum:,}; got {given:g}."
        )
    return int(given)


def flag(value: Value | None, argument: str, default: bool = False) -> bool:
    if value is None:
        return default
    if is_labels(value) or len(value) != 1 or missing_in(value).any():
        raise InputError(f"{argument} must be TRUE or FALSE.")
    return bool(numbers(value).item())


def _shown(values: FloatArray) -> str:
    return f"{values.item():g}" if values.size == 1 else f"{values.size} values"


def common_length(*values: Value) -> int:
    """The length of an element-wise result. Only single values are recycled."""
    lengths = sorted({len(value) for value in values} - {1})
    if len(lengths) > 1:
        raise InputError(
            f"This combines {lengths[0]} values with {lengths[-1]}. R would recycle the shorter, "
            "which is rarely meant; to test membership, use %in%."
        )
    return lengths[0] if lengths else 1
