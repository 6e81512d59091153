"""Exponential and gamma draws, and the chi-squared and t draws that R makes of them.

The algorithms and their constants are Ahrens and Dieter's: SA of "Computer methods for sampling
from the exponential and normal distributions" (1972, Communications of the ACM 15, 873-882), GS of
"Computer methods for sampling from gamma, beta, Poisson and binomial distributions" (1974,
Computing 12, 223-246), and GD of "Generating gamma variates by a modified rejection technique"
(1982, Communications of the ACM 25, 47-54).
"""

import math

from rparity.compiled import kernel
from rparity.rng.normal import normal, polynomial
from rparity.rng.sequential import Tape, uniform

_LOG_2 = math.log(2)
# GD's economised series, highest power first: its q7..q1 in 1 / shape, and its a7..a1 in v.
_Q = (2.424e-4, 2.4511e-4, -7.388e-5, 0.00144121, 0.00801191, 0.02083148, 0.04166669)
_A = (0.1233795, -0.1367177, 0.1423657, -0.1662921, 0.2000062, -0.250003, 0.3333333)


@kernel
def exponential(tape: Tape, scale: float, unused: float) -> float:
    """Algorithm SA. Each leading zero bit of a uniform adds log 2; its other bits give the rest."""
    if scale == 0:
        return 0.0
    whole, u = 0.0, 2 * uniform(tape)
    while u <= 1:
        whole, u = whole + _LOG_2, 2 * u
    u -= 1
    if u <= _LOG_2:
        return scale * (whole + u)
    # The least of k uniforms, where k has probability log(2)^k / k!.
    least, k, chance, cumulative = uniform(tape), 1, _LOG_2, _LOG_2
    while u > cumulative and k < 16:  # By then the sum is 1, but for rounding.
        least, k = min(least, uniform(tape)), k + 1
        chance *= _LOG_2 / k
        cumulative += chance
    return scale * (whole + least * _LOG_2)


@kernel
def gamma(tape: Tape, shape: float, scale: float) -> float:
    """One gamma draw. The limits at 0 and infinity take no uniform."""
    if shape == 0 or scale == 0:
        return 0.0
    if shape == math.inf or scale == math.inf:
        return math.inf
    return scale * (_small_shape(tape, shape) if shape < 1 else _large_shape(tape, shape))


@kernel
def student(tape: Tape, df: float, unused: float) -> float:
    """One t draw: a normal over the root of a mean square."""
    z = normal(tape)
    if df == math.inf:
        return z
    spread = math.sqrt(gamma(tape, df / 2, 2.0) / df)
    return z / spread if spread > 0 else z * math.inf


@kernel
def _small_shape(tape: Tape, shape: float) -> float:
    """Algorithm GS: rejection under a power of x up to 1, and an exponential tail beyond."""
    area = 1 + math.exp(-1) * shape
    while True:
        p = area * uniform(tape)
        if p < 1:
            x = penalty = math.exp(math.log(p) / shape)
        else:
            x = -math.log((area - p) / shape)
            penalty = (1 - shape) * math.log(x)
        if exponential(tape, 1.0, 0.0) >= penalty:
            return x


@kernel
def _large_shape(tape: Tape, shape: float) -> float:
    """Algorithm GD: the draw is (s + t / 2)^2, where t is close to a standard normal.

    A normal t is nearly always kept. If not, t comes from the difference of the two densities, by
    rejection under a double exponential.
    """
    s = math.sqrt(shape - 0.5)
    t = normal(tape)
    root = s + 0.5 * t
    if t >= 0:
        return root * root
    u = uniform(tape)
    if (5.656854 - 12 * s) * u <= t * t * t:  # a squeeze; the constant is the root of 32
        return root * root
    if root > 0 and math.log(1 - u) <= _log_ratio(t, shape):
        return root * root
    if shape <= 3.686:
        centre, spread = 0.463 + s + 0.178 * (shape - 0.5), 1.235
        height = 0.195 / s - 0.079 + 0.16 * s
    elif shape <= 13.022:
        centre, spread, height = 1.654 + 0.0076 * (shape - 0.5), 1.68 / s + 0.275, 0.062 / s + 0.024
    else:
        centre, spread, height = 1.77, 0.75, 0.1515 / s
    while True:
        e, u = exponential(tape, 1.0, 0.0), 2 * uniform(tape) - 1
        t = centre + math.copysign(spread * e, u)
        if t >= -0.71874483771719:  # Below this the normal density is the larger, at any shape.
            q = _log_ratio(t, shape)
            # Past 700 the exponential would overflow, and any such point is kept.
            if q > 0 and height * abs(u) <= math.expm1(min(q, 700.0)) * math.exp(e - 0.5 * t * t):
                root = s + 0.5 * t
                return root * root


@kernel
def _log_ratio(t: float, shape: float) -> float:
    """The log of the density of t over the standard normal density."""
    s = math.sqrt(shape - 0.5)
    at_zero, v = polynomial(_Q, 1 / shape) / shape, t / (2 * s)
    if abs(v) <= 0.25:
        return at_zero + 0.5 * t * t * polynomial(_A, v) * v
    return at_zero - s * t + 0.25 * t * t + (2 * shape - 1) * math.log(1 + v)
