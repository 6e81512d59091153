"""Comparing a value with pasted console output, to the digits that R printed."""

import datetime
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from rparity.arrays import AnyArray, BoolArray, FloatArray
from rparity.errors import InputTypeError, whole_number
from rparity.testing.comparing import Matcher
from rparity.testing.labels import label_text
from rparity.testing.named_values import NamedValues, as_named_values, as_numbers, snake_case
from rparity.testing.printed_tables import MISSING, NUMBER, Printout
from rparity.testing.result_fields import ABSENT, field_of
from rparity.testing.transcript import read_transcript

# Half a unit in the last place, and a hair more: R may have rounded a near tie the other way.
_REACH = 0.5 * (1 + 1e-4)
# R prints this limit of a p-value as "<2e-16" or "< 2.2e-16".
_SMALLEST_P = np.finfo(float).eps
_DEFAULT_DIGITS = 7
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
        The console output of one vector, factor, matrix, table, data frame or list; of `anova`,
        `drop1` or `confint`; or of a fit's `summary`. Commands after ``>``, warnings, and ``##``
        or ``#>`` prefixes may be left in. Of a named list, only the pasted items are compared.
    digits : int, optional
        The significant digits that R was printing (7, unless they were set or the value was
        rounded). R drops trailing zeros, so with ``digits=7`` a printed 0.5 means 0.5000000.

    Raises
    ------
    AssertionError
        If the value does not match.
    InputError
        If any part of `printed` cannot be read.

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
                field = field_of(got, str(name)) if isinstance(got, tuple) else ABSENT
                self.compare(got if field is ABSENT else field, item, path, depth + 1)
                return
            elif isinstance(got, pd.DataFrame) and "coefficients" in want:
                self.problems.append(
                    f"{path}: got a frame, but R printed {', '.join(want)}. Pass the whole "
                    "summary, or paste only its table."
                )
                return
        if isinstance(want, Printout) and want.is_rounded and isinstance(got, pd.DataFrame):
            want = _without_aliased_rows(want, got)
        super().compare(got, want, path, depth)

    def compare_levels(self, ours: NamedValues, theirs: NamedValues, path: str) -> None:
        line = getattr(theirs, "levels_line", None)
        if line is None or ours.levels is None:
            return
        count, _, printed = line.partition("Levels: ")
        levels = (" < " if ours.ordered else " ").join(ours.levels)
        # R gives the number of levels if it leaves some of them out.
        first, dots, last = printed.partition("...") if count else (printed, "", "")
        is_same = levels.startswith(first) and levels.endswith(last) if dots else levels == printed
        if not is_same or count not in ("", f"{len(ours.levels)} "):
            self.problems.append(f"{path}: the levels differ: got {levels:.200}, R has {line:.200}")

    def cells(self, ours: NamedValues, theirs: NamedValues, path: str) -> None:
        got = np.asarray(ours.values).ravel()
        printed = np.array([str(cell) for cell in theirs.values.flat], object)
        self.compared += printed.size
        numbers = as_numbers(got)
        if numbers is None or getattr(theirs, "levels_line", None):
            differs = [not _reads_as(*pair) for pair in zip(got, printed, strict=True)]
            if any(cell.startswith('"') for cell in printed):  # Then a bare NA is not text.
                differs = list(differs | ((printed == "NA") & ~pd.isna(got)))
            self.report(np.array(differs, bool), got, printed, ours, theirs, path, printed=printed)
            return
        want, matches = self._match_numbers(numbers.astype(np.float64), printed, theirs)
        self.report(~matches, numbers, want, ours, theirs, path, printed=printed)

    def _match_numbers(
        self, got: FloatArray, printed: AnyArray, form: NamedValues
    ) -> tuple[FloatArray, BoolArray]:
        want, unit = np.array([self._read(cell.lstrip("< ")) for cell in printed]).reshape(-1, 2).T
        # The exponent of 0e+00 says nothing of its precision; its neighbours' exponents do.
        blank = (want == 0) & np.array(["e" in cell.lower() for cell in printed], bool)
        unit[blank] = np.minimum(unit[blank], unit[unit > 0].min(initial=1))
        if getattr(form, "shares_last_place", False):
            unit = np.maximum(unit, min(_shared_place(want), unit.max()))
        is_bound = np.array([cell.startswith("<") for cell in printed], bool)
        # Tables of tests leave NA blank.
        is_missing = np.array([cell in (*MISSING, "") for cell in printed], bool)
        with np.errstate(all="ignore"):
            gap = np.abs(got - want)
            if getattr(form, "is_rounded", False):
                # Rounding to one more place first can turn 0.2449 into 0.245, and that into 0.25.
                gap = np.fmin(gap, np.abs(np.rint(10 * got / unit) * unit / 10 - want))
            near = (got == want) | (gap <= _REACH * unit + np.spacing(np.abs(want)))
            limit = np.where(np.abs(want / _SMALLEST_P - 1) < 0.11, _SMALLEST_P, want)
            below = (got >= 0) & (got < limit)
        return want, np.where(is_bound, below, near) | (is_missing & np.isnan(got))

    def _read(self, cell: str) -> tuple[float, float]:
        """A cell's number, and the size of its last place."""
        parts = NUMBER.fullmatch(cell)
        if parts is None:
            return _EXACT.get(cell, math.nan), 0.0
        number = float(cell)
        place = int(parts["exponent"] or 0) - len(parts["decimals"] or "")
        # R writes 100000 as 1e+05 because that is shorter, not because it has rounded.
        digits = self.digits or (_DEFAULT_DIGITS if place > 0 and not parts["decimals"] else 0)
        if digits and math.isfinite(number):
            leading = math.floor(math.log10(abs(number))) if number else 0
            place = min(place, leading + 1 - digits)
        return number, float(f"1e{place}")


def _shared_place(numbers: FloatArray) -> float:
    """The last decimal place that any number uses. R pads 3e-11 to 3.0000e-11 after rounding."""
    used = [Decimal(repr(x)).normalize() for x in numbers.tolist() if x and math.isfinite(x)]
    return min((float(f"1e{x.as_tuple().exponent}") for x in used), default=0.0)


def _without_aliased_rows(want: Printout, got: pd.DataFrame) -> Printout:
    """R prints a row of NA for an aliased coefficient, but leaves it out of the table itself."""
    if (labels := want.names[0]) is None:
        return want
    ours = set(got.index)
    rows = [at for at, row in enumerate(want.values) if labels[at] in ours or set(row) != {"NA"}]
    return replace(
        want, values=want.values[rows], names=([labels[at] for at in rows], want.names[1])
    )


def _reads_as(got: Any, cell: str) -> bool:
    if pd.isna(got):
        return cell in MISSING
    if isinstance(got, np.datetime64 | datetime.date):
        got = label_text(pd.Timestamp(got))
    if len(cell) > 1 and cell[0] == cell[-1] == '"':
        return bool(got == re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), cell[1:-1]))
    return label_text(got) == cell
