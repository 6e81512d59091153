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
from rparity.data.files import header_checks as checks
from rparity.data.files.column_types import Notation, other_notation, stray_value, typed_column
from rparity.data.files.separators import (
    WHITE_SPACE,
    TableText,
    TextRow,
    decimal_mark,
    locate_table,
)
from rparity.display import counted
from rparity.errors import InputError, warn

MAX_COLUMNS = 100_000  # Twice the probes of a gene expression array.
_QUOTED = re.compile(r'"([^"]*(?:""[^"]*)*)"')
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
    source = locate_table(content, suffix, options.sep, options.skip)
    if not (sample := source.sample()):
        skipped = f"nothing is left after skip={options.skip}."
        raise InputError(skipped if options.skip else "it is empty.")
    if len(sample[0].fields) == 1 and options.sep is None and source.sep == options.decimal:
        source = replace(source, sep=";")
        sample = source.sample()
    if len(sample[0].fields) > MAX_COLUMNS:
        raise InputError(f"it has more than {MAX_COLUMNS:,} columns, which is the limit.")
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
            _check_rows(source, top, len(top.fields))
            raise InputError(f"it has a header, {top.text.strip()[:60]!r}, but no rows.")
        names, body, rows = top.fields, source.from_line(sample[1].line), sample[1:]
        checks.refuse_second_header(body, top)
        if options.header is None:
            checks.refuse_doubtful_header(sample, notation)
        if all(len(row.fields) == len(names) + 1 for row in rows):
            names = checks.with_unnamed_column(names, top, rows, source.sep, bool(options.header))
    columns = _columns(body, top, len(names), rows, notation)
    checks.refuse_totals(columns)
    frame = _frame(names, columns, top, check_names)
    _check_text_columns(names, columns, body, notation, options)
    return frame


def _columns(
    body: TableText, top: TextRow, width: int, rows: list[TextRow], notation: Notation
) -> list[Any]:
    """Each column, typed."""
    if any(len(row.fields) != width for row in rows):
        body = _check_rows(body, top, width)
    # pandas takes any spelling of true for a logical, and drops a thousands mark wherever it is.
    numeric = [] if notation.thousands else checks.number_columns(rows, notation)
    try:
        parsed = _parse(body, width, numeric, notation)
    except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
        _check_rows(body, top, width, strict=True)
        raise InputError(f"{str(error).strip()}. Check sep and skip.") from None
    # pandas pads a short row in silence, which leaves the last column empty there.
    last = parsed[width - 1]
    has_gaps = last.hasnans or (last.dtype.kind == "O" and last.isin(["", "\t"]).any())
    if has_gaps and (tidy := _check_rows(body, top, width)) is not body:
        body, parsed = tidy, _parse(tidy, width, numeric, notation)
    # Columns that only began with numbers are read again, as text.
    if mixed := [at for at in numeric if parsed[at].dtype.kind not in "if"]:
        parsed[mixed] = _parse(body, width, [], notation, mixed)

    quoted = cache(lambda: set(_QUOTED.findall(body.content.decode())))
    columns = [column.to_numpy() for _, column in parsed.items()]
    texts = [at for at, column in enumerate(columns) if column.dtype.kind == "O"]
    # Two stray quotation marks would swallow the rows between them.
    if b'"' in body.content and any("\n" in "".join(columns[at]) for at in texts):
        _check_rows(body, top, width, strict=True)
    for at in texts:
        columns[at] = typed_column(columns[at], notation, quoted)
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
    with warnings.catch_warnings():
        warnings.simplefilter("error", pd.errors.ParserWarning)
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)
        return pd.read_csv(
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


def _check_rows(body: TableText, top: TextRow, width: int, strict: bool = False) -> TableText:
    """Refuse a row of the wrong length. Returns the text without its rows of empty fields."""
    kept, has_empty_rows = [], False
    for row in body.rows(strict):
        if not any(row.fields):
            has_empty_rows |= row.text != "\n"
        elif (count := len(row.fields)) != width:
            if "\n" in row.text.rstrip("\n") and not strict:
                _check_rows(body, top, width, strict=True)
            may_be_decimal = (width, count, body.sep) == (1, 2, ",")
            one_column = " If it is one column with decimal commas, pass decimal=','."
            raise InputError(
                f"line {row.line} has {counted(count, 'field')} where {width} "
                f"{'is' if width == 1 else 'are'} expected from line {top.line}: "
                f"{row.text.strip()[:60]!r}. Mend or delete that line, quoting any field that "
                f"holds {body.sep!r}. If the separator is another, pass sep; if a title comes "
                f"before the header, pass skip.{one_column * may_be_decimal}"
            )
        kept.append(row.text if any(row.fields) else "\n" * row.text.count("\n"))
    return replace(body, content="".join(kept).encode()) if has_empty_rows else body


def _check_text_columns(
    names: list[str],
    columns: list[Any],
    body: TableText,
    notation: Notation,
    options: TextOptions,
) -> None:
    """Refuse or report numbers that stay text, for their notation or for a stray value."""

    def line_of(text: str, column: Any) -> int:
        filled = (row for row in body.rows() if any(row.fields))
        return next(islice(filled, column.tolist().index(text), None)).line

    doubts = []
    for name, column in zip(names, columns, strict=True):
        if not name or column.dtype.kind != "O":
            continue
        texts = [text for text in pd.Index(column).unique().tolist() if isinstance(text, str)]
        if found := other_notation(texts, notation):
            text, marks = found
            if options.decimal is None:
                raise InputError(
                    f"column {name!r} has {text!r} on line {line_of(text, column)}, which "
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
            f"{line_of(text, column)}{others}. For numbers, {remedy}."
        )


def _frame(names: list[str], columns: list[Any], top: TextRow, check_names: bool) -> pd.DataFrame:
    """Drop empty margins, and set aside an unnamed first column as the row names."""
    labelled = enumerate(zip(names, columns, strict=True))
    kept = [(at, name, values) for at, (name, values) in labelled if name or pd.notna(values).any()]
    row_names = kept.pop(0)[2] if len(kept) > 1 and not kept[0][1] else None
    unnamed = [position for position, name, _ in kept if not name]
    if unnamed and not check_names:
        raise InputError(
            f"column {unnamed[0] + 1} has values but no name on line {top.line}. Name it, or pass "
            "check_names=True to call it X as R's read.csv does. If it is a title, pass skip."
        )
    _, kept_names, kept_columns = zip(*kept, strict=True)
    return labelled_frame(kept_names, kept_columns, row_names, check_names)
