"""Bounds on how far a term can move a logit or poisson deviance, found without fitting.

docs/methods-selection.md derives them.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, chain, pairwise

import numpy as np

from rparity.arrays import FloatArray
from rparity.models.glm.solver import GLMSolver
from rparity.selection.partialling import LEAST_INDEPENDENCE, Partialled, factored, scaled_triangle

#: A fit counts as at its optimum if one more step would lower the deviance by less than this. A
#: statistic S is then off by at most 2 sqrt(S x 1e-8), well within the margin times 1 + S.
_SETTLED, _MARGIN = 1e-8, 1e-3


@np.errstate(all="ignore")
def change_bounds(
    solver: GLMSolver,
    mean: FloatArray,
    coefficients: FloatArray,
    columns: list[int],
    groups: Sequence[list[int]],
    adds: bool,
) -> tuple[FloatArray, FloatArray]:
    """The least and the most that each group changes the deviance of the fit to `columns`.

    The family must be canonical. Where nothing can be vouched for, the bounds are infinite.
    """
    rows, moved, size = solver.observations, [*chain.from_iterable(groups)], len(columns)
    used, unknown = columns + moved * adds, np.full(len(groups), np.inf)
    x, variances = solver.x[:, used], rows.family.variance(mean)
    weights = variances if rows.weights is None else variances * rows.weights
    residuals = (rows.y - mean) / variances
    triangle, lengths = scaled_triangle(x, residuals, weights)
    model, inverse, independence = factored(triangle, list(range(size)))
    pull = model.fitted[:, -1]
    if not (independence >= LEAST_INDEPENDENCE and pull @ pull < _SETTLED and all(groups)):
        return -unknown, unknown

    # For each moved column, the coefficients of its part that the model's other columns lack.
    if adds:
        within = Partialled.of(triangle, list(range(size)), list(range(size, len(used)))).fitted
        directions, target = (
            np.vstack([-inverse @ within[:, :-1], np.eye(len(moved))]),
            triangle[:, -1],
        )
    else:
        place = {column: i for i, column in enumerate(columns)}
        directions = inverse @ inverse[[place[column] for column in moved]].T
        target = triangle[:, :-1] @ (coefficients * lengths)
    images, starts = triangle[:, :-1] @ directions, list(accumulate(map(len, groups), initial=0))
    # One Newton step of each move: the projection of the target on its group's directions.
    firsts = images[:, starts[:-1]].T
    shares = np.linalg.norm(firsts, axis=1)
    steps = directions[:, starts[:-1]] * (firsts @ target) / shares**2
    for j, (start, stop) in enumerate(pairwise(starts)):
        if stop - start > 1:
            joined = np.column_stack([images[:, start:stop], target])
            own, solving, shares[j] = factored(joined, list(range(stop - start)))
            if shares[j] > 0:
                steps[:, j] = directions[:, start:stop] @ solving @ own.fitted[:, -1]
    statistics = ((triangle[:, :-1] @ steps) ** 2).sum(axis=0)
    furthest = np.abs(x @ (steps / lengths[:, None])).max(axis=0)
    trusted = (shares * independence >= LEAST_INDEPENDENCE) & np.isfinite(statistics + furthest)
    margin = _MARGIN * (1 + statistics)
    least = np.where(trusted, statistics / (1 + furthest) - margin, -unknown)
    return least, np.where(trusted & (furthest <= 1), statistics * (1 + furthest) + margin, unknown)
