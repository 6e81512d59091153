"""Iteratively reweighted least squares for a batch of fits, each stopping where R stops.

R's answer is not the exact optimum but the first iterate whose deviance has all but stopped
changing. Each fit therefore takes R's first guess, R's steps and R's stopping rule.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rparity.arrays import FloatArray, IntArray
from rparity.models.glm.irls_batch import FitBatch, IRLSState
from rparity.models.glm.irls_steps import IRLSSteps


@dataclass(frozen=True)
class GLMControl:
    """R's `glm.control`."""

    epsilon: float = 1e-8
    maxit: int = 25

    @property
    def aliasing_tolerance(self) -> float:
        """The share of a column's length that must be its own, as R's `glm.fit` sets it."""
        return min(1e-7, self.epsilon / 1000)

    def threshold(self, deviance: FloatArray) -> FloatArray:
        """The change in deviance below which a fit has converged."""
        return self.epsilon * (np.abs(deviance) + 0.1)


class IRLSResult:
    """Where each fit of a batch ended, and how. Coefficients are those of `steps.columns`."""

    def __init__(self, batch: FitBatch, steps: IRLSSteps) -> None:
        self.batch, self.steps = batch, steps
        fits, p = len(batch), steps.columns.shape[1]
        self.coefficients = np.zeros((fits, p))
        #: The coefficients before the last step, which set R's final working weights.
        self.previous = np.zeros((fits, p))
        self.aliased = np.zeros((fits, p), dtype=bool)
        #: NaN where a `StoppingRule` spared it.
        self.deviance = np.full(fits, np.nan)
        self.iterations = np.zeros(fits, dtype=np.intp)
        self.converged = np.zeros(fits, dtype=bool)
        #: The last iteration at which a step was shortened, or 0.
        self.shortened_at = np.zeros(fits, dtype=np.intp)
        self.failed = np.zeros(fits, dtype=bool)
        #: How near a change in deviance came to the stopping threshold, as a share of that.
        self.closest_call = np.ones(fits)

    def judge(
        self, fits: IntArray, before: FloatArray, after: FloatArray, control: GLMControl
    ) -> None:
        """Apply R's stopping rule to the deviances before and after a step."""
        ratio = np.abs(after - before) / control.threshold(after)
        self.converged[fits] = ratio < 1
        self.closest_call[fits] = np.minimum(self.closest_call[fits], np.abs(ratio - 1))

    @np.errstate(all="ignore")
    def deviance_at(self, coefficients: FloatArray, fits: IntArray) -> FloatArray:
        """The deviance of some fits, at their rows of `coefficients`."""
        return self.batch.state_at(self.steps, fits, coefficients[fits], sums=False).deviance


#: Gives R's verdict on the step that some fits just took, from its gain, without the deviance.
StoppingRule = Callable[[IRLSResult, IntArray, FloatArray, GLMControl], None]


@np.errstate(all="ignore")
def iterate(
    batch: FitBatch,
    steps: IRLSSteps,
    control: GLMControl,
    start: FloatArray | None,
    bounds: StoppingRule | None = None,
) -> IRLSResult:
    """Fit the batch, from `start` (coefficients of `steps.columns`) or else from its own guess."""
    result, fits = IRLSResult(batch, steps), np.arange(len(batch))
    if start is not None:
        result.coefficients[:] = start
    at = None if start is None else result.coefficients
    state = batch.state_at(steps, fits, at, deviance=bounds is None)
    for iteration in range(1, control.maxit + 1):
        result.previous[fits] = result.coefficients[fits]
        from_coefficients = iteration > 1 or start is not None
        step = steps.solve(state.sums, result.previous[fits], fits)
        result.coefficients[fits], result.iterations[fits] = step.coefficients, iteration
        result.failed[fits] = ~(step.trusted & state.in_bounds)
        if step.aliased is not None:
            result.aliased[fits] = step.aliased
        if bounds is None:
            before = state.deviance
            # So small a gain all but says that the fits will stop, and need no further sums.
            ending = step.gain is not None and (step.gain < control.threshold(before) / 2).all()
            state = batch.state_at(steps, fits, step.coefficients, sums=not ending)
            _shorten_into_bounds(result, fits, state, control.maxit * from_coefficients)
            result.deviance[fits] = state.deviance
            result.judge(fits, before, state.deviance, control)
        elif from_coefficients and step.gain is not None:
            bounds(result, fits, step.gain, control)
        going = ~(result.converged[fits] | result.failed[fits])
        if not len(fits := fits[going]):
            break
        if bounds is None and not ending:
            state = state[going]
        else:
            state = batch.state_at(steps, fits, result.coefficients[fits], deviance=bounds is None)
    return result


def _shorten_into_bounds(result: IRLSResult, fits: IntArray, state: IRLSState, tries: int) -> None:
    """Halve the steps that left the family's bounds, updating `result` and `state`."""
    for remaining in range(tries, -1, -1):
        usable = state.in_bounds & np.isfinite(state.deviance)
        if not len(outside := np.flatnonzero(~usable & ~result.failed[fits])):
            return
        chosen = fits[outside]
        if not remaining:
            result.failed[chosen] = True
            return
        result.coefficients[chosen] = (result.coefficients[chosen] + result.previous[chosen]) / 2
        result.shortened_at[chosen] = result.iterations[chosen]
        state[outside] = result.batch.state_at(result.steps, chosen, result.coefficients[chosen])
