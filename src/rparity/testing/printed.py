"""Comparing a value with pasted console output, to the digits that R printed."""

import datetime
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rparity.arrays import AnyArray, BoolArray, FloatArray
from rparity.data.factors import level_name
from rparity.errors import InputTypeError, whole_number
from rparity.testing.comparing import Matcher
from rparity.testing.named_values import (
    NamedValues,
    as_named_values,
    as_numbers,
    attribute_for,
    snake_case,
)
from rparity.testing.transcript import MISSING, NUMBER, read_transcript

# Half a unit in the last place, and a hair more: R may have rounded a near tie the other way.
_REACH = 0.5 * (1 + 1e-4)
_EXACT = {"TRUE": 1.0, "FALSE": 0.0, "Inf": math.inf, "-Inf": -math.inf}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def assert_matches_printed(value: object, printed: str, *, digits: int | None = None) -> None:
    """Assert that a value rounds to what R printed.

    Each number may differ by half a unit in its last printed place. Shapes must agree, and so
    must names where both sides have them.

    Parameters
    ----------
    value : object
        Anything that `assert_matches_r` takes.
    printed : str
        The console output of one vector, factor, matrix, table, data frame or list. Commands
        after ``>``, warnings, and ``##`` or ``#>`` prefixes may be left in. Of a named list, only
        the pasted items are compared.
    digits : int, optional
        The significant digits that R was printing (7, unless they were set or the value was
        rounded). R drops trailing zeros, so with ``digits=7`` a printed 0.5 means 0.5000000.

    See Also
    --------
    assert_matches_r : The same at full precision, against a value recorded from R.

    Examples
    --------
    >>> from rparity.testing import assert_matches_printed
    >>> assert_matches_printed((29.674013, 29.043368), "[1] 29.67401 29.04337")
    >>> assert_matches_printed(29.67403, "[1] 29.67401")
    Traceback (most recent call last):
    AssertionError: The value does not match what R printed.
    value: 1 of 1 value differs
                got         R  difference  relative
      [0]  29.67403  29.67401       2e-05  6.74e-07
    """
    __tracebackhide__ = True
    if not isinstance(printed, str):
        raise InputTypeError(f"printed must be R's output as text; got a {type(printed).__name__}.")
    matcher = _PrintedMatcher(
        digits=digits if digits is None else whole_number("digits", digits, 1)
    )
    matcher.compare(value, read_transcript(printed), "value")
    matcher.conclude("The value does not match what R printed.")


@dataclass
class _PrintedMatcher(Matcher):
    digits: int | None = None

    def compare(self, got: Any, want: Any, path: str, depth: int = 0) -> None:
        if isinstance(want, dict):  # A paste may hold only some of a list's items.
            if isinstance(got, list) and all(isinstance(key, int) for key in want):
                got = dict(enumerate(got, 1))
            if isinstance(got, Mapping):
                pasted = set(map(snake_case, want))
                got = {k: v for k, v in got.items() if k in want or k in pasted}
            elif len(want) == 1 and as_named_values(got) is not None:
                ((name, item),) = want.items()
                field = isinstance(got, tuple) and attribute_for(got, str(name))
                got, want = getattr(got, field) if field else got, item
                self.compare(got, want, path, depth + 1)
                return
        super().compare(got, want, path, depth)

    def cells(self, ours: NamedValues, theirs: NamedValues, path: str) -> None:
        got = np.asarray(ours.values).ravel()
        printed = np.array(
            ["<NA>" if cell is None else cell for cell in theirs.values.flat], object
        )
        self.compared += printed.size
        numbers = as_numbers(got)
        if numbers is None:
            differs = [not _reads_as(*pair) for pair in zip(got, printed, strict=True)]
            self.report(np.array(differs, bool), got, printed, ours, theirs, path, printed=printed)
            return
        want, matches = self._match_numbers(numbers.astype(np.float64), printed)
        self.report(~matches, numbers, want, ours, theirs, path, printed=printed)

    def _match_numbers(self, got: FloatArray, printed: AnyArray) -> tuple[FloatArray, BoolArray]:
        want, unit = np.array([self._read(cell.lstrip("< ")) for cell in printed]).reshape(-1, 2).T
        # The exponent of 0e+00 says nothing of its precision; its neighbours' exponents do.
        blank = (want == 0) & np.array(["e" in cell.lower() for cell in printed], bool)
        unit[blank] = np.minimum(unit[blank], unit[unit > 0].min(initial=1))
        is_bound = np.array([cell.startswith("<") for cell in printed], bool)
        is_missing = np.array([cell in MISSING for cell in printed], bool)
        with np.errstate(all="ignore"):
            reach = _REACH * unit + np.spacing(np.abs(want))
            near = (got == want) | (np.abs(got - want) <= reach)
            below = is_bound & (got >= 0) & (got < want)
        return want, near | below | (is_missing & np.isnan(got))

    def _read(self, cell: str) -> tuple[float, float]:
        """A cell's number, and the size of its last place."""
        parts = NUMBER.fullmatch(cell)
        if parts is None:
            return _EXACT.get(cell, math.nan), 0.0
        number = float(cell)
        place = int(parts["exponent"] or 0) - len(parts["decimals"] or "")
        if self.digits and math.isfinite(number):
            leading = math.floor(math.log10(abs(number))) if number else 0
            place = min(place, leading + 1 - self.digits)
        return number, float(f"1e{place}")


def _reads_as(got: Any, cell: str) -> bool:
    if pd.isna(got):
        return cell in MISSING
    if isinstance(got, np.datetime64 | datetime.datetime):
        got = str(pd.Timestamp(got)).removesuffix(" 00:00:00")
    if len(cell) > 1 and cell[0] == cell[-1] == '"':
        return bool(got == re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), cell[1:-1]))
    return level_name(got) == cell
