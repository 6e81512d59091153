"""R's `update.formula`: changes a formula, in which a dot stands for what was there."""

from __future__ import annotations

from rparity.errors import InputTypeError
from rparity.formula.parser import parse, precedence
from rparity.formula.syntax import Chain, Compound, Name, Node, Unary, spelled, walk
from rparity.formula.terms import Terms, expand, sides


def update_formula(old: Terms, new: str) -> str:
    """The text of R's `update(old, new)`: its terms one by one, then its offsets.

    Examples
    --------
    >>> update_formula(expand("y ~ . - b", ("y", "a", "b", "c")), "log(.) ~ .^2 - 1")
    'log(y) ~ a + c + a:c - 1'
    """
    if not isinstance(new, str):
        raise InputTypeError(
            f"The new formula must be text such as '. ~ . + x'; got {type(new).__name__}."
        )
    left, right = sides(parse(new))
    columns = parse(" + ".join(map(spelled, old.dot_columns)) or "NULL")
    old_right = parse(_with_dot_as(sides(old.whole)[1], columns))
    response = old.response.text if left is None else _with_dot_as(left, old.response)
    terms = expand(f"{response} ~ {_with_dot_as(right, old_right)}", (), simplifying=True)

    def written(variable: str) -> str:
        loose = precedence(terms.variables[variable]) <= precedence(parse("a:b"))
        return f"({variable})" if loose and variable != terms.response.text else variable

    parts = [":".join(map(written, term)) for term in terms.terms] + list(terms.offsets)
    return f"{terms.response.text} ~ {' + '.join(parts) or 1}{'' if terms.intercept else ' - 1'}"


def _with_dot_as(expression: Node, meaning: Node) -> str:
    """An expression's source with `meaning` for each dot, in parentheses where it needs them."""
    wrapped = {
        operand
        for node in walk(expression)
        if isinstance(node, Chain | Unary)
        for position, operand in enumerate(node.operands)
        if _needs_parentheses(meaning, node, position)
    }
    source, done, pieces = expression.span.source, expression.span.start, []
    for node in walk(expression):
        if isinstance(node, Name) and node.name == ".":
            text = f"({meaning.text})" if node in wrapped else meaning.text
            pieces += [source[done : node.span.start], text]
            done = node.span.end
    return "".join(pieces) + source[done : expression.span.end]


def _needs_parentheses(operand: Node, within: Compound, position: int) -> bool:
    if precedence(operand) != precedence(within):
        return precedence(operand) < precedence(within)
    # Of the operators, only arithmetic other than a power reads from left to right.
    return position > 0 or not isinstance(within, Chain) or within.operators[0] not in "+-*/"
