"""Exhaustive search for the best subsets, by branch and bound.

The tree is that of Gatu and Kontoghiorghes (2006). A node is a list of columns, of which the first
few are fixed, with its QR triangle. The triangle gives the fit of every leading part of the list
at no cost. Child j drops column j and fixes those before it, so the tree holds each subset once.
No subset fits better than the list that holds it, which cuts most branches. Putting the strongest
columns first (Hofmann, Gatu and Kontoghiorghes 2007) makes the largest branches the ones that lack
them, and so the ones most surely cut.

The kernels read only the upper half of a triangle, from its first free row on. A node of m columns
has the response in column m.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from rparity.arrays import FloatArray, IntArray
from rparity.compiled import compiled, kernel
from rparity.progress import progress
from rparity.selection.subsets.greedy import TIE, TOLERANCE, Ranking

#: The search returns to Python, for Ctrl-C and the progress bar, after about this many operations.
_WORK_AT_ONCE = 200_000_000
#: Sorting repays its cost only near the root, where this share of all columns is free (by timing).
_WORTH_SORTING = 0.6
#: How many places at the end of a subset `_useless_columns` fills in one go.
_SCREENED_PLACES = 3
#: It trusts pivots above this share of their column. With two such pivots, rounding moves a sum of
#: squares by at most about 1e-16 / 1e-3^2 of it for each row summed, far within the margin.
_LEAST_PIVOT, _MARGIN = 1e-3, 1e-6


class _Path(NamedTuple):
    """The nodes from the root down to the one in hand."""

    triangles: FloatArray
    columns: IntArray
    sizes: IntArray
    fixed: IntArray
    #: The child that each node makes next. They count down, so that the weak columns go first.
    next_child: IntArray


class _Best(NamedTuple):
    """The best subsets so far. The first axis is the size, from 0, and the second the rank."""

    rss: FloatArray
    columns: IntArray


def exhaustive(triangle: FloatArray, rank: int, largest: int, nbest: int) -> Ranking:
    """The best subsets of independent columns. The arguments are as for the greedy searches."""
    p, levels = triangle.shape[1] - 1, largest + 1
    path = _Path(
        np.zeros((levels, p + 1, p + 1)),
        np.zeros((levels, p), np.intp),
        *(np.zeros(levels, np.intp) for _ in range(3)),
    )
    path.triangles[0, : len(triangle)], path.columns[0], path.sizes[0] = triangle, np.arange(p), p
    best = _Best(np.full((levels, nbest), np.inf), np.zeros((levels, nbest, largest), np.intp))
    search, scratch = compiled(_search), np.zeros((p + 4, p + 1))
    depth, nodes = search(path, best, scratch, 0, True)
    with progress(None, "branch") as advance:
        while depth >= 0:
            advance(nodes)
            depth, nodes = search(path, best, scratch, depth, False)
    found = np.isfinite(best.rss)
    return [
        list(map(tuple, best.columns[size, found[size], :size].tolist()))
        for size in range(1, levels)
    ]


@kernel
def _search(
    path: _Path, best: _Best, scratch: FloatArray, depth: int, is_new: bool
) -> tuple[int, int]:
    """Walk the tree for a while. Returns the depth to go on from, or -1, and the nodes made."""
    triangles, _, sizes, fixed, next_child = path
    work = nodes = 0
    while depth >= 0:
        if is_new:
            is_new, work = False, work + (sizes[depth] - fixed[depth] + 8) ** 3 // 2
            next_child[depth] = _enter(path, depth, best, scratch)
        if work > _WORK_AT_ONCE:
            break
        m, k = sizes[depth], fixed[depth]
        # Child j holds subsets of j + 1 columns and more.
        j = min(next_child[depth], _reach(best.rss, triangles[depth, m, m] ** 2, k, m - 1) - 1)
        if j < k:
            depth -= 1
            continue
        next_child[depth] = j - 1
        # The last child takes its parent's place, so the path is no longer than a subset.
        child = depth + (j > k)
        _drop_column(path, depth, child, j, scratch[0])
        depth, is_new, nodes = child, True, nodes + 1
    return depth, nodes


@kernel
def _enter(path: _Path, depth: int, best: _Best, scratch: FloatArray) -> int:
    """Note a new node's own subsets, and return the last of its children that may hold better."""
    triangle, order, rss = path.triangles[depth], path.columns[depth], best.rss
    m, k = path.sizes[depth], path.fixed[depth]
    reach = _reach(rss, triangle[m, m] ** 2, k, m)
    if m - k >= _WORTH_SORTING * len(order) and reach - k > _SCREENED_PLACES:
        _sort_by_strength(triangle, order, k, m, scratch)
    last = min(_note_leading(triangle, order, k, m, best), m - 2)
    reach = _reach(rss, triangle[m, m] ** 2, k, m - 1)
    first = max(k, reach - _SCREENED_PLACES)
    if first > last or first == reach:
        return last
    useless = _useless_columns(triangle, first, m, reach - first, rss, scratch)
    if useless == m - first:
        return first - 1
    if first > k or not useless:
        return last
    # Go straight to the node that lacks them all, and spare a screen for each one on the way.
    for _ in range(useless - 1):
        _drop_column(path, depth, depth, k, scratch[0])
    return k


@kernel
def _span(start: int, stop: int) -> range:
    """`range`, unsigned. numba tests a signed index for wrapping, which stops vector code."""
    return range(np.uintp(start), np.uintp(stop))


@kernel
def _reach(rss: FloatArray, lowest: float, k: int, m: int) -> int:
    """The largest size up to m at which `lowest` would match or beat a best subset, or else k."""
    size = min(m, len(rss) - 1)
    while size > k and lowest >= rss[size, -1] * (1 + TIE):
        size -= 1
    return size


@kernel
def _drop_column(path: _Path, parent: int, child: int, j: int, carried: FloatArray) -> None:
    """Write the parent's child j. Its triangle comes from rotating row j into each later row."""
    triangles, m = path.triangles, path.sizes[parent]
    path.sizes[child], path.fixed[child] = m - 1, j
    for i in range(m - 1):
        path.columns[child, i] = path.columns[parent, i + (i >= j)]
    for column in _span(j + 1, m + 1):
        carried[column] = triangles[parent, j, column]
    for row in range(j + 1, m + 1):
        cosine, sine = _rotation(carried[row], triangles[parent, row, row])
        for column in _span(row, m + 1):
            upper, lower = carried[column], triangles[parent, row, column]
            triangles[child, row - 1, column - np.uintp(1)] = cosine * upper + sine * lower
            carried[column] = cosine * lower - sine * upper


@kernel
def _rotation(upper: float, lower: float) -> tuple[float, float]:
    """The cosine and sine of the Givens rotation that turns `lower` to 0."""
    length = math.sqrt(upper * upper + lower * lower)
    return (upper / length, lower / length) if length > 0 else (1.0, 0.0)


@kernel
def _sort_by_strength(
    triangle: FloatArray, order: IntArray, k: int, m: int, scratch: FloatArray
) -> None:
    """Put the free columns in falling order of what the fit would lose without each."""
    losses, direction = scratch[0], scratch[1]
    for j in range(k, m):
        # Row j of the triangle's inverse. The order only steers the search, so a dependent column
        # may have any pivot but 0.
        for column in range(j, m + 1):
            direction[column] = 0.0
        direction[j], square = 1.0, 0.0
        for row in range(j, m):
            pivot = triangle[row, row]
            entry = direction[row] / (pivot if abs(pivot) > TOLERANCE else TOLERANCE)
            square += entry * entry
            for column in _span(row + 1, m + 1):
                direction[column] -= entry * triangle[row, column]
        losses[j] = direction[m] ** 2 / square
    for j in range(k + 1, m):
        i = j - 1
        while i >= k and losses[i] < losses[i + 1]:
            losses[i], losses[i + 1] = losses[i + 1], losses[i]
            order[i], order[i + 1] = order[i + 1], order[i]
            _swap_with_next(triangle, i, k, m)
            i -= 1


@kernel
def _swap_with_next(triangle: FloatArray, i: int, k: int, m: int) -> None:
    triangle[i + 1, i] = 0.0
    for row in range(k, i + 2):
        triangle[row, i], triangle[row, i + 1] = triangle[row, i + 1], triangle[row, i]
    cosine, sine = _rotation(triangle[i, i], triangle[i + 1, i])
    for column in _span(i, m + 1):
        upper, lower = triangle[i, column], triangle[i + 1, column]
        triangle[i, column] = cosine * upper + sine * lower
        triangle[i + 1, column] = cosine * lower - sine * upper


@kernel
def _note_leading(triangle: FloatArray, order: IntArray, k: int, m: int, best: _Best) -> int:
    """Note the node's leading parts that are independent, and return the size of the longest."""
    independent = k
    while independent < m and abs(triangle[independent, independent]) > TOLERANCE:
        independent += 1
    rss, longest = 0.0, min(independent, len(best.rss) - 1)
    for size in range(m, k, -1):
        rss += triangle[size, m] ** 2
        if size <= longest and rss <= best.rss[size, -1] * (1 + TIE):
            _note(order, size, rss, best)
    return independent


@kernel
def _note(order: IntArray, size: int, rss: float, best: _Best) -> None:
    """Rank a subset. Of two that tie, that with the earlier columns comes first."""
    sums, subsets = best.rss[size], best.columns[size]
    subset = np.empty(size, np.intp)
    for i in range(size):
        place = 0
        for j in range(size):
            place += order[j] < order[i]
        subset[place] = order[i]
    rank = len(sums)
    while rank > 0 and rss <= sums[rank - 1] * (1 + TIE):
        if rss >= sums[rank - 1] * (1 - TIE):
            i = 0
            while i < size - 1 and subset[i] == subsets[rank - 1, i]:
                i += 1
            if subset[i] > subsets[rank - 1, i]:
                break
        rank -= 1
        for i in range(size):
            if rank + 1 < len(sums):
                subsets[rank + 1, i] = subsets[rank, i]
        if rank + 1 < len(sums):
            sums[rank + 1] = sums[rank]
    if rank < len(sums):
        sums[rank] = rss
        for i in range(size):
            subsets[rank, i] = subset[i]


@kernel
def _useless_columns(
    triangle: FloatArray, k: int, m: int, places: int, rss: FloatArray, gram: FloatArray
) -> int:
    """How many columns in a row, from k on, begin no best filling of one to three more `places`.

    Most nodes lie where subsets have few places left, and there the bounds cut little. Inner
    products try each filling in a few operations. They lose digits on nearly dependent columns,
    so they only rule branches out, and any doubt is left to the tree.
    """
    n = m - k
    for a in range(n + 1):
        for b in _span(a, n + 1):
            gram[a, b] = 0.0
        for row in range(k, k + a + 1):
            # With more columns than observations, most rows are empty.
            entry = triangle[row, k + a]
            if entry != 0:
                for b in _span(a, n + 1):
                    gram[a, b] += entry * triangle[row, np.uintp(k) + b]
    squares, products, floors = gram[-1], gram[-2], gram[-3]
    for a in range(n):
        floors[a] = _LEAST_PIVOT * gram[a, a]
    for a in range(n):
        if gram[a, a] <= TOLERANCE**2:
            continue
        after_one = (1 - _MARGIN) * gram[n, n] - gram[a, n] ** 2 / gram[a, a]
        if after_one <= rss[k + 1, -1]:
            return a
        if places == 1:
            continue
        for b in _span(a + 1, n):
            slope = gram[a, b] / gram[a, a]
            squares[b] = gram[b, b] - slope * gram[a, b]
            products[b] = gram[b, n] - slope * gram[a, n]
        for b in range(a + 1, n):
            after_two = after_one - products[b] ** 2 / squares[b]
            if squares[b] <= floors[b] or after_two <= rss[k + 2, -1]:
                return a
            if places == 2:
                continue
            slope, needed, doubtful = gram[a, b] / gram[a, a], after_two - rss[k + 3, -1], False
            reciprocal, coefficient = 1 / squares[b], products[b] / squares[b]
            for c in _span(b + 1, n):
                cross = gram[b, c] - slope * gram[a, c]
                square = squares[c] - cross * cross * reciprocal
                product = products[c] - cross * coefficient
                doubtful |= (square <= floors[c]) | (product * product >= needed * square)
            if doubtful:
                return a
    return n
