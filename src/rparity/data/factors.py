"""R's factors, text and logical vectors, all held as codes into a tuple of labels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rparity.arrays import AnyArray, BoolArray, IntArray
from rparity.data.collation import sort_key


@dataclass(frozen=True, eq=False)
class Factor:
    """A categorical vector: `codes` index `levels`, and -1 is missing."""

    codes: IntArray
    levels: tuple[str, ...]
    ordered: bool = False

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: AnyArray | slice) -> Self:
        return replace(self, codes=self.codes[rows])

    def counts(self) -> IntArray:
        """How many rows have each level."""
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]

    def spread(self, per_level: Sequence[object] | AnyArray, missing: object) -> AnyArray:
        """One value a row, from one value a level."""
        return np.array([*per_level, missing])[self.codes]

    def codes_in(self, levels: Sequence[str]) -> IntArray:
        """Each row's position among other levels; -1 where it is not one of them."""
        position = {level: code for code, level in enumerate(levels)}
        return self.spread([position.get(level, -1) for level in self.levels], -1)

    def with_levels(self, levels: Sequence[str]) -> Self:
        """The same values under other levels; missing where they are not among them."""
        return replace(self, codes=self.codes_in(levels), levels=tuple(levels))

    def used_levels(self) -> tuple[str, ...]:
        """The levels that some row has."""
        return tuple(self.levels[code] for code in self.counts().nonzero()[0].tolist())

    def drop_unused(self) -> Self:
        """Without the levels that no row has."""
        used = self.used_levels()
        return self if len(used) == len(self.levels) else self.with_levels(used)


class Text(Factor):
    """R's character vector. Its levels are in English order."""

    @classmethod
    def of(cls, codes: IntArray, labels: Sequence[str]) -> Text:
        """From codes into labels in any order."""
        return cls(codes, tuple(labels)).with_levels(sorted(dict.fromkeys(labels), key=sort_key))


class Logical(Factor):
    """R's logical vector. It always has both levels."""

    @classmethod
    def of(cls, truth: AnyArray, missing: BoolArray | None = None) -> Logical:
        """From booleans, and where they are missing."""
        codes = truth.astype(np.intp)
        return cls(codes if missing is None else np.where(missing, -1, codes), ("FALSE", "TRUE"))

    def drop_unused(self) -> Self:
        return self


def number_label(number: float) -> str:
    """A number as R writes it: 15 digits at most, in the shorter notation."""
    if isinstance(number, int):
        return str(number)
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "Inf" if number > 0 else "-Inf"
    mantissa, exponent = f"{number + 0.0:.14e}".split("e")
    mantissa = mantissa.rstrip("0").rstrip(".")
    decimals = max(len(mantissa.partition(".")[2]) - int(exponent), 0)
    return min(f"{number + 0.0:.{decimals}f}", f"{mantissa}e{exponent}", key=len)


def level_name(level: object) -> str:
    """A category as the text of an R level."""
    if isinstance(level, bool | np.bool_):
        return "TRUE" if level else "FALSE"
    return number_label(level) if isinstance(level, float) else str(level)


def factor_of_numbers(numbers: AnyArray) -> Factor:
    """R's `factor` of numbers: those that print alike share a level, and NaN is missing."""
    distinct = np.unique(numbers)
    distinct = distinct[~np.isnan(distinct)]
    codes = np.searchsorted(distinct, numbers)
    codes[codes == len(distinct)] = -1
    return merge_repeated_levels(Factor(codes, tuple(map(number_label, distinct.tolist()))))


def merge_repeated_levels(factor: Factor) -> Factor:
    """Make one level of those that have the same label."""
    distinct = tuple(dict.fromkeys(factor.levels))
    return factor if len(distinct) == len(factor.levels) else factor.with_levels(distinct)
