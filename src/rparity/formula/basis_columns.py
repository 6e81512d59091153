"""The arithmetic of polynomial and spline bases, on plain arrays. NaN gives a row of NaN."""

from typing import Any

import numpy as np

from rparity.arrays import FloatArray
from rparity.blas import dot
from rparity.errors import InputError


def raw_powers(x: FloatArray, degree: int) -> FloatArray:
    """A row for each power of x from 0 to `degree`."""
    return np.array([x**power for power in range(degree + 1)])


def recurrence(x: FloatArray, degree: int) -> FloatArray:
    """The three-term recurrence of the polynomials orthonormal on x: rows of shifts and norms."""
    # The first few values nearly always settle this, which saves sorting all of them.
    if degree >= len(np.unique(x[: 20 * degree])) and degree >= (distinct := len(np.unique(x))):
        raise InputError(f"degree must be less than the {distinct} distinct values; got {degree}.")
    center = x.mean()
    centred = x - center
    shifts, norms = np.zeros(degree + 1), np.full(degree + 1, np.sqrt(len(x)))
    basis = np.empty((degree + 1, len(x)))
    basis[0] = 1 / norms[0]
    for k in range(1, degree + 1):
        higher = centred * basis[k - 1]
        # Twice against all earlier ones, since rounding soon spoils the three-term rule's own.
        for _ in range(2):
            overlaps = dot(basis[:k], higher)
            higher -= dot(overlaps, basis[:k])
            shifts[k] += overlaps[-1]
        norms[k] = np.sqrt(dot(higher, higher))
        basis[k] = higher / norms[k]
    shifts[0] = center
    return np.array([shifts, norms])


def orthogonal_powers(x: FloatArray, terms: FloatArray) -> FloatArray:
    """A row of ones, then a row for each polynomial of a `recurrence`."""
    shifts, norms = terms
    centred = x - shifts[0]
    basis = np.empty((len(shifts), len(x)))
    basis[0] = 1 / norms[0]
    for k in range(1, len(shifts)):
        higher = (centred - shifts[k]) * basis[k - 1]
        if k > 1:
            higher -= norms[k - 1] * basis[k - 2]
        basis[k] = higher / norms[k]
    basis[0] = 1.0
    return basis


def _all_splines(knots: tuple[float, ...], boundary: tuple[float, float], degree: int) -> Any:
    """One SciPy spline whose values are all the B-splines. Its end pieces go on past the ends."""
    from scipy.interpolate import BSpline

    low, high = boundary
    # A knot on or past a boundary only adds a B-spline that is zero between the boundaries.
    inside = [knot for knot in knots if low < knot < high]
    skipped = sum(knot <= low for knot in knots)
    sequence = np.array([low] * (degree + 1) + inside + [high] * (degree + 1))
    picks = np.eye(len(inside) + degree + 1, len(knots) + degree + 1, skipped)
    return BSpline.construct_fast(sequence, picks, degree)


def b_splines(
    x: FloatArray,
    knots: tuple[float, ...],
    boundary: tuple[float, float],
    degree: int,
    intercept: bool,
) -> FloatArray:
    """R's `bs`: a column for each B-spline."""
    if degree == 1 and knots and knots[-1] >= boundary[1]:
        x = x.clip(max=boundary[1])  # R's last piece has no width, and goes on flat
    return _all_splines(knots, boundary, degree)(x)[:, 0 if intercept else 1 :]


def natural_splines(
    x: FloatArray, knots: tuple[float, ...], boundary: tuple[float, float], intercept: bool
) -> FloatArray:
    """R's `ns`: cubic splines that are straight at and past the boundary knots."""
    splines = _all_splines(knots, boundary, 3)
    first = 0 if intercept else 1
    curvatures = splines(boundary, 2)[:, first:]
    straight = np.linalg.qr(curvatures.T, mode="complete")[0][:, 2:]
    splines.c = splines.c[:, first:] @ straight
    nearest = x.clip(*boundary)
    values = splines(nearest)
    if len(outside := np.flatnonzero(x != nearest)):
        values[outside] += (x - nearest)[outside, None] * splines(nearest[outside], 1)
    return values
