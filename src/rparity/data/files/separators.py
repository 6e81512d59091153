"""How a delimited text splits into rows and fields: its separator, quotes and comments."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from rparity.errors import InputError

WHITE_SPACE = " "
_SEPARATORS = (";", "\t", ",", "|")
# The layout is guessed from the start of the text, and every row is then held to it.
_SAMPLE_ROWS, _SAMPLE_BYTES = 200, 1 << 20
_SEP_LINE = re.compile(rb'"?sep=([!#-/:-@|~\t])"?[,;\t ]*\n', re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?(\d+|\d*[.,]\d+)([eE][-+]?\d+)?")
# A field in double quotes, which stays; one in single quotes; and a comment.
_READ_TABLE = re.compile(rb"""(?<!\S)(?:("(?:[^"]|"")*+")|'((?:[^'\\\n]|\\.)*+)'(?!\S)|#.*)""")


class TextRow(NamedTuple):
    """One row of the text, which starts on line `line` of the file. Its fields are stripped."""

    line: int
    fields: list[str]
    text: str

    def __str__(self) -> str:
        return f"line {self.line}, {self.text.strip()[:60]!r},"


@dataclass(frozen=True)
class TableText:
    """UTF-8 text with newline endings, whose first line is line `first_line` of the file."""

    content: bytes
    sep: str
    first_line: int = 1

    def rows(self, strict: bool = False) -> Iterator[TextRow]:
        """Every row, blank ones too. If `strict`, text after a closing quote is an error."""
        taken: list[str] = []

        def lines() -> Iterator[str]:
            for raw in io.BytesIO(self.content):
                taken.append(line := raw.decode())
                is_spaced = self.sep == WHITE_SPACE
                yield line.strip().replace("\t", " ") if is_spaced else line.rstrip(" \n")

        number = self.first_line
        try:
            reader = csv.reader(lines(), delimiter=self.sep, skipinitialspace=True, strict=strict)
            for row in reader:
                yield TextRow(number, [field.strip() for field in row], "".join(taken))
                number += len(taken)
                taken.clear()
        except csv.Error:
            raise InputError(
                f"line {number} has a quotation mark that is not closed where its field ends, or "
                f"a field of over {csv.field_size_limit():,} characters: {taken[0].strip()[:60]!r}."
                ' Close it, and write a mark inside a field as "".'
            ) from None

    def sample(self) -> list[TextRow]:
        """The first rows that are not blank."""
        return list(islice((row for row in self.rows() if any(row.fields)), _SAMPLE_ROWS))

    def from_line(self, line: int) -> "TableText":
        """The text from this line of the file on."""
        stream = io.BytesIO(self.content)
        for _ in islice(stream, min(line - self.first_line, len(self.content))):
            pass
        return TableText(self.content[stream.tell() :], self.sep, line)

    def split_by(self, sep: str) -> "TableText":
        """The text under this separator, with CSV's quoting and with its comments blanked."""
        text = replace(self, sep=sep)
        # write.table escapes a quotation mark with a backslash, where write.csv doubles it.
        if b'\\"' in text.content and not text._has_sound_quotes():
            doubled = replace(text, content=text.content.replace(b'\\"', b'""'))
            text = doubled if doubled._has_sound_quotes() else text
        if sep == WHITE_SPACE and (b"#" in text.content or b"'" in text.content):
            return replace(text, content=_READ_TABLE.sub(_as_csv_field, text.content))
        # read.csv knows no comments, so only opening lines that cannot be a header count as such.
        comments = re.match(rb"(?:\n*+#[^\n%b]*+\n)*+" % re.escape(sep.encode()), text.content)
        return text.from_line(text.first_line + (comments[0].count(b"\n") if comments else 0))

    def _has_sound_quotes(self) -> bool:
        try:
            return all(self.rows(strict=True))
        except InputError:
            return False


def _as_csv_field(found: re.Match[bytes]) -> bytes:
    inner = (found[2] or b"").replace(b'"', b'""').replace(b"\\'", b"'")
    return (found[1] or b"") if found[2] is None else b'"%b"' % inner


def locate_table(content: bytes, suffix: str, sep: str | None, skip: int) -> TableText:
    """The text from the header on, with its separator."""
    if declared := _SEP_LINE.match(content):
        sep, skip = sep or declared[1].decode(), max(skip, 1)
    text = TableText(content, ",").from_line(skip + 1)
    if sep is None:
        return text.split_by(_separator(_samples(text), suffix))
    table = text.split_by(sep)
    if all(len(row.fields) == 1 for row in table.sample()):
        for other, rows in _samples(text).items():
            if other != WHITE_SPACE and _fits(rows) and not _NUMBER.fullmatch(rows[0].text.strip()):
                raise InputError(f"sep={sep!r} gives one column. Pass sep={other!r}.")
    return table


def _samples(text: TableText) -> dict[str, list[TextRow]]:
    """The first rows under each separator that the text has."""
    end = text.content.find(b"\n", _SAMPLE_BYTES) + 1 or None
    start = replace(text, content=text.content[:end])
    samples = {}
    for sep in (*_SEPARATORS, WHITE_SPACE):
        with suppress(InputError):
            samples[sep] = start.split_by(sep).sample() if sep.encode() in start.content else []
    return samples


def _separator(samples: dict[str, list[TextRow]], suffix: str) -> str:
    """The separator that gives the first lines equal numbers of fields."""
    spaced = samples.pop(WHITE_SPACE, [])
    # One column of labels with spaces in them is not a table of several.
    is_table = any(
        len(row.fields) > 1 and (row.text[0] == '"' or any(map(_NUMBER.fullmatch, row.fields)))
        for row in spaced[1:]
    )
    fitting = [sep for sep, rows in samples.items() if _fits(rows, row_names=False)]
    if not fitting:
        fitting = [sep for sep, rows in samples.items() if _fits(rows)]
        # A header that is one name short may only mix spaces with its tabs.
        tabbed = [row.fields for row in samples.get("\t", [])[1:]]
        if (
            tabbed
            and _fits(spaced, row_names=False)
            and tabbed == [row.fields for row in spaced[1:]]
        ):
            fitting = [WHITE_SPACE, *(fitting if counts_rows(spaced[1:]) else [])]
    if len(fitting) > 1:
        first, second = sorted(fitting)[:2]
        raise InputError(f"it can be split in two ways. Pass sep={first!r} or sep={second!r}.")
    is_plain = suffix not in (".csv", ".tsv")
    if fitting or (_fits(spaced) and (is_table or is_plain)):
        return (*fitting, WHITE_SPACE)[0]
    # Nothing fits. The separator that splits most lines explains best why not.
    split = {sep: [len(row.fields) > 1 for row in rows] for sep, rows in samples.items()}
    best = max(split, key=lambda sep: sum(split[sep]), default=",")
    if 2 * sum(split.get(best, [])) >= len(split.get(best, [])) > 0:
        return best
    if is_table and (is_plain or _fits(spaced[len(spaced) // 2 - 1 :])):
        return WHITE_SPACE
    return "\t" if suffix == ".tsv" else ","


def _fits(sample: list[TextRow], row_names: bool = True) -> bool:
    if not sample or (width := len(sample[0].fields)) < 2:
        return False
    widths = {len(row.fields) for row in sample[1:]}
    return widths <= {width} or (row_names and widths == {width + 1})


def counts_rows(rows: list[TextRow]) -> bool:
    """Whether the first fields are 1, 2, 3 and so on, as R's own row names are."""
    return all(row.fields[0] == str(number) for number, row in enumerate(rows, 1))


def decimal_mark(sample: list[TextRow], sep: str, thousands: str | None) -> str:
    """The decimal mark that the first rows show beyond doubt, or else the separator's usual one."""
    if thousands in (".", ",") or sep == ",":
        return "," if thousands == "." else "."
    numbers = {field for row in sample for field in row.fields if _NUMBER.fullmatch(field)}
    # 1,234 and 1.234 may be a thousand and more, or little over one.
    telling = "".join(n for n in numbers if not re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", n))
    commas, points = telling.count(","), telling.count(".")
    return "," if commas > points or (commas == points and sep == ";") else "."
