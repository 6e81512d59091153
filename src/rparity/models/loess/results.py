"""A fitted loess, with what R reports about it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

import numpy as np

from rparity.arrays import FloatArray, IntArray, read_only
from rparity.display import Printable, aligned, counted, number, rows_used
from rparity.errors import InputError, warn
from rparity.formula import ModelFrame
from rparity.keywords import checks_keywords
from rparity.models.contract import Likelihood
from rparity.models.fits import Fit, Prediction
from rparity.models.loess.hat_matrix import predict_with_variance
from rparity.models.loess.inputs import response_of
from rparity.models.loess.model import SINGULAR, LoessModel, working_axes
from rparity.models.loess.newdata import new_predictors
from rparity.models.loess.smoother import Smoother
from rparity.models.loess.specification import LoessSpec
from rparity.models.loess.statistics import LoessStatistics
from rparity.models.updating import FitCall
from rparity.tails import check_level, critical_value
from rparity.typing import Data, Vector

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_Result = TypeVar("_Result")


@dataclass(frozen=True, eq=False, repr=False)
class LoessFit(Printable, Fit):
    """What `loess` returns. Arrays have one value for each row in `rows`.

    Fitted values and statistics are computed when first asked for.
    """

    _frame: ModelFrame
    _spec: LoessSpec
    _smoother: Smoother
    _call: FitCall

    @property
    def formula(self) -> str:
        """The formula as R prints it."""
        return self._frame.formula

    @property
    def span(self) -> float:
        """The share of the rows in a neighbourhood."""
        return self._spec.span

    @property
    def degree(self) -> int:
        """The degree of the local polynomial."""
        return self._spec.degree

    @property
    def family(self) -> str:
        """Either "gaussian" or, for a robust fit, "symmetric"."""
        return "symmetric" if self._spec.iterations > 1 else "gaussian"

    @property
    def n(self) -> int:
        """The number of rows used."""
        return self._frame.n

    @property
    def rows(self) -> IntArray:
        """The 0-based positions in the data of the rows used."""
        return read_only(self._frame.rows)

    @property
    def xnames(self) -> tuple[str, ...]:
        """The names of the predictors."""
        return self._frame.predictor_names

    @property
    def x(self) -> FloatArray:
        """The predictors: rows x `xnames`."""
        return read_only(self._frame.predictors)

    @property
    def y(self) -> FloatArray:
        """The response."""
        return read_only(response_of(self._frame))

    @property
    def weights(self) -> FloatArray:
        """The prior weights."""
        weights = self._frame.weights
        return read_only(np.ones(self.n) if weights is None else weights)

    @property
    def divisor(self) -> FloatArray:
        """What `normalize` divided each predictor by."""
        divisor = self._smoother.rows.divisor
        if divisor is None:
            return np.ones(len(self.xnames))
        return divisor[np.argsort(self._spec.order)]

    @cached_property
    def fitted(self) -> FloatArray:
        """The surface at the rows used."""
        return self._by_row(self._smoother.fitted)

    @cached_property
    def residuals(self) -> FloatArray:
        """The response less the fitted values."""
        return read_only(self.response_residuals)

    @cached_property
    def robust(self) -> FloatArray:
        """The robustness weights of the last fit; all 1 for the gaussian family."""
        return self._by_row(self._smoother.robust)

    @cached_property
    def hatvalues(self) -> FloatArray:
        """The diagonal of the matrix that maps `y` to the least-squares fitted values."""
        return self._by_row(self._statistics.hat_values)

    @cached_property
    def trace_hat(self) -> float:
        """The trace of that matrix."""
        return self._announce(self._statistics.trace)

    @property
    def one_delta(self) -> float:
        """The trace of Q = (I - H)(I - H)': the divisor of the residual sum of squares."""
        return self._announce(self._statistics.deltas[0])

    @property
    def two_delta(self) -> float:
        """The trace of Q squared."""
        return self._announce(self._statistics.deltas[1])

    @property
    def enp(self) -> float:
        """The equivalent number of parameters."""
        return self.one_delta + 2 * self.trace_hat - self.n

    @property
    def df(self) -> float:
        """The degrees of freedom of `s`, for t intervals."""
        return self.one_delta**2 / self.two_delta if self.two_delta else np.nan

    @cached_property
    def s(self) -> float:
        """The residual standard error, or for the symmetric family its robust counterpart."""
        return self._announce(self._statistics.scale)

    @overload
    def predict(
        self, newdata: Data | Vector | None = None, se: Literal[False] = False
    ) -> FloatArray: ...
    @overload
    def predict(self, newdata: Data | Vector | None = None, *, se: Literal[True]) -> Prediction: ...
    @overload
    def predict(self, newdata: Data | Vector | None, se: bool) -> FloatArray | Prediction: ...

    @checks_keywords
    def predict(
        self, newdata: Data | Vector | None = None, se: bool = False
    ) -> FloatArray | Prediction:
        """The surface at new points; with `se=True`, a `Prediction` with standard errors.

        `newdata` is a frame, a row of one or a dict, with the columns that the formula uses; or
        the predictors themselves: a matrix with a column for each of `xnames`, or a vector if
        there is one.
        A prediction is NaN where a predictor is missing or, unless `surface="direct"`, outside
        the range of the fit's rows.
        """
        if newdata is None and not se:
            return self.fitted.copy()
        points = self.x if newdata is None else new_predictors(self._frame, newdata)
        return self._predict(points, se)

    def summary(self) -> LoessSummary:
        """What R's `summary` shows."""
        spec, control = self._spec, self._spec.control
        shown: dict[str, Any] = {"span": self.span, "degree": self.degree, "family": self.family}
        if self.family == "symmetric":
            shown["iterations"] = control.iterations
        shown["surface"] = control.surface
        if control.surface == "interpolate":
            shown["cell"] = control.cell
        shown["statistics"] = control.statistics
        shown["trace_hat"] = "approximate" if self._statistics.guesses_trace else "exact"
        if len(self.xnames) > 1:
            shown["normalize"] = spec.normalize
            shown["parametric"] = list(spec.names[spec.d_smooth :])
            squared = {spec.names[j] for j, k in spec.products if j == k}
            shown["drop_square"] = [x for x in self.xnames if spec.degree == 2 and x not in squared]
        return LoessSummary(self.n, self.enp, self.s, self.trace_hat, shown, str(self))

    @checks_keywords
    def plot(self, ax: Axes | None = None, *, level: float = 0.95) -> Axes:
        """The points, the curve and its pointwise confidence band; for two predictors, contours."""
        from rparity.plots.smoothers import smooth_curve, smooth_surface

        check_level(level)
        x, names, frame = self.x.T, self.xnames, self._frame
        if len(names) > 2:
            raise InputError(
                f"plot draws one or two predictors, and this fit has {len(names)}. For a slice of "
                "the surface, hold the others fixed in predict."
            )
        grids = [np.linspace(v.min(), v.max(), 400 if len(x) == 1 else 60) for v in x]
        label = f"loess, span {self.span:.3g}"
        if len(names) == 2:
            mesh = np.stack(np.meshgrid(*grids), axis=-1)
            surface = self._predict(mesh.reshape(-1, 2), False).reshape(mesh.shape[:2])
            return smooth_surface(frame, self.y, grids, surface, label, ax)
        band = None
        if self._statistics.omitted:
            curve = self._predict(grids[0][:, None], False)
        else:
            prediction = self._predict(grids[0][:, None], True)
            curve, half = prediction.fit, prediction.se_fit * critical_value(level, self.df)
            band = curve - half, curve + half, f"{100 * level:g}% pointwise confidence band"
        return smooth_curve(frame, self.y, grids[0], curve, label, ax, band=band)

    def __str__(self) -> str:
        heading = f"loess: {self._description}, {rows_used(self.n, self._frame.n_dropped)}"
        if self._statistics.omitted:
            return heading
        scale = "standard error" if self.family == "gaussian" else "scale estimate"
        return (
            f"{heading}\nEquivalent number of parameters: {number(round(self.enp, 2))}\n"
            f"Residual {scale}: {number(self.s, 4)}"
        )

    @property
    def _description(self) -> str:
        robust = ", symmetric" * (self.family == "symmetric")
        return f"{self.formula}, span {number(self.span)}, degree {self.degree}{robust}"

    @cached_property
    def _model(self) -> LoessModel:
        frame = self._frame.for_validation()
        return LoessModel(frame, self._spec, self._smoother if frame is self._frame else None)

    @cached_property
    def _statistics(self) -> LoessStatistics:
        return LoessStatistics(self._smoother)

    @property
    def _likelihood(self) -> Likelihood:
        return self._announce(self._statistics.likelihood)

    def _by_row(self, values: FloatArray) -> FloatArray:
        return self._announce(read_only(self._smoother.rows.restore(values)))

    def _announce(self, result: _Result) -> _Result:
        """Pass `result` on, after warning of any singular fits since the last warning."""
        if count := self._smoother.singular:
            self._smoother.singular = 0
            warn(f"loess: {counted(count, 'neighbourhood')} {SINGULAR}.")
        return result

    def _predict(self, predictors: FloatArray, se: bool) -> Any:
        points = working_axes(predictors, self._spec)
        if not se:
            return self._announce(self._smoother.predict(points))
        self._statistics.require("se=True")
        values, variances = predict_with_variance(self._smoother, points)
        return self._announce(Prediction(values, self.s * np.sqrt(variances), self.s, self.df))


@dataclass(frozen=True, eq=False, repr=False)
class LoessSummary(Printable):
    """What `LoessFit.summary` returns."""

    #: These four are as in the fit.
    n: int
    enp: float
    s: float
    trace_hat: float
    #: The arguments that had an effect, by name.
    settings: Mapping[str, Any]
    _opening: str

    def __str__(self) -> str:
        lines = [self._opening]
        if self.settings["statistics"] != "none":
            lines.append(f"Trace of the smoother matrix: {number(round(self.trace_hat, 2))}")
        cells = [(f"  {name}", _shown(value)) for name, value in self.settings.items()]
        return "\n".join([*lines, "Settings:", aligned(cells)])


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(value) or "none"
    return number(value) if isinstance(value, float) else str(value)
