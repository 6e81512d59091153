"""`fit.statsmodels`: a fit as statsmodels' results, which know its terms and give R's numbers."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import patsy
from statsmodels.genmod.generalized_linear_model import GLM, GLMResults, GLMResultsWrapper
from statsmodels.stats.outliers_influence import GLMInfluence

from rparity.arrays import FloatArray, IntArray
from rparity.formula import ModelFrame
from rparity.models.fits import Assessable
from rparity.models.glm.arguments import as_family
from rparity.models.glm.fit_statistics import GLMStatistics
from rparity.models.glm.likelihood import log_likelihood
from rparity.models.glm.model import GLMModel


def to_statsmodels(fit: GLMStatistics, frame: ModelFrame, refits: GLMModel) -> GLMResultsWrapper:
    """Results at the fit's coefficients. `refits` answers if they come back to be validated."""
    # statsmodels would count rows of weight 0 in the degrees of freedom.
    used, kept = fit.prior_weights > 0, fit._kept
    exog = pd.DataFrame(frame.matrix, frame.rows, frame.column_names).iloc[used, kept]
    model = GLM(
        pd.Series(fit.y[used], exog.index, name=frame.response_name),
        exog,
        family=as_family(fit.family.statsmodels).statsmodels,
        offset=None if frame.offset is None else frame.offset[used],
        var_weights=fit.prior_weights[used],
    )
    # statsmodels 0.15 renamed the attribute.
    model.data.design_info = model.data.model_spec = _design_info(frame, kept)
    model.formula, model.rparity_model = frame.formula, refits
    model.df_model, model.df_resid = fit.rank - 1, fit.df_residual
    model.scaletype = None if fit.family.has_unit_dispersion else "X2"
    model.mu, model.scale = fit.fitted[used], fit.dispersion
    return _Wrapper(_Results(model, fit, frame))


def _from_fit(statistic: Callable[[GLMStatistics], Any]) -> property:
    """A statistic that statsmodels defines otherwise than R, on the rows that have weight."""

    def value(results: _Results) -> Any:
        found = statistic(results.fit)
        return found[results.fit.prior_weights > 0] if np.ndim(found) else found

    return property(value)


def _null_log_likelihood(fit: GLMStatistics) -> float:
    response, mean = fit._specification.response, fit._null_mean
    return log_likelihood(fit.family, response, mean, fit.null_deviance, fit.dispersion)


class _Results(GLMResults):  # type: ignore[misc]
    mu = _from_fit(lambda fit: fit.fitted)
    null = _from_fit(lambda fit: fit._null_mean)
    deviance = _from_fit(lambda fit: fit.deviance)
    null_deviance = _from_fit(lambda fit: fit.null_deviance)
    llf = _from_fit(lambda fit: fit.log_lik)
    llnull = _from_fit(_null_log_likelihood)
    aic = _from_fit(lambda fit: fit.aic)
    bic = bic_llf = _from_fit(lambda fit: fit.bic)
    resid_deviance = _from_fit(lambda fit: fit.residuals("deviance"))
    resid_pearson = _from_fit(lambda fit: fit.residuals("pearson"))
    resid_working = _from_fit(lambda fit: fit.residuals("working"))

    def __init__(self, model: GLM, fit: GLMStatistics, frame: ModelFrame) -> None:
        self.fit, self.frame = fit, frame
        params = fit._solver.solution.coefficients[fit._kept]
        root = fit._whiten(np.eye(len(frame.column_names)))[fit._kept]
        use_t = not fit.family.has_unit_dispersion
        super().__init__(model, params, root @ root.T, fit.dispersion, use_t=use_t)
        self.method, self.converged = "IRLS", fit.converged
        self.fit_history = {"iteration": fit.iterations}
        if fit.family.is_linear:
            # What `anova_lm` reads from a linear model.
            self.ssr, self.effects = fit.deviance, fit._triangle @ params

    def predict(self, exog: Any = None, transform: bool = True, *args: Any, **kwargs: Any) -> Any:
        return super().predict(self._design_rows(exog, transform, kwargs), False, *args, **kwargs)

    def get_prediction(self, exog: Any = None, *args: Any, **kwargs: Any) -> Any:
        exog = self._design_rows(exog, kwargs.pop("transform", True), kwargs)
        return super().get_prediction(exog, *args, transform=False, **kwargs)

    def get_hat_matrix_diag(self, observed: bool = False) -> FloatArray:
        """R's hat values, unless the observed information is asked for."""
        if observed:
            return super().get_hat_matrix_diag(observed=True)
        return self.fit.hatvalues[self.fit.prior_weights > 0]

    def get_influence(self, observed: bool = False) -> GLMInfluence:
        """Influence by R's working weights, unless the observed information is asked for."""
        if observed:
            return super().get_influence(observed=True)
        roots = np.sqrt(self.fit.working_weights[self.fit.prior_weights > 0])
        return GLMInfluence(
            self,
            endog=roots * self.model.endog,
            exog=roots[:, None] * self.model.exog,
            resid=self.resid_pearson / np.sqrt(self.scale),
            hat_matrix_diag=self.get_hat_matrix_diag(),
        )

    def _design_rows(self, new: Any, transform: bool, keywords: dict[str, Any]) -> Any:
        """New data as rows of the design. Their offset joins `keywords`, unless it is given."""
        names = self.model.exog_names
        if isinstance(new, pd.Series) and new.index.dtype.kind == "O":
            new = pd.DataFrame([new.to_dict()], [new.name])
        if not (transform and (isinstance(new, Mapping) or hasattr(new, "columns"))):
            return new
        offset_known = self.frame.offset is None or "offset" in keywords
        if offset_known and list(getattr(new, "columns", ())) == names:
            return new
        matrix, offset = self.frame.new_matrix(new)
        if offset is not None:
            keywords.setdefault("offset", offset)
        return pd.DataFrame(matrix[:, self.fit._kept], getattr(new, "index", None), names)


class _Wrapper(GLMResultsWrapper, Assessable):  # type: ignore[misc]
    @property
    def _model(self) -> GLMModel:
        return self.model.rparity_model

    def __reduce__(self) -> tuple[Any, ...]:
        # statsmodels would restore the terms by handing our formula to patsy, which runs eval.
        return to_statsmodels, (self.fit, self.frame, self._model)


@dataclass(frozen=True, eq=False)
class _TermColumns:
    """A term's columns, by the protocol of a patsy factor."""

    label: str
    frame: ModelFrame
    columns: IntArray
    origin = None

    def name(self) -> str:
        return self.label

    def eval(self, state: Mapping[str, Any], data: Any) -> FloatArray:
        return self.frame.new_matrix(data)[0][:, self.columns]


class _LabelledTerm(patsy.Term):  # type: ignore[misc]
    """A term's own columns, then those of its margins: patsy tells margins by their factors."""

    def name(self) -> str:
        return self.factors[0].name()


def _design_info(frame: ModelFrame, kept: IntArray) -> patsy.DesignInfo:
    """Our terms as patsy describes a design. A term that is wholly aliased is left out."""
    assign = frame.assign[kept]
    blocks = {
        frozenset(frame.terms.terms[i - 1]): _TermColumns(
            frame.term_labels[i - 1], frame, kept[assign == i]
        )
        for i in np.unique(assign[assign > 0])
    }
    codings = OrderedDict()
    if 0 in assign:
        codings[patsy.INTERCEPT] = [patsy.SubtermInfo([], {}, 1)]
    for variables, own in blocks.items():
        term = _LabelledTerm([own, *(each for key, each in blocks.items() if key < variables)])
        codings[term] = [patsy.SubtermInfo([own], {}, len(own.columns))]
    factors = {b: patsy.FactorInfo(b, "numerical", {}, len(b.columns)) for b in blocks.values()}
    return patsy.DesignInfo([frame.column_names[j] for j in kept], factors, codings)
