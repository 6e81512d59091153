"""R's own solver, for the local fits whose normal equations would lose too many digits."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from rparity.arrays import BoolArray, FloatArray, IntArray
from rparity.blas import one_thread_for
from rparity.models.loess.local_fits import LocalFits, SvdFlags, length, long_progress, tricube
from rparity.models.loess.specification import LoessSpec

_EPSILON = float(np.finfo(float).eps)
#: The inverse normal matrix loses the square of the singular values' ratio: here 7 of 16 digits.
_MOST_CONDITION = 3e3


class MinimumNorm(NamedTuple):
    """Minimum-norm fits, which run along the first axis of each array."""

    #: The positions, among the rows offered, of some that include all with any weight.
    counted: IntArray
    #: (Value and slopes) x `counted`: what turns their responses into the coefficients.
    operator: FloatArray
    inverse: FloatArray
    singular: BoolArray
    unstable: BoolArray


def minimum_norm(
    offsets: FloatArray, radius: FloatArray, weights: FloatArray, spec: LoessSpec
) -> MinimumNorm:
    """Least squares in columns of unit length. `offsets` is axes x fits x rows."""
    offsets = offsets / radius[:, None]
    counted, root = _rows_that_count(offsets[: spec.d_smooth], weights, spec.terms)
    basis = spec.basis(np.take_along_axis(offsets, counted[None], axis=2))
    design = (basis * root).transpose(1, 2, 0)
    norms = np.sqrt(np.einsum("jrp,jrp->jp", design, design))
    norms[norms == 0] = 1.0
    left, values, right = np.linalg.svd(design / norms[:, None], full_matrices=False)
    # R's cut-off is 100 epsilon. Long columns gather more rounding error than that.
    kept = values > max(100, design.shape[1]) * _EPSILON * values[:, :1]
    reciprocal = np.divide(1.0, values, out=np.zeros_like(values), where=kept)
    half = right.swapaxes(1, 2) * reciprocal[:, None] / norms[:, :, None]
    wanted = half[:, : spec.d + 1].copy()
    wanted[:, 1:] /= radius[:, None, None]
    return MinimumNorm(
        counted,
        operator=wanted @ left.swapaxes(1, 2) * root[:, None],
        inverse=wanted @ half.swapaxes(1, 2),
        singular=kept.sum(axis=1) < spec.terms,
        unstable=values[:, 0] * reciprocal.max(axis=1) > _MOST_CONDITION,
    )


def refit_by_svd(
    fits: LocalFits,
    batches: Iterable[tuple[IntArray, IntArray]],
    x: FloatArray,
    weights: FloatArray,
    y: FloatArray,
    spec: LoessSpec,
) -> LocalFits:
    """Replace some fits by R's minimum-norm solution.

    A batch lists centres, and the rows that they may reach: for each of them, or once for all.
    """
    count, kept = len(fits.radius), min(spec.terms, spec.d + 1)
    flags, needed = SvdFlags.none(count), 0
    with (
        one_thread_for(spec.terms * x.shape[1]),
        long_progress(count, x.shape[1], "local fits") as advance,
    ):
        for chosen, near in batches:
            offsets = x.take(near, axis=1) - fits.centres[:, chosen, None]
            found = minimum_norm(offsets, fits.radius[chosen], weights[near], spec)
            responses = y[np.take_along_axis(near, found.counted, axis=1)]
            fits.coefficients[:kept, chosen] = np.vecdot(found.operator, responses[:, None]).T
            fits.inverse[:kept, :, chosen] = found.inverse.transpose(1, 2, 0)
            flags.singular[chosen], flags.unstable[chosen] = found.singular, found.unstable
            # A few will do: the search for a workable span comes back for the others.
            for k in np.flatnonzero(~found.operator.any(axis=(1, 2)))[:8]:
                centre = fits.centres[: spec.d_smooth, chosen[k], None]
                needed = max(needed, _rows_to_reach(x[: spec.d_smooth] - centre, weights))
            advance(len(chosen))
    return fits._replace(flags=flags._replace(needed=needed))


def _rows_to_reach(offsets: FloatArray, weights: FloatArray) -> int:
    """The size of the smallest neighbourhood that has a weighted row inside it."""
    distance = length(offsets)
    nearest = distance[weights > 0].min(initial=np.inf)
    return int((distance <= nearest * (1 + 1e-12)).sum()) + 1


def _rows_that_count(
    offsets: FloatArray, weights: FloatArray, at_least: int
) -> tuple[IntArray, FloatArray]:
    """For each centre, rows that include all that have weight, and the roots of their weights."""
    kernel = tricube(length(offsets))
    kernel *= weights > 0
    # A row that only rounding puts inside the radius is on it. Scaling the columns would blow its
    # weight up, and make the slopes noise. A few epsilon inside, the tricube is about 1e-45.
    kernel[kernel < np.maximum(1e-24 * kernel.max(axis=1, keepdims=True), 1e-40)] = 0.0
    width = min(max(int(np.count_nonzero(kernel, axis=1).max()), at_least), kernel.shape[1])
    rows = (-kernel).argpartition(width - 1)[:, :width]
    return rows, np.sqrt(np.take_along_axis(kernel * weights, rows, axis=1))
