"""Expands a formula into R's terms, in R's order."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from rparity.formula.parser import parse, substituted
from rparity.formula.syntax import (
    Call,
    Chain,
    Constant,
    Group,
    Name,
    Node,
    Unary,
    names_in,
    spelled,
    walk,
)

MAX_TERMS = 25_000  # as many as a design may have columns
_MAX_PRODUCTS = 1_000_000  # pairs of terms multiplied, before repeats are merged

NO_RESPONSE = ""
_SHAPE = "A formula needs a response, one ~ and the terms, as in y ~ x."

#: The variables of a term, by their texts, in the order of their first mention.
Term = tuple[str, ...]
# An ordered set of terms, each a set of positions among the variables.
_TermSet = dict[frozenset[int], None]


@dataclass(frozen=True, eq=False)
class Terms:
    """What a formula says, apart from any data."""

    whole: Node
    response: Node
    #: Every variable by its text: the response, then also those in no term. All can drop rows.
    variables: dict[str, Node]
    terms: tuple[Term, ...]
    offsets: tuple[str, ...]
    intercept: bool
    #: Whether the response was also given as a term, which is dropped.
    repeats_response: bool
    #: The columns that a dot stands for.
    dot_columns: tuple[str, ...]

    @cached_property
    def expanded(self) -> str:
        """R's `formula(fit)`: the formula with the columns in place of a dot."""
        if "." not in names_in(self.whole):
            return self.whole.text
        columns = parse(" + ".join(map(spelled, self.dot_columns)) or "1")
        return parse(substituted(self.whole, {".": columns})).text

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """Each term as R labels it."""
        return tuple(":".join(term) for term in self.terms)

    @cached_property
    def predictors(self) -> tuple[str, ...]:
        """The variables that some term has."""
        used = {text for term in self.terms for text in term}
        return tuple(text for text in self.variables if text in used)

    @cached_property
    def unused(self) -> frozenset[str]:
        """The variables that are only subtracted."""
        return frozenset(self.variables) - {self.response.text, *self.predictors, *self.offsets}


def expand(
    formula: str, columns: tuple[str, ...], *, simplifying: bool = False, one_sided: bool = False
) -> Terms:
    """The terms of a formula, where `.` stands for the `columns` not in the response.

    `simplifying` is for `update`, where `.^2` may cross an offset. As in R, such products go.
    With `one_sided` the response may be left out, and is then `NO_RESPONSE`.
    """
    return _expand(formula, columns if "." in formula else (), simplifying, one_sided)


def sides(formula: Node) -> tuple[Node | None, Node]:
    """What stands before the ~, if anything, and what stands after it."""
    if isinstance(formula, Unary) and formula.operator == "~":
        return None, formula.operands[0]
    if not isinstance(formula, Chain) or formula.operators != ("~",):
        raise formula.error(_SHAPE)
    return formula.operands[0], formula.operands[1]


@lru_cache(maxsize=256)
def _expand(formula: str, columns: tuple[str, ...], simplifying: bool, one_sided: bool) -> Terms:
    whole = parse(formula)
    response, right = sides(whole)
    if response is None and not one_sided:
        raise whole.error(_SHAPE)
    response = response or Constant(whole.span, NO_RESPONSE, None)
    expansion = _Expansion(response, columns)
    sets = sorted(expansion.sum(right), key=len)
    texts = list(expansion.nodes)
    terms = [tuple(texts[i] for i in sorted(term)) for term in sets]
    offsets = tuple(text for text in texts[1:] if _is_offset(expansion.nodes[text]))
    for text in offsets:
        holders = [term for term in terms if text in term]
        if not holders:
            raise expansion.nodes[text].error(
                "An offset can only be added. R keeps one that is subtracted, so write the "
                "formula without it."
            )
        if holders != [(text,)] and not simplifying:
            raise expansion.nodes[text].error("An offset can only be added to the other terms.")
        terms = [term for term in terms if text not in term]
    return Terms(
        whole,
        response,
        expansion.nodes,
        tuple(term for term in terms if simplifying or term != (response.text,)),
        offsets,
        expansion.intercept,
        (response.text,) in terms,
        expansion.dot_columns,
    )


def _is_offset(node: Node) -> bool:
    return isinstance(node, Call) and node.function == "offset"


class _Expansion:
    def __init__(self, response: Node, columns: tuple[str, ...]) -> None:
        self.nodes = {response.text: response}
        self.intercept = True
        self._positions = {response.text: 0}
        taken = set(names_in(response))
        self.dot_columns = tuple(name for name in columns if name not in taken)
        self._adding = True
        self._products = 0

    def sum(self, node: Node) -> _TermSet:
        if isinstance(node, Group):
            return self.sum(node.operands[0])
        if isinstance(node, Constant):
            if node.value not in (0, 1, None):
                raise node.error(
                    "Only 0 and 1 can stand alone as terms. Put arithmetic inside I(), and a "
                    "column's name in backticks."
                )
            if node.value is not None:
                self.intercept = self._adding == bool(node.value)
            return {}
        if isinstance(node, Unary) and node.operator in "+-":
            return self._join({}, node.operator, node.operands[0], node)
        if isinstance(node, Chain) and node.operators[0] in ("+", "-", "*", "/", ":", "^", "%in%"):
            terms = self.sum(node.operands[0])
            for operator, operand in zip(node.operators, node.operands[1:], strict=True):
                terms = self._join(terms, operator, operand, node)
                self._check_size(terms, node)
            return terms
        if isinstance(node, Name) and node.name == ".":
            self._spend(len(self.dot_columns), node)
            names = (Name(node.span, spelled(name), name) for name in self.dot_columns)
            return self._check_size(dict.fromkeys(map(self._variable, names)), node)
        self._check_variable(node)
        return {self._variable(node): None}

    def _check_variable(self, node: Node) -> None:
        if isinstance(node, Chain) and node.operators[0] in ("|", "||"):
            raise node.error("Random effects are not supported. For a logical or, use I().")
        if _is_offset(node) and not node.text.startswith("offset("):
            raise node.error("Write offset() without its package; R can take this for a term.")
        for part in walk(node):
            if isinstance(part, Name) and part.name == ".":
                raise part.error("A dot stands for terms, so it cannot be used inside a call.")

    def _variable(self, node: Node) -> frozenset[int]:
        self.nodes.setdefault(node.text, node)
        return frozenset([self._positions.setdefault(node.text, len(self._positions))])

    def _join(self, left: _TermSet, operator: str, operand: Node, whole: Node) -> _TermSet:
        if operator == "^":
            return self._power(left, operand, whole)
        self._adding ^= operator == "-"
        right = self.sum(operand)
        self._adding ^= operator == "-"
        if operator == "+":
            left.update(right)
            return left
        if operator == "-":
            for term in right:
                left.pop(term, None)
            return left
        if not left or not right or operator in ("%%", "%/%"):
            raise whole.error(f"Here {operator} joins terms. For arithmetic, put it inside I().")
        if operator == ":":
            return self._product(left, right, whole)
        if operator == "*":
            return left | right | self._product(left, right, whole)
        if operator == "/":
            return left | self._product([frozenset[int]().union(*left)], right, whole)
        return self._product(left, [frozenset[int]().union(*right)], whole)

    def _power(self, base: _TermSet, exponent: Node, whole: Node) -> _TermSet:
        power = exponent.value if isinstance(exponent, Constant) else None
        if not isinstance(power, float) or not power.is_integer() or power < 2:
            raise exponent.error(
                "Here ^ crosses terms, and needs a whole number of at least 2. For arithmetic, "
                "put it inside I()."
            )
        terms = base
        for _ in range(int(power) - 1):
            before, terms = terms, self._product(base, terms, whole)
            if list(before) == list(terms):
                break
        return terms

    def _product(
        self, left: Iterable[frozenset[int]], right: Iterable[frozenset[int]], whole: Node
    ) -> _TermSet:
        terms: _TermSet = {}
        others = list(right)
        for term in left:
            self._spend(len(others) * (1 + len(term) // 50), whole)
            terms.update(dict.fromkeys(term | other for other in others))
            self._check_size(terms, whole)
        return terms

    def _spend(self, products: int, node: Node) -> None:
        self._products += products
        if self._products > _MAX_PRODUCTS:
            raise node.error(
                f"Expanding this takes more than the limit of {_MAX_PRODUCTS:,} steps."
            )

    def _check_size(self, terms: _TermSet, node: Node) -> _TermSet:
        if len(terms) > MAX_TERMS:
            raise node.error(f"This expands to more than the limit of {MAX_TERMS:,} terms.")
        return terms
