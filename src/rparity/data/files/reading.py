"""Reading users' data files: delimited text, and the formats of R, Excel and Stata."""

import bz2
import gzip
import io
import lzma
import os
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

import pandas as pd

from rparity.data.files.delimited import TextOptions, read_delimited
from rparity.data.files.excel_and_stata import read_excel, read_stata
from rparity.data.files.r_files import read_r_file
from rparity.errors import InputError, InputTypeError, did_you_mean, one_of, whole_number
from rparity.keywords import checks_keywords

#: The most bytes that a file may hold, and that a compressed one may expand to. Reading takes
#: several times as much memory.
MAX_BYTES, MAX_EXPANDED_BYTES = 1 << 31, 1 << 30
# R compresses its files without saying so in their names, so the first bytes tell.
_DECOMPRESSORS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_COMPRESSED: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
# How a shell passes a tab, and how R and pandas spell white space.
_SEP_SPELLINGS = {r"\t": "\t", "": " ", r"\s+": " "}
_R_SUFFIXES = (".rds", ".rdata", ".rda")
_EXCEL_SUFFIXES = (".xlsx", ".xlsm", ".xls")
_OTHER_READERS = {
    ".ods": "read_excel", ".parquet": "read_parquet", ".feather": "read_feather",
    ".sav": "read_spss", ".json": "read_json", ".sas7bdat": "read_sas",
}  # fmt: skip


class MissingFileError(InputError, FileNotFoundError):
    """There is no file at this path."""


@checks_keywords
def read_data(
    path: str | os.PathLike[str],
    *,
    sep: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    encoding: str | None = None,
    skip: int = 0,
    na_values: str | float | Iterable[str | float] | None = None,
    header: bool | None = None,
    check_names: bool = False,
    name: str | None = None,
) -> pd.DataFrame:
    """Read a table from a text, R, Excel or Stata file, with the values and types R gives it.

    A file that could be read in two ways is refused, with the option that settles it.

    Parameters
    ----------
    path : str or path
        The file. One that ends in .rds, .RData or .rda is R's, in .xlsx or .xls Excel's, and in
        .dta Stata's; any other is text. A further .gz, .bz2 or .xz means that it is compressed.
    sep : str, optional
        The character between fields; " " is any run of spaces and tabs. By default, whichever of
        comma, semicolon, tab, bar and space fits the first lines.
    decimal : {".", ","}, optional
        The decimal mark. By default, the one that the first lines use.
    thousands : str, optional
        The mark between groups of digits, if numbers have one.
    encoding : str, optional
        The encoding of the text; by default UTF-8, or the one that an R file records.
    skip : int
        How many lines to pass over before the header.
    na_values : str, number or list of them, optional
        What marks a missing value, beside NA. If this is "" or an empty list, NA is ordinary text
        in a text column.
    header : bool, optional
        Whether the first line holds the names; if not, they are V1, V2 and so on. By default it
        does, but one that looks like data or a title is refused.
    check_names : bool
        Rewrite the names as R's `read.csv` does: `my col` becomes `my.col`.
    name : str, optional
        Which data frame to read from an R file that holds several, or which sheet of a workbook.

    Returns
    -------
    pandas.DataFrame
        R's row names are its index, unless they only count the rows. Factors in R files become
        categoricals, with their levels in order.

    See Also
    --------
    datasets.load : The data sets that come with rparity.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "doses.csv")
    ...     _ = path.write_text('"";"dose";"drug"\\n"1";0,5;"None"\\n"2";NA;"B"\\n')
    ...     read_data(path)
       dose  drug
    0   0.5  None
    1   NaN     B
    """
    if not isinstance(path, str | os.PathLike):
        raise InputTypeError(f"path must be the path of a file; got a {type(path).__name__}.")
    for argument, value in (("header", header is None or header), ("check_names", check_names)):
        if not isinstance(value, bool):
            raise InputTypeError(f"{argument} must be True or False; got {value!r}.")
    options = TextOptions(
        sep=_mark("sep", _SEP_SPELLINGS.get(str(sep), sep)),
        decimal=None if decimal is None else one_of("decimal", decimal, ".,"),
        thousands=_mark("thousands", thousands),
        skip=whole_number("skip", skip),
        na_values=_missing_marks(na_values),
        header=header,
    )
    if thousands is not None and thousands == decimal:
        raise InputError(f"decimal and thousands must differ; both are {decimal!r}.")
    try:
        "".encode("utf-8" if encoding is None else encoding)
    except (LookupError, TypeError):
        rule = f"encoding must name an encoding, such as 'cp1252' or 'utf-16'; got {encoding!r}."
        raise (InputError if isinstance(encoding, str) else InputTypeError)(rule) from None
    file = Path(path).expanduser()
    try:
        content, suffix = _content(file)
        if suffix in (*_R_SUFFIXES, ".dta"):
            _refuse_unused(vars(options) | {"skip": options.skip or None}, "text files and sheets")
        if suffix in _R_SUFFIXES:
            return read_r_file(content, name, encoding, check_names)
        if suffix in _EXCEL_SUFFIXES:
            _refuse_unused({"sep": sep, "encoding": encoding}, "text files")
            return read_excel(content, name, options, check_names)
        if name is not None:
            raise InputError(
                f"name={name!r} picks a data frame in an R file, or a sheet; leave it out."
            )
        if suffix == ".dta":
            _refuse_unused({"encoding": encoding}, "text files")
            return read_stata(content, check_names)
        return read_delimited(_as_utf8(content, encoding or "utf-8"), suffix, options, check_names)
    except InputError as error:
        raise type(error)(f"Cannot read {os.fspath(path)}: {error}") from None
    except MemoryError:
        raise InputError(f"Cannot read {os.fspath(path)}: it does not fit in memory.") from None


def _refuse_unused(arguments: dict[str, Any], users: str) -> None:
    for argument, value in arguments.items():
        if value is not None:
            raise InputError(f"{argument} is for {users}; leave it out.")


def _mark(argument: str, value: Any) -> str | None:
    if value is not None:
        rule = f"{argument} must be one ASCII punctuation mark or a space; got {value!r}."
        if not isinstance(value, str):
            raise InputTypeError(rule)
        if len(value) != 1 or not value.isascii() or value.isalnum() or value in '"\r\n':
            raise InputError(rule)
    return value


def _missing_marks(na_values: Any) -> tuple[str, ...] | None:
    if na_values is None:
        return None
    several = isinstance(na_values, Iterable) and not isinstance(na_values, str | bytes | dict)
    marks = list(na_values) if several else [na_values]
    if not all(isinstance(mark, str) or pd.api.types.is_number(mark) for mark in marks):
        raise InputTypeError(
            f"na_values must be text, a number or a list of them; got {na_values!r}."
        )
    return tuple(str(mark).strip() for mark in marks)


def _content(file: Path) -> tuple[bytes, str]:
    """The file's bytes, decompressed, and the suffix that tells their format."""
    suffix = _suffix(file.name)
    if suffix == ".zip":
        raise InputError("it is a zip archive. Extract the file to read.")
    if suffix in _OTHER_READERS:
        raise InputError(
            f"read_data does not read {suffix}. Use pandas.{_OTHER_READERS[suffix]}, or save the "
            "table as CSV."
        )
    try:
        if file.stat().st_size > MAX_BYTES:
            raise InputError(f"it is over the limit of {MAX_BYTES >> 30} GiB. Split it.")
        if suffix in _COMPRESSED:
            content, suffix = _expanded(_COMPRESSED[suffix](file)), _suffix(file.stem)
        else:
            content = file.read_bytes() if file.is_file() else _expanded(file.open("rb"))
        for mark, decompressor in _DECOMPRESSORS.items():
            if suffix in _R_SUFFIXES and content.startswith(mark):
                content = _expanded(decompressor(io.BytesIO(content)))
        if suffix in _EXCEL_SUFFIXES and content.startswith(b"PK"):
            _check_expanded(sum(part.file_size for part in ZipFile(io.BytesIO(content)).filelist))
        return content, suffix
    except FileNotFoundError:
        beside = (other.name for other in file.parent.glob("*"))
        raise MissingFileError(f"there is no such file.{did_you_mean(file.name, beside)}") from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error, BadZipFile) as error:
        raise InputError(f"{getattr(error, 'strerror', None) or error}.") from None


def _expanded(stream: IO[bytes]) -> bytes:
    """All of a stream whose length is not known beforehand."""
    content = io.BytesIO()
    with stream:
        while content.write(stream.read(1 << 24)):
            _check_expanded(content.tell())
    return content.getvalue()


def _check_expanded(size: int) -> None:
    if size > MAX_EXPANDED_BYTES:
        raise InputError(
            f"it expands to over {MAX_EXPANDED_BYTES >> 30} GiB, the limit for a compressed file. "
            "Save it without compression, or save only the rows and columns that you need."
        )


def _suffix(name: str) -> str:
    # To pathlib, R's workspace file ".RData" has no suffix.
    return "." + name.rpartition(".")[2].lower()


def _as_utf8(content: bytes, encoding: str) -> bytes:
    remedy = (
        "If it is a text file, pass its encoding: Excel on Windows writes encoding='cp1252' for "
        "CSV, and encoding='utf-16' for Unicode text. If it is not, end its name in its format: "
        ".rds, .RData, .xlsx, .dta or .gz."
    )
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"line {line} is not {encoding} text (byte {content[error.start]:#04x}). {remedy}"
        ) from None
    if "\0" in text:
        raise InputError(f"it is not {encoding} text (it has zero bytes). {remedy}")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").encode()
