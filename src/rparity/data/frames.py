"""Users' frames and columns, read as the vectors that R would hold."""

from __future__ import annotations

import numbers
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_scalar

from rparity.arrays import AnyArray, BoolArray, unmasked
from rparity.data.factors import (
    Factor,
    Logical,
    Text,
    factor_of_numbers,
    level_name,
    merge_repeated_levels,
)
from rparity.data.times import count_time
from rparity.errors import InputError, InputTypeError

__all__ = ["Column", "Factor", "Table", "as_column", "as_factor", "as_pandas"]

#: Numbers (float64 with NaN for missing, or integers), or a factor, text or logical vector.
Column = AnyArray | Factor

#: The key in a pandas frame's `attrs` for the contrasts that R had stored on its factors.
CONTRASTS = "r_contrasts"

#: Making a Series for each column can cost a quarter of a small fit, and more than copying a whole
#: frame of this many values. So the columns of such a frame are read together.
_MANY_COLUMNS, _SMALL_FRAME, _DOUBLE = 8, 1 << 16, np.dtype(np.float64)

_TIMES = ("date", "datetime", "datetime64", "time", "timedelta", "timedelta64", "period")


class Table:
    """The columns of a pandas frame, polars frame or dict, each read when first asked for.

    Rows go by position: an index plays no part. Numbers may be views of the caller's data. A
    single value in a dict stands for every row.
    """

    def __init__(self, data: Any, argument: str = "data") -> None:
        self.argument = argument
        self._data = data
        #: The columns that have been asked for.
        self.read: dict[str, Column] = {}
        #: The unit of each column that was read, or is expected, as dates or times.
        self.times: dict[str, str] = {}
        if isinstance(data, pd.DataFrame):
            if data.columns.nlevels > 1:
                raise InputError(f"{argument} has several levels of column names; flatten them.")
            labels, self.n = data.columns.tolist(), len(data)
            self._columns = None
        elif isinstance(data, Mapping):
            labels, self._columns = list(data), list(data.values())
            self.n = _common_length(data, argument)
        elif is_polars(data, "DataFrame"):
            labels, self._columns, self.n = data.columns, data.get_columns(), data.height
        else:
            remedy = " Call .collect() on it first." if is_polars(data, "LazyFrame") else ""
            raise InputTypeError(
                f"{argument} must be a pandas or polars DataFrame, or a dict of columns; "
                f"got {type(data).__name__}.{remedy}"
            )
        self._labels = labels
        self.names: tuple[str, ...] = tuple(map(str, labels))
        self._positions = {name: position for position, name in enumerate(self.names)}

    def __contains__(self, name: str) -> bool:
        return name in self._positions

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __getitem__(self, name: str) -> Column:
        column = self.read.get(name)
        if column is None:
            raw, what = self._raw(name), f"Column {name!r}"
            if counted := count_time(raw, what, self.times.get(name)):
                raw, self.times[name] = counted
            column = self.read[name] = as_column(raw, what)
        return column

    def time_unit(self, name: str) -> str | None:
        """What a column of dates or times counts. None for any other column."""
        self[name]
        return self.times.get(name)

    def inner_names(self, name: str) -> tuple[str, ...]:
        """The column names of a frame that is one entry of a dict. Any other column has none."""
        return tuple(map(str, getattr(self._raw(name), "columns", ())))

    def stored_contrasts(self, name: str) -> Mapping[str, Any] | None:
        """What `read_data` kept of a factor's contrasts, unless its levels have changed since."""
        stored = getattr(self._data, "attrs", {}).get(CONTRASTS, {}).get(name)
        applies = stored and tuple(stored["levels"]) == getattr(self[name], "levels", None)
        return stored if applies else None

    def missing(self, name: str) -> BoolArray:
        """Where a column is missing, whatever its type."""
        raw = self._raw(name)
        if isinstance(raw, Factor):
            column = self[name]
            raw = column.spread(column.levels, None) if isinstance(column, Factor) else column
        absent = pd.isna(raw if getattr(raw, "ndim", 1) > 1 else pd.Series(raw))
        return np.asarray(np.reshape(absent, (self.n, -1)).any(axis=1))

    def _raw(self, name: str) -> Any:
        if len(self._positions) < len(self.names) and self.names.count(name) > 1:
            raise InputError(
                f"{self.argument} has more than one column named {name!r}. Rename or drop one."
            )
        position = self._positions[name]
        if self._columns is not None:
            values = self._columns[position]
            if is_scalar(values):
                return [values] * self.n
            is_series = is_polars(values, "Series")
            return _from_polars(values) if is_series else plain_arrow(unmasked(values))
        if self._doubles is not None:
            return self._doubles[position]
        column = self._data[self._labels[position]]
        return column.values if isinstance(column.dtype, np.dtype) else plain_arrow(column.array)

    @cached_property
    def _doubles(self) -> AnyArray | None:
        """The columns of a small pandas frame of doubles alone, without a Series for each."""
        pays = len(self.names) >= _MANY_COLUMNS and self.n * len(self.names) <= _SMALL_FRAME
        if pays and all(dtype is _DOUBLE for dtype in self._data.dtypes.tolist()):
            return np.asarray(self._data.to_numpy().T)
        return None


def as_pandas(data: Any) -> pd.DataFrame | None:
    """A pandas frame as it is, a polars frame or a dict as a pandas frame, and else None."""
    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, Mapping):
        n = _common_length(data, "x")
        # Rows go by position, so pandas must not align Series by their indexes.
        columns = {k: v.array if isinstance(v, pd.Series) else v for k, v in data.items()}
    elif is_polars(data, "DataFrame"):
        columns, n = data.to_dict(), data.height
    else:
        return None
    plain = {k: _from_polars(v) if is_polars(v, "Series") else v for k, v in columns.items()}
    return pd.DataFrame(plain, index=pd.RangeIndex(n))


def _from_polars(series: Any) -> Any:
    """A polars column without pyarrow. Only an Enum has an order of levels that the user chose."""
    if zone := getattr(series.dtype, "time_zone", None):
        return pd.DatetimeIndex(series.to_numpy(), tz="UTC").tz_convert(zone).array
    if type(series.dtype).__name__ != "Enum":
        return series.to_numpy()
    codes = series.to_physical().cast(int).fill_null(-1).to_numpy()
    return pd.Categorical.from_codes(codes, series.dtype.categories.to_list())


def plain_arrow(values: Any) -> Any:
    """Arrow's categoricals and string views, which pandas cannot compute on, in pandas' types."""
    dtype = getattr(values, "dtype", None)
    if not isinstance(dtype, pd.ArrowDtype) or not str(dtype).startswith(("dict", "string_view")):
        return values
    return getattr(values, "array", values).__arrow_array__().to_pandas().array


def is_polars(value: object, class_name: str) -> bool:
    """Whether `value` is of this polars class. polars is optional, so it is never imported."""
    return type(value).__name__ == class_name and type(value).__module__.startswith("polars.")


def _common_length(columns: Mapping[Any, Any], argument: str) -> int:
    n, first = min(len(columns), 1), None
    for name, values in columns.items():
        if is_scalar(values):
            continue
        try:
            length = -1 if isinstance(values, dict | set) else len(values)
        except TypeError:
            length = -1
        if length < 0:
            raise InputTypeError(
                f"{argument}[{name!r}] must be an array or a list, with one value a row; "
                f"got {values!r:.60}."
            )
        if first is None:
            n, first = length, name
        elif length != n:
            raise InputError(
                f"The columns of {argument} must be equally long; "
                f"{first!r} has {n} values and {name!r} has {length}."
            )
    return n


def as_column(values: Any, what: str) -> Column:
    """Any array-like as R would hold it. Errors begin with `what`."""
    values = _unwrap(values, what)
    if isinstance(values, Factor):
        return values
    kind = values.dtype.kind
    if (values.ndim == 2 and kind in "fiub") or (values.ndim == 1 and kind == "f"):
        return values.astype(np.float64, copy=False)
    if values.ndim != 1:
        raise InputError(f"{what} must have one value a row; it has shape {values.shape}.")
    if kind in "iu":
        return values
    if kind == "b":
        return Logical.of(values)
    if kind in "OUT":
        return _from_objects(values.astype(object, copy=False), what)
    raise _unusable(what, str(values.dtype), kind in "mM")


def _unwrap(values: Any, what: str) -> Column:
    """A factor, or a plain NumPy array of any type."""
    if type(values) is np.ndarray or isinstance(values, Factor):
        return values
    values = plain_arrow(values.array if isinstance(values, pd.Series | pd.Index) else values)
    if isinstance(values, pd.Categorical):
        levels = tuple(map(level_name, values.categories.tolist()))
        factor = Factor(values.codes.astype(np.intp), levels, bool(values.ordered))
        return merge_repeated_levels(factor)
    if isinstance(values, pd.api.extensions.ExtensionArray):
        return _from_extension(values, what)
    if is_polars(values, "Series"):
        return _unwrap(_from_polars(values), what)
    if isinstance(values, list | tuple):
        # NumPy would turn the NaN in a list of text into the text "nan".
        objects = np.array(values, dtype=object)
        return objects if objects.ndim == 1 else np.array(values)
    return np.asarray(unmasked(values))


def _from_extension(values: Any, what: str) -> Column:
    dtype = values.dtype
    if dtype.kind in "iu" and not values.isna().any():
        return np.asarray(values, dtype=getattr(dtype, "numpy_dtype", None))
    if dtype.kind in "fiu":
        return values.to_numpy(dtype=np.float64, na_value=np.nan)
    if dtype.kind in "mM":
        raise _unusable(what, str(dtype), True)
    if dtype.type is str:
        codes, labels = values.factorize()
        return Text.of(codes, labels.tolist())
    return np.asarray(values, dtype=object)


def _from_objects(values: AnyArray, what: str) -> Column:
    missing = pd.isna(values)
    present = values[~missing]
    kind = pd.api.types.infer_dtype(present)
    if kind == "string":
        codes, labels = pd.factorize(values)
        return Text.of(codes, list(map(str, labels)))
    if kind == "boolean":
        return Logical.of(np.where(missing, False, values), missing)
    if kind == "integer" and not missing.any() and np.abs(present).max() < 2**63:
        return values.astype(np.int64)
    if kind in ("floating", "mixed-integer-float"):
        strays = []
    else:
        strays = [value for value in present if not isinstance(value, numbers.Real | Decimal)]
    if not strays:
        return np.where(missing, np.nan, values).astype(np.float64)
    if kind.startswith("mixed") and any(isinstance(value, str) for value in strays):
        text = next(value for value in strays if isinstance(value, str))
        other = next(value for value in present if not isinstance(value, str))
        raise InputError(
            f"{what} mixes text, such as {text!r}, with other values, such as {other!r}. Use "
            "pd.to_numeric(..., errors='coerce') if it holds numbers, or .astype(str) if labels."
        )
    raise _unusable(what, type(strays[0]).__name__, kind in _TIMES)


def _unusable(what: str, type_name: str, is_time: bool) -> InputTypeError:
    if is_time:
        return InputTypeError(
            f"{what} holds times or durations ({type_name}), whose unit in R is unknown. Convert "
            "it to numbers, for example with .dt.days."
        )
    return InputTypeError(
        f"{what} holds values of type {type_name}. Convert it to numbers, text, booleans or a "
        "categorical."
    )


def as_factor(values: Any, what: str = "The vector") -> Factor:
    """Any one-dimensional values as a factor, with the levels that R's `factor` gives them."""
    try:
        column = as_column(values, what)
    except InputTypeError:
        # Dates and intervals cannot be numbers, but they can be labels.
        try:
            column = as_column(pd.Categorical(values), what)
        except TypeError as error:
            raise InputTypeError(f"{what} cannot be used as labels: {error}.") from None
    if isinstance(column, Factor):
        return Factor(column.codes, column.levels, column.ordered).drop_unused()
    if column.ndim != 1:
        raise InputError(f"{what} must have one value a row; it has shape {column.shape}.")
    return factor_of_numbers(column)
