"""A fitted smoothing spline, with what R reports about it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from rparity.arrays import FloatArray, IntArray, read_only
from rparity.display import Printable, number, rows_used
from rparity.errors import whole_number
from rparity.formula import ModelFrame
from rparity.keywords import checks_keywords
from rparity.models.contract import Likelihood
from rparity.models.fits import Fit
from rparity.models.loess.inputs import response_of
from rparity.models.loess.newdata import new_predictors
from rparity.models.splines.model import SplineModel, smoother_of
from rparity.models.splines.smoother import SplineSmoother
from rparity.models.updating import FitCall
from rparity.typing import Data, Vector

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class SmoothSplineFit(Printable, Fit):
    """What `smooth_spline` returns.

    As in R, `x`, `y`, `w`, `yin` and `lev` have one value for each distinct x, in order.
    `fitted`, `residuals` and `hatvalues` have one for each row in `rows`.
    """

    _frame: ModelFrame
    _names: tuple[str, str]
    _smoother: SplineSmoother
    _call: FitCall

    @property
    def df(self) -> float:
        """The equivalent degrees of freedom: the sum of the leverages."""
        return self._smoother.df

    @property
    def spar(self) -> float:
        """The smoothing parameter on R's scale; NaN if `lambda_` was given."""
        return self._smoother.spar

    @property
    def lambda_(self) -> float:
        """The weight of the penalty, with x scaled to run from 0 to 1."""
        return self._smoother.lambda_

    @property
    def ratio(self) -> float:
        """The `lambda_` that a `spar` of 1/3 stands for; NaN if `lambda_` was given."""
        return self._smoother.ratio

    @property
    def cv_crit(self) -> float:
        """The GCV score, or with `cv=True` the leave-one-out mean squared error."""
        return self._smoother.cv_score

    @property
    def crit(self) -> float:
        """What the search minimised; with `df=`, 3 plus the squared miss."""
        return self._smoother.criterion

    @property
    def pen_crit(self) -> float:
        """The weighted sum of squares of `yin - y`."""
        return float(self.w @ (self.yin - self.y) ** 2)

    @property
    def iterations(self) -> int:
        """How many values of `spar` the search tried; 0 if there was none."""
        return self._smoother.iterations

    @property
    def x(self) -> FloatArray:
        """The distinct values of the predictor."""
        return read_only(self._smoother.pooled.x)

    @property
    def y(self) -> FloatArray:
        """The spline at `x`, as in R; not the response."""
        return read_only(self._smoother.values)

    @property
    def w(self) -> FloatArray:
        """The total weight at each of `x`, after the positive weights are scaled to a mean of 1."""
        return read_only(self._smoother.pooled.weights)

    @property
    def yin(self) -> FloatArray:
        """The weighted mean response at each of `x`."""
        return read_only(self._smoother.pooled.y)

    @property
    def lev(self) -> FloatArray:
        """The leverage of each of `x`."""
        return read_only(self._smoother.leverages)

    @property
    def tol(self) -> float:
        """The width of the bins within which values of the predictor count as tied."""
        return self._smoother.pooled.tol

    @property
    def knots(self) -> FloatArray:
        """The distinct knots, on the scale of the predictor."""
        return self._smoother.low + self._smoother.range * np.asarray(self._smoother.curve.t[3:-3])

    @property
    def coefficients(self) -> FloatArray:
        """The coefficients of the cubic B-splines on those knots: R's `fit$coef`."""
        return read_only(np.asarray(self._smoother.curve.c))

    @property
    def n(self) -> int:
        """The number of rows used."""
        return self._frame.n

    @property
    def rows(self) -> IntArray:
        """The 0-based positions in the data of the rows used."""
        return read_only(self._frame.rows)

    @property
    def fitted(self) -> FloatArray:
        """The spline at the rows used."""
        return self._smoother.fitted

    @property
    def residuals(self) -> FloatArray:
        """The response less the fitted values."""
        return response_of(self._frame) - self.fitted

    @property
    def response_residuals(self) -> FloatArray:
        """The same as `residuals`."""
        return self.residuals

    @property
    def hatvalues(self) -> FloatArray:
        """Each row's `lev`. As in R, tied rows each get the leverage of their whole group."""
        return self.lev[self._smoother.pooled.value_of_row]

    @checks_keywords
    def predict(self, x: Data | Vector | None = None, deriv: int = 0) -> FloatArray:
        """The spline at new points, or a derivative: the `y` of what R's `predict` gives.

        Parameters
        ----------
        x
            Values of the predictor, or a frame or a dict with the formula's columns. By default,
            as in R, the fit's distinct `x`.
        deriv
            The order of the derivative.

        Returns
        -------
        ndarray
            One value a point, NaN where x is missing. Beyond the range of the fit's rows the
            spline goes on as a straight line.
        """
        points = self.x if x is None else new_predictors(self._frame, x)[:, 0]
        return self._smoother.predict(points, whole_number("deriv", deriv))

    @checks_keywords
    def plot(self, ax: Axes | None = None) -> Axes:
        """The points and the curve."""
        from rparity.plots.smoothers import smooth_curve

        # The knots keep a sharp turn from falling between the points of an even grid.
        grid = np.union1d(np.linspace(self.x[0], self.x[-1], 400), self.knots)
        grid = grid[(grid >= self.x[0]) & (grid <= self.x[-1])]
        y, curve = response_of(self._frame), self._smoother.predict(grid)
        label = f"smoothing spline, {self.df:.3g} degrees of freedom"
        return smooth_curve(self._frame, y, grid, curve, label, ax, names=self._names)

    def __str__(self) -> str:
        cv, rows = self._smoother.spec.cv, rows_used(self.n, self._frame.n_dropped)
        search = f" ({self.iterations} iterations)" if self.iterations else ""
        weighted = "" if self._frame.weights is None else "weighted "
        lines = [
            f"smooth_spline: {self._names[1]} ~ {self._names[0]}, {rows}",
            f"Smoothing parameter: spar {number(self.spar)}, lambda {number(self.lambda_)}{search}",
            f"Equivalent degrees of freedom: {number(self.df)}",
            f"Penalised criterion ({weighted}RSS): {number(self.pen_crit)}",
        ]
        if cv is not None:
            lines.append(f"{'Leave-one-out error' if cv else 'GCV'}: {number(self.cv_crit)}")
        return "\n".join(lines)

    @cached_property
    def _model(self) -> SplineModel:
        frame, smoother = self._frame.for_validation(), self._smoother
        same = frame is self._frame
        return SplineModel(frame, smoother if same else smoother_of(frame, smoother.spec))

    @property
    def _likelihood(self) -> Likelihood:
        return self._smoother.likelihood
