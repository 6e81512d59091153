"""Splits of a data set's rows: what plans yield and models are fitted on."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rparity.arrays import AnyArray, FloatArray, IntArray


@dataclass(frozen=True, eq=False)
class Splits:
    """A block of splits of `n` rows, stored in space proportional to the rows it lists.

    Split j holds out `test_rows[test_bounds[j]:test_bounds[j + 1]]`, which may be none. It trains
    on `train_rows[j]`, where a row may repeat; if `train_rows` is None, once on every other row.
    `noun` and `labels` name the splits in messages.
    """

    n: int
    test_rows: IntArray
    test_bounds: IntArray
    labels: AnyArray
    train_rows: Sequence[IntArray] | None = None
    noun: str = "fold"
    #: For a simulation: the response that each split is fitted to, as splits x rows.
    responses: FloatArray | None = None

    @classmethod
    def of(
        cls,
        n: int,
        tests: Sequence[IntArray],
        trains: Sequence[IntArray] | None = None,
        *,
        first: int = 0,
        noun: str = "fold",
    ) -> Splits:
        """From each split's held-out rows and, unless they are all others, its training rows."""
        bounds = np.cumsum([0, *map(len, tests)])
        return cls(n, np.concatenate(tests), bounds, first + np.arange(len(tests)), trains, noun)

    @classmethod
    def from_folds(cls, fold_of_row: IntArray, k: int, *, first: int = 0) -> Splits:
        """From each row's fold, 0 to k - 1."""
        # NumPy sorts 16-bit keys by radix, several times faster.
        keys = fold_of_row.astype(np.uint16) if k <= 1 << 16 else fold_of_row
        bounds = np.concatenate([[0], np.cumsum(np.bincount(fold_of_row, minlength=k))])
        return cls(len(keys), np.argsort(keys, kind="stable"), bounds, first + np.arange(k))

    @classmethod
    def leaving_one_out(cls, n: int, noun: str = "fold") -> Splits:
        """A split for each row, which holds out that row alone."""
        return cls(n, np.arange(n), np.arange(n + 1), np.arange(n), noun=noun)

    @classmethod
    def join(cls, blocks: Sequence[Splits]) -> Splits:
        """Blocks of one kind, end to end."""
        if len(blocks) == 1:
            return blocks[0]
        responses = [block.responses for block in blocks if block.responses is not None]
        return replace(
            blocks[0],
            test_rows=np.concatenate([block.test_rows for block in blocks]),
            test_bounds=np.cumsum(np.concatenate([[0], *(block.test_sizes for block in blocks)])),
            labels=np.concatenate([block.labels for block in blocks]),
            train_rows=[rows for block in blocks for rows in block.train_rows or ()] or None,
            responses=np.concatenate(responses) if responses else None,
        )

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, which: slice | IntArray) -> Splits:
        if isinstance(which, slice):
            start, stop, step = which.indices(len(self))
            if step != 1:
                return self[np.arange(start, stop, step)]
            bounds = self.test_bounds[start : stop + 1]
            tests, bounds = self.test_rows[bounds[0] : bounds[-1]], bounds - bounds[0]
            trains = self.train_rows and self.train_rows[which]
        else:
            tests = self.test_rows[self.test_positions(which)]
            bounds = np.concatenate([[0], np.cumsum(self.test_sizes[which])])
            trains = self.train_rows and [self.train_rows[j] for j in which]
        responses = None if self.responses is None else self.responses[which]
        return Splits(self.n, tests, bounds, self.labels[which], trains, self.noun, responses)

    @cached_property
    def test_sizes(self) -> IntArray:
        """How many rows each split holds out."""
        return self.test_bounds[1:] - self.test_bounds[:-1]

    @cached_property
    def split_of_entry(self) -> IntArray:
        """The split that each entry of `test_rows` belongs to."""
        return np.repeat(np.arange(len(self)), self.test_sizes)

    def test_positions(self, chosen: IntArray) -> IntArray:
        """Where the held-out rows of the chosen splits lie in `test_rows`."""
        sizes = self.test_sizes[chosen]
        shifts = self.test_bounds[chosen] - (np.cumsum(sizes) - sizes)
        return np.repeat(shifts, sizes) + np.arange(sizes.sum())

    def test_slice(self, j: int) -> slice:
        """Where the held-out rows of split j lie in `test_rows`."""
        return slice(self.test_bounds[j], self.test_bounds[j + 1])

    def test(self, j: int) -> IntArray:
        """The rows that split j holds out."""
        return self.test_rows[self.test_slice(j)]

    def train(self, j: int) -> IntArray:
        """The rows that split j trains on, with repeats, in the order that R would pass them."""
        if self.train_rows is not None:
            return self.train_rows[j]
        return other_rows(self.n, self.test(j))

    def counts(self) -> FloatArray:
        """How many times each row trains in each split: an array of splits x rows."""
        if self.train_rows is not None:
            counts = np.empty((len(self), self.n))
            for j, rows in enumerate(self.train_rows):
                counts[j] = np.bincount(rows, minlength=self.n)
            return counts
        counts = np.ones((len(self), self.n))
        counts[self.split_of_entry, self.test_rows] = 0.0
        return counts

    def totals(self, values: FloatArray) -> FloatArray:
        """Each split's sum of `values`, which has one value for each entry of `test_rows`."""
        return np.asarray(np.bincount(self.split_of_entry, values, minlength=len(self)), float)

    def name(self, j: int) -> str:
        """Split j as a message names it: "fold 3"."""
        return f"{self.noun} {self.labels[j]}"


def fingerprint(rows: IntArray, salt: int = 0) -> int:
    """A seed that depends only on these rows: the same on every worker, and free of any stream."""
    return zlib.crc32(np.ascontiguousarray(rows, dtype="<i8").data, salt) >> 1


def other_rows(n: int, *taken: IntArray) -> IntArray:
    """The rows from 0 to n - 1 that none of `taken` lists."""
    free = np.ones(n, dtype=bool)
    for rows in taken:
        free[rows] = False
    return free.nonzero()[0]
