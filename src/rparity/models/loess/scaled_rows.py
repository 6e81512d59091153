"""The rows of a loess, sorted or normalised once for every span that is fitted to them."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from rparity.arrays import BoolArray, FloatArray, IntArray
from rparity.display import counted
from rparity.errors import FitError
from rparity.models.loess.kd_tree import BoxTree, IntervalTree, Tree
from rparity.models.loess.specification import LoessSpec


class ScaledRows:
    """`x` (axes x rows), `y` and `weights` as the kernels want them.

    One predictor is sorted: `arrange` and `restore` carry values into that order and back.
    Several are divided by `divisor`, and the weights by `top_weight`.
    """

    def __init__(
        self, x: FloatArray, y: FloatArray, weights: FloatArray | None, spec: LoessSpec
    ) -> None:
        self.n = len(y)
        self._order: IntArray | None = None
        self.divisor: FloatArray | None = None
        if len(x) == 1:
            self._order = x[0].argsort()
            x = self.arrange(x)
        elif spec.normalize:
            self.divisor = _trimmed_deviations(x, spec.names)
            x = x / self.divisor[:, None]
        self.x, self.y = x, self.arrange(y)
        self.top_weight = 1.0 if weights is None else float(weights.max())
        if not self.top_weight:
            raise FitError("All weights are 0, so there is nothing to fit.")
        self.weights = (
            np.ones(self.n) if weights is None else self.arrange(weights) / self.top_weight
        )

    def arrange(self, values: FloatArray) -> FloatArray:
        """Values in the caller's order of rows, in this one's."""
        return values if self._order is None else values.take(self._order, axis=-1)

    def restore(self, values: FloatArray) -> FloatArray:
        """Values in this order of rows, in the caller's."""
        if self._order is None:
            return values
        restored = np.empty_like(values)
        restored[self._order] = values
        return restored

    def normalised(self, points: FloatArray) -> FloatArray:
        """Points on the scale of `x`."""
        return points if self.divisor is None else points / self.divisor[:, None]

    def surround(self, points: FloatArray) -> BoolArray:
        """Which normalised points lie within the range of the rows on every axis."""
        if len(points) == 1:
            return (points[0] >= self.x.item(0)) & (points[0] <= self.x.item(-1))
        low, high = self._range
        return np.logical_and.reduce((points >= low) & (points <= high))

    @cached_property
    def _range(self) -> tuple[FloatArray, FloatArray]:
        return self.x.min(axis=1, keepdims=True), self.x.max(axis=1, keepdims=True)

    def tree(self, spec: LoessSpec) -> Tree:
        """The k-d tree."""
        leaf_size = int(self.n * spec.leaf_share)
        if spec.d == 1:
            return IntervalTree(self.x[0], leaf_size)
        return BoxTree(self.x, spec.d_smooth, leaf_size)


def _trimmed_deviations(x: FloatArray, names: tuple[str, ...]) -> FloatArray:
    """Each predictor's standard deviation without the lowest and highest tenth of its values."""
    n = x.shape[1]
    trim = math.ceil(0.1 * n)
    count = n - 2 * trim
    if count < 2:
        raise FitError(
            f"Normalising the predictors takes at least 4 rows; the data has {counted(n, 'row')}."
        )
    middle = np.sort(x)[:, trim : n - trim]
    for name, (low, high) in zip(names, middle[:, :: count - 1].tolist(), strict=True):
        if low == high:
            raise FitError(
                f"The predictor {name!r} cannot be normalised: apart from its lowest and highest "
                f"tenth, every value is {low:g}. Drop it, or scale the predictors yourself and "
                "pass normalize=False."
            )
    # On a grid the last bit decides which axis is cut, so sum in extended precision, as R does.
    wide = middle.astype(np.longdouble)
    wide -= (np.add.reduce(wide, axis=1, keepdims=True) / count).astype(float)
    return np.sqrt((np.vecdot(wide, wide) / (count - 1)).astype(float))
