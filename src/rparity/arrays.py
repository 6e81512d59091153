"""Array types and the small array helpers that every layer shares."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from rparity.errors import InputTypeError

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.intp]
BoolArray = NDArray[np.bool_]
AnyArray = NDArray[Any]

_Array = TypeVar("_Array", bound=AnyArray)


def read_only(values: _Array) -> _Array:
    """A view that cannot be written to, for arrays that users or their callbacks are handed."""
    view = values.view()
    view.flags.writeable = False
    return view


def chunks(total: int, size: int) -> Iterator[slice]:
    """Consecutive slices of at most `size` items (and at least one) that cover `total` items."""
    return chunks_of(slice(0, total), size)


def chunks_of(whole: slice, size: int) -> Iterator[slice]:
    """The same for the items of a slice."""
    for start in range(whole.start, whole.stop, size := max(size, 1)):
        yield slice(start, min(start + size, whole.stop))


def unmasked(values: Any) -> Any:
    """A masked array as a plain one with its missing values, which NumPy's casts would expose."""
    if not isinstance(values, np.ma.MaskedArray):
        return values
    if not np.ma.is_masked(values):
        return values.data
    if values.dtype.kind in "Mm":
        return values.filled(values.dtype.type("NaT", "D"))
    missing = np.array(np.nan if values.dtype.kind in "fiu" else None)
    return np.where(np.ma.getmaskarray(values), missing, values.data)


def as_floats(name: str, values: Any) -> FloatArray:
    """A copy of the argument `name` as an array of floats, with NaN where a value is missing."""
    try:
        if not (hasattr(values, "isna") and hasattr(values, "to_numpy")):
            array = np.asarray(unmasked(values))
            _refuse_lossy_casts([array.dtype])
            return array.astype(float)
        _refuse_lossy_casts(values.dtypes if values.ndim == 2 else [values.dtype])
        return np.array(values.to_numpy(dtype=float, na_value=np.nan))
    except (TypeError, ValueError) as error:
        raise InputTypeError(f"{name} must hold numbers: {error}.") from None


def true_or_false(name: str, value: Any) -> bool:
    """Check that the argument `name` is a boolean, Python's or NumPy's."""
    if not isinstance(value, bool | np.bool_):
        raise InputTypeError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def _refuse_lossy_casts(dtypes: Iterable[Any]) -> None:
    """NumPy would make ticks of dates, and drop imaginary parts."""
    for dtype in dtypes:
        if dtype.kind in "Mmc":
            raise TypeError(f"it holds {dtype}")
