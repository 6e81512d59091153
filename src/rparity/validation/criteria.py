"""Estimates of in-sample error from the training error and its optimism, with no rows held out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rparity.display import Printable, aligned, number
from rparity.errors import InputError, InputTypeError, real_number
from rparity.keywords import checks_keywords
from rparity.models.contract import Likelihood
from rparity.models.fits import Assessable
from rparity.models.glm.arguments import as_family
from rparity.validation.fit_arguments import FitLike, as_model, as_models


@dataclass(frozen=True, eq=False, repr=False)
class Criteria(Printable):
    """What `criteria` returns, for N rows and d parameters."""

    #: The deviance over N: for an unweighted gaussian fit, the mean squared error.
    training_error: float
    #: The rank of a GLM; the trace of the hat matrix of a loess.
    d: float
    #: The noise variance.
    sigma2: float
    #: 2 (d / N) sigma2.
    optimism: float
    #: The training error plus the optimism.
    cp: float
    #: R's AIC; NaN without a likelihood.
    aic: float
    #: R's AIC over N, the form in the lectures.
    aic_per_row: float
    #: R's BIC; NaN without a likelihood.
    bic: float
    #: The training error over (1 - d / N)^2.
    gcv: float

    def __str__(self) -> str:
        return aligned([name, number(value)] for name, value in vars(self).items())


@checks_keywords
def criteria(
    fit: FitLike | Mapping[Any, FitLike], *, sigma2: float | None = None
) -> Criteria | pd.DataFrame:
    """Training error, optimism, Cp, AIC, BIC and GCV of any fit with a likelihood, or a smoother.

    Parameters
    ----------
    fit
        A fit, which gives a `Criteria`; or a dict of fits by name, which gives a frame with a row
        for each.
    sigma2
        The noise variance (the dispersion) in the optimism and Cp. By default the fit's own
        estimate; fits in a dict share that of the largest.

    Returns
    -------
    Criteria or DataFrame

    See Also
    --------
    covariance_optimism : The optimism of any model under any loss.

    References
    ----------
    Hastie, Tibshirani and Friedman (2009). The Elements of Statistical Learning, sections 7.4-7.7.

    Examples
    --------
    >>> import rparity as rp
    >>> round(rp.criteria(rp.lm("mpg ~ horsepower", rp.datasets.load("Auto"))).aic, 3)
    2363.324
    """
    if not isinstance(fit, Mapping):
        return _criteria(fit, sigma2)
    models = as_models(list(fit.values()), list(fit))
    own = [_criteria(each, sigma2) for each in fit.values()]
    if len({(model.family or as_family("gaussian")).deviance_key for model in models}) > 1:
        raise InputError(
            "These fits measure deviance on different scales, so one table would mislead. Call "
            "criteria on each, or use compare with one loss."
        )
    shared = max(own, key=lambda each: each.d).sigma2
    return pd.DataFrame([vars(_criteria(each, shared)) for each in fit.values()], index=list(fit))


def _criteria(fit: FitLike, sigma2: float | None) -> Criteria:
    if (likelihood := likelihood_of(fit)) is None:
        raise InputTypeError(
            f"criteria needs a fit with a likelihood, and a {type(fit).__name__} has none. "
            "Use covariance_optimism or assess."
        )
    n, d, aic = likelihood.n, likelihood.df, likelihood.aic
    sigma2, error = noise_variance(fit, sigma2), likelihood.deviance / n
    optimism = 2 * d / n * sigma2
    gcv = error / (1 - d / n) ** 2 if d < n else np.inf
    return Criteria(error, d, sigma2, optimism, error + optimism, aic, aic / n, likelihood.bic, gcv)


def likelihood_of(fit: FitLike) -> Likelihood | None:
    return fit._likelihood if isinstance(fit, Assessable) else as_model(fit).likelihood


def noise_variance(fit: FitLike, sigma2: float | None) -> float:
    """The argument `sigma2`, or by default the fit's own estimate."""
    if sigma2 is None:
        likelihood = likelihood_of(fit)
        sigma2 = np.nan if likelihood is None else likelihood.dispersion
        if not np.isfinite(sigma2):
            raise InputError("This fit has no estimate of the noise variance. Pass sigma2=.")
    if real_number("sigma2", sigma2) < 0:
        raise InputError(f"sigma2 must be 0 or more; got {sigma2}.")
    return float(sigma2)
