"""Finds the variables for which R's cross-validation would print another number than ours."""

from collections.abc import Mapping, Sequence

from rparity.formula.evaluator import Memory
from rparity.formula.functions import FUNCTIONS
from rparity.formula.functions.bases import LearnedBasis
from rparity.formula.syntax import Call, Node, walk
from rparity.formula.variables import WEIGHTS

_BY_LABEL = ("cut", "factor", "ordered")


def caveats_of(
    response: str, nodes: Mapping[str, Node], pooling: Mapping[str, Sequence[Node]], memory: Memory
) -> tuple[str, ...]:
    """The warnings for the variables that R computes again from other rows than we do."""
    differing = [
        nodes[key].text
        for key, calls in pooling.items()
        if key not in (response, WEIGHTS)
        and any(part in calls for each in _redone_by_r(nodes[key], memory) for part in walk(each))
    ]
    caveats = []
    if differing:
        caveats.append(
            f"Learned from each training set and carried to its held-out rows: "
            f"{', '.join(differing)}. R computes such a term again from the held-out rows alone, "
            "so its number differs. A column that is added to the data beforehand gives the same "
            "number in both."
        )
    if response in pooling:
        caveats.append(
            f"The response {response} is computed once from all rows, so that every split predicts "
            "the same thing. R computes it again from each training set, so its number differs. A "
            "column that is added to the data beforehand gives the same number in both."
        )
    return tuple(caveats)


def _redone_by_r(node: Node, memory: Memory) -> list[Node]:
    """The parts of a variable that R's predict computes from the new rows, and still answers."""
    if not isinstance(node, Call) or node.function not in FUNCTIONS:
        return [node]
    data, settings = FUNCTIONS[node.function].match(node)
    # R knows a basis by its function's spelling, and then keeps what it learned.
    is_known = node.function != "polym" and not node.text.startswith("base:")
    if is_known and isinstance(basis := memory.get(node.text), LearnedBasis):
        return data[: basis.arity]
    # R matches new rows to the fit by label, or stops; unless the user chose the labels.
    return data if node.function in _BY_LABEL and "labels" not in settings else [node]
