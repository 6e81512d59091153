"""A fitted statsmodels model as one of ours, to be validated."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray, IntArray
from rparity.data.splits import Splits
from rparity.errors import FitError, InputError, InputTypeError
from rparity.models.contract import SplitPredictions, Wanted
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
    design = StatsmodelsDesign.of(model, matrix, offset)
    specification = GLMSpecification(family, response, GLMControl())
    if estimates_theta:
        refits = negative_binomial_model(design, specification)
    else:
        refits = _StatsmodelsModel(design, specification, np.array(results.params))
    refits.index_labels = _labels(model, design)
    return refits


class _StatsmodelsModel(GLMModel):
    """Where R's first guess leads out of bounds, statsmodels' estimate serves as R's `start`."""

    def __init__(
        self, design: StatsmodelsDesign, specification: GLMSpecification, estimate: FloatArray
    ) -> None:
        super().__init__(design, specification)
        self._started = GLMModel(design, replace(specification, start=estimate))
        try:
            self.solver.solution  # noqa: B018
        except FitError:
            self.specification, self.solver = self._started.specification, self._started.solver

    def predict_splits(self, splits: Splits, wanted: Wanted) -> SplitPredictions:
        try:
            return super().predict_splits(splits, wanted)
        except FitError:
            return self._started.predict_splits(splits, wanted)


def _labels(model: Any, design: StatsmodelsDesign) -> IntArray | None:
    """The index labels of the rows used, if they look like positions in a larger frame.

    They are all that statsmodels keeps of a `subset=`.
    """
    frame = getattr(model.data, "frame", None)
    if not isinstance(frame, pd.DataFrame) or frame.index.dtype.kind not in "iu":
        return None
    index = frame.index
    # A whole frame's labels count from 0, or from 1 if it came from R; a named index is data.
    whole = index.min() <= 1 and index.max() - index.min() < len(index)
    if whole or index.min() < 0 or index.name is not None or not index.is_unique:
        return None
    return index.to_numpy(dtype=np.intp)[design.rows]
