"""Reading the arguments of `train`, in the several forms that caret takes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import islice, product
from math import prod
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from rparity.arrays import as_floats
from rparity.data.frames import as_column, as_pandas
from rparity.errors import InputError, InputTypeError, whole_number
from rparity.r_packages.caret.columns import OUTCOME
from rparity.r_packages.caret.methods import Setting
from rparity.typing import Data

#: A frame or a list of dicts has a setting a row. A dict of lists stands for every combination.
Grid: TypeAlias = Data | Sequence[Mapping[str, Any]]

#: The formula that `train(x, y)` stands for.
X_AND_Y = f"{OUTCOME} ~ ."
_MOST_SETTINGS = 100_000


def predictor_frame(x: Any, name: str) -> pd.DataFrame:
    """The `x` of `train(x, y)`, or new rows like it. An array's columns are V1, V2, ..."""
    if (table := as_pandas(x)) is not None:
        return table.rename(columns=str)
    if (values := as_floats(name, x)).ndim != 2:
        raise InputTypeError(f"{name} must be a frame or a matrix; got {values.ndim} dimensions.")
    return pd.DataFrame(values, columns=[f"V{j + 1}" for j in range(values.shape[1])])


def formula_and_data(first: Any, second: Any) -> tuple[str, Data]:
    """The first two arguments of `train`, which may instead be x and y."""
    if first is None or second is None:
        raise InputTypeError("train needs a formula and data, or x and y.")
    return (first, second) if isinstance(first, str) else (X_AND_Y, _with_outcome(first, second))


def _with_outcome(x: Any, y: Any) -> pd.DataFrame:
    """One frame of x and y, whose rows are paired by position."""
    if isinstance(y, str):
        raise InputTypeError("Give train the formula first, and then the data.")
    table, column = predictor_frame(x, "x in train(x, y)"), as_column(y, "y in train(x, y)")
    if getattr(column, "ndim", 1) != 1 or len(column) != len(table):
        raise InputError(
            f"In train(x, y), y must be a vector with a value for each of the {len(table)} rows."
        )
    outcome = predictor_frame({OUTCOME: y}, "y")[OUTCOME]
    return table.assign(**{OUTCOME: outcome.array})


def listed(values: Any) -> list[Any]:
    """One value or several, as Python's own types."""
    if isinstance(values, str | Mapping) or not np.iterable(values):
        values = [values]
    within_limit = islice(values, _MOST_SETTINGS + 1)
    return [value.item() if isinstance(value, np.generic) else value for value in within_limit]


def settings_of(grid: Any) -> list[Setting]:
    if isinstance(grid, Mapping):
        lists = list(map(listed, grid.values()))
        whole_number("The number of settings", prod(map(len, lists)), maximum=_MOST_SETTINGS)
        grid = [dict(zip(grid, values, strict=True)) for values in product(*lists)]
    elif (table := as_pandas(grid)) is not None:
        grid = table.to_dict("records")
    if not (isinstance(grid, list | tuple) and all(isinstance(row, Mapping) for row in grid)):
        raise InputTypeError(f"tune_grid must be a dict of lists, or a frame; got {grid!r:.60}.")
    if not (grid and all(grid)):
        raise InputError("tune_grid is empty. Give at least one setting, or leave it out.")
    whole_number("The number of settings", len(grid), maximum=_MOST_SETTINGS)
    # Older caret scripts begin each name with a dot.
    return [{str(name).lstrip("."): value for name, value in row.items()} for row in grid]
