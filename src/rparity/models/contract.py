"""What the engine asks of a model: given these splits, what do you predict?"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from rparity.arrays import FloatArray, IntArray, as_floats
from rparity.data.splits import Splits
from rparity.errors import InputError, InputTypeError
from rparity.user_code import blaming, gathering_warnings, one_per_row

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from rparity.models.glm.family import Family

#: The most numbers that a block of splits x rows may hold: 32 MB. A huge GLM allows more.
BLOCK_ELEMENTS = 1 << 22


class Wanted(Enum):
    """How much the engine needs to know about each split's fit."""

    #: Its predictions for the rows that it holds out.
    HELD_OUT = auto()
    #: Also its predictions for every row.
    EVERYWHERE = auto()
    #: Also its mean squared error over every row; a model may answer as for EVERYWHERE instead.
    SQUARED_ERROR = auto()
    #: Its coefficients alone. Nothing is predicted, so a training set may lack a level.
    COEFFICIENTS = auto()


@dataclass(frozen=True, eq=False)
class SplitPredictions:
    """A model's answer for a block of splits, on the scale of the response.

    With more than two classes, a prediction is a row of probabilities along one more axis.
    """

    #: One prediction for each entry of `splits.test_rows`; empty if only coefficients are wanted.
    held_out: FloatArray
    #: Splits x rows.
    everywhere: FloatArray | None = None
    #: One value a split.
    squared_error: FloatArray | None = None
    #: Each split's predictions for its own training rows, if they were asked for separately.
    own: Sequence[FloatArray] | None = None
    #: Warning texts, each with the number of splits that gave it. The engine warns once a call.
    warnings: Counter[str] = field(default_factory=Counter)
    #: Held-out predictions that lay outside the training range of a loess.
    extrapolated: int = 0
    #: For a classifier with a rule of its own: this answer with all weight on the class chosen.
    decide: Callable[[], SplitPredictions] | None = None
    #: Splits x `Model.coefficient_names`, NaN where a split cannot estimate one.
    coefficients: FloatArray | None = None
    #: For a model that makes a choice: which of its `choices` each split took.
    chosen: Sequence[tuple[str, ...]] | None = None

    @classmethod
    def join(cls, parts: Sequence[SplitPredictions]) -> SplitPredictions:
        """The answers for consecutive blocks, as one."""
        if len(parts) == 1:
            return parts[0]
        joined: dict[str, Any] = {}
        for name in ("held_out", "everywhere", "squared_error", "coefficients", "own", "chosen"):
            values = [getattr(part, name) for part in parts]
            if isinstance(values[0], np.ndarray):
                joined[name] = np.concatenate(values)
            elif values[0] is not None:
                joined[name] = [item for value in values for item in value]
        if any(part.decide for part in parts):
            joined["decide"] = lambda: cls.join([p.decide() if p.decide else p for p in parts])
        warnings = sum((part.warnings for part in parts), Counter[str]())
        return cls(**joined, warnings=warnings, extrapolated=sum(p.extrapolated for p in parts))


@dataclass(frozen=True)
class Likelihood:
    """What the information criteria need of the fit to all rows."""

    #: The number of rows that have weight.
    n: int
    #: The rank, or the trace of a smoother's hat matrix.
    df: float
    #: For a smoother, the weighted residual sum of squares.
    deviance: float
    #: The fit's own estimate of the noise variance.
    dispersion: float
    #: As R's `AIC` and `BIC` give them; NaN where R has none.
    aic: float = np.nan
    bic: float = np.nan


class Model:
    """A way of fitting together with its rows, ready to be refitted on splits.

    For a model of your own, write `fit` and `predict`; `assess`, `tune`, `compare` and `cv_glm`
    then take an instance. A model that can answer many splits at once overrides `predict_splits`
    and `splits_per_block` instead. To run on workers it must pickle.

    Parameters
    ----------
    y
        The response, a number a row. Classes are coded 0, 1, ...
    classes
        The names of the classes in that order, if the response is one.

    See Also
    --------
    learner : Wraps a scikit-learn estimator, with a formula.

    Examples
    --------
    >>> import rparity as rp
    >>> class Mean(rp.Model):
    ...     def fit(self, rows):
    ...         return self.y[rows].mean()
    ...
    ...     def predict(self, fitted, rows):
    ...         return [fitted] * len(rows)
    >>> round(rp.assess(Mean(rp.datasets.load("Auto").mpg), rp.loo()).error, 4)
    61.0739
    """

    #: The response, a number a row. Classes are coded 0, 1, ... in the order of `classes`.
    y: FloatArray
    #: The 0-based positions of these rows in the caller's data.
    rows: IntArray
    #: How many of the caller's rows were left out, as missing or not in the subset.
    n_dropped: int = 0
    #: For a statsmodels fit to a part of a frame, of which only the index is left: its labels.
    index_labels: IntArray | None = None
    #: The names of the classes, if the response is one.
    classes: tuple[str, ...] | None = None
    #: The family whose deviance suits the response, if the model has one.
    family: Family | None = None
    #: Prior weights, if any.
    weights: FloatArray | None = None
    #: What a call that validates this model should warn of, once.
    caveats: tuple[str, ...] = ()
    #: For a procedure, the names of all that it chooses among, such as terms.
    choices: tuple[str, ...] | None = None
    #: What a prediction is: a "mean" or probability; or, from a classifier that has no
    #: probabilities, a "rank" that is higher for class 1, or only the "class" that it chose.
    gives: Literal["mean", "rank", "class"] = "mean"

    def __init__(self, y: ArrayLike, *, classes: Sequence[str] | None = None) -> None:
        self.y, self.classes = as_floats("y", y), None if classes is None else tuple(classes)
        if self.y.ndim != 1 or not len(self.y) or not np.isfinite(self.y).all():
            raise InputError("y must be one finite number a row. Drop the missing rows first.")
        if classes is not None and not np.isin(self.y, np.arange(len(classes))).all():
            raise InputError(f"y must code the classes from 0 to {len(classes) - 1}.")
        self.rows = np.arange(len(self.y))

    def fit(self, rows: IntArray) -> Any:
        """Fit to these positions in `y`, which may repeat, and return whatever `predict` needs."""
        raise NotImplementedError(f"{type(self).__name__} must define fit(rows).")

    def predict(self, fitted: Any, rows: IntArray) -> ArrayLike:
        """For each row: a number, the probability of class 1, or a probability for each class."""
        raise NotImplementedError(f"{type(self).__name__} must define predict(fitted, rows).")

    def coefficients_of(self, fitted: Any) -> ArrayLike:
        """Optional: the coefficients in what `fit` returned, one for each `coefficient_names`."""
        raise InputTypeError(f"A {type(self).__name__} has no coefficients.")

    def chosen_by(self, fitted: Any) -> Sequence[str]:
        """For a model with `choices`: those that the fit took."""
        raise NotImplementedError(f"{type(self).__name__} must define chosen_by(fitted).")

    @property
    def n(self) -> int:
        """The number of rows used."""
        return len(self.y)

    @property
    def n_given(self) -> int:
        """The number of rows in the caller's data."""
        return int(np.count_nonzero(np.bincount(self.rows))) + self.n_dropped

    @property
    def groups(self) -> IntArray | None:
        """Labels of rows that must not straddle a split: by default, a subset's copies of a row."""
        return self.rows if self.n + self.n_dropped > self.n_given else None

    @property
    def fitted(self) -> FloatArray:
        """The predictions of the fit to all rows."""
        if "_fitted" not in vars(self):
            with blaming("the model on all rows"):
                self._fitted = self._checked_predictions(self.fit(np.arange(self.n)), self.n)
        return self._fitted

    @property
    def decided(self) -> FloatArray:
        """The same, or for a classifier with a rule of its own, the classes that it chooses."""
        return self.fitted

    @property
    def coefficient_names(self) -> tuple[str, ...] | None:
        """The names of the coefficients, if the model has any."""
        return None

    @property
    def complexity(self) -> float | None:
        """The (equivalent) number of parameters, if known: the one-standard-error rule's order."""
        return None

    @property
    def likelihood(self) -> Likelihood | None:
        """What `criteria` needs, if the model has it."""
        return None

    def predict_splits(self, splits: Splits, wanted: Wanted) -> SplitPredictions:
        """Fit on each split's training rows and predict. An error names the split."""
        singles = [splits] if len(splits) == 1 else (splits[j : j + 1] for j in range(len(splits)))
        return SplitPredictions.join([self.predict_split(one, wanted) for one in singles])

    def predict_split(self, split: Splits, wanted: Wanted) -> SplitPredictions:
        """The answer for a block of one split, by `fit` and `predict`."""
        held_out, everywhere, coefficients = np.zeros(0), None, None
        with blaming(f"the model on {split.name(0)}"), gathering_warnings() as warned:
            fitted = self.fit(split.train(0))
            if wanted is Wanted.COEFFICIENTS:
                coefficients = as_floats("The coefficients", self.coefficients_of(fitted))[None]
            elif wanted is Wanted.HELD_OUT:
                held_out = self._checked_predictions(fitted, split.test_rows.copy())
            else:
                everywhere = self._checked_predictions(fitted, self.n)[None]
                held_out = everywhere[0, split.test_rows]
            chosen = None if self.choices is None else [tuple(self.chosen_by(fitted))]
        return SplitPredictions(
            held_out, everywhere, warnings=warned, coefficients=coefficients, chosen=chosen
        )

    def fit_responses(self, responses: FloatArray) -> FloatArray:
        """The fitted values if the response were each row of `responses` (draws x rows) in turn."""
        raise InputTypeError(f"A {type(self).__name__} cannot be refitted to new responses.")

    def splits_per_block(self, wanted: Wanted, one_row_each: bool) -> int:
        """How many splits to ask for at once, to bound memory and keep a run interruptible.

        `one_row_each` says that the splits are those of leave-one-out.
        """
        return 1

    def blocks_at_once(self) -> int:
        """How many blocks may be answered at the same time, on threads. 0 keeps off threads.

        Allow it only if `predict_splits` changes nothing shared, draws from no shared stream and
        returns its warnings, and if it spends its time in NumPy or in code that releases the GIL.
        """
        return 0

    def shares_work_with(self, other: Model) -> bool:
        """Whether `predict_together` is faster for the two than asking each alone."""
        return False

    @classmethod
    def predict_together(
        cls, models: Sequence[Self], splits: Splits, wanted: Wanted
    ) -> list[SplitPredictions]:
        """`predict_splits` of several models that share work with the first."""
        return [model.predict_splits(splits, wanted) for model in models]

    def _checked_predictions(self, fitted: Any, rows: IntArray | int) -> FloatArray:
        """`predict` for some rows, or for as many as there are, in the shape that losses take."""
        rows = np.arange(rows) if isinstance(rows, int) else rows
        given: ArrayLike = self.predict(fitted, rows) if len(rows) else []
        return as_predictions(given, len(rows), len(self.classes or ()))


def as_predictions(given: ArrayLike, n: int, classes: int) -> FloatArray:
    """What a user's `predict` returned for n rows, as numbers or as probabilities of classes."""
    values = as_floats("What predict returns", given)
    if classes > 1 and values.shape == (n, classes):
        return values if classes > 2 else values[:, 1].copy()
    values = one_per_row("predict", None if given is None else values, n) if n else values
    if classes <= 2:
        return values
    if not np.isin(values, np.arange(classes)).all():
        raise InputError(
            f"predict must return a class from 0 to {classes - 1} for each row, or "
            f"{classes} probabilities; it returned {values[:3]}."
        )
    return np.eye(classes)[values.astype(np.intp)]
