"""The optimism of the training error under any loss, by refitting to simulated responses."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from rparity.arrays import FloatArray, chunks
from rparity.data.splits import Splits
from rparity.display import Printable, aligned, number
from rparity.errors import InputError, whole_number
from rparity.keywords import checks_keywords
from rparity.models.contract import Model, SplitPredictions, Wanted
from rparity.rng import RNG, stream
from rparity.validation.criteria import noise_variance
from rparity.validation.engine import walk
from rparity.validation.fit_arguments import FitLike, as_model
from rparity.validation.losses import Loss, LossLike, as_loss
from rparity.validation.plans.base import MOST_REPEATS, Seed
from rparity.validation.scoring import row_losses

#: How many other draws each fit is scored on, for a loss whose covariance has no closed form.
_PAIRINGS = 16


@dataclass(frozen=True, eq=False, repr=False)
class Optimism(Printable):
    """What `covariance_optimism` returns."""

    #: The name of the loss.
    loss: str
    #: The mean loss of the fit on its own rows, and by how much that is too low.
    training_error: float
    optimism: float
    #: The in-sample error: their sum.
    error: float

    def __str__(self) -> str:
        loss, *values = vars(self).values()
        return aligned([list(vars(self)), [loss, *map(number, values)]])


@checks_keywords
def covariance_optimism(
    fit: FitLike,
    *,
    loss: LossLike = "squared",
    draws: int = 200,
    sigma2: float | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
) -> Optimism:
    """The optimism of the training error, by refitting to responses simulated from the fit.

    Under squared error it is (2 / N) sum Cov(yhat_i, y_i). Under any loss it is how much worse a
    fit does on a new response at the same rows than on the one it was fitted to.

    Parameters
    ----------
    fit
        From `glm`, `lm`, `loess` or `learner`.
    loss, seed, n_jobs
        As for `assess`.
    draws
        The number of simulated responses.
    sigma2
        The noise variance (the dispersion) to simulate with; by default the fit's own estimate.
        A learner of a numeric response has none, and needs this.

    Returns
    -------
    Optimism
        The `training_error`, its `optimism`, and their sum, `error`.

    See Also
    --------
    criteria : The closed form under squared error.

    References
    ----------
    Efron (2004). The estimation of prediction error: covariance penalties and cross-validation.
    Journal of the American Statistical Association 99, 619-632.

    Examples
    --------
    >>> import rparity as rp
    >>> fit = rp.lm("mpg ~ horsepower", rp.datasets.load("Auto"))
    >>> round(rp.covariance_optimism(fit, draws=2000, seed=1).optimism, 1)
    0.2
    """
    model, draws, rng = as_model(fit), whole_number("draws", draws, 2, MOST_REPEATS), stream(seed)
    measure = as_loss(loss).suited_to(model)
    training = float(row_losses(measure, model.y, model.fitted, "all rows").mean())
    if model.gives != "mean":
        raise InputError(
            "This classifier has no probabilities to simulate from. Use assess with rp.bootstrap()."
        )
    distribution = _distribution(model)
    scale = (
        1.0 if distribution in ("classes", "binomial", "poisson") else noise_variance(fit, sigma2)
    )
    if model.family is not None and not model.family.has_likelihood:
        raise InputError(f"The {model.family.name} family has no distribution to simulate from.")

    def simulations() -> Iterator[Splits]:
        # A few at a time, so that their responses and fits stay in the cache.
        at_once = model.splits_per_block(Wanted.EVERYWHERE, one_row_each=False)
        for part in chunks(draws, min(at_once, max(8, (1 << 15) // model.n))):
            labels = np.arange(part.start, part.stop)
            responses = _simulate(model, distribution, scale, len(labels), rng)
            bounds = np.zeros(len(labels) + 1, dtype=np.intp)
            yield Splits(model.n, bounds[:0], bounds, labels, None, "draw", responses)

    with closing(walk([model], simulations(), draws, Wanted.EVERYWHERE, _pair, n_jobs)) as blocks:
        refits = (block.score for block in blocks)
        if (measure.is_bregman or distribution == "classes") and model.fitted.ndim == 1:
            optimism = _from_covariance(measure, model, refits)
        else:
            optimism = _from_pairings(measure, refits)
    return Optimism(measure.name, training, optimism, training + optimism)


def _pair(model: Model, splits: Splits, answer: SplitPredictions) -> tuple[Any, Any]:
    """Simulated responses with the values fitted to them, each draws x rows."""
    return splits.responses, answer.everywhere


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
