"""`model_frame`: evaluates a formula and its arguments on the caller's data."""

from __future__ import annotations

from typing import Any

from rparity.arrays import IntArray
from rparity.data.factors import Factor
from rparity.data.frames import Table
from rparity.errors import InputError, InputTypeError, warn
from rparity.formula.contrasts import schemes_for, stored_scheme
from rparity.formula.dates import with_dates_as_numbers
from rparity.formula.evaluator import Evaluator
from rparity.formula.frame import ModelFrame
from rparity.formula.row_arguments import argument_node, given_numbers, subset_rows
from rparity.formula.terms import Terms, expand
from rparity.formula.variables import OFFSET, WEIGHTS, Variables
from rparity.typing import Contrasts, Data, RowArgument


def model_frame(
    formula: str,
    data: Data,
    *,
    weights: RowArgument | None = None,
    subset: RowArgument | None = None,
    offset: RowArgument | None = None,
    contrasts: Contrasts | None = None,
    drop_first: bool = False,
) -> ModelFrame:
    """Evaluate a formula on data, as R's `model.frame` does for `glm`.

    The arguments are those of `glm`. With `drop_first`, terms such as `ns(x, 4)` learn only from
    the rows that are kept. In R's `glm` they learn from all rows.
    """
    if not isinstance(formula, str):
        raise InputTypeError(f"formula must be text such as 'y ~ x'; got {type(formula).__name__}.")
    table = Table(data)
    terms = expand(formula, table.names)
    if table.n == 0:
        raise InputError("data has no rows.")
    weights, offset, subset = (
        None if isinstance(given, str) and given.strip() == "NULL" else given
        for given in (weights, offset, subset)
    )
    arguments = {WEIGHTS: weights, OFFSET: offset}
    try:
        variables, chosen, rows = _evaluate(terms, table, arguments, subset, False)
    except InputError:
        if not drop_first:
            raise
        # A mean over rows that are about to be dropped must not make every row missing.
        variables, chosen, rows = _evaluate(terms, table, arguments, subset, True)
    if terms.repeats_response:
        warn(f"The response {terms.response.text} is also a term, which is dropped.")
    if variables.undefined and (message := variables.undefined_warning(table, chosen)):
        warn(message)
    variables.check_values(rows)
    n_chosen = table.n if chosen is None else len(chosen)
    used = ((key, variables.values[key]) for key in terms.predictors)
    factors = {key: value for key, value in used if isinstance(value, Factor)}
    stored = {key: own for key in factors if (own := stored_scheme(variables.nodes[key], table))}
    schemes = schemes_for(factors, rows, contrasts, stored)
    frame = ModelFrame(terms, variables, table, rows, n_chosen, schemes)
    return frame.for_validation() if drop_first else frame


def _evaluate(
    terms: Terms, table: Table, arguments: dict[str, Any], subset: Any, skips_missing: bool
) -> tuple[Variables, IntArray | None, IntArray | None]:
    """The variables on all rows, the rows that `subset` chooses, and the complete ones of those."""
    evaluator = Evaluator(table, skips_missing=skips_missing)
    nodes = {key: with_dates_as_numbers(node, table) for key, node in terms.variables.items()}
    variables = Variables(table.n, nodes, memory=evaluator.memory)
    for key, given in arguments.items():
        if isinstance(given, str):
            nodes[key] = argument_node(given, table)
        elif given is not None:
            variables.add(key, given_numbers(key[:-1], given, table.n))
    variables.compute_all(terms, table, evaluator)
    chosen = None
    if subset is not None:
        chosen = subset_rows(subset, table)
        if not len(chosen):
            raise InputError(f"subset chooses none of the {table.n} rows of data.")
    return variables, chosen, variables.complete_rows(chosen)
