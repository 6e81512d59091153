"""Least-squares fits on splits, as changes to the fit to all rows.

docs/methods-glm.md derives each route and its accuracy test.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from rparity import threads
from rparity.arrays import BoolArray, FloatArray, chunks, chunks_of
from rparity.blas import row_products
from rparity.data.splits import Splits
from rparity.models.glm.irls_steps import GramSteps
from rparity.models.glm.least_squares import (
    TILE_ELEMENTS,
    OrthonormalBasis,
    gram_of,
    product_cost,
    solve_grams,
)

#: A change is found to about 1e-16 over the share that the training rows leave of the weakest
#: direction, and over the root of their share of the response's squares: to 1e-8 at these limits.
_LEAST_OF_A_DIRECTION, _LEAST_OF_THE_RESPONSE = 1e-6, 1e-4


@dataclass(frozen=True, eq=False)
class Downdates:
    """How each split's fit differs from the full fit."""

    #: In the basis' coefficients: splits x rank.
    coefficients: FloatArray
    #: In the prediction for each held-out row.
    held_out: FloatArray
    #: False where the split needs a plain refit.
    trusted: BoolArray


@dataclass(frozen=True, eq=False)
class Downdater:
    """The full fit's basis and residuals, from which every split's fit follows."""

    basis: OrthonormalBasis
    residuals: FloatArray
    weights: FloatArray | None
    #: Each row's share of the weighted squares of the response, less any offset.
    shares: FloatArray

    @classmethod
    def of(
        cls,
        basis: OrthonormalBasis,
        y: FloatArray,
        residuals: FloatArray,
        weights: FloatArray | None,
    ) -> Downdater:
        """`y` is the response less any offset."""
        squares = y * y if weights is None else y * y * weights
        total, left = (
            squares.sum(),
            residuals @ (residuals if weights is None else residuals * weights),
        )
        if total > 1e4 * left:
            # The routes take the residuals as orthogonal to the columns. Where they are under a
            # hundredth of the response, its rounding has spoilt that.
            residuals = residuals - basis.columns @ basis.project(residuals, weights)
        return cls(basis, residuals, weights, squares / total if total else squares + 1 / len(y))

    def update(self, splits: Splits) -> Downdates:
        """Each split's change, by the route that suits these splits."""
        if splits.train_rows is not None:
            return self._from_counts(splits)
        if (splits.test_sizes == 1).all():
            return self._without_one_row(splits)
        return self._without_rows(splits)

    def squared_error(self, changes: FloatArray) -> FloatArray:
        """Each updated fit's mean squared error over all rows, without predicting them."""
        total, cross, gram = self._unweighted_sums
        return (total + np.vecdot(changes @ gram - 2 * cross, changes)) / len(self.residuals)

    @threads.cached_property
    def _unweighted_sums(self) -> tuple[float, FloatArray, FloatArray]:
        columns, residuals = self.basis.columns, self.residuals
        total = float(residuals @ residuals)
        if self.weights is None:
            # Unweighted residuals are orthogonal to the columns.
            return total, np.zeros(columns.shape[1]), self.basis.gram
        return total, residuals @ columns, gram_of(columns, None)

    @property
    def _floor(self) -> float:
        return max(_LEAST_OF_A_DIRECTION, self.basis.aliasing_floor)

    def _without_one_row(self, splits: Splits) -> Downdates:
        """The Sherman-Morrison formula."""
        rows = splits.test_rows
        weights = 1.0 if self.weights is None else self.weights[rows]
        columns = self.basis.columns.take(rows, axis=0)
        directions = columns @ np.linalg.inv(self.basis.gram)
        reach = np.einsum("ij,ij->i", directions, columns)
        remainder = 1 - weights * reach
        trusted = (remainder > self._floor) & (1 - self.shares[rows] > _LEAST_OF_THE_RESPONSE)
        pull = -weights * self.residuals[rows] / np.where(trusted, remainder, 1.0)
        directions *= pull[:, None]
        return Downdates(directions, pull * reach, trusted)

    def _without_rows(self, splits: Splits) -> Downdates:
        """Subtract each split's held-out rows from the full Gram matrix."""
        rank, sizes = self.basis.columns.shape[1], splits.test_sizes
        updates = Downdates(
            np.empty((len(splits), rank)),
            np.empty(len(splits.test_rows)),
            np.empty(len(splits), dtype=bool),
        )
        per_split = max(int(sizes.max()), rank, 1) * max(rank, 1)

        def fill(part: slice) -> None:
            # Pad the splits to one length with rows of weight 0, to treat them as one array.
            listed = slice(splits.test_bounds[part.start], splits.test_bounds[part.stop])
            real = np.arange(sizes[part].max()) < sizes[part, None]
            rows = np.zeros(real.shape, dtype=np.intp)
            rows[real] = splits.test_rows[listed]
            columns = self.basis.columns.take(rows, axis=0)
            if self.weights is None:
                columns[~real] = 0.0
                weighted = columns.mT
            else:
                weighted = columns.mT * (real * self.weights[rows])[:, None, :]
            scores = row_products(weighted, self.residuals.take(rows)[..., None])[..., 0]
            changes, trusted = solve_grams(
                self.basis.gram - row_products(weighted, columns), -scores, self._floor
            )
            trusted &= 1 - np.vecdot(self.shares.take(rows), real) > _LEAST_OF_THE_RESPONSE
            updates.coefficients[part], updates.trusted[part] = changes, trusted
            updates.held_out[listed] = (columns @ changes[..., None])[real, 0]

        cost = (len(splits.test_rows) + rank * len(splits)) * product_cost(rank)
        most = threads.room_for(4 * per_split) if threads.repays(cost) else 1
        threads.for_each(fill, list(chunks(len(splits), 4 * TILE_ELEMENTS // per_split)), most)
        return updates

    def _from_counts(self, splits: Splits) -> Downdates:
        """Sum each split's Gram matrix from how often each row trains."""
        counts, fits, (n, p) = splits.counts(), len(splits), self.basis.columns.shape
        steps = GramSteps(self.basis.columns, self._floor)

        def sums_on(stretch: slice) -> FloatArray:
            sums = steps.empty(fits)
            for rows in chunks_of(stretch, max(1024, 4 * TILE_ELEMENTS // fits)):
                weights = counts[:, rows]
                weights = weights if self.weights is None else weights * self.weights[rows]
                steps.add(sums, rows, weights, weights * self.residuals[rows])
            return sums

        stretches = threads.stretches(n, (fits + 1) * product_cost(p), shortest=max(256, 2 * p))
        sums = threads.total(sums_on, stretches, threads.room_for(4 * fits * p * p))
        step = steps.solve(sums, np.zeros((fits, p)), np.arange(fits))
        changes = np.zeros(0)
        if len(splits.test_rows):
            changes = self.basis.combine(step.coefficients)[splits.split_of_entry, splits.test_rows]
        trusted = step.trusted & (counts @ self.shares > _LEAST_OF_THE_RESPONSE)
        return Downdates(step.coefficients, changes, trusted)
