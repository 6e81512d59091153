"""rms's `calibrate`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import expit

from rparity.arrays import FloatArray, as_floats, read_only
from rparity.display import Printable, aligned, number
from rparity.errors import InputError
from rparity.keywords import checks_keywords
from rparity.models.loess.lowess import smooth_sorted
from rparity.r_packages.rms.optimism import correct, full_fit
from rparity.r_packages.rms.refits import rms_model
from rparity.typing import Vector
from rparity.validation.fit_arguments import FitLike
from rparity.validation.plans import Seed

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: By default the curve has 50 points, and leaves out the 4 lowest and 4 highest predictions.
_POINTS, _LEFT_OUT = 50, 4


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(Printable):
    """What `calibrate` returns."""

    #: A row for each prediction `predy`: the observed mean there as `calibrated.orig`, the same
    #: corrected for overfitting, and rms's other columns, which describe observed less predicted.
    table: pd.DataFrame
    #: The fit's prediction for each row.
    predicted: FloatArray
    _heading: str
    _is_logistic: bool

    @property
    def mean_absolute_error(self) -> float:
        """The mean distance of the predictions from the corrected curve, within its range."""
        return float(self._errors.mean())

    @property
    def mean_squared_error(self) -> float:
        """The mean square of that distance."""
        return float((self._errors**2).mean())

    @property
    def quantile_90(self) -> float:
        """The 0.9 quantile of that distance."""
        return float(self._errors.quantile(0.9))

    def plot(self, ax: Axes | None = None) -> Axes:
        """Observed against predicted: as fitted, and corrected with its 95% limits."""
        from rparity.plots.calibration import calibration_plot

        table = self.table.sort_values("predy")
        x = table["predy"].to_numpy()
        return calibration_plot(
            x,
            table["calibrated.orig"].to_numpy(),
            table["calibrated.corrected"].to_numpy(),
            (x + table["Lower"].to_numpy(), x + table["Upper"].to_numpy()),
            self.predicted,
            noun="probability" if self._is_logistic else "mean",
            title=f"{self._heading}\nMean absolute error {self.mean_absolute_error:.3g}",
            ax=ax,
        )

    @property
    def _errors(self) -> pd.Series[float]:
        curve = self.table.groupby("predy")["calibrated.corrected"].mean().dropna()
        on_curve = _interpolate(curve.index.to_numpy(), curve.to_numpy(), self.predicted)
        return pd.Series(np.abs(self.predicted - on_curve))

    def __str__(self) -> str:
        names = ("mean_absolute_error", "mean_squared_error", "quantile_90")
        errors = aligned([name, number(getattr(self, name))] for name in names)
        return f"calibrate: {self._heading}\n{errors}"


@checks_keywords
def calibrate(
    fit: FitLike,
    b: int = 40,
    method: str = "boot",
    *,
    predy: Vector | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
) -> Calibration:
    """The lowess curve of the response on the prediction, corrected for overfitting as by rms.

    Parameters
    ----------
    fit, b, method, seed, n_jobs
        As for `validate`.
    predy
        The predictions at which to read the curve. By default 50, evenly from the fifth lowest
        to the fifth highest.

    Returns
    -------
    Calibration
        The curve as `table` and `plot()`, and how far the predictions lie from it.

    See Also
    --------
    validate : The calibration intercept and slope, and discrimination.

    References
    ----------
    Harrell (2015). Regression Modeling Strategies, second edition, section 10.11.

    Examples
    --------
    >>> import rparity as rp
    >>> fit = rp.glm("I(origin == 1) ~ weight + mpg", rp.datasets.load("Auto"), family="binomial")
    >>> rp.rms.calibrate(fit, seed=1).table.shape
    (50, 11)
    """
    model = rms_model(fit)
    predicted = expit(full_fit(model)) if model.is_logistic else full_fit(model)
    if predy is not None:
        grid = as_floats("predy", predy).reshape(-1)
        if not (len(grid) and np.isfinite(grid).all()):
            raise InputError("predy must list at least one number, and all must be finite.")
    elif model.n <= 2 * (_LEFT_OUT + 1):
        raise InputError(f"With only {model.n} rows, give the points of the curve as predy=.")
    else:
        low, high = np.sort(predicted)[[_LEFT_OUT, -_LEFT_OUT - 1]]
        grid = np.linspace(low, high, _POINTS)
    found = correct(model, partial(_misses, grid, model.is_logistic), b, method, seed, n_jobs)
    curves = {"predy": grid, "calibrated.orig": grid + found.table["index.orig"]}
    curves["calibrated.corrected"] = grid + found.table["index.corrected"]
    table = pd.DataFrame(curves).join(found.table)
    return Calibration(table, read_only(predicted), found.heading, model.is_logistic)


def _misses(
    grid: FloatArray, is_logistic: bool, y: FloatArray, linear: FloatArray, is_own: bool
) -> FloatArray:
    """The smoothed response less the prediction, at each prediction of the grid."""
    order = linear.argsort()  # Without robust refits, the order of ties does not matter.
    predicted = expit(linear[order]) if is_logistic else linear[order]
    return _interpolate(predicted, smooth_sorted(predicted, y[order], 2 / 3, 0, None), grid) - grid


def _interpolate(x: FloatArray, y: FloatArray, at: FloatArray) -> FloatArray:
    return np.interp(at, x, y, left=np.nan, right=np.nan) if len(x) else at * np.nan
