"""Any black box as a model: a scikit-learn estimator, or a pair of functions."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from rparity.arrays import FloatArray, IntArray, read_only
from rparity.data.frames import Factor, as_factor
from rparity.data.splits import Splits, fingerprint
from rparity.display import Printable, counted
from rparity.errors import InputError, InputTypeError, whole_number
from rparity.formula import ModelFrame, model_frame
from rparity.keywords import checks_keywords
from rparity.models.contract import Model, SplitPredictions, Wanted, as_predictions
from rparity.models.fits import Fit
from rparity.models.learners.estimators import (
    Estimator,
    EstimatorLike,
    FittedBox,
    Functions,
    as_black_box,
    labels_of,
)
from rparity.models.learners.features import features
from rparity.models.updating import FitCall
from rparity.portable import CloudPickled
from rparity.rng import RNG, standing_in
from rparity.typing import Contrasts, Data, RowArgument
from rparity.user_code import blaming, gathering_warnings


@checks_keywords
def learner(
    estimator: EstimatorLike,
    formula: str,
    data: Data,
    *,
    weights: RowArgument | None = None,
    subset: RowArgument | None = None,
    contrasts: Contrasts | None = None,
    seed: int = 0,
) -> LearnerFit:
    """Fit any model, so that `assess`, `tune` and `compare` can validate it.

    Parameters
    ----------
    estimator
        A scikit-learn estimator, which is cloned for each fit; or a pair of functions
        `fit(X, y)` and `predict(model, X)`. `X` is the formula's model matrix without the
        intercept, with its names if a `ColumnTransformer` asks for them.
        A classifier sees the classes' own labels. The functions see them as 0, 1, ...
        in the order of their levels, and `predict` returns a class, the probability of class 1,
        or one probability a class.
    formula, data, subset, contrasts
        As for `glm`.
    weights
        Passed to `fit` as `sample_weight`.
    seed
        Makes a random model repeatable. With each fit's rows, it sets every `random_state` that
        is None, and the stream that the model sees if it draws from rparity.

    Returns
    -------
    LearnerFit
        The fit to all rows.

    See Also
    --------
    Model : For a model that needs no formula, or that answers many splits at once.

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
    arguments = {"weights": weights, "subset": subset, "contrasts": contrasts, "seed": seed}
    call = FitCall.of(learner, frame.terms, estimator=estimator, data=data, **arguments)
    return LearnerFit(model, call)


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
                self.box = replace(box, n_classes=len(self.classes), labels=labels_of(self.classes))
        else:
            self.y = response
        self.trained = self._train_on_all_rows()
        self.gives = self.box.gives(self.trained.fitted)

    def _train_on_all_rows(self) -> _Trained:
        arguments = (self.frame, self.y, np.arange(self.n), "all rows")
        try:
            return self.train(*arguments)
        except ValueError as refusal:
            if not (isinstance(self.box, Estimator) and self.box.classifies):
                raise
            # Some classifiers, XGBoost's among them, take only classes numbered from 0.
            self.box = replace(self.box, labels=None)
            try:
                return self.train(*arguments)
            except ValueError:
                raise refusal from None

    @cached_property
    def fitted(self) -> FloatArray:
        return self.apply(self.trained, self.frame, self.frame.matrix, "all rows")

    @cached_property
    def decided(self) -> FloatArray:
        return self.apply(self.trained, self.frame, self.frame.matrix, "all rows", decide=True)

    def predict_split(self, split: Splits, wanted: Wanted) -> SplitPredictions:
        if wanted is Wanted.COEFFICIENTS:
            raise InputTypeError("A learner has no coefficients.")
        ((_, frame),) = self.frame.by_training_set(split, wanted is not Wanted.HELD_OUT)
        name, test = split.name(0), split.test_rows

        def answer(decide: bool) -> SplitPredictions:
            if wanted is Wanted.HELD_OUT:
                held_out = self.apply(trained, frame, frame.matrix[test], name, decide)
                return SplitPredictions(held_out)
            everywhere = self.apply(trained, frame, frame.matrix, name, decide)
            return SplitPredictions(everywhere[test], everywhere[None])

        with gathering_warnings() as warned:
            trained = self.train(frame, self.y, split.train(0), name)
            predictions = answer(decide=False)
        decide = cache(partial(answer, decide=True)) if self.box.classifies else None
        return replace(predictions, warnings=warned, decide=decide)

    def fit_responses(self, responses: FloatArray) -> FloatArray:
        frame, rows = self.frame, np.arange(self.n)
        fits = (self.train(frame, y, rows, "all rows") for y in responses)
        return np.array([self.apply(fit, frame, frame.matrix, "all rows") for fit in fits])

    def train(self, frame: ModelFrame, y: FloatArray, rows: IntArray, name: str) -> _Trained:
        """Fit the black box to some rows of the frame. `name` names them in an error."""
        seed, x = fingerprint(rows, self.seed), frame.matrix[rows]
        weights = None if frame.weights is None else frame.weights[rows]
        target = y[rows].astype(np.intp) if self.classes else y[rows]
        with blaming(f"the learner's fit on {name}"), standing_in(RNG(seed)):
            x = features(frame, x, self.box.picks)
            return _Trained(self.box.fit(x, target, seed, weights), seed)

    def apply(
        self, trained: _Trained, frame: ModelFrame, x: FloatArray, name: str, decide: bool = False
    ) -> FloatArray:
        """Predict rows `x` of a model matrix that is laid out as the frame's."""
        with blaming(f"the learner's predict on {name}"), standing_in(RNG(trained.seed // 2)):
            x = features(frame, x, self.box.picks)
            given = self.box.predict(trained.fitted, x, decide) if len(x) else []
            return as_predictions(given, len(x), len(self.classes or ()))


@dataclass(frozen=True)
class _Trained(CloudPickled):
    fitted: FittedBox
    seed: int


@dataclass(frozen=True, eq=False, repr=False)
class LearnerFit(Printable, Fit):
    """What `learner` returns."""

    _learner: LearnerModel
    _call: FitCall

    @property
    def estimator(self) -> Any:
        """The fitted clone, or what the `fit` function returned."""
        return self._learner.trained.fitted.model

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
    def fitted(self) -> FloatArray:
        """What `predict` gives for the rows used."""
        learner = self._learner
        return read_only(learner.fitted if learner.gives == "mean" else learner.decided)

    def predict(self, newdata: Data | None = None) -> FloatArray:
        """Numbers, P(class 1), or rows of class probabilities; NaN where a value is missing.

        A classifier without `predict_proba` puts all weight on the class that it chooses.
        """
        if newdata is None:
            return self.fitted.copy()
        learner, frame = self._learner, self._learner.frame
        matrix, _ = frame.new_matrix(newdata)
        complete, decide = ~np.isnan(matrix).any(axis=1), learner.gives != "mean"
        known = learner.apply(learner.trained, frame, matrix[complete], "newdata", decide)
        predictions = np.full((len(matrix), *known.shape[1:]), np.nan)
        predictions[complete] = known
        return predictions

    @property
    def _model(self) -> LearnerModel:
        return self._learner

    def __str__(self) -> str:
        learner = self._learner
        return f"learner: {learner.box.name}, {learner.frame.formula}, {counted(learner.n, 'row')}"
