"""What R reports about a fitted GLM, apart from the names of things."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rparity.arrays import FloatArray, IntArray, read_only
from rparity.blas import dot
from rparity.errors import one_of
from rparity.models.contract import Likelihood
from rparity.models.glm.family import Family
from rparity.models.glm.least_squares import divide_by_triangle, gram_of, triangle_of
from rparity.models.glm.likelihood import log_likelihood, parameter_count
from rparity.models.glm.solver import GLMSolver
from rparity.models.glm.specification import GLMSpecification

#: A Cholesky factor's error is about 1e-16 times the condition number, so this keeps 12 digits.
_GRAM_CONDITION = 1e4


@dataclass(frozen=True, eq=False, repr=False)
class GLMStatistics:
    """The numbers of a fit. `GLMFit` inherits them, and a statsmodels fit is given them."""

    _specification: GLMSpecification
    _solver: GLMSolver

    @property
    def family(self) -> Family:
        """The family, with its link."""
        return self._specification.family

    @property
    def n(self) -> int:
        """The number of rows used."""
        return len(self._solver.x)

    @property
    def y(self) -> FloatArray:
        """The response as coded: 0/1 for a factor or logical, a proportion for `cbind`."""
        return read_only(self._specification.response.y)

    @property
    def prior_weights(self) -> FloatArray:
        """The `weights`, times the numbers of trials for `cbind`."""
        weights = self._specification.response.weights
        return np.ones(self.n) if weights is None else read_only(weights)

    @property
    def fitted(self) -> FloatArray:
        """The fitted means."""
        return read_only(self._solver.solution.mean)

    @property
    def linear_predictors(self) -> FloatArray:
        """The fitted values on the scale of the link, with the offset."""
        return read_only(self._solver.solution.predictor)

    @property
    def iterations(self) -> int:
        """The number of steps that R takes."""
        # R needs no second look at a linear model that fits exactly.
        exact = self.family.is_linear and self.deviance < self._specification.control.epsilon / 10
        return 1 if exact else self._solver.solution.iterations

    @property
    def converged(self) -> bool:
        """Whether R's stopping rule was met within `maxit` steps."""
        return self._solver.solution.converged

    @property
    def rank(self) -> int:
        """The number of coefficients that are not aliased."""
        return len(self._kept)

    @property
    def df_residual(self) -> int:
        """The number of rows that have weight, less the rank."""
        return int(np.count_nonzero(self.prior_weights)) - self.rank

    @property
    def df_null(self) -> int:
        """The degrees of freedom of `null_deviance`."""
        return self.df_residual + self.rank - self._specification.intercept

    @cached_property
    def deviance(self) -> float:
        """For a linear model, the weighted residual sum of squares."""
        if self.family.is_linear and not self.df_residual:
            return 0.0  # as R's QR gives it, where ours would leave rounding noise
        return self._deviance_at(self.fitted)

    @cached_property
    def null_deviance(self) -> float:
        """The deviance of the intercept, if any, and the offset alone."""
        return self._deviance_at(self._null_mean)

    @cached_property
    def dispersion(self) -> float:
        """1 for the binomial and poisson families; else Pearson's estimate."""
        if self.family.has_unit_dispersion:
            return 1.0
        total = float(dot(self.working_weights, self.residuals("working") ** 2))
        return total / self.df_residual if self.df_residual else np.nan

    @cached_property
    def log_lik(self) -> float:
        """R's `logLik`; NaN for a quasi family."""
        response = self._specification.response
        return log_likelihood(self.family, response, self.fitted, self.deviance, self.dispersion)

    @property
    def n_parameters(self) -> int:
        """The rank, plus one where R counts the dispersion or theta."""
        return parameter_count(self.family, self.rank)

    @property
    def aic(self) -> float:
        """R's `AIC`; NaN for a quasi family."""
        return 2 * (self.n_parameters - self.log_lik)

    @property
    def bic(self) -> float:
        """R's `BIC`; NaN for a quasi family."""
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

    @property
    def _likelihood(self) -> Likelihood:
        n = self.df_residual + self.rank
        return Likelihood(n, self.rank, self.deviance, self.dispersion, self.aic, self.bic)

    @cached_property
    def _null_mean(self) -> FloatArray:
        data = self._solver.observations
        if not self._specification.intercept:
            with np.errstate(all="ignore"):
                return self.family.link.mean(
                    np.zeros(self.n) if data.offset is None else data.offset
                )
        if data.offset is None:
            return np.full(self.n, np.average(self.y, weights=data.weights))
        offset, data = data.offset, replace(data, first_guess=self.fitted)
        solver = replace(self._solver, x=np.ones((self.n, 1)), observations=data, start=None)
        if (found := solver.fit_many()).failed[0]:
            # R gives up here. The intercept that puts every predictor above the fit's own, or
            # below it, is a valid start wherever the means have a bound on only one side.
            shifts = self.linear_predictors - offset
            found = solver.fit_many(start=np.array([[shifts.max()], [shifts.min()]]))
        return np.full(self.n, np.nan) if found.failed.all() else found.means[found.failed.argmin()]

    @property
    def _covariance_root(self) -> FloatArray:
        """Coefficients x rank, NaN where aliased."""
        root = np.full((self._solver.x.shape[1], self.rank), np.nan)
        root[self._kept] = self._unscaled_root * np.sqrt(self.dispersion)
        return root

    @cached_property
    def _unscaled_root(self) -> FloatArray:
        """The inverse of `_triangle`."""
        return divide_by_triangle(np.eye(self.rank), np.arange(self.rank), self._triangle)

    @cached_property
    def _kept(self) -> IntArray:
        return np.flatnonzero(~np.isnan(self._solver.solution.coefficients))

    @cached_property
    def _triangle(self) -> FloatArray:
        """The QR triangle of the kept columns under the working weights."""
        basis, weights = self._solver.basis, self.working_weights
        with self._solver.threads():
            if self.rank and np.array_equal(basis.kept, self._kept):
                # The basis has done most of the work, unless the weights are very uneven.
                gram = basis.gram if self.family.is_linear else gram_of(basis.columns, weights)
                if np.isfinite(gram).all() and np.linalg.cond(gram) < _GRAM_CONDITION:
                    return np.linalg.cholesky(gram).T @ basis.triangle
            return triangle_of(self._solver.x[:, self._kept], weights)

    def _whiten(self, x: FloatArray) -> FloatArray:
        with self._solver.threads():
            return divide_by_triangle(x, self._kept, self._triangle)

    def _deviance_at(self, mean: FloatArray) -> float:
        with np.errstate(all="ignore"):
            return float(dot(self.prior_weights, self.family.unit_deviance(self.y, mean)))
