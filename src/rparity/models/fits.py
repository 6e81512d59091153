"""What every fit offers its user."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from rparity.arrays import FloatArray, read_only
from rparity.display import Printable, number
from rparity.models.contract import Likelihood, Model

if TYPE_CHECKING:
    from rparity.models.updating import FitCall


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Printable):
    """What `predict(se=True)` returns."""

    #: The predictions and their standard errors.
    fit: FloatArray
    se_fit: FloatArray
    #: The root of the dispersion, and its degrees of freedom.
    residual_scale: float
    df: float

    def __str__(self) -> str:
        import pandas as pd

        table = pd.DataFrame({"fit": self.fit, "se_fit": self.se_fit})
        return f"{table}\nResidual scale {number(self.residual_scale)} on {number(self.df)} df"


class Assessable(ABC):
    """A result that `assess` takes: a fit, or a procedure that chooses one."""

    @property
    @abstractmethod
    def _model(self) -> Model:
        """What the validation functions refit."""

    @property
    def _likelihood(self) -> Likelihood | None:
        return self._model.likelihood


class Fit(Assessable):
    """A fitted model as users hold it. It keeps its rows, so that it can be validated."""

    _call: FitCall

    @property
    def y(self) -> FloatArray:
        """The response of the rows used, with classes coded from 0."""
        return read_only(self._model.y)

    @property
    def fitted(self) -> FloatArray:
        """The predictions for those rows, on the scale of the response."""
        return read_only(self._model.fitted)

    @property
    def response_residuals(self) -> FloatArray:
        """The response less the fitted values; with many classes, a column for each."""
        y, fitted = self.y, self.fitted
        return (y if fitted.ndim == 1 else y[:, None] == np.arange(fitted.shape[1])) - fitted

    @property
    def aic(self) -> float:
        """R's `AIC`; NaN for a fit without a likelihood."""
        return np.nan if (likelihood := self._likelihood) is None else likelihood.aic

    @property
    def bic(self) -> float:
        """R's `BIC`; NaN for a fit without a likelihood."""
        return np.nan if (likelihood := self._likelihood) is None else likelihood.bic

    @abstractmethod
    def predict(self, *args: Any, **kwargs: Any) -> Any:
        """Predictions for new rows, or without any for the rows used."""

    def update(self, formula: str | None = None, **arguments: Any) -> Self:
        """Fit again with a changed formula or changed arguments, as R's `update` does.

        Parameters
        ----------
        formula
            A dot stands for what was there, as in `". ~ . + x"`.
        **arguments
            They replace those of the first call. The data are as they were at that call, so pass
            `data=` to use a column that was added or changed since.

        Returns
        -------
        Fit
            A new fit of the same kind.
        """
        return self._call.again(formula, arguments)
