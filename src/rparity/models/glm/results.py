"""A fitted GLM or linear model, as its user holds it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, get_args, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rparity.arrays import FloatArray, IntArray, read_only
from rparity.display import Printable, aligned, counted, number, rows_used
from rparity.errors import one_of, warn
from rparity.formula import ModelFrame, model_frame
from rparity.models.contract import Fit, Prediction
from rparity.models.glm.fit_statistics import GLMStatistics
from rparity.models.glm.model import GLMModel
from rparity.models.glm.response import code_response
from rparity.models.glm.summary import GLMSummary, LMSummary
from rparity.models.updating import FitCall
from rparity.typing import Data

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from statsmodels.genmod.generalized_linear_model import GLMResultsWrapper

    from rparity.inference.influence import Influence
    from rparity.inference.prediction import TablePrediction

    NewData = Data | pd.Series[float] | None

ResidualType = Literal["deviance", "pearson", "working", "response"]
Scale = Literal["link", "response"]
Interval = Literal["confidence", "prediction"]


@dataclass(frozen=True, eq=False, repr=False)
class GLMFit(Printable, GLMStatistics, Fit):
    """What `glm` returns. Arrays have one value for each row in `rows`."""

    _frame: ModelFrame
    _call: FitCall

    @property
    def formula(self) -> str:
        """R's `formula(fit)`, in which a dot is written out."""
        return self._frame.terms.expanded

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

    @property
    def rstandard(self) -> FloatArray:
        """Deviance residuals over their standard errors.

        Like each measure of influence, it is NaN for a row of weight 0 or of leverage 1.
        """
        return self._influence.standardised("deviance")

    @property
    def rstandard_pearson(self) -> FloatArray:
        """The same of Pearson residuals: R's `rstandard(fit, type = "pearson")`."""
        return self._influence.standardised("pearson")

    @property
    def rstudent(self) -> FloatArray:
        """Each row's residual, on the scale of the fit without that row."""
        return self._influence.studentised()

    @property
    def cooks_distance(self) -> FloatArray:
        """How far leaving out each row moves the coefficients, all together."""
        return self._influence.cooks_distance()

    @property
    def dffits(self) -> FloatArray:
        """How far each row moves its own fitted value, in standard errors."""
        return self._influence.dffits()

    @property
    def dfbetas(self) -> pd.DataFrame:
        """How far each of `rows` moves each coefficient that is not aliased, in standard errors."""
        changes = self._influence.dfbetas()
        return pd.DataFrame(changes, self.rows.copy(), self._names[self._kept], copy=False)

    @overload  # type: ignore[override]
    def residuals(self, type: Literal["partial"]) -> pd.DataFrame: ...
    @overload
    def residuals(self, type: ResidualType | None = ...) -> FloatArray: ...
    def residuals(
        self, type: ResidualType | Literal["partial"] | None = None
    ) -> FloatArray | pd.DataFrame:
        """The "deviance", "pearson", "working", "response" or "partial" residuals.

        As in R, the default is "response" for an `lm`, and else "deviance". Partial residuals are a
        frame: the working residuals plus each term's part of the linear predictor.
        """
        if type is None:
            type = "response" if isinstance(self, LMFit) else "deviance"
        if one_of("type", type, (*get_args(ResidualType), "partial")) != "partial":
            return super().residuals(type)
        return self.predict(type="terms").add(self.residuals("working"), axis=0)

    def confint(
        self,
        level: float = 0.95,
        *,
        method: Literal["profile", "wald"] | None = None,
        parm: str | Sequence[str] | None = None,
    ) -> pd.DataFrame:
        """Confidence intervals for the coefficients, as R's `confint` gives them.

        Parameters
        ----------
        level
            The confidence level.
        method
            By default the t interval of an `lm`, and the profile-likelihood interval of a GLM.
            "wald" is R's `confint.default`: the estimate plus or minus normal quantiles.
        parm
            The names of the coefficients, if not all.

        Returns
        -------
        pandas.DataFrame
            The two ends for each coefficient: NaN if it is aliased, or where its profile never
            reaches the level.

        References
        ----------
        Venables, W. N. and Ripley, B. D. (2002). *Modern Applied Statistics with S*, 4th ed.,
        section 8.4.

        Examples
        --------
        >>> import rparity as rp
        >>> fit = rp.glm("I(origin == 1) ~ year", rp.datasets.load("Auto"), family="binomial")
        >>> fit.confint().round(4)
                      2.5 %   97.5 %
        (Intercept)  2.1110  10.7632
        year        -0.1345  -0.0211
        """
        from rparity.inference.confint import confint

        return confint(self, level, method, parm)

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

    def plot(
        self,
        which: int | Sequence[int] = (1, 2, 3, 5),
        *,
        id_n: int = 3,
        ax: Axes | Sequence[Axes] | None = None,
    ) -> Figure:
        """Draw R's diagnostic panels, and return their figure.

        Parameters
        ----------
        which
            R's numbers for the panels: 1 residuals against fitted values, 2 their quantiles,
            3 their spread, 4 Cook's distances, 5 residuals against leverage, and 6 Cook's distances
            against leverage.
        id_n
            How many extreme rows to label in each, by their 0-based position in the data.
        ax
            The matplotlib axes to draw on, one for each panel. By default a new figure.
        """
        from rparity.plots.diagnostics import diagnostic_panels

        return diagnostic_panels(self, which, id_n, ax)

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
        return (
            f"glm: {self._frame.formula}, {self.family}, {rows_used(self.n, self._frame.n_dropped)}"
        )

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

    @cached_property
    def _influence(self) -> Influence:
        from rparity.inference.influence import Influence

        return Influence(GLMStatistics(self._specification, self._solver))

    def _frame_of(self, formula: str, **changes: Any) -> ModelFrame:
        """Another formula on the data, weights, subset, offset and contrasts of this fit's call."""
        names = "data", "weights", "subset", "offset", "contrasts"
        return model_frame(
            formula, **{name: self._call.arguments[name] for name in names} | changes
        )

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


@dataclass(frozen=True, eq=False, repr=False)
class LMFit(GLMFit):
    """What `lm` returns: a gaussian `GLMFit` with `lm`'s summary and default residuals."""

    def summary(self) -> LMSummary:
        """What R's `summary` shows."""
        return LMSummary.of(self, self._heading, self._names)

    @property
    def _heading(self) -> str:
        return f"lm: {self._frame.formula}, {rows_used(self.n, self._frame.n_dropped)}"

    @property
    def _closing_lines(self) -> list[str]:
        return []
