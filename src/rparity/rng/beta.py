"""Beta draws, by rejection under a log-logistic density.

The algorithms and their constants are BB and BC of Cheng (1978), "Generating beta variates with
nonintegral shape parameters", Communications of the ACM 21, 317-322. Each finds w, and the draw is
w / (b + w) or its complement. R keeps the paper's rounding of log 4 and of 1 + log 5.
"""

import math
import sys

from rparity.compiled import kernel
from rparity.rng.sequential import Tape, uniform

_LOG_4, _ONE_PLUS_LOG_5 = 1.3862944, 2.609438
_LARGEST = sys.float_info.max
_LOG_LARGEST = math.log(_LARGEST)


@kernel
def beta(tape: Tape, shape1: float, shape2: float) -> float:
    """One beta draw. A shape of 0 or infinity gives the limit, which has one or two values."""
    low, high = min(shape1, shape2), max(shape1, shape2)
    if low == math.inf:
        return 0.5
    if high == 0:
        return 0.0 if uniform(tape) < 0.5 else 1.0
    if low == 0 or high == math.inf:
        return 1.0 if shape1 > shape2 else 0.0
    if low > 1:
        w = _both_above_one(tape, low, high)
        return (w if shape1 == low else high) / (high + w)
    w = _one_at_most_one(tape, high, low)
    return (low if shape1 == low else w) / (low + w)


@kernel
def _both_above_one(tape: Tape, a: float, b: float) -> float:
    """Algorithm BB, for a <= b. Two squeezes come before the exact test."""
    total = a + b
    spread = math.sqrt((total - 2) / (2 * a * b - total))
    if not spread > 0:  # The product overflowed. At such shapes every draw is the mean.
        return a
    while True:
        u1, u2 = uniform(tape), uniform(tape)
        v, w = _log_logistic(u1, a, spread)
        z, r = u1 * u1 * u2, (a + 1 / spread) * v - _LOG_4
        s = a + r - w
        if s + _ONE_PLUS_LOG_5 >= 5 * z or s > math.log(z):
            return w
        if r + total * math.log(total / (b + w)) >= math.log(z):
            return w


@kernel
def _one_at_most_one(tape: Tape, a: float, b: float) -> float:
    """Algorithm BC, for a >= b. The bounds k1 and k2 reject most points without a logarithm."""
    total, spread, delta = a + b, 1 / b, 1 + a - b
    k1 = delta * (0.0138889 + 0.0416667 * b) / (a * spread - 0.777778)
    k2 = 0.25 + (0.5 + 0.25 / delta) * b
    while True:
        u1, u2 = uniform(tape), uniform(tape)
        z = u1 * u1 * u2
        if 0.25 * u2 + z - u1 * u2 >= k1 if u1 < 0.5 else z >= k2:
            continue
        v, w = _log_logistic(u1, a, spread)
        if u1 >= 0.5 and z <= 0.25:
            return w
        share = total / (b + w)
        if share > 0 and total * (math.log(share) + v) - _LOG_4 >= math.log(z):
            return w


@kernel
def _log_logistic(u: float, a: float, spread: float) -> tuple[float, float]:
    """A logistic v, and w = a exp(v), held to the largest float as in R."""
    v = spread * math.log(u / (1 - u))
    return v, min(a * math.exp(v), _LARGEST) if v < _LOG_LARGEST else _LARGEST
