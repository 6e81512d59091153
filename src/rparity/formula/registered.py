"""Users' own functions in formulas."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rparity.arrays import read_only
from rparity.data.factors import Factor, Logical, Text
from rparity.data.frames import as_column
from rparity.errors import FormulaError, InputError, InputTypeError, RparityError, did_you_mean
from rparity.formula.functions import FUNCTIONS
from rparity.formula.syntax import Call, spelled
from rparity.formula.values import Matrix, Value, labelled, numbers
from rparity.keywords import checks_keywords
from rparity.portable import Portable

#: Calls that the evaluator handles itself, because their arguments' spelling matters.
SPECIAL_FORMS = ("cbind", "C")
REGISTERED: dict[str, Portable] = {}
_ADDITIVE = "Additive models are not supported."
#: What to write for the functions of other packages that formulas often have.
_ADVICE = {
    **dict.fromkeys(["s", "te", "ti"], f"{_ADDITIVE} For a spline of fixed df, write ns(x, df)."),
    "lo": f"{_ADDITIVE} For a local regression, use rparity.loess.",
    "rcs": "Write ns(x, k - 1) for k knots. For rms's own fit, give ns the knots that rms chose: "
    "the outer two as Boundary.knots, and the others as knots.",
    "pol": "Write poly(x, degree, raw = TRUE).",
    "ln": "Write log(x).",
    **dict.fromkeys(["Surv", "strata"], "Survival models are not supported."),
}


@checks_keywords
def register_function(
    name: str, function: Callable[..., ArrayLike | pd.Categorical | pd.DataFrame]
) -> None:
    """Let formulas call a Python function.

    Parameters
    ----------
    name : str
        Its name in formulas. Registering a name again affects only later fits.
    function : callable
        It gets a column of numbers as a read-only NumPy array (NaN where missing), a factor as
        a pandas Categorical, text as an array of objects, and a constant as a Python value. A
        dot in an argument's name becomes an underscore. It returns one value, or one row of
        numbers, for each row, computed from that row alone. Or it returns a summary of all rows,
        which is kept for predictions and learned again from each training set, as `mean` is.

    See Also
    --------
    glm, lm, loess, learner : The functions that take a formula.

    Examples
    --------
    >>> from rparity.formula import model_frame, register_function
    >>> register_function("hinge", lambda x, at: (x - at).clip(0))
    >>> frame = model_frame("y ~ hinge(x, at = 2)", {"y": [1, 2, 4], "x": [1, 2, 5]})
    >>> frame.matrix[:, 1]
    array([0., 0., 3.])
    """
    if not isinstance(name, str) or not callable(function):
        raise InputTypeError(
            f"register_function takes a name and a function; got {name!r} and {function!r}."
        )
    if spelled(name) != name:
        raise InputError(f"name must be a syntactic R name, such as 'my.log'; got {name!r}.")
    if name in FUNCTIONS or name in SPECIAL_FORMS:
        raise InputError(f"{name!r} is built in. Register the function under another name.")
    REGISTERED[name] = Portable(function)


def unknown_function(node: Call) -> FormulaError:
    """The error for a function that is neither built in nor registered."""
    name = node.function.removeprefix("np.")
    if name in _ADVICE:
        return node.error(f"Unknown function {name!r}. {_ADVICE[name]}")
    known = [*FUNCTIONS, *SPECIAL_FORMS, *REGISTERED]
    if len(name) <= 3:  # so short a name is near many, so offer only those with all its letters
        known = [each for each in known if set(name.casefold()) <= set(each.casefold())]
    return node.error(
        f"Unknown function {node.function!r}.{did_you_mean(name, known)} Compute the column "
        "beforehand, or add the function with rparity.register_function."
    )


@dataclass
class UserCall:
    """A registered function as one fit uses it."""

    name: str
    function: Portable
    #: Whether a row's value was seen to depend on other rows.
    pools_rows: bool = False
    #: Its result, if that is not one value a row but a summary of the rows.
    summary: Value | None = None

    def __call__(
        self, values: Sequence[Value | None], keywords: Sequence[str], columns: Sequence[bool]
    ) -> Value:
        """Call it. `columns` says which arguments come from the data, and so stay arrays."""
        given = list(zip(keywords, map(_for_python, values, columns), strict=True))
        try:
            result = self.function(
                *(value for keyword, value in given if not keyword),
                **{keyword.replace(".", "_"): value for keyword, value in given if keyword},
            )
        except Exception as error:
            raise InputError(f"{self.name}() raised {type(error).__name__}: {error}") from error
        column = as_column([result] if np.isscalar(result) else result, "The result")
        if isinstance(column, Factor):
            return column
        column = column.copy()  # the function may reuse its array
        if isinstance(result, pd.DataFrame):
            return Matrix(column, tuple(map(str, result.columns)))
        return Matrix.numbered(column) if column.ndim == 2 else column

    def learn(
        self,
        values: Sequence[Value | None],
        keywords: Sequence[str],
        columns: Sequence[bool],
        known: bool,
    ) -> Value:
        """Call it on the fit's rows. Unless its kind is `known`, find that out."""
        whole = self(values, keywords, columns)
        data = [v for v, reads in zip(values, columns, strict=True) if reads and v is not None]
        if self.summary is not None if known else data and len(whole) != len(data[0]):
            self.summary = whole
        elif not known and data and (n := len(whole)) > 1:
            # Half of the rows show up a lag or a running sum. Two copies of an extreme row, which
            # are then all the rows that it sees, show up a centre, a range or a rank.
            keys = whole.codes if isinstance(whole, Factor) else numbers(whole).reshape(n, -1)[:, 0]
            present = np.flatnonzero(~np.isnan(keys)) if not np.isnan(keys).all() else np.arange(n)
            extremes = present[[keys[present].argmin(), keys[present].argmax()]]
            for rows in (np.arange(n // 2, n), *(np.full(2, row) for row in extremes)):
                some = [
                    v[rows] if reads and v is not None and len(v) == n else v
                    for v, reads in zip(values, columns, strict=True)
                ]
                try:
                    with warnings.catch_warnings(action="ignore"):
                        self.pools_rows |= not _agree(self(some, keywords, columns), whole[rows])
                except RparityError:
                    self.pools_rows = True
        return whole


def _for_python(value: Value | None, is_column: bool) -> Any:
    if value is None:
        return None
    if isinstance(value, Logical) and (value.codes >= 0).all():
        array = value.codes.astype(bool)
    elif isinstance(value, Text):
        array = value.spread(value.levels, None)
    elif type(value) is Factor:
        return pd.Categorical.from_codes(value.codes, pd.Index(value.levels), value.ordered)
    else:
        array = numbers(value)
    if is_column or array.size != 1:
        return read_only(array)
    item = array.item()
    return int(item) if isinstance(item, float) and item.is_integer() else item


def _agree(a: Value, b: Value) -> bool:
    if isinstance(a, Factor) or isinstance(b, Factor):
        a, b = labelled(a), labelled(b)
        return np.array_equal(a.spread(a.levels, None), b.spread(b.levels, None))
    x, y = numbers(a), numbers(b)
    return x.shape == y.shape and np.allclose(x, y, rtol=1e-10, atol=0, equal_nan=True)
