"""Estimates of in-sample error from the training error and its optimism, with no rows held out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray, chunks
from rparity.display import Printable, aligned, number
from rparity.errors import InputError, InputTypeError, real_number, whole_number
from rparity.models.contract import Model, Wanted
from rparity.models.glm.arguments import as_family
from rparity.models.glm.results import GLMFit
from rparity.models.loess import LoessFit
from rparity.progress import progress
from rparity.rng import RNG, stream
from rparity.validation.losses import Loss, as_loss
from rparity.validation.plans import Seed
from rparity.validation.scoring import row_losses
from rparity.validation.subjects import as_model, require_same_data

#: How many other draws each fit is scored on, for a loss whose covariance has no closed form.
_PAIRINGS = 16


@dataclass(frozen=True, eq=False, repr=False)
class Criteria(Printable):
    """What `criteria` returns, for N rows and d parameters."""

    #: The deviance over N: for an unweighted gaussian fit, the mean squared error.
    training_error: float
    #: The rank of a GLM; the trace of the hat matrix of a loess.
    d: float
    sigma2: float
    #: 2 (d / N) sigma2.
    optimism: float
    #: The training error plus the optimism.
    cp: float
    #: R's AIC and BIC; NaN without a likelihood.
    aic: float
    #: R's AIC over N, the form in the lectures.
    aic_per_row: float
    bic: float
    #: The training error over (1 - d / N)^2.
    gcv: float

    def __str__(self) -> str:
        return aligned([name, number(value)] for name, value in vars(self).items())


def criteria(fit: Any, *, sigma2: float | None = None) -> Any:
    """Training error, optimism, Cp, AIC, BIC and GCV of a GLM or a loess.

    Parameters
    ----------
    fit
        A fit, which gives a `Criteria`; or a dict of fits by name, which gives a frame with a row
        for each.
    sigma2
        The noise variance (the dispersion) in the optimism and Cp. By default the fit's own
        estimate; fits in a dict share that of the largest.

    Examples
    --------
    >>> import rparity as rp
    >>> round(rp.criteria(rp.lm("mpg ~ horsepower", rp.datasets.load("Auto"))).aic, 3)
    2363.324
    """
    if not isinstance(fit, Mapping):
        return _criteria(fit, sigma2)
    if not fit:
        raise InputError("There are no fits; give at least one.")
    own = [_criteria(each, sigma2) for each in fit.values()]
    require_same_data(list(fit), [each._model for each in fit.values()])
    families = (each._model.family or as_family("gaussian") for each in fit.values())
    if len({family.deviance_key for family in families}) > 1:
        raise InputError(
            "These fits measure deviance on different scales, so one table would mislead. Call "
            "criteria on each, or use compare with one loss."
        )
    shared = max(own, key=lambda each: each.d).sigma2
    return pd.DataFrame([vars(_criteria(each, shared)) for each in fit.values()], index=list(fit))


def _criteria(fit: Any, sigma2: float | None) -> Criteria:
    d: float
    if isinstance(fit, GLMFit):
        n, d, total, aic, bic = fit.df_residual + fit.rank, fit.rank, fit.deviance, fit.aic, fit.bic
    elif isinstance(fit, LoessFit):
        weights = np.ones(fit.n) if fit.weights is None else fit.weights
        n, d, total = (
            int(np.count_nonzero(weights)),
            fit.trace_hat,
            float(weights @ fit.residuals**2),
        )
        aic = bic = np.nan
        if not d:
            raise InputError(
                'criteria needs the statistics of a loess; do not pass statistics="none".'
            )
    else:
        raise InputTypeError(
            f"criteria needs a fit from rp.glm, rp.lm or rp.loess; got {type(fit).__name__}. "
            "For any other model, use covariance_optimism or assess."
        )
    sigma2, error = _noise_variance(fit, sigma2), total / n
    optimism = 2 * d / n * sigma2
    gcv = error / (1 - d / n) ** 2 if d < n else np.inf
    return Criteria(error, d, sigma2, optimism, error + optimism, aic, aic / n, bic, gcv)


def _noise_variance(fit: Any, sigma2: float | None) -> float:
    if sigma2 is None:
        # statsmodels calls the dispersion `scale`.
        dispersion = fit.dispersion if isinstance(fit, GLMFit) else getattr(fit, "scale", None)
        sigma2 = fit.s**2 if isinstance(fit, LoessFit) else dispersion
        if sigma2 is None or not np.isfinite(sigma2):
            raise InputError("This fit has no estimate of the noise variance. Pass sigma2=.")
    if real_number("sigma2", sigma2) < 0:
        raise InputError(f"sigma2 must be 0 or more; got {sigma2}.")
    return float(sigma2)


@dataclass(frozen=True, eq=False, repr=False)
class Optimism(Printable):
    """What `covariance_optimism` returns."""

    loss: str
    training_error: float
    optimism: float
    #: The in-sample error: their sum.
    error: float

    def __str__(self) -> str:
        loss, *values = vars(self).values()
        return aligned([list(vars(self)), [loss, *map(number, values)]])


def covariance_optimism(
    fit: Any,
    *,
    loss: Any = "squared",
    draws: int = 200,
    sigma2: float | None = None,
    seed: Seed = None,
) -> Optimism:
    """The optimism of the training error, by refitting to responses simulated from the fit.

    Under squared error it is (2 / N) sum Cov(yhat_i, y_i). Under any loss it is how much worse a
    fit does on a new response at the same rows than on the one it was fitted to.

    Parameters
    ----------
    fit
        From `glm`, `lm`, `loess` or `learner`.
    loss, seed
        As for `assess`.
    draws
        The number of simulated responses.
    sigma2
        The noise variance (the dispersion) to simulate with; by default the fit's own estimate.
        A learner of a numeric response has none, and needs this.

    Examples
    --------
    >>> import rparity as rp
    >>> fit = rp.lm("mpg ~ horsepower", rp.datasets.load("Auto"))
    >>> round(rp.covariance_optimism(fit, draws=2000, seed=1).optimism, 1)
    0.2
    """
    model, draws, rng = as_model(fit), whole_number("draws", draws, 2), stream(seed)
    measure = as_loss(loss).suited_to(model)
    training = float(row_losses(measure, model.y, model.fitted, "all rows").mean())
    distribution = _distribution(model)
    scale = (
        1.0 if distribution in ("classes", "binomial", "poisson") else _noise_variance(fit, sigma2)
    )
    if model.family is not None and not model.family.has_likelihood:
        raise InputError(f"The {model.family.name} family has no distribution to simulate from.")

    at_once = model.splits_per_block(Wanted.EVERYWHERE, one_row_each=False)

    def refits() -> Iterator[tuple[FloatArray, FloatArray]]:
        with progress(draws, "fit") as advance:
            for part in chunks(draws, min(at_once, max(8, (1 << 15) // model.n))):
                responses = _simulate(model, distribution, scale, part.stop - part.start, rng)
                yield responses, model.fit_responses(responses)
                advance(len(responses))

    is_linear_in_y = measure.is_bregman or distribution == "classes"
    if is_linear_in_y and model.fitted.ndim == 1:
        optimism = _from_covariance(measure, model, refits())
    else:
        optimism = _from_pairings(measure, refits())
    return Optimism(measure.name, training, optimism, training + optimism)


def _from_covariance(
    loss: Loss, model: Model, refits: Iterator[tuple[FloatArray, FloatArray]]
) -> float:
    """The mean covariance of y with the loss's slope in y, negated (Efron 2004)."""
    low, high = (0.0, 1.0) if model.classes else (model.y.min(), model.y.max())
    if low == high:
        low = low / 2 if low else 1.0

    def slope(yhat: FloatArray) -> FloatArray:
        ends = (np.full(yhat.size, end) for end in (low, high))
        at_low, at_high = (row_losses(loss, y, yhat.ravel(), "a simulated response") for y in ends)
        return (at_low - at_high).reshape(yhat.shape) / (high - low)

    # Centred on the fit, so that the running sums lose no digits.
    centre, sums, count = slope(model.fitted), np.zeros((3, model.n)), 0
    for y, yhat in refits:
        noise, response = y - model.fitted, slope(yhat) - centre
        sums += noise.sum(axis=0), response.sum(axis=0), np.einsum("ij,ij->j", noise, response)
        count += len(y)
    return float(np.mean(sums[2] - sums[0] * sums[1] / count) / (count - 1))


def _from_pairings(loss: Loss, refits: Iterator[tuple[FloatArray, FloatArray]]) -> float:
    """Score pairs of fits on each other's responses, and on their own."""

    def error(y: FloatArray, yhat: FloatArray) -> float:
        return float(row_losses(loss, y, yhat, "a simulated response").mean())

    recent: list[tuple[FloatArray, FloatArray, float]] = []
    gaps = []
    for y, yhat in (pair for block in refits for pair in zip(*block, strict=True)):
        own = error(y, yhat)
        gaps += [
            error(y, other) + error(other_y, yhat) - own - its for other_y, other, its in recent
        ]
        recent = [*recent, (y, yhat, own)][-_PAIRINGS // 2 :]
    return float(np.mean(gaps)) / 2


def _distribution(model: Model) -> str:
    family = None if model.family is None else model.family.distribution
    single_trials = family is None or (family == "binomial" and model.weights is None)
    return "classes" if model.classes is not None and single_trials else family or "gaussian"


def _simulate(model: Model, distribution: str, scale: float, draws: int, rng: RNG) -> FloatArray:
    """Responses (draws x rows) from the fit. Gaussian and binomial ones are R's `simulate`'s."""
    shape = (draws, model.n)
    if model.fitted.ndim == 2:
        uniforms = rng.runif(draws * model.n).reshape(*shape, 1)
        return (uniforms > model.fitted.cumsum(axis=1)[:, :-1]).sum(axis=2).astype(float)
    # A row of weight 0 does not move the fit; any response will do for it.
    weights = (
        np.ones(model.n) if model.weights is None else np.where(model.weights, model.weights, 1.0)
    )
    mean = model.fitted
    if distribution == "gaussian":
        return rng.rnorm(draws * model.n, mean, np.sqrt(scale / weights)).reshape(shape)
    if distribution in ("classes", "binomial"):
        trials = weights if distribution == "binomial" else np.ones(model.n)
        if (trials != trials.round()).any():
            raise InputError("To simulate a binomial response, the weights must be whole numbers.")
        return rng.rbinom(draws * model.n, trials, mean.clip(0, 1)).reshape(shape) / trials
    generator = np.random.default_rng(int(rng.runif(1)[0] * 2**32))
    match distribution:
        case "poisson":
            return generator.poisson(mean, shape).astype(float)
        case "Gamma":
            return generator.gamma(weights / scale, mean * scale / weights, shape)
        case "inverse.gaussian":
            return generator.wald(mean, weights / scale, shape)
        case "negative.binomial" if model.family is not None:
            theta = 1 / model.family.statsmodels.alpha
            return generator.negative_binomial(theta, theta / (theta + mean), shape).astype(float)
    raise InputError(f"covariance_optimism cannot simulate from {model.family}. Use rp.bootstrap.")
