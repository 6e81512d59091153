"""Tables of tests, printed with the digits, columns and stars that R users know."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import floor, isfinite, log10
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rparity.display import Printable
from rparity.models.glm.summary import significance_code

#: R prints a table of tests to five significant digits, and its statistics to four decimals.
_DIGITS, _DECIMALS = 5, 4
_LEGEND = "---\nSignif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"
_STATISTICS = ("F", "F value", "t value", "z value", "Cp")
_EPS = float(np.finfo(float).eps)


def formatted(
    values: Iterable[float], digits: int = 7, missing: str = "NA", scientific: bool = True
) -> list[str]:
    """A column of numbers in one notation, with the decimals that its most exacting one needs."""
    values = [float(value) + 0.0 for value in values]
    finite = list(filter(isfinite, values))
    parts = [f"{abs(value):.{digits - 1}e}".split("e") for value in finite]
    needs = [(len(mantissa.rstrip("0")) - 2, int(exponent)) for mantissa, exponent in parts]
    decimals = max([0, *(places - exponent for places, exponent in needs)])
    styles = f".{decimals}f", f".{max([0, *(places for places, _ in needs)])}e"
    # The narrower notation wins, and the fixed one on a tie.
    style = min(
        styles[: 1 + scientific], key=lambda s: max((len(format(v, s)) for v in finite), default=0)
    )
    words = {"nan": missing, "inf": "Inf", "-inf": "-Inf"}
    return [words.get(text := format(value, style), text) for value in values]


def p_values_text(values: Iterable[float], digits: int = _DECIMALS, missing: str = "") -> list[str]:
    """P-values: those under 0.0001 are formatted apart, and those under 2.2e-16 only bounded."""
    p = np.array(list(values), dtype=float)
    cells = np.full(len(p), missing, dtype=object)
    for group in (p >= 1e-4, (p >= _EPS) & (p < 1e-4)):
        cells[group] = formatted(p[group], digits)
    room = max(map(len, cells[p >= _EPS]), default=8)
    cells[p < _EPS] = "< 2.2e-16" if room > 7 else "< 2e-16" if room == 7 else "<2e-16"
    return list(cells)


def grid(labels: pd.Index[Any], columns: Iterable[tuple[str, Sequence[str]]]) -> str:
    """Row labels flush left, then named columns flush right."""
    # Rows without names are models, which the heading numbers from 1.
    lines = ["", *map(str, labels + 1 if isinstance(labels, pd.RangeIndex) else labels)]
    width = max(map(len, lines))
    lines = [line.ljust(width) for line in lines]
    for name, cells in columns:
        width = 1 + max(map(len, [name, *cells]))
        lines = [line + cell.rjust(width) for line, cell in zip(lines, [name, *cells], strict=True)]
    return "\n".join(line.rstrip() for line in lines)


def frame_text(table: pd.DataFrame, missing: str = "NA") -> str:
    """A frame as R prints one."""
    columns = (
        (str(name), formatted(column, missing=missing) if column.dtype.kind in "fi" else [*column])
        for name, column in table.items()
    )
    return grid(table.index, columns)


def anova_text(table: pd.DataFrame, digits: int = _DIGITS) -> str:
    """An analysis of variance or deviance, without its heading."""
    return _with_tests(table, {}, "", digits)


def coefficients_text(table: pd.DataFrame) -> str:
    """Estimates and standard errors, which share their decimals, then the tests."""
    both = table.iloc[:, :2].to_numpy().ravel()
    sizes = np.abs(both[np.isfinite(both) & (both != 0)])
    decimals = max(1, _DIGITS - 1 - floor(log10(sizes.min()))) if len(sizes) else _DIGITS
    cells = formatted((round(float(value), decimals) for value in both), _DIGITS)
    return _with_tests(table, {table.columns[0]: cells[::2], table.columns[1]: cells[1::2]}, "NA")


def _with_tests(
    table: pd.DataFrame, ready: Mapping[str, list[str]], missing: str, digits: int = _DIGITS
) -> str:
    columns, legend = [], ""
    for name in table.columns:
        values = table[name].to_numpy(dtype=float).tolist()
        if not name.startswith("Pr("):
            cells = ready.get(name) or formatted(_rounded(name, values, digits), digits, missing)
            columns.append((name, cells))
            continue
        columns.append((name, p_values_text(values, missing=missing)))
        stars = list(map(significance_code, values))
        if width := max(map(len, stars), default=0):
            columns.append(("", [mark.ljust(width) for mark in stars]))
            legend = f"\n{_LEGEND}"
    return grid(table.index, columns) + legend


def _rounded(name: str, values: list[float], digits: int) -> list[float]:
    """Statistics to fixed decimals; sums of squares to the digits that the largest one shows."""
    largest = max((abs(value) for value in values if isfinite(value)), default=0) or 1
    decimals = _DECIMALS if name in _STATISTICS else max(0, round(digits - log10(largest)))
    return [round(value, decimals) for value in values]


@dataclass(frozen=True, eq=False, repr=False)
class ResultTable(Printable):
    """A table of tests or diagnostics that prints as in R.

    Attributes
    ----------
    heading : str
        The lines that R prints above the table.
    table : pandas.DataFrame
        The numbers in full, under R's row and column names, with NaN where R prints nothing.
    """

    heading: str
    table: pd.DataFrame
    _text: Callable[[pd.DataFrame], str] = anova_text

    def __str__(self) -> str:
        text = self._text(self.table)
        return f"{self.heading}\n{text}" if self.heading else text


def table_of(
    columns: Mapping[str, ArrayLike], labels: Iterable[object] | None = None
) -> pd.DataFrame:
    """A frame of floats."""
    values = np.array(list(columns.values()), dtype=float).T
    return pd.DataFrame(values, None if labels is None else pd.Index([*labels]), list(columns))
