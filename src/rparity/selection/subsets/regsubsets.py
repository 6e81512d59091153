"""`regsubsets`: the call."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from rparity.arrays import true_or_false
from rparity.display import counted
from rparity.errors import InputError, InputTypeError, did_you_mean, one_of, warn, whole_number
from rparity.formula import ModelFrame, model_frame
from rparity.formula.syntax import spelled
from rparity.keywords import checks_keywords
from rparity.models.glm.fitting import specify
from rparity.selection.subsets.matrix_input import Matrix, formula_of
from rparity.selection.subsets.model import SubsetProblem
from rparity.selection.subsets.results import Subsets
from rparity.selection.subsets.search import METHODS, SubsetSearch
from rparity.typing import Contrasts, Data, RowArgument, Vector

#: Columns of the model matrix or whole terms, by name; or a truth value for each column.
ColumnChoice = str | Iterable[str] | Iterable[bool]
_MOST_BEST = 10_000


@checks_keywords
def regsubsets(
    formula: str | Data | Matrix | None = None,
    data: Data | Vector | None = None,
    *,
    x: Data | Matrix | None = None,
    y: Data | Vector | None = None,
    nvmax: int | None = 8,
    nbest: int = 1,
    method: Literal["exhaustive", "backward", "forward", "seqrep"] = "exhaustive",
    force_in: ColumnChoice | None = None,
    force_out: ColumnChoice | None = None,
    intercept: bool = True,
    weights: RowArgument | None = None,
    subset: RowArgument | None = None,
    contrasts: Contrasts | None = None,
    really_big: bool = False,
) -> Subsets:
    """Find the best subsets of a linear model's columns, as leaps' `regsubsets` does.

    The candidates are columns of the model matrix, so a factor's levels are chosen one by one.

    Parameters
    ----------
    formula, data, weights, subset, contrasts
        As for `lm`.
    x, y
        In place of the formula and the data, by name or by position: a matrix or a frame of
        numbers, and the response. As in leaps, bare columns are named a, b, ..., or past 26 by
        their numbers from 1.
    nvmax
        The largest size, or None for all. It counts the columns forced in, but not the intercept.
    nbest
        How many subsets to keep of each size, up to 10,000.
    method
        "exhaustive" finds the best of all subsets. "forward", "backward" and "seqrep" (sequential
        replacement) are quick at any width, but can miss it.
    force_in, force_out
        The columns that every subset has, and that none has: their names or their terms' labels,
        or a truth value for each column after the intercept.
    intercept
        Whether every subset has an intercept.
    really_big
        Whether to allow an exhaustive search of more than 50 columns and more than 1e11 subsets.

    Returns
    -------
    Subsets
        With R's summary as `which` and `table`; `coefficients(size)`, `predict(newdata, size)` and
        `plot()`; and `of_size(size)`, the model to pass to `assess` or `tune`.

    See Also
    --------
    step : Moves whole terms, also in a GLM.
    tune : Chooses the size by cross-validation.

    References
    ----------
    Miller, A. (2002). *Subset Selection in Regression*, 2nd ed., chapter 3.

    Gatu, C. and Kontoghiorghes, E. J. (2006). Branch-and-bound algorithms for computing the
    best-subset regression models. *Journal of Computational and Graphical Statistics* 15, 139-156.

    Examples
    --------
    >>> import rparity as rp
    >>> s = rp.regsubsets("mpg ~ . - name", rp.datasets.load("Auto"), method="forward")
    >>> list(s.coefficients(s.table["bic"].idxmin()).index)
    ['(Intercept)', 'weight', 'year', 'origin']
    """
    if (formula is None) == (x is None) or (data is None) == (y is None):
        raise InputTypeError("regsubsets needs a formula and its data, or else x and y.")
    first: Any = x if formula is None else formula
    second: Any = y if data is None else data
    text, table, x_names = (
        (first, second, None) if isinstance(first, str) else formula_of(first, second)
    )
    frame = model_frame(text, table, weights=weights, subset=subset, contrasts=contrasts)
    search = SubsetSearch(
        one_of("method", method, METHODS),
        whole_number("nbest", nbest, 1, _MOST_BEST),
        true_or_false("intercept", intercept) and frame.intercept,
        true_or_false("really_big", really_big),
    )
    candidates = x_names or frame.column_names[frame.intercept :]
    inside = _columns("force_in", force_in, frame, candidates)
    outside = _columns("force_out", force_out, frame, candidates)
    if both := inside & outside:
        raise InputError(f"force_in and force_out both have {', '.join(sorted(both))}.")
    largest = len(frame.column_names) if nvmax is None else whole_number("nvmax", nvmax, 1)
    if largest <= len(inside):
        raise InputError(
            f"nvmax must be more than the {counted(len(inside), 'column')} forced in; got {nvmax}."
        )
    problem = SubsetProblem(frame, specify(frame, "gaussian"), search, inside, outside, x_names)
    found = problem.solve(frame, problem.specification.response.y, slice(None), largest)
    if not found.by_size:
        raise InputError(f"{frame.formula} has no independent column that is free to be chosen.")
    if not found.null_rss:
        raise InputError(f"{frame.response_name} is constant, so no column can explain it.")
    if count := len(found.dependent):
        names = [problem.names(frame)[j] for j in found.dependent[:5]] + ["..."] * (count > 5)
        warn(
            f"regsubsets: earlier columns span {counted(count, 'other')} ({', '.join(names)}). No "
            f"subset has a dependent set, and the largest size is {max(found.by_size)}."
        )
    return Subsets(problem, found)


def _columns(
    argument: str, given: ColumnChoice | None, frame: ModelFrame, names: tuple[str, ...]
) -> frozenset[str]:
    """Which of the `names` after the intercept are meant."""
    if given is None:
        return frozenset()
    items: list[Any] = [given] if isinstance(given, str) or not np.iterable(given) else [*given]
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != len(names):
            raise InputError(
                f"{argument} has {len(items)} truth values, but there are {len(names)} columns."
            )
        return frozenset(name for name, item in zip(names, items, strict=True) if item)
    by_name: dict[str, list[str]] = {}
    for name, term in zip(names, frame.assign[int(frame.intercept) :], strict=True):
        by_name.setdefault(frame.term_labels[term - 1], []).append(name)
    by_name |= {name: [name] for name in names}
    if not all(isinstance(item, str) for item in items):
        # R counts from 1 and Python from 0, so either reading would be wrong for someone.
        in_r = [
            names[j - 1] for j in items if isinstance(j, int | np.integer) and 1 <= j <= len(names)
        ]
        raise InputTypeError(
            f"{argument} must name columns; got {given!r:.60}."
            + f" For R's columns of those numbers, write {argument}={in_r}."
            * (len(in_r) == len(items))
        )
    chosen = set[str]()
    for item in items:
        if (found := by_name.get(item) or by_name.get(spelled(item))) is None:
            raise InputError(
                f"{argument} has {item!r}, which is neither a column nor a term of the model."
                + did_you_mean(item, by_name)
            )
        chosen.update(found)
    return frozenset(chosen)
