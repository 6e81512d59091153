"""Coding and checking a GLM's response for its family."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rparity.arrays import BoolArray, FloatArray
from rparity.data.frames import Factor
from rparity.display import counted, number
from rparity.errors import InputError
from rparity.models.glm.family import Family


@dataclass(frozen=True, eq=False)
class CodedResponse:
    """The response as the fit codes it: 0/1 for a factor, a proportion for `cbind`."""

    y: FloatArray
    #: Prior weights, times the numbers of trials for `cbind`.
    weights: FloatArray | None = None
    #: The row sums of `cbind`.
    trials: FloatArray | None = None
    classes: tuple[str, ...] | None = None
    warnings: tuple[str, ...] = ()

    @property
    def sizes(self) -> FloatArray | float:
        """The number of trials behind each binomial proportion."""
        if self.trials is not None:
            return self.trials
        return 1.0 if self.weights is None else self.weights


def code_response(
    values: FloatArray | Factor, name: str, weights: FloatArray | None, family: Family
) -> CodedResponse:
    """Code a model frame's response, or say why the family cannot have it."""
    trials, classes, binomial = None, None, family.distribution == "binomial"
    if isinstance(values, Factor):
        if not binomial and values.levels != ("FALSE", "TRUE"):
            raise InputError(
                f"The response {name} is a factor or text (its first level is "
                f"{values.levels[0]!r}), which the {family.name} family cannot have. "
                'Use family="binomial", or give a numeric response.'
            )
        failure, *others = values.levels
        classes = (failure, others[0] if len(others) == 1 else f"not {failure}")
        y = (values.codes != 0).astype(float)
    elif values.ndim == 1 or values.shape[1] == 1:
        y = values.reshape(-1)
    elif binomial and values.shape[1] == 2:
        least = values.min(axis=1)
        _refuse(least < 0, least, name, "counts of 0 or more", family)
        trials = values.sum(axis=1)
        y = values[:, 0] / np.where(trials == 0, 1.0, trials)
        weights = trials if weights is None else weights * trials
    else:
        raise InputError(
            f"The response {name} has {values.shape[1]} columns. Only the binomial families take "
            "more than one, as cbind(successes, failures)."
        )
    if weights is not None and not weights.any():
        raise InputError("Every row has weight 0, so there is nothing to fit.")
    if binomial and weights is not None and trials is None:
        # R lets such a row hold any value, and codes it as a failure.
        y = np.where(weights == 0, 0.0, y)
    _check_range(y, name, family)
    if classes is None and y[0] in (0, 1) and ((y == 0) | (y == 1)).all():
        classes = ("0", "1")
    counts = values if trials is not None else y if weights is None else y * weights
    assert not isinstance(counts, Factor)
    return CodedResponse(y, weights, trials, classes, _fraction_warnings(y, counts, family))


def _check_range(y: FloatArray, name: str, family: Family) -> None:
    match family.distribution:
        case "binomial":
            rule = "values from 0 to 1, a factor, a logical or cbind(successes, failures)"
            _refuse((y < 0) | (y > 1), y, name, rule, family)
        case "poisson" | "negative.binomial" | "tweedie":
            _refuse(y < 0, y, name, "values of 0 or more", family)
        case "Gamma" | "inverse.gaussian":
            _refuse(y <= 0, y, name, "positive values", family)


def _refuse(bad: BoolArray, y: FloatArray, name: str, rule: str, family: Family) -> None:
    if bad.any():
        raise InputError(
            f"The {family.name} family needs {rule}, but the response {name} breaks that in "
            f"{counted(int(bad.sum()), 'row')} (the first value is {number(y[bad][0])}). "
            "Recode the response or choose another family."
        )


def _fraction_warnings(y: FloatArray, counts: FloatArray, family: Family) -> tuple[str, ...]:
    if family.name == "binomial" and (np.abs(counts - counts.round()) > 1e-3).any():
        return ("non-integer #successes in a binomial glm",)
    if family.name == "poisson" and has_fractions(y):
        return ("non-integer counts in a poisson glm, whose AIC is therefore infinite",)
    return ()


def has_fractions(y: FloatArray) -> bool:
    """Whether some value is not a count, by the tolerance of R's densities."""
    return bool((np.abs(y - y.round()) > 1e-9 * np.maximum(1.0, y)).any())
