"""A fitted GLM or linear model, with what R reports about it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray, IntArray, read_only
from rparity.display import Printable, aligned, counted, number
from rparity.errors import one_of, warn
from rparity.formula import ModelFrame
from rparity.models.contract import Fit, Prediction
from rparity.models.glm.family import Family
from rparity.models.glm.irls_batch import GLMObservations
from rparity.models.glm.least_squares import divide_by_triangle, triangle_of
from rparity.models.glm.likelihood import log_likelihood, parameter_count
from rparity.models.glm.model import GLMModel, GLMSpecification
from rparity.models.glm.response import code_response
from rparity.models.glm.solver import GLMSolver
from rparity.models.glm.summary import GLMSummary, LMSummary


@dataclass(frozen=True, eq=False, repr=False)
class GLMFit(Printable, Fit):
    """What `glm` returns. Arrays have one value for each row in `rows`."""

    _frame: ModelFrame
    _specification: GLMSpecification
    _solver: GLMSolver

    @property
    def formula(self) -> str:
        return self._frame.formula

    @property
    def family(self) -> Family:
        return self._specification.family

    @property
    def n(self) -> int:
        """The number of rows used."""
        return self._frame.n

    @property
    def rows(self) -> IntArray:
        """The 0-based positions in the data of the rows used."""
        return read_only(self._frame.rows)

    @property
    def y(self) -> FloatArray:
        """The response as coded: 0/1 for a factor or logical, a proportion for `cbind`."""
        return read_only(self._specification.response.y)

    @property
    def prior_weights(self) -> FloatArray:
        weights = self._specification.response.weights
        return np.ones(self.n) if weights is None else read_only(weights)

    @property
    def model_matrix(self) -> pd.DataFrame:
        """R's `model.matrix`."""
        return pd.DataFrame(self._solver.x, columns=self._names, copy=True)

    @property
    def coefficients(self) -> pd.Series[float]:
        """With R's names and order; NaN where aliased."""
        return pd.Series(self._solver.solution.coefficients, index=self._names, copy=True)

    @property
    def fitted(self) -> FloatArray:
        """The fitted means."""
        return read_only(self._solver.solution.mean)

    @property
    def linear_predictors(self) -> FloatArray:
        return read_only(self._solver.solution.predictor)

    @property
    def iterations(self) -> int:
        # R needs no second look at a linear model that fits exactly.
        exact = self.family.is_linear and self.deviance < self._specification.control.epsilon / 10
        return 1 if exact else self._solver.solution.iterations

    @property
    def converged(self) -> bool:
        return self._solver.solution.converged

    @property
    def rank(self) -> int:
        return len(self._kept)

    @property
    def df_residual(self) -> int:
        return int(np.count_nonzero(self.prior_weights)) - self.rank

    @property
    def df_null(self) -> int:
        return self.df_residual + self.rank - self._frame.intercept

    @cached_property
    def deviance(self) -> float:
        return self._deviance_at(self.fitted)

    @cached_property
    def null_deviance(self) -> float:
        """The deviance of the intercept, if any, and the offset alone."""
        rows, offset = self._solver.observations, self._frame.offset
        if not self._frame.intercept:
            with np.errstate(all="ignore"):
                mean = self.family.link.mean(np.zeros(self.n) if offset is None else offset)
        elif offset is None:
            mean = np.full(self.n, np.average(self.y, weights=rows.weights))
        else:
            rows = GLMObservations(self.family, rows.y, self.fitted, rows.weights, offset)
            control = self._specification.control
            mean = GLMSolver(
                np.ones((self.n, 1)), rows, control, control.aliasing_tolerance
            ).solution.mean
        return self._deviance_at(mean)

    @cached_property
    def dispersion(self) -> float:
        """1 for the binomial and poisson families; else Pearson's estimate."""
        if self.family.has_unit_dispersion:
            return 1.0
        total = float(self.working_weights @ self.residuals("working") ** 2)
        return total / self.df_residual if self.df_residual else np.nan

    @cached_property
    def log_lik(self) -> float:
        """R's `logLik`; NaN for a quasi family."""
        response = self._specification.response
        return log_likelihood(self.family, response, self.fitted, self.deviance, self.dispersion)

    @property
    def n_parameters(self) -> int:
        """The rank, plus one where R counts the dispersion."""
        return parameter_count(self.family, self.rank)

    @property
    def aic(self) -> float:
        return 2 * (self.n_parameters - self.log_lik)

    @property
    def bic(self) -> float:
        gaussian = self.family.distribution == "gaussian"
        observations = self.df_residual + self.rank if gaussian else self.n
        return float(np.log(observations)) * self.n_parameters - 2 * self.log_lik

    @cached_property
    def working_weights(self) -> FloatArray:
        """The weights of the last step, on which R bases standard errors and hat values."""
        if self.family.is_linear:
            return self.prior_weights
        predictor = self._solver.solution.previous_predictor
        with np.errstate(all="ignore"):
            working, _ = self.family.working(self.y, predictor, self.family.link.mean(predictor))
        return read_only(working * self.prior_weights)

    @property
    def vcov(self) -> pd.DataFrame:
        """The covariance matrix of the coefficients; NaN where aliased."""
        root = self._covariance_root
        return pd.DataFrame(root @ root.T, index=self._names, columns=self._names)

    @cached_property
    def hatvalues(self) -> FloatArray:
        """Each row's leverage; 0 for a row of weight 0."""
        root = self._whiten(self._solver.x)
        return read_only(np.minimum(np.vecdot(root, root) * self.working_weights, 1.0))

    def residuals(self, type: str = "deviance") -> FloatArray:
        """The "deviance", "pearson", "working" or "response" residuals."""
        family, raw = self.family, self.y - self.fitted
        with np.errstate(all="ignore"):
            match one_of("type", type, ("deviance", "pearson", "working", "response")):
                case "deviance":
                    of_rows = self.prior_weights * family.unit_deviance(self.y, self.fitted)
                    return np.sign(raw) * np.sqrt(of_rows.clip(0)) * (self.df_residual > 0)
                case "pearson":
                    return raw * np.sqrt(self.prior_weights / family.variance(self.fitted))
                case "working":
                    return raw / family.link.slope(self._solver.solution.predictor)
        return raw

    def predict(self, newdata: Any = None, type: str = "link", *, se: bool = False) -> Any:
        """Predict on the "link" or the "response" scale, with what the fit learned.

        Returns an array, NaN for a row with a missing value; with `se=True`, a `Prediction`.
        """
        one_of("type", type, ("link", "response"))
        if newdata is None:
            x, predictor = self._solver.x, self._solver.solution.predictor.copy()
        else:
            x, offset = self._frame.new_matrix(newdata)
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
        return GLMSummary.of(self)

    @cached_property
    def statsmodels(self) -> Any:
        """A statsmodels `GLMResults` at these coefficients, without the aliased columns."""
        from rparity.models.glm.statsmodels_fits import to_statsmodels

        return to_statsmodels(self)

    def __str__(self) -> str:
        cells = [(f"  {name}", number(value)) for name, value in self.coefficients.items()]
        return "\n".join([self._heading, aligned(cells), *self._closing_lines])

    @property
    def _heading(self) -> str:
        return f"glm: {self.formula}, {self.family}, {self._rows_used}"

    @property
    def _rows_used(self) -> str:
        dropped = self._frame.n_dropped
        return counted(self.n, "row") + (f" ({dropped:,} left out)" if dropped else "")

    @property
    def _closing_lines(self) -> list[str]:
        return [
            f"Null deviance: {number(self.null_deviance)} on {self.df_null} df",
            f"Residual deviance: {number(self.deviance)} on {self.df_residual} df",
            f"AIC: {number(self.aic)}",
        ]

    @cached_property
    def _model(self) -> GLMModel:
        frame, specification = self._frame.for_validation(), self._specification
        same = (
            frame is self._frame
            and self._solver.tolerance == specification.control.aliasing_tolerance
        )
        if frame is not self._frame:
            response = code_response(
                frame.response, frame.response_name, frame.weights, self.family
            )
            specification = GLMSpecification(
                self.family, response, specification.control, specification.start
            )
        return GLMModel(frame, specification, self._solver if same else None)

    @property
    def _names(self) -> pd.Index[str]:
        """A new index each time, because a caller may name it."""
        return self._index.view()

    @cached_property
    def _index(self) -> pd.Index[str]:
        return pd.Index(self._frame.column_names)

    @property
    def _covariance_root(self) -> FloatArray:
        """Coefficients x rank, NaN where aliased."""
        root = np.full((len(self._frame.column_names), self.rank), np.nan)
        root[self._kept] = divide_by_triangle(
            np.eye(self.rank), np.arange(self.rank), self._triangle
        )
        return root * np.sqrt(self.dispersion)

    @cached_property
    def _kept(self) -> IntArray:
        return np.flatnonzero(~np.isnan(self._solver.solution.coefficients))

    @cached_property
    def _triangle(self) -> FloatArray:
        """The QR triangle of the kept columns under the working weights."""
        x = self._solver.x
        kept = x if self.rank == x.shape[1] else x[:, self._kept]
        with self._solver.threads():
            return triangle_of(kept, self.working_weights)

    def _whiten(self, x: FloatArray) -> FloatArray:
        with self._solver.threads():
            return divide_by_triangle(x, self._kept, self._triangle)

    def _deviance_at(self, mean: FloatArray) -> float:
        with np.errstate(all="ignore"):
            return float(self.prior_weights @ self.family.unit_deviance(self.y, mean))

    def _warn_if_not_estimable(self, x: FloatArray) -> None:
        """Warn of new rows that break the relation by which a column was aliased."""
        aliased = np.isnan(self._solver.solution.coefficients)
        if not aliased.any():
            return
        training = self._solver.x
        relation = (self._whiten(training).T * self.working_weights) @ training[:, aliased]
        scale = np.abs(training[:, aliased]).max(axis=0) + np.abs(x[:, aliased])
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
        return LMSummary.of(self)

    @property
    def _heading(self) -> str:
        return f"lm: {self.formula}, {self._rows_used}"

    @property
    def _closing_lines(self) -> list[str]:
        return []
