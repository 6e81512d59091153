"""`regsubsets`: the call."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from rparity.display import counted
from rparity.errors import InputError, InputTypeError, did_you_mean, one_of, warn, whole_number
from rparity.formula import ModelFrame, model_frame
from rparity.formula.syntax import spelled
from rparity.keywords import checks_keywords
from rparity.models.glm.fitting import specify
from rparity.selection.subsets.model import SubsetProblem
from rparity.selection.subsets.results import Subsets
from rparity.selection.subsets.search import METHODS, SubsetSearch
from rparity.typing import Contrasts, Data, RowArgument

#: Columns of the model matrix or whole terms, by name; or a truth value for each column.
ColumnChoice = str | Iterable[str] | Iterable[bool]
_MOST_BEST = 10_000


@checks_keywords
def regsubsets(
    formula: str,
    data: Data,
    *,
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
    for name, flag in {"intercept": intercept, "really_big": really_big}.items():
        if not isinstance(flag, bool | np.bool_):
            raise InputTypeError(f"{name} must be True or False; got {flag!r}.")
    frame = model_frame(formula, data, weights=weights, subset=subset, contrasts=contrasts)
    search = SubsetSearch(
        one_of("method", method, METHODS),
        whole_number("nbest", nbest, 1, _MOST_BEST),
        bool(intercept) and frame.intercept,
        bool(really_big),
    )
    inside, outside = _columns("force_in", force_in, frame), _columns("force_out", force_out, frame)
    if both := inside & outside:
        raise InputError(f"force_in and force_out both have {', '.join(sorted(both))}.")
    largest = len(frame.column_names) if nvmax is None else whole_number("nvmax", nvmax, 1)
    if largest <= len(inside):
        raise InputError(
            f"nvmax must be more than the {counted(len(inside), 'column')} forced in; got {nvmax}."
        )
    problem = SubsetProblem(frame, specify(frame, "gaussian"), search, inside, outside)
    found = problem.solve(frame, problem.specification.response.y, slice(None), largest)
    if not found.by_size:
        raise InputError(f"{frame.formula} has no independent column that is free to be chosen.")
    if count := len(found.dependent):
        names = [problem.names(frame)[j] for j in found.dependent[:5]] + ["..."] * (count > 5)
        warn(
            f"regsubsets: earlier columns span {counted(count, 'other')} ({', '.join(names)}). No "
            f"subset has a dependent set, and the largest size is {max(found.by_size)}."
        )
    return Subsets(problem, found)


def _columns(argument: str, given: ColumnChoice | None, frame: ModelFrame) -> frozenset[str]:
    names, terms = frame.column_names[frame.intercept :], frame.assign[int(frame.intercept) :]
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
    for name, term in zip(names, terms, strict=True):
        by_name.setdefault(frame.term_labels[term - 1], []).append(name)
    by_name |= {name: [name] for name in names}
    chosen = set[str]()
    for item in items:
        if not isinstance(item, str):
            # R counts from 1 and Python from 0, so either reading would be wrong for someone.
            meant = isinstance(item, int | np.integer) and 1 <= item <= len(names)
            raise InputTypeError(
                f"{argument} must name columns; got {item!r}."
                + (f" R's column {item} is {names[item - 1]!r}." if meant else "")
            )
        if (found := by_name.get(item) or by_name.get(spelled(item))) is None:
            raise InputError(
                f"{argument} has {item!r}, which is neither a column nor a term of the model."
                + did_you_mean(item, by_name)
            )
        chosen.update(found)
    return frozenset(chosen)
