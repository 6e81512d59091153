"""Comparing a Python value with R's, and saying where they differ."""

import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd

from rparity.arrays import AnyArray, BoolArray
from rparity.display import aligned, counted
from rparity.errors import InputError, real_number, warn
from rparity.testing.labels import Names, same_labels
from rparity.testing.named_values import (
    NamedValues,
    as_named_values,
    as_numbers,
    shown,
    side_by_side,
)
from rparity.testing.result_fields import (
    ABSENT,
    field_of,
    is_placeholder,
    is_whole_result,
    may_be_left_out,
)
from rparity.testing.robject import MAX_DEPTH
from rparity.testing.to_r import is_missing

ROWS_SHOWN = 8  # A failure's report should fit on one screen.
_DURATIONS = (np.timedelta64, datetime.timedelta)


def assert_matches_r(got: object, want: object, *, rtol: float = 1e-7, atol: float = 0.0) -> None:
    """Assert that a value equals R's, and report where it does not and by how much.

    Numbers match when ``abs(got - want) <= atol + rtol * abs(want)``. Integers, logicals, text
    and infinities must be equal, and NA or NaN matches only a missing value. Shapes must agree,
    and so must names and factor levels where both sides have them. A comparison that finds no
    values to compare fails.

    Parameters
    ----------
    got : object
        A scalar, array, Series, frame, tuple, list or dict, nested as R's value is. Against a
        named list it may also be a result object, with an attribute for each of R's names. If the
        list is a whole result, with its `call`, the items that the object lacks are left out, and
        a warning names them. Against a table, a result stands for its `.table`.
    want : object
        R's value, from the `r_reference` fixture or from `run_r`.
    rtol, atol : float
        The relative and the absolute tolerance.

    See Also
    --------
    assert_matches_printed : The same against pasted console output.

    Examples
    --------
    >>> from rparity.testing import assert_matches_r
    >>> assert_matches_r((29.674011, 29.04337), [29.67401, 29.04337])
    >>> assert_matches_r({"k": 10}, {"k": 11})
    Traceback (most recent call last):
    AssertionError: The value does not match R's (rtol=1e-07, atol=0).
    value['k']: 1 of 1 value differs; integers must be equal
           got   R  difference  relative
      [0]   10  11          -1    0.0909
    """
    __tracebackhide__ = True
    for name, tolerance in (("rtol", rtol), ("atol", atol)):
        if real_number(name, tolerance) < 0:
            raise InputError(f"{name} must not be negative; got {tolerance!r}.")
    matcher = Matcher(rtol, atol)
    matcher.compare(got, want, "value")
    matcher.conclude(f"The value does not match R's (rtol={rtol:g}, atol={atol:g}).")


@dataclass
class Matcher:
    """A walk over two values that gathers every difference."""

    rtol: float = 0.0
    atol: float = 0.0
    problems: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    compared: int = 0

    def conclude(self, headline: str) -> None:
        __tracebackhide__ = True
        if self.problems:
            unshown = len(self.problems) - ROWS_SHOWN
            more = [f"... and {counted(unshown, 'more difference')}"] if unshown > 0 else []
            raise AssertionError("\n".join([headline, *self.problems[:ROWS_SHOWN], *more]))
        if not self.compared:
            raise AssertionError(
                "Nothing was compared: both values are empty or NULL. R gives NULL for a misspelt "
                "name after $. If an empty value is right, assert that directly."
            )
        if self.left_out:
            warn(
                f"Only what both results have was compared. Left out of R's: "
                f"{', '.join(self.left_out)}. Take only the items to compare, and none is left out."
            )

    def compare(self, got: Any, want: Any, path: str, depth: int = 0) -> None:
        if depth > MAX_DEPTH + 2:  # A frame's columns and their cells are two more levels.
            raise InputError(f"The values nest more than {MAX_DEPTH} deep; compare their parts.")
        if _is_null(got) and _is_null(want) and got == want:
            return
        is_bootpred = isinstance(want, pd.Series) and list(want.index[:5]) == ["", "", "", "call"]
        if is_bootpred and isinstance(got, Sequence):
            self.left_out.append("call")  # bootpred gives three values without names, and its call.
            want = want.tolist()[:-1]
        ours, theirs = as_named_values(got), as_named_values(want)
        if ours is None and isinstance(want, Mapping) and got is not None:
            self._attributes(got, want, path, depth)
        elif ours is None and theirs is not None and hasattr(got, "table"):
            self.compare(got.table, want, f"{path}.table", depth + 1)
        elif ours is None or theirs is None:
            self.problems.append(f"{path}: got {shown(got)}, R has {shown(want)}")
        else:
            self._containers(*side_by_side(ours, theirs), path, depth)

    def _containers(self, ours: NamedValues, theirs: NamedValues, path: str, depth: int) -> None:
        if not self._same_layout(ours, theirs, path):
            return
        if not (ours.is_nested or theirs.is_nested):
            self.cells(ours, theirs, path)
            return
        for position, (got, want) in enumerate(zip(ours.parts(), theirs.parts(), strict=True)):
            if got is None and want is not None and is_missing(want):
                got = np.nan
            self.compare(got, want, path + theirs.part_label(position, ours), depth + 1)

    def _attributes(self, got: Any, want: Mapping[Any, Any], path: str, depth: int) -> None:
        for name, value in want.items():
            ours = field_of(got, str(name), is_whole_result(want))
            if (ours is ABSENT or is_placeholder(value)) and may_be_left_out(want, name):
                self.left_out.append(str(name))
            elif ours is not ABSENT:
                self.compare(ours, value, f"{path}.{name}", depth + 1)
            else:
                self.problems.append(f"{path}: R has {name!r}, which {shown(got)} lacks")

    def _same_layout(self, ours: NamedValues, theirs: NamedValues, path: str) -> bool:
        before = len(self.problems)
        if ours.shape != theirs.shape:
            self.problems.append(f"{path}: got shape {ours.shape}, R has {theirs.shape}")
        if len(ours.shape) == len(theirs.shape):
            kinds = ["row names", "column names"] if len(ours.shape) == 2 else repeat("names")
            for kind, *names in zip(kinds, ours.names, theirs.names, strict=False):
                self._labels(kind, names[0], names[1], path)
        self.compare_levels(ours, theirs, path)
        return len(self.problems) == before

    def compare_levels(self, ours: NamedValues, theirs: NamedValues, path: str) -> None:
        self._labels("levels", ours.levels, theirs.levels, path)
        if ours.levels and theirs.levels and ours.ordered != theirs.ordered:
            self.problems.append(
                f"{path}: only {'got' if ours.ordered else 'R'} has ordered levels"
            )

    def _labels(self, kind: str, ours: Names, theirs: Names, path: str) -> None:
        if ours is None or theirs is None or same_labels(ours, theirs):
            return
        ours = list(map(str, ours))
        sides = ("got has", ours, set(theirs)), ("R has", theirs, set(ours))
        details = [
            f"only {side} {shown(only)}"
            for side, these, others in sides
            if (only := [name for name in these if name not in others])
        ]
        detail = "; ".join(details) or f"got the order {shown(ours)}, R has {shown(theirs)}"
        self.problems.append(f"{path}: the {kind} differ: {detail}")

    def cells(self, ours: NamedValues, theirs: NamedValues, path: str) -> None:
        """Compare two arrays of scalars of the same shape."""
        got, want = np.asarray(ours.values).ravel(), np.asarray(theirs.values).ravel()
        self.compared += want.size
        got_numbers, want_numbers = as_numbers(got), as_numbers(want)
        if got_numbers is None or want_numbers is None:
            differs = np.array([not _equal(*pair) for pair in zip(got, want, strict=True)], bool)
            self.report(differs, got, want, ours, theirs, path)
            return
        got, want = got_numbers, want_numbers
        x, y = got.astype(np.float64), want.astype(np.float64)
        with np.errstate(all="ignore"):
            # R holds many counts as doubles, so our integer against its whole number is exact too.
            exact = (want.dtype.kind != "f") | ((got.dtype.kind != "f") & (y == np.rint(y)))
            close = np.isfinite(y) & (np.abs(x - y) <= self.atol + self.rtol * np.abs(y))
        differs = ~((got == want) | (np.isnan(x) & np.isnan(y)) | (close & ~exact))
        note = "; integers must be equal" if (differs & exact).any() else ""
        self.report(differs, got, want, ours, theirs, path, note)

    def report(
        self,
        differs: BoolArray,
        got: AnyArray,
        want: AnyArray,
        ours: NamedValues,
        theirs: NamedValues,
        path: str,
        note: str = "",
        printed: AnyArray | None = None,
    ) -> None:
        """Add a table of the cells that differ, the worst first; `printed` is R's own text."""
        places = np.flatnonzero(differs)
        if not places.size:
            return
        verb = "differs" if places.size == 1 else "differ"
        heading = f"{path}: {places.size:,} of {counted(differs.size, 'value')} {verb}{note}"
        gaps: list[AnyArray] = []
        order = np.arange(places.size)
        if got.dtype.kind in "biuf" and want.dtype.kind in "biuf":
            with np.errstate(all="ignore"):
                difference = got[places].astype(float) - want[places]
                relative = np.abs(difference / want[places])
            gaps = [difference, relative]
            order = np.argsort(-np.where(np.isnan(relative), np.inf, relative), kind="stable")
        rows = [["", "got", "R", *["difference", "relative"][: len(gaps)]]]
        for i in order[:ROWS_SHOWN]:
            at = int(places[i])
            label = "  " + theirs.cell_label(at, ours)
            in_r = shown(want[at]) if printed is None else str(printed[at])
            rows.append([label, shown(got[at]), in_r, *(f"{gap[i]:.3g}" for gap in gaps)])
        more = f"\n  ... and {places.size - ROWS_SHOWN:,} more" if places.size > ROWS_SHOWN else ""
        self.problems.append(f"{heading}\n{aligned(rows)}{more}")


def _is_null(value: Any) -> bool:
    """NULL, or a list of nothing else, which is no evidence of a match."""
    return value is None or (isinstance(value, list) and all(item is None for item in value))


def _equal(got: Any, want: Any) -> bool:
    if pd.isna(got) or pd.isna(want):
        return bool(pd.isna(got) and pd.isna(want))
    # NumPy takes five days to equal five.
    is_same_kind = isinstance(got, _DURATIONS) == isinstance(want, _DURATIONS)
    return is_same_kind and bool(got == want)
