"""A fit as rms refits it. Predictions are linear predictors, and NaN where a refit fails."""

from __future__ import annotations

from dataclasses import replace
from itertools import islice

import numpy as np
from scipy.linalg.lapack import dpotrf
from scipy.special import logit

from rparity.arrays import FloatArray, IntArray
from rparity.data.splits import Splits
from rparity.errors import InputError, InputTypeError
from rparity.formula.syntax import names_in
from rparity.models.contract import Model, SplitPredictions, Wanted
from rparity.models.glm.results import GLMFit
from rparity.validation.fit_arguments import FitLike, as_model
from rparity.validation.logistic_newton import newton_steps

#: The defaults of `lrm.fit`: its most steps, and the halvings that keep a step above 0.01.
_MOST_STEPS, _HALVINGS = 50, 6
#: It stops once a step gains less deviance than this, from a gradient under this much a row.
_GAIN, _GRADIENT = 5e-4, 1e-6
#: Rows are singular if they keep less than this of some direction's squared length in all rows.
_SINGULAR = 1e-11
#: A block refits this many cells of the design in all, which takes a few milliseconds.
_BLOCK_CELLS = 400_000


def lrm_fit(
    basis: FloatArray, triangle: FloatArray, y: FloatArray, counts: FloatArray
) -> FloatArray | None:
    """The coefficients of a logistic fit that stops where `lrm` does; None where that fails.

    Where a resample is separated, rms's numbers depend on that stop, and `glm`'s is another. The
    design, whose first column is the intercept, is `basis.T @ triangle`.
    """
    if not 0 < (share := counts @ y / counts.sum()) < 1:
        return None
    steps = newton_steps(basis, y, counts, triangle[:, 0] * logit(share), halvings=_HALVINGS)
    for step in islice(steps, _MOST_STEPS):
        if step.gain < _GAIN and np.abs(2 * step.score @ triangle).max() < _GRADIENT * counts.sum():
            return np.asarray(np.linalg.solve(triangle, step.coefficients), dtype=float)
    return None


def _is_singular(basis: FloatArray) -> bool:
    """Cholesky's method fails if an eigenvalue is under what is taken off the diagonal."""
    return bool(dpotrf(basis @ basis.T - _SINGULAR * np.eye(len(basis)))[1])


class FixedDesignModel(Model):
    """Refits rows of one model matrix, as rms does. So a spline keeps its knots."""

    def __init__(self, fit: GLMFit, is_logistic: bool) -> None:
        model = as_model(fit)
        self.y, self.rows, self.n_dropped = model.y, model.rows, model.n_dropped
        self.is_logistic = is_logistic
        self.x = np.ascontiguousarray(fit.model_matrix.loc[:, fit.coefficients.notna()])
        basis, self.triangle = np.linalg.qr(self.x)
        self.basis = np.ascontiguousarray(basis.T)

    def fit(self, rows: IntArray) -> FloatArray:
        counts = np.bincount(rows, minlength=self.n).astype(float)
        drawn = counts.nonzero()[0]
        basis, y, counts = self.basis.take(drawn, axis=1), self.y[drawn], counts[drawn]
        failed = np.full(len(basis), np.nan)
        # More rows can only add length, so a few of them usually settle it.
        if _is_singular(basis[:, : 4 * len(basis)]) and _is_singular(basis * np.sqrt(counts)):
            return failed
        if self.is_logistic:
            found = lrm_fit(basis, self.triangle, y, counts)
            return failed if found is None else found
        weighted = basis * counts
        return np.linalg.solve(self.triangle, np.linalg.solve(weighted @ basis.T, weighted @ y))

    def predict(self, fitted: FloatArray, rows: IntArray) -> FloatArray:
        # Row by row, so that equal rows get equal bits and count as ties in Dxy.
        return np.vecdot(self.x, fitted)[rows]

    def predict_splits(self, splits: Splits, wanted: Wanted) -> SplitPredictions:
        fits = np.array([self.fit(splits.train(j)) for j in range(len(splits))])
        linear = np.vecdot(self.x, fits[:, None])
        return SplitPredictions(linear[splits.split_of_entry, splits.test_rows], linear)

    def splits_per_block(self, wanted: Wanted, one_row_each: bool) -> int:
        return max(1, _BLOCK_CELLS // self.x.size)


class RelearningModel(Model):
    """Learns from the response again in each resample: its terms, or a choice such as `step`."""

    def __init__(self, model: Model, is_logistic: bool) -> None:
        self.y, self.rows, self.n_dropped = model.y, model.rows, model.n_dropped
        self.model, self.is_logistic, self.choices = model, is_logistic, model.choices

    @property
    def fitted(self) -> FloatArray:
        return self._linear(self.model.fitted)

    def predict_split(self, split: Splits, wanted: Wanted) -> SplitPredictions:
        try:
            answer = self.model.predict_splits(split, wanted)
        except InputError:
            # As in rms, a resample that cannot be fitted, as for lack of a level, is counted.
            return SplitPredictions(np.zeros(0), np.full((1, self.n), np.nan))
        assert answer.everywhere is not None
        return replace(answer, everywhere=self._linear(answer.everywhere))

    def _linear(self, mean: FloatArray) -> FloatArray:
        return logit(mean) if self.is_logistic else mean


RmsModel = FixedDesignModel | RelearningModel


def rms_model(fit: FitLike) -> RmsModel:
    """The model behind a fit, if `lrm` or `ols` could have made that fit."""
    model, chosen = as_model(fit), getattr(fit, "best_fit", fit)
    if not isinstance(chosen, GLMFit):
        raise InputTypeError(
            f"fit must come from rp.glm, rp.lm or rp.step; got {type(fit).__name__}. For any other "
            "model, use assess with rp.bootstrap() and metrics."
        )
    family, frame = chosen.family, chosen._frame
    is_logistic = (family.name, family.link.name) == ("binomial", "logit")
    faults = {
        "is neither logistic nor linear": not (is_logistic or family.is_linear),
        "has weights, or counts of trials": (chosen.prior_weights != 1).any(),
        "has a response that is not 0 or 1": is_logistic and not np.isin(chosen.y, (0, 1)).all(),
        "has an offset": frame.offset is not None,
        "has no intercept": not frame.intercept,
        "repeats rows": model.groups is not None,
    }
    for fault in (fault for fault, found in faults.items() if found):
        raise InputError(
            f"rms cannot validate this fit, which {fault}. Use assess with rp.bootstrap() and "
            "metrics such as 'auc' and 'calibration_slope'."
        )
    terms = frame.terms
    read = {name for key in terms.predictors for name in names_in(terms.variables[key])}
    # A fixed design would leak if a predictor had learned from the response.
    if model.choices is None and read.isdisjoint(names_in(terms.response)):
        return FixedDesignModel(chosen, is_logistic)
    return RelearningModel(model, is_logistic)
