"""Forward selection, backward elimination and sequential replacement.

Each takes a triangle from `scaled_triangle`, whose first `rank` columns are independent and span
the rest, and returns the best subsets of each size from 1 to `largest`. With `nbest` above 1 those
are, as in leaps, the best of all the subsets that the search came across.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from rparity.arrays import FloatArray
from rparity.selection.partialling import Partialled

#: A column is dependent if others span all but this share of its length, as in leaps.
TOLERANCE = 5e-10
#: Sums of squares that agree to this share differ by rounding alone, so the first one wins.
TIE = 1e-11

Subset = tuple[int, ...]
#: For each size from 1 on, its subsets from the best down.
Ranking = list[list[Subset]]


def forward(triangle: FloatArray, rank: int, largest: int, nbest: int) -> Ranking:
    """Add the column that lowers the residual sum of squares most, again and again."""
    seen, chosen = _Seen(triangle, largest, nbest), list[int]()
    residuals = triangle.copy()
    for _ in range(largest):
        response, squares = residuals[:, -1], np.vecdot(residuals.T, residuals.T)
        gains = _gains(response @ residuals[:, :-1], squares[:-1])
        if nbest > 1:
            seen.add_extensions(chosen, range(len(gains)), squares[-1], gains)
        if gains[best := _first_largest(gains)] < 0:
            break
        chosen.append(best)
        direction = residuals[:, best] / np.sqrt(squares[best])
        residuals -= np.outer(direction, direction @ residuals)
        residuals[:, best] = 0.0
    if nbest == 1:
        return _nested(chosen)
    seen.add_leading(range(rank))
    return seen.ranking()


def backward(triangle: FloatArray, rank: int, largest: int, nbest: int) -> Ranking:
    """From all independent columns, drop the one that is missed least, again and again."""
    seen, kept, dropped = _Seen(triangle, largest, nbest), list(range(rank)), list[int]()
    full = Partialled.of(triangle, kept)
    # Dropping a column takes its own direction out of the model, and so out of all the others'.
    directions, response = full.inverse(), full.fitted[:, -1]
    position = 0
    while kept:
        if nbest > 1 and position < largest:
            seen.add_leading(kept)
        squares = np.vecdot(directions, directions)
        position = _first_largest(-((directions @ response) ** 2) / squares)
        dropped.append(kept.pop(position))
        own = directions[position] / np.sqrt(squares[position])
        directions = np.delete(directions, position, axis=0)
        directions -= np.outer(directions @ own, own)
        response = response - (response @ own) * own
    return _nested(dropped[::-1][:largest]) if nbest == 1 else seen.ranking()


def sequential_replacement(triangle: FloatArray, rank: int, largest: int, nbest: int) -> Ranking:
    """At each size, exchange a member for an outsider until no exchange helps (Miller 2002).

    leaps notes a subset only when it tries an exchange that helps. So where a size starts from a
    subset that none improves, it reports the first columns of the design instead, and so do we.
    """
    seen, members = _Seen(triangle, largest, nbest), list[int]()
    outsiders = list(range(triangle.shape[1] - 1))
    seen.add_leading(range(rank))
    while len(members) < largest and len(outsiders) > 1:
        left = Partialled.of(triangle, members, outsiders).residuals[:, :-1]
        members.append(outsiders.pop(int(np.argmax(np.vecdot(left.T, left.T) > TOLERANCE**2))))
        settled = 0
        while exchange := _best_exchange(triangle, members, settled, outsiders, seen):
            leaving, entering = exchange
            # The order decides ties, and which outsider starts the next size.
            members.append(members.pop(settled))
            members = [entering, *(member for member in members if member != leaving)]
            outsiders = [leaving, *(outsider for outsider in outsiders if outsider != entering)]
            settled = 1
    return seen.ranking()


def _best_exchange(
    triangle: FloatArray, members: list[int], settled: int, outsiders: list[int], seen: _Seen
) -> tuple[int, int] | None:
    """The member that leaves and the outsider that enters. The first `settled` members stay.

    As in leaps, the best exchange is the one whose newcomer adds most to the members that stay.
    """
    model = Partialled.of(triangle, members, outsiders)
    inverse, left = model.inverse(), model.residuals
    # What the outsiders and the response get back when each member in turn leaves.
    freed = (inverse / np.linalg.norm(inverse, axis=1, keepdims=True)) @ model.fitted
    products = left[:, -1] @ left[:, :-1] + freed[:, -1:] * freed[:, :-1]
    squares = np.vecdot(left.T, left.T) + freed**2
    gains, own = _gains(products, squares[:, :-1]), freed[:, -1] ** 2
    tops = gains.max(axis=1)
    # The margin is on the scale of the whole response, so that rounding cannot start a cycle.
    noise = TIE * squares[:, -1] + TOLERANCE**2 * (triangle[:, -1] @ triangle[:, -1])
    improvable = (settled + np.flatnonzero((tops > own + noise)[settled:]))[::-1]
    if not len(improvable):
        return None
    for i in improvable:
        rest = members[:i] + members[i + 1 :]
        seen.add_extensions(
            rest, [members[i], *outsiders], squares[i, -1], np.append(own[i], gains[i])
        )
    i = improvable[_first_largest(tops[improvable])]
    return members[i], outsiders[_first_largest(gains[i])]


def _gains(products: FloatArray, squares: FloatArray) -> FloatArray:
    """The fall in the residual sum of squares from adding each column; -1 for a dependent one."""
    usable = squares > TOLERANCE**2
    return np.divide(products**2, squares, out=np.full(squares.shape, -1.0), where=usable)


def _first_largest(values: FloatArray) -> int:
    top = values.max()
    return int(np.argmax(values >= top - TIE * abs(top)))


def _nested(order: Sequence[int]) -> Ranking:
    return [[tuple(order[: size + 1])] for size in range(len(order))]


class _Seen:
    """The subsets that a search has come across, with their residual sums of squares."""

    def __init__(self, triangle: FloatArray, largest: int, nbest: int) -> None:
        self._triangle, self._nbest = triangle, nbest
        self._by_size: list[dict[Subset, float]] = [{} for _ in range(largest)]

    def add_leading(self, order: Sequence[int]) -> None:
        """Note the first of these columns, the first two, and so on."""
        order = order[: len(self._by_size)]
        model = Partialled.of(self._triangle, order)
        rss = model.rss
        for size in range(len(order), 0, -1):
            self._add(order[:size], rss)
            rss += model.fitted[size - 1, -1] ** 2

    def add_extensions(
        self, base: Sequence[int], columns: Sequence[int], rss: float, gains: FloatArray
    ) -> None:
        """Note the best subsets that one of `columns` makes with `base`."""
        for j in np.argsort(-gains, kind="stable")[: self._nbest]:
            if gains[j] >= 0:
                self._add([*base, columns[j]], rss - gains[j])

    def _add(self, subset: Sequence[int], rss: float) -> None:
        self._by_size[len(subset) - 1].setdefault(tuple(sorted(subset)), rss)

    def ranking(self) -> Ranking:
        return [sorted(of, key=of.__getitem__)[: self._nbest] for of in self._by_size]
