"""Reads a family as R users write it."""

from rparity.formula.parser import parse
from rparity.formula.syntax import Call, Constant, Name, Node


def parse_family(text: str) -> tuple[str, list[str | float], dict[str, str | float]]:
    """Split a family's text into its name, positional arguments and named arguments.

    A bare name or a string gives its text, a number its value, and anything else its text as R
    prints it.
    """
    node = parse(text)
    if not isinstance(node, Call):
        if isinstance(node, Name | Constant) and isinstance(name := _plain(node), str):
            return name, [], {}
        raise node.error('A family is a name or a call, such as binomial(link = "probit").')
    positional: list[str | float] = []
    named: dict[str, str | float] = {}
    for keyword, operand in zip(node.keywords, node.operands, strict=True):
        if keyword in named:
            raise operand.error(f"The argument {keyword!r} is given twice.")
        if keyword:
            named[keyword] = _plain(operand)
        else:
            positional.append(_plain(operand))
    return node.function, positional, named


def _plain(node: Node) -> str | float:
    if isinstance(node, Name):
        return node.name
    if isinstance(node, Constant) and isinstance(node.value, str | float):
        return node.value
    return node.text
