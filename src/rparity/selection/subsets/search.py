"""One search for best subsets, on plain arrays: what is forced, what is dependent, and the fits."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import comb

import numpy as np

from rparity.arrays import FloatArray, IntArray
from rparity.errors import FitError, InputError
from rparity.models.glm.least_squares import drop_aliased, triangle_of
from rparity.selection.partialling import EXACT, scaled_triangle
from rparity.selection.subsets import greedy
from rparity.selection.subsets.branch_and_bound import exhaustive
from rparity.selection.subsets.greedy import TOLERANCE, Ranking

METHODS: dict[str, Callable[[FloatArray, int, int, int], Ranking]] = {
    "exhaustive": exhaustive,
    "backward": greedy.backward,
    "forward": greedy.forward,
    "seqrep": greedy.sequential_replacement,
}
#: Without `really_big`, an exhaustive search takes this many columns, as in leaps; or more, while
#: it has at most this many subsets, which could take it some minutes.
MOST_COLUMNS, MOST_SUBSETS = 50, 10**11
#: With it, the triangles on the tree's path may hold this many numbers: 2 GB.
_MOST_NUMBERS = 1 << 28


@dataclass(frozen=True, eq=False)
class SubsetFit:
    """The least-squares fit to some columns."""

    #: Positions in the design, the intercept and the forced ones first.
    columns: IntArray
    rss: float
    #: The columns' triangle with the response, and their lengths, by which it is scaled.
    triangle: FloatArray
    lengths: FloatArray

    @property
    def coefficients(self) -> FloatArray:
        from scipy.linalg.lapack import dtrtrs

        size = len(self.columns)
        return dtrtrs(self.triangle[:size, :size], self.triangle[:size, -1])[0] / self.lengths


@dataclass(frozen=True, eq=False)
class BestSubsets:
    """What a search finds."""

    #: For each size, which does not count the intercept, its fits from the best down.
    by_size: dict[int, list[SubsetFit]]
    #: The columns that earlier ones span.
    dependent: IntArray
    #: Of the fit to every column, even those forced out, and of the fit to none; 0 if exact.
    full_rss: float
    null_rss: float


@dataclass(frozen=True, eq=False)
class SubsetSearch:
    """Everything about a search but its rows. Column 0 of the design is the intercept, if any."""

    method: str
    nbest: int
    intercept: bool
    really_big: bool

    def run(
        self,
        x: FloatArray,
        y: FloatArray,
        weights: FloatArray | None,
        forced: IntArray,
        nvmax: int,
    ) -> BestSubsets:
        """`forced` is -1 for a column that is always in, 1 for one that never is, and else 0."""
        whole, lengths = scaled_triangle(x, y, weights)
        order, fixed = np.argsort(forced, kind="stable"), int((forced < 0).sum())
        in_order = (
            triangle_of(whole[:, [*order, -1]], None) if (np.diff(forced) < 0).any() else whole
        )
        kept, reduced = drop_aliased(in_order, len(order), TOLERANCE)
        if (kept < fixed).sum() < fixed:
            raise FitError(
                "The columns in force_in are linearly dependent, on each other or on the "
                "intercept. Force in fewer."
            )
        dependent = np.delete(order, kept)
        # A dependent column comes last, but may still stand in for those that span it.
        free = [j for j in (*order[kept], *dependent) if forced[j] == 0]
        rank = int((forced[order[kept]] == 0).sum())
        largest = min(rank, nvmax + self.intercept - fixed)
        ranking: Ranking = []
        if largest > 0:
            if self.method == "exhaustive":
                self._check_size(len(free), largest)
            columns = [*order[:fixed], *free, -1]
            given = (
                triangle_of(whole[:, columns], None) if len(dependent) or forced.max() else in_order
            )
            ranking = METHODS[self.method](given[fixed:, fixed:], rank, largest, self.nbest)
        by_size: dict[int, list[SubsetFit]] = {}
        subsets = [[*order[:fixed], *(free[j] for j in each)] for of in ranking for each in of]
        for fit in list(_fits(whole, lengths, subsets[::-1]))[::-1]:
            by_size.setdefault(len(fit.columns) - self.intercept, []).append(fit)
        left = reduced[len(kept) :, -1], whole[int(self.intercept) :, -1]
        noise = EXACT * (whole[:, -1] @ whole[:, -1])
        full, null = (rss if (rss := float(each @ each)) > noise else 0.0 for each in left)
        return BestSubsets(by_size, dependent, full, null)

    def _check_size(self, p: int, largest: int) -> None:
        advice = 'Lower nvmax, or use method="forward", "backward" or "seqrep".'
        if (largest + 1) * (p + 1) ** 2 > _MOST_NUMBERS:
            raise InputError(
                f"An exhaustive search for up to {largest} of {p:,} columns needs more than the "
                f"limit of 2 GB. {advice}"
            )
        if p <= MOST_COLUMNS or self.really_big:
            return
        if sum(comb(p, size) for size in range(largest + 1)) > MOST_SUBSETS:
            raise InputError(
                f"An exhaustive search for up to {largest} of {p:,} columns can take hours or "
                f"more. Past {MOST_COLUMNS} columns the limit is {MOST_SUBSETS:.0e} subsets, "
                f"unless you pass really_big=True. {advice}"
            )


def _fits(whole: FloatArray, lengths: FloatArray, subsets: list[list[int]]) -> Iterator[SubsetFit]:
    """Fit each subset afresh, so that no number reported has passed through the search's updates.

    A subset that begins the one before it, as along a forward path, shares that one's triangle.
    """
    last, triangle = list[int](), whole
    for columns in subsets:
        if columns != last[: len(columns)]:
            last, triangle = columns, triangle_of(whole[:, [*columns, -1]], None)
        left = triangle[len(columns) :, -1]
        yield SubsetFit(np.array(columns), float(left @ left), triangle, lengths[columns])
