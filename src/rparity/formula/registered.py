"""Users' own functions in formulas."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rparity.arrays import read_only
from rparity.data.factors import Factor, Logical, Text
from rparity.data.frames import as_column
from rparity.errors import InputError, InputTypeError, RparityError
from rparity.formula.functions import FUNCTIONS
from rparity.formula.syntax import spelled
from rparity.formula.values import Matrix, Value, labelled, numbers
from rparity.portable import Portable

#: Calls that the evaluator handles itself, because their arguments' spelling matters.
SPECIAL_FORMS = ("cbind", "C")
REGISTERED: dict[str, Portable] = {}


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
        numbers, for each row, computed from that row alone.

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


@dataclass
class UserCall:
    """A registered function as one fit uses it."""

    name: str
    function: Portable
    #: Whether a row's value was seen to depend on other rows.
    pools_rows: bool = False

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
        self, values: Sequence[Value | None], keywords: Sequence[str], columns: Sequence[bool]
    ) -> Value:
        """Call it on the fit's rows, and on half of them to see whether it works row by row."""
        whole = self(values, keywords, columns)
        if (n := len(whole)) > 1:
            half = slice(n // 2, n)
            halves = [v[half] if v is not None and len(v) == n else v for v in values]
            try:
                self.pools_rows = not _agree(self(halves, keywords, columns), whole[half])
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
