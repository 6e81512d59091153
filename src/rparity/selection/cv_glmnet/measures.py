"""cv.glmnet's measures of a fold, for all lambdas at once."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rparity.arrays import FloatArray
from rparity.errors import one_of
from rparity.models.glmnet.model import inverse_link
from rparity.models.glmnet.newton import BINOMIAL, POISSON, saturated_likelihoods
from rparity.validation.metric_formulas import classes_by_score

# Each family's measures, with the default first.
_AVAILABLE = {
    "gaussian": ("mse", "deviance", "mae"),
    "binomial": ("deviance", "class", "auc", "mse", "mae"),
    "poisson": ("deviance", "mse", "mae"),
}
_TITLES = {
    "mse": "Mean-Squared Error",
    "mae": "Mean Absolute Error",
    "auc": "AUC",
    "class": "Misclassification Error",
}
_DEVIANCE_TITLES = {
    "gaussian": "Mean-squared Error",
    "binomial": "Binomial Deviance",
    "poisson": "Poisson Deviance",
}
# cv.glmnet keeps probabilities this far from 0 and 1 in a deviance.
_MIN_PROBABILITY = 1e-5
# cv.glmnet wants this many rows a fold for the AUC.
_MIN_ROWS_FOR_AUC = 10
# A matrix product may round equal rows differently, so the AUC compares this many decimals.
_TIE_DECIMALS = 12


@dataclass(frozen=True)
class Measure:
    """A `type_measure` of a family."""

    family: str
    name: str

    @property
    def title(self) -> str:
        return _TITLES.get(self.name) or _DEVIANCE_TITLES[self.family]

    def losses(self, y: FloatArray, link: FloatArray) -> FloatArray:
        """Rows x lambdas, for any measure but the AUC."""
        y, mean = y[:, None], inverse_link(self.family, link)
        if self.name == "class":
            return np.where(mean > 0.5, 1 - y, y)
        if self.name == "deviance" and self.family == "poisson":
            return 2 * (saturated_likelihoods(POISSON, y) - y * link + mean)
        if self.name == "deviance" and self.family == "binomial":
            mean = mean.clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY)
            likelihood = y * np.log(mean) + (1 - y) * np.log(1 - mean)
            return 2 * (saturated_likelihoods(BINOMIAL, y) - likelihood)
        errors = mean - y
        errors = (np.abs if self.name == "mae" else np.square)(errors, out=errors)
        # R adds the errors of both classes.
        return 2 * errors if self.family == "binomial" else errors


def measure_for(family: str, given: str | None, rows_per_fold: float) -> tuple[Measure, list[str]]:
    """The measure that R would use, and the warning if that is not the one given."""
    available = _AVAILABLE[family]
    default = Measure(family, available[0])
    if (
        given is None
        or one_of("type_measure", given, ("default", "deviance", *_TITLES)) == "default"
    ):
        return default, []
    if given not in available:
        cause = f"is not for the {family} family"
    elif given == "auc" and rows_per_fold < _MIN_ROWS_FOR_AUC:
        cause = f"needs at least {_MIN_ROWS_FOR_AUC} rows a fold"
    else:
        return Measure(family, given), []
    return default, [f"type_measure={given!r} {cause}, so {default.name!r} is used, as in R"]


def areas_under_curve(y: FloatArray, weights: FloatArray, link: FloatArray) -> FloatArray:
    """The weighted AUC at each lambda, with ties counted half; NaN if a class is absent."""
    if not (weights @ y and weights @ (1 - y)):
        return np.full(link.shape[1], np.nan)
    areas = []
    for scores in inverse_link("binomial", link.T.round(_TIE_DECIMALS)):
        _, ones, zeros = classes_by_score(y, scores, weights)
        up_to = zeros.cumsum()
        # By way of Somers' D, as in R, so that lambdas tie to the last bit where they tie there.
        somers = ones @ ((up_to - zeros) - (up_to[-1] - up_to)) / (ones.sum() * up_to[-1])
        areas.append((somers + 1) / 2)
    return np.array(areas)
