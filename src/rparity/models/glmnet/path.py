"""A fitted path, and its coefficients between the lambdas."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rparity.arrays import FloatArray, IntArray


@dataclass(frozen=True, eq=False)
class Path:
    """The fits along falling lambdas, on the scale of the data."""

    lambdas: FloatArray
    intercepts: FloatArray
    #: The columns that were ever non-zero, and their coefficients: lambdas x those columns.
    columns: IntArray
    slopes: FloatArray
    dev_ratio: FloatArray
    null_deviance: float
    passes: int
    warnings: tuple[str, ...] = ()

    def at(self, s: FloatArray | None) -> tuple[FloatArray, FloatArray]:
        """The intercepts and slopes at each s: linear between lambdas, constant beyond them."""
        if s is None:
            return self.intercepts, self.slopes
        first, span = self.lambdas[0], self.lambdas[0] - self.lambdas[-1]
        if not span:
            return self.intercepts[:1].repeat(len(s)), self.slopes[:1].repeat(len(s), axis=0)
        # R measures down from the first lambda. On a grid from 1e10 the rounding of that shows.
        knots, places = (first - self.lambdas) / span, np.minimum((first - s) / span, 1.0)
        right = knots.searchsorted(places)
        left = np.maximum(right - 1, 0)
        gap = knots[right] - knots[left]
        share = (knots[right] - places) / np.where(gap > 0, gap, np.inf)
        rest = 1 - share
        return (
            share * self.intercepts[left] + rest * self.intercepts[right],
            share[:, None] * self.slopes[left] + rest[:, None] * self.slopes[right],
        )

    def link(self, x: FloatArray, offset: FloatArray | None, s: FloatArray | None) -> FloatArray:
        """The linear predictor: rows x lambdas."""
        intercepts, slopes = self.at(s)
        link = x[:, self.columns] @ slopes.T
        link += intercepts
        if offset is not None:
            link += offset[:, None]
        return link

    def coefficients(self, s: FloatArray | None, p: int) -> FloatArray:
        """The intercept and all p slopes, in a row for each s."""
        intercepts, slopes = self.at(s)
        table = np.zeros((len(intercepts), p + 1))
        table[:, 0], table[:, 1 + self.columns] = intercepts, slopes
        return table
