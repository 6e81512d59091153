"""Indices drawn with given probabilities.

Which item a uniform selects depends on the order in which R lays the items out, and on the last
bit of its running sums. So sums here run left to right (`cumsum`), never pairwise (`sum`).
"""

from functools import lru_cache

import numpy as np

from rparity.arrays import FloatArray, IntArray, read_only
from rparity.rng.indices import indices_with_uniforms
from rparity.rng.twister import Twister

# R uses Walker's method when more items than this have over a tenth of the mean probability.
_MANY_ITEMS = 200


def weighted_indices(
    source: Twister, weights: FloatArray, size: int, replace: bool, rounding: bool
) -> IntArray:
    """`size` indices into `weights`, which are finite, not negative and not all zero."""
    prob = weights / weights.cumsum()[-1]
    n = len(prob)
    if replace and n > _MANY_ITEMS and np.count_nonzero(n * prob > 0.1) > _MANY_ITEMS:
        cutoffs, aliases = _alias_table(prob.tobytes())
        if rounding:
            points = source.uniforms(size) * n
            cells = points.astype(np.intp)
            return np.where(points < cutoffs[cells], cells, aliases[cells])
        cells, coins = indices_with_uniforms(source, n, size)
        return np.where(coins < cutoffs[cells] - cells, cells, aliases[cells])
    order = prob.argsort()[::-1][: np.count_nonzero(weights)]
    ranked, uniforms = prob[order], source.uniforms(size)
    if replace or size < 2:
        ranks = ranked[:-1].cumsum().searchsorted(uniforms)
    else:
        ranks = np.array(_successive_draws(ranked, uniforms.tolist()))
    # R's order among equal probabilities is slow to find, and matters only if one was drawn.
    ties = ranked[1:] == ranked[:-1]
    if ties.any() and (np.append(ties, False) | np.append(False, ties))[ranks].any():
        order = _heapsort_order(prob.tobytes())
    return order[ranks]


# Both tables are cached, by the bytes of the probabilities, for loops that resample with the same.
@lru_cache(maxsize=1)
def _alias_table(packed: bytes) -> tuple[FloatArray, IntArray]:
    """Walker's (1977) table: cell i gives i below its cutoff, and its alias above.

    Cells short of the mean are topped up in order, from the last cell that has a surplus. A donor
    that falls short joins the end of the queue.
    """
    prob = np.frombuffer(packed)
    n = len(prob)
    scaled = prob * n
    queue, donors = (scaled < 1).nonzero()[0].tolist(), (scaled >= 1).nonzero()[0].tolist()
    shares, aliases = scaled.tolist(), list(range(n))
    for cell in queue:
        if not donors:
            break
        aliases[cell] = donor = donors[-1]
        shares[donor] += shares[cell] - 1
        if shares[donor] < 1:
            queue.append(donors.pop())
    return np.array(shares) + np.arange(n), np.array(aliases, np.intp)


@lru_cache(maxsize=1)
def _heapsort_order(packed: bytes) -> IntArray:
    """The items from most to least likely, with ties where a heapsort on a min-heap leaves them."""
    # Small whole numbers compare faster than floats that lie scattered in memory.
    keys = np.unique(np.frombuffer(packed), return_inverse=True)[1].tolist()
    n = len(keys)
    items = list(range(n))

    def sink(hole: int, key: int, item: int, end: int) -> None:
        while (child := 2 * hole + 1) < end:
            if child + 1 < end and keys[child + 1] < keys[child]:
                child += 1
            if key <= keys[child]:
                break
            keys[hole], items[hole], hole = keys[child], items[child], child
        keys[hole], items[hole] = key, item

    for top in reversed(range(n // 2)):
        sink(top, keys[top], items[top], n)
    for end in range(n - 1, 0, -1):
        item, items[end] = items[end], items[0]
        sink(0, keys[end], item, end)
    return read_only(np.array(items, np.intp))


def _successive_draws(prob: FloatArray, uniforms: list[float]) -> list[int]:
    """Draw without replacement: the first item whose running sum reaches u x the mass left.

    A Fenwick (1994) tree of partial sums finds it in logarithmic time. The tree's sums round
    differently, so a target within rounding of an item's edge is settled by the running sum itself.
    """
    n = len(prob)
    span = 1 << n.bit_length()
    sums = np.concatenate([[0.0], prob, np.zeros(span - n - 1)]).cumsum()
    nodes = np.arange(span)
    tree = (sums - sums[nodes & (nodes - 1)]).tolist()
    strides = [span >> level for level in range(1, span.bit_length())]
    slack = 16 * n * 2.0**-52  # well above the rounding of n additions and n removals
    masses, mass_left = prob.tolist(), 1.0
    drawn: list[int] = []
    present, settled = np.ones(n, bool), 0
    for uniform in uniforms:
        rest = target = mass_left * uniform
        item, covering = 0, []
        for stride in strides:
            node = item + stride
            if tree[node] < rest:
                rest -= tree[node]
                item = node
            else:
                covering.append(node)
        if not (item < n and slack < rest < masses[item] - slack):
            present[drawn[settled:]], settled = False, len(drawn)
            remaining = present.nonzero()[0]
            item = int(remaining[prob[remaining[:-1]].cumsum().searchsorted(target)])
            covering = [item // stride * stride + stride for stride in strides if not item & stride]
        mass, masses[item] = masses[item], 0.0
        for node in covering:
            tree[node] -= mass
        mass_left -= mass
        drawn.append(item)
    return drawn
