"""Learns the terms that depend on the rows again, from each training set."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from rparity.arrays import IntArray
from rparity.data.splits import Splits
from rparity.errors import FormulaError, InputError
from rparity.formula.column_layout import ColumnLayout
from rparity.formula.evaluator import Evaluator
from rparity.formula.functions import FUNCTIONS
from rparity.formula.functions.bases import LearnedBasis, Spline
from rparity.formula.syntax import Call, Name, Node, names_in, walk
from rparity.formula.values import Value, vector

_ORDER_STATISTICS = ("quantile", "median", "min", "max", "range")
_FEW_DISTINCT = 0.5  # the share of distinct values below which it pays to compute each once


def data_arguments(call: Call, basis: LearnedBasis) -> list[Node]:
    return FUNCTIONS[call.function].match(call)[0][: basis.arity]


class Relearner:
    """A top-level poly, ns, bs or scale, ready to be learned from any of a frame's rows."""

    def __init__(
        self,
        call: Call,
        memory: Mapping[str, Any],
        data: Sequence[Value],
        sources: Mapping[str, Value],
    ) -> None:
        self.call, self._memory = call, memory
        basis: LearnedBasis = memory[call.text]
        self._basis, self._data = basis, data
        self._data_nodes = data_arguments(call, basis)
        settings = (each for each in call.operands if each not in self._data_nodes)
        self._sources = {n: sources[n] for each in settings for n in names_in(each) if n in sources}
        self._distinct: tuple[Value, IntArray] | None = None
        if isinstance(basis, Spline):
            distinct, inverse = np.unique(vector(data[0]), return_inverse=True)
            if len(distinct) < _FEW_DISTINCT * len(inverse):
                self._distinct = distinct, inverse

    def learn(self, splits: Splits, j: int) -> LearnedBasis:
        rows = splits.train(j)
        columns = {name: column[rows] for name, column in self._sources.items()}
        evaluator = Evaluator(columns, earlier=self._memory)
        for node, value in zip(self._data_nodes, self._data, strict=True):
            evaluator.fixed[node.text] = value[rows]
        try:
            with np.errstate(all="ignore"):
                basis = evaluator.learn(self.call)[0]
        except InputError as error:
            raise FormulaError(f"In the training rows of {splits.name(j)}: {error}") from None
        assert isinstance(basis, LearnedBasis)
        return basis

    def columns(self, basis: LearnedBasis) -> Value:
        """The variable on all rows, under a training set's basis."""
        if self._distinct is None:
            return basis.apply(*self._data)
        distinct, inverse = self._distinct
        return basis.apply(distinct)[inverse]

    def learn_all(self, splits: Splits) -> tuple[IntArray, list[LearnedBasis]]:
        """The distinct bases that the splits learn, and which one each split does."""
        found = _DistinctBases(self, splits, np.empty(len(splits), np.intp))
        leaves_one_out = splits.train_rows is None and (splits.test_sizes == 1).all()
        if leaves_one_out and isinstance(self._basis, Spline) and self._follows_ranks():
            found.search(vector(self._data[0])[splits.test_rows], self._basis.boundary)
        else:
            for j in range(len(splits)):
                found.visit(j)
        return found.choices, found.bases

    def _follows_ranks(self) -> bool:
        """Whether every knot is a constant, or a quantile of the spline's own data."""
        own = self._data_nodes[0]
        return all(self._is_ranked(each, own) for each in self.call.operands if each is not own)

    def _is_ranked(self, node: Node, own: Node) -> bool:
        if not any(name in self._sources for name in names_in(node)):
            return True
        if not isinstance(node, Call):
            return False
        if node.function == "c":
            return all(self._is_ranked(each, own) for each in node.operands)
        settings = (part for each in node.operands[1:] for part in walk(each))
        return (
            node.function in _ORDER_STATISTICS
            and node.operands[0].text == own.text
            and not any(isinstance(part, Name) and part.name in self._sources for part in settings)
        )


@dataclass(eq=False)
class _DistinctBases:
    relearner: Relearner
    splits: Splits
    choices: IntArray
    bases: list[LearnedBasis] = field(default_factory=list)
    _by_state: dict[Hashable, int] = field(default_factory=dict)

    def visit(self, j: int) -> int:
        basis = self.relearner.learn(self.splits, j)
        choice = self.choices[j] = self._by_state.setdefault(basis.state, len(self.bases))
        if choice == len(self.bases):
            self.bases.append(basis)
        return choice

    def search(self, held_out: Value, boundary: tuple[float, float]) -> None:
        """Leave-one-out, by bisection over the held-out value.

        A quantile can only fall as the value left out rises. So if two values give the same
        knots, all between them do, provided that they lie on one side of each boundary knot.
        """
        values, firsts, inverse = np.unique(
            vector(held_out), return_index=True, return_inverse=True
        )
        by_value = np.empty(len(values), np.intp)
        sides = np.append(values.searchsorted(boundary), values.searchsorted(boundary, "right"))
        edges: list[int] = sorted({0, len(values), *sides.tolist()})
        pending = [(start, stop - 1) for start, stop in pairwise(edges)]
        for end in {end for run in pending for end in run}:
            by_value[end] = self.visit(firsts[end])
        while pending:
            low, high = pending.pop()
            if by_value[low] == by_value[high]:
                by_value[low:high] = by_value[low]
            elif high - low > 1:
                middle = (low + high) // 2
                by_value[middle] = self.visit(firsts[middle])
                pending += [(low, middle), (middle, high)]
        self.choices = by_value[inverse]


def group_splits(
    relearners: Sequence[Relearner], splits: Splits
) -> Iterator[tuple[IntArray, list[LearnedBasis]]]:
    """The splits that learn the same bases, with those bases, in the order of their first split."""
    learned = [relearner.learn_all(splits) for relearner in relearners]
    groups = np.zeros(len(splits), np.intp)
    for choices, bases in learned:
        groups = np.unique(groups * len(bases) + choices, return_inverse=True)[1]
    order = np.argsort(groups, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    for positions in sorted(members, key=lambda each: each[0]):
        yield positions, [bases[choices[positions[0]]] for choices, bases in learned]


def absorbs_shifts(layout: ColumnLayout, variable: str) -> bool:
    """Whether adding constants to a variable's columns leaves the matrix's column space alone.

    A factor's dummies span its contrasts and a constant. That splits the space into pieces, each
    a product of numeric variables and contrasts. Each piece must be there without the variable too.
    """
    pieces: set[frozenset[str]] = {frozenset()} if layout.intercept else set()
    for block in layout.blocks:
        if any(p.coding and p.coding.width < p.coding.size - 1 for p in block.parts):
            return False  # too few contrasts to span the dummies
        dummies = [p.variable for p in block.parts if p.coding and p.coding.scheme == "dummy"]
        whole = frozenset(part.variable for part in block.parts)
        for size in range(len(dummies) + 1):
            pieces.update(whole.difference(left_out) for left_out in combinations(dummies, size))
    return all(piece - {variable} in pieces for piece in pieces if variable in piece)
