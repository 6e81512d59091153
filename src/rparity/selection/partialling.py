"""What a least-squares fit gains or loses by a column, read from a QR triangle.

The triangle of the weighted columns and the response has their inner products, so every fit to
some of those columns can be made from it alone, with no pass over the rows. Throughout, the
response is the triangle's last column.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rparity.arrays import FloatArray, IntArray
from rparity.inference.submodels import triangle_with

#: An update is trusted while the other columns leave this share of each column unspanned. Its
#: error is about 1e-16 over that share, and R aliases no column above 1e-7, in any order.
LEAST_INDEPENDENCE = 1e-5
#: A residual sum of squares below this share of the response's own is rounding noise.
EXACT = 1e-24


def scaled_triangle(
    x: FloatArray, y: FloatArray, weights: FloatArray | None
) -> tuple[FloatArray, FloatArray]:
    """The triangle of x's columns, scaled to length 1, and of y; and those lengths.

    It has a row more than any independent set has columns, for the residual.
    """
    p = x.shape[1]
    triangle = np.zeros((min(p, len(x)) + 1, p + 1), order="F")
    found = triangle_with(x, y, weights)
    triangle[: len(found)] = found
    lengths = np.hypot.reduce(triangle[:, :p], axis=0)
    lengths[lengths == 0] = 1.0
    triangle[:, :p] /= lengths
    return triangle, lengths


@dataclass(frozen=True, eq=False)
class Partialled:
    """Some columns outside a model and the response, split by the span of the columns inside."""

    #: The triangle of the columns inside. Only its upper half counts.
    inside: FloatArray
    #: The coordinates of the others within that span, and in the rest of the space.
    fitted: FloatArray
    residuals: FloatArray

    @classmethod
    def of(
        cls,
        triangle: FloatArray,
        inside: Sequence[int] | IntArray,
        outside: Sequence[int] | IntArray = (),
    ) -> Partialled:
        from scipy.linalg.lapack import dgeqrf, dormqr

        others, size = triangle[:, [*outside, -1]], len(inside)
        if not size:
            return cls(np.zeros((0, 0)), others[:0], others)
        reflectors, scales, _, _ = dgeqrf(triangle[:, inside], lwork=64 * size, overwrite_a=True)
        others = dormqr("L", "T", reflectors, scales, others, 64 * others.shape[1])[0]
        return cls(reflectors[:size], others[:size], others[size:])

    @property
    def rss(self) -> float:
        """The residual sum of squares of the model."""
        return float(self.residuals[:, -1] @ self.residuals[:, -1])

    def inverse(self) -> FloatArray:
        """The triangle's inverse. Its row j points where only column j of the model reaches.

        One over that row's length is the share of column j that the others do not span.
        """
        from scipy.linalg.lapack import dtrtri

        if not len(self.inside):
            return self.inside
        inverse, singular = dtrtri(self.inside)
        return np.full(inverse.shape, np.inf) if singular else np.triu(inverse)


def factored(triangle: FloatArray, columns: list[int]) -> tuple[Partialled, FloatArray, float]:
    """A model, its inverse, and the least share of a column that the others leave unspanned."""
    if len(columns) >= len(triangle):
        return Partialled.of(triangle, []), np.zeros((0, 0)), 0.0
    model = Partialled.of(triangle, columns)
    inverse = model.inverse()
    with np.errstate(all="ignore"):
        longest = float(np.vecdot(inverse, inverse).max(initial=1.0))
    return model, inverse, longest**-0.5 if longest == longest else 0.0
