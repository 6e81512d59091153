"""Intervals around a fit's predictions, and the part that each term plays in them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rparity.arrays import FloatArray, as_floats
from rparity.display import Printable, number
from rparity.errors import InputError, warn
from rparity.models.glm.least_squares import triangle_of
from rparity.tails import critical_value

if TYPE_CHECKING:
    from rparity.models.glm.predicting import GLMPredictor, NewData


@dataclass(frozen=True, eq=False, repr=False)
class TablePrediction(Printable):
    """What `predict` returns where R returns a list whose `fit` is a matrix.

    Attributes
    ----------
    fit : pandas.DataFrame
        The columns fit, lwr and upr; for `type="terms"`, a column for each term.
    se_fit : numpy.ndarray or pandas.DataFrame
        The standard errors of the predictions, or of each term's part.
    residual_scale, df : float
        The root of the dispersion, and its degrees of freedom.
    lwr, upr : pandas.DataFrame or None
        The interval around each term's part, if one was asked for.
    """

    fit: pd.DataFrame
    se_fit: FloatArray | pd.DataFrame
    residual_scale: float
    df: float
    lwr: pd.DataFrame | None = None
    upr: pd.DataFrame | None = None

    def __str__(self) -> str:
        errors = pd.DataFrame(self.se_fit, self.fit.index)
        errors.columns = [f"se {term}" for term in errors] if self.se_fit.ndim == 2 else ["se_fit"]
        table = pd.concat([self.fit, errors], axis=1)
        return f"{table}\nResidual scale {number(self.residual_scale)} on {number(self.df)} df"


@dataclass(frozen=True, eq=False)
class PredictedRows:
    """The rows of a call of `predict`, with their design matrix and linear predictor."""

    fit: GLMPredictor
    newdata: NewData
    x: FloatArray
    predictor: FloatArray

    @np.errstate(all="ignore")
    def tables(
        self, type: str, se: bool, interval: str, level: float, weights: ArrayLike | None
    ) -> pd.DataFrame | TablePrediction:
        """What `predict` returns for an interval, for terms, or for both."""
        fit, noise = self.fit, self._noise_variance(interval, weights)
        # The distribution is that of `summary`: normal for a fixed dispersion, and else t.
        reach = critical_value(level, np.inf if fit.family.has_unit_dispersion else fit.df_residual)
        scale = float(np.sqrt(fit.dispersion)), fit.df_residual
        if type == "terms":
            parts, errors = self._terms(se or interval != "none")
            if interval == "none":
                return TablePrediction(parts, errors, *scale) if se else parts
            width = reach * np.sqrt(errors.to_numpy() ** 2 + np.reshape(noise, (-1, 1)))
            return TablePrediction(parts, errors, *scale, parts - width, parts + width)
        se_fit = np.sqrt(fit.dispersion) * np.linalg.norm(fit._whiten(self.x), axis=1)
        table = self._interval(reach * np.sqrt(se_fit**2 + noise), type)
        if type == "response":
            se_fit *= np.abs(fit.family.link.slope(self.predictor))
        return TablePrediction(table, se_fit, *scale) if se else table

    @property
    def _index(self) -> pd.Index[Any]:
        """As in R, a frame's own row labels, so that the result lines up with it."""
        if isinstance(self.newdata, pd.DataFrame):
            return self.newdata.index.copy()
        return pd.Index(self.fit.rows.copy() if self.newdata is None else range(len(self.x)))

    def _noise_variance(self, interval: str, weights: ArrayLike | None) -> FloatArray | float:
        """What a new response adds to the variance of its mean."""
        fit = self.fit
        if interval != "prediction":
            if weights is not None:
                raise InputError('weights serve only interval="prediction".')
            return 0.0
        if not fit.family.is_linear:
            raise InputError(
                "A prediction interval needs normal errors around a linear model; this fit is "
                f'{fit.family}. interval="confidence" gives the interval for the mean.'
            )
        if weights is not None:
            given = as_floats("weights", weights)
            if given.shape not in ((), (len(self.x),)) or (given < 0).any():
                raise InputError(
                    f"weights must be one number of 0 or more, or {len(self.x):,} of them."
                )
            return fit.dispersion / given
        if self.newdata is None:
            return fit.dispersion / fit.prior_weights
        if fit._frame.weights is not None:
            warn("predict: the fit is weighted, and the new rows count as 1. Pass their weights=.")
        return fit.dispersion

    def _interval(self, half_width: FloatArray, scale: str) -> pd.DataFrame:
        """It is made on the scale of the link, so that a mean's stays within its range."""
        link, centre = self.fit.family.link, self.predictor
        table = np.column_stack([centre, centre - half_width, centre + half_width])
        if scale == "response":
            if link.name == "inverse" or link.needs_positive_predictor:
                # These links break, or turn back, where the predictor passes 0.
                table = np.where(table * centre[:, None] < 0, 0.0 * centre[:, None], table)
            table = link.mean(table)
            table[:, 1:].sort(axis=1)
        return pd.DataFrame(table, self._index, ["fit", "lwr", "upr"], copy=False)

    def _terms(self, with_errors: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Each term's part of the linear predictor, and its standard error if asked.

        With an intercept the parts are centred on the fit's rows, and what that takes out of them
        is `attrs["constant"]`.
        """
        frame, solver = self.fit._frame, self.fit._solver
        estimates = np.nan_to_num(solver.solution.coefficients)
        centre, labels = solver.x.mean(axis=0) * frame.intercept, list(frame.term_labels)
        parts, errors = np.zeros((2, len(labels), len(self.x)))
        aliased = np.isnan(solver.solution.coefficients)[:, None]
        root = np.where(aliased, 0.0, self.fit._covariance_root) if with_errors else None
        edges = np.searchsorted(frame.assign, np.arange(1, len(labels) + 2))
        for term, columns in enumerate(map(slice, edges[:-1], edges[1:])):
            centred = self.x[:, columns] - centre[columns]
            parts[term] = centred @ estimates[columns]
            if root is not None:
                # This triangle gives the same lengths as the root's rows, in far fewer columns.
                spread = centred @ triangle_of(root[columns].T, None).T
                errors[term] = np.sqrt(np.vecdot(spread, spread))
        table = pd.DataFrame(parts.T, self._index, labels, copy=False)
        table.attrs["constant"] = float(centre @ estimates)
        return table, pd.DataFrame(errors.T, self._index, labels, copy=False)
