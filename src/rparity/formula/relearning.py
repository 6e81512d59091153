"""Learns the variables that depend on the rows again, from each training set."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, is_dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from rparity.arrays import BoolArray, FloatArray, IntArray, chunks
from rparity.data.factors import Factor
from rparity.data.splits import Splits
from rparity.errors import FormulaError, InputError
from rparity.formula.evaluator import Evaluator, Memory
from rparity.formula.functions import FUNCTIONS, Transform
from rparity.formula.functions.bases import Spline
from rparity.formula.lacking_levels import check_levels
from rparity.formula.registered import UserCall
from rparity.formula.syntax import Call, Compound, Name, Node, names_in, walk
from rparity.formula.values import Matrix, Value, is_labels, numbers, vector
from rparity.formula.variables import OFFSET, WEIGHTS
from rparity.portable import Portable

#: The functions that learn only order statistics of their first argument.
_ORDER_STATISTICS = ("quantile", "median", "min", "max", "range", "ns", "bs", "cut")
_FEW_DISTINCT = 0.5  # the share of distinct values below which it pays to compute each once
_MEMORY_ELEMENTS = 1 << 22  # rank(x) keeps a value a row, so this many, 32 MB, are held at once


@dataclass(eq=False)
class LearningVariable:
    """A predictor, an offset or the weights, ready to be learned from any of a frame's rows."""

    key: str
    node: Node
    #: The calls in it that learn from the rows.
    calls: list[Node]
    #: The frame's columns, of which it keeps those that it reads.
    sources: dict[str, Value]
    #: What the frame learned.
    memory: Memory
    #: Its value under that.
    fitted: Value

    def __post_init__(self) -> None:
        self.sources = {n: self.sources[n] for n in names_in(self.node) if n in self.sources}
        if any(isinstance(self.memory.get(call.text), UserCall) for call in self.calls):
            # This refuses a registered function that cannot predict, whatever the splits learn.
            Evaluator(self.sources, self.memory).value(self.node)

    def learn(self, splits: Splits, j: int) -> Memory:
        """What the training rows of split j teach."""
        rows = splits.train(j)
        columns = {name: column[rows] for name, column in self.sources.items()}
        evaluator = Evaluator(columns, earlier=self.memory, open_ended=True)
        try:
            evaluator.learn_only(self.node)
        except InputError as error:
            raise FormulaError(f"In the training rows of {splits.name(j)}: {error}") from None
        return evaluator.memory

    def value(self, memory: Memory, splits: Splits, everywhere: bool) -> Value:
        """The variable on all rows, under what these splits all learned. No memory is its own."""
        value = self.fitted
        if memory:
            columns, inverse = self._distinct or (self.sources, None)
            try:
                value = Evaluator(columns, memory).value(self.node)
            except InputError as error:
                raise FormulaError(f"In {splits.name(0)}: {error}") from None
            value = value if inverse is None else value[inverse]
            value = vector(value) if self.key in (WEIGHTS, OFFSET) else value
            value = self._usable(value, splits, everywhere)
        if isinstance(value, Factor) and is_labels(value):
            value = value.drop_unused()
            check_levels(self.key, value, splits, everywhere)
        return value

    @cached_property
    def _distinct(self) -> tuple[dict[str, Value], IntArray] | None:
        """The distinct values of a spline's one column, if few, and where each row's is."""
        (name, column), *others = self.sources.items()
        is_spline = isinstance(self.memory.get(self.node.text), Spline)
        if others or not is_spline or not isinstance(column, np.ndarray) or column.ndim > 1:
            return None
        distinct, inverse = np.unique(column, return_inverse=True)
        return ({name: distinct}, inverse) if len(distinct) < _FEW_DISTINCT * len(column) else None

    def _usable(self, value: Value, splits: Splits, everywhere: bool) -> Value:
        """Refuse a value that is undefined in a row that the splits use; fill it in elsewhere."""
        if isinstance(value, Factor):
            defined = value.codes >= 0
        else:
            array = numbers(value)
            defined = np.isfinite(array)
            if self.key == WEIGHTS:
                defined &= array >= 0
        if defined.all():
            return value
        undefined = np.asarray(~defined.reshape(splits.n, -1).all(axis=1))
        for j in range(len(splits)):
            used = splits.train(j)
            if self.key != WEIGHTS:
                used = np.arange(splits.n) if everywhere else np.append(used, splits.test(j))
            if count := len(np.unique(used[undefined[used]])):
                raise self.node.error(
                    f"As the training rows of {splits.name(j)} learn it, this is missing or "
                    f"{'negative or ' * (self.key == WEIGHTS)}infinite in {count} row(s). Put a "
                    "constant in place of what it learns from the rows."
                )
        if isinstance(value, Factor):
            return replace(value, codes=np.where(defined, value.codes, value.codes.max()))
        filled = np.where(defined, array, 0.0)
        return Matrix(filled, value.names) if isinstance(value, Matrix) else filled

    def learn_all(self, splits: Splits, unsafe: BoolArray | None) -> _Memories:
        """What each split learns. Given `unsafe`, the frame's own memory serves all others."""
        found = _Memories(self, splits, np.zeros(len(splits), np.intp))
        if unsafe is not None:
            for j in np.flatnonzero(unsafe).tolist():
                # With too few distinct values for a basis of its own, a column is merely aliased.
                with suppress(FormulaError):
                    found.visit(j)
        elif self.bisects(splits):
            assert self._ranked is not None
            found.bisect(self._ranked[splits.test_rows])
        else:
            for j in range(len(splits)):
                found.visit(j)
        return found

    def bisects(self, splits: Splits) -> bool:
        """Whether a few of these splits tell what all of them learn."""
        leaves_one_out = splits.train_rows is None and bool((splits.test_sizes == 1).all())
        return leaves_one_out and self._ranked is not None

    @cached_property
    def _ranked(self) -> FloatArray | None:
        """The numbers whose order statistics are all that is learned, if there are such."""
        data = []
        for call in self.calls:
            if not isinstance(call, Call) or call.function not in _ORDER_STATISTICS:
                return None
            (first, *others), settings = FUNCTIONS[call.function].match(call)
            if any(self._reads_rows(each) for each in (*others, *settings.values())):
                return None
            if any(part in self.calls for part in walk(first)):
                return None
            data.append(first)
        if len({each.text for each in data}) > 1:
            return None
        # Neither a filtered column, as in median(x[treated]), nor a matrix has one value a row.
        with suppress(InputError):
            return vector(Evaluator(self.sources, self.memory).value(data[0]))
        return None

    def _reads_rows(self, node: Node) -> bool:
        """Whether an expression reads a column other than through the calls that learn."""
        if node in self.calls:
            return isinstance(self.memory.get(node.text), Transform)
        if isinstance(node, Compound):
            return any(map(self._reads_rows, node.operands))
        return isinstance(node, Name) and node.name in self.sources


@dataclass(eq=False)
class _Memories:
    """The distinct memories that splits give a variable. The first is the frame's own."""

    variable: LearningVariable
    splits: Splits
    #: Which memory each split has.
    choices: IntArray
    memories: list[Memory] = field(default_factory=lambda: [{}])
    _by_state: dict[Hashable, int] = field(default_factory=dict)

    def visit(self, j: int) -> int:
        memory = self.variable.learn(self.splits, j)
        if not self._by_state:
            self._by_state[_state(tuple(map(self.variable.memory.get, memory)))] = 0
        choice = self._by_state.setdefault(_state(tuple(memory.values())), len(self.memories))
        if choice == len(self.memories):
            self.memories.append(memory)
        self.choices[j] = choice
        return choice

    def bisect(self, held_out: FloatArray) -> None:
        """Leave-one-out, by bisection over the held-out value.

        A quantile can only fall as the value left out rises. So if two values teach the same, all
        between them do, unless a boundary knot lies there: rows past one do not place knots.
        """
        values, firsts, inverse = np.unique(held_out, return_index=True, return_inverse=True)
        by_value, last = np.empty(len(values), np.intp), len(values) - 1
        # The lowest and the highest value often teach something of their own.
        ends = sorted({0, min(1, last), max(last - 1, 0), last})
        by_value[ends] = [self.visit(firsts[end]) for end in ends]
        pending = list(pairwise(ends))
        while pending:
            low, high = pending.pop()
            memory = self.memories[by_value[low]] or self.variable.memory
            splines = (each for each in memory.values() if isinstance(each, Spline))
            boundaries = (knot for spline in splines for knot in spline.boundary)
            has_boundary = any(values[low] <= knot <= values[high] for knot in boundaries)
            if by_value[low] == by_value[high] and not has_boundary:
                by_value[low:high] = by_value[low]
            elif high - low > 1:
                middle = (low + high) // 2
                by_value[middle] = self.visit(firsts[middle])
                pending += [(low, middle), (middle, high)]
        self.choices = by_value[inverse]


def _state(learned: object) -> Hashable:
    """All that was learned, in a form that can be compared."""
    if isinstance(learned, np.ndarray):
        return learned.tobytes()
    if isinstance(learned, tuple):
        return tuple(map(_state, learned))
    if is_dataclass(learned):
        return None if isinstance(learned, Portable) else _state(tuple(vars(learned).values()))
    return learned


def relearn(
    variables: Mapping[str, LearningVariable],
    unsafe: Mapping[str, BoolArray],
    splits: Splits,
    everywhere: bool,
) -> Iterator[tuple[IntArray, dict[str, Value], Memory]]:
    """The positions of splits that learn alike, the variables under that, and their new memory.

    A variable that is in `unsafe` is learned only by the splits that are marked there.
    """
    moving = [each for key, each in variables.items() if key not in unsafe or unsafe[key].any()]
    if not moving:
        yield np.arange(len(splits)), {}, {}
        return
    few = all(each.key in unsafe or each.bisects(splits) for each in moving)
    for part in chunks(len(splits), len(splits) if few else _MEMORY_ELEMENTS // splits.n):
        block = splits[part]
        learned = [
            each.learn_all(block, unsafe[each.key][part] if each.key in unsafe else None)
            for each in moving
        ]
        groups = np.zeros(len(block), np.intp)
        for each in learned:
            groups = np.unique(groups * len(each.memories) + each.choices, return_inverse=True)[1]
        order = np.argsort(groups, kind="stable")
        members = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
        for positions in sorted(members, key=lambda each: each[0]):
            values: dict[str, Value] = {}
            memory: Memory = {}
            alike = block[positions]
            for each in learned:
                own = each.memories[each.choices[positions[0]]]
                values[each.variable.key] = each.variable.value(own, alike, everywhere)
                memory |= own
            yield part.start + positions, values, memory
