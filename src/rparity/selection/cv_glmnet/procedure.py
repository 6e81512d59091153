"""cv_glmnet as a model: the choice of lambda is made again in each training set."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from rparity.arrays import FloatArray, IntArray
from rparity.data.splits import fingerprint
from rparity.errors import FitError
from rparity.models.glmnet.data import GlmnetData
from rparity.models.glmnet.model import OneLambdaModel
from rparity.models.glmnet.path import Path
from rparity.rng import RNG
from rparity.selection.cv_glmnet.curve import CurveOptions, cross_validate, draw_folds


class CvGlmnetModel(OneLambdaModel):
    """Cross-validates each training set, and predicts at the lambda that it picks."""

    def __init__(
        self,
        full: OneLambdaModel,
        folds: IntArray,
        folds_given: bool,
        options: CurveOptions,
        by_one_se: bool,
    ) -> None:
        super().__init__(full.data, full.s[0], full.fitted)
        self.folds, self.folds_given, self.by_one_se = folds, folds_given, by_one_se
        self.options, self.choices = options._replace(keep=False), full.data.names

    def train(
        self, data: GlmnetData, rows: IntArray, held_out: IntArray | None
    ) -> tuple[Path, FloatArray]:
        training = data.only(rows)
        path = training.solver.fit()
        folds = self._inner_folds(rows)
        curve, outcome = cross_validate(training, path, folds, self.options, n_jobs=None)
        warnings = dict.fromkeys([*path.warnings, *curve.notices, *outcome.warnings])
        return replace(path, warnings=tuple(warnings)), path.lambdas[[curve.picks[self.by_one_se]]]

    def _inner_folds(self, rows: IntArray) -> IntArray:
        if self.folds_given:
            folds = np.unique(self.folds[rows], return_inverse=True)[1]
        else:
            # Distinct rows are drawn, so that a bootstrap's copies of one stay in the same fold.
            distinct, copies = np.unique(self.rows[rows], return_inverse=True)
            rng = RNG(fingerprint(rows, fingerprint(self.folds)))
            folds = draw_folds(len(distinct), int(self.folds.max()) + 1, rng)[copies]
        if not folds.any():
            raise FitError("The training rows all lie in one fold of foldid. Use more folds.")
        return folds
