"""Any black box as a model: a scikit-learn estimator, or a pair of functions."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from rparity.arrays import FloatArray, IntArray, read_only
from rparity.data.frames import Factor, as_factor
from rparity.data.splits import Splits, fingerprint
from rparity.display import Printable, counted
from rparity.errors import InputError, whole_number
from rparity.formula import ModelFrame, model_frame
from rparity.models.contract import Fit, Model, SplitPredictions, Wanted
from rparity.models.learners.callbacks import blaming, gathering_warnings, one_per_row
from rparity.models.learners.estimators import Estimator, Functions, as_black_box, labels_of
from rparity.portable import CloudPickled
from rparity.rng import RNG, standing_in


def learner(
    estimator: Any,
    formula: str,
    data: Any,
    *,
    weights: Any = None,
    subset: Any = None,
    contrasts: Mapping[str, str] | str | None = None,
    seed: int = 0,
) -> LearnerFit:
    """Fit any model, so that `assess`, `tune` and `compare` can validate it.

    Parameters
    ----------
    estimator
        A scikit-learn estimator, which is cloned for each fit; or a pair of functions
        `fit(X, y)` and `predict(model, X)`. `X` is the formula's model matrix without the
        intercept. A classifier sees the classes' own labels. The functions see them as 0, 1, ...
        in the order of their levels, and `predict` returns a class, the probability of class 1,
        or one probability a class.
    formula, data, subset, contrasts
        As for `glm`.
    weights
        Passed to `fit` as `sample_weight`.
    seed
        Makes a random model repeatable. With each fit's rows, it sets every `random_state` that
        is None, and the stream that the model sees if it draws from rparity.

    Examples
    --------
    >>> import rparity as rp
    >>> mean_only = (lambda X, y: y.mean(), lambda mean, X: [mean] * len(X))
    >>> fit = rp.learner(mean_only, "mpg ~ weight", rp.datasets.load("Auto"))
    >>> round(rp.assess(fit, rp.loo()).error, 4)
    61.0739
    """
    frame = model_frame(
        formula, data, weights=weights, subset=subset, contrasts=contrasts, drop_first=True
    )
    if frame.offset is not None:
        raise InputError("A learner has no offset. Remove offset() from the formula.")
    model = LearnerModel(as_black_box(estimator), frame, whole_number("seed", seed) % 2**32)
    return LearnerFit(model)


class LearnerModel(Model):
    """Refits a black box on one split at a time."""

    def __init__(self, box: Estimator | Functions, frame: ModelFrame, seed: int) -> None:
        self.box, self.frame, self.seed = box, frame, seed
        self.rows, self.n_dropped, self.weights = frame.rows, frame.n_dropped, frame.weights
        self.caveats, response = frame.caveats, frame.response
        if not isinstance(response, Factor):
            if response.ndim > 1 and response.shape[1] > 1:
                raise InputError(f"A learner needs one response; {frame.response_name} has more.")
            response = response.reshape(-1)
            if ((response == 0) | (response == 1)).all():
                response = Factor(response.astype(np.intp), ("0", "1"))
            elif box.classifies:
                response = as_factor(response)
        if isinstance(response, Factor):
            if len(response.levels) > 2 and isinstance(box, Estimator) and not box.classifies:
                raise InputError(
                    f"The response {frame.response_name} has {len(response.levels)} classes, but "
                    f"{box.name} is a regressor. Use a classifier, or give a numeric response."
                )
            self.y, self.classes = response.codes.astype(float), response.levels
            if isinstance(box, Estimator) and box.classifies:
                self.box = replace(box, labels=labels_of(response.levels))
        else:
            self.y = response
        self.trained = self.fit(frame.matrix, self.y, np.arange(self.n), "all rows")

    @cached_property
    def fitted(self) -> FloatArray:
        return self.predict(self.trained, self.frame.matrix, "all rows")

    @cached_property
    def decided(self) -> FloatArray:
        return self.predict(self.trained, self.frame.matrix, "all rows", decide=True)

    def splits_per_block(self, wanted: Wanted, one_row_each: bool) -> int:
        return 1

    def predict_splits(self, splits: Splits, wanted: Wanted) -> SplitPredictions:
        self.frame.check_levels(splits, wanted is not Wanted.HELD_OUT)
        ((_, matrix),) = self.frame.split_matrices(splits, span_only=False)
        name, test = splits.name(0), splits.test_rows

        def answer(decide: bool) -> SplitPredictions:
            if wanted is Wanted.HELD_OUT:
                return SplitPredictions(self.predict(trained, matrix[test], name, decide))
            everywhere = self.predict(trained, matrix, name, decide)
            return SplitPredictions(everywhere[test], everywhere[None])

        with gathering_warnings() as warned:
            trained = self.fit(matrix, self.y, splits.train(0), name)
            predictions = answer(decide=False)
        decide = partial(answer, decide=True) if self.box.classifies else None
        return replace(predictions, warnings=warned, decide=decide)

    def fit_responses(self, responses: FloatArray) -> FloatArray:
        matrix, rows = self.frame.matrix, np.arange(self.n)
        fits = (self.fit(matrix, y, rows, "all rows") for y in responses)
        return np.array([self.predict(fitted, matrix, "all rows") for fitted in fits])

    def fit(self, matrix: FloatArray, y: FloatArray, rows: IntArray, name: str) -> _Trained:
        seed, features = fingerprint(rows, self.seed), self._features(matrix[rows])
        weights = None if self.weights is None else self.weights[rows]
        target = y[rows].astype(np.intp) if self.classes else y[rows]
        with blaming(f"the learner's fit on {name}"), standing_in(RNG(seed)):
            return _Trained(self.box.fit(features, target, seed, weights), seed)

    def predict(
        self, trained: _Trained, matrix: FloatArray, name: str, decide: bool = False
    ) -> FloatArray:
        classes, n = len(self.classes or ()), len(matrix)
        if not n:
            return np.zeros((0, classes) if classes > 2 else 0)
        with blaming(f"the learner's predict on {name}"), standing_in(RNG(trained.seed // 2)):
            raw = np.asarray(self.box.predict(trained.model, self._features(matrix), decide), float)
            if classes > 1 and raw.shape == (n, classes):
                return raw.copy() if classes > 2 else raw[:, 1].copy()
            values = one_per_row("predict", raw, n)
            if classes > 2 and not np.isin(values, np.arange(classes)).all():
                raise InputError(
                    f"predict must return a class from 0 to {classes - 1} for each row, or "
                    f"{classes} probabilities; it returned {values[:3]}."
                )
        return np.eye(classes)[values.astype(np.intp)] if classes > 2 else values

    def _features(self, matrix: FloatArray) -> FloatArray:
        return np.array(matrix[:, int(self.frame.intercept) :], order="C")


@dataclass(frozen=True)
class _Trained(CloudPickled):
    model: Any
    seed: int


@dataclass(frozen=True, eq=False, repr=False)
class LearnerFit(Printable, Fit):
    """What `learner` returns."""

    _learner: LearnerModel

    @property
    def estimator(self) -> Any:
        """The fitted clone, or what the `fit` function returned."""
        return self._learner.trained.model

    @property
    def classes(self) -> tuple[str, ...] | None:
        """The response's classes, in the order of their codes; None for a numeric response."""
        return self._learner.classes

    @property
    def feature_names(self) -> tuple[str, ...]:
        """The names of the columns of `X`."""
        frame = self._learner.frame
        return frame.column_names[int(frame.intercept) :]

    @property
    def y(self) -> FloatArray:
        return read_only(self._learner.y)

    @property
    def fitted(self) -> FloatArray:
        """Predictions for the rows used: numbers, P(class 1), or a row of class probabilities."""
        return read_only(self._learner.fitted)

    def predict(self, newdata: Any = None) -> FloatArray:
        """Predictions as in `fitted`; NaN for a row with a missing value."""
        if newdata is None:
            return self.fitted.copy()
        matrix, _ = self._learner.frame.new_matrix(newdata)
        complete = ~np.isnan(matrix).any(axis=1)
        known = self._learner.predict(self._learner.trained, matrix[complete], "newdata")
        predictions = np.full((len(matrix), *known.shape[1:]), np.nan)
        predictions[complete] = known
        return predictions

    @property
    def _model(self) -> LearnerModel:
        return self._learner

    def __str__(self) -> str:
        learner = self._learner
        return f"learner: {learner.box.name}, {learner.frame.formula}, {counted(learner.n, 'row')}"
