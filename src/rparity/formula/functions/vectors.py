"""R's functions that build, choose between and convert vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from rparity.arrays import AnyArray, FloatArray
from rparity.data.factors import Factor, Logical, Text
from rparity.errors import InputError
from rparity.formula.functions.registry import Kind, Transform, builtin
from rparity.formula.limits import check_size
from rparity.formula.operators import MAX_SEQUENCE, steps
from rparity.formula.values import (
    Matrix,
    Value,
    common_length,
    flat,
    is_factor,
    logical,
    missing_in,
    number,
    numbers,
    read_numbers,
    text,
    vector,
    whole,
)

_TRUTHS = {
    **dict.fromkeys(["FALSE", "false", "False", "F"], 0),
    **dict.fromkeys(["TRUE", "true", "True", "T"], 1),
}


@builtin("I", "identity")
def _identity(x: Value) -> Value:
    return x


@builtin("as.vector")
def _as_vector(x: Value) -> Value:
    return text(x) if is_factor(x) else flat(x)


@builtin("offset")
def _offset(object: Value) -> FloatArray:
    return vector(object)


def _without_levels(value: Value) -> Value:
    """A factor as its codes, as R's ifelse and cbind take it."""
    return LevelCodes(value.levels).apply(value) if type(value) is Factor else value


def _on_one_scale(values: Sequence[Value]) -> tuple[list[AnyArray], Factor | None]:
    """Arrays of R's common type for the values, with the levels that they index, if any."""
    if any(isinstance(value, Text) for value in values):
        texts = [text(value) for value in values]
        joint = Text.of(texts[0].codes[:0], [level for each in texts for level in each.levels])
        return [each.codes_in(joint.levels) for each in texts], joint
    logicals = [value for value in values if isinstance(value, Logical)]
    if len(logicals) == len(values):
        return [value.codes for value in logicals], logicals[0]
    return [vector(value) for value in values], None


@builtin("c")
def _combine(x: Value, *others: Value) -> Value:
    if not others and isinstance(x, Factor):
        return x
    arrays, like = _on_one_scale([x, *others])
    joined = np.concatenate(arrays)
    return joined if like is None else type(like)(joined, like.levels)


@builtin("ifelse")
def _ifelse(test: Value, yes: Value, no: Value) -> Value:
    if common_length(test, yes, no) != len(test):
        raise InputError("The test has one value, so R would give one. Give a test for each row.")
    codes = logical(test).codes
    arrays, like = _on_one_scale([_without_levels(yes), _without_levels(no)])
    chosen = np.where(codes < 0, np.nan if like is None else -1, np.where(codes, *arrays))
    return chosen if like is None else type(like)(chosen, like.levels)


@builtin("replace")
def _replace(x: Value, list: Value, values: Value) -> Value:
    if not isinstance(list, Logical) or len(values) != 1 or is_factor(x):
        raise InputError(
            "The supported form is replace(x, condition, value), where x is no factor."
        )
    return _ifelse(Logical.of(list.codes == 1), values, x)


def cbind(values: Sequence[Value], names: Sequence[str]) -> Matrix:
    """Columns side by side; `names` are for the values that are not matrices."""
    if not values:
        raise InputError("cbind() needs at least one column.")
    n = common_length(*values)
    blocks = [numbers(_without_levels(value)) for value in values]
    check_size("This", n, sum(block.size // max(len(block), 1) for block in blocks))
    joined = np.column_stack([np.broadcast_to(block, (n, *block.shape[1:])) for block in blocks])
    labels = [
        v.names if isinstance(v, Matrix) else (s,) for v, s in zip(values, names, strict=True)
    ]
    flat = tuple(label for each in labels for label in each)
    return Matrix(joined, flat) if any(flat) else Matrix.numbered(joined)


@builtin("seq")
def _seq(
    from_: Value, to: Value | None = None, by: Value | None = None, length_out: Value | None = None
) -> FloatArray:
    first = number(from_, "from")
    if to is None:
        if length_out is not None:
            count = whole(length_out, "length.out", 1, MAX_SEQUENCE)
            return first + np.arange(count) * (1.0 if by is None else number(by, "by"))
        if by is not None:
            raise InputError("Give to or length.out as well.")
    first, last = (1.0, first) if to is None else (first, number(to, "to"))
    if length_out is not None:
        if by is not None:
            raise InputError("Give by or length.out, not both.")
        return np.linspace(first, last, whole(length_out, "length.out", 1, MAX_SEQUENCE))
    step = (1.0 if last >= first else -1.0) if by is None else number(by, "by")
    return steps(first, last, step).clip(min(first, last), max(first, last))


@builtin("is.na")
def _is_na(x: Value) -> Logical:
    return Logical.of(missing_in(flat(x)))


@builtin("is.finite")
def _is_finite(x: Value) -> Logical:
    return Logical.of(np.isfinite(vector(x)))


@builtin("is.infinite")
def _is_infinite(x: Value) -> Logical:
    return Logical.of(np.isinf(vector(x)))


@builtin("complete.cases")
def _complete_cases(x: Value, *others: Value) -> Logical:
    common_length(x, *others)
    return Logical.of(~reduce(np.logical_or, map(missing_in, (x, *others))))


@builtin("xor")
def _xor(x: Value, y: Value) -> Logical:
    common_length(x, y)
    return Logical.of(logical(x).codes != logical(y).codes, missing_in(x) | missing_in(y))


@builtin("as.character")
def _as_character(x: Value) -> Text:
    return text(x)


@builtin("as.logical")
def _as_logical(x: Value) -> Logical:
    if isinstance(x, Factor):
        codes = x.spread([_TRUTHS.get(level, -1) for level in x.levels], -1)
        return Logical.of(codes == 1, codes < 0)
    return logical(x)


@dataclass(frozen=True)
class LevelCodes(Transform):
    """Numbers from any vector; from a factor, its positions among the fit's levels."""

    levels: tuple[str, ...] | None
    truncates: bool = False
    pools_rows = False

    def apply(self, *data: Value) -> Value:
        (x,) = data
        if isinstance(x, Factor) and self.levels is not None:
            if unknown := [level for level in x.used_levels() if level not in self.levels]:
                raise InputError(f"The level {unknown[0]!r} had no code in the fit.")
            return np.where(x.codes < 0, np.nan, x.codes_in(self.levels) + 1)
        values = read_numbers(x) if isinstance(x, Text) else vector(x)
        if not self.truncates:
            return values
        # As integers, which R labels in full: 100000, not 1e+05.
        return values.astype(np.int64) if (np.abs(values) < 2**31).all() else np.trunc(values)


@builtin("as.numeric", "as.double", kind=Kind.LEARNER)
def _as_numeric(x: Value) -> Transform:
    return LevelCodes(x.levels if type(x) is Factor else None)


@builtin("unclass", kind=Kind.LEARNER)
def _unclass(x: Value) -> Transform:
    if isinstance(x, Text | Logical):
        raise InputError("unclass() changes nothing here. Take it out.")
    return _as_numeric(x)


@builtin("as.integer", kind=Kind.LEARNER)
def _as_integer(x: Value) -> Transform:
    return LevelCodes(x.levels if type(x) is Factor else None, truncates=True)
