"""A private random stream with R's functions as its methods."""

import os
import threading
from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rparity.arrays import AnyArray, FloatArray, IntArray
from rparity.errors import InputError, one_of
from rparity.rng import arguments, indices
from rparity.rng.arguments import Population
from rparity.rng.binomial import binomials
from rparity.rng.normal import standard_normals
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

    def set_seed(self, seed: int | None, sample_kind: str | None = None) -> None:
        """Restart this stream; see `rparity.set_seed`."""
        start = int.from_bytes(os.urandom(4)) if seed is None else arguments.checked_seed(seed)
        if sample_kind is not None:
            self._rounding = one_of("sample_kind", sample_kind, SAMPLE_KINDS) == "Rounding"
        self._source = Twister(start)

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
        if isinstance(items, range):
            return chosen * items.step + items.start
        return items[chosen]

    def sample_rows(self, n: int, size: float | None = None, replace: bool = False) -> IntArray:
        """Draw 0-based positions among `n` rows; see `rparity.sample_rows`."""
        n = arguments.population_size("n", n)
        count = arguments.sample_size(n, size, replace)
        draw = indices.with_replacement if replace else indices.without_replacement
        with self._lock:
            return draw(self._source, n, count, self._rounding)

    def runif(self, n: int, min: ArrayLike = 0, max: ArrayLike = 1) -> FloatArray:
        """Draw uniform numbers; see `rparity.runif`."""
        n = arguments.draw_count("n", n)
        low = arguments.parameter("min", min, n)
        width = arguments.parameter("max", max, n) - low
        if np.less(width, 0).any():
            offender = arguments.first_offender(width, width < 0)
            raise InputError(f"max must be at least min; max - min is {offender}.")
        return self._shift_and_scale(Twister.uniforms, n, low, width)

    def rnorm(self, n: int, mean: ArrayLike = 0, sd: ArrayLike = 1) -> FloatArray:
        """Draw normal numbers; see `rparity.rnorm`."""
        n = arguments.draw_count("n", n)
        centre, spread = arguments.parameter("mean", mean, n), arguments.parameter("sd", sd, n, 0)
        return self._shift_and_scale(standard_normals, n, centre, spread)

    def rbinom(self, n: int, size: ArrayLike, prob: ArrayLike) -> NDArray[np.int64]:
        """Draw binomial counts; see `rparity.rbinom`."""
        n = arguments.draw_count("n", n)
        trials = arguments.parameter("size", size, n, 0, arguments.LARGEST_POPULATION)
        if (trials != np.floor(trials)).any():
            offender = arguments.first_offender(trials, trials % 1 != 0)
            raise InputError(f"size must be a whole number of trials; got {offender}.")
        chance = arguments.parameter("prob", prob, n, 0, 1)
        with self._lock:
            return binomials(self._source, n, trials, chance).astype(np.int64)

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
