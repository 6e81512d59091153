"""One view of scalars, arrays, frames and containers: values with a shape and optional names."""

import datetime
import numbers
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rparity.arrays import AnyArray
from rparity.data.factors import level_name
from rparity.data.frames import is_polars, plain_arrow
from rparity.testing.labels import Names, RowNumbers, label_text, labels_of
from rparity.testing.to_r import is_missing

_SCALARS = (numbers.Number, str, np.generic, datetime.date, datetime.timedelta, type(pd.NA))


@dataclass(frozen=True)
class NamedValues:
    """An array or a frame, with the names along each axis and a factor's levels, if it has any."""

    values: Any
    names: tuple[Names, ...]
    levels: list[str] | None = None
    ordered: bool = False
    keyed: bool = False  # The names are keys or fields, whose order means nothing.

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    @property
    def is_nested(self) -> bool:
        if isinstance(self.values, pd.DataFrame):
            return True
        if self.values.dtype != object:
            return False
        kinds = {type(item) for item in self.values.flat if not is_missing(item)}
        # The items of a dict or a mixed list each keep their own type and their own rule.
        is_mixed = self.keyed or len(kinds) > 1
        return is_mixed or not all(issubclass(kind, _SCALARS) for kind in kinds)

    def parts(self) -> list[Any]:
        """The slices along the last axis: a table's columns, or a list's items."""
        if isinstance(self.values, pd.DataFrame):
            columns = (_column(column) for _, column in self.values.items())
            return [replace(column, names=self.names[:1]) for column in columns]
        parts = np.moveaxis(self.values, -1, 0)
        if len(self.shape) == 1:
            return list(parts)
        return [replace(self, values=part, names=self.names[:-1]) for part in parts]

    def in_order_of(self, other: "NamedValues") -> "NamedValues":
        """Reordered to follow `other`, if either is keyed and they have the same names."""
        ours, theirs = self.names[0], other.names[0]
        if not (self.keyed or other.keyed) or not ours or not theirs or len(self.shape) > 1:
            return self
        positions = {str(name): position for position, name in enumerate(ours)}
        order = [positions.get(name, positions.get(snake_case(name), -1)) for name in theirs]
        if sorted(order) != list(range(len(ours))):
            return self
        return replace(self, values=self.values[order], names=(theirs,))

    def as_table(self) -> "NamedValues":
        """A dict of columns or a list of rows as a table, if they agree in length and labels."""
        if len(self.shape) > 1 or not self.is_nested:
            return self
        parts = [as_named_values(part) for part in self.values]
        known = [part for part in parts if part]
        if len(known) < len(parts) or len({part.shape for part in known}) != 1:
            return self
        if any(part.names != known[0].names for part in known):
            return self
        arrays = [np.asarray(part.values, dtype=object) for part in known]
        if self.keyed and arrays[0].ndim == 1:
            return NamedValues(np.column_stack(arrays), (*known[0].names, *self.names))
        return NamedValues(np.stack(arrays), (*self.names, *known[0].names))

    def part_label(self, position: int, other: "NamedValues") -> str:
        names = self.names[-1] or other.names[-1]
        if names:
            return f"[{names[position]!r}]"
        return f"[{':, ' * (len(self.shape) - 1)}{position}]"

    def cell_label(self, flat_position: int, other: "NamedValues") -> str:
        position = np.unravel_index(flat_position, self.shape)
        axes = [mine or theirs for mine, theirs in zip(self.names, other.names, strict=True)]
        labels = [names[i] if names else int(i) for names, i in zip(axes, position, strict=True)]
        return repr(labels)


def side_by_side(ours: NamedValues, theirs: NamedValues) -> tuple[NamedValues, NamedValues]:
    """Both values in forms that can be compared item for item."""
    if len(ours.shape) == 1 and theirs.shape[1:] == (1,) and not ours.is_nested:
        # R's %*% and scale give a matrix of one column where NumPy gives a vector.
        (theirs,) = theirs.parts()
    if len(ours.shape) != len(theirs.shape):
        ours, theirs = ours.as_table(), theirs.as_table()
    # The row numbers of a frame from R depend on how it was cut, not on what it holds.
    names = tuple(None if isinstance(axis, RowNumbers) else axis for axis in theirs.names)
    theirs = replace(theirs, names=names)
    return ours.in_order_of(theirs), theirs


def as_named_values(value: Any) -> NamedValues | None:
    """`value` with its shape and names; None if it is not data."""
    if isinstance(value, NamedValues):
        return value
    if is_polars(value, "DataFrame"):
        value = pd.DataFrame(value.to_dict(as_series=False))
    elif is_polars(value, "Series"):
        value = value.to_list()
    if isinstance(value, pd.DataFrame):
        return NamedValues(value, (labels_of(value.index), labels_of(value.columns)))
    if isinstance(value, pd.Series):
        return replace(_column(value), names=(labels_of(value.index, value.name),))
    if isinstance(value, pd.Index | pd.api.extensions.ExtensionArray):
        return _column(value)
    if isinstance(value, Mapping):
        return NamedValues(
            _objects(list(value.values())), (list(map(label_text, value)),), keyed=True
        )
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        fields = getattr(value, "_fields", None)
        return NamedValues(_objects(value), (fields and list(fields),), keyed=fields is not None)
    if isinstance(value, np.ma.MaskedArray):
        value = np.where(np.ma.getmaskarray(value), np.nan, value.data.astype(object))
    if isinstance(value, (np.ndarray, *_SCALARS)):
        array = np.atleast_1d(np.asarray(value))
        return NamedValues(_dated(array), (None,) * array.ndim)
    return None


def _column(values: Any) -> NamedValues:
    values = plain_arrow(values)
    if not isinstance(values.dtype, pd.CategoricalDtype):
        return NamedValues(_dated(np.asarray(values)), (None,))
    levels = [level_name(level) for level in values.dtype.categories]
    labels = np.array([*levels, None], dtype=object)[pd.Categorical(values).codes]
    return NamedValues(labels, (None,), levels, bool(values.dtype.ordered))


def _objects(items: Any) -> AnyArray:
    return _dated(np.fromiter(items, dtype=object, count=len(items)))


def _dated(array: AnyArray) -> AnyArray:
    """Dates as datetime64, which compares across units."""
    if array.dtype == object and pd.api.types.infer_dtype(array) == "date":
        dates = [None if is_missing(item) else item for item in array.flat]
        if not any(isinstance(item, datetime.datetime) for item in dates):
            return np.array(dates, dtype="datetime64[D]").reshape(array.shape)
    return array


def as_numbers(cells: AnyArray) -> AnyArray | None:
    """A flat array as numbers, with NaN for what is missing; None if it holds anything else."""
    if cells.dtype == object:
        items = [np.nan if is_missing(item) else item for item in cells]
        if not all(isinstance(item, numbers.Real | np.bool_) for item in items):
            return None
        cells = np.array(items)
    return cells if cells.dtype.kind in "biuf" else None


def snake_case(r_name: object) -> str:
    return str(r_name).lower().replace(".", "_")


def shown(value: Any) -> str:
    """A value in a few words, with numbers at full precision."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        return str(value)
    if isinstance(value, NamedValues):
        return f"values of shape {value.shape}"
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, (list, *_SCALARS)):
        brief = reprlib.Repr()
        brief.maxstring = brief.maxother = 60
        return brief.repr(list(value) if isinstance(value, list) else value)
    return f"a {type(value).__name__}"
