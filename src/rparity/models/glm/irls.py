"""Iteratively reweighted least squares for a batch of fits, each stopping where R stops.

R's answer is not the exact optimum but the first iterate whose deviance has all but stopped
changing. Each fit therefore takes R's first guess, R's steps and R's stopping rule.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rparity.arrays import BoolArray, FloatArray, IntArray
from rparity.models.glm.irls_batch import FitBatch, IRLSState


@dataclass(frozen=True)
class GLMControl:
    """R's `glm.control`."""

    epsilon: float = 1e-8
    maxit: int = 25

    @property
    def aliasing_tolerance(self) -> float:
        return min(1e-7, self.epsilon / 1000)

    def threshold(self, deviance: FloatArray) -> FloatArray:
        """The change in deviance below which a fit has converged."""
        return self.epsilon * (np.abs(deviance) + 0.1)


class IRLSResult:
    """Where each fit of a batch ended, and how."""

    def __init__(self, fits: int, p: int) -> None:
        self.coefficients = np.zeros((fits, p))
        #: The coefficients before the last step, which set R's final working weights.
        self.previous = np.zeros((fits, p))
        self.aliased = np.zeros((fits, p), dtype=bool)
        self.iterations = np.zeros(fits, dtype=np.intp)
        self.converged = np.zeros(fits, dtype=bool)
        #: The last iteration at which a step was shortened, or 0.
        self.shortened_at = np.zeros(fits, dtype=np.intp)
        self.failed = np.zeros(fits, dtype=bool)


@dataclass(frozen=True, eq=False)
class DevianceBounds:
    """Bounds on each fit's deviance, from its value and gradient at one point near the optimum.

    For a canonical family they settle nearly every stopping test without the deviance, whose
    logarithms cost as much as the rest of a step.
    """

    point: FloatArray
    deviance: FloatArray
    gradient: FloatArray

    def stops(
        self,
        batch: FitBatch,
        fits: IntArray,
        outcome: IRLSResult,
        gain: FloatArray,
        control: GLMControl,
    ) -> BoolArray:
        """R's verdict on the step just taken."""
        coefficients, upper = outcome.coefficients[fits], self.deviance[fits]
        lower = np.maximum(upper + np.vecdot(self.gradient[fits], coefficients - self.point), 0)
        # A Newton step that moves no predictor by more than 1 delivers 0.56 to 1.27 of its gain.
        stops = gain < 0.7 * control.threshold(lower)
        if (doubtful := ~stops & (gain < 2 * control.threshold(upper))).any():
            before, after = (
                batch.state_at(fits[doubtful], at[fits[doubtful]], sums=False).deviance
                for at in (outcome.previous, outcome.coefficients)
            )
            stops[doubtful] = np.abs(after - before) < control.threshold(after)
        return stops


@np.errstate(all="ignore")
def iterate(
    batch: FitBatch,
    control: GLMControl,
    start: FloatArray | None,
    bracket: DevianceBounds | None = None,
) -> IRLSResult:
    """Fit the batch, from `start` or else from the family's first guess."""
    outcome, fits = IRLSResult(len(batch), batch.steps.columns.shape[1]), np.arange(len(batch))
    if start is not None:
        outcome.coefficients[:] = start
    at = None if start is None else outcome.coefficients
    state = batch.state_at(fits, at, deviance=bracket is None)
    for iteration in range(1, control.maxit + 1):
        outcome.previous[fits] = outcome.coefficients[fits]
        step = batch.steps.solve(state.sums, outcome.previous[fits])
        outcome.coefficients[fits], outcome.iterations[fits] = step.coefficients, iteration
        outcome.failed[fits] = ~(step.trusted & state.in_bounds)
        if step.aliased is not None:
            outcome.aliased[fits] = step.aliased
        from_coefficients = iteration > 1 or start is not None
        if bracket is None:
            before, state = state.deviance, batch.state_at(fits, step.coefficients)
            _shorten_into_bounds(batch, fits, outcome, state, control.maxit * from_coefficients)
            change = np.abs(state.deviance - before)
            outcome.converged[fits] = change < control.threshold(state.deviance)
        elif from_coefficients and step.gain is not None:
            outcome.converged[fits] = bracket.stops(batch, fits, outcome, step.gain, control)
        going = ~(outcome.converged[fits] | outcome.failed[fits])
        if not len(fits := fits[going]):
            break
        if bracket is None:
            state = state[going]
        else:
            state = batch.state_at(fits, outcome.coefficients[fits], deviance=False)
    return outcome


def _shorten_into_bounds(
    batch: FitBatch, fits: IntArray, outcome: IRLSResult, state: IRLSState, tries: int
) -> None:
    """Halve the steps that left the family's bounds, updating `outcome` and `state`."""
    for remaining in range(tries, -1, -1):
        usable = state.in_bounds & np.isfinite(state.deviance)
        if not len(outside := np.flatnonzero(~usable & ~outcome.failed[fits])):
            return
        chosen = fits[outside]
        if not remaining:
            outcome.failed[chosen] = True
            return
        outcome.coefficients[chosen] = (outcome.coefficients[chosen] + outcome.previous[chosen]) / 2
        outcome.shortened_at[chosen] = outcome.iterations[chosen]
        state[outside] = batch.state_at(chosen, outcome.coefficients[chosen])
