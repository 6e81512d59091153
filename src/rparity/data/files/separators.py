"""How a delimited text is laid out: its separator, its decimal mark and its records."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from rparity.errors import InputError

WHITE_SPACE = " "
_SEPARATORS = (",", ";", "\t", "|")
# The layout is guessed from this many rows, and every row is then held to it.
_SAMPLE_ROWS = 200
_SEP_LINE = re.compile(rb'"?sep=([^\w\s"]|\t)"?[,;\t ]*\n', re.IGNORECASE)
_COMMA_NUMBER = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
_POINT_NUMBER = re.compile(r"[-+]?\d*\.\d+([eE][-+]?\d+)?")
_NUMBER = re.compile(rf"[-+]*\d+|{_POINT_NUMBER.pattern}")
# 1,234 and 1.234 may be a thousand and more, or little over one.
_ONE_GROUP = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


class TextRow(NamedTuple):
    """One row of the text, which starts on line `line` of the file."""

    line: int
    fields: list[str]
    text: str

    @property
    def is_blank(self) -> bool:
        return not any(map(str.strip, self.fields))


@dataclass(frozen=True)
class TableText:
    """UTF-8 text with newline endings, whose first line is line `first_line` of the file."""

    content: bytes
    sep: str
    first_line: int = 1

    def records(self, strict: bool = False) -> Iterator[TextRow]:
        """Every record, blank ones too. If `strict`, text after a closing quote is an error."""
        taken: list[str] = []

        def lines() -> Iterator[str]:
            for raw in io.BytesIO(self.content):
                taken.append(line := raw.decode())
                yield (
                    line.strip().replace("\t", " ")
                    if self.sep == WHITE_SPACE
                    else line.rstrip(" \n")
                )

        number = self.first_line
        try:
            for fields in csv.reader(
                lines(), delimiter=self.sep, skipinitialspace=True, strict=strict
            ):
                yield TextRow(number, fields, "".join(taken))
                number += len(taken)
                taken.clear()
        except csv.Error:
            raise InputError(
                f"line {number} has a quotation mark that is not closed where its field ends: "
                f'{taken[0].strip()[:60]!r}. Close it, and write a mark inside a field as "".'
            ) from None

    def sample(self) -> list[TextRow]:
        """The first records that are not blank."""
        filled = (record for record in self.records() if not record.is_blank)
        return list(islice(filled, _SAMPLE_ROWS))

    def from_line(self, line: int) -> "TableText":
        """The text from this line of the file on."""
        stream = io.BytesIO(self.content)
        for _ in islice(stream, line - self.first_line):
            pass
        return TableText(self.content[stream.tell() :], self.sep, line)

    def has_sound_quotes(self) -> bool:
        """Whether every quoted field ends at its closing quote."""
        try:
            return all(self.records(strict=True))
        except InputError:
            return False


def locate_table(content: bytes, suffix: str, sep: str | None, skip: int) -> TableText:
    """The text from the header on, with its separator."""
    if declared := _SEP_LINE.match(content):
        sep, skip = sep or declared[1].decode(), max(skip, 1)
    source = TableText(content, ",").from_line(skip + 1)
    # write.table escapes a quotation mark with a backslash, where write.csv doubles it.
    doubled = replace(source, content=source.content.replace(b'\\"', b'""'))
    is_changed = doubled.content != source.content
    sep = sep or _separator(source, suffix, doubled if is_changed else None)
    source, doubled = replace(source, sep=sep), replace(doubled, sep=sep)
    if is_changed and not source.has_sound_quotes() and doubled.has_sound_quotes():
        return doubled
    return source


def _separator(source: TableText, suffix: str, doubled: TableText | None) -> str:
    """The separator that gives the first lines equal numbers of fields."""
    start = source.content[: 1 << 20].decode(errors="ignore")
    samples = {}
    for sep in (*_SEPARATORS, WHITE_SPACE):
        if sep in start:
            readings = [_sample(version, sep) for version in (source, doubled) if version]
            samples[sep] = max(readings, key=_fits)
    spaced = samples.pop(WHITE_SPACE, [])
    fitting = [sep for sep, sample in samples.items() if _fits(sample)]
    if len(fitting) > 1:
        fitting = [sep for sep in fitting if _fits(samples[sep], row_names=False)] or fitting
    if len(fitting) > 1:
        raise InputError(
            f"its fields could be separated by {fitting[0]!r} or by {fitting[1]!r}. "
            f"Pass sep={fitting[0]!r} or sep={fitting[1]!r}."
        )
    if fitting:
        return fitting[0]
    # One column of labels with spaces in them is not a table of several.
    is_table = any(
        len(row.fields) > 1
        and (row.text.startswith('"') or any(map(_NUMBER.fullmatch, row.fields)))
        for row in spaced[1:]
    )
    is_plain = suffix not in (".csv", ".tsv")
    if _fits(spaced) and (is_table or is_plain):
        return WHITE_SPACE
    # Nothing fits. The separator that splits most lines explains best why not.
    if is_table and is_plain:
        samples[WHITE_SPACE] = spaced
    split = {sep: sum(len(row.fields) > 1 for row in rows) for sep, rows in samples.items()}
    likely = [sep for sep in (";", "\t", ",", "|", WHITE_SPACE) if split.get(sep)]
    best = max(likely, key=split.__getitem__, default=",")
    is_usual = best in likely and 2 * split[best] >= len(samples[best])
    return best if is_usual else "\t" if suffix == ".tsv" else ","


def _sample(source: TableText, sep: str) -> list[TextRow]:
    try:
        return replace(source, sep=sep).sample()
    except InputError:
        return []


def _fits(sample: list[TextRow], row_names: bool = True) -> bool:
    if not sample or (width := len(sample[0].fields)) < 2:
        return False
    widths = {len(record.fields) for record in sample[1:]}
    return widths <= {width} or (row_names and widths == {width + 1})


def decimal_mark(sample: list[TextRow], sep: str, thousands: str | None) -> str:
    """The decimal mark that the first rows show beyond doubt, or else the separator's usual one."""
    if thousands in (".", ","):
        return "," if thousands == "." else "."
    if sep == ",":
        return "."
    fields = {field.strip() for record in sample for field in record.fields}
    telling = [field for field in fields if not _ONE_GROUP.fullmatch(field)]
    commas = sum(bool(_COMMA_NUMBER.fullmatch(field)) for field in telling)
    points = sum(bool(_POINT_NUMBER.fullmatch(field)) for field in telling)
    return "," if commas > points or (commas == points and sep == ";") else "."
