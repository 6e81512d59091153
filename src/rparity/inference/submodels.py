"""What the tests of terms share: fits to some of a design's columns, and score statistics."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rparity.arrays import BoolArray, FloatArray, IntArray
from rparity.blas import dot
from rparity.errors import FitError, warn
from rparity.models.glm.least_squares import drop_aliased, triangle_of
from rparity.models.glm.many_fits import ManyFits
from rparity.models.glm.solver import GLMSolver


class Submodels(NamedTuple):
    """Each member has an entry for each fit."""

    deviance: FloatArray
    rank: IntArray
    #: If score tests were asked for, the working residuals and the last step's working weights.
    working: Iterator[tuple[FloatArray, FloatArray]]


def fit_submodels(
    function: str, solver: GLMSolver, columns: BoolArray, descriptions: Sequence[str], scored: bool
) -> Submodels:
    """Fit each row of `columns` as R does, and pass on its warnings."""
    rows = solver.observations
    if rows.family.is_linear and not scored:
        with solver.threads():
            return _least_squares(solver, columns)
    if rows.weights is not None:
        # R refits cbind's proportions, so that prior weights now count as trials in its guess.
        guess = rows.family.first_guess(rows.y, rows.weights)
        if not np.array_equal(guess, rows.first_guess):
            solver = replace(solver, observations=replace(rows, first_guess=guess))
    fits = solver.fit_many(columns=columns)
    if fits.failed.any():
        model = descriptions[int(fits.failed.argmax())]
        raise FitError(
            f"{function} found no valid coefficients for {model}: the "
            f"fitted means leave the range of the {rows.family} family. R stops here too. Fit that "
            "model with start=, and compare the fits with anova."
        )
    for message, count in fits.warnings.items():
        warn(f"{function}: {message} (in {count} of {len(columns)} refits)")
    working = (_working_values(solver, fits, j) for j in range(len(columns) * scored))
    return Submodels(fits.deviance, fits.rank, working)


def _least_squares(solver: GLMSolver, columns: BoolArray) -> Submodels:
    """One pass over the rows: the QR triangle of the design and response stands in for them."""
    rows = solver.observations
    response = rows.y if rows.offset is None else rows.y - rows.offset
    whole = triangle_with(solver.x, response, rows.weights)
    deviance, rank = np.empty(len(columns)), np.empty(len(columns), dtype=np.intp)
    for j, used in enumerate(columns):
        deviance[j], rank[j] = rss_and_rank(whole, np.flatnonzero(used), solver.tolerance)
    return Submodels(deviance, rank, iter(()))


def rss_and_rank(
    whole: FloatArray, columns: Sequence[int] | IntArray, tolerance: float
) -> tuple[float, int]:
    """Of least squares on some columns of a triangle that ends in y's, with R's aliasing."""
    triangle = triangle_of(whole[:, [*columns, -1]], None)
    kept, triangle = drop_aliased(triangle, len(columns), tolerance)
    return float((triangle[len(kept) :, -1] ** 2).sum()), len(kept)


def triangle_with(x: FloatArray, values: FloatArray, weights: FloatArray | None) -> FloatArray:
    """The QR triangle of x with `values` as a last column."""
    joined = np.empty((len(x), x.shape[1] + 1), order="F")
    joined[:, :-1], joined[:, -1] = x, values
    return triangle_of(joined, weights)


def effects_of(
    x: FloatArray, values: FloatArray, weights: FloatArray | None, tolerance: float
) -> tuple[IntArray, FloatArray]:
    """The columns that are not aliased, and the sum of squares that each explains in its turn."""
    kept, triangle = drop_aliased(triangle_with(x, values, weights), x.shape[1], tolerance)
    return kept, triangle[: len(kept), -1] ** 2


def score_statistic(
    larger: FloatArray, residuals: FloatArray, weights: FloatArray, intercept: bool
) -> float:
    """Rao's statistic: how much of a model's working residuals a `larger` design explains."""
    explained = effects_of(larger, residuals, weights, 1e-11)[1].sum()
    return float(explained - intercept * dot(weights, residuals) ** 2 / weights.sum())


@np.errstate(all="ignore")
def _working_values(solver: GLMSolver, fits: ManyFits, j: int) -> tuple[FloatArray, FloatArray]:
    rows, predictor, previous = solver.observations, fits.predictors[j], fits.previous_predictors[j]
    link = rows.family.link
    weights, _ = rows.family.working(rows.y, previous, link.mean(previous))
    residuals = (rows.y - link.mean(predictor)) / link.slope(predictor)
    return residuals, weights if rows.weights is None else weights * rows.weights
