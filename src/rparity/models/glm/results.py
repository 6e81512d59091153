"""A fitted GLM or linear model, as its user holds it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, overload

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray, IntArray, read_only
from rparity.display import Printable, aligned, counted, number, rows_used
from rparity.errors import one_of, warn
from rparity.formula import ModelFrame
from rparity.models.contract import Fit, Prediction
from rparity.models.glm.fit_statistics import GLMStatistics
from rparity.models.glm.model import GLMModel
from rparity.models.glm.response import code_response
from rparity.models.glm.summary import GLMSummary, LMSummary
from rparity.models.updating import FitCall
from rparity.typing import Data

if TYPE_CHECKING:
    from statsmodels.genmod.generalized_linear_model import GLMResultsWrapper

    NewData = Data | pd.Series[float] | None


@dataclass(frozen=True, eq=False, repr=False)
class GLMFit(Printable, GLMStatistics, Fit):
    """What `glm` returns. Arrays have one value for each row in `rows`."""

    _frame: ModelFrame
    _call: FitCall

    @property
    def formula(self) -> str:
        """The formula as R prints it."""
        return self._frame.formula

    @property
    def rows(self) -> IntArray:
        """The 0-based positions in the data of the rows used."""
        return read_only(self._frame.rows)

    @property
    def model_matrix(self) -> pd.DataFrame:
        """R's `model.matrix`."""
        return pd.DataFrame(self._solver.x, columns=self._names, copy=True)

    @property
    def coefficients(self) -> pd.Series[float]:
        """With R's names and order; NaN where aliased."""
        return pd.Series(self._solver.solution.coefficients, index=self._names, copy=True)

    @property
    def vcov(self) -> pd.DataFrame:
        """The covariance matrix of the coefficients; NaN where aliased."""
        root = self._covariance_root
        return pd.DataFrame(root @ root.T, index=self._names, columns=self._names)

    @overload
    def predict(
        self, newdata: NewData = ..., type: str = ..., *, se: Literal[False] = ...
    ) -> FloatArray: ...
    @overload
    def predict(
        self, newdata: NewData = ..., type: str = ..., *, se: Literal[True]
    ) -> Prediction: ...
    def predict(
        self, newdata: NewData = None, type: str = "link", *, se: bool = False
    ) -> FloatArray | Prediction:
        """Predict new rows with all that the fit learned, as R's `predict` does.

        Parameters
        ----------
        newdata
            A frame, a dict of columns, or one row as a Series. By default the rows used.
        type
            The scale: "link" or "response".
        se
            Whether to give standard errors too.

        Returns
        -------
        array or Prediction
            A value a row, NaN where one is missing; with `se=True`, a `Prediction`.
        """
        one_of("type", type, ("link", "response"))
        if newdata is None:
            x, predictor = self._solver.x, self._solver.solution.predictor.copy()
        else:
            # R's data[i, ] is a frame, but pandas' data.iloc[i] is a Series.
            is_row = isinstance(newdata, pd.Series) and newdata.index.dtype.kind == "O"
            x, offset = self._frame.new_matrix(dict(newdata) if is_row else newdata)  # type: ignore[arg-type]
            predictor = x @ np.nan_to_num(self._solver.solution.coefficients)
            predictor += 0.0 if offset is None else offset
            self._warn_if_not_estimable(x)
        with np.errstate(all="ignore"):
            fit = predictor if type == "link" else self.family.link.mean(predictor)
            if not se:
                return fit
            scale = float(np.sqrt(self.dispersion))
            se_fit = scale * np.linalg.norm(self._whiten(x), axis=1)
            if type == "response":
                se_fit *= np.abs(self.family.link.slope(predictor))
        return Prediction(fit, se_fit, scale, self.df_residual)

    def summary(self) -> GLMSummary | LMSummary:
        """What R's `summary` shows."""
        return GLMSummary.of(self, self._heading, self._names)

    @cached_property
    def statsmodels(self) -> GLMResultsWrapper:
        """A statsmodels `GLMResults` with these terms and R's numbers, without aliased columns."""
        from rparity.models.glm.statsmodels_results import to_statsmodels

        # Not `self`: the results must pickle while they are a part of it.
        statistics = GLMStatistics(self._specification, self._solver)
        return to_statsmodels(statistics, self._frame, self._model)

    def __str__(self) -> str:
        cells = [(f"  {name}", number(value)) for name, value in self.coefficients.items()]
        return "\n".join([self._heading, aligned(cells), *self._closing_lines])

    @property
    def _heading(self) -> str:
        return f"glm: {self.formula}, {self.family}, {rows_used(self.n, self._frame.n_dropped)}"

    @property
    def _closing_lines(self) -> list[str]:
        return [
            f"Null deviance: {number(self.null_deviance)} on {self.df_null} df",
            f"Residual deviance: {number(self.deviance)} on {self.df_residual} df",
            f"AIC: {number(self.aic)}",
        ]

    @cached_property
    def _model(self) -> GLMModel:
        frame = self._frame.for_validation()
        if frame is self._frame:
            return GLMModel(frame, self._specification, self._solver)
        response = code_response(frame.response, frame.response_name, frame.weights, self.family)
        return GLMModel(frame, replace(self._specification, response=response))

    @property
    def _names(self) -> pd.Index[str]:
        """A new index each time, because a caller may name it."""
        return self._index.view()

    @cached_property
    def _index(self) -> pd.Index[str]:
        return pd.Index(self._frame.column_names)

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


@dataclass(frozen=True, eq=False, repr=False)
class LMFit(GLMFit):
    """What `lm` returns: a gaussian `GLMFit` with `lm`'s summary and default residuals."""

    def residuals(self, type: str = "response") -> FloatArray:
        """The "response", "working", "pearson" or "deviance" residuals."""
        return super().residuals(type)

    def summary(self) -> LMSummary:
        """What R's `summary` shows."""
        return LMSummary.of(self, self._heading, self._names)

    @property
    def _heading(self) -> str:
        return f"lm: {self.formula}, {rows_used(self.n, self._frame.n_dropped)}"

    @property
    def _closing_lines(self) -> list[str]:
        return []
