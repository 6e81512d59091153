"""A fitted GLM's predictions for new rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rparity.arrays import FloatArray, IntArray, read_only
from rparity.display import counted
from rparity.errors import one_of, warn
from rparity.formula import ModelFrame
from rparity.keywords import checks_keywords
from rparity.models.fits import Prediction
from rparity.models.glm.fit_statistics import GLMStatistics
from rparity.typing import Data

if TYPE_CHECKING:
    from rparity.inference.prediction import TablePrediction

    NewData = Data | pd.Series[float] | None

Scale = Literal["link", "response"]
Interval = Literal["confidence", "prediction"]


@dataclass(frozen=True, eq=False, repr=False)
class GLMPredictor(GLMStatistics):
    """A fit's numbers with the frame that turns new data into its columns. `GLMFit` inherits it."""

    _frame: ModelFrame

    @property
    def rows(self) -> IntArray:
        """The 0-based positions in the data of the rows used."""
        return read_only(self._frame.rows)

    @overload
    def predict(
        self, newdata: NewData = ..., type: Scale = ..., *, se: Literal[False] = ...
    ) -> FloatArray: ...
    @overload
    def predict(
        self, newdata: NewData = ..., type: Scale = ..., *, se: Literal[True]
    ) -> Prediction: ...
    @overload
    def predict(self, newdata: NewData = ..., *, type: Literal["terms"]) -> pd.DataFrame: ...
    @overload
    def predict(
        self,
        newdata: NewData = ...,
        type: Scale = ...,
        *,
        interval: Interval,
        level: float = ...,
        weights: ArrayLike | None = ...,
    ) -> pd.DataFrame: ...
    @overload
    def predict(
        self,
        newdata: NewData = ...,
        type: Scale | Literal["terms"] = ...,
        *,
        se: bool = ...,
        interval: Interval | Literal["none"] = ...,
        level: float = ...,
        weights: ArrayLike | None = ...,
    ) -> FloatArray | Prediction | pd.DataFrame | TablePrediction: ...
    @checks_keywords
    def predict(
        self,
        newdata: NewData = None,
        type: Scale | Literal["terms"] = "link",
        *,
        se: bool = False,
        interval: Interval | Literal["none"] = "none",
        level: float = 0.95,
        weights: ArrayLike | None = None,
    ) -> FloatArray | Prediction | pd.DataFrame | TablePrediction:
        """Predict new rows with all that the fit learned, as R's `predict` does.

        Parameters
        ----------
        newdata
            A frame, a dict of columns, or one row as a Series. By default the rows used.
        type
            The scale, "link" or "response"; or "terms" for each term's part of the linear
            predictor, centred on the rows used.
        se
            Whether to give standard errors too.
        interval
            "confidence" for the mean, or with a linear model "prediction" for a new response.
        level
            The interval's confidence level.
        weights
            The new rows' weights, which divide their variance in a prediction interval.

        Returns
        -------
        array, frame, Prediction or TablePrediction
            A value a row, NaN where one is missing. An interval gives a frame of fit, lwr and upr,
            and "terms" a frame with a column a term. `se=True` gives an object with these as `fit`
            and with `se_fit`, as does an interval around terms.

        Examples
        --------
        >>> import rparity as rp
        >>> fit = rp.lm("mpg ~ horsepower", rp.datasets.load("Auto"))
        >>> fit.predict({"horsepower": [98]}, interval="prediction").round(4)
               fit      lwr      upr
        0  24.4671  14.8094  34.1248
        """
        one_of("type", type, (*get_args(Scale), "terms"))
        one_of("interval", interval, ("none", *get_args(Interval)))
        if newdata is None:
            x, predictor = self._solver.x, self._solver.solution.predictor.copy()
        else:
            # R's data[i, ] is a frame, but pandas' data.iloc[i] is a Series.
            is_row = isinstance(newdata, pd.Series) and newdata.index.dtype.kind == "O"
            x, offset = self._frame.new_matrix(dict(newdata) if is_row else newdata)  # type: ignore[arg-type]
            predictor = x @ np.nan_to_num(self._solver.solution.coefficients)
            predictor += 0.0 if offset is None else offset
            self._warn_if_not_estimable(x)
        if type == "terms" or interval != "none" or weights is not None:
            from rparity.inference.prediction import PredictedRows

            rows = PredictedRows(self, newdata, x, predictor)
            return rows.tables(type, se, interval, level, weights)
        return self._on_scale(x, predictor, type, se)

    @np.errstate(all="ignore")
    def _on_scale(
        self, x: FloatArray, predictor: FloatArray, scale: str, se: bool
    ) -> FloatArray | Prediction:
        fit = predictor if scale == "link" else self.family.link.mean(predictor)
        if not se:
            return fit
        sigma = float(np.sqrt(self.dispersion))
        se_fit = sigma * np.linalg.norm(self._whiten(x), axis=1)
        if scale == "response":
            se_fit *= np.abs(self.family.link.slope(predictor))
        return Prediction(fit, se_fit, sigma, self.df_residual)

    def _warn_if_not_estimable(self, x: FloatArray) -> None:
        """Warn of new rows that break the relation by which a column was aliased."""
        aliased = np.isnan(self._solver.solution.coefficients)
        if not aliased.any():
            return
        training = self._solver.x
        relation = (self._whiten(training).T * self.working_weights) @ training[:, aliased]
        scale = np.abs(training[:, aliased]).max(axis=0) + np.abs(x[:, aliased])
        # R's `predict.lm` allows the same 1e-6.
        broken = (np.abs(self._whiten(x) @ relation - x[:, aliased]) > 1e-6 * scale).any(axis=1)
        if broken.any():
            warn(
                f"The fit is rank-deficient, and the prediction for {counted(broken.sum(), 'row')} "
                "depends on which column was dropped; its coefficient counts as 0, as in R."
            )
