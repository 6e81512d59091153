"""To and from statsmodels' fitted results."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rparity.errors import InputError, InputTypeError
from rparity.models.glm.arguments import as_family
from rparity.models.glm.irls import GLMControl
from rparity.models.glm.model import GLMModel, GLMSpecification
from rparity.models.glm.response import code_response
from rparity.models.glm.statsmodels_design import StatsmodelsDesign

if TYPE_CHECKING:
    from rparity.models.glm.results import GLMFit


def to_statsmodels(fit: GLMFit) -> Any:
    """A `GLMResults` at the fit's coefficients."""
    from statsmodels.genmod.generalized_linear_model import GLM, GLMResults, GLMResultsWrapper

    # statsmodels would count rows of weight 0 in the degrees of freedom.
    used, kept, offset = fit.prior_weights > 0, fit._kept, fit._frame.offset
    exog = fit.model_matrix.set_axis(fit.rows).iloc[used, kept]
    y, weights, trials = fit.y[used], fit.prior_weights[used], fit._specification.response.trials
    endog: Any = pd.Series(y, exog.index, name=fit._frame.response_name)
    if fit.family.name == "binomial" and fit._specification.response.classes is None:
        # Its likelihood needs the counts behind each proportion.
        trials = weights if trials is None else trials[used]
        counts = {"successes": y * trials, "failures": (1 - y) * trials}
        endog, weights = pd.DataFrame(counts, exog.index), weights / trials
    model = GLM(
        endog,
        exog,
        family=as_family(fit.family.statsmodels).statsmodels,
        offset=None if offset is None else offset[used],
        var_weights=weights,
    )
    # Its columns no longer say which of them each training set would learn again.
    model._rparity_fit = fit
    model.df_model, model.df_resid = fit.rank - 1, fit.df_residual
    model.scaletype = None if fit.family.has_unit_dispersion else "X2"
    model.mu, model.scale = np.array(fit.fitted[used]), fit.dispersion
    root = fit._whiten(np.eye(len(fit.coefficients)))[kept]
    results = GLMResults(
        model,
        fit.coefficients.to_numpy()[kept],
        root @ root.T,
        fit.dispersion,
        use_t=not fit.family.has_unit_dispersion,
    )
    results.method, results.converged = "IRLS", fit.converged
    results.fit_history = {"iteration": fit.iterations}
    return GLMResultsWrapper(results)


def from_statsmodels(results: Any) -> GLMModel:
    """The model behind a fitted statsmodels GLM, OLS or WLS, to be refitted by R's steps."""
    from statsmodels.discrete.discrete_model import Logit, Poisson, Probit
    from statsmodels.genmod.generalized_linear_model import GLM
    from statsmodels.regression.linear_model import OLS, WLS

    families = {OLS: "gaussian", WLS: "gaussian", Poisson: "poisson"}
    families |= {Logit: "binomial", Probit: "binomial(probit)"}
    model: Any = getattr(results, "model", None)
    # Each of these marks one kind of penalised or constrained fit.
    restricted = any(hasattr(results, name) for name in ("constraints", "regularized", "trimmed"))
    if type(model) not in (GLM, *families) or restricted or not hasattr(results, "bse"):
        raise InputTypeError(
            "Only what a statsmodels GLM, OLS, WLS, Logit, Probit or Poisson returns from .fit() "
            f"can be refitted; got {type(results).__name__}. Wrap any other model in rp.learner."
        )
    if hasattr(model, "_rparity_fit"):
        return model._rparity_fit._model
    if model.exog is None:
        raise InputError("This statsmodels fit has had its data removed, so it cannot be refitted.")
    matrix = np.array(model.exog, dtype=float, order="F")
    if type(model) is GLM:
        family = as_family(model.family)
        weights = model.var_weights * model.freq_weights * model.n_trials
    else:
        family = as_family(families[type(model)])
        weights = np.ones(len(matrix)) * getattr(model, "weights", 1.0)
    # statsmodels stores the logarithm of the exposure.
    parts = (getattr(model, name, None) for name in ("offset", "exposure"))
    offsets = [np.asarray(part, dtype=float) for part in parts if part is not None]
    offset = sum(offsets, np.zeros(len(matrix))) if offsets else None
    y = np.array(model.endog, dtype=float)
    if not (np.isfinite(matrix).all() and np.isfinite(y).all()):
        raise InputError(
            'The statsmodels fit has missing or infinite values. Fit with missing="drop".'
        )
    prior = None if (weights == 1).all() else np.array(weights, dtype=float)
    response = code_response(y, str(model.endog_names), prior, family)
    dropped = np.asarray(getattr(model.data, "missing_row_idx", ()), dtype=np.intp)
    rows = np.delete(np.arange(len(matrix) + len(dropped)), dropped)
    names, data = [str(name) for name in model.exog_names], getattr(model.data, "frame", None)
    design = StatsmodelsDesign.of(matrix, names, offset, data, rows, len(dropped))
    return GLMModel(design, GLMSpecification(family, response, GLMControl()))
