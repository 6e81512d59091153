"""poly, ns, bs and scale: the functions that R learns again on each training set."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import comb

import numpy as np

from rparity.arrays import FloatArray
from rparity.data.factors import Logical
from rparity.errors import InputError
from rparity.formula import basis_columns
from rparity.formula.functions.registry import Kind, Transform, builtin
from rparity.formula.functions.summaries import mean, quantiles
from rparity.formula.limits import check_size
from rparity.formula.values import Matrix, Value, flag, numbers, vector, whole

MAX_BASIS = 1_000  # columns of one polynomial or spline


class LearnedBasis(Transform):
    """The transforms that R keeps for new rows, too."""


def _finite(x: FloatArray) -> FloatArray:
    """The values to learn from: those not missing."""
    usable = np.isfinite(x)
    if usable.all() and len(x):
        return x
    if np.isinf(x).any():
        raise InputError("This got an infinite value. Drop that row, or make it missing.")
    if not usable.any():
        raise InputError("This got only missing values.")
    return x[usable]


def _columns(data: tuple[Value, ...]) -> list[FloatArray]:
    if len({len(value) for value in data}) > 1:
        raise InputError("The variables differ in length. Name the degree: degree = 2.")
    return [column for value in data for column in np.atleast_2d(numbers(value).T)]


@dataclass(frozen=True, eq=False)
class Polynomial(LearnedBasis):
    degree: int
    #: A row a column of the result: each variable's power in it.
    powers: tuple[tuple[int, ...], ...]
    #: For each variable; None for raw powers.
    recurrences: tuple[FloatArray, ...] | None
    arity: int = 1
    pools_rows: bool = True

    def apply(self, *data: Value) -> Matrix:
        columns = _columns(data)
        if self.recurrences is None:
            singles = [basis_columns.raw_powers(x, self.degree) for x in columns]
        else:
            singles = list(map(basis_columns.orthogonal_powers, columns, self.recurrences))
        names = tuple(".".join(map(str, powers)) for powers in self.powers)
        if len(singles) == 1:
            return Matrix(singles[0][1:].T, names)
        values = np.ones((len(names), len(columns[0])))
        for single, powers in zip(singles, zip(*self.powers, strict=True), strict=True):
            values *= single[list(powers)]
        return Matrix(values.T, names)


def _power_table(variables: int, degree: int) -> tuple[tuple[int, ...], ...]:
    """Every way to share up to `degree` among the variables, the first varying fastest."""
    rows: list[tuple[int, ...]] = [()]
    for _ in range(variables):
        rows = [(power, *row) for row in rows for power in range(degree - sum(row) + 1)]
    return tuple(rows[1:])


@builtin("poly", "polym", kind=Kind.LEARNER)
def _poly(
    x: Value,
    *others: Value,
    degree: Value | None = None,
    raw: Value | None = None,
    deg: Value | None = None,
    df: Value | None = None,
    d: Value | None = None,
) -> Polynomial:
    # R takes a lone number for the degree, whatever its name.
    degrees = [each for each in (degree, deg, df, d) if each is not None]
    if len(others) == 1 and len(others[0]) == 1:
        degrees, others = [*degrees, *others], ()
    if len(degrees) > 1:
        raise InputError("The degree is given twice.")
    highest = whole(degrees[0], "degree", 1, MAX_BASIS) if degrees else 1
    columns = _columns((x, *others))
    if comb(len(columns) + highest, highest) - 1 > MAX_BASIS:
        raise InputError(f"This has more than the limit of {MAX_BASIS:,} columns.")
    check_size("This", len(x), comb(len(columns) + highest, highest))
    recurrences = None
    if not flag(raw, "raw"):
        recurrences = tuple(
            basis_columns.recurrence(_finite(column), highest) for column in columns
        )
    powers = _power_table(len(columns), highest)
    return Polynomial(highest, powers, recurrences, 1 + len(others), recurrences is not None)


@dataclass(frozen=True, eq=False)
class Standardising(LearnedBasis):
    centers: FloatArray
    scales: FloatArray
    pools_rows: bool = True

    def apply(self, *data: Value) -> Value:
        (x,) = data
        values = (numbers(x) - self.centers) / self.scales
        return Matrix(values, x.names) if isinstance(x, Matrix) else values


@builtin("scale", kind=Kind.LEARNER)
def _scale(x: Value, center: Value | None = None, scale: Value | None = None) -> Standardising:
    columns = _columns((x,))

    def given(value: Value | None, argument: str, neutral: float) -> FloatArray | None:
        if value is None or isinstance(value, Logical):
            return None if flag(value, argument, True) else np.full(len(columns), neutral)
        if len(value) != len(columns):
            raise InputError(f"{argument} must be TRUE, FALSE or one number for each column.")
        return vector(value).copy()

    centers, scales = given(center, "center", 0.0), given(scale, "scale", 1.0)
    learned = centers is None or scales is None
    if centers is None:
        centers = np.array([mean(_finite(column)) for column in columns])
    if scales is None:
        centred = [_finite(column - c) for column, c in zip(columns, centers, strict=True)]
        scales = np.sqrt([np.square(each).sum() / max(len(each) - 1, 1) for each in centred])
    if not scales.all():
        raise InputError("The scale is 0, as it is for a constant column.")
    return Standardising(centers, scales, learned)


@dataclass(frozen=True, eq=False)
class Spline(LearnedBasis):
    knots: tuple[float, ...]
    boundary: tuple[float, float]
    degree: int
    intercept: bool
    natural: bool
    pools_rows: bool = True
    warns_outside: bool = False

    def apply(self, *data: Value) -> Matrix:
        x = vector(data[0])
        if self.natural:
            values = basis_columns.natural_splines(x, self.knots, self.boundary, self.intercept)
        else:
            values = basis_columns.b_splines(
                x, self.knots, self.boundary, self.degree, self.intercept
            )
        return Matrix(values, tuple(Matrix.numbered(values).names))  # in R they are real names


@builtin("ns", kind=Kind.LEARNER)
def _ns(
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    intercept: Value | None = None,
    Boundary_knots: Value | None = None,
) -> Spline:
    return _spline(x, df, knots, 3, flag(intercept, "intercept"), Boundary_knots, natural=True)


@builtin("bs", kind=Kind.LEARNER)
def _bs(
    x: Value,
    df: Value | None = None,
    knots: Value | None = None,
    degree: Value | None = None,
    intercept: Value | None = None,
    Boundary_knots: Value | None = None,
    warn_outside: Value | None = None,
) -> Spline:
    power = 3 if degree is None else whole(degree, "degree", 1, 30)
    spline = _spline(x, df, knots, power, flag(intercept, "intercept"), Boundary_knots, False)
    return replace(spline, warns_outside=flag(warn_outside, "warn.outside", True))


def _spline(
    x: Value,
    df: Value | None,
    knots: Value | None,
    degree: int,
    intercept: bool,
    boundary: Value | None,
    natural: bool,
) -> Spline:
    values = _finite(vector(x))
    ends = np.array([values.min(), values.max()]) if boundary is None else np.sort(vector(boundary))
    if len(ends) != 2 or not np.isfinite(ends).all() or ends[0] == ends[1]:
        raise InputError(f"A spline needs two distinct, finite boundary knots; got {ends}.")
    low, high = ends.tolist()
    count = 0
    if knots is None and df is not None:
        count = whole(df, "df", 0, MAX_BASIS) - intercept - (1 if natural else degree)
    if count > 0:
        inside = values if boundary is None else values[(values >= low) & (values <= high)]
        inner = _quantile_knots(inside, count, low, high)
    else:
        inner = np.empty(0) if knots is None else np.sort(vector(knots))
    if len(inner) > MAX_BASIS or not np.isfinite(inner).all():
        raise InputError(f"knots must be at most {MAX_BASIS:,} finite numbers; got {inner}.")
    if (beyond := np.count_nonzero(inner >= high)) > degree:
        raise InputError(
            f"{beyond} knots lie on or past the upper boundary, {high:g}, where R's spline then "
            "jumps. Use fewer or lower knots, or give Boundary.knots."
        )
    check_size("This", len(x), len(inner) + degree + 1)
    learned = boundary is None or count > 0
    return Spline(tuple(inner.tolist()), (low, high), degree, intercept, natural, learned)


def _quantile_knots(x: FloatArray, count: int, low: float, high: float) -> FloatArray:
    if not len(x):
        raise InputError("No value lies between the boundary knots.")
    knots = quantiles(np.sort(x), np.arange(1, count + 1, dtype=np.float64) * (1 / (count + 1)))
    # R moves a knot that falls on a boundary an eighth of the way to the next knot.
    if knots[0] == low < knots[-1]:
        knots[knots == low] += (knots[knots > low].min() - low) / 8
    if knots[0] < high == knots[-1]:
        knots[knots == high] -= (high - knots[knots < high].max()) / 8
    return np.sort(knots)
