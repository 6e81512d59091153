"""What leaving out each row would do to a fit, without refitting.

The formulas are those of Belsley, Kuh and Welsch (1980) for a linear model, and their one-step
approximations by Williams (1987) for a GLM.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rparity.arrays import BoolArray, FloatArray
from rparity.models.glm.fit_statistics import GLMStatistics

#: A leverage this near 1 is 1: the row has a coefficient to itself, and its residual is noise.
_FULL_LEVERAGE = 1 - 1e-10


@dataclass(frozen=True, eq=False)
class Influence:
    """Each array has a value for each of the fit's rows: NaN for a row of weight 0."""

    fit: GLMStatistics

    @cached_property
    def has_full_leverage(self) -> BoolArray:
        return self.fit.hatvalues > _FULL_LEVERAGE

    @cached_property
    def slack(self) -> FloatArray:
        """1 - leverage, the share of a row's variance that its residual keeps; NaN if none."""
        undefined = self.has_full_leverage | (self.fit.prior_weights == 0)
        return np.where(undefined, np.nan, 1 - self.fit.hatvalues)

    @cached_property
    def _deviance_residuals(self) -> FloatArray:
        return self.fit.residuals("deviance")

    @cached_property
    def _sigma_without(self) -> FloatArray:
        """The residual standard deviation if each row were left out."""
        own = np.where(self.has_full_leverage, 0.0, self._deviance_residuals**2 / self.slack)
        df = self.fit.df_residual - 1 if self.fit.df_residual > 1 else np.nan
        return np.sqrt((self.fit.deviance - own) / df)

    @np.errstate(all="ignore")
    def standardised(self, type: str) -> FloatArray:
        return _defined(self.fit.residuals(type) / np.sqrt(self.fit.dispersion * self.slack))

    @np.errstate(all="ignore")
    def studentised(self) -> FloatArray:
        fit, residuals = self.fit, self._deviance_residuals
        fall = residuals**2 + fit.hatvalues * fit.residuals("pearson") ** 2 / self.slack
        scale = 1.0 if fit.family.name in ("binomial", "poisson") else self._sigma_without
        return _defined(np.sign(residuals) * np.sqrt(fall) / scale)

    @np.errstate(all="ignore")
    def cooks_distance(self) -> FloatArray:
        odds = self.fit.hatvalues / self.slack
        return _defined(self.standardised("pearson") ** 2 * odds / self.fit.rank)

    @np.errstate(all="ignore")
    def dffits(self) -> FloatArray:
        return _defined(self._scaled_errors * np.sqrt(self.fit.hatvalues))

    @np.errstate(all="ignore")
    def dfbetas(self) -> FloatArray:
        """Rows x the coefficients that are not aliased."""
        fit = self.fit
        # As in R, a row of leverage 1 changes none.
        errors = np.where(self.has_full_leverage, 0 * self._sigma_without, self._scaled_errors)
        root = fit._unscaled_root / np.linalg.norm(fit._unscaled_root, axis=1, keepdims=True)
        changes = fit._whiten(fit._solver.x) @ root.T
        changes *= (errors * np.sqrt(fit.working_weights))[:, None]
        return changes

    @property
    def _scaled_errors(self) -> FloatArray:
        """Each row's error when it is predicted from the others, over their standard deviation."""
        return self._deviance_residuals / (self.slack * self._sigma_without)


def _defined(values: FloatArray) -> FloatArray:
    values[np.isinf(values)] = np.nan
    return values
