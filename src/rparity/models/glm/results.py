"""A fitted GLM or linear model, as its user holds it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self, get_args, overload

import pandas as pd

from rparity.arrays import FloatArray
from rparity.display import Printable, aligned, number, rows_used
from rparity.errors import InputTypeError, one_of
from rparity.formula import ModelFrame, model_frame, update_formula
from rparity.formula.terms import expand
from rparity.keywords import checks_keywords
from rparity.models.fits import Fit
from rparity.models.glm.fit_statistics import GLMStatistics
from rparity.models.glm.model import GLMModel
from rparity.models.glm.predicting import GLMPredictor
from rparity.models.glm.response import code_response
from rparity.models.glm.summary import GLMSummary, LMSummary
from rparity.models.updating import FitCall
from rparity.typing import Contrasts

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from statsmodels.genmod.generalized_linear_model import GLMResultsWrapper

    from rparity.inference.influence import Influence

ResidualType = Literal["deviance", "pearson", "working", "response"]


@dataclass(frozen=True, eq=False, repr=False)
class GLMFit(Printable, GLMPredictor, Fit):
    """What `glm` returns. Arrays have one value for each row in `rows`."""

    _call: FitCall

    @property
    def formula(self) -> str:
        """R's `formula(fit)`, in which a dot is written out."""
        return self._frame.terms.expanded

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

    @checks_keywords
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

    @checks_keywords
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

    def update(self, formula: str | None = None, **arguments: Any) -> Self:
        """Fit again with a changed formula or changed arguments, as R's `update` does.

        A dot stands for what was there, as in `". ~ . + x"`. The data are as they were at the first
        call, so pass `data=` to use a column that was added or changed since.
        """
        if "contrasts" in arguments or not isinstance(self._call.arguments["contrasts"], Mapping):
            return super().update(formula, **arguments)
        text = update_formula(self._frame.terms, ". ~ ." if formula is None else formula)
        fit = super().update(formula, **arguments, contrasts=self._contrasts_in(text))
        # As in R, a factor that comes back later has its contrasts again.
        kept = {**fit._call.arguments, "contrasts": self._call.arguments["contrasts"]}
        return replace(fit, _call=replace(fit._call, arguments=kept))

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

    @property
    def _influence(self) -> Influence:
        from rparity.inference.influence import Influence

        return Influence(self)

    def _frame_of(self, formula: str, **changes: Any) -> ModelFrame:
        """Another formula on the data, weights, subset, offset and contrasts of this fit's call."""
        given = {
            name: self._call.arguments[name] for name in ("data", "weights", "subset", "offset")
        }
        given["contrasts"] = self._contrasts_in(formula)
        return model_frame(formula, **given | changes)

    def _contrasts_in(self, formula: str) -> Contrasts | None:
        """The call's `contrasts`, less those of factors that an updated formula has lost."""
        if not isinstance(given := self._call.arguments["contrasts"], Mapping):
            return given
        # A key needs no backticks, and may space its R text in any way.
        bare = str.maketrans("'", '"', " `")
        present = {variable.translate(bare) for variable in expand(formula, ()).predictors}
        return {name: given[name] for name in given if str(name).translate(bare) in present}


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


def require_glm(function: str, fit: object) -> None:
    if not isinstance(fit, GLMFit):
        hint = " Pass its best_fit." if hasattr(fit, "best_fit") else ""
        raise InputTypeError(
            f"{function} needs a fit from lm, glm or glm_nb; got {type(fit).__name__}.{hint}"
        )
