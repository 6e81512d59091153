"""What the statistics need of the matrix that maps y to the fit, without ever holding it."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from rparity.arrays import FloatArray, IntArray, chunks
from rparity.errors import InputError
from rparity.models.loess.interpolation import Stencil, slots, stencil
from rparity.models.loess.local_fits import (
    CACHE_ELEMENTS,
    LocalFits,
    long_progress,
    single_threaded,
    weighted_terms,
)
from rparity.models.loess.pseudoinverse import minimum_norm
from rparity.models.loess.smoother import Smoother
from rparity.progress import progress

#: The most numbers in a block of the hat matrix's rows: 8 MB, unless that is under 256 rows.
_ROW_BLOCK_ELEMENTS = 1 << 20
#: The most vertex values and slopes for which the hat matrix is handled by its factors: 32 MB.
_MOST_FACTORS = 1000
#: The most rows for exact deltas in cubic time. This many take hours, and are more than R takes.
_MOST_CUBIC_ROWS = 50_000


def hat_values(smoother: Smoother) -> FloatArray:
    """The diagonal, in linear time: a row's own fit draws on a few vertices only."""
    fits = smoother.first
    if smoother.tree is None:
        return smoother.weights * fits.inverse[0, 0]
    unstable_rows = []
    values = np.empty(smoother.n)
    for rows, (vertices, weights) in smoother.row_stencils():
        offsets = smoother.x[:, None, rows] - fits.centres.take(vertices, axis=1)
        offsets /= fits.radius[vertices]
        terms = weighted_terms(offsets, smoother.spec)
        if fits.flags is not None:
            is_unstable = np.broadcast_to(fits.flags.unstable[vertices], terms.shape[1:]).any(
                axis=0
            )
            unstable_rows.append(rows.start + np.flatnonzero(is_unstable))
        inverse = fits.inverse.take(vertices, axis=2)
        if vertices.shape[1] == 1:
            effects = (inverse[..., 0].transpose(2, 0, 1) @ terms.swapaxes(0, 1)).swapaxes(0, 1)
        else:
            effects = np.einsum("cpkm,pkm->ckm", inverse, terms)
        values[rows] = np.einsum("ckm,ckm->m", effects, weights)
    if any(map(len, unstable_rows)):
        _correct_own_effects(smoother, np.concatenate(unstable_rows), values)
    values *= smoother.weights
    return values


def _correct_own_effects(smoother: Smoother, chosen: IntArray, values: FloatArray) -> None:
    """Find the chosen rows' `values` by the slower route, which unstable vertices need."""
    for group, vertices in _groups(smoother, smoother.x[:, chosen]):
        is_member = np.zeros(smoother.n, dtype=bool)
        is_member[chosen[group]] = True
        for rows, effects in _effects(smoother, smoother.first, vertices):
            own = np.flatnonzero(is_member[rows])
            for part, matrix in _stencil_matrices(smoother, smoother.x[:, rows[own]], vertices):
                values[rows[own[part]]] = np.vecdot(matrix, effects.T[own[part]])


def _rows_in_reach(smoother: Smoother, centres: FloatArray, radius: FloatArray) -> IntArray:
    """The rows in the box around these neighbourhoods."""
    d_smooth = smoother.spec.d_smooth
    x, centres = smoother.x[:d_smooth], centres[:d_smooth]
    low, high = (centres - radius).min(axis=1), (centres + radius).max(axis=1)
    if smoother.spec.d == 1:
        return np.arange(x[0].searchsorted(low[0]), x[0].searchsorted(high[0], side="right"))
    return np.flatnonzero(((x >= low[:, None]) & (x <= high[:, None])).all(axis=0))


def _effects(
    smoother: Smoother, fits: LocalFits, chosen: IntArray | slice, weights: FloatArray | None = None
) -> Iterator[tuple[IntArray, FloatArray]]:
    """Each row's effect, for a weight of 1, on the chosen fits: (fits, coefficients) x rows.

    The rows within reach come in chunks. Direct fits have no use for slopes, and leave them out.
    `weights` are those of the fits, if not the prior ones.
    """
    centres, radius = fits.centres[:, chosen], fits.radius[chosen]
    inverse = fits.inverse[: 1 if smoother.tree is None else None, :, chosen]
    inverse = np.ascontiguousarray(inverse.transpose(2, 0, 1))
    near = _rows_in_reach(smoother, centres, radius)
    unstable = np.flatnonzero(False if fits.flags is None else fits.flags.unstable[chosen])
    weights = smoother.weights if weights is None else weights
    exact = _exact_effects(smoother, centres[:, unstable], radius[unstable], near, weights)
    for part in chunks(len(near), max(CACHE_ELEMENTS // (2 * len(radius)), 128)):
        rows = near[part]
        offsets = smoother.x.take(rows, axis=1)[:, None] - centres[:, :, None]
        offsets /= radius[:, None]
        effects = inverse @ weighted_terms(offsets, smoother.spec).swapaxes(0, 1)
        effects[unstable] = exact[:, : effects.shape[1], part]
        yield rows, effects.reshape(-1, effects.shape[2])


def _exact_effects(
    smoother: Smoother, centres: FloatArray, radius: FloatArray, rows: IntArray, weights: FloatArray
) -> FloatArray:
    """The effects of `rows` from the SVD: fits x coefficients x rows."""
    effects = np.zeros((len(radius), len(centres) + 1, len(rows)))
    for part in chunks(len(radius), CACHE_ELEMENTS // len(rows)):
        offsets, prior = (
            smoother.x.take(rows, axis=1)[:, None] - centres[:, part, None],
            weights[rows],
        )
        found = minimum_norm(offsets, radius[part], prior[None], smoother.spec)
        np.put_along_axis(effects[part], found.counted[:, None], found.operator, axis=2)
        effects[part] /= np.where(prior > 0, prior, 1.0)
    return effects


def _as_matrix(part: Stencil, column_of: IntArray, count: int) -> FloatArray:
    """A stencil as points x (`count` vertices, coefficients); `column_of` places each vertex."""
    kinds, _, points = part.weights.shape
    cells = (np.arange(points) * count + column_of[part.vertices]) * kinds
    cells = cells + np.arange(kinds)[:, None, None]
    matrix = np.bincount(cells.ravel(), part.weights.ravel(), points * count * kinds)
    return np.asarray(matrix, float).reshape(points, -1)


def _groups(smoother: Smoother, points: FloatArray) -> Iterator[tuple[IntArray, IntArray]]:
    """Points that lie together, and the vertices that they draw on: about eight leaves' worth."""
    assert smoother.tree is not None
    tree, most = smoother.tree, max(64, 8 * slots(smoother.spec.d))
    if tree.vertices.shape[1] <= most:
        yield np.arange(points.shape[1]), np.arange(tree.vertices.shape[1])
        return
    parts = chunks(points.shape[1], smoother.stencil_step)
    drawn_on = np.concatenate([stencil(tree, points[:, part]).vertices for part in parts], axis=1)
    waiting = [np.arange(points.shape[1])]
    while waiting:
        group = waiting.pop()
        vertices = np.flatnonzero(np.bincount(drawn_on[:, group].ravel()))
        if len(vertices) <= most:
            yield group, vertices
        else:
            spread = points[:, group]
            order = spread[np.ptp(spread, axis=1).argmax()].argpartition(len(group) // 2)
            waiting += np.split(group[order], [len(group) // 2])


def _stencil_matrices(
    smoother: Smoother, points: FloatArray, vertices: IntArray
) -> Iterator[tuple[slice, FloatArray]]:
    """For chunks of `points`, the matrix that interpolates them from `vertices`."""
    assert smoother.tree is not None
    column_of = np.zeros(smoother.tree.vertices.shape[1], dtype=np.intp)
    column_of[vertices] = np.arange(len(vertices))
    for part in chunks(points.shape[1], smoother.stencil_step // 2):
        yield part, _as_matrix(stencil(smoother.tree, points[:, part]), column_of, len(vertices))


def predict_with_variance(smoother: Smoother, points: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The surface at `points`, and its variance for a residual scale of 1."""
    inside = smoother.rows.normalised(points)
    reached = smoother.reaches(inside)
    inside = inside.compress(reached, axis=1)
    values, variances = np.full((2, len(reached)), np.nan)
    if not inside.size:
        return values, variances
    if smoother.tree is None:
        values[reached], variances[reached] = _direct_with_variance(smoother, inside)
    else:
        values = smoother.predict(points)
        with single_threaded(smoother.first.coefficients.size**2 * max(smoother.n, len(values))):
            variances[reached] = _blended_variance(smoother, inside)
    return values, variances / smoother.rows.top_weight


def _direct_with_variance(smoother: Smoother, points: FloatArray) -> tuple[FloatArray, FloatArray]:
    fits = smoother.direct(points)
    row_variance = smoother.last_weights * smoother.robust
    # Points that follow each other in this order reach much the same rows.
    order, variances = points[0].argsort(), np.zeros(points.shape[1])
    with long_progress(len(order), smoother.n, "standard errors") as advance:
        for part in chunks(len(order), max(16, CACHE_ELEMENTS // (2 * smoother.n))):
            for rows, effects in _effects(smoother, fits, order[part], smoother.last_weights):
                variances[order[part]] += np.square(effects) @ row_variance[rows]
            advance(part.stop - part.start)
    return fits.coefficients[0], variances


def _blended_variance(smoother: Smoother, points: FloatArray) -> FloatArray:
    variances, root = np.empty(points.shape[1]), np.sqrt(smoother.weights)
    with long_progress(len(variances), smoother.n, "standard errors") as advance:
        for group, vertices in _groups(smoother, points):
            covariance = np.zeros((len(vertices) * (smoother.spec.d + 1),) * 2)
            for rows, effects in _effects(smoother, smoother.first, vertices):
                effects *= root[rows]
                covariance += effects @ effects.T
            for part, matrix in _stencil_matrices(smoother, points[:, group], vertices):
                variances[group[part]] = np.vecdot(matrix @ covariance, matrix)
            advance(len(group))
    return np.maximum(variances, 0.0)


def hat_rows(smoother: Smoother, chosen: slice) -> FloatArray:
    """Some rows of the hat matrix."""
    block = np.zeros((chosen.stop - chosen.start, smoother.n))
    if smoother.tree is None:
        for rows, effects in _effects(smoother, smoother.first, chosen):
            block[:, rows] = effects
    else:
        points = smoother.x[:, chosen]
        for group, vertices in _groups(smoother, points):
            for part, matrix in _stencil_matrices(smoother, points[:, group], vertices):
                for rows, effects in _effects(smoother, smoother.first, vertices):
                    block[group[part, None], rows] = matrix @ effects
    block *= smoother.weights
    return block


def row_blocks(n: int) -> list[slice]:
    """Blocks of the hat matrix's rows that are small enough to hold."""
    return list(chunks(n, max(_ROW_BLOCK_ELEMENTS // n, min(256, 16 * _ROW_BLOCK_ELEMENTS // n))))


def exact_deltas(smoother: Smoother) -> tuple[float, float]:
    """The traces of Q and of its square, where Q = (I - H)(I - H)'."""
    n, factors = smoother.n, smoother.first.coefficients.size
    with single_threaded(n * n * max(n, factors)):
        if smoother.tree is not None and factors <= min(_MOST_FACTORS, n // 4):
            return _deltas_from_factors(smoother)
        return _deltas_from_rows(smoother)


def _deltas_from_rows(smoother: Smoother) -> tuple[float, float]:
    def residual_rows(chosen: slice) -> FloatArray:
        block = hat_rows(smoother, chosen)
        block.ravel()[chosen.start :: smoother.n + 1] -= 1.0
        return block

    if smoother.n > _MOST_CUBIC_ROWS:
        raise InputError(
            f'With these settings, statistics="exact" takes at most {_MOST_CUBIC_ROWS:,} rows; '
            f'the data has {smoother.n:,}. Use statistics="approximate".'
        )
    blocks, one, two = row_blocks(smoother.n), 0.0, 0.0
    with progress(len(blocks) * (len(blocks) + 1) // 2, "blocks") as advance:
        for k, chosen in enumerate(blocks):
            block = residual_rows(chosen)
            product = block @ block.T
            one, two = one + product.trace(), two + np.vdot(product, product)
            advance(1)
            for earlier in blocks[:k]:
                product = block @ residual_rows(earlier).T
                two += 2 * np.vdot(product, product)
                advance(1)
    # A fit through every row leaves nothing but rounding error.
    return (float(one), float(two)) if one > 1e-20 else (0.0, 0.0)


def _deltas_from_factors(smoother: Smoother) -> tuple[float, float]:
    """H = B P, where P maps y to the vertices and B interpolates, so small products suffice."""
    fits = smoother.first
    count, vertices = fits.coefficients.size, np.arange(len(fits.radius))
    bb, pp, pb = np.zeros((3, count, count))
    with progress(smoother.n, "rows") as advance:
        for rows, effects in _effects(smoother, fits, vertices):
            effects *= smoother.weights[rows]
            pp += effects @ effects.T
            for part, matrix in _stencil_matrices(smoother, smoother.x[:, rows], vertices):
                bb += matrix.T @ matrix
                pb += effects[:, part] @ matrix
            advance(len(rows))
    # I - Q = H + H' - H H' has the same non-zero eigenvalues as this matrix.
    small = np.block([[pb - pp @ bb, pp - pp @ pb.T], [bb, pb.T]])
    trace = small.trace()
    return float(smoother.n - trace), float(smoother.n - 2 * trace + np.vdot(small, small.T))
