"""R's `summary` of a GLM and of a linear model."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import cast

import numpy as np
import pandas as pd

from rparity.display import Printable, aligned, number
from rparity.models.glm.fit_statistics import GLMStatistics
from rparity.tails import f_tail, two_sided_tail

#: R's significance codes.
_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))


@dataclass(frozen=True, eq=False, repr=False)
class GLMSummary(Printable):
    """`coefficients` has R's four columns, and like R's no row for an aliased column."""

    heading: str
    coefficients: pd.DataFrame
    aliased: pd.Series[bool]
    dispersion: float
    null_deviance: float
    df_null: int
    deviance: float
    df_residual: int
    aic: float
    iterations: int

    @classmethod
    def of(cls, fit: GLMStatistics, heading: str, names: pd.Index[str]) -> GLMSummary:
        return cls(
            heading,
            _coefficient_table(fit, names),
            _aliased(fit, names),
            fit.dispersion,
            fit.null_deviance,
            fit.df_null,
            fit.deviance,
            fit.df_residual,
            fit.aic,
            fit.iterations,
        )

    def __str__(self) -> str:
        return (
            f"{self.heading}\n\n{_coefficient_text(self.coefficients, self.aliased)}\n\n"
            f"Dispersion: {number(self.dispersion)}\n"
            f"Null deviance: {number(self.null_deviance)} on {self.df_null} degrees of freedom\n"
            f"Residual deviance: {number(self.deviance)} on {self.df_residual} degrees of freedom\n"
            f"AIC: {number(self.aic)}\n"
            f"Fisher scoring iterations: {self.iterations}"
        )


@dataclass(frozen=True, eq=False, repr=False)
class NegativeBinomialSummary(GLMSummary):
    """The summary of a `glm_nb`, with its estimate of theta."""

    theta: float
    se_theta: float
    log_lik: float

    def __str__(self) -> str:
        return (
            f"{super().__str__()}\n\n"
            f"Theta: {number(self.theta)} (standard error {number(self.se_theta)})\n"
            f"2 x log-likelihood: {number(2 * self.log_lik)}"
        )


@dataclass(frozen=True, eq=False, repr=False)
class LMSummary(Printable):
    """`fstatistic` is the value with its two degrees of freedom, or None without predictors."""

    heading: str
    coefficients: pd.DataFrame
    aliased: pd.Series[bool]
    #: The least, the quartiles and the greatest of the weighted residuals.
    residual_quartiles: tuple[float, ...]
    #: The residual standard error.
    sigma: float
    df_residual: int
    r_squared: float
    adj_r_squared: float
    fstatistic: tuple[float, int, int] | None

    @classmethod
    def of(cls, fit: GLMStatistics, heading: str, names: pd.Index[str]) -> LMSummary:
        df_model, df = fit.df_null - fit.df_residual, fit.df_residual
        total, left = np.float64(fit.null_deviance or np.nan), np.float64(fit.deviance)
        with np.errstate(all="ignore"):
            r_squared = 1 - left / total if df_model else np.float64(0)
            adjusted = 1 - (1 - r_squared) * fit.df_null / df
            f_value = (total - left) / df_model / fit.dispersion
        return cls(
            heading,
            _coefficient_table(fit, names),
            _aliased(fit, names),
            tuple(np.quantile(fit.residuals("pearson"), np.linspace(0, 1, 5)).tolist()),
            fit.dispersion**0.5,
            df,
            float(r_squared),
            float(adjusted),
            (float(f_value), df_model, df) if df_model else None,
        )

    def __str__(self) -> str:
        quartiles = [number(value, 5) for value in self.residual_quartiles]
        residuals = aligned([["", "Min", "1Q", "Median", "3Q", "Max"], ["Residuals", *quartiles]])
        text = (
            f"{self.heading}\n\n{residuals}\n\n"
            f"{_coefficient_text(self.coefficients, self.aliased)}\n\n"
            f"Residual standard error: {number(self.sigma)} on {self.df_residual} "
            "degrees of freedom"
        )
        if self.fstatistic is None:
            return text
        value, df_model, df = self.fstatistic
        return (
            f"{text}\nR-squared: {number(self.r_squared)}, adjusted: {number(self.adj_r_squared)}\n"
            f"F-statistic: {number(value)} on {df_model} and {df} degrees of freedom, "
            f"p-value: {number(float(f_tail(value, df_model, df)), 4)}"
        )


def significance_code(p_value: float) -> str:
    return next((mark for level, mark in _STARS if p_value <= level), "")


def _aliased(fit: GLMStatistics, names: pd.Index[str]) -> pd.Series[bool]:
    flags = np.isnan(fit._solver.solution.coefficients)
    return cast("pd.Series[bool]", pd.Series(flags, names.view(), copy=False))


def _coefficient_table(fit: GLMStatistics, names: pd.Index[str]) -> pd.DataFrame:
    kept = fit._kept
    estimates = fit._solver.solution.coefficients[kept]
    errors = np.hypot.reduce(fit._covariance_root[kept], axis=1, initial=0.0)
    with np.errstate(all="ignore"):
        ratios = estimates / errors
    letter, df = ("z", np.inf) if fit.family.has_unit_dispersion else ("t", fit.df_residual)
    table = np.transpose([estimates, errors, ratios, two_sided_tail(ratios, df)])
    names = names if len(kept) == len(names) else names[kept]
    return pd.DataFrame(table, names, _headings(letter).view(), copy=False)


@cache
def _headings(letter: str) -> pd.Index[str]:
    return pd.Index(["Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)"])


def _coefficient_text(table: pd.DataFrame, aliased: pd.Series[bool]) -> str:
    rows, values = [["", *table.columns, ""]], iter(table.to_numpy())
    for name, is_aliased in aliased.items():
        estimate, error, ratio, p_value = [np.nan] * 4 if is_aliased else next(values)
        cells = [number(estimate), number(error), number(ratio, 4), number(p_value, 3)]
        rows.append([str(name), *cells, significance_code(p_value).ljust(3)])
    note = f"\n({aliased.sum()} not defined because of singularities)" if aliased.any() else ""
    return aligned(rows) + note
