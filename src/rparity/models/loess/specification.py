"""The specification of a loess, apart from its data."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from rparity.arrays import FloatArray

#: R adds this to n * span before rounding down to whole rows.
SIZE_NUDGE = 1e-5


class LoessControl(NamedTuple):
    """R's `loess.control`, in the order of its arguments."""

    surface: str = "interpolate"
    statistics: str = "approximate"
    trace_hat: str = "exact"
    cell: float = 0.2
    iterations: int = 4


class LoessSpec(NamedTuple):
    """The checked arguments. Axes are in working order: parametric predictors last."""

    span: float
    degree: int
    #: The number of predictors, and how many of them take part in distances.
    d: int
    d_smooth: int
    #: The pairs of axes whose products are the polynomial's second-order terms.
    products: tuple[tuple[int, int], ...]
    normalize: bool
    direct: bool
    #: The number of fits: one, unless the family is symmetric.
    iterations: int
    control: LoessControl
    #: Each axis's position among the formula's predictors, and its name.
    order: tuple[int, ...]
    names: tuple[str, ...]

    @property
    def terms(self) -> int:
        """The number of coefficients of a local polynomial."""
        return 1 + self.d + len(self.products) if self.degree else 1

    @property
    def stretch(self) -> float:
        """How far a span above 1 moves the radius beyond the farthest row."""
        # Long before the cap every weight is 1, and beyond it the squares would underflow.
        return min(self.span, 1e16) ** 0.5 if self.span > 1 else 1.0

    @property
    def leaf_share(self) -> float:
        """The largest share of the rows that a cell of the tree holds uncut."""
        return min(self.span * self.control.cell, 1.0)

    def neighbours(self, n: int) -> int:
        """How many of `n` rows a neighbourhood reaches."""
        return int(min(n, n * self.span + SIZE_NUDGE))

    def basis(self, offsets: FloatArray) -> FloatArray:
        """The polynomial's terms at `offsets`, along the first axis in place of the predictors."""
        basis = np.empty((self.terms, *offsets.shape[1:]))
        basis[0] = 1.0
        if self.degree:
            basis[1 : self.d + 1] = offsets
        for term, (j, k) in enumerate(self.products, self.d + 1):
            np.multiply(offsets[j], offsets[k], out=basis[term])
        return basis
