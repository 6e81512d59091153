"""R's resamples, in bounded memory.

R draws all of a stratum's indices before those of the next, and fills its resamples x rows matrix
by columns. So no resample is complete until nearly all have been drawn. The matrix is therefore
written out in tiles of whole columns, to disk if it is large, and read back in bands of resamples.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np

from rparity.arrays import IntArray, chunks
from rparity.models.contract import BLOCK_ELEMENTS
from rparity.rng import RNG

#: The most indices, rows x resamples, of one call. Their temporary file takes up to 40 GB.
MOST_INDICES = 10**10
# Indices that take more bytes than this go to a temporary file.
_BYTES_IN_MEMORY = 1 << 27
# This many indices at a time stay in the processor's cache, which halves the time to move them.
_CACHED_INDICES = 1 << 17


@dataclass(frozen=True, eq=False)
class ResamplingScheme:
    """How the rows are resampled. The same stream always gives the same resamples."""

    sim: str
    r: int
    #: Each row's stratum, numbered from 0 in R's order.
    strata: IntArray
    #: How many further rows each resample has, for predictions. They follow its n rows.
    m: int = 0

    @property
    def n(self) -> int:
        """The number of rows."""
        return len(self.strata)

    @cached_property
    def sizes(self) -> IntArray:
        """For each row, the size of its stratum."""
        return np.bincount(self.strata)[self.strata]

    @contextmanager
    def drawn(self, rng: RNG) -> Iterator[Iterator[IntArray]]:
        """Make all the draws at once, and give the resamples as bands of resamples x rows.

        The bands have the narrowest type of integer that serves. A parametric bootstrap has none.
        """
        with SpooledTemporaryFile(_BYTES_IN_MEMORY) as store:
            tiles = []
            for columns, parts in self._tiles(rng) if self.sim != "parametric" else ():
                tiles.append((columns, store.tell()))
                for part in parts:
                    store.write(np.ascontiguousarray(part, self._stored_type).data)
            yield self._bands(store, tiles)

    @property
    def _stored_type(self) -> np.dtype[np.unsignedinteger]:
        return np.min_scalar_type(self.n)

    def _tiles(self, rng: RNG) -> Iterator[tuple[IntArray, Iterator[IntArray]]]:
        """Columns of the matrix, each time with their entries, in bands of resamples."""
        order = np.argsort(self.strata, kind="stable").astype(self._stored_type)
        strata = np.split(order, np.bincount(self.strata).cumsum()[:-1])
        for rows in strata:
            size = len(rows)
            if size == 1 and (len(strata) > 1 or self.sim != "ordinary"):  # R draws nothing here.
                yield rows, iter([rows.repeat(self.r)])
            elif self.sim == "permutation":
                yield rows, (rows[rng.sample_rows(size)] for _ in range(self.r))
            elif self.sim == "balanced":
                yield rows, iter([rows[rng.sample_rows(size * self.r) % size]])
            else:
                yield from self._with_replacement(rng, rows, rows)
        yield from self._with_replacement(rng, np.arange(self.n), self.n + np.arange(self.m))

    def _with_replacement(
        self, rng: RNG, rows: IntArray, columns: IntArray
    ) -> Iterator[tuple[IntArray, Iterator[IntArray]]]:
        for part in chunks(len(columns), BLOCK_ELEMENTS // self.r):
            tile = np.empty(len(columns[part]) * self.r, self._stored_type)
            for piece in chunks(len(tile), _CACHED_INDICES):
                picks = rng.sample_rows(len(rows), piece.stop - piece.start, replace=True)
                tile[piece] = picks if len(rows) == self.n else rows.take(picks)
            yield columns[part], iter([tile.reshape(-1, self.r).T])

    def _bands(self, store: IO[bytes], tiles: list[tuple[IntArray, int]]) -> Iterator[IntArray]:
        width, kind = self.n + self.m, self._stored_type
        # Strata put the stored columns in another order than the data's rows.
        place_of_column = np.argsort(np.concatenate([columns for columns, _ in tiles]))
        in_order = np.array_equal(place_of_column, np.arange(width))
        for band in chunks(self.r, BLOCK_ELEMENTS // width):
            parts, count = [], band.stop - band.start
            for columns, offset in tiles:
                store.seek(offset + band.start * len(columns) * kind.itemsize)
                packed = store.read(count * len(columns) * kind.itemsize)
                parts.append(np.frombuffer(packed, kind).reshape(count, -1))
            stored = np.hstack(parts)
            yield stored if in_order else stored.take(place_of_column, axis=1)
