"""The search for spar: Brent's (1973, chapter 5) golden sections and parabolic steps.

SciPy has the method too, but fixes the relative precision, and so stops at another value than R.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from rparity.models.splines.specification import SparControl

_GOLDEN = (3 - math.sqrt(5)) / 2


class Trial(NamedTuple):
    """A value of spar, and the criterion there."""

    spar: float
    score: float


def minimise(criterion: Callable[[float], float], control: SparControl) -> tuple[Trial, int]:
    """A local minimum of `criterion`, which may be infinite, and the number of trials."""
    low, high = control.low, control.high
    start = low + _GOLDEN * (high - low)
    best = second = third = Trial(start, criterion(start))
    step = earlier_step = 0.0
    for trials in range(1, control.maxit + 1):
        here, middle = best.spar, (low + high) / 2
        least_step = control.eps * abs(here) + control.tol / 3
        if abs(here - middle) <= 2 * least_step - (high - low) / 2:
            return best, trials
        # A parabola is trusted only while its steps shrink fast and stay in the bracket.
        to_vertex = _to_vertex(best, second, third) if abs(earlier_step) > least_step else math.nan
        if abs(to_vertex) < abs(earlier_step) / 2 and low < here + to_vertex < high:
            earlier_step, step = step, to_vertex
            if min(here + step - low, high - (here + step)) < 2 * least_step:
                step = math.copysign(least_step, middle - here)
        else:
            earlier_step = (low if here >= middle else high) - here
            step = _GOLDEN * earlier_step
        spar = here + math.copysign(max(abs(step), least_step), step)
        new = Trial(spar, criterion(spar))
        if new.score <= best.score:
            low, high = (here, high) if spar >= here else (low, here)
            best, second, third = new, best, second
        else:
            low, high = (spar, high) if spar < here else (low, spar)
            if new.score <= second.score or second is best:
                second, third = new, second
            elif new.score <= third.score or third is best or third is second:
                third = new
    return best, control.maxit + 1


def _to_vertex(best: Trial, second: Trial, third: Trial) -> float:
    """The step from `best` to the vertex of the parabola through the three; NaN if none."""
    near, far = best.spar - second.spar, best.spar - third.spar
    one, other = near * (best.score - third.score), far * (best.score - second.score)
    return (near * one - far * other) / (2 * (other - one)) if one != other else math.nan
