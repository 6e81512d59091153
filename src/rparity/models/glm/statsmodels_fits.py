"""A fitted statsmodels model as one of ours, to be validated."""

from __future__ import annotations

from typing import Any

import numpy as np

from rparity.errors import InputError, InputTypeError
from rparity.models.glm.arguments import as_family
from rparity.models.glm.irls import GLMControl
from rparity.models.glm.model import GLMModel
from rparity.models.glm.negative_binomial import estimated_theta_family, negative_binomial_model
from rparity.models.glm.response import code_response
from rparity.models.glm.specification import GLMSpecification
from rparity.models.glm.statsmodels_design import StatsmodelsDesign


def from_statsmodels(results: Any) -> GLMModel:
    """The model behind a fitted statsmodels GLM, OLS or WLS, to be refitted by R's steps."""
    from statsmodels.discrete.discrete_model import Logit, NegativeBinomial, Poisson, Probit
    from statsmodels.genmod.generalized_linear_model import GLM
    from statsmodels.regression.linear_model import OLS, WLS

    families = {OLS: "gaussian", WLS: "gaussian", Poisson: "poisson"}
    families |= {Logit: "binomial", Probit: "binomial(probit)"}
    model: Any = getattr(results, "model", None)
    # Each of these marks one kind of penalised or constrained fit.
    restricted = any(hasattr(results, name) for name in ("constraints", "regularized", "trimmed"))
    estimates_theta = type(model) is NegativeBinomial and model.loglike_method == "nb2"
    if (
        not (estimates_theta or type(model) in (GLM, *families))
        or restricted
        or not hasattr(results, "bse")
    ):
        raise InputTypeError(
            "Only what a statsmodels GLM, OLS, WLS, Logit, Probit, Poisson or NegativeBinomial "
            f"(nb2) returns from .fit() can be refitted; got {type(results).__name__}. Wrap any "
            "other model in rp.learner."
        )
    if hasattr(model, "rparity_model"):
        return model.rparity_model
    if model.exog is None:
        raise InputError("This statsmodels fit has had its data removed, so it cannot be refitted.")
    matrix = np.array(model.exog, dtype=float, order="F")
    if type(model) is GLM:
        family = as_family(model.family)
        weights = model.var_weights * model.freq_weights * model.n_trials
    else:
        family = (
            estimated_theta_family("log") if estimates_theta else as_family(families[type(model)])
        )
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
    # A negative binomial fit lists alpha after its columns.
    design = StatsmodelsDesign.of(
        matrix, names[: matrix.shape[1]], offset, data, rows, len(dropped)
    )
    return (negative_binomial_model if estimates_theta else GLMModel)(
        design, GLMSpecification(family, response, GLMControl())
    )
