"""Remembers that a sample of 1..n counts from 1, so that it is never taken for rows, from 0."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, SupportsIndex

import numpy as np

from rparity.arrays import AnyArray
from rparity.errors import InputError

# The NumPy functions that only pick or reorder the items of their first argument.
_KEEP_THE_ITEMS = frozenset({
    np.array_split, np.copy, np.delete, np.flip, np.ravel, np.repeat, np.reshape, np.roll,
    np.setdiff1d, np.sort, np.split, np.swapaxes, np.take, np.tile, np.unique,
})  # fmt: skip


@dataclass
class _Mark:
    """Shared by the views of one array, because a change through any of them changes all."""

    holds: bool = True


class _EqualToPlain(type):
    """pandas keeps an array's class in a column, and `assert_frame_equal` compares the classes."""

    def __eq__(cls, other: object) -> bool:
        return other is cls or other is np.ndarray

    __hash__ = type.__hash__


class CountedFromOne(np.ndarray[Any, Any], metaclass=_EqualToPlain):
    """An array of draws from 1..n. It prints and pickles as a plain one.

    Picking from it, reordering it and negating it keep the mark, since R's `train[1:100]`,
    `sort(train)` and `-train` still mean rows. Any other calculation gives a plain array.
    """

    _mark: _Mark

    def __array_finalize__(self, parent: Any) -> None:
        mark = getattr(parent, "_mark", _Mark())
        self._mark = mark if np.may_share_memory(_plain(self), _plain(parent)) else replace(mark)

    def __array_ufunc__(self, ufunc: np.ufunc, method: Any, *inputs: Any, **kwargs: Any) -> Any:
        overwritten = inputs[:1] if method == "at" else kwargs.get("out", ())
        for array in overwritten:
            if isinstance(array, CountedFromOne):
                array._mark.holds = False
        options = {name: _plain(value) for name, value in kwargs.items()}
        result = getattr(ufunc, method)(*_plain(inputs), **options)
        return self._marked_alike(result) if ufunc is np.negative and not overwritten else result

    def __array_function__(self, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
        result = super().__array_function__(func, types, args, kwargs)
        if func in _KEEP_THE_ITEMS and args and args[0] is self:
            return self._marked_alike(result) if type(result) is np.ndarray else result
        return _plain(result)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._mark.holds &= counts_from_one(value)
        super().__setitem__(key, value)

    def argsort(self, *args: Any, **kwargs: Any) -> AnyArray:
        """The order of the items: positions, which count from 0."""
        return np.asarray(self).argsort(*args, **kwargs)

    def argpartition(self, *args: Any, **kwargs: Any) -> AnyArray:
        """As `argsort`, for a partial order."""
        return np.asarray(self).argpartition(*args, **kwargs)

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        return np.asarray(self).__reduce_ex__(protocol)

    def _marked_alike(self, values: AnyArray) -> AnyArray:
        return values.view(CountedFromOne) if self._mark.holds else values


def refuse_counted_from_one(name: str, rows: object) -> None:
    """Refuse the argument `name`, which holds positions of rows, if `sample(n)` drew it.

    Pass the argument as the user gave it: a conversion such as `np.asarray` drops the mark.
    """
    if counts_from_one(rows):
        raise InputError(
            f"{name} was drawn by sample(), which counts from 1 as R does, but rows count from 0 "
            "here. Use rp.sample_rows(n, size), which draws R's rows, or subtract 1. If these "
            "numbers do count from 0, pass them through np.asarray."
        )


def counts_from_one(values: object) -> bool:
    """Whether the values are draws from 1..n that no calculation has changed."""
    values = getattr(values, "values", values)  # a Series holds the array that it was given
    return isinstance(values, CountedFromOne) and values._mark.holds and values.dtype.kind != "b"


def _plain(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_plain, value))
    return np.asarray(value) if isinstance(value, CountedFromOne) else value
