"""R's stopping rule without the deviance, whose logarithms cost as much as the rest of a step.

For a canonical family, bounds on the deviance and on its fall settle nearly every stopping test.
docs/methods-glm.md derives them.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from rparity import threads
from rparity.arrays import BoolArray, FloatArray, IntArray, chunks_of
from rparity.blas import row_products
from rparity.models.glm.irls import GLMControl, IRLSResult, StoppingRule
from rparity.models.glm.irls_batch import GLMObservations

#: R's slope and variance of a mean this near its bound no longer cancel to 1e-9.
NEAR_BOUND = 1e-7


def misfit_at_bound(
    data: GLMObservations, means: FloatArray, counts: FloatArray | float
) -> BoolArray:
    """Which fits put a training row's mean at a bound where its response is not.

    R's clamps and rounding then make its steps other than Newton's.
    """
    top = 1 - NEAR_BOUND if data.family.distribution == "binomial" else np.inf
    misfit = ((means < NEAR_BOUND) & (data.y > 0)) | ((means > top) & (data.y < 1))
    return np.asarray((misfit & (counts > 0)).any(axis=1))


@dataclass(frozen=True, eq=False)
class PilotFit:
    """The fit to all rows, at the coefficients `point` of `columns`."""

    columns: FloatArray
    point: FloatArray
    #: Each row's weighted deviance, and the slope of that by the linear predictor.
    deviances: FloatArray
    slopes: FloatArray
    #: The length of the longest row: the most that a step of length 1 moves a predictor.
    reach: float

    @classmethod
    def of(
        cls, data: GLMObservations, columns: FloatArray, point: FloatArray, mean: FloatArray
    ) -> PilotFit:
        weights = 1.0 if data.weights is None else data.weights
        deviances = weights * data.family.unit_deviance(data.y, mean)
        reach = float(np.einsum("ij,ij->i", columns, columns).max()) ** 0.5
        return cls(columns, point, deviances, 2 * weights * (mean - data.y), reach)

    def bounds(self, counts: FloatArray) -> StoppingRule:
        """The rule for fits with these counts, from their deviances and gradients at `point`."""
        fits, (n, p) = len(counts), self.columns.shape

        def gradient_on(stretch: slice) -> FloatArray:
            gradient = np.zeros((fits, p))
            for rows in chunks_of(stretch, 4096):
                if fits < p:
                    gradient += row_products(
                        counts[:, rows] * self.slopes[rows], self.columns[rows]
                    )
                else:
                    gradient += row_products(
                        counts[:, rows], self.columns[rows] * self.slopes[rows, None]
                    )
            return gradient

        gradient = threads.total(gradient_on, threads.stretches(n, p + fits))
        return partial(self._judge, counts @ self.deviances, gradient)

    def _judge(
        self,
        deviance: FloatArray,
        gradient: FloatArray,
        result: IRLSResult,
        fits: IntArray,
        gain: FloatArray,
        control: GLMControl,
    ) -> None:
        at, upper = result.coefficients[fits], deviance[fits]
        lower = np.maximum(upper + np.vecdot(gradient[fits], at - self.point), 0)
        # A Newton step that moves no predictor by more than 1 lowers the deviance by between
        # 6 - 2e = 0.56 and 2 - 2/e = 1.26 times its gain. Only the gap needs the deviance itself.
        # A longer step has no such bounds, but cannot lose 99 parts in 100 except by accident.
        step = at - result.previous[fits]
        short = np.vecdot(step, step) * self.reach**2 <= 1
        result.converged[fits] = stops = short & (gain < 0.7 * control.threshold(lower))
        doubtful = fits[~stops & (gain < np.where(short, 2, 100) * control.threshold(upper))]
        before, result.deviance[fits] = result.deviance[doubtful], np.nan
        if len(doubtful):
            if np.isnan(before).any():
                before = result.deviance_at(result.previous, doubtful)
            result.deviance[doubtful] = after = result.deviance_at(result.coefficients, doubtful)
            result.judge(doubtful, before, after, control)
