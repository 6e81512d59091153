"""Excel and Stata files. pandas reads them; this module gives their columns R's types."""

import datetime
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pandas as pd

from rparity.data.column_names import make_names
from rparity.data.factors import level_name
from rparity.data.files.delimited import TextOptions, read_delimited
from rparity.errors import InputError, RparityError, one_of, warn


@contextmanager
def _reading(kind: str) -> Iterator[None]:
    try:
        # pandas calls calamine in ways that calamine deprecates, which users cannot mend.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            yield
    except RparityError:
        raise
    except Exception as error:  # A damaged file can fail in any way.
        raise InputError(
            f"pandas cannot read it as {kind} ({str(error).strip():.120}). If it is in another "
            "format, end its name in that; if not, save the table as CSV."
        ) from None


def read_excel(
    content: bytes, name: str | None, options: TextOptions, check_names: bool
) -> pd.DataFrame:
    """The first sheet, or the one called `name`."""
    with _reading("a workbook"), pd.ExcelFile(io.BytesIO(content), engine="calamine") as book:
        sheet = 0 if name is None else one_of("name", name, map(str, book.sheet_names))
        cells = pd.read_excel(book, sheet, header=None, dtype=object, na_filter=False)
    # Sheets have the titles, totals and stray marks that text files have, so the same checks run.
    decimal = options.decimal or ("," if options.thousands == "." else ".")
    texts = cells.map(
        lambda cell: repr(cell).replace(".", decimal) if type(cell) is float else level_name(cell)
    )
    text = texts.to_csv(header=False, index=False, lineterminator="\n").encode()
    frame = read_delimited(text, ".csv", replace(options, sep=","), check_names)
    filled = texts.iloc[options.skip :].map(str.strip) != ""
    cells = cells.iloc[options.skip :].loc[filled.any(axis=1), filled.any()]
    for column, (_, own) in zip(reversed(frame.columns), reversed([*cells.items()]), strict=False):
        frame[column] = _as_in_cells(frame[column], own.iloc[-len(frame) :].set_axis(frame.index))
    return frame


def _as_in_cells(read: "pd.Series[Any]", cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """Restore what text cannot tell: empty cells, dates, and codes that were typed as text."""
    known = read.notna() & (read != "").fillna(False)
    kinds = set(map(type, cells[known]))
    if kinds and all(issubclass(kind, datetime.date) for kind in kinds):
        return pd.to_datetime(cells.where(known))
    if kinds == {str} and read.dtype.kind in "if" and (read[known] % 1 == 0).all():
        warn(
            f"Column {read.name!r} holds whole numbers that the sheet stores as text, so it is "
            "text, as in R. If they are not labels, convert them with pd.to_numeric."
        )
        return cells.where(known).str.strip().infer_objects()
    return read.where(known)


def read_stata(content: bytes, check_names: bool) -> pd.DataFrame:
    """A column is a factor if each of its values has a label, as in R's `foreign::read.dta`."""
    with _reading("a Stata file"):
        frame, labelled = (
            pd.read_stata(
                io.BytesIO(content),
                convert_categoricals=with_labels,
                order_categoricals=False,
                preserve_dtypes=False,
            )
            for with_labels in (False, True)
        )
    for name, column in labelled.select_dtypes("category").items():
        if all(isinstance(level, str) for level in column.cat.categories):
            frame[name] = column
    return frame.set_axis(make_names(list(frame.columns)), axis=1) if check_names else frame
