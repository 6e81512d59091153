"""R's arithmetic, comparison and logical operators."""

from collections.abc import Callable
from functools import partial

import numpy as np

from rparity.arrays import AnyArray, FloatArray
from rparity.data.factors import Factor, Logical, Text
from rparity.errors import InputError
from rparity.formula.values import (
    Matrix,
    Value,
    common_length,
    is_factor,
    is_labels,
    labelled,
    logical,
    missing_in,
    number,
    numbers,
    text,
    vector,
)

MAX_SEQUENCE = 10_000_000


def elementwise(function: Callable[..., AnyArray], *operands: Value) -> Value:
    """Apply a function of numbers. A matrix passes on its shape and its columns' names."""
    common_length(*operands)
    arrays = [numbers(operand) for operand in operands]
    matrices = [operand for operand in operands if isinstance(operand, Matrix)]
    if not matrices:
        return function(*arrays)
    if len({len(matrix.names) for matrix in matrices}) > 1:
        raise InputError("These matrices have different numbers of columns.")
    return Matrix(function(*(a if a.ndim == 2 else a[:, None] for a in arrays)), matrices[0].names)


def _power(base: FloatArray, exponent: FloatArray) -> FloatArray:
    return base * base if exponent.size == 1 and exponent.item() == 2 else base**exponent


def _compare(relation: np.ufunc, left: Value, right: Value) -> Logical:
    common_length(left, right)
    if is_labels(left) or is_labels(right):
        only_equality = relation in (np.equal, np.not_equal)
        if not only_equality and {type(left), type(right)} == {Text, np.ndarray}:
            raise InputError(
                'This compares text with a number, which R does as text: "9" > 10. Convert the '
                "text with as.numeric()."
            )
        a, b = (labelled(side) if is_factor(side) else text(side) for side in (left, right))
        ranks = _ranks(a, b, only_equality)
        return Logical.of(relation(*ranks), (ranks[0] < 0) | (ranks[1] < 0))
    return Logical.of(relation(vector(left), vector(right)), missing_in(left) | missing_in(right))


def _ranks(left: Factor, right: Factor, only_equality: bool) -> tuple[AnyArray, AnyArray]:
    """Both sides as codes into one list of levels, in the order that R compares them by."""
    levels = tuple(dict.fromkeys(left.levels + right.levels))
    factors = [side for side in (left, right) if is_factor(side)]
    if factors and not only_equality:
        if not all(factor.ordered for factor in factors):
            raise InputError("An unordered factor has no < or >. Use ==, %in% or ordered().")
        if unknown := set(levels) - set(factors[0].levels):
            raise InputError(f"{min(unknown)!r} is not a level of the ordered factor.")
        if factors[0].levels != factors[-1].levels:
            raise InputError("These ordered factors have different levels.")
        levels = factors[0].levels
    elif not only_equality:
        levels = Text.of(left.codes[:0], levels).levels
    return left.codes_in(levels), right.codes_in(levels)


def _logic(deciding: int, left: Value, right: Value) -> Logical:
    """And, or: one side with the deciding value settles it, even if the other is missing."""
    common_length(left, right)
    a, b = logical(left).codes, logical(right).codes
    decided = (a == deciding) | (b == deciding)
    return Logical.of(decided == deciding, ~decided & ((a < 0) | (b < 0)))


def is_in(left: Value, right: Value) -> Logical:
    if is_labels(left) or is_labels(right):
        factor = labelled(left)
        found = factor.codes_in(labelled(right).used_levels()) >= 0
    else:
        found = np.isin(vector(left), vector(right))
    return Logical.of(found | (missing_in(left) & missing_in(right).any()))


def steps(start: float, stop: float, step: float) -> FloatArray:
    count = (stop - start) / step + 1e-10 if step else -1.0  # the fuzz in R's help on seq
    if not 0 <= count < MAX_SEQUENCE:
        raise InputError(
            f"Steps of {step:g} do not lead from {start:g} to {stop:g} within the limit of "
            f"{MAX_SEQUENCE:,} values."
        )
    return start + np.arange(int(count) + 1) * step


def _range(left: Value, right: Value) -> FloatArray:
    if is_labels(left) or is_labels(right):
        raise InputError('Inside a call, cross factors with interaction(f, g, sep = ":").')
    ends = "Inside a call, : makes a range, so each end"
    start, stop = number(left, ends), number(right, ends)
    return steps(start, stop, 1.0 if stop >= start else -1.0)


def _negation(value: Value) -> Logical:
    codes = logical(value).codes
    return Logical.of(codes == 0, codes < 0)


UNARY: dict[str, Callable[[Value], Value]] = {
    "-": partial(elementwise, np.negative),
    "+": partial(elementwise, np.positive),
    "!": _negation,
}
BINARY: dict[str, Callable[[Value, Value], Value]] = {
    "+": partial(elementwise, np.add),
    "-": partial(elementwise, np.subtract),
    "*": partial(elementwise, np.multiply),
    "/": partial(elementwise, np.divide),
    "^": partial(elementwise, _power),
    "%%": partial(elementwise, np.remainder),
    "%/%": partial(elementwise, np.floor_divide),
    "==": partial(_compare, np.equal),
    "!=": partial(_compare, np.not_equal),
    "<": partial(_compare, np.less),
    ">": partial(_compare, np.greater),
    "<=": partial(_compare, np.less_equal),
    ">=": partial(_compare, np.greater_equal),
    "&": partial(_logic, 0),
    "|": partial(_logic, 1),
    "%in%": is_in,
    ":": _range,
}
