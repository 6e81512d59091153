"""The degrees of freedom and the residual scale of a loess."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from rparity.arrays import FloatArray
from rparity.errors import InputError
from rparity.models.contract import Likelihood
from rparity.models.loess.approximations import approximate_deltas, approximate_trace
from rparity.models.loess.hat_matrix import exact_deltas, hat_values
from rparity.models.loess.robust import pseudo_values
from rparity.models.loess.smoother import Smoother


class LoessStatistics:
    """Each is found when first asked for, in the way that the controls say."""

    def __init__(self, smoother: Smoother) -> None:
        self._smoother, control = smoother, smoother.spec.control
        self.omitted = control.statistics == "none"
        # R heeds `trace_hat` only where nothing else gives it the exact trace.
        self.guesses_trace = control[:3] == ("interpolate", "approximate", "approximate")

    def require(self, user: str) -> None:
        if self.omitted:
            raise InputError(f'{user} needs the residual scale; fit without statistics="none".')

    @cached_property
    def hat_values(self) -> FloatArray:
        return hat_values(self._smoother)

    @property
    def trace(self) -> float:
        if self.guesses_trace:
            return approximate_trace(self._smoother.spec)
        return 0.0 if self.omitted else float(self.hat_values.sum())

    @cached_property
    def deltas(self) -> tuple[float, float]:
        smoother = self._smoother
        if smoother.spec.control.statistics == "approximate":
            return approximate_deltas(self.trace, smoother.n, smoother.spec)
        return (0.0, 0.0) if self.omitted else exact_deltas(smoother)

    @cached_property
    def scale(self) -> float:
        smoother = self._smoother
        if self.deltas[0] <= 0:
            return np.inf if self.omitted else np.nan
        residuals = smoother.y - smoother.fitted
        if smoother.spec.iterations > 1:
            pseudo = pseudo_values(smoother.fitted, residuals, smoother.weights, smoother.robust)
            residuals = pseudo - smoother.refitted(pseudo, robust=False).fitted
        return float(np.sqrt(self._sum_of_squares(residuals) / self.deltas[0]))

    @property
    def likelihood(self) -> Likelihood:
        self.require("criteria")
        smoother = self._smoother
        rss = self._sum_of_squares(smoother.y - smoother.fitted)
        return Likelihood(int(np.count_nonzero(smoother.weights)), self.trace, rss, self.scale**2)

    def _sum_of_squares(self, residuals: FloatArray) -> float:
        rows = self._smoother.rows
        return float(np.einsum("i,i,i", rows.weights, residuals, residuals) * rows.top_weight)
