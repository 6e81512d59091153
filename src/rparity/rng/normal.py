"""Normal draws by inversion, with the quantile function that R uses."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np

from rparity.arrays import FloatArray, chunks
from rparity.compiled import kernel
from rparity.rng.sequential import Tape, uniform
from rparity.rng.twister import BLOCK, Twister

# The standard library evaluates the same approximation, one value at a time.
_one_quantile = NormalDist().inv_cdf
# R takes the top 27 bits of a probability from one uniform, and the rest from a second.
_FINE = 2.0**27

# Numerators and denominators, highest power first, of PPND16 in Wichura (1988), "Algorithm AS 241:
# The percentage points of the normal distribution", Applied Statistics 37, 477-484. SciPy's ndtri
# is as accurate, but differs from R in the last bits.
_CENTRE = (
    (2.5090809287301226727e3, 3.3430575583588128105e4, 6.7265770927008700853e4,
     4.5921953931549871457e4, 1.3731693765509461125e4, 1.9715909503065514427e3,
     1.3314166789178437745e2, 3.3871328727963666080e0),
    (5.2264952788528545610e3, 2.8729085735721942674e4, 3.9307895800092710610e4,
     2.1213794301586595867e4, 5.3941960214247511077e3, 6.8718700749205790830e2,
     4.2313330701600911252e1, 1.0),
)  # fmt: skip
_TAIL = (
    (7.74545014278341407640e-4, 2.27238449892691845833e-2, 2.41780725177450611770e-1,
     1.27045825245236838258e0, 3.64784832476320460504e0, 5.76949722146069140550e0,
     4.63033784615654529590e0, 1.42343711074968357734e0),
    (1.05075007164441684324e-9, 5.47593808499534494600e-4, 1.51986665636164571966e-2,
     1.48103976427480074590e-1, 6.89767334985100004550e-1, 1.67638483018380384940e0,
     2.05319162663775882187e0, 1.0),
)  # fmt: skip
_FAR_TAIL = (
    (2.01033439929228813265e-7, 2.71155556874348757815e-5, 1.24266094738807843860e-3,
     2.65321895265761230930e-2, 2.96560571828504891230e-1, 1.78482653991729133580e0,
     5.46378491116411436990e0, 6.65790464350110377720e0),
    (2.04426310338993978564e-15, 1.42151175831644588870e-7, 1.84631831751005468180e-5,
     7.86869131145613259100e-4, 1.48753612908506148525e-2, 1.36929880922735805310e-1,
     5.99832206555887937690e-1, 1.0),
)  # fmt: skip


def standard_normals(source: Twister, count: int) -> FloatArray:
    """The next standard normal draws. Each inverts a probability made of two uniforms."""
    values = np.empty(count)
    for block in chunks(count, BLOCK // 2):
        pairs = source.uniforms(2 * (block.stop - block.start))
        values[block] = quantiles((np.floor(pairs[::2] * _FINE) + pairs[1::2]) / _FINE)
    return values


def quantiles(p: FloatArray) -> FloatArray:
    """Standard normal quantiles of probabilities strictly between 0 and 1."""
    if len(p) <= 200:  # too few to repay NumPy's cost per call
        return np.fromiter(map(_one_quantile, p.tolist()), np.float64, len(p))
    centred = p - 0.5
    values = _central_quantile(centred)
    tails = (np.abs(centred) > 0.425).nonzero()[0]
    depth = np.sqrt(-np.log(np.minimum(p[tails], 1 - p[tails])))
    sizes = np.where(depth > 5, _ratio(_FAR_TAIL, depth - 5), _ratio(_TAIL, depth - 1.6))
    values[tails] = np.copysign(sizes, centred[tails])
    return values


@kernel
def normal(tape: Tape) -> float:
    """One standard normal draw, for the samplers that reject some."""
    p = (int(uniform(tape) * _FINE) + uniform(tape)) / _FINE
    if abs(p - 0.5) <= 0.425:
        return _central_quantile(p - 0.5)
    depth = math.sqrt(-math.log(min(p, 1 - p)))
    size = _ratio(_FAR_TAIL, depth - 5) if depth > 5 else _ratio(_TAIL, depth - 1.6)
    return math.copysign(size, p - 0.5)


@kernel
def polynomial(coefficients: tuple[float, ...], x: Any) -> Any:
    """Horner's rule, highest power first, at a number or an array."""
    total = coefficients[0] * x
    for coefficient in coefficients[1:-1]:
        total += coefficient
        total *= x
    total += coefficients[-1]
    return total


@kernel
def _central_quantile(centred: Any) -> Any:
    square = 0.180625 - centred * centred
    return centred * polynomial(_CENTRE[0], square) / polynomial(_CENTRE[1], square)


@kernel
def _ratio(coefficients: tuple[tuple[float, ...], ...], x: Any) -> Any:
    return polynomial(coefficients[0], x) / polynomial(coefficients[1], x)
