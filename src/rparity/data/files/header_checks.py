"""What stands around the data of a delimited text: titles, headers, row names and totals."""

import re
from typing import Any

import numpy as np

from rparity.data.files.column_types import Notation
from rparity.data.files.separators import TableText, TextRow
from rparity.errors import InputError

_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)


def refuse_title(sample: list[TextRow], notation: Notation) -> None:
    """Refuse a title above the header, or a row of units below it."""
    filled = [sum(bool(field.strip()) for field in record.fields) for record in sample]
    widths = [len(record.fields) for record in sample]
    usual = max(set(widths), key=lambda width: (widths.count(width), width))
    top = sample[0]
    first_full = next((at for at, count in enumerate(filled) if count >= max(filled) - 1), 0)
    if not first_full and filled[0] < filled[1] and _names_numbers(sample[1:], notation):
        first_full = 1
    below = sample[first_full:]
    is_short = widths[0] < usual - 1 or (filled[0] == 1 and widths[0] <= usual)
    if first_full and (is_short or _names_numbers(below, notation)):
        raise InputError(
            f"line {top.line}, {top.text.strip()[:60]!r}, has too few names to be the header. If "
            f"it is a title and the header is on line {below[0].line}, pass "
            f"skip={below[0].line - 1}. If not, check sep, or pass header=True."
        )
    if _names_numbers(sample[1:], notation, at_least=2):
        second = sample[1]
        raise InputError(
            f"line {second.line}, {second.text.strip()[:60]!r}, has text above every column of "
            f"numbers. If it is the header, pass skip={second.line - 1}; if it gives units, delete "
            "it; if it marks missing values, pass na_values; if it is data, pass header=True."
        )


def number_columns(rows: list[TextRow], notation: Notation) -> list[int]:
    """Which columns of these rows hold only numbers, and at least one."""
    found = []
    for position, fields in enumerate(zip(*(row.fields for row in rows), strict=False)):
        values = [value for field in fields if not notation.is_gap(value := field.strip())]
        if values and all(map(notation.is_number, values)):
            found.append(position)
    return found


def _names_numbers(records: list[TextRow], notation: Notation, at_least: int = 1) -> bool:
    """Whether the first record has words, or nothing, above all the columns of numbers."""
    fields = [field.strip() for field in records[0].fields]
    if any(map(notation.is_number, fields)):
        return False
    numeric = [at for at in number_columns(records[1:], notation) if at < len(fields)]
    words = [at for at in numeric if not notation.is_gap(fields[at])]
    return sum(not fields[at][0].isdecimal() for at in words) >= at_least


def refuse_data_as_header(
    top: TextRow, names: list[str], rows: list[TextRow], notation: Notation
) -> None:
    """Refuse a first line that has unquoted numbers above all the columns of numbers."""
    if not names[0] or top.text.count('"') >= 2 * len(names):
        return
    above = [names[at] for at in number_columns(rows, notation) if at < len(names)]
    numbers = [name for name in above if notation.is_number(name)]
    if numbers and all(name in numbers or notation.is_gap(name) for name in above):
        raise InputError(
            f"line {top.line}, {top.text.strip()[:60]!r}, looks like data, not names. Pass "
            "header=False if the file has no header, or header=True if these are the names."
        )


def refuse_second_header(body: TableText, top: TextRow) -> None:
    """Refuse files that were joined with their headers."""
    if len(top.fields) > 1 and (at := (b"\n" + body.content).find(b"\n" + top.text.encode())) >= 0:
        line = body.first_line + body.content.count(b"\n", 0, at)
        raise InputError(f"line {line} repeats the header. Delete it.")


def with_unnamed_column(
    names: list[str], top: TextRow, rows: list[TextRow], sep: str, is_trusted: bool
) -> list[str]:
    """The names, where every row has one field more: write.table's row name, or a trailing sep."""
    firsts = [row.fields[0].strip() for row in rows]
    are_quoted = all(row.text.startswith('"') for row in rows)
    if not any(row.fields[-1].strip() for row in rows):
        return [*names, ""]
    # Between commas, the extra field may as well be the rest of a number with a decimal comma.
    are_counts = firsts == [str(row + 1) for row in range(len(rows))]
    are_labels = all(first.isdecimal() or any(map(str.isalpha, first)) for first in firsts)
    are_plausible = len(names) > 1 and (are_counts or (sep != "," and are_labels))
    if len(set(firsts)) == len(firsts) and (are_quoted or are_plausible or is_trusted):
        return ["", *names]
    raise InputError(
        f"the rows have {len(names) + 1} fields, but line {top.line} has {len(names)}. Add the "
        "missing name; or pass header=True if the first column holds distinct row names, "
        f"decimal=',' if it is one column with decimal commas, or skip={rows[0].line - 1} if that "
        "line is a title."
    )


def refuse_totals(columns: list[Any]) -> None:
    """Refuse a last row that says it is a total and is one: a model would take it for a case."""
    ends = [column[-1] for column in columns]
    label = next((end for end in ends if isinstance(end, str) and _TOTAL.fullmatch(end)), None)
    if label is None or len(columns[0]) < 3:
        return
    for column, end in zip(columns, ends, strict=True):
        is_total = column.dtype.kind in "if" and 0 < abs(end) < np.inf
        # A total may have been rounded, so four digits are enough.
        if is_total and np.isclose(np.nansum(column[:-1]), end, rtol=1e-4, atol=0):
            raise InputError(f"the last row, {label!r}, is the sum of the others. Delete it.")
