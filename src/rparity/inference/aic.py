"""The AIC by which `drop1`, `add1` and `step` compare models. It is not always `fit.aic`."""

from typing import Literal

import numpy as np

from rparity.arrays import FloatArray, IntArray
from rparity.errors import InputError, real_number
from rparity.models.glm.negative_binomial import NegativeBinomialFit
from rparity.models.glm.results import GLMFit, LMFit

#: How a deviance becomes a likelihood: a linear model's has no constant added, a gaussian GLM's
#: has, and that of any other GLM is taken at the current model's dispersion.
AICKind = Literal["lm", "gaussian", "glm"]


def check_k_and_scale(k: float, scale: float) -> None:
    if min(real_number("k", k), real_number("scale", scale)) < 0:
        raise InputError(f"k and scale must be 0 or more; got {k!r} and {scale!r}.")


def aic_kind(fit: GLMFit) -> AICKind:
    if isinstance(fit, LMFit):
        return "lm"
    return "gaussian" if fit.family.name == "gaussian" else "glm"


def extract_aic(fit: GLMFit, k: float = 2, scale: float = 0) -> tuple[int, float]:
    """R's `extractAIC`: the degrees of freedom used, and the AIC with a penalty of k for each."""
    used = fit.n - fit.df_residual
    # Here MASS does not charge for theta, and a row of weight 0 counts as a degree of freedom.
    aic = 2 * (used - fit.log_lik) if isinstance(fit, NegativeBinomialFit) else fit.aic
    return used, extracted_aic(aic_kind(fit), fit.deviance, aic, fit.n, used, k, scale)


def extracted_aic(
    kind: AICKind, deviance: float, aic: float, n: int, used: int, k: float, scale: float
) -> float:
    """The same on plain values. `aic` is a GLM's own, at 2 for each degree of freedom `used`."""
    if kind == "lm":
        return float(misfit(kind, np.array([deviance]), n, scale, 1)[0]) + k * used
    return aic + (k - 2) * used


@np.errstate(all="ignore")
def misfit(
    kind: AICKind, deviances: FloatArray, n: int, scale: float, dispersion: float
) -> FloatArray:
    """Minus twice each log-likelihood, up to a constant. `scale` is a known dispersion, or 0."""
    if kind == "glm":
        return deviances / (scale or dispersion)
    return deviances / scale - n if scale else n * np.log(deviances / n)


@np.errstate(all="ignore")
def candidate_aic(
    kind: AICKind,
    deviances: FloatArray,
    ranks: IntArray,
    n: int,
    k: float,
    scale: float,
    dispersion: float,
    own_aic: float,
) -> FloatArray:
    """The AIC of the current model, which comes first, and of each candidate.

    A GLM's column is shifted to start at `own_aic`, the current model's by `extract_aic`.
    """
    aic = misfit(kind, deviances, n, scale, dispersion) + k * ranks
    return aic if kind == "lm" else aic + (own_aic - aic[0])
