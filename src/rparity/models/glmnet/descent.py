"""Coordinate descent on one penalised weighted least-squares problem.

The updates are those of Friedman, Hastie and Tibshirani (2010), section 2. glmnet stops well short
of the optimum, so its digits depend on the order of the visits, which docs/methods-glmnet.md gives.
"""

from typing import NamedTuple

import numpy as np

from rparity.arrays import BoolArray, FloatArray, IntArray
from rparity.compiled import kernel

#: Places in `Iterate.counts`. Another thread may lower MAX_PASSES to stop the descent.
N_ACTIVE, N_STRONG, PASSES, MAX_PASSES = range(4)


class Quadratic(NamedTuple):
    """A weighted least-squares problem, held by its rows or by its Gram matrix.

    Both forms take the same steps. A step costs one pass over a column of `columns` in either.
    """

    is_gram: bool
    #: The standardised design, a column in each row; or its weighted Gram matrix.
    columns: FloatArray
    #: A weight for each observation. The Gram form has no use for them.
    weights: FloatArray
    #: The residuals times their weights; or the products of those with each column.
    residuals: FloatArray
    #: Each column's weighted sum of squares. In the rows' form, as of its last visit.
    curvature: FloatArray


class Penalty(NamedTuple):
    """The elastic-net penalty but for its lambda, and the bounds on standardised coefficients."""

    alpha: float
    factor: FloatArray
    lower: FloatArray
    upper: FloatArray


class Iterate(NamedTuple):
    """The coefficients, and the lists of columns that a sweep visits."""

    coefficients: FloatArray
    #: The columns that have ever been non-zero, in the order of their entry.
    active: IntArray
    is_active: BoolArray
    #: The columns that a full sweep visits, from left to right.
    strong: IntArray
    counts: IntArray
    #: The column of ones, which ends every sweep, or -1 if no intercept is iterated.
    intercept: int


@kernel(reorder_sums=True)
def dot(columns: FloatArray, j: int, values: FloatArray) -> float:
    """The product of column j with `values`."""
    total = 0.0
    for i in range(len(values)):
        total += columns[j, i] * values[i]
    return total


@kernel(reorder_sums=True)
def _step_and_measure(
    columns: FloatArray, weights: FloatArray, residuals: FloatArray, moved: int, step: float, j: int
) -> tuple[float, float]:
    """Take a step of column `moved` out of the residuals; give column j's slope and curvature.

    Memory sets the pace, so one loop for all three is nearly as quick as one for each.
    """
    slope = curvature = 0.0
    for i in range(len(residuals)):
        value, weight = columns[j, i], weights[i]
        residual = residuals[i] - step * weight * columns[moved, i]
        residuals[i] = residual
        slope += value * residual
        curvature += weight * value * value
    return slope, curvature


@kernel
def sweep(
    quadratic: Quadratic, penalty: Penalty, iterate: Iterate, lambda_: float, full: bool
) -> tuple[float, float]:
    """Update each strong column (if `full`) or each active one, and then the intercept.

    Returns the largest squared step, and the fall in the residual sum of squares.
    """
    is_gram, columns, weights, residuals, curvature = quadratic
    alpha, factor, lower, upper = penalty
    coefficients, active, is_active, strong, counts, intercept = iterate
    visits = strong if full else active
    n_visits = counts[N_STRONG if full else N_ACTIVE]
    lasso, ridge = lambda_ * alpha, lambda_ * (1 - alpha)
    largest = fall = step = 0.0
    j = 0
    counts[PASSES] += 1
    for visit in range(n_visits + (intercept >= 0)):
        moved, j = j, visits[visit] if visit < n_visits else intercept
        if is_gram:
            slope = residuals[j]
        else:
            slope, curvature[j] = _step_and_measure(columns, weights, residuals, moved, step, j)
        old = coefficients[j]
        # Soft thresholding, then the ridge's shrinkage.
        target = slope + old * curvature[j]
        excess = max(abs(target) - factor[j] * lasso, 0.0)
        new = np.copysign(excess, target) / (curvature[j] + factor[j] * ridge) if excess else 0.0
        new = max(lower[j], min(upper[j], new))
        step = new - old
        if step == 0:
            continue
        coefficients[j] = new
        largest = max(largest, curvature[j] * step * step)
        fall += step * (2 * slope - step * curvature[j])
        if is_gram:
            for k in range(len(residuals)):
                residuals[k] -= step * columns[j, k]
        if not is_active[j] and j != intercept:
            is_active[j] = True
            active[counts[N_ACTIVE]] = j
            counts[N_ACTIVE] += 1
    if step != 0 and not is_gram:
        _step_and_measure(columns, weights, residuals, j, step, j)
    return largest, fall


@kernel
def descend(
    quadratic: Quadratic,
    penalty: Penalty,
    iterate: Iterate,
    lambda_: float,
    tolerance: float,
    full: bool,
) -> tuple[bool, float]:
    """Sweep until a full sweep moves nothing by `tolerance`.

    Between full sweeps, the active columns are swept until they rest. `full` says which kind comes
    first. Returns whether the passes sufficed, and the fall in the residual sum of squares.
    """
    total = 0.0
    while True:
        largest, fall = sweep(quadratic, penalty, iterate, lambda_, full)
        total += fall
        rests = largest < tolerance
        if rests and full:
            return True, total
        if not rests and iterate.counts[PASSES] > iterate.counts[MAX_PASSES]:
            return False, total
        full = rests
