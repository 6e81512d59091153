"""A smoothing spline as the validation engine sees it."""

from __future__ import annotations

import numpy as np

from rparity.arrays import FloatArray, IntArray
from rparity.blas import one_thread_for
from rparity.formula import ModelFrame
from rparity.models.contract import Likelihood, Model
from rparity.models.loess.inputs import response_of
from rparity.models.splines.smoother import SplineSmoother
from rparity.models.splines.specification import SplineSpec


def smoother_of(
    frame: ModelFrame, spec: SplineSpec, rows: IntArray | slice = slice(None)
) -> SplineSmoother:
    """The spline of some of a frame's rows."""
    weights = None if frame.weights is None else frame.weights[rows]
    y = response_of(frame, "smooth_spline")[rows]
    with one_thread_for(len(y)):
        return SplineSmoother(frame.predictors[rows, 0], y, weights, spec)


class SplineModel(Model):
    """Each training set places its own knots, and repeats the search for spar."""

    def __init__(self, frame: ModelFrame, smoother: SplineSmoother) -> None:
        self.frame, self.y, self.weights = frame, response_of(frame), frame.weights
        self.rows, self.n_dropped, self.caveats = frame.rows, frame.n_dropped, frame.caveats
        self._smoother = smoother

    def fit(self, rows: IntArray) -> tuple[SplineSmoother, FloatArray]:
        frame = self.frame.learned_from(rows) if self.frame.learns_from_rows else self.frame
        return smoother_of(frame, self._smoother.spec, rows), frame.predictors[:, 0]

    def predict(self, fitted: tuple[SplineSmoother, FloatArray], rows: IntArray) -> FloatArray:
        smoother, x = fitted
        return smoother.predict(x[rows])

    @property
    def fitted(self) -> FloatArray:
        return self._smoother.fitted

    @property
    def complexity(self) -> float:
        return self._smoother.df

    @property
    def likelihood(self) -> Likelihood:
        return self._smoother.likelihood

    def fit_responses(self, responses: FloatArray) -> FloatArray:
        x, spec = self.frame.predictors[:, 0], self._smoother.spec
        return np.array([SplineSmoother(x, y, self.weights, spec).fitted for y in responses])
