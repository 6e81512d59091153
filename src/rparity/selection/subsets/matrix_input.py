"""leaps' other form, `regsubsets(x, y)`, as the data of a formula with a dot."""

from __future__ import annotations

from collections.abc import Sequence
from string import ascii_lowercase

import pandas as pd

from rparity.arrays import FloatArray, as_floats
from rparity.data.frames import as_pandas
from rparity.errors import InputError, InputTypeError
from rparity.typing import Data, Vector

Matrix = FloatArray | Sequence[Sequence[float]]


def formula_of(x: Data | Matrix, y: Data | Vector) -> tuple[str, pd.DataFrame, tuple[str, ...]]:
    """The formula, its data, and the names of x's columns."""
    if isinstance(y, str):
        raise InputTypeError(f"The formula comes first, as in regsubsets({y!r}, data).")
    given = named_columns("x", x)
    for label, dtype in given.dtypes.items():
        if dtype.kind not in "fiub":
            raise InputTypeError(
                f"Column {label!r} of x holds {dtype}, not numbers. Give a formula and the frame, "
                'as in regsubsets("y ~ .", data), which codes factors as R does.'
            )
    data = pd.DataFrame(as_floats("x", given), columns=given.columns)
    response, name = as_floats("y", y), "y"
    if response.shape not in ((len(data),), (len(data), 1)):
        raise InputError(
            f"y must be one number for each of the {len(data):,} rows of x; got shape "
            f"{response.shape}."
        )
    while name in data:
        name += "_"
    return f"{name} ~ .", data.assign(**{name: response.ravel()}), tuple(given.columns)


def named_columns(
    argument: str, given: Data | Matrix, names: Sequence[str] | None = None
) -> pd.DataFrame:
    """A frame keeps its names. Bare columns get `names`, or as in leaps, letters or numbers."""
    frame = as_pandas(given)
    if frame is not None and not frame.columns.equals(pd.RangeIndex(frame.shape[1])):
        return frame.rename(columns=str)
    matrix = as_floats(argument, given if frame is None else frame)
    if matrix.ndim != 2 or (names is not None and matrix.shape[1] != len(names)):
        width = "" if names is None else f"{len(names)} "
        raise InputError(f"{argument} must be rows x {width}columns; got shape {matrix.shape}.")
    if names is None:
        p = matrix.shape[1]
        names = [*ascii_lowercase[:p]] if p <= 26 else [str(j + 1) for j in range(p)]
    return pd.DataFrame(matrix, columns=list(names))
