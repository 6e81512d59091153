"""Poisson draws, and the negative binomial and non-central chi-squared mixtures of them.

The algorithm and its constants are PD of Ahrens and Dieter (1982), "Computer generation of Poisson
deviates from modified normal distributions", ACM Transactions on Mathematical Software 8, 163-179.
"""

import math

from rparity.compiled import kernel
from rparity.rng.gamma import exponential, gamma
from rparity.rng.normal import normal, polynomial
from rparity.rng.sequential import Tape, uniform

# The paper's a7..a0: an economised series for (log(1 + v) - v) / v^2.
_A = (0.125006, -0.1384794, 0.1421878, -0.1661269, 0.2000118, -0.2500068, 0.3333333, -0.5)
_NORMAL_PEAK = 1 / math.sqrt(2 * math.pi)
# The paper's table for inversion ends at this count. Past it, a new uniform is taken.
_LAST_COUNT = 35
# From this mean on, the paper starts from a normal.
LARGE_MEAN = 10


@kernel
def poisson(tape: Tape, mean: float, unused: float) -> float:
    """One Poisson draw: by inversion for a small mean, and else from a rounded normal."""
    if mean == 0 or mean == math.inf:
        return mean
    if mean >= LARGE_MEAN:
        return _corrected_normal(tape, mean)
    return poisson_by_inversion(tape, mean, math.exp(-mean))


@kernel
def poisson_by_inversion(tape: Tape, mean: float, chance_of_none: float) -> float:
    """One draw for a small, positive mean. `chance_of_none` is exp(-mean)."""
    u, count = uniform(tape), 0
    chance = cumulative = chance_of_none
    while u > cumulative:
        count += 1
        chance *= mean / count
        cumulative += chance
        # An outer loop would read better, but compiles to the whole table for every draw.
        if count > _LAST_COUNT:
            u, count = uniform(tape), 0
            chance = cumulative = chance_of_none
    return count


@kernel
def negative_binomial(tape: Tape, size: float, scale: float) -> float:
    """One Poisson draw whose mean is a gamma draw."""
    return poisson(tape, gamma(tape, size, scale), 0.0)


@kernel
def noncentral_chi_squared(tape: Tape, df: float, ncp: float) -> float:
    """A chi-squared draw on twice a Poisson number of degrees of freedom, plus one on `df`."""
    return gamma(tape, poisson(tape, ncp / 2, 0.0), 2.0) + gamma(tape, df / 2, 2.0)


@kernel
def _corrected_normal(tape: Tape, mean: float) -> float:
    """Round a normal down, and nearly always keep it.

    If not, the count comes from the difference of the two distributions, by rejection under a
    double exponential.
    """
    sd = math.sqrt(mean)
    count = _floor(mean + sd * normal(tape))
    if count >= _floor(mean - 1.1484):  # From here up, the Poisson probability is the larger.
        return count
    if count >= 0:
        u, gap = uniform(tape), mean - count
        if 6 * mean * mean * u >= gap * gap * gap:
            return count
        log_p, p, log_f, f = _probabilities(count, mean)
        if f - u * f <= p * math.exp(log_p - log_f):
            return count
    while True:
        e, u = exponential(tape, 1.0, 0.0), 2 * uniform(tape) - 1
        t = 1.8 + math.copysign(e, u)
        if t > -0.6744:  # Below this the normal probability is the larger, at any mean.
            count = _floor(mean + sd * t)
            log_p, p, log_f, f = _probabilities(count, mean)
            if 0.1069 / mean * abs(u) <= p * math.exp(log_p + e) - f * math.exp(log_f + e):
                return count


@kernel
def _probabilities(count: float, mean: float) -> tuple[float, float, float, float]:
    """The paper's procedure F: the Poisson's is p exp(log_p), the rounded normal's f exp(log_f)."""
    gap, sd = mean - count, math.sqrt(mean)
    if count < 10:
        log_p, p = -mean, math.pow(mean, count) / math.gamma(count + 1)
    else:
        stirling, v = 1 / 12 / count, gap / count
        stirling -= 4.8 * stirling * stirling * stirling
        if abs(v) <= 0.25:
            log_p = count * v * v * polynomial(_A, v) - stirling
        else:
            log_p = count * math.log(1 + v) - gap - stirling
        p = _NORMAL_PEAK / math.sqrt(count)
    b1 = 1 / 24 / mean
    b2 = 0.3 * b1 * b1
    b3 = b1 * b2 / 7
    hermite = (b3, b2 - 15 * b3, b1 - 6 * b2 + 45 * b3, 1 - b1 + 3 * b2 - 15 * b3)
    z = (0.5 - gap) / sd
    return log_p, p, -0.5 * z * z, _NORMAL_PEAK / sd * polynomial(hermite, z * z)


@kernel
def _floor(x: float) -> float:
    """A float, since `math.floor` compiles to a 64-bit integer. From 2^52 all floats are whole."""
    return float(math.floor(x)) if abs(x) < 2.0**52 else x
