"""The strata within which caret and rsample draw, and the names that both give their splits."""

import numpy as np

from rparity.arrays import FloatArray, IntArray
from rparity.data.factors import Factor, Text
from rparity.data.frames import Column, as_column
from rparity.errors import InputError, InputTypeError
from rparity.formula.functions.categories import interval_labels
from rparity.formula.functions.summaries import quantiles
from rparity.typing import Vector

#: Each takes 8 bytes.
_MOST_ROWS = 500_000_000


def stratifying_column(name: str, values: Vector | Column) -> Column:
    """The argument `name` as a factor or as one finite or missing number a row."""
    column = None if isinstance(values, str) else as_column(values, name)
    if column is None:
        raise InputTypeError(f"{name} must have one value a row. Pass the column: df[{values!r}].")
    if isinstance(column, Factor):
        return column
    column = column[:, 0] if column.shape[1:] == (1,) else column
    if column.ndim != 1:
        raise InputError(f"{name} must have one value a row; it has shape {column.shape}.")
    if np.isinf(column).any():
        raise InputError(f"{name} has an infinite value, and so no quantiles. Drop that row.")
    return column.astype(float)


def quantile_groups(values: FloatArray, probabilities: FloatArray) -> Factor:
    """Numbers cut at their distinct quantiles, under the labels of R's `cut`."""
    missing = np.isnan(values)
    edges = np.unique(quantiles(np.sort(values[~missing]), probabilities))
    codes = np.where(missing, -1, edges[1:-1].searchsorted(values))
    labels = interval_labels(edges, 3, right=True, include_lowest=True) if len(edges) > 1 else None
    return Factor(codes, labels or ("all",))


def in_text_order(factor: Factor) -> Factor:
    """The used levels, sorted as text. Both packages draw for them in this order."""
    return Text.of(factor.codes, factor.levels).drop_unused()


def rows_by_code(codes: IntArray) -> list[IntArray]:
    """The rows of each code that occurs, in the order of the codes."""
    counts = np.bincount(codes)
    # NumPy sorts 16-bit keys by radix, several times faster.
    order = np.argsort(codes.astype(np.uint16) if len(counts) <= 1 << 16 else codes, kind="stable")
    return np.split(order, counts[counts > 0].cumsum()[:-1])


def numbered(prefix: str, count: int) -> list[str]:
    """Names such as "Fold01" to "Fold10"."""
    return [f"{prefix}{i:0{len(str(count))}}" for i in range(1, count + 1)]


def check_rows_drawn(name: str, times: int, n: int) -> None:
    """Refuse to list more rows than memory would hold."""
    if times * n > _MOST_ROWS:
        raise InputError(
            f"These splits would list {times * n:,} rows, past the limit of {_MOST_ROWS:,}. "
            f"Lower {name}."
        )
