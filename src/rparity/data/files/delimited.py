"""Delimited text as a frame. pandas parses it; this module keeps it from being misread."""

import io
import re
import warnings
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import Any

import pandas as pd

from rparity.data.column_names import labelled_frame
from rparity.data.files.column_types import Notation, other_notation, stray_value, typed_column
from rparity.data.files.header_checks import (
    number_columns,
    refuse_data_as_header,
    refuse_second_header,
    refuse_title,
    refuse_totals,
    with_unnamed_column,
)
from rparity.data.files.separators import (
    WHITE_SPACE,
    TableText,
    TextRow,
    decimal_mark,
    locate_table,
)
from rparity.errors import InputError, warn

_QUOTED = re.compile(rb'"([^"]*(?:""[^"]*)*)"')
# Before 3.1, pandas rounds numbers correctly only on request; since then it warns of the request.
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
EXACT_FLOATS: dict[str, Any] = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}


@dataclass(frozen=True)
class TextOptions:
    """The arguments of `read_data` that only text files have."""

    sep: str | None = None
    decimal: str | None = None
    thousands: str | None = None
    skip: int = 0
    na_values: tuple[str, ...] | None = None
    header: bool | None = None


def read_delimited(
    content: bytes, suffix: str, options: TextOptions, check_names: bool
) -> pd.DataFrame:
    """Read UTF-8 text with newline endings."""
    sep = options.sep
    source = locate_table(content, suffix, sep, options.skip)
    sample = source.sample()
    if not sample:
        raise InputError(
            f"nothing is left after skip={options.skip}." if options.skip else "it is empty."
        )
    if len(sample[0].fields) == 1 and sep is None and source.sep == options.decimal:
        source = replace(source, sep=";")
        sample = source.sample()
    marks = options.na_values
    notation = Notation(
        options.decimal or decimal_mark(sample, source.sep, options.thousands),
        options.thousands,
        {"NA", *(marks or ())} if marks is None or any(marks) else set(marks),
    )
    top = sample[0]
    if options.header is False:
        names = [f"V{number + 1}" for number in range(len(top.fields))]
        body, rows = source.from_line(top.line), sample
    else:
        if len(sample) == 1:
            _check_records(source, top, len(top.fields))
            raise InputError(f"it has a header, {top.text.strip()[:60]!r}, but no rows.")
        names = [name.strip() for name in top.fields]
        body, rows = source.from_line(sample[1].line), sample[1:]
        if options.header is None:
            refuse_title(sample, notation)
        if all(len(row.fields) == len(names) + 1 for row in rows):
            names = with_unnamed_column(names, top, rows, source.sep, bool(options.header))
        if options.header is None:
            refuse_data_as_header(top, names, rows, notation)
        refuse_second_header(body, top)

    columns = _columns(body, top, len(names), rows, notation)
    refuse_totals(columns)
    frame = _frame(names, columns, top, check_names)
    _check_text_columns(names, columns, body, notation, options)
    return frame


def _columns(
    body: TableText, top: TextRow, width: int, rows: list[TextRow], notation: Notation
) -> list[Any]:
    """Each column, typed."""
    if any(len(row.fields) != width for row in rows):
        body = _check_records(body, top, width)
    # pandas takes any spelling of true for a logical, and drops a thousands mark wherever it is.
    numeric = [] if notation.thousands else number_columns(rows, notation)
    try:
        parsed = _parse(body, width, numeric, notation)
    except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
        _check_records(body, top, width, strict=True)
        raise InputError(f"{str(error).strip()}. Check sep and skip.") from None
    # pandas pads a short row in silence, which leaves the last column empty there.
    last = parsed[width - 1]
    has_gaps = last.hasnans or (last.dtype.kind == "O" and last.isin(["", "\t"]).any())
    if has_gaps and (tidy := _check_records(body, top, width)) is not body:
        body, parsed = tidy, _parse(tidy, width, numeric, notation)
    # Columns that only began with numbers are read again, as text.
    if mixed := [at for at in numeric if parsed[at].dtype.kind not in "if"]:
        parsed[mixed] = _parse(body, width, [], notation, mixed)

    @cache
    def quoted() -> set[bytes]:
        return set(_QUOTED.findall(body.content))

    def was_quoted(field: str) -> bool:
        return field.replace('"', '""').encode() in quoted()

    columns = [column.to_numpy() for _, column in parsed.items()]
    texts = [at for at, column in enumerate(columns) if column.dtype.kind == "O"]
    # Two stray quotation marks would swallow the rows between them.
    if b'"' in body.content and any("\n" in "".join(columns[at]) for at in texts):
        _check_records(body, top, width, strict=True)
    for at in texts:
        columns[at] = typed_column(columns[at], notation, was_quoted)
    return columns


def _parse(
    body: TableText,
    width: int,
    numeric: list[int],
    notation: Notation,
    only: list[int] | None = None,
) -> pd.DataFrame:
    """The fields as text, but those of the `numeric` columns as numbers where all of them are."""
    gaps: dict[Any, list[str]] = {at: ["", "NA", "NaN", *notation.missing] for at in numeric}
    read_csv: Any = pd.read_csv
    with warnings.catch_warnings():
        warnings.simplefilter("error", pd.errors.ParserWarning)
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        return read_csv(
            io.BytesIO(body.content),
            sep=r"\s+" if body.sep == WHITE_SPACE else body.sep,
            names=range(width),
            usecols=only,
            index_col=False,
            dtype=dict.fromkeys(set(range(width)).difference(numeric), object),
            na_values=gaps,
            keep_default_na=False,
            skipinitialspace=True,
            decimal=notation.decimal,
            **EXACT_FLOATS,
        )


def _check_records(body: TableText, top: TextRow, width: int, strict: bool = False) -> TableText:
    """Refuse a row of the wrong length. Returns the text without its rows of empty fields."""
    kept, has_empty_rows = [], False
    for record in body.records(strict):
        if record.is_blank:
            has_empty_rows |= record.text != "\n"
        elif len(record.fields) != width:
            if "\n" in record.text.rstrip("\n") and not strict:
                _check_records(body, top, width, strict=True)
            count = len(record.fields)
            may_be_decimal = (width, count, body.sep) == (1, 2, ",")
            raise InputError(
                f"line {record.line} has {count} field{'s' * (count != 1)} where {width} "
                f"{'is' if width == 1 else 'are'} expected from line {top.line}: "
                f"{record.text.strip()[:60]!r}. Mend or delete that line, quoting any field that "
                f"holds {body.sep!r}. If the separator is another, pass sep; if a title comes "
                "before the header, pass skip."
                + " If it is one column with decimal commas, pass decimal=','."
                * may_be_decimal
            )
        kept.append("\n" * record.text.count("\n") if record.is_blank else record.text)
    return replace(body, content="".join(kept).encode()) if has_empty_rows else body


def _check_text_columns(
    names: list[str],
    columns: list[Any],
    body: TableText,
    notation: Notation,
    options: TextOptions,
) -> None:
    """Refuse or report numbers that stay text, for their notation or for a stray value."""
    doubts: list[tuple[str, Any, str, str]] = []
    for name, column in zip(names, columns, strict=True):
        if not name or column.dtype.kind != "O":
            continue
        texts = [text for text in pd.Index(column).unique().tolist() if isinstance(text, str)]
        if found := other_notation(texts, notation):
            text, marks = found
            if options.decimal is None:
                raise InputError(
                    f"column {name!r} has {text!r} on line {_line_of(text, column, body)}, which "
                    f"is not a number with decimal={notation.decimal!r}. Pass {marks}; or "
                    f"decimal={notation.decimal!r} to keep it as text."
                )
            doubts.append((name, column, text, f"pass {marks}"))
        # R quotes text, so a quoted word among numbers is meant as a label.
        elif (stray := stray_value(texts, notation)) and f'"{stray}"'.encode() not in body.content:
            remedy = f"mend it, or pass na_values={stray!r} if it marks a missing value"
            doubts.append((name, column, stray, remedy))
    if doubts:
        name, column, text, remedy = doubts[0]
        others = f" ({len(doubts)} columns are like this)" if len(doubts) > 1 else ""
        warn(
            f"Column {name!r} is read as text because of {text!r} on line "
            f"{_line_of(text, column, body)}{others}. For numbers, {remedy}."
        )


def _line_of(text: str, column: Any, body: TableText) -> int:
    filled = (record for record in body.records() if not record.is_blank)
    return next(islice(filled, column.tolist().index(text), None)).line


def _frame(names: list[str], columns: list[Any], top: TextRow, check_names: bool) -> pd.DataFrame:
    """Drop empty margins, and set aside an unnamed first column as the row names."""
    kept = [
        (position, name, column)
        for position, (name, column) in enumerate(zip(names, columns, strict=True))
        if name or not pd.isna(column).all()
    ]
    row_names = None
    if len(kept) > 1 and not kept[0][1]:
        # pandas writes an index that repeats, which R's row names never do.
        first = kept[0][2]
        if first.dtype.kind == "i" or pd.Index(first).is_unique:
            row_names = kept.pop(0)[2]
    unnamed = [position for position, name, _ in kept if not name]
    if unnamed and not check_names:
        raise InputError(
            f"column {unnamed[0] + 1} has values but no name on line {top.line}. Name it, or pass "
            "check_names=True to call it X as R's read.csv does. If it is a title, pass skip."
        )
    _, kept_names, kept_columns = zip(*kept, strict=True)
    return labelled_frame(kept_names, kept_columns, row_names, check_names)
