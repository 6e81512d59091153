"""`model_frame` and `model_matrix`, which evaluate a formula on the caller's data."""

from __future__ import annotations

from typing import Any

import pandas as pd

from rparity.arrays import IntArray
from rparity.data.factors import Factor
from rparity.data.frames import Table
from rparity.errors import InputError, InputTypeError, warn
from rparity.formula.column_layout import lay_out
from rparity.formula.column_lookup import FormulaTable
from rparity.formula.contrasts import Scheme, schemes_for, stored_scheme
from rparity.formula.dates import with_dates_as_numbers
from rparity.formula.evaluator import Evaluator
from rparity.formula.frame import ModelFrame, kept_levels
from rparity.formula.limits import check_size, size_of
from rparity.formula.row_arguments import argument_node, given_numbers, subset_rows
from rparity.formula.syntax import Name, Node
from rparity.formula.terms import NO_RESPONSE, Terms, expand
from rparity.formula.variables import OFFSET, WEIGHTS, Variables
from rparity.keywords import checks_keywords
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
    drops_levels: bool = True,
) -> ModelFrame:
    """Evaluate a formula on data, as R's `model.frame` does for `glm`.

    The arguments are those of `glm`. With `drop_first`, terms such as `ns(x, 4)` learn only from
    the rows that are kept. In R's `glm` they learn from all rows. Without `drops_levels`, a level
    that no row has keeps its column, as in `model.matrix`.
    """
    terms, table = _read(formula, data)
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
    variables.check_values(rows)
    n_chosen = table.n if chosen is None else len(chosen)
    schemes = _schemes(terms, variables, table, rows, contrasts, drops_levels)
    frame = ModelFrame(terms, variables, table, rows, n_chosen, schemes, drops_levels)
    return frame.for_validation() if drop_first else frame


@checks_keywords
def model_matrix(formula: str, data: Data, *, contrasts: Contrasts | None = None) -> pd.DataFrame:
    """The design matrix of a formula, as R's `model.matrix` gives it.

    Parameters
    ----------
    formula
        An R formula. The response may be left out, as in `"~ ."`.
    data
        A pandas or polars frame, or a dict of columns.
    contrasts
        `"contr.sum"` or another scheme, for every unordered factor or in a dict by variable.

    Returns
    -------
    pandas.DataFrame
        R's columns under R's names. A row with a missing value in any variable, the response
        included, is left out; the others keep their index, or else their positions. As in R, and
        unlike in a fit, a level of a factor that no row has keeps its column. `attrs["assign"]`
        has each column's term, where 0 is the intercept.

    See Also
    --------
    glm, lm : Their fits have the matrix that they used as `model_matrix`.

    References
    ----------
    Chambers and Hastie (1992), Statistical Models in S, chapter 2.

    Examples
    --------
    >>> import rparity as rp
    >>> rp.model_matrix("~ log2(x) + f", {"x": [1, None, 4], "f": ["b", "c", "a"]})
       (Intercept)  log2(x)   fb
    0          1.0      0.0  1.0
    2          1.0      2.0  0.0
    """
    terms, table = _read(formula, data, one_sided=True)
    variables, _, rows = _evaluate(terms, table, {}, None, False)
    kept = slice(None) if rows is None else rows
    values = {key: kept_levels(variables.values[key][kept], False) for key in terms.predictors}
    schemes = _schemes(terms, variables, table, rows, contrasts, drops_levels=False)
    layout = lay_out(terms, values, schemes)
    index = (data.index if isinstance(data, pd.DataFrame) else pd.RangeIndex(table.n))[kept]
    matrix = layout.matrix(len(index), values.__getitem__, to_fit=False)
    frame = pd.DataFrame(matrix, index.copy(), list(layout.column_names), copy=False)
    frame.attrs["assign"] = layout.assign.tolist()
    return frame


def _read(formula: str, data: Data, one_sided: bool = False) -> tuple[Terms, Table]:
    if not isinstance(formula, str):
        raise InputTypeError(f"formula must be text such as 'y ~ x'; got {type(formula).__name__}.")
    table = FormulaTable(data)
    terms = expand(formula, table.names_for(formula), one_sided=one_sided)
    if table.n == 0:
        raise InputError("data has no rows.")
    return terms, table


def _schemes(
    terms: Terms,
    variables: Variables,
    table: Table,
    rows: IntArray | None,
    contrasts: Contrasts | None,
    drops_levels: bool = True,
) -> dict[str, Scheme]:
    used = ((key, variables.values[key]) for key in terms.predictors)
    factors = {key: value for key, value in used if isinstance(value, Factor)}
    stored = {key: own for key in factors if (own := stored_scheme(variables.nodes[key], table))}
    return schemes_for(factors, rows, contrasts, stored, drops_levels)


def _evaluate(
    terms: Terms, table: Table, arguments: dict[str, Any], subset: Any, skips_missing: bool
) -> tuple[Variables, IntArray | None, IntArray | None]:
    """The variables on all rows, the rows that `subset` chooses, and the complete ones of those."""
    evaluator = Evaluator(table, skips_missing=skips_missing)
    nodes: dict[str, Node] = {}
    variables = Variables(table.n, nodes, memory=evaluator.memory)
    for key, node in terms.variables.items():
        if key in terms.unused and isinstance(node, Name):
            nodes[key] = node  # its column may be of any type, so it is not read
        elif key != NO_RESPONSE:
            nodes[key], unit = with_dates_as_numbers(node, table)
            if unit:
                variables.time_units[key] = unit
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
        if len(chosen) > table.n:
            width = sum(map(size_of, variables.values.values())) // table.n
            check_size("With the rows that subset repeats, the data", len(chosen), width)
    rows = variables.complete_rows(chosen)
    if terms.repeats_response:
        warn(f"The response {terms.response.text} is also a term, which is dropped.")
    if variables.undefined and (message := variables.undefined_warning(table, chosen)):
        warn(message)
    evaluator.warn_of_extrapolation()
    return variables, chosen, rows
