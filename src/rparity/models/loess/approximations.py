"""Cleveland, Grosse and Shyu's fitted formulas for the trace and the two deltas."""

# The constants in this file come from their loess package, whose notice follows.
#
# The authors of this software are Cleveland, Grosse, and Shyu.
# Copyright (c) 1989, 1992 by AT&T.
# Permission to use, copy, modify, and distribute this software for any
# purpose without fee is hereby granted, provided that this entire notice
# is included in all copies of any software which is or includes a copy
# or modification of this software and in all copies of the supporting
# documentation for such software.
# THIS SOFTWARE IS BEING PROVIDED "AS IS", WITHOUT ANY EXPRESS OR IMPLIED
# WARRANTY.  IN PARTICULAR, NEITHER THE AUTHORS NOR AT&T MAKE ANY
# REPRESENTATION OR WARRANTY OF ANY KIND CONCERNING THE MERCHANTABILITY
# OF THIS SOFTWARE OR ITS FITNESS FOR ANY PARTICULAR PURPOSE.

import math

import numpy as np

from rparity.models.loess.interpolation import interval_stencil
from rparity.models.loess.specification import LoessSpec

#: By number of predictors: for each delta, a triple for linear fits and one for quadratic fits.
_TRIPLES = {
    1: (
        ((0.2971620, 0.3802660, 0.5886043), (0.1611761, 0.3091323, 0.4401023)),
        ((0.2848308, 0.2254512, 0.2914126), (0.2075670, 0.2822574, 0.2369957)),
    ),
    2: (
        ((0.4263766, 0.3346498, 0.6271053), (0.2939609, 0.3580278, 0.5555741)),
        ((0.5393624, 0.2517230, 0.3898970), (0.3911566, 0.2981154, 0.3623232)),
    ),
    3: (
        ((0.5241198, 0.3484836, 0.6687687), (0.3972390, 0.4171278, 0.6293196)),
        ((0.7603231, 0.2969113, 0.4740130), (0.5508869, 0.3501989, 0.4371032)),
    ),
    4: (
        ((0.6338795, 0.4076457, 0.7207693), (0.4675173, 0.4699070, 0.6674802)),
        ((0.9664956, 0.3629838, 0.5348889), (0.7002667, 0.4291632, 0.4930370)),
    ),
}

#: The knots, values and slopes of a curve that corrects the exponent.
_CORRECTION = np.array(
    [
        (-0.005, -0.090572, 4.4844),
        (0.1204, 0.095807, -0.7978),
        (0.2017, 0.026152, -0.7286),
        (0.2815, -0.031926, -0.4457),
        (0.3705, -0.053718, -0.3495),
        (0.4536, -0.064170, 0.032813),
        (0.5591, -0.058387, 0.1611),
        (0.7132, -0.020636, 0.3350),
        (0.8751, 0.040172, -0.041032),
        (1.005, -0.010856, -0.7736),
    ]
).T


def _parameters(spec: LoessSpec) -> int:
    """The polynomial's terms, except that R counts degree 0 as degree 1."""
    return 1 + spec.d + len(spec.products)


def approximate_trace(spec: LoessSpec) -> float:
    """The trace of the hat matrix, guessed from the settings alone."""
    full_span = 1.05 + 0.13 * spec.d - 0.08125 * spec.d**2
    return _parameters(spec) * max(1.0, full_span / spec.span)


def approximate_deltas(trace: float, n: int, spec: LoessSpec) -> tuple[float, float]:
    """One delta and two delta, from the trace."""
    d, tau = spec.d, _parameters(spec)
    # The formula is infinitely steep at both ends, where it would magnify the trace's rounding.
    trace = next((end for end in (n, tau) if math.isclose(trace, end, rel_tol=1e-12)), trace)
    if trace == n:
        return 0.0, 0.0
    least = math.sqrt(tau / n)
    z = 0.0
    if least != 1 and trace > 0:
        z = min(max((math.sqrt(tau / trace) - least) / (1 - least), 0.0), 1.0)
    knots, centre = _CORRECTION[0], np.array([z])
    curve = interval_stencil(knots, knots.searchsorted(centre) - 1, centre).apply(_CORRECTION[1:])
    correction = math.exp(curve[0])
    quadratic_share = (tau - d - 1) / (d * (d + 1) / 2)

    def delta(triples: tuple[tuple[float, float, float], ...]) -> float:
        linear, quadratic = (
            n - trace * math.exp(a * z**b * (1 - z) ** c * correction) for a, b, c in triples
        )
        return (1 - quadratic_share) * linear + quadratic_share * quadratic

    return delta(_TRIPLES[d][0]), delta(_TRIPLES[d][1])
