"""Losses: what one prediction costs, row by row.

Every function that takes `loss=` or `cost=` accepts these, or the names `"squared"`,
`"absolute"`, `"zero_one"` and `"deviance"`. For two classes a prediction is the probability of
class 1; for more, a row of probabilities.

>>> import rparity as rp
>>> rp.losses.asymmetric_absolute(over=2, under=1)([1.0, 1.0], [0.5, 1.5])
array([0.5, 1. ])
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from rparity.arrays import FloatArray, as_floats, chunks
from rparity.blas import dot
from rparity.errors import InputError, InputTypeError, one_of, real_number
from rparity.models.glm.arguments import FamilyArgument, as_family
from rparity.portable import Portable
from rparity.progress import progress
from rparity.validation.metrics import Metric, built_in

if TYPE_CHECKING:
    from rparity.models.contract import Model
    from rparity.models.glm.family import Family

__all__ = [
    "Loss",
    "absolute",
    "asymmetric_absolute",
    "asymmetric_binary",
    "deviance",
    "deviance_of",
    "squared",
    "zero_one",
]


@dataclass(frozen=True)
class Loss(ABC):
    """A loss. Call it as `loss(y, yhat)` for one value a row."""

    name: str

    def __call__(self, y: ArrayLike, yhat: ArrayLike) -> FloatArray:
        y, yhat = as_floats("y", y), as_floats("yhat", yhat)
        if y.ndim == 1 and yhat.shape == (len(y), 1):
            yhat = yhat[:, 0]
        if y.ndim != 1 or yhat.ndim > 2 or yhat.shape[:1] != y.shape:
            raise InputError(f"y has shape {y.shape}, which does not fit yhat's, {yhat.shape}.")
        self._check_range(y, yhat)
        return self.of_rows(y, yhat)

    @abstractmethod
    def of_rows(self, y: FloatArray, yhat: FloatArray) -> FloatArray:
        """The loss of each row, without checks. `yhat` is n, or n x classes."""

    def suited_to(self, model: Model) -> Loss:
        """The form of this loss for a model's response, or an error if there is none."""
        if model.gives != "mean":
            raise InputError(
                f"The {self.name} loss needs probabilities, and this classifier has no "
                "predict_proba. Score its classes with loss='zero_one', or give it "
                "probabilities, as by wrapping it in CalibratedClassifierCV."
            )
        return self

    def _check_range(self, y: FloatArray, yhat: FloatArray) -> None:  # noqa: B027
        """Refuse what a user passes by hand, if this loss would mistake it."""

    def shared_by(self, models: Sequence[Model]) -> Loss:
        """The form of this loss that puts all the models on one scale."""
        for model in models:
            self.suited_to(model)
        return self

    def scores_decisions_of(self, model: Model) -> bool:
        """Whether this loss scores the classes that a model chooses, not its predictions."""
        return self == zero_one or model.gives != "mean"

    @property
    def is_bregman(self) -> bool:
        """Whether the loss is a function of y, plus one of yhat, plus y times one of yhat."""
        return False

    def of_all_pairs(self, y: FloatArray, yhat: FloatArray, weights: FloatArray) -> float:
        """The mean loss over every pairing of a response with a prediction. Weights sum to 1."""
        if self.is_bregman and yhat.ndim == 1:
            centre = np.full(len(y), dot(weights, y))
            return float(dot(weights, self.of_rows(y, centre) + self.of_rows(centre, yhat)))
        values, inverse = np.unique(y, return_inverse=True)
        shares, total = np.bincount(inverse, weights), 0.0
        with progress(len(values), "value") as advance:
            # Half a megabyte of pairs at a time, which stays in the cache.
            for part in chunks(len(values), (1 << 16) // yhat.size):
                count = len(values[part])
                paired = self.of_rows(values[part].repeat(len(y)), np.concatenate([yhat] * count))
                total += float(dot(dot(shares[part], paired.reshape(count, -1)), weights))
                advance(count)
        return float(total)


#: A loss, its name, or a function of `(y, yhat)` that gives one value a row.
LossLike: TypeAlias = Loss | str | Callable[[Any, Any], ArrayLike]
#: One loss or several, which a dict names.
Losses: TypeAlias = LossLike | Sequence[LossLike] | Mapping[str, LossLike]


@dataclass(frozen=True)
class Squared(Loss):
    def of_rows(self, y: FloatArray, yhat: FloatArray) -> FloatArray:
        if yhat.ndim == 2:
            return np.vecdot(yhat, yhat) + 1 - 2 * _of_true_class(y, yhat)
        return np.square(y - yhat)

    @property
    def is_bregman(self) -> bool:
        return True


@dataclass(frozen=True)
class _Absolute(Loss):
    over: float = 1.0
    under: float = 1.0

    def of_rows(self, y: FloatArray, yhat: FloatArray) -> FloatArray:
        excess = yhat - y
        return np.maximum(self.over * excess, -self.under * excess)

    def suited_to(self, model: Model) -> Loss:
        _refuse_many_classes(self, model)
        return super().suited_to(model)

    def of_all_pairs(self, y: FloatArray, yhat: FloatArray, weights: FloatArray) -> float:
        # Centred, so that the running sums lose no digits.
        order, centre = np.argsort(y), dot(weights, y)
        ordered, yhat = y[order] - centre, yhat - centre
        below = np.searchsorted(ordered, yhat)
        share = np.concatenate([[0], np.cumsum(weights[order])])[below]
        moment = np.concatenate([[0], np.cumsum(weights[order] * ordered)])[below]
        excess = yhat * share - moment
        return float(dot(weights, self.over * excess + self.under * (excess - yhat)))


@dataclass(frozen=True)
class Misclassification(Loss):
    omission: float = 1.0
    commission: float = 1.0
    threshold: float = 0.5

    def of_rows(self, y: FloatArray, yhat: FloatArray) -> FloatArray:
        if yhat.ndim == 2:
            return np.where(np.isnan(yhat).any(axis=1), np.nan, yhat.argmax(axis=1) != y)
        wrong = np.where(yhat > self.threshold, self.commission * (1 - y), self.omission * y)
        return np.where(np.isnan(yhat), np.nan, wrong)

    def suited_to(self, model: Model) -> Loss:
        if len(model.classes or ()) > 2 and self != zero_one:
            raise InputError(f"The {self.name} loss needs two classes; use zero_one for more.")
        if model.classes is None and not 0 <= model.y.min() <= model.y.max() <= 1:
            raise InputError(
                f"The {self.name} loss needs classes or proportions, but the response runs from "
                f"{model.y.min():g} to {model.y.max():g}. Make it a factor, or use another loss."
            )
        return self if self.threshold == 0.5 else super().suited_to(model)

    def _check_range(self, y: FloatArray, yhat: FloatArray) -> None:
        if yhat.ndim == 1 and ((yhat < 0) | (yhat > 1)).any():
            raise InputError(
                f"The {self.name} loss takes probabilities, but yhat runs from "
                f"{np.nanmin(yhat):g} to {np.nanmax(yhat):g}. Predict with type='response'."
            )
        if ((y < 0) | (y > (1 if yhat.ndim == 1 else yhat.shape[1] - 1))).any():
            raise InputError(f"The {self.name} loss takes classes that are coded from 0.")


@dataclass(frozen=True)
class _Deviance(Loss):
    """The family's deviance; without one, -2 log of the probability of the true class."""

    family: Family | None = None

    def of_rows(self, y: FloatArray, yhat: FloatArray) -> FloatArray:
        with np.errstate(all="ignore"):
            if self.family is not None:
                # statsmodels clips a mean that is out of range, and would give a finite number.
                in_range = self.family.allows_mean(yhat) | (y == yhat)
                return np.where(in_range, self.family.unit_deviance(y, yhat), np.nan)
            if yhat.ndim == 2:
                return -2 * np.log(_of_true_class(y, yhat))
            if not ((y == 0) | (y == 1)).all():
                raise InputError("Outside a model, the deviance loss needs classes coded 0 and 1.")
            return -2 * np.log(np.where((yhat < 0) | (yhat > 1), np.nan, np.abs(1 - y - yhat)))

    def suited_to(self, model: Model) -> Loss:
        super().suited_to(model)
        if self.family is not None:
            _refuse_many_classes(self, model)
            return self
        if model.family is None and model.classes is None:
            return Squared(self.name)
        return replace(self, family=model.family)

    def shared_by(self, models: Sequence[Model]) -> Loss:
        families = {m.family.deviance_key: m.family for m in models if m.family is not None}
        if self.family is not None or len(models) == 1:
            return super().shared_by(models)
        if len(families) > 1:
            raise InputError(
                f"The candidates' families ({', '.join(f.name for f in families.values())}) "
                "measure deviance on different scales. Score them all by one, with "
                "loss=rp.losses.deviance_of(family), or use another loss."
            )
        if not families and len({model.classes is None for model in models}) > 1:
            return deviance_of("binomial")
        return replace(self, family=next(iter(families.values()), None))

    @property
    def is_bregman(self) -> bool:
        return self.family is not None


@dataclass(frozen=True)
class Custom(Loss):
    function: Portable

    def suited_to(self, model: Model) -> Loss:
        return self

    def of_rows(self, y: FloatArray, yhat: FloatArray) -> FloatArray:
        given = self.function(y.astype(np.intp) if yhat.ndim == 2 else y.copy(), yhat.copy())
        losses = as_floats("What the loss returns", given)
        if losses.size != len(y):
            raise InputError(
                f"A loss must return one value for each of {len(y)} rows; {self.name} returned "
                f"shape {losses.shape}. Leave out the mean or sum."
            )
        return losses.reshape(-1)


def _refuse_many_classes(loss: Loss, model: Model) -> None:
    if len(model.classes or ()) > 2:
        raise InputError(f"The {loss.name} loss needs numbers or two classes, not more classes.")


def _of_true_class(y: FloatArray, probabilities: FloatArray) -> FloatArray:
    return probabilities[np.arange(len(y)), y.astype(np.intp)]


#: (y - yhat)^2. For classes this is the Brier score.
squared: Loss = Squared("squared")
#: |y - yhat|.
absolute: Loss = _Absolute("absolute")
#: 1 if the class is wrong: a classifier's own choice, else the most probable, or first, one.
zero_one: Loss = Misclassification("zero_one")
#: The family's unit deviance; for a learner, -2 log of the probability of the true class.
deviance: Loss = _Deviance("deviance")

BY_NAME = {loss.name: loss for loss in (squared, absolute, zero_one, deviance)}


def asymmetric_absolute(over: float, under: float) -> Loss:
    """The absolute error, times `over` where the prediction is too high and `under` where low.

    Returns
    -------
    Loss

    See Also
    --------
    asymmetric_binary : Unequal costs for two classes.
    """
    over, under = checked_cost("over", over), checked_cost("under", under)
    return _Absolute(f"asymmetric_absolute({over:g}, {under:g})", over, under)


def asymmetric_binary(omission: float, commission: float, *, threshold: float = 0.5) -> Loss:
    """`omission` for a missed 1 and `commission` for a false 1, predicted above `threshold`.

    Returns
    -------
    Loss

    See Also
    --------
    rparity.threshold_curve : This loss at every threshold.
    """
    costs = checked_cost("omission", omission), checked_cost("commission", commission)
    cut = "" if real_number("threshold", threshold) == 0.5 else f", threshold={threshold:g}"
    name = f"asymmetric_binary({costs[0]:g}, {costs[1]:g}{cut})"
    return Misclassification(name, *costs, threshold)


def deviance_of(family: FamilyArgument) -> Loss:
    """The unit deviance of one family, such as `"poisson"`, whatever the model's own is.

    Returns
    -------
    Loss

    See Also
    --------
    deviance : The deviance of the model's own family.
    """
    return _Deviance("deviance", as_family(family))


def checked_cost(name: str, value: float) -> float:
    if real_number(name, value) < 0:
        raise InputError(f"{name} is a cost, and must be 0 or more; got {value!r}.")
    return float(value)


def name_of_mean(name: str) -> str:
    """What the mean of a loss is usually called."""
    if name in ("squared", "absolute"):
        return f"mean {name} error"
    return "misclassification rate" if name == "zero_one" else f"mean {name} loss"


def as_loss(loss: Any, argument: str = "loss") -> Loss:
    """A loss from its name, from itself, or from a function of `(y, yhat)`."""
    if isinstance(loss, Loss):
        return loss
    if isinstance(loss, Metric) or (isinstance(loss, str) and built_in(loss)):
        raise InputError(
            f"{getattr(loss, 'name', loss)} is a metric, with one value for a set of rows. Pass it "
            "to assess as metrics=, or to tune or compare as metric=."
        )
    if isinstance(loss, str):
        return BY_NAME[one_of(argument, loss, BY_NAME)]
    if not callable(loss):
        raise InputTypeError(f"{argument} must be a name, a loss or a function; got {loss!r}.")
    function = Portable(loss)
    return Custom(function.name, function)
