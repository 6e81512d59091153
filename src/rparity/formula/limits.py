"""How much a formula may compute. Each limit is checked before the memory is taken."""

from collections.abc import Sequence

import numpy as np

from rparity.data.factors import Factor
from rparity.errors import InputError
from rparity.formula.values import Matrix, Value, is_labels

MAX_VALUES = 500_000_000  # 4 GB of numbers
FIT_COPIES = 3  # a fit or a cross-validation peaks at about 2.4 times its design
_GROWTH = 4  # a larger design may still be this many times its data, which did fit in memory
LARGE = 10_000_000  # 80 MB; less is not worth asking the system about
_MAX_CONSTANT_VALUES = 50_000_000  # five of the longest ranges: enough for any subset of rows
_MAX_LABELLED_CONSTANT = 100_000  # making and sorting so many labels takes about half a second
_VALUES_A_LABEL = 200  # a label takes about as long to make as this many numbers
_ARGUMENT_COLUMNS = 200  # one call may hold this many whole columns at once, however long


def check_size(what: str, n: int, width: int, given: int = 0, copies: int = 1) -> None:
    """Refuse n x width values, unless they are few beside the `given` columns of data.

    Below the limit, memory must have room for so many `copies` of them.
    """
    if n * width <= LARGE or width <= _GROWTH * given:
        return
    size = f"{what} would have {n:,} rows and {width:,} columns"
    if n * width > MAX_VALUES:
        raise InputError(f"{size}, past the limit of {MAX_VALUES:,} values.")
    try:
        np.empty(copies * n * width)  # only reserved, so it takes no time and no memory
    except MemoryError:
        raise InputError(
            f"{size}. The work needs about {copies * n * width * 8 / 1e9:.1f} GB, which is "
            "past the limit of this process's memory. Use fewer columns or rows."
        ) from None


def size_of(value: Value | None) -> int:
    """How many numbers or codes a value holds."""
    return 0 if value is None else value.values.size if isinstance(value, Matrix) else len(value)


class Budget:
    """What the evaluation of a formula on n rows has made so far."""

    def __init__(self, n: int) -> None:
        self.n, self._constant_values = n, 0

    def spend_constant(self, value: Value) -> None:
        """Count a value that comes from no column, as 1:100 does."""
        labels = len(value.levels) if isinstance(value, Factor) else 0
        self._constant_values += size_of(value) + _VALUES_A_LABEL * labels
        if self._constant_values > max(_MAX_CONSTANT_VALUES, _GROWTH * self.n):
            raise InputError(
                f"The ranges and other constants come to more than the limit of "
                f"{_MAX_CONSTANT_VALUES:,} values. Put such a vector in the data."
            )

    def check_arguments(self, size: int) -> None:
        """Refuse a call whose arguments so far have this many values."""
        if size > (limit := max(_MAX_CONSTANT_VALUES, _ARGUMENT_COLUMNS * self.n)):
            raise InputError(f"The arguments have more than the limit of {limit:,} values.")

    def check_lengths(self, values: Sequence[Value | None], numeric: bool) -> None:
        """Refuse a vector far longer than the data, except in arithmetic among numbers."""
        present = [value for value in values if value is not None]
        longest = max(map(len, present), default=0)
        too_long = longest > max(self.n, _MAX_LABELLED_CONSTANT)
        if too_long and (not numeric or any(map(is_labels, present))):
            raise InputError(
                f"This gets {longest:,} values for {self.n:,} rows. The limit for making labels "
                f"of such a vector is {_MAX_LABELLED_CONSTANT:,}."
            )
