"""The shortcut that lets the design matrix of all rows serve every training set.

An unpenalised fit depends only on the space that its columns span. What `poly`, `scale` or
`x - mean(x)` learn only shifts and stretches x, so each of their columns is a power of x plus lower
powers. If the design holds all those lower powers too, every training set spans the same space.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from rparity.arrays import BoolArray, FloatArray
from rparity.data.splits import Splits
from rparity.formula.column_layout import ColumnLayout
from rparity.formula.evaluator import Evaluator
from rparity.formula.functions import FUNCTIONS, Kind
from rparity.formula.functions.bases import Polynomial, Standardising
from rparity.formula.relearning import LearningVariable
from rparity.formula.syntax import Call, Chain, Constant, Group, Node, walk
from rparity.formula.values import Matrix, numbers

# Columns of length 1 have rounding errors near 1e-15. Where the training rows hold this share of
# the squares in every direction, they see those errors enlarged at most 1e5 times.
_LEAST_SHARE = 1e-10
# A sample of this many rows a column nearly always holds that share by itself.
_ROWS_A_COLUMN = 16
_MAX_EXPONENT = 30
_MAX_PRODUCTS = 200_000  # past so many, learning again is quicker than the proof


class _Power(NamedTuple):
    """A multiple of a product of powers, plus lower powers of the `shifted` expressions."""

    #: The texts of expressions that learn nothing, sorted, each as often as it is multiplied.
    factors: tuple[str, ...]
    shifted: frozenset[str] = frozenset()


def _times(powers: Iterable[_Power]) -> _Power:
    each = list(powers)
    factors = sorted(factor for power in each for factor in power.factors)
    return _Power(tuple(factors), frozenset[str]().union(*(power.shifted for power in each)))


def _shifted(power: _Power) -> _Power:
    return _Power(power.factors, frozenset(power.factors))


def keeping_span(layout: ColumnLayout, learning: Mapping[str, LearningVariable]) -> list[str]:
    """The variables that provably leave the column space alone, whatever rows they learn from."""
    coded = [part.coding for block in layout.blocks for part in block.parts if part.coding]
    if any(coding.width < coding.size - 1 for coding in coded):
        return []  # too few contrasts to span the dummies
    columns = {key: powers for key, each in learning.items() if (powers := _columns_of(each))}
    # A variable that fails can no longer supply the lower powers of another.
    while columns and (failing := _lacking_lower_powers(layout, columns)):
        columns = {key: powers for key, powers in columns.items() if key not in failing}
    used = {part.variable for block in layout.blocks for part in block.parts}
    return [key for key in columns if key in used]


def _lacking_lower_powers(layout: ColumnLayout, columns: Mapping[str, list[_Power]]) -> set[str]:
    present: set[tuple[str, ...]] = {()} if layout.intercept else set()
    shifting: list[tuple[_Power, set[str]]] = []
    for block in layout.blocks:
        variables = [part.variable for part in block.parts]
        learned = columns.keys() & variables
        # A factor's dummies span its contrasts and a constant, so the term holds both products.
        dummies = [p.variable for p in block.parts if p.coding and p.coding.scheme == "dummy"]
        for absent in (each for k in range(len(dummies) + 1) for each in combinations(dummies, k)):
            parts = [columns.get(v) or [_Power((v,))] for v in variables if v not in absent]
            for power in map(_times, product(*parts)):
                present.add(power.factors)
                shifting += [(power, learned)] if power.shifted else []
    failing, checked = set[str](), 0
    for power, learned in shifting:
        counts = Counter(power.factors)
        exponents = [range(k + 1) if f in power.shifted else (k,) for f, k in counts.items()]
        for lower in product(*exponents):
            factors = tuple(f for f, k in zip(counts, lower, strict=True) for _ in range(k))
            checked += 1
            if factors not in present or checked > _MAX_PRODUCTS:
                failing |= learned
                break
    return failing


def _columns_of(variable: LearningVariable) -> list[_Power]:
    """Each column of a variable as a power, or nothing if it is of another form."""
    node, reader = variable.node, _PowerReader(variable)
    basis = variable.memory.get(node.text)
    if isinstance(node, Call) and isinstance(basis, Polynomial):
        data, settings = FUNCTIONS[node.function].match(node)
        singles = [power for each in data[: basis.arity] if (power := reader.power(each))]
        others = *data[basis.arity :], *settings.values()
        if len(singles) < basis.arity or any(map(reader.learns, others)):
            return []
        if len(basis.powers[0]) > basis.arity:  # the columns of a matrix
            singles = [_Power((f"{node.text}[, {j}]",)) for j in range(len(basis.powers[0]))]
            if any(map(reader.learns, data)):
                return []
        singles = list(map(_shifted, singles)) if basis.pools_rows else singles
        return [
            _times(single for single, k in zip(singles, row, strict=True) for _ in range(k))
            for row in basis.powers
        ]
    power = reader.power(node)
    if isinstance(variable.fitted, Matrix) and power:
        # A product of two matrices has every pair of columns, so it is no power of one.
        return [_shifted(_Power((node.text,)))] if len(power.factors) == 1 else []
    return [power] if power else []


class _PowerReader:
    """Reads the expressions of one variable as powers."""

    def __init__(self, variable: LearningVariable) -> None:
        self._variable = variable

    def learns(self, node: Node) -> bool:
        return any(part in self._variable.calls for part in walk(node))

    def power(self, node: Node) -> _Power | None:
        if not self.learns(node):
            return _Power((node.text,))
        if isinstance(node, Group) or (isinstance(node, Call) and node.function == "I"):
            return self.power(node.operands[0])
        if isinstance(node, Call) and isinstance(
            self._variable.memory.get(node.text), Standardising
        ):
            (data,), settings = FUNCTIONS[node.function].match(node)
            plain = all(self._is_number(each) for each in settings.values() if self.learns(each))
            return _shifted(power) if plain and (power := self.power(data)) else None
        return self._of_chain(node) if isinstance(node, Chain) else None

    def _of_chain(self, node: Chain) -> _Power | None:
        first, last = node.operands[0], node.operands[-1]
        if node.operators == ("^",):
            whole = last.text.isdecimal() and 1 <= int(last.text) <= _MAX_EXPONENT
            base = self.power(first) if whole else None
            if base is None or len(base.factors) * int(last.text) > _MAX_EXPONENT:
                return None
            return _times([base] * int(last.text))
        powers, adds = [], node.operators[0] in ("+", "-")
        operators = "+" if adds else "*", *node.operators
        for operator, operand in zip(operators, node.operands, strict=True):
            if operator not in ("+", "-", "*", "/"):
                return None
            if self._is_number(operand):
                # A learned multiplier could be 0 in one training set, and so drop the column.
                if operator == "*" and not isinstance(operand, Constant):
                    return None
            elif operator != "/" and (power := self.power(operand)):
                powers.append(power)
            else:
                return None
        if adds:
            return _shifted(powers[0]) if len(powers) == 1 else None
        return _times(powers) if powers else None

    def _is_number(self, node: Node) -> bool:
        """Whether this is one number for all rows that no training set can make infinite."""
        if isinstance(node, Chain):
            return {*node.operators} <= {"+", "-", "*"} and all(map(self._is_number, node.operands))
        if isinstance(node, Group) or (isinstance(node, Call) and node.function in ("sqrt", "abs")):
            return self._is_number(node.operands[0])
        if isinstance(node, Call) and node.function == "diff":
            return node.operands[0].text.startswith("range(")
        if isinstance(node, Call) and node.function in FUNCTIONS:
            if FUNCTIONS[node.function].kind is not Kind.SUMMARY:
                return False
            value = Evaluator({}, self._variable.memory).value(node)
            return (
                isinstance(value, np.ndarray)
                and len(value) == 1
                and bool(np.isfinite(numbers(value)).all())
            )
        return (
            isinstance(node, Constant) and isinstance(node.value, float) and 0 < node.value < np.inf
        )


class SharedColumns:
    """The accuracy test of the shortcut, for one variable's columns on all rows.

    A far-out value sets the scale of those columns, and the other rows then differ only in their
    last digits. A training set without that value needs columns of its own.
    """

    def __init__(self, values: FloatArray) -> None:
        n = len(values)
        columns = np.empty((values.size // n + 1, n))
        columns[0], columns[1:] = 1.0, (values - values.mean(axis=0)).T
        gram = columns @ columns.T
        lengths = np.sqrt(gram.diagonal().clip(np.finfo(float).tiny))
        columns /= lengths[:, None]
        self._rows, self._gram = columns.T, gram / lengths / lengths[:, None]
        self._squares = np.einsum("ij,ij->j", columns, columns)
        self._least = np.linalg.eigvalsh(self._gram)[0]

    def loses_digits(self, splits: Splits) -> BoolArray:
        """Which splits' training rows hold too little of the squares in some direction."""
        if splits.train_rows is None:
            # The held-out rows cannot take more from one direction than they hold in all.
            unsafe = self._least - splits.totals(self._squares[splits.test_rows]) < _LEAST_SHARE
            parts = (self._rows[splits.test(j)] for j in np.flatnonzero(unsafe).tolist())
            grams = [self._gram - part.T @ part for part in parts]
        else:
            size = min(_ROWS_A_COLUMN * len(self._gram), *map(len, splits.train_rows))
            samples = self._rows[np.array([rows[:size] for rows in splits.train_rows])]
            unsafe = np.linalg.eigvalsh(samples.mT @ samples)[:, 0] < _LEAST_SHARE
            parts = (self._rows[splits.train(j)] for j in np.flatnonzero(unsafe).tolist())
            grams = [part.T @ part for part in parts]
        if grams:
            unsafe[unsafe] = np.linalg.eigvalsh(np.array(grams))[:, 0] < _LEAST_SHARE
        return np.asarray(unsafe)
