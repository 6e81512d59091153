"""What all local fits share: their record, the tricube weights and the limits on their work."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

import numpy as np

from rparity.arrays import BoolArray, FloatArray
from rparity.blas import one_thread
from rparity.models.loess.specification import LoessSpec
from rparity.progress import progress

#: Centres x rows worked on at a time, so that the arrays stay in the processor's cache: 256 kB.
CACHE_ELEMENTS = 1 << 15
#: The most numbers kept from one reweighting to the next: 32 MB.
KEPT_ELEMENTS = 1 << 22
#: A normal matrix goes to the SVD if a diagonal entry is mere rounding beside the first ...
FAINT_COLUMN = 1e-15
#: ... or is below this, and so may come from a row that only rounding puts inside the radius.
FAINT_WEIGHT = 1e-30
#: OpenBLAS keeps a product of fewer multiplications on one thread anyway.
_THREADED_PRODUCTS = 1 << 18
_UNWATCHED = nullcontext(lambda steps: None)


class TooNarrowError(Exception):
    """A neighbourhood has no width or no weight. It needs to reach at least `needed` rows."""

    def __init__(self, cause: str, needed: int) -> None:
        super().__init__(cause, needed)
        self.cause, self.needed = cause, needed


class SvdFlags(NamedTuple):
    """What the SVD found out about each of some fits."""

    #: Where the rows did not determine the polynomial.
    singular: BoolArray
    #: Where `inverse` has too few digits, so that a row's effect must come from the SVD again.
    unstable: BoolArray
    #: If some neighbourhood has no weight, how many rows it must reach. Its coefficients are 0.
    needed: int = 0

    @classmethod
    def none(cls, count: int) -> SvdFlags:
        return cls(np.zeros(count, dtype=bool), np.zeros(count, dtype=bool))


class LocalFits(NamedTuple):
    """The fits around some centres, which run along the last axis of each array."""

    centres: FloatArray
    radius: FloatArray
    #: The value, then each slope.
    coefficients: FloatArray
    #: (Value and slopes) x terms: what turns a row's weighted terms into its effect on them.
    inverse: FloatArray
    flags: SvdFlags | None = None

    def checked(self) -> LocalFits:
        """These fits, unless some neighbourhood has no weight."""
        if self.flags is not None and self.flags.needed:
            raise TooNarrowError("empty", self.flags.needed)
        return self


def long_progress(
    count: int, rows: int, unit: str
) -> AbstractContextManager[Callable[[int], None]]:
    """`progress` over `count` steps of so many `rows`. Small fits cannot spare its microseconds."""
    return progress(count, unit) if count * rows > KEPT_ELEMENTS else _UNWATCHED


def single_threaded(products: int) -> AbstractContextManager[object]:
    """`one_thread`, if a job of so many multiplications is large enough for BLAS to use more."""
    return one_thread() if products > _THREADED_PRODUCTS else _UNWATCHED


def tricube(distance: FloatArray, out: FloatArray | None = None) -> FloatArray:
    """The weight at a `distance` in units of the radius. `distance` is overwritten."""
    np.minimum(distance, 1.0, out=distance)
    weight = np.square(distance, out=out)
    weight *= distance
    np.subtract(1.0, weight, out=distance)
    np.square(distance, out=weight)
    weight *= distance
    return weight


def baseline_of(y: FloatArray) -> float:
    """The value in y's range that is nearest 0. Taking it out makes no value larger."""
    low = y.item(y.argmin())
    return low if low >= 0 else min(y.item(y.argmax()), 0.0)


def length(offsets: FloatArray) -> FloatArray:
    """The Euclidean length of vectors that run along the first axis."""
    if len(offsets) == 1:
        return np.abs(offsets[0])
    squares = np.einsum("i...,i...->...", offsets, offsets)
    return np.sqrt(squares, out=squares)


def weighted_terms(offsets: FloatArray, spec: LoessSpec) -> FloatArray:
    """The polynomial's terms times the tricube weight, at `offsets` in units of the radius."""
    terms = spec.basis(offsets)
    terms *= tricube(length(offsets[: spec.d_smooth]))
    return terms


def refuse_zero_radius(
    x: FloatArray, centres: FloatArray, radius: FloatArray, d_smooth: int
) -> None:
    """Raise if a whole neighbourhood sits on its centre."""
    if np.count_nonzero(radius) < len(radius):
        # Some centres will do: the search for a workable span comes back for the others.
        piles = np.unique(centres[:d_smooth, radius == 0], axis=1).T[:50, :, None]
        tied = max(int((x[:d_smooth] == pile).all(axis=0).sum()) for pile in piles)
        raise TooNarrowError("tied", tied + 1)
