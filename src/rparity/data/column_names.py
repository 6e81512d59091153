"""R's rules for the column and row names of a table."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rparity.errors import InputError

_RESERVED = frozenset({
    "if", "else", "repeat", "while", "function", "for", "in", "next", "break", "TRUE", "FALSE",
    "NULL", "Inf", "NaN", "NA", "NA_integer_", "NA_real_", "NA_character_", "NA_complex_",
})  # fmt: skip


def make_names(names: Sequence[str]) -> list[str]:
    """Names as R's `read.csv` rewrites them: valid without backticks, and distinct."""
    valid = [_valid_name(name) for name in names]
    taken, given, suffixes = set(valid), set(), Counter[str]()
    # A name that needed no change has first claim on it.
    for position in sorted(range(len(names)), key=lambda at: valid[at] != names[at]):
        stem = valid[position]
        while stem in given and valid[position] in taken:
            suffixes[stem] += 1
            valid[position] = f"{stem}.{suffixes[stem]}"
        taken.add(valid[position])
        given.add(stem)
    return valid


def _valid_name(name: str) -> str:
    if not (name[:1].isalpha() or (name[:1] == "." and not name[1:2].isdecimal())):
        name = "X" + name
    name = "".join(char if char in "._" or _is_word_character(char) else "." for char in name)
    return name + "." if name in _RESERVED else name


def _is_word_character(char: str) -> bool:
    # The vowel signs of Indic and other scripts are marks; Latin's combining accents do not count.
    is_vowel_sign = unicodedata.category(char)[0] == "M" and not unicodedata.combining(char)
    return char.isalpha() or char.isdecimal() or is_vowel_sign


def labelled_frame(
    names: Sequence[str], columns: Sequence[Any], row_names: Any, check_names: bool
) -> pd.DataFrame:
    """A frame with distinct column names. Row names that only count the rows are left out."""
    if check_names:
        names = make_names(names)
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(
                f"{count} columns are named {name!r}. Rename them, or pass check_names=True to "
                "number them as R's read.csv does."
            )
    frame = pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False)
    if row_names is not None:
        index = pd.Index(row_names)
        if index.dtype.kind != "i" or not np.array_equal(index, np.arange(1, len(index) + 1)):
            frame.index = index
    return frame
