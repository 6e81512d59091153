"""Arguments that list rows, or give one value a row: labels, groups, strata and importance."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from rparity.arrays import AnyArray, FloatArray, IntArray, as_floats, unmasked
from rparity.data.frames import as_factor, plain_arrow
from rparity.errors import InputError, InputTypeError
from rparity.models.contract import Model
from rparity.rng import refuse_counted_from_one


def own_copy(name: str, values: Any) -> AnyArray | pd.Categorical:
    """A one-dimensional copy that later changes by the caller cannot reach."""
    if isinstance(values, str):
        raise InputTypeError(
            f"{name} must have one value a row, not be a name. Pass the column: df[{values!r}]."
        )
    values = plain_arrow(values)
    if isinstance(getattr(values, "dtype", None), pd.CategoricalDtype):
        return pd.Categorical(values).copy()
    try:
        array = np.array(unmasked(values))
    except ValueError:
        raise InputError(f"{name} must have one value a row, not lists of them.") from None
    if array.ndim != 1:
        raise InputError(f"{name} must have one value a row; got shape {array.shape}.")
    return array


def on_rows_used(name: str, values: Any, model: Model) -> Any:
    """The values for a model's rows, from one for each row of the data or for each row used."""
    values, in_data = own_copy(name, values), model.n_given
    if len(values) == in_data:
        return values[model.rows]
    if len(values) != model.n:
        if model.index_labels is not None and len(values) > model.index_labels.max():
            return values[model.index_labels]
        used = f", of which the fit used {model.n}" if model.n != in_data else ""
        raise InputError(f"{name} has {len(values)} values, but the data has {in_data} rows{used}.")
    return values


def positions(name: str, rows: Any, n: int | None = None) -> IntArray:
    """The argument `name` as 0-based positions among n rows."""
    refuse_counted_from_one(name, rows)
    rows = np.asarray(own_copy(name, rows))
    is_listed = rows.dtype.kind in "iu" and len(rows) > 0
    if not (is_listed and rows.min() >= 0 and (n is None or rows.max() < n)):
        end = "on" if n is None else f"to {n - 1}"
        raise InputError(f"{name} must be a non-empty list of positions from 0 {end}.")
    return rows.astype(np.intp)


def among_rows_used(rows: IntArray, used: IntArray) -> IntArray:
    """Positions in the data as positions among the rows `used`, without those left out."""
    return np.arange(len(used)).repeat(np.bincount(rows, minlength=used.max() + 1)[used])


def label_codes(name: str, values: Any) -> tuple[IntArray, AnyArray]:
    """Each row's position among the distinct labels, and those labels in R's order."""
    if (missing := np.asarray(pd.isna(values))).any():
        raise InputError(f"{name} is missing for {missing.sum()} rows. Give every row a label.")
    if values.dtype.kind in "biufmM":
        labels, codes = np.unique(values, return_inverse=True)
        return codes, labels
    factor = as_factor(values, name).drop_unused()
    return factor.codes, np.array(factor.levels)


def importance_weights(values: Any, model: Model) -> FloatArray:
    weights = as_floats("importance", on_rows_used("importance", values, model))
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise InputError("importance must be finite, 0 or more, and not all 0.")
    return weights
