"""Allows dates and times only where R treats them as their numbers."""

from dataclasses import replace

from rparity.data.frames import Table
from rparity.data.times import DAYS, SECONDS
from rparity.formula.syntax import Call, Chain, Compound, Constant, Group, Name, Node

_COMPARISONS = frozenset({"==", "!=", "<", ">", "<=", ">="})
_GIVE_TIMES = frozenset({"I", "min", "max", "mean", "median"})
_TAKE_TIMES = frozenset(
    {"as.numeric", "as.double", "as.integer", "unclass", "is.na", "poly", "ns", "bs", "scale"}
)


def with_dates_as_numbers(node: Node, table: Table) -> tuple[Node, str | None]:
    """The expression with each written date read as one, and its unit if it is a date or a time.

    Its text, and so its name, stays.
    """
    if isinstance(node, Name):
        return node, table.time_unit(node.name) if node.name in table else None
    if not isinstance(node, Compound):
        return node, None
    converted = [with_dates_as_numbers(each, table) for each in node.operands]
    operands, units = tuple(each for each, _ in converted), [unit for _, unit in converted]
    function = node.function if isinstance(node, Call) else None
    if function == "as.Date" and units[:1] != [SECONDS]:
        if units[:1] == [DAYS]:
            return Group(node.span, node.text, operands[:1]), DAYS
        return replace(node, operands=operands), DAYS
    unit = next(filter(None, units), None)
    if isinstance(node, Chain) and unit == DAYS and len(operands) == 2:
        if node.operators[0] in _COMPARISONS and set(units) <= {DAYS, None}:
            days = (_day(each) if _is_string(each) else each for each in operands)
            return replace(node, operands=tuple(days)), None
        if node.operators == ("-",) and units == [DAYS, DAYS]:
            return replace(node, operands=operands), None
    keeps_unit = isinstance(node, Group) or function in _GIVE_TIMES
    if unit and not keeps_unit and function not in _TAKE_TIMES:
        culprit = operands[units.index(unit)]
        raise culprit.error(
            "R has rules of its own for a date or a time here. Write "
            f"as.numeric({culprit.text}), which counts {unit} since 1970-01-01."
        )
    changed = operands != node.operands
    return replace(node, operands=operands) if changed else node, unit if keeps_unit else None


def _is_string(node: Node) -> bool:
    return isinstance(node, Constant) and isinstance(node.value, str)


def _day(node: Node) -> Call:
    return Call(node.span, node.text, (node,), "as.Date", ("",))
