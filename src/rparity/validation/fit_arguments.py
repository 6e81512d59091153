"""The argument `fit`: one of ours, one from statsmodels, or a user's own `Model`."""

from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np

from rparity.display import number
from rparity.errors import InputError, InputTypeError
from rparity.models.contract import Model
from rparity.models.fits import Assessable


class StatsmodelsFit(Protocol):
    """What a statsmodels model's `fit()` returns."""

    @property
    def params(self) -> Any: ...


FitLike: TypeAlias = Assessable | Model | StatsmodelsFit


def as_model(fit: Any, argument: str = "fit") -> Model:
    """The model behind a fit."""
    if isinstance(fit, Model):
        return fit
    if isinstance(fit, Assessable):
        return fit._model
    if type(fit).__module__.startswith("statsmodels."):
        from rparity.models.glm.statsmodels_fits import from_statsmodels

        return from_statsmodels(fit)
    wanted = "a formula, or a fit" if argument == "formula" else "a fit"
    hint = ""
    if hasattr(fit, "get_params"):
        hint = " Wrap a scikit-learn estimator in rp.learner(estimator, formula, data)."
    elif hasattr(fit, "columns"):
        hint = " Unlike in R, the data does not come first."
    raise InputTypeError(
        f"{argument} must be {wanted} from glm, lm, loess, learner, tune or statsmodels; "
        f"got {type(fit).__name__}.{hint}"
    )


def as_models(fits: Sequence[FitLike], names: Sequence[object]) -> list[Model]:
    """The models behind some fits. Refuses candidates whose errors would not be comparable."""
    if not fits:
        raise InputError("There are no candidates; give at least one.")
    models = [
        as_model(fit, f"Candidate {candidate_label(name)}")
        for name, fit in zip(names, fits, strict=True)
    ]
    first = models[0]
    for name, model in zip(names[1:], models[1:], strict=True):
        both = f"Candidates {candidate_label(names[0])} and {candidate_label(name)}"
        if not np.array_equal(first.rows, model.rows):
            raise InputError(
                f"{both} use different rows ({first.n} and {model.n}), so their errors cannot be "
                "compared. Drop the rows with missing values first, and use one subset."
            )
        if not np.array_equal(first.y, model.y):
            raise InputError(
                f"{both} have different responses, so their errors cannot be compared. Give them "
                "the same response, on the same scale and in the same row order."
            )
    return models


def candidate_label(value: object) -> str:
    """A candidate's value or name, as printouts and messages show it."""
    return number(value) if isinstance(value, float) else str(value)
