"""R's functions that pick, repeat and reorder values."""

import numpy as np

from rparity.arrays import AnyArray, FloatArray, IntArray
from rparity.data.factors import Factor, Logical, Text
from rparity.errors import InputError
from rparity.formula.functions.registry import Kind, builtin
from rparity.formula.operators import MAX_SEQUENCE
from rparity.formula.syntax import COLUMNS, ELEMENTS
from rparity.formula.values import (
    ColumnNumbers,
    Matrix,
    Value,
    flag,
    flat,
    is_factor,
    is_labels,
    missing_in,
    numbers,
    strings,
    vector,
    whole,
)


def positions(index: Value, n: int, what: str) -> IntArray:
    """The 0-based positions that R's index chooses among n: by a mask, by keeping or dropping."""
    if isinstance(index, Logical):
        if len(index) not in (1, n):
            raise InputError(f"{what} has {len(index)} values, but there are {n} to choose from.")
        return np.flatnonzero(np.broadcast_to(index.codes == 1, n))
    given = vector(index)
    drops = bool(len(given) and (given < 0).all())
    chosen = checked_positions(-given if drops else given, 1, n, f"{what} has 1-based positions")
    return np.setdiff1d(np.arange(n), chosen) if drops else chosen


def checked_positions(given: FloatArray, first: int, n: int, rule: str) -> IntArray:
    """Positions that count from `first`, as 0-based ones."""
    valid = (given >= first) & (given < first + n) & (given == np.floor(given))
    if not valid.all():
        raise InputError(
            f"{rule}, whole numbers from {first} to {first + n - 1}; got {given[~valid][0]:g}."
        )
    return given.astype(np.intp) - first


@builtin(ELEMENTS, kind=Kind.REARRANGER)
def _elements(x: Value, i: Value) -> Value:
    if isinstance(i, Logical) and missing_in(i).any():
        raise InputError("The condition is missing in some rows. Put it inside which().")
    return flat(x)[positions(i, len(x), "The index")]


@builtin(COLUMNS)
def _columns(x: Value, j: Value) -> Value:
    # A matrix of one column, such as that of scale(x), is held as a vector.
    matrix = x if isinstance(x, Matrix) else Matrix.numbered(numbers(x)[:, None])
    if isinstance(j, Text):
        if unknown := [name for name in strings(j) if name not in matrix.names]:
            raise InputError(f"The matrix has no column {unknown[0]!r}.")
        chosen = np.array([matrix.names.index(name) for name in strings(j)], np.intp)
    else:
        chosen = positions(j, len(matrix.names), "The index")
    if not 0 < len(chosen) <= len(matrix.names):
        raise InputError(f"This chooses {len(chosen)} of {len(matrix.names)} columns.")
    if len(chosen) == 1:
        return matrix.values[:, chosen[0]]
    if isinstance(matrix.names, ColumnNumbers):
        return Matrix.numbered(matrix.values[:, chosen])
    return Matrix(matrix.values[:, chosen], tuple(matrix.names[at] for at in chosen))


@builtin("rev", kind=Kind.REARRANGER)
def _rev(x: Value) -> Value:
    return flat(x)[::-1]


def _keys(x: Value) -> AnyArray:
    return x.codes if isinstance(x, Factor) else vector(x)


@builtin("sort", kind=Kind.REARRANGER)
def _sort(x: Value, decreasing: Value | None = None) -> Value:
    present = flat(x)[~missing_in(x)]
    return present[np.argsort(_keys(present))[:: -1 if flag(decreasing, "decreasing") else 1]]


@builtin("rep", kind=Kind.REARRANGER)
def _rep(
    x: Value,
    times: Value | None = None,
    length_out: Value | None = None,
    each: Value | None = None,
) -> Value:
    repeats = 1 if each is None else whole(each, "each", 1, MAX_SEQUENCE)
    size = len(x) * repeats
    if length_out is not None:
        counts = np.array([whole(length_out, "length.out", 1, MAX_SEQUENCE)], np.float64)
    elif times is None or len(times) == 1:
        counts = np.array([size * (1 if times is None else whole(times, "times", 1, MAX_SEQUENCE))])
    elif len(counts := vector(times)) != size or not ((counts >= 0) & (counts % 1 == 0)).all():
        raise InputError(f"times must be one count, or one for each of {size} values.")
    if not size or counts.sum() > MAX_SEQUENCE:
        raise InputError(f"rep() must give from 1 to the limit of {MAX_SEQUENCE:,} values.")
    if len(counts) == 1:
        return flat(x)[np.arange(int(counts[0])) % size // repeats]
    return flat(x)[np.repeat(np.arange(size), counts.astype(np.intp)) // repeats]


@builtin("seq_len")
def _seq_len(length_out: Value) -> IntArray:
    return np.arange(whole(length_out, "length.out", 1, MAX_SEQUENCE)) + 1


@builtin("which", kind=Kind.REARRANGER)
def _which(x: Value) -> IntArray:
    if not isinstance(x, Logical):
        raise InputError("which() needs a condition.")
    return np.flatnonzero(x.codes == 1) + 1


@builtin("which.max", kind=Kind.SUMMARY)
def _which_max(x: Value) -> IntArray:
    values = vector(x)
    return np.flatnonzero(values == np.fmax.reduce(values, initial=-np.inf))[:1] + 1


@builtin("which.min", kind=Kind.SUMMARY)
def _which_min(x: Value) -> IntArray:
    return _which_max(-vector(x))


@builtin("duplicated", kind=Kind.REARRANGER)
def _duplicated(x: Value) -> Logical:
    repeated = np.ones(len(x), dtype=bool)
    repeated[np.unique(_keys(x), return_index=True)[1]] = False
    return Logical.of(repeated)


@builtin("unique", kind=Kind.SUMMARY)
def _unique(x: Value) -> Value:
    return flat(x)[_duplicated(x).codes == 0]


@builtin("levels", kind=Kind.SUMMARY)
def _levels(x: Value) -> Text:
    if not isinstance(x, Factor) or not is_labels(x):
        raise InputError("levels() needs a factor. Write levels(factor(x)).")
    levels = x.levels if is_factor(x) else x.used_levels()
    return Text.of(np.arange(len(levels)), levels)
