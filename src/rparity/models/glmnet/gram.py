"""A Newton step's problem as a Gram matrix, for steps that take many sweeps."""

import numpy as np

from rparity.arrays import FloatArray
from rparity.compiled import kernel
from rparity.models.glmnet.descent import MAX_PASSES, N_ACTIVE, N_STRONG, Iterate, Quadratic, dot

# Rows are multiplied in tiles of this many, so that the strong columns stay in the cache.
_TILE_ROWS = 1024
# Forming the products of m columns takes about as long as m / 8 + 1 sweeps over their rows.
_COLUMNS_PER_SWEEP = 8


@kernel
def gram_pays(quadratic: Quadratic, iterate: Iterate, sweeps: int) -> bool:
    """Whether this many sweeps would save more than it costs to form the Gram matrix."""
    size, n = quadratic.columns.shape
    active, strong = iterate.counts[N_ACTIVE], iterate.counts[N_STRONG]
    cost = n * strong * (strong / _COLUMNS_PER_SWEEP + 1) + size * size
    return bool(sweeps * active * (n - size) > cost)


@kernel
def as_gram(quadratic: Quadratic, iterate: Iterate) -> Quadratic:
    """The same problem for the strong columns and the ones. All other products are left at 0."""
    _, columns, weights, residuals, curvature = quadratic
    (size, n), strong, count = columns.shape, iterate.strong, iterate.counts[N_STRONG] + 1
    used = np.full(count + 3, size - 1)
    for a in range(count - 1):
        used[a] = strong[a]
    sums, gram, slopes = np.zeros((count, count + 3)), np.zeros((size, size)), np.zeros(size)
    for start in range(0, n, _TILE_ROWS):
        if iterate.counts[MAX_PASSES] < 0:  # The fit has been interrupted.
            break
        rows = slice(start, start + _TILE_ROWS)
        for a in range(count):
            for b in range(0, a + 1, 4):
                _add_four_products(
                    weights[rows],
                    columns[used[a], rows],
                    columns[used[b], rows],
                    columns[used[b + 1], rows],
                    columns[used[b + 2], rows],
                    columns[used[b + 3], rows],
                    sums[a, b:],
                )
    for a in range(count):
        j = used[a]
        for b in range(a + 1):
            gram[j, used[b]] = gram[used[b], j] = sums[a, b]
        slopes[j], curvature[j] = dot(columns, j, residuals), gram[j, j]
    return Quadratic(True, gram, weights, slopes, curvature)


@kernel(reorder_sums=True)
def _add_four_products(
    weights: FloatArray,
    column: FloatArray,
    a: FloatArray,
    b: FloatArray,
    c: FloatArray,
    d: FloatArray,
    out: FloatArray,
) -> None:
    """Four at a time, because reading the column and its weights is as slow as the arithmetic."""
    with_a = with_b = with_c = with_d = 0.0
    for i in range(len(weights)):
        weighted = weights[i] * column[i]
        with_a += weighted * a[i]
        with_b += weighted * b[i]
        with_c += weighted * c[i]
        with_d += weighted * d[i]
    out[0] += with_a
    out[1] += with_b
    out[2] += with_c
    out[3] += with_d
