"""Arguments that give one value a row: fold labels, groups, strata and importance weights."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from rparity.arrays import AnyArray, FloatArray, IntArray, as_floats, unmasked
from rparity.data.frames import as_factor
from rparity.errors import InputError, InputTypeError
from rparity.models.contract import Model


def own_copy(name: str, values: Any) -> AnyArray | pd.Categorical:
    """A one-dimensional copy that later changes by the caller cannot reach."""
    if isinstance(values, str):
        raise InputTypeError(
            f"{name} must have one value a row, not be a name. Pass the column: df[{values!r}]."
        )
    if isinstance(getattr(values, "dtype", None), pd.CategoricalDtype):
        return pd.Categorical(values).copy()
    array = np.array(unmasked(values))
    if array.ndim != 1:
        raise InputError(f"{name} must have one value a row; got shape {array.shape}.")
    return array


def on_rows_used(name: str, values: Any, model: Model) -> Any:
    """The values for a model's rows, from one for each row of the data or for each row used."""
    values, in_data = own_copy(name, values), model.n_given
    if len(values) == in_data:
        return values[model.rows]
    if len(values) != model.n:
        used = f", of which the fit used {model.n}" if model.n != in_data else ""
        raise InputError(f"{name} has {len(values)} values, but the data has {in_data} rows{used}.")
    return values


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
