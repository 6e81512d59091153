"""A private random stream with R's functions as its methods."""

import os
import sys
import threading
from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rparity.arrays import AnyArray, FloatArray, IntArray, as_floats
from rparity.errors import InputError, one_of, real_number
from rparity.keywords import checks_keywords
from rparity.rng import arguments, indices
from rparity.rng.arguments import Parameter, Population, draw_count, parameter
from rparity.rng.beta import beta
from rparity.rng.binomial import binomials
from rparity.rng.counted_from_one import CountedFromOne, counts_from_one
from rparity.rng.gamma import exponential, gamma, student
from rparity.rng.multivariate import covariance_root, multinomials, whitened
from rparity.rng.normal import standard_normals
from rparity.rng.poisson import (
    LARGE_MEAN,
    negative_binomial,
    noncentral_chi_squared,
    poisson,
    poisson_by_inversion,
)
from rparity.rng.sequential import Sampler, sequential_draws
from rparity.rng.twister import Twister
from rparity.rng.weighted import weighted_indices

SAMPLE_KINDS = ("Rejection", "Rounding")


class RNG:
    """A private copy of R's random stream.

    Its methods draw as the functions of the same names do, and leave the shared stream alone.
    A copy or a pickle goes on from the same position, independently.

    Parameters
    ----------
    seed : int or None
        As for R's `set.seed`. None seeds from the operating system.
    sample_kind : {"Rejection", "Rounding"}
        How `sample` picks an index: as R does since 3.6, or as it did before.

    See Also
    --------
    set_seed : Seed the shared stream.

    Examples
    --------
    >>> RNG(1).sample(10, 4)
    array([9, 4, 7, 1])
    >>> RNG(1, sample_kind="Rounding").sample(10, 4)
    array([3, 4, 5, 7])
    """

    def __init__(self, seed: int | None, sample_kind: str = "Rejection") -> None:
        self._lock = threading.Lock()
        self._rounding = False
        self.set_seed(seed, sample_kind)

    @property
    def sample_kind(self) -> str:
        """The sampler in use: "Rejection" or "Rounding"."""
        return SAMPLE_KINDS[self._rounding]

    def __repr__(self) -> str:
        return f"<RNG, sample_kind={self.sample_kind!r}>"

    def __getstate__(self) -> tuple[Twister, bool]:
        with self._lock:
            return copy(self._source), self._rounding

    def __setstate__(self, state: tuple[Twister, bool]) -> None:
        self._lock = threading.Lock()
        self._source, self._rounding = state

    @checks_keywords
    def set_seed(self, seed: int | None, sample_kind: str | None = None) -> None:
        """Restart this stream; see `rparity.set_seed`."""
        start = int.from_bytes(os.urandom(4)) if seed is None else arguments.checked_seed(seed)
        if sample_kind is not None:
            self._rounding = one_of("sample_kind", sample_kind, SAMPLE_KINDS) == "Rounding"
        self._source = Twister(start)

    @checks_keywords
    def sample(
        self,
        x: Population,
        size: float | None = None,
        replace: bool = False,
        prob: ArrayLike | None = None,
    ) -> AnyArray:
        """Draw items of `x`, or of 1..x for a number; see `rparity.sample`."""
        items = arguments.population(x)
        if prob is None:
            chosen = self.sample_rows(len(items), size, replace)
        else:
            count = arguments.sample_size(len(items), size, replace)
            weights = arguments.sampling_weights(prob, len(items), count, replace)
            with self._lock:
                chosen = weighted_indices(self._source, weights, count, replace, self._rounding)
        drawn = chosen * items.step + items.start if isinstance(items, range) else items[chosen]
        from_one = arguments.is_one_to_n(items) or counts_from_one(x)
        return drawn.view(CountedFromOne) if from_one else drawn

    @checks_keywords
    def sample_rows(self, n: int, size: float | None = None, replace: bool = False) -> IntArray:
        """Draw 0-based positions among `n` rows; see `rparity.sample_rows`."""
        n = arguments.population_size("n", n)
        count = arguments.sample_size(n, size, replace)
        draw = indices.with_replacement if replace else indices.without_replacement
        with self._lock:
            return draw(self._source, n, count, self._rounding)

    @checks_keywords
    def runif(self, n: int, min: ArrayLike = 0, max: ArrayLike = 1) -> FloatArray:
        """Draw uniform numbers; see `rparity.runif`."""
        n = draw_count("n", n)
        low = parameter("min", min, n)
        width = parameter("max", max, n) - low
        if np.less(width, 0).any():
            offender = arguments.first_offender(width, width < 0)
            raise InputError(f"max must be at least min; max - min is {offender}.")
        return self._shift_and_scale(Twister.uniforms, n, low, width)

    @checks_keywords
    def rnorm(self, n: int, mean: ArrayLike = 0, sd: ArrayLike = 1) -> FloatArray:
        """Draw normal numbers; see `rparity.rnorm`."""
        n = draw_count("n", n)
        centre, spread = parameter("mean", mean, n), parameter("sd", sd, n, 0)
        return self._shift_and_scale(standard_normals, n, centre, spread)

    @checks_keywords
    def rbinom(self, n: int, size: ArrayLike, prob: ArrayLike) -> NDArray[np.int64]:
        """Draw binomial counts; see `rparity.rbinom`."""
        n = draw_count("n", n)
        trials = parameter("size", size, n, 0, arguments.LARGEST_POPULATION)
        if (trials != np.floor(trials)).any():
            offender = arguments.first_offender(trials, trials % 1 != 0)
            raise InputError(f"size must be a whole number of trials; got {offender}.")
        chance = parameter("prob", prob, n, 0, 1)
        with self._lock:
            return binomials(self._source, n, trials, chance).astype(np.int64)

    @checks_keywords
    def rexp(self, n: int, rate: ArrayLike = 1) -> FloatArray:
        """Draw exponential numbers; see `rparity.rexp`."""
        n = draw_count("n", n)
        return self._in_turn(exponential, n, arguments.gamma_scale(rate, None, n))

    @checks_keywords
    def rgamma(
        self,
        n: int,
        shape: ArrayLike,
        rate: ArrayLike | None = None,
        scale: ArrayLike | None = None,
    ) -> FloatArray:
        """Draw gamma numbers; see `rparity.rgamma`."""
        n = draw_count("n", n)
        shapes = parameter("shape", shape, n, 0)
        return self._in_turn(gamma, n, shapes, arguments.gamma_scale(rate, scale, n))

    @checks_keywords
    def rchisq(self, n: int, df: ArrayLike, ncp: ArrayLike | None = None) -> FloatArray:
        """Draw chi-squared numbers; see `rparity.rchisq`."""
        n = draw_count("n", n)
        degrees = parameter("df", df, n, 0)
        if ncp is None:
            return self._in_turn(gamma, n, degrees / 2, 2.0)
        return self._in_turn(noncentral_chi_squared, n, degrees, parameter("ncp", ncp, n, 0))

    @checks_keywords
    def rt(self, n: int, df: ArrayLike, ncp: ArrayLike | None = None) -> FloatArray:
        """Draw from Student's t distribution; see `rparity.rt`."""
        n = draw_count("n", n)
        degrees = parameter("df", df, n, positive=True, infinite=ncp is None)
        if ncp is None:
            return self._in_turn(student, n, degrees)
        normals = self.rnorm(n, parameter("ncp", ncp, n))
        with np.errstate(divide="ignore"):
            return normals / np.sqrt(self.rchisq(n, degrees) / degrees)

    @checks_keywords
    def rbeta(
        self, n: int, shape1: ArrayLike, shape2: ArrayLike, ncp: ArrayLike | None = None
    ) -> FloatArray:
        """Draw beta numbers; see `rparity.rbeta`."""
        n = draw_count("n", n)
        first = parameter("shape1", shape1, n, 0, infinite=ncp is None)
        second = parameter("shape2", shape2, n, 0, infinite=ncp is None)
        if ncp is None:
            return self._in_turn(beta, n, first, second)
        part = self.rchisq(n, 2 * first, ncp)
        return part / (part + self.rchisq(n, 2 * second))

    @checks_keywords
    def rlnorm(self, n: int, meanlog: ArrayLike = 0, sdlog: ArrayLike = 1) -> FloatArray:
        """Draw log-normal numbers; see `rparity.rlnorm`."""
        n = draw_count("n", n)
        logs = self.rnorm(n, parameter("meanlog", meanlog, n), parameter("sdlog", sdlog, n, 0))
        with np.errstate(over="ignore"):
            return np.exp(logs, out=logs)

    @checks_keywords
    def rweibull(self, n: int, shape: ArrayLike, scale: ArrayLike = 1) -> FloatArray:
        """Draw Weibull numbers; see `rparity.rweibull`."""
        n = draw_count("n", n)
        power = 1 / parameter("shape", shape, n, positive=True)
        scales = parameter("scale", scale, n, 0)
        # Where the scale is 0 nothing is drawn, and a uniform of 1 stands in.
        uniforms = self._shift_and_scale(
            Twister.uniforms, n, 1.0 * (scales == 0), 1.0 * (scales > 0)
        )
        with np.errstate(over="ignore"):
            return scales * np.abs(np.log(uniforms)) ** power

    @checks_keywords
    def rpois(self, n: int, lambda_: ArrayLike) -> AnyArray:
        """Draw Poisson counts; see `rparity.rpois`."""
        n = draw_count("n", n)
        mean = parameter("lambda_", lambda_, n, 0)
        if np.all((mean > 0) & (mean < LARGE_MEAN)):  # Called directly, it is twice as fast.
            return _as_counts(self._in_turn(poisson_by_inversion, n, mean, np.exp(-mean)))
        return _as_counts(self._in_turn(poisson, n, mean))

    @checks_keywords
    def rnbinom(
        self, n: int, size: ArrayLike, prob: ArrayLike | None = None, mu: ArrayLike | None = None
    ) -> AnyArray:
        """Draw negative binomial counts; see `rparity.rnbinom`."""
        n = draw_count("n", n)
        if (prob is None) == (mu is None):
            raise InputError("Give one of prob and mu: the mean mu is size * (1 - prob) / prob.")
        sizes = parameter("size", size, n, positive=True, infinite=mu is not None)
        # R stands in half the largest float for infinity, and still makes the gamma draw.
        sizes = np.minimum(sizes, sys.float_info.max / 2)
        if mu is None:
            chance = parameter("prob", prob, n, 0, 1, positive=True)
            scale = (1 - chance) / chance
        else:
            scale = parameter("mu", mu, n, 0) / sizes
        return _as_counts(self._in_turn(negative_binomial, n, sizes, scale))

    @checks_keywords
    def rmultinom(self, n: int, size: int, prob: ArrayLike) -> NDArray[np.int64]:
        """Draw multinomial counts, a column a draw; see `rparity.rmultinom`."""
        n, weights = draw_count("n", n), np.atleast_1d(parameter("prob", prob, None, 0))
        weights = arguments.sampling_weights(weights, len(weights), 0, True)
        draw_count("n times the length of prob", n * len(weights))
        if not 0 <= real_number("size", size) < arguments.INT_MAX:
            raise InputError(f"size must be between 0 and {arguments.INT_MAX - 1}; got {size!r}.")
        with self._lock:
            return multinomials(self._source, n, int(size), weights).astype(np.int64)

    @checks_keywords
    def mvrnorm(
        self, n: int, mu: ArrayLike, sigma: ArrayLike, tol: float = 1e-6, empirical: bool = False
    ) -> FloatArray:
        """Draw multivariate normal rows; see `rparity.mvrnorm`."""
        n, means = draw_count("n", n), np.atleast_1d(parameter("mu", mu, None))
        p, covariance = len(means), np.atleast_2d(as_floats("sigma", sigma))
        if covariance.shape != (p, p) or not np.isfinite(covariance).all():
            raise InputError(
                f"sigma must be a {p} x {p} matrix of finite numbers, as mu has {p}; "
                f"got shape {covariance.shape}, with {np.sum(~np.isfinite(covariance))} not finite."
            )
        if empirical and n <= p:
            raise InputError(f"empirical=True needs n above the {p} variables; got {n}.")
        root = covariance_root(covariance, real_number("tol", tol))
        normals = self.rnorm(draw_count("n times the length of mu", n * p)).reshape(p, n).T
        draws = means + (whitened(normals) if empirical else normals) @ root.T
        return draws[0] if n == 1 else draws

    def _in_turn(
        self, sampler: Sampler, n: int, first: Parameter, second: Parameter = 0.0
    ) -> FloatArray:
        with self._lock:
            return sequential_draws(sampler, self._source, n, first, second)

    def _shift_and_scale(
        self, draw: Callable[[Twister, int], FloatArray], n: int, shift: Any, scale: Any
    ) -> FloatArray:
        """shift + scale x draws. Where the scale is 0, R draws nothing."""
        with self._lock:
            if np.not_equal(scale, 0).all():
                values = draw(self._source, n)
            else:
                values, varies = np.zeros(n), np.flatnonzero(scale)
                values[varies] = draw(self._source, len(varies))
        values *= scale
        values += shift
        return values


def _as_counts(draws: FloatArray) -> AnyArray:
    """Integers, unless one is too large; R then also gives floats."""
    return draws.astype(np.int64) if draws.max(initial=0) < 2.0**63 else draws
