"""The negative binomial's theta, estimated in turn with the coefficients, for many fits at once.

The scheme is that of Venables and Ripley (2002), section 7.4. As with any GLM, R stops short of the
optimum, so the first guess, the order of the turns and the stopping rules give `glm.nb`'s digits.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from rparity.arrays import BoolArray, FloatArray, IntArray
from rparity.models.glm.family import Family
from rparity.models.glm.irls_batch import FitBatch
from rparity.models.glm.many_fits import ManyFits
from rparity.models.glm.solver import GLMSolver
from rparity.models.glm.specification import GLMSpecification, RefittableDesign

#: Newton's method for theta stops at a step below this: the fourth root of the machine epsilon.
_THETA_STEP = 2.0**-13
#: A moment estimate above this means residuals of under 1e-8 of the means: rounding noise.
_EXACT_FIT = 1e16
#: The range of a search for theta. Above it, the sign of the score is lost in rounding.
_SEARCHED = 1e-10, 1e5
_EXHAUSTED = (
    "iteration limit reached for theta. If it is huge, the counts vary no more than a poisson "
    "model allows, and the fit is that model's"
)


class ThetaFits(ManyFits):
    """Fits that each have their own theta. Each array has a row for each fit."""

    def __init__(self, batch: FitBatch, p: int) -> None:
        super().__init__(batch, p)
        self.theta, self.se_theta, self.log_lik = np.full((3, len(batch)), np.nan)
        #: The theta and the coefficients that the last turn's fit started from.
        self.last_theta, self.last_start = np.ones(len(batch)), np.zeros((len(batch), p))
        #: Whether theta used all its steps, the turns ran out, or theta has no estimate.
        self.exhausted, self.unsettled, self.inestimable = np.zeros((3, len(batch)), dtype=bool)

    def take_turn(self, fits: IntArray, turn: ManyFits) -> None:
        """Record a turn of the fits at these positions, in place of any earlier one."""
        for positions, run in turn._runs:
            self.record(fits[positions], run, turn.coefficients[positions])

    @property
    def failure(self) -> str:
        if not self.inestimable[self.failed.argmax()]:
            return super().failure
        return (
            "theta has no positive estimate, as when all counts are 0 or the model fits them "
            'exactly. R stops here too. Use glm with family="poisson", or with a known theta.'
        )

    @cached_property
    def _flags(self) -> dict[str, BoolArray]:
        about_theta = {_EXHAUSTED: self.exhausted, "alternation limit reached": self.unsettled}
        return super()._flags | about_theta


@dataclass(frozen=True, eq=False)
class ThetaSolver(GLMSolver):
    """A solver whose every fit estimates theta, from `init_theta` or else from a poisson fit."""

    init_theta: float | None = None

    def by_gram_steps(self, batch: FitBatch, *, for_predictions: bool = False) -> ThetaFits:
        """The shortcut. A fit is marked as failed unless it can vouch for every turn."""
        fit = partial(super().by_gram_steps, for_predictions=for_predictions)
        return self._alternate(batch, fit)

    def by_qr(self, batch: FitBatch, found: ManyFits | None = None) -> ThetaFits:
        """Plain fits of the whole batch, unless `found` has them all."""
        if isinstance(found, ThetaFits) and not found.failed.any():
            return found
        return self._alternate(batch, super().by_qr)

    @np.errstate(all="ignore")
    def _alternate(self, batch: FitBatch, fit: Callable[[FitBatch], ManyFits]) -> ThetaFits:
        found, fits = ThetaFits(batch, self.x.shape[1]), np.arange(len(batch))
        likelihood, control = _ThetaLikelihood(batch), self.control
        turn = fit(self._first_batch(batch))
        # The change in log-likelihood is measured against its standard deviation.
        spread = np.sqrt(2 * np.maximum(1, likelihood.rows_used - turn.rank))
        means = likelihood.means_of(turn, fits)
        likelihood.maximise(found, fits, means, control.maxit - 1)
        found.log_lik[:] = likelihood.at(fits, found.theta, means)
        start, found.inestimable[:] = turn.coefficients, np.isnan(found.theta) & ~turn.failed
        for number in range(control.maxit):
            found.last_theta[fits], found.last_start[fits] = found.theta[fits], np.nan_to_num(start)
            starts = {"theta": found.last_theta[fits], "start": found.last_start[fits]}
            turn = fit(replace(batch[fits], eta_start=None, **starts))  # type: ignore[arg-type]
            # Theta lags a turn: it is estimated from the means that this fit started from.
            if number:
                likelihood.maximise(found, fits, means, control.maxit - 1)
                found.inestimable[fits] = np.isnan(found.theta[fits])
            means, before = likelihood.means_of(turn, fits), found.log_lik[fits]
            found.log_lik[fits] = after = likelihood.at(fits, found.theta[fits], means)
            moved = np.abs(found.theta - found.last_theta)[fits]
            going = np.abs(after - before) / spread[fits] + moved > control.epsilon
            if not going.all() or number == control.maxit - 1:
                found.take_turn(fits, turn)
            fits, means, start = fits[going], means[going], turn.coefficients[going]
            if not len(fits):
                break
        found.unsettled[fits] = True
        found.failed |= found.inestimable
        return found

    def _first_batch(self, batch: FitBatch) -> FitBatch:
        if self.init_theta is not None:
            return replace(batch, theta=np.full(len(batch), self.init_theta))
        data = batch.observations
        poisson = Family("poisson", "poisson", data.family.link)
        data = replace(data, family=poisson, first_guess=poisson.first_guess(data.y, 1.0))
        return replace(batch, observations=data, theta=None)


@dataclass(frozen=True, eq=False)
class ThetaSpecification(GLMSpecification):
    """A negative binomial GLM whose theta is estimated. That of `family` only scores it."""

    init_theta: float | None = None

    def solver(self, design: RefittableDesign) -> ThetaSolver:
        return ThetaSolver(**vars(super().solver(design)), init_theta=self.init_theta)


class _ThetaLikelihood:
    """The log-likelihood of a batch of fits as a function of theta, given their means.

    Its gamma functions depend only on the count, so they are taken once for each distinct one.
    """

    def __init__(self, batch: FitBatch) -> None:
        data, counts = batch.observations, batch.counts
        self.weights = counts if data.weights is None else counts * data.weights
        self.y = np.broadcast_to(data.y, counts.shape)
        self.rows_used = counts.sum(1, where=self.weights > 0)
        self.values, codes = np.unique(data.y, return_inverse=True)
        cells = codes.reshape(data.y.shape) + len(self.values) * np.arange(len(batch))[:, None]
        tallies = np.bincount(cells.ravel(), self.weights.ravel(), len(batch) * len(self.values))
        #: Fits x values: the weight of the rows that have each count.
        self.tallies = tallies.reshape(len(batch), -1).astype(float)

    def means_of(self, turn: ManyFits, fits: IntArray) -> FloatArray:
        """A row that does not train may have a mean out of range, which must not spread NaN."""
        means = np.where(self.weights[fits] > 0, turn.means, 1.0)
        means[turn.failed] = np.nan
        return means

    def at(self, fits: IntArray, theta: FloatArray, means: FloatArray) -> FloatArray:
        from scipy.special import betaln

        theta = theta[:, None]
        by_count = betaln(theta, self.values + 1) + np.log(theta + self.values)
        by_row = theta * np.log1p(means / theta) + self.y[fits] * np.log1p(theta / means)
        return -np.vecdot(self.tallies[fits], by_count) - np.vecdot(self.weights[fits], by_row)

    def maximise(self, found: ThetaFits, fits: IntArray, means: FloatArray, steps: int) -> None:
        """Newton's steps from the moment estimate. Theta becomes NaN where it has no estimate."""
        going = terms = _ThetaTerms(
            self.values, self.tallies[fits], self.weights[fits], means, means - self.y[fits]
        )
        theta = terms.tallies.sum(axis=1) / np.vecdot(terms.weights, (terms.excess / means) ** 2)
        theta[(theta > _EXACT_FIT) | (terms.tallies @ self.values == 0)] = np.nan
        information, at = np.full(len(fits), np.nan), np.arange(len(fits))
        exhausted = np.ones(len(fits), dtype=bool)
        for taken in range(1, steps + 1):
            score, information[at] = going.slopes(start := np.abs(theta[at]))
            theta[at], exhausted[at] = start + score / information[at], taken == steps
            if not (moving := np.abs(theta[at] - start) > _THETA_STEP).all():
                if not len(at := at[moving]):
                    break
                going = going[moving]
        # A step that overshoots to where the likelihood is convex sends R's theta off to infinity,
        # away from the maximum, although the counts are overdispersed.
        if len(astray := np.flatnonzero((information < 0) | (theta <= 0))):
            root = terms[astray].root_of_score()
            astray, root = astray[root > 0], root[root > 0]
            theta[astray], information[astray] = root, terms[astray].slopes(root)[1]
            exhausted[astray] = False
        found.theta[fits] = np.where((theta > 0) & (theta < np.inf), theta, np.nan)
        found.se_theta[fits], found.exhausted[fits] = information**-0.5, exhausted


@dataclass(frozen=True, eq=False)
class _ThetaTerms:
    """What the derivatives by theta need. Each array but `values` has a row for each fit."""

    values: FloatArray
    tallies: FloatArray
    weights: FloatArray
    means: FloatArray
    #: The means less the counts.
    excess: FloatArray

    def __getitem__(self, fits: IntArray | BoolArray) -> _ThetaTerms:
        of_fits = self.tallies, self.weights, self.means, self.excess
        return _ThetaTerms(self.values, *(each[fits] for each in of_fits))

    def slopes(self, theta: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The score and the observed information (Lawless 1987, section 2)."""
        from scipy.special import digamma, zeta

        theta = theta[:, None]
        inverse, relative = 1 / (self.means + theta), self.means / theta
        ratio, shifted = self.excess * inverse, theta + self.values
        score = np.vecdot(self.tallies, digamma(shifted) - digamma(theta))
        score += np.vecdot(self.weights, ratio - np.log1p(relative))
        # The trigamma function is Hurwitz's zeta at 2.
        information = np.vecdot(self.tallies, zeta(2, theta) - zeta(2, shifted))
        information += np.vecdot(self.weights, (ratio - relative) * inverse)
        return score, information

    def root_of_score(self) -> FloatArray:
        """By a search that cannot diverge; NaN if the score keeps its sign over `_SEARCHED`."""
        from scipy.optimize.elementwise import find_root

        def score(log_theta: FloatArray, fits: FloatArray) -> FloatArray:
            return self[fits.astype(np.intp)].slopes(np.exp(log_theta))[0]

        found = find_root(score, np.log(_SEARCHED), args=(np.arange(len(self.means)),))
        return np.where(found.success, np.exp(found.x), np.nan)


def theta_in_call(theta: float) -> float:
    """R's call keeps ten digits of theta, from which `update`, `step` and `cv.glm` start."""
    return float(f"{theta:.10g}")
