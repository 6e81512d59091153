"""Checks of the arguments of the random functions. All run before anything is drawn."""

import math
import numbers
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rparity.arrays import AnyArray, FloatArray, true_or_false, unmasked
from rparity.errors import InputError, InputTypeError, real_number, whole_number

# What `sample` draws from: 1..n for a number, or the items of a sequence.
Population = float | Sequence[object] | ArrayLike
# A checked parameter of a distribution: one value for all draws, or one for each.
Parameter = float | FloatArray

# R's largest integer.
INT_MAX = 2**31 - 1
# The most values that one call draws: 800 MB of results, and a few times that to make them.
MOST_DRAWS = 10**8
# R's limit on a population.
LARGEST_POPULATION = 4_500_000_000_000_000


def checked_seed(seed: Any) -> int:
    """A seed that R's `set.seed` takes."""
    if (isinstance(seed, int) and abs(seed) > INT_MAX) or abs(real_number("seed", seed)) > INT_MAX:
        raise InputError(f"seed must be between -{INT_MAX} and {INT_MAX}, as in R; got {seed!r}.")
    if seed != int(seed):
        raise InputError(
            f"seed must be a whole number; got {seed!r}. R drops the fraction, so use {int(seed)}."
        )
    return int(seed)


def draw_count(name: str, value: Any) -> int:
    """How many draws to make. A fraction is dropped, as R does in `sample(n, 0.7 * n)`."""
    if not 0 <= (value if type(value) is int else real_number(name, value)) <= MOST_DRAWS:
        raise InputError(
            f"{name} must be between 0 and {MOST_DRAWS:,}, the most that one call draws; "
            f"got {value!r}."
        )
    return int(value)


def population_size(name: str, value: Any) -> int:
    """How many items there are to draw from."""
    n = whole_number(name, value)
    if n > LARGEST_POPULATION:
        raise InputError(f"{name} must be at most 4.5e15, as in R; got {value!r}.")
    return n


def population(x: Any) -> range | AnyArray:
    """The items that `sample` draws from. A range is not written out."""
    if isinstance(x, range):
        population_size("The length of x", max((x.stop - x.start) // x.step, 0))
        return x
    if isinstance(x, int | numbers.Real):
        return range(1, population_size("x", x) + 1)
    if hasattr(x, "__array__"):
        if (items := np.asarray(x)).ndim != 1:
            raise InputError(
                f"x must have one dimension; got shape {items.shape}. To draw rows, index it with "
                "sample_rows(len(x))."
            )
        return items
    if isinstance(x, str | bytes) or not isinstance(x, Sequence):
        raise InputTypeError(
            f"x must be a whole number or a sequence; got a {type(x).__name__}. "
            "Put the items in a list, in the order that R has them."
        )
    kinds = set(map(type, x))
    if kinds <= {int, float} or (len(kinds) == 1 and isinstance(x[0], str | bool | np.generic)):
        return np.array(x)
    # NumPy would turn mixed items into text, and nested ones into a matrix.
    return np.fromiter(x, object, len(x))


def is_one_to_n(items: range | AnyArray) -> bool:
    """Whether the items are R's `1:n`."""
    if isinstance(items, range):
        return items.start == items.step == 1
    return items.dtype.kind in "iu" and np.array_equal(items, np.arange(1, len(items) + 1))


def sample_size(n: int, size: Any, replace: Any) -> int:
    """The size of a sample that can be drawn from `n` items."""
    true_or_false("replace", replace)
    count = draw_count("size", n if size is None else size)
    if count > n:
        if n == 0:
            raise InputError(f"size is {count}, but there are no items to draw from.")
        if not replace:
            raise InputError(
                f"size is {count}, but there are only {n} items to draw from. "
                "Lower it, or pass replace=True."
            )
    return count


def sampling_weights(prob: Any, n: int, size: int, replace: bool) -> FloatArray:
    """The `prob` of `sample`: one weight an item."""
    weights = np.atleast_1d(parameter("prob", prob, None, minimum=0))
    if len(weights) != n:
        raise InputError(f"prob must have one value for each of the {n} items; got {len(weights)}.")
    positive = np.count_nonzero(weights)
    if not positive:
        raise InputError("prob must have a positive value; all are 0.")
    if size > positive and not replace:
        raise InputError(
            f"size is {size}, but only {positive} values of prob are positive. "
            "Lower it, or pass replace=True."
        )
    # Scaling by a power of two keeps the sum finite and changes no ratio.
    return weights * 2.0**-64 if weights.max() > 1e290 else weights


def parameter(
    name: str,
    value: Any,
    count: int | None,
    minimum: float = -math.inf,
    maximum: float = math.inf,
    *,
    positive: bool = False,
    infinite: bool = False,
) -> Any:
    """A parameter: a float, or an array, recycled to `count` values as R does.

    `positive` rules out 0. `infinite` allows infinity, where the distribution has a limit there.
    """
    lowest = math.ulp(0) if positive else max(minimum, -sys.float_info.max)
    highest = maximum if infinite else min(maximum, sys.float_info.max)
    if type(value) in (float, int) and lowest <= value <= highest and abs(value) < 1e308:
        return float(value)
    values = _numbers(name, value)
    if not len(values):
        if count == 0:
            return values
        raise InputError(f"{name} must have at least one value; it is empty.")
    least, most = values.item(values.argmin()), values.item(values.argmax())  # NaN if any is
    if not (lowest <= least and most <= highest):
        valid = (values >= lowest) & (values <= highest)
        rules = ["finite"] * (not infinite and maximum == math.inf)
        rules += ["above 0"] if positive else [f"at least {minimum}"] * (minimum > -math.inf)
        rule = " and ".join(rules + [f"at most {maximum}"] * (maximum < math.inf))
        raise InputError(f"{name} must be {rule}; got {first_offender(values, ~valid)}.")
    if len(values) == 1:
        return values.item()
    if count is None or count <= len(values):
        return values[:count]
    return np.tile(values, -(-count // len(values)))[:count]


def gamma_scale(rate: Any, scale: Any, count: int) -> Parameter:
    """The scale of a gamma or exponential distribution, from whichever of the two is given."""
    if scale is None:
        return 1 / parameter(
            "rate", 1 if rate is None else rate, count, positive=True, infinite=True
        )
    if rate is not None:
        raise InputError("Give rate or scale, not both: each is 1 over the other.")
    return parameter("scale", scale, count, 0)


def first_offender(values: Any, wrong: Any) -> str:
    """The first wrong value and, in an array, its position."""
    if np.size(values) == 1:
        return repr(np.asarray(values).item())
    position = int(np.argmax(wrong))
    return f"{values[position].item()!r} at position {position}"


def _numbers(name: str, value: Any) -> FloatArray:
    if isinstance(value, range) and value[MOST_DRAWS:]:
        raise InputError(f"{name} must have at most {MOST_DRAWS:,} values; got {value!r}.")
    try:
        values = np.asarray(unmasked(value))
        if values.dtype.kind not in "biufO" or value is None:
            raise TypeError
        values = values.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError):
        raise InputTypeError(
            f"{name} must be a number or a sequence of numbers; got {value!r:.60}."
        ) from None
    if values.ndim > 1 and values.size != max(values.shape):
        raise InputError(
            f"{name} must have one dimension; got shape {values.shape}. "
            "R reads a matrix by columns: pass np.ravel(matrix, order='F')."
        )
    return values.ravel()
