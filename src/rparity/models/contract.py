"""What the validation engine asks of a model: given these splits, what do you predict?"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from rparity.arrays import FloatArray, IntArray
from rparity.data.splits import Splits
from rparity.display import Printable, number
from rparity.errors import InputTypeError

if TYPE_CHECKING:
    from rparity.models.glm.family import Family

#: The most numbers that a block of splits x rows may hold: 32 MB. A huge GLM allows more.
BLOCK_ELEMENTS = 1 << 22


class Wanted(Enum):
    """How much the engine needs to know about each split's fit."""

    HELD_OUT = auto()
    #: Also its predictions for every row.
    EVERYWHERE = auto()
    #: Also its mean squared error over every row; a model may answer as for EVERYWHERE instead.
    SQUARED_ERROR = auto()


@dataclass(frozen=True, eq=False)
class SplitPredictions:
    """A model's answer for a block of splits, on the scale of the response.

    With more than two classes, a prediction is a row of probabilities along one more axis.
    """

    #: One prediction for each entry of `splits.test_rows`.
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


class Model(ABC):
    """A fit's recipe together with its rows, ready to be refitted on splits. It must pickle."""

    #: The response, a number a row. Classes are coded 0, 1, ... in the order of `classes`.
    y: FloatArray
    #: The 0-based positions of these rows in the caller's data.
    rows: IntArray
    #: How many of the caller's rows were left out, as missing or not in the subset.
    n_dropped: int = 0
    #: The names of the classes, if the response is one.
    classes: tuple[str, ...] | None = None
    #: The family whose deviance suits the response, if the model has one.
    family: Family | None = None
    #: Prior weights, if any.
    weights: FloatArray | None = None
    #: What a call that validates this model should warn of, once.
    caveats: tuple[str, ...] = ()
    #: What `assess` scores by unless told otherwise. A tuned model brings its own.
    loss: Any = "squared"
    importance: FloatArray | None = None

    @property
    def n(self) -> int:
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
    @abstractmethod
    def fitted(self) -> FloatArray:
        """The predictions of the fit to all rows."""

    @property
    def decided(self) -> FloatArray:
        """The same, or for a classifier with a rule of its own, the classes that it chooses."""
        return self.fitted

    @property
    def complexity(self) -> float | None:
        """The (equivalent) number of parameters, if known: the one-standard-error rule's order."""
        return None

    @abstractmethod
    def predict_splits(self, splits: Splits, wanted: Wanted) -> SplitPredictions:
        """Fit on each split's training rows and predict. An error names the split."""

    def fit_responses(self, responses: FloatArray) -> FloatArray:
        """The fitted values if the response were each row of `responses` (draws x rows) in turn."""
        raise InputTypeError("Only a glm, lm, loess or learner can be refitted to new responses.")

    def splits_per_block(self, wanted: Wanted, one_row_each: bool) -> int:
        """How many splits to ask for at once, to bound memory and keep a run interruptible.

        `one_row_each` says that the splits are those of leave-one-out.
        """
        return max(1, BLOCK_ELEMENTS // self.n)

    def shares_work_with(self, other: Model) -> bool:
        """Whether `predict_together` is faster for the two than asking each alone."""
        return False

    @classmethod
    def predict_together(
        cls, models: Sequence[Self], splits: Splits, wanted: Wanted
    ) -> list[SplitPredictions]:
        """`predict_splits` of several models that share work with the first."""
        return [model.predict_splits(splits, wanted) for model in models]


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Printable):
    """What `predict(se=True)` returns."""

    fit: FloatArray
    se_fit: FloatArray
    residual_scale: float
    df: float

    def __str__(self) -> str:
        import pandas as pd

        table = pd.DataFrame({"fit": self.fit, "se_fit": self.se_fit})
        return f"{table}\nResidual scale {number(self.residual_scale)} on {number(self.df)} df"


class Fit(ABC):
    """A fitted model as users hold it. It keeps its rows, so that it can be validated."""

    @property
    @abstractmethod
    def _model(self) -> Model:
        """What the validation functions refit."""
