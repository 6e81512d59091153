"""Finds the terms for which R's cross-validation would print another number than ours."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from rparity.formula.functions import FUNCTIONS
from rparity.formula.relearning import data_arguments
from rparity.formula.syntax import Call, Chain, Node, walk
from rparity.formula.variables import WEIGHTS

_BY_LABEL = ("cut", "factor", "ordered")


def caveats_of(
    nodes: Mapping[str, Node],
    pooling: Mapping[str, Sequence[Node]],
    relearned: Collection[str],
    memory: Mapping[str, Any],
) -> tuple[str, ...]:
    """The warning for the variables that R computes again from each fold's own rows, if any."""
    differing, response = [], next(iter(nodes))
    for key, calls in pooling.items():
        node = nodes[key]
        if key in relearned:
            assert isinstance(node, Call)
            exposed = data_arguments(node, memory[key]) if _is_recalled(node) else [node]
        elif key == WEIGHTS and isinstance(node, Chain) and {*node.operators} <= {"*", "/"}:
            # Weights times a constant give the same fit.
            exposed = [each for each in node.operands if each not in calls]
        elif isinstance(node, Call) and node.function in _BY_LABEL and key != response:
            # R matches new rows to the fit by label, or stops; unless the user chose the labels.
            data, settings = FUNCTIONS[node.function].match(node)
            exposed = [node] if "labels" in settings else data
        else:
            exposed = [node]
        if any(part in calls for each in exposed for part in walk(each)):
            differing.append(node.text)
    if not differing:
        return ()
    return (
        f"Computed once from all rows: {', '.join(differing)}. R computes such a term again from "
        "each fold's own rows, so its number differs. To match in R, and to end this warning, "
        "add the column to the data beforehand.",
    )


def _is_recalled(call: Call) -> bool:
    """Whether R predicts with what this basis learned. It goes by the function's spelling."""
    return call.function != "polym" and not call.text.startswith("base:")
