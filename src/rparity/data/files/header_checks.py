"""What stands around the data of a delimited text: titles, headers, row names and totals."""

import re
from functools import partial
from statistics import mode
from typing import Any

import numpy as np

from rparity.data.files.column_types import Notation
from rparity.data.files.separators import TableText, TextRow, counts_rows
from rparity.errors import InputError

_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)


def number_columns(rows: list[TextRow], notation: Notation) -> list[int]:
    """Which columns of these rows hold only numbers, and at least one."""
    columns = zip(*(row.fields for row in rows), strict=False)
    known = ([field for field in column if not notation.is_gap(field)] for column in columns)
    return [
        at for at, fields in enumerate(known) if fields and all(map(notation.is_number, fields))
    ]


def refuse_doubtful_header(sample: list[TextRow], notation: Notation) -> None:
    """Ask the user, unless the first line is the only one that looks like the header."""
    top, ending = sample[0], sample[-max(len(sample) // 3, 1) :]
    width = mode(len(row.fields) for row in reversed(sample[len(sample) // 2 :]))
    numeric = number_columns([row for row in ending if len(row.fields) == width], notation)

    def aligned(row: TextRow) -> list[str]:
        """Its fields above their columns: write.table's header has none for the row names."""
        return [""] * (width - len(row.fields)) + row.fields

    def words(row: TextRow) -> list[str]:
        """What it has above the columns of numbers, other than numbers and gaps."""
        fields = [aligned(row)[at] for at in numeric]
        return [each for each in fields if not (notation.is_gap(each) or notation.is_number(each))]

    def names_numbers(row: TextRow) -> bool:
        return any(map(str.isalpha, "".join(words(row))))

    def is_full(row: TextRow) -> bool:
        is_padded_title = row.fields[0] and not any(row.fields[1:]) and any(ending[-1].fields[1:])
        return width - 1 <= len(row.fields) <= width and not is_padded_title

    form = partial(re.compile(r"\d+").sub, "0")
    # The header is the last line of words above the first row with numbers.
    header = next(filter(is_full, sample), top)
    is_quoted = top.text.count('"') >= 2 * len(top.fields)
    for row in filter(is_full, sample[1:-1] if header is not top or not is_quoted else []):
        if not any(map(notation.is_number, row.fields)):
            has_units = sum(word[0] in "-%([" and not word[-1].isdigit() for word in words(row)) > 1
            header = row if names_numbers(row) or has_units else header
        elif not names_numbers(row) or (is_full(top) and names_numbers(top)):
            break
    is_data = any(map(notation.is_number, header.fields))
    if header is not top and (not is_data or sum(map(bool, top.fields)) < width):
        raise InputError(
            f"{top} may not be the header. If it is a title and the header is on line "
            f"{header.line}, pass skip={header.line - 1}. If that line is data, pass header=True; "
            "if it gives units, delete it; if it marks missing values, pass na_values."
        )
    if is_full(top) and aligned(top)[0] and not names_numbers(top):
        below = zip(*(row.fields for row in sample[1:] if row.text != top.text), strict=False)
        for name, column in zip(top.fields, below, strict=False):
            # Numbers and dates are alike if they differ only in their digits.
            is_like = notation.is_number(name) and any(map(notation.is_number, column))
            is_like |= not any(map(str.isalpha, name)) and form(name) in map(form, column)
            if name and ((is_like and not is_quoted) or name in column):
                raise InputError(
                    f"{top} looks like data, not names. Pass header=False if the file has no "
                    "header, or header=True if these are the names."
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
    if not any(row.fields[-1] for row in rows):
        return [*names, ""]
    # Between commas, the extra field may as well be the rest of a number with a decimal comma.
    firsts = {row.fields[0] for row in rows}
    are_labels = all(first.isdecimal() or any(map(str.isalpha, first)) for first in firsts)
    are_plausible = len(names) > 1 and (counts_rows(rows) or (sep != "," and are_labels))
    are_quoted = all(row.text.startswith('"') for row in rows)
    if is_trusted or (len(firsts) == len(rows) and are_plausible) or are_quoted:
        return ["", *names]
    raise InputError(
        f"the rows have {len(names) + 1} fields, but line {top.line} has {len(names)}. Add the "
        "missing name; or pass header=True if the first column holds row names, "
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
