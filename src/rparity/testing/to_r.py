"""Python objects as R values. Equal data gives equal values, whatever dtype holds it."""

import datetime
import decimal
import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rparity.arrays import AnyArray, BoolArray
from rparity.data.factors import level_name
from rparity.data.frames import is_polars, plain_arrow
from rparity.errors import InputError, InputTypeError
from rparity.testing.robject import MAX_DEPTH, NA_DOUBLE, NA_INTEGER, NULL, RObject

# The first match wins: a bool is also an integer, and a datetime is also a date.
_KINDS: dict[str, Any] = {
    "logical": (bool, np.bool_),
    "character": str,
    "duration": (datetime.timedelta, np.timedelta64),
    "integer": numbers.Integral,
    "double": (numbers.Real, decimal.Decimal),
    "time": (datetime.datetime, np.datetime64),
    "date": datetime.date,
}


def to_r(
    value: Any, where: str, path_as: Callable[[Path, str], Any] | None = None, depth: int = 0
) -> RObject:
    """`value` as R will see it. `where` names it in errors; `path_as` stands in for each Path."""
    if depth > MAX_DEPTH:
        raise InputError(f"{where.partition('[')[0]} nests more than {MAX_DEPTH} deep; flatten it.")
    if value is None:
        return NULL
    if isinstance(value, pd.DataFrame):
        names = text_labels(value.index) if value.index.is_unique else None
        return _frame(value.items(), names or len(value), where)
    if is_polars(value, "DataFrame"):
        return _frame(value.to_dict().items(), value.height, where)
    if isinstance(value, pd.Series):
        names = text_labels(value.index)
        return _vector(value, where).having({"names": names} if names else {})
    if isinstance(value, np.ndarray):
        shape = {"dim": list(value.shape)} if value.ndim > 1 else {}
        return _vector(np.ravel(value, order="F"), where).having(shape)
    if isinstance(value, pd.Index | pd.api.extensions.ExtensionArray) or is_polars(value, "Series"):
        return _vector(value, where)
    if isinstance(value, Mapping):
        items = [to_r(item, f"{where}[{key!r}]", path_as, depth + 1) for key, item in value.items()]
        return RObject("list", items, {"names": _text(list(map(str, value)), where)})
    if isinstance(value, list | tuple | range):
        if len(value) and _common_kind(value):
            return _from_scalars(value, where)
        items = [to_r(item, f"{where}[{i}]", path_as, depth + 1) for i, item in enumerate(value)]
        return RObject("list", items)
    if isinstance(value, Path):
        return to_r(path_as(value, where) if path_as else value.absolute().as_posix(), where)
    if isinstance(value, np.datetime64):
        return _vector(np.array([value]), where)
    if _common_kind([value]):
        return _from_scalars([value], where)
    raise InputTypeError(
        f"{where} is a {type(value).__name__}, which has no counterpart in R. Pass a frame, an "
        "array, a Series, a number, text, a Path, or a list or dict of them."
    )


def text_labels(index: "pd.Index[Any]") -> list[str] | None:
    """The labels, if they are all text. Only those count as names; numbers are positions."""
    if index.dtype.kind in "iufM" or index.empty:
        return None
    labels = index.tolist()
    return labels if all(isinstance(label, str) for label in labels) else None


def _frame(columns: Iterable[tuple[Any, Any]], rows: list[str] | int, where: str) -> RObject:
    names, values = [], []
    for name, column in columns:
        names.append(str(name))
        values.append(_vector(column, f"{where}[{name!r}]"))
    attributes = {"names": _text(names, where), "class": ["data.frame"], "row.names": rows}
    return RObject("list", values, attributes)


def _vector(column: Any, where: str) -> RObject:
    if is_polars(column, "Series"):
        return _from_polars(column, where)
    column = plain_arrow(column)
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return _factor(pd.Categorical(column), where)
    if isinstance(dtype, pd.SparseDtype):
        return _vector(np.asarray(column), where)
    if dtype.kind in "biuf":
        if isinstance(dtype, np.dtype):
            values = np.asarray(column)
            masked = column.mask if isinstance(column, np.ma.MaskedArray) else False
            return _numeric(values, masked | (values != values), where)
        # These types tell a missing value from a NaN, as R does.
        values = column.to_numpy(dtype=dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return _numeric(values, np.asarray(column.isna()), where)
    if dtype == "datetime64[D]" or str(dtype).startswith(("date32", "date64")):
        return _from_scalars(column.tolist(), where, "date")
    if dtype.kind in "Mm":
        if isinstance(dtype, pd.ArrowDtype):
            column = pd.array(column).__arrow_array__().to_pandas()
        return _times(pd.DatetimeIndex(column)) if dtype.kind == "M" else _durations(column)
    return _from_scalars(column.tolist(), where, "character")


def _from_polars(column: Any, where: str) -> RObject:
    kind = type(column.dtype).__name__
    if kind == "Enum":  # A polars Categorical has no order of its own, so it goes as text.
        levels = column.dtype.categories.to_list()
        return _factor(pd.Categorical(column.to_list(), categories=levels), where)
    if column.dtype.is_integer() or column.dtype.is_float() or kind == "Boolean":
        return _numeric(
            column.fill_null(strategy="zero").to_numpy(), column.is_null().to_numpy(), where
        )
    empty = {"Date": "date", "Datetime": "time", "Duration": "duration"}.get(kind, "character")
    return _from_scalars(column.to_list(), where, empty)


def _numeric(values: AnyArray, missing: BoolArray, where: str) -> RObject:
    if values.dtype.kind == "f":
        # NaNs differ in sign and payload between CPUs, which must not change a hash.
        doubles = np.where(np.isnan(values), np.nan, values.astype(np.float64))
        return RObject("double", np.where(missing, NA_DOUBLE, doubles))
    known = values[~missing]
    if not known.size or NA_INTEGER < int(known.min()) <= int(known.max()) < -NA_INTEGER:
        integers = np.where(missing, np.int32(NA_INTEGER), values.astype(np.int32))
        return RObject("logical" if values.dtype.kind == "b" else "integer", integers)
    for number in known.tolist():
        if number.bit_length() > 1023 or float(number) != number:
            raise InputError(
                f"{where} holds {number}, which R cannot hold exactly. Convert it to text or float."
            )
    return _numeric(values.astype(np.float64), missing, where)


def _factor(column: "pd.Categorical[Any]", where: str) -> RObject:
    levels = _text([level_name(level) for level in column.categories], where)
    if len(set(levels)) < len(levels):
        raise InputError(f"{where} has categories that read alike as text: {levels}. Rename them.")
    codes = _numeric(column.codes.astype(np.int64) + 1, column.codes < 0, where)
    classes = ["ordered", "factor"] if column.ordered else ["factor"]
    return codes.having({"levels": levels, "class": classes})


def _seconds(durations: AnyArray) -> RObject:
    # Whole seconds and the rest are divided apart, so that the dtype's unit cannot change a bit.
    missing, second = np.isnat(durations), np.timedelta64(1, "s")
    whole, rest = np.divmod(np.where(missing, 0 * second, durations), second)
    return _numeric(whole + rest / second, missing, "")


def _times(times: pd.DatetimeIndex) -> RObject:
    zone = getattr(times.tz, "key", None) or getattr(times.tz, "zone", None) or "UTC"
    utc = times if times.tz is None else times.tz_convert(None)
    seconds = _seconds(utc.to_numpy() - np.datetime64(0, "s"))
    return seconds.having({"class": ["POSIXct", "POSIXt"], "tzone": [zone]})


def _durations(column: Any) -> RObject:
    seconds = _seconds(pd.TimedeltaIndex(column).to_numpy())
    return seconds.having({"class": ["difftime"], "units": ["secs"]})


def _text(strings: list[Any], where: str) -> list[Any]:
    if "\0" in "".join(filter(None, strings)):
        raise InputError(f"{where} holds a NUL character, which R's text cannot. Remove it.")
    return strings


def is_missing(item: Any) -> bool:
    if isinstance(item, float | np.floating):
        return bool(item != item)
    return item is None or item is pd.NA or item is pd.NaT


def _common_kind(items: Sequence[Any], if_all_missing: str = "logical") -> str | None:
    """The one kind of R vector that holds all the items, if there is one."""
    kinds = {
        next((kind for kind, classes in _KINDS.items() if issubclass(cls, classes)), None)
        for cls in {type(item) for item in items if not is_missing(item)}
    }
    if not kinds:
        is_nan = if_all_missing == "logical" and any(isinstance(item, float) for item in items)
        return "double" if is_nan else if_all_missing
    if kinds == {"integer", "double"}:
        return "double"
    return kinds.pop() if len(kinds) == 1 else None


def _from_scalars(items: Sequence[Any], where: str, if_all_missing: str = "logical") -> RObject:
    kind = _common_kind(items, if_all_missing)
    known = [None if is_missing(item) else item for item in items]
    if kind is None:
        found = ", ".join(sorted({type(item).__name__ for item in known if item is not None}))
        raise InputTypeError(
            f"{where} holds {found}, which no one R vector can. Convert it to numbers or to text."
        )
    if kind == "character":
        return RObject(kind, _text(known, where))
    if kind == "time":
        return _times(pd.DatetimeIndex(known))
    if kind == "duration":
        return _durations(known)
    missing = np.array([item is None for item in known], dtype=bool)
    if kind == "date":
        days = np.array(known, dtype="datetime64[D]").astype(np.float64)
        return _numeric(days, missing, where).having({"class": ["Date"]})
    if kind == "integer":
        return _numeric(np.array([int(item or 0) for item in known], dtype=object), missing, where)
    filled = [0 if item is None else item for item in known]
    return _numeric(np.array(filled, dtype=bool if kind == "logical" else float), missing, where)
