"""Binomial draws as R makes them: by inversion for a mean under 30, and else by rejection.

These are algorithms BINV and BTPE of Kachitvichyanukul and Schmeiser (1988), "Binomial random
variate generation", Communications of the ACM 31, 216-222, whose constants these are. Both count
the rarer outcome, so that their probability is at most one half.
"""

import math

import numpy as np

from rparity.arrays import AnyArray, BoolArray, FloatArray
from rparity.compiled import kernel
from rparity.rng.arguments import INT_MAX, Parameter
from rparity.rng.sequential import MANY_DRAWS, Tape, sequential_draws, uniform
from rparity.rng.twister import Twister, to_uniforms

# R's inversion gives up past this count, which only rounding can reach, and takes a new uniform.
_LAST_COUNT = 111
# The paper's mean of the rarer outcome from which rejection replaces inversion.
_LARGE_MEAN = 30
# More than the rounding of that many sums of probabilities, in whatever order.
_ROUNDING = 1e-13


def binomials(source: Twister, count: int, size: Parameter, prob: Parameter) -> AnyArray:
    """`count` binomial draws."""
    if isinstance(size, float) and size == 1:
        return _coin_flips(source, np.full(count, prob))
    if (looked_up := _from_table(source, count, size, prob)) is not None:
        return looked_up
    draws = sequential_draws(binomial, source, count, size, prob)
    if np.greater_equal(size, INT_MAX).any():
        from scipy.stats import binom

        sizes, probs = np.full(count, size), np.full(count, prob)
        huge = (sizes >= INT_MAX) & (probs > 0) & (probs < 1)
        draws[huge] = binom.isf(draws[huge], sizes[huge], probs[huge])
    return draws


def _coin_flips(source: Twister, probs: FloatArray) -> BoolArray:
    """One trial each. A certain outcome takes no uniform and any other takes one."""
    rare = np.minimum(probs, 1 - probs)
    uniforms, uncertain = np.zeros(len(probs)), rare > 0
    uniforms[uncertain] = source.uniforms(int(np.count_nonzero(uncertain)))
    return (uniforms >= 1 - rare) ^ (probs > 0.5)


def _from_table(source: Twister, count: int, size: Parameter, prob: Parameter) -> AnyArray | None:
    """Inversions of one distribution, by a search of its cumulative probabilities.

    None, with nothing drawn, if the draws are not all such, or if rounding could decide one.
    """
    if not (isinstance(size, float) and isinstance(prob, float)):
        return None
    rare = min(prob, 1 - prob)
    if not (0 < size * rare < _LARGE_MEAN and size < INT_MAX and 0 < count < MANY_DRAWS):
        return None
    odds = rare / (1 - rare)
    ratios = odds * (size + 1) / np.arange(1, min(size, _LAST_COUNT) + 1) - odds
    cumulative = np.append(_power(1 - rare, int(size)), ratios).cumprod().cumsum()
    uniforms = to_uniforms(source.peek(count))
    draws = cumulative.searchsorted(uniforms - _ROUNDING)
    if (cumulative.take(draws, mode="clip") - uniforms).min() < _ROUNDING:
        return None
    source.skip(count)
    return size - draws if prob > 0.5 else draws


@kernel
def _power(base: float, exponent: int) -> float:
    """By repeated squaring, whose rounding shows in R's draws at large sizes."""
    power = 1.0
    while exponent:
        if exponent & 1:
            power *= base
        base, exponent = base * base, exponent >> 1
    return power


@kernel
def binomial(tape: Tape, size: float, prob: float) -> float:
    """One draw. For a size past R's integers, the upper tail probability that R inverts."""
    if size == 0 or prob == 0 or prob == 1:
        return size * prob
    if size >= INT_MAX:
        return uniform(tape)
    rare = min(prob, 1 - prob)
    draw = (
        _inversion(tape, size, rare) if size * rare < _LARGE_MEAN else _rejection(tape, size, rare)
    )
    return size - draw if prob > 0.5 else draw


@kernel
def _inversion(tape: Tape, size: float, prob: float) -> int:
    """Take each count's probability off a uniform, until one exceeds what is left."""
    chance_of_none = _power(1 - prob, int(size))
    odds = prob / (1 - prob)
    scale = odds * (size + 1)
    while True:
        u, chance = uniform(tape), chance_of_none
        for draw in range(_LAST_COUNT + 1):
            if u < chance:
                return draw
            u -= chance
            chance *= scale / (draw + 1) - odds


@kernel
def _rejection(tape: Tape, size: float, prob: float) -> int:
    """Pick points under an envelope until one also lies under the distribution.

    The envelope is a triangle on the mode, a band of two parallelograms above it, and two
    exponential tails. `radius`, `to_band`, `to_left` and `total` are their cumulative areas, the
    paper's p1 to p4.
    """
    peak, variance = size * prob + prob, size * prob * (1 - prob)
    mode = int(peak)
    centre, radius = mode + 0.5, int(2.195 * math.sqrt(variance) - 4.6 * (1 - prob)) + 0.5
    left, right = centre - radius, centre + radius
    band = 0.134 + 20.5 / (15.3 + mode)
    left_slope = (peak - left) / (peak - left * prob)
    right_slope = (right - peak) / (right * (1 - prob))
    left_rate = left_slope * (1 + 0.5 * left_slope)
    right_rate = right_slope * (1 + 0.5 * right_slope)
    to_band = radius * (1 + band + band)
    to_left = to_band + band / left_rate
    total = to_left + band / right_rate
    while True:
        u, v = uniform(tape) * total, uniform(tape)
        if u <= radius:
            return int(centre - radius * v + u)
        if u <= to_band:
            x = left + (u - radius) / band
            v = v * band + 1 - abs(centre - x) / radius
        elif u <= to_left:
            x = left + math.log(v) / left_rate
            v = v * (u - to_band) * left_rate
        else:
            x = right - math.log(v) / right_rate
            v = v * (u - to_left) * right_rate
        draw = int(x)
        if 0 < v <= 1 and 0 <= draw <= size and _is_under(v, draw, size, prob, mode, variance):
            return draw


@kernel
def _is_under(v: float, draw: int, size: float, prob: float, mode: int, variance: float) -> bool:
    """Whether `v` is at most the probability of `draw` over that of the mode."""
    distance = abs(draw - mode)
    if not 20 < distance < variance / 2 - 1:
        odds, ratio = prob / (1 - prob), 1.0
        scale = odds * (size + 1)
        for step in range(min(draw, mode) + 1, max(draw, mode) + 1):
            ratio *= scale / step - odds
        return v <= ratio if draw > mode else v * ratio <= 1
    # The normal approximation and a bound on its error settle most cases. R squares the distance
    # in 32 bits, which overflows past 46340 and distorts its tails.
    excess = math.log(v) + distance * distance / (2 * variance)
    bound = distance / variance * ((distance * (distance / 3 + 0.625) + 1 / 6) / variance + 0.5)
    if abs(excess) > bound:
        return excess < 0
    below, above = draw + 1.0, size - draw + 1.0
    below_mode, above_mode = mode + 1.0, size - mode + 1.0
    log_ratio = (
        (mode + 0.5) * math.log(below_mode / below)
        + (size - mode + 0.5) * math.log(above_mode / above)
        + (draw - mode) * math.log(above * prob / (below * (1 - prob)))
    )
    # The paper adds all four of Stirling's corrections, and so does R.
    for x in (below_mode, above_mode, below, above):
        x2 = x * x
        log_ratio += (13860 - (462 - (132 - (99 - 140 / x2) / x2) / x2) / x2) / x / 166320
    return math.log(v) <= log_ratio
