"""The cross-validated curve over a path's lambdas, and the two lambdas that it picks."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rparity.arrays import FloatArray, IntArray
from rparity.data.splits import Splits
from rparity.errors import FitError
from rparity.models.contract import Model, SplitPredictions, Wanted
from rparity.models.glmnet.data import GlmnetData
from rparity.models.glmnet.model import PathModel
from rparity.models.glmnet.path import Path
from rparity.rng import RNG
from rparity.selection.cv_glmnet.measures import Measure, areas_under_curve, measure_for
from rparity.validation.engine import Run, run

# With fewer rows a fold than this, cv.glmnet takes the spread over rows, not folds.
_MIN_ROWS_TO_GROUP = 3
# Measures that differ by less than this share are equal but for rounding.
_ROUNDING = 1e-13


class CurveOptions(NamedTuple):
    """The options of `cv_glmnet` that shape the curve."""

    type_measure: str | None
    grouped: bool
    #: Whether a fold's m-th lambda stands for the m-th of all rows, whatever their values.
    by_fraction: bool
    keep: bool = False


@dataclass(frozen=True, eq=False)
class Curve:
    """The measure and its standard error at each lambda."""

    measure: Measure
    cvm: FloatArray
    cvsd: FloatArray
    #: The held-out linear predictors, rows x lambdas, if they were kept.
    held_out: FloatArray | None
    #: Whether the measure counts rows or pairs, so that its rounding is R's to the last bit.
    is_exact: bool
    #: What was changed from the options given.
    notices: list[str]

    @cached_property
    def picks(self) -> tuple[int, int]:
        """The positions of lambda.min and lambda.1se. Of equals, the largest lambda is taken."""
        errors = -self.cvm if self.measure.name == "auc" else self.cvm
        errors = np.where(np.isnan(self.cvsd), np.inf, errors)
        lowest = errors.min()
        slack = 0.0 if self.is_exact else _ROUNDING * abs(lowest)
        best = int(np.argmax(errors <= lowest + slack))
        return best, int(np.argmax(errors <= errors[best] + self.cvsd[best]))


def draw_folds(n: int, nfolds: int, rng: RNG) -> IntArray:
    """R's `sample(rep(seq(nfolds), length = n))`, counted from 0."""
    return rng.sample_rows(n) % min(nfolds, n)


def cross_validate(
    data: GlmnetData, path: Path, folds: IntArray, options: CurveOptions, n_jobs: int | None
) -> tuple[Curve, Run[list[_FoldScore]]]:
    """Score the lambdas of `path` on folds that are numbered from 0, none of them empty."""
    k = int(folds.max()) + 1
    measure, notices = measure_for(data.solver.options.family, options.type_measure, data.n / k)
    grouped = options.grouped and data.n / k >= _MIN_ROWS_TO_GROUP
    if options.grouped and not grouped:
        notices.append(f"a fold has under {_MIN_ROWS_TO_GROUP} rows, so grouped=False is used")
    # As for R's model matrix, the columns are the same in every fold.
    model_class = _FractionModel if options.by_fraction else PathModel
    model = model_class(replace(data, frame=None), path.lambdas, on_link_scale=True)
    splits = Splits.from_folds(folds, k, first=1)
    scorer = _FoldScorer(measure, grouped, options.keep)
    outcome = run([model], [splits], k, Wanted.HELD_OUT, scorer, n_jobs=n_jobs)
    scores = [fold for block in outcome.scores[0] for fold in block]
    by_folds = grouped or measure.name == "auc"
    with np.errstate(all="ignore"):
        cvm, spread = _pooled(scores, by_folds)
    if np.isnan(spread).all():
        raise FitError(
            f"The {measure.title} is undefined in every fold. For the AUC, a fold needs both "
            "classes: use fewer folds, or another type_measure."
        )
    held_out = None
    if options.keep:
        held_out = np.empty((data.n, len(path.lambdas)))
        held_out[splits.test_rows] = np.concatenate([fold.link for fold in scores])
    cvsd = np.sqrt(spread / ((k if by_folds else data.n) - 1))
    is_exact = measure.name in ("class", "auc") and not (data.solver.weights % 1).any()
    return Curve(measure, cvm, cvsd, held_out, is_exact, notices), outcome


class _FractionModel(PathModel):
    def train(
        self, data: GlmnetData, rows: IntArray, held_out: IntArray | None
    ) -> tuple[Path, FloatArray]:
        path, s = super().train(data, rows, held_out)
        return path, path.lambdas.take(np.arange(len(s)), mode="clip")


class _FoldScore(NamedTuple):
    """A fold's weight, and at each lambda its weighted total and mean."""

    weight: float
    total: FloatArray
    mean: FloatArray
    #: The weighted squares of its rows' losses about that mean, if they are needed.
    squares: FloatArray | float
    link: FloatArray


@dataclass(frozen=True)
class _FoldScorer:
    measure: Measure
    grouped: bool
    keep: bool

    def __call__(self, model: Model, splits: Splits, answer: SplitPredictions) -> list[_FoldScore]:
        assert isinstance(model, PathModel)
        with np.errstate(all="ignore"):
            return [
                self._score(model.data, splits.test(j), answer.held_out[splits.test_slice(j)])
                for j in range(len(splits))
            ]

    def _score(self, data: GlmnetData, rows: IntArray, link: FloatArray) -> _FoldScore:
        y, weights = data.solver.y[rows], data.solver.weights[rows]
        kept = link if self.keep else np.zeros(0)
        if self.measure.name == "auc":
            areas = areas_under_curve(y, weights, link)
            # R weighs a fold's AUC by its rows, however many trials they have.
            weight = (weights if data.trials is None else weights / data.trials[rows]).sum()
            return _FoldScore(weight, weight * areas, areas, 0.0, kept)
        losses, weight = self.measure.losses(y, link), weights.sum()
        # Unlike BLAS, einsum rounds every lambda's sum alike, so equal losses give equal totals.
        total = np.einsum("i,ij->j", weights, losses)
        mean = total / weight
        squares = 0.0 if self.grouped else weights @ (losses - mean) ** 2
        return _FoldScore(weight, total, mean, squares, kept)


def _pooled(scores: list[_FoldScore], by_folds: bool) -> tuple[FloatArray, FloatArray]:
    """The weighted mean and variance of the folds, or of the rows, that have a value."""
    means = np.array([fold.mean for fold in scores])
    known = ~np.isnan(means)
    weights = np.array([fold.weight for fold in scores])[:, None] * known
    totals = means * weights if by_folds else np.array([fold.total for fold in scores])
    # R sums in extended precision. With counts, the last bit decides which lambdas tie.
    weight = weights.sum(axis=0, dtype=np.longdouble).astype(float)
    mean = totals.sum(axis=0, dtype=np.longdouble, where=known).astype(float) / weight
    squares = weights * (means - mean) ** 2
    if not by_folds:
        squares += np.array([np.broadcast_to(fold.squares, mean.shape) for fold in scores])
    return mean, squares.sum(axis=0, where=known) / weight
