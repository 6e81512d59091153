"""Eigenvectors with the signs that R's `eigen` gives them, on which `mvrnorm`'s draws depend.

LAPACK's choice of a vector's sign, and of a basis for equal eigenvalues, turns on the last bits of
the tridiagonal matrix that it first makes. Those bits differ with the BLAS. So that step is taken
here, by the Householder reduction of Dongarra, Sorensen and Hammarling (1989, Journal of
Computational and Applied Mathematics 27, 215-227), with every sum in the order of the reference
BLAS, which R ships with.
"""

import math
from functools import lru_cache

import numpy as np

from rparity.arrays import FloatArray, read_only

# Past this many variables the ordered sums take seconds, so NumPy's own BLAS sets the signs.
MOST_ORDERED = 500
# As R calls it, LAPACK works in panels of 28 columns while more than 32 columns are left.
_PANEL, _UNBLOCKED = 28, 32


def eigen(matrix: FloatArray) -> tuple[FloatArray, FloatArray]:
    """A symmetric matrix's eigenvalues, largest first, and its eigenvectors as columns."""
    return _eigen(matrix.tobytes(), len(matrix))


@lru_cache(maxsize=1)  # A simulation draws with the same matrix again and again.
def _eigen(packed: bytes, p: int) -> tuple[FloatArray, FloatArray]:
    from scipy.linalg import eigh

    lower = np.tril(np.frombuffer(packed).reshape(p, p))
    reflections = _reduce(lower) if p <= MOST_ORDERED else []
    values, vectors = eigh(lower, lower=True, driver="evr")
    for tau, v in reversed(reflections):
        vectors -= np.outer(tau * v, v @ vectors)
    return read_only(values[::-1]), read_only(vectors[:, ::-1])


def _reduce(lower: FloatArray) -> list[tuple[float, FloatArray]]:
    """Make a lower triangle tridiagonal, in place, and return the reflections I - tau v v'."""
    p, start, reflections = len(lower), 0, []
    while start < p - 1:
        blocked = p - start > _UNBLOCKED
        stop = start + (_PANEL if blocked else 1)
        # A reflection takes v w' + w v' off the matrix. Within a panel that update is put off.
        vs, ws = np.zeros((2, stop - start, p))
        for done, j in enumerate(range(start, stop)):
            earlier_v, earlier_w, rest = vs[:done], ws[:done], slice(j + 1, p)
            pending = earlier_v * earlier_w[:, [j]], earlier_w * earlier_v[:, [j]]
            lower[j:, j] = _sum(np.vstack([lower[:, j], -pending[0], -pending[1]]))[j:]
            v, w = vs[done], ws[done]
            tau = _reflect(lower[rest, j], v[rest])
            w[rest] = _symmetric_product(lower[rest, rest], v[rest], 1.0 if blocked else tau)
            if blocked:
                pending = (
                    earlier_v.T * _sum((earlier_w * v).T),
                    earlier_w.T * _sum((earlier_v * v).T),
                )
                w[rest] = tau * _sum(np.vstack([w, -pending[0].T, -pending[1].T]))[rest]
            w += -0.5 * tau * _sum(w * v) * v
            reflections.append((tau, v))
        for v, w in zip(vs[:, stop:], ws[:, stop:], strict=True):
            lower[stop:, stop:] = np.tril(lower[stop:, stop:] - np.outer(v, w) - np.outer(w, v))
        start = stop
    return reflections


def _reflect(column: FloatArray, v: FloatArray) -> float:
    """Clear a column after its first entry. Fill in the reflection's `v` and return its tau."""
    first, others = column[0], math.sqrt(_sum(np.append(0.0, column[1:] * column[1:])))
    v[0] = 1
    if others == 0:
        return 0.0
    small, large = sorted([abs(first), others])
    image = -math.copysign(large * math.sqrt(1 + (small / large) * (small / large)), first)
    v[1:] = column[1:] * (1 / (first - image))
    column[0], column[1:] = image, 0
    return (image - first) / image


def _symmetric_product(lower: FloatArray, v: FloatArray, factor: float) -> FloatArray:
    """factor x A v, from the lower triangle of A."""
    return _sum((lower * (factor * v)).T) + factor * _sum(np.tril(lower, -1) * v[:, None])


def _sum(terms: FloatArray) -> FloatArray:
    """The sum over the first axis, strictly in order, which `sum` does not promise."""
    return terms.cumsum(axis=0)[-1]
