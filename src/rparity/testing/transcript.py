"""Reading what R's console printed. Each cell stays the text that was printed."""

import itertools
import re
import textwrap
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from rparity.errors import InputError
from rparity.testing.robject import MAX_DEPTH

NUMBER = re.compile(r"[-+]?(?=\.?\d)\d*(?:\.(?P<decimals>\d*))?(?:[eE](?P<exponent>[-+]?\d{1,3}))?")
MISSING = ("NA", "NaN", "<NA>")
_WORDS = (*MISSING, "Inf", "-Inf", "TRUE", "FALSE")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"(?!\S)|< (?=\d)\S+|\S+')
_PREFIX = re.compile(r"\s*(?:#>|##?)")
_INDEX = re.compile(r"\s*\[(\d+)\]")
_ROW_INDEX = re.compile(r"\s*\[\d+,\]")
_STEP = re.compile(r"\$`([^`]+)`|\$([\w.]+)|\[\[(\d+)\]\]")
_STARS = re.compile(r"(?<=\d) (?:\*{1,3}|\.)$")
# Typesetting turns hyphens into minus signs, and spaces into unbreakable ones.
_PLAIN = str.maketrans("\N{MINUS SIGN}\N{NO-BREAK SPACE}", "- ")


def read_transcript(text: str) -> Any:
    """One printed value, as an array, Series, frame or Categorical of text, or a dict or list."""
    lines = _output_lines(text)
    if not lines:
        raise InputError(f"printed holds no output of R; got {text!r}.")
    return _value(lines, 0)


def _output_lines(text: str) -> list[str]:
    """The lines without comment prefixes, commands, warnings and blanks."""
    lines = [line.rstrip() for line in text.translate(_PLAIN).expandtabs().splitlines()]
    if any(line.lstrip().startswith(("##", "#>")) for line in lines):
        # In a knitted document, the bare lines above the output are its code.
        lines = list(
            itertools.dropwhile(lambda line: not re.match(r"\s*(#[#>]|[\[$])", line), lines)
        )
    output: list[str] = []
    in_command = command_after_output = False
    for line in lines:
        line = line[prefix.end() :] if (prefix := _PREFIX.match(line)) else line
        bare = line.strip()
        in_command = bool(re.match(r"[>+]( |$)" if in_command else r">( |$)", bare))
        if bare.startswith("Warning message"):
            break
        if in_command:
            command_after_output = bool(output)
        elif bare and not bare.startswith(("Warning in ", "Warning: ", "---", "Signif. codes")):
            if command_after_output:
                raise InputError("printed holds the output of several commands; paste one of them.")
            output.append(line)
    return textwrap.dedent("\n".join(output)).splitlines()


def _value(lines: list[str], depth: int) -> Any:
    if lines and len(_steps(lines[0])) > depth:
        return _list(lines, depth)
    lines = list(itertools.takewhile(lambda line: not line.lstrip().startswith("attr(,"), lines))
    if not lines:
        raise InputError("printed has a list item's name with no value below it; paste that too.")
    if len(lines) == 1 and lines[0].strip() == "NULL":
        return None
    if len(lines) == 1 and re.fullmatch(r"[a-z]+\(0\)|list\(\)", lines[0].strip()):
        return np.array([], object)
    levels = None
    if footer := re.fullmatch(r"\s*(?:\d+ )?Levels: (.*)", lines[-1]):
        lines, levels = lines[:-1] or lines, [name for name in footer[1].split() if name != "<"]
    if _INDEX.match(lines[0]):
        return _as_factor(_indexed(lines), levels)
    if len(lines) == 1 and all(map(_is_value, cells := _TOKEN.findall(lines[0]))):
        return np.array(cells, object)
    for value in _readings(lines, levels):
        if value is not None:
            return value
    raise InputError(
        f"printed cannot be read as a vector, matrix or data frame, from {lines[0].strip()!r} on. "
        "Paste only the values to compare, with their spacing."
    )


def _readings(lines: list[str], levels: list[str] | None) -> Iterator[Any]:
    """The lines under each layout, the strictest first; None where it does not fit."""
    yield _named(lines, levels)
    yield _table(lines, _aligned_block)
    if len(lines) > 2 and len(lines[0].split()) == 1 and not _is_value(lines[0].strip()):
        yield _titled(lines[1:])
    yield _table(lines, _spaced_block)
    yield _table(lines, _shifted_block)


def _steps(line: str) -> list[str | int]:
    """The path in a list item's header such as `$a[[2]]`; empty for any other line."""
    if _STEP.sub("", line).strip():
        return []
    return [quoted or name or int(number) for quoted, name, number in _STEP.findall(line)]


def _list(lines: list[str], depth: int) -> Any:
    if depth >= MAX_DEPTH:
        raise InputError(f"printed nests more than {MAX_DEPTH} deep; paste a part of it.")
    items: dict[str | int, list[str]] = {}
    for line in lines:
        steps = _steps(line)
        if len(steps) > depth and not (len(steps) > depth + 1 and steps[depth] in items):
            if steps[depth] in items:
                raise InputError(f"printed has {line.strip()} twice; paste one value.")
            items[steps[depth]] = []
        if len(steps) != depth + 1:
            items[next(reversed(items))].append(line)
    values = {name: _value(body, depth + 1) for name, body in items.items()}
    return list(values.values()) if list(values) == list(range(1, len(values) + 1)) else values


def _is_value(token: str) -> bool:
    return token in _WORDS or token[0] == '"' or bool(NUMBER.fullmatch(token.lstrip("< ")))


def _indexed(lines: list[str]) -> list[str]:
    """The cells of lines that start with `[1]`, `[7]`, and so on."""
    cells: list[str] = []
    for line in lines:
        index = _INDEX.match(line)
        if index and int(index[1]) == len(cells) + 1:
            cells += _TOKEN.findall(line[index.end() :])
        elif not index and cells and all(map(_is_value, _TOKEN.findall(line))):
            cells += _TOKEN.findall(line)  # A page or an email wrapped the line.
        else:
            raise InputError(
                f"printed should go on with [{len(cells) + 1}], but has {line.strip()!r}. "
                "Paste the whole of one value."
            )
    return cells


def _as_factor(cells: list[str], levels: list[str] | None) -> Any:
    if levels is None or "..." in levels or not set(cells) <= {*levels, "<NA>"}:
        return np.array(cells, object)
    known = [level for level in dict.fromkeys(levels) if level != "<NA>"]
    return pd.Categorical([None if cell == "<NA>" else cell for cell in cells], known)


def _ends(line: str) -> list[int]:
    return [token.end() for token in _TOKEN.finditer(line)]


def _cut(line: str, ends: list[int]) -> list[str]:
    return [line[start:end].strip() for start, end in itertools.pairwise([0, *ends])]


def _named(lines: list[str], levels: list[str] | None = None) -> Any:
    """A named vector: lines of names and lines of values in turn."""
    if len(lines) % 2:
        return None
    names, cells = [], []
    for header, line in zip(lines[::2], lines[1::2], strict=True):
        values, labels = _TOKEN.findall(line), header.split()
        if len(labels) > len(values):  # Names hold spaces; each ends where its value does.
            header = header.strip().rjust(len(line))
            labels = _cut(header, _ends(line)) if set(_ends(line)) <= set(_ends(header)) else []
        if len(labels) != len(values) or not (levels or all(map(_is_value, values))):
            return None
        names += labels
        cells += values
    return pd.Series(cells, index=names, dtype=object)


def _titled(lines: list[str]) -> Any:
    """What follows a line with the name of a variable, as `table` prints it."""
    if len(lines) == 2 and (vector := _named(lines)) is not None:
        return vector
    corner, *names = lines[0].split()
    if not _is_value(corner) and all(len(line.split()) == len(names) + 1 for line in lines[1:]):
        return _table([" ".join(names), *(line.strip() for line in lines[1:])], _spaced_block)
    vector = _named(lines)
    return _table(lines, _aligned_block) if vector is None else vector


Block = tuple[list[str], list[list[str]]]


def _table(lines: list[str], read_block: Callable[[str, list[str]], Block | None]) -> Any:
    """A matrix or a data frame, which R wraps into blocks of columns when it is wide."""
    lines = [_STARS.sub("", line) for line in lines]
    if len(lines) < 2:
        return None
    indents = [len(line) - len(line.lstrip()) for line in lines]
    is_numbered = _ROW_INDEX.match(lines[1])
    starts = [0] + [
        i
        for i in range(2, len(lines))
        if (not _ROW_INDEX.match(lines[i]) if is_numbered else indents[i] > indents[1])
    ]
    names, blocks = [], []
    for start, end in itertools.pairwise([*starts, len(lines)]):
        block = read_block(lines[start], lines[start + 1 : end]) if end > start + 1 else None
        if block is None:
            return None
        names += block[0]
        blocks.append(np.array(block[1], dtype=object))
    labels = blocks[0][:, 0].tolist()
    if any(block[:, 0].tolist() != labels for block in blocks):
        return None
    return pd.DataFrame(
        np.hstack([block[:, 1:] for block in blocks]),
        index=None if is_numbered else labels,
        columns=None if names[0] == "[,1]" else names,
        dtype=object,
    )


def _aligned_block(header: str, rows: list[str]) -> Block | None:
    """Columns found by their right edges, so that names and cells may hold spaces."""
    ends = sorted(set(_ends(header)).intersection(*map(_ends, rows)))
    if not ends or any(len(line) != ends[-1] for line in (header, *rows)):
        return None
    cells = []
    for row in rows:
        first, *rest = _cut(row, ends)
        tokens = list(_TOKEN.finditer(first))
        if len(tokens) < 2:
            return None
        cells.append([first[: tokens[-1].start()].strip(), tokens[-1][0], *rest])
    return _cut(header, ends), cells


def _spaced_block(header: str, rows: list[str]) -> Block | None:
    """Columns found by counting, for text whose spacing is lost or that is flush left."""
    names, cells = header.split(), [_TOKEN.findall(row) for row in rows]
    return (names, cells) if all(len(row) == len(names) + 1 for row in cells) else None


def _shifted_block(header: str, rows: list[str]) -> Block | None:
    """For a header that lost its indentation, as the first line of a paste often does."""
    return _aligned_block(header.strip().rjust(len(rows[0])), rows)
