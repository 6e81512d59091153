"""Named vectors and tables as R prints them, read by the alignment of their columns."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rparity.testing.console import MAX_CHARACTERS
from rparity.testing.named_values import NamedValues

NUMBER = re.compile(r"[-+]?(?=\.?\d)\d*(?:\.(?P<decimals>\d*))?(?:[eE](?P<exponent>[-+]?\d{1,3}))?")
TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"(?!\S)|< (?=\d)\S+|\S+')
MISSING = ("NA", "NaN", "<NA>")
_WORDS = (*MISSING, "Inf", "-Inf", "TRUE", "FALSE")
_ROW_INDEX = re.compile(r"\s*\[\d+,\]")
_STARS = re.compile(r" (?:\*{1,3}|\.)$")
# The columns that mark a table of coefficients or of tests.
_STATISTICS = re.compile(r"Pr\(>|P\(>|Std\. Error|\bDf\b")
# Those of its columns that R rounds to one decimal place throughout.
_ONE_PLACE = re.compile(r"Sum |Mean |Deviance|RSS|Resid\. Dev|F\b|[tz] value")

#: The names of some columns, and for each row its label and its cells.
Block = tuple[list[str], list[list[str]]]


@dataclass(frozen=True)
class Printout(NamedValues):
    """Cells as the text that R printed."""

    #: A factor's line of levels, which R shortens with "..." when they are many.
    levels_line: str | None = None
    #: Whether it is a summary, or a table of coefficients or tests, which R rounds twice.
    is_rounded: bool = False
    #: Whether all were first rounded to one decimal place, as sums of squares are.
    shares_last_place: bool = False

    @property
    def is_nested(self) -> bool:
        return self.is_rounded and len(self.shape) == 2

    def parts(self) -> list[Any]:
        if len(self.shape) == 1:
            return [replace(self, values=cell, names=(None,)) for cell in self.values[:, None]]
        parts = super().parts()
        if not (self.is_nested and self.names[1]):
            return parts
        return [
            replace(part, shares_last_place=bool(_ONE_PLACE.match(name)))
            for part, name in zip(parts, self.names[1], strict=True)
        ]


def is_value(token: str) -> bool:
    """Whether a word is a number, a bound, quoted text or one of R's constants."""
    return token in _WORDS or token[:1] == '"' or bool(NUMBER.fullmatch(token.lstrip("< ")))


def read_layout(lines: list[str], is_factor: bool) -> Printout | None:
    """The lines under the strictest layout that fits them."""
    return next(filter(None, _readings(lines, is_factor)), None)


def _readings(lines: list[str], is_factor: bool) -> Iterator[Printout | None]:
    yield _named(lines, is_factor)
    yield _table(lines, _aligned_block)
    # `table` prints the name of its variable on a line of its own.
    if len(lines) > 2 and re.fullmatch(r"\s*[^\W\d][\w.$]*", lines[0]):
        yield None if is_value(lines[0].strip()) else _titled(lines[1:])
    yield _table(lines, _spaced_block)
    yield _titled(lines) if _has_corner(lines) else None
    yield _table(lines, _shifted_block)
    # print(d, row.names = FALSE)
    rows = [TOKEN.findall(line) for line in lines]
    if len(rows) > 2 and len(set(map(len, rows))) == 1 and not any(map(is_value, rows[0])):
        yield Printout(np.array(rows[1:], object), (None, rows[0]))


def _has_corner(lines: list[str]) -> bool:
    """Whether the header starts with the name of the rows' variable, as in `table(pred, d$y)`."""
    indents = {len(line) - len(line.lstrip()) for line in lines[1:]}
    if lines[0][0] == " " or len(indents) != 1 or min(indents) < 2:
        return False
    # A frame without row names looks the same, but its first column is flush right.
    names, labels = lines[0].split(), {line.split()[0] for line in lines[1:]}
    return len(set(map(len, labels))) > 1 or any(map(is_value, names)) or labels <= set(names)


def _ends(line: str) -> list[int]:
    return [token.end() for token in TOKEN.finditer(line)]


def _cut(line: str, ends: list[int]) -> list[str]:
    return [line[start:end].strip() for start, end in itertools.pairwise([0, *ends])]


def _named(lines: list[str], is_factor: bool = False) -> Printout | None:
    """A named vector: lines of names and lines of values in turn."""
    if len(lines) % 2:
        return None
    names, cells = [], []
    for header, line in zip(lines[::2], lines[1::2], strict=True):
        values, labels = TOKEN.findall(line), header.split()
        if len(labels) > len(values):  # Names hold spaces; each ends where its value does.
            header = header.strip().rjust(len(line))
            is_aligned = len(header) == len(line) and set(_ends(line)) <= set(_ends(header))
            labels = _cut(header, _ends(line)) if is_aligned else []
        if len(labels) != len(values) or not (is_factor or all(map(is_value, values))):
            return None
        names += labels
        cells += values
    is_summary = "Median" in names
    return Printout(
        np.array(cells, object), (names,), is_rounded=is_summary, shares_last_place=is_summary
    )


def _titled(lines: list[str]) -> Printout | None:
    if len(lines) == 2 and (vector := _named(lines)):
        return vector
    corner, *names = lines[0].split()
    if not is_value(corner) and all(len(line.split()) == len(names) + 1 for line in lines[1:]):
        return _table([" ".join(names), *(line.strip() for line in lines[1:])], _spaced_block)
    return _named(lines) or _table(lines, _aligned_block)


def _table(lines: list[str], read_block: Callable[..., Block | None]) -> Printout | None:
    """A matrix or a data frame, which R wraps into blocks of columns when it is wide."""
    is_rounded = bool(_STATISTICS.search(lines[0]))
    if is_rounded:
        lines = _without_stars(lines)
    if len(lines) < 2:
        return None
    indents = [len(line) - len(line.lstrip()) for line in lines]
    is_numbered = _ROW_INDEX.match(lines[1])
    starts = [0] + [
        i
        for i in range(2, len(lines))
        if (not _ROW_INDEX.match(lines[i]) if is_numbered else indents[i] > indents[1])
    ]
    names: list[str] = []
    labels: list[str] = []
    blocks = []
    for start, end in itertools.pairwise([*starts, len(lines)]):
        rows = lines[start + 1 : end]
        block = read_block(lines[start], rows, labels) if rows else None
        if block is None or labels not in ([], found := [row[0] for row in block[1]]):
            return None
        names, labels = names + block[0], found
        blocks.append(np.array(block[1], dtype=object)[:, 1:])
    if not names:
        return None
    axes: Any = (None if is_numbered else labels, None if names[0] == "[,1]" else names)
    return Printout(np.hstack(blocks), axes, is_rounded=is_rounded)


def _without_stars(lines: list[str]) -> list[str]:
    """Stars only repeat the p-values. In a narrow console they get a block, under no header."""
    lines = [_STARS.sub("", line).rstrip() for line in lines]
    for start in range(len(lines) - 1, 1, -1):
        if lines[1].startswith(lines[start] + " "):
            pairs = zip(lines[1:], lines[start:], strict=False)
            is_labels = all(row.startswith(label + " ") for row, label in pairs)
            return lines[:start] if is_labels else lines
    return lines


def _aligned_block(header: str, rows: list[str], labels: list[str]) -> Block | None:
    """Columns found by their right edges, so that names and cells may hold spaces, or be blank.

    `labels` are those of the rows, if an earlier block has shown them.
    """
    longest = max(map(len, rows))
    if longest > len(header) or (longest < len(header) and not header.startswith(" ")):
        return None
    if len(rows) * len(header) > MAX_CHARACTERS:
        return None
    tokens = Counter(end for row in rows for end in _ends(row))
    ends = [
        end
        for end in _ends(header)
        if (tokens[end] or end == len(header) or header[end:].lstrip().startswith("Pr("))
        and not any(row[end : end + 1].strip() for row in rows)
    ]
    if not ends or ends[-1] != len(header):
        return None
    cells = [_cut(row, ends) for row in rows]
    width = _label_width(header, [row[: ends[0]].ljust(ends[0]) for row in rows], labels)
    if width is None:
        return None
    for row, line in zip(cells, rows, strict=True):
        row[:1] = line[:width].strip(), line[width : ends[0]].strip()
    return _cut(header, ends), cells


def _label_width(header: str, starts: list[str], labels: list[str]) -> int | None:
    """Where the rows' labels end and the first column begins. Both may hold spaces."""
    indent = len(starts[0]) - len(starts[0].lstrip())
    if labels and not _ROW_INDEX.match(labels[0]):
        width = indent + max(map(len, labels))
        return None if any(start[width : width + 1].strip() for start in starts) else width
    limit = len(header) - len(header.lstrip())
    is_blank = [not "".join(column).strip() for column in zip(*starts, strict=True)]
    gaps = [at for at in range(1, limit) if is_blank[at] and not is_blank[at - 1]]
    if not gaps:
        return None
    if all(is_value(cell) for start in starts if (cell := start[gaps[-1] :].strip())):
        return gaps[-1]
    # Text has spaces of its own. It follows a row's number, or else a gap that holds padding.
    if all(start[: gaps[0]].strip(" [,]").isdecimal() for start in starts):
        return gaps[0]
    padded = [at for at in gaps if any("  " in start[at - 1 : at + 2] for start in starts)]
    return (padded or gaps)[-1]


def _spaced_block(header: str, rows: list[str], labels: list[str]) -> Block | None:
    """Columns found by counting, for text whose spacing is lost or that is flush left."""
    names = re.findall(r"Std\. Error|[tzF] value|\d[\d.]{0,8} %|\S+", header)
    cells = [TOKEN.findall(row) for row in rows]
    return (names, cells) if all(len(row) == len(names) + 1 for row in cells) else None


def _shifted_block(header: str, rows: list[str], labels: list[str]) -> Block | None:
    """For a header that lost its indentation, as the first line of a paste often does."""
    return _aligned_block(header.strip().rjust(max(map(len, rows))), rows, labels)
