"""The type of a column that pandas did not read as numbers, decided as R decides it."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rparity.arrays import AnyArray

_TRUTH = {"T": True, "TRUE": True, "F": False, "FALSE": False}
_SPACES = " \u00a0\u202f"
_UNITS = "<>%$\u20ac\u00a3\u00a5" + _SPACES
# Numbers as some locale writes them: 1,5 and 1.234,5 and 1 234.5 and 1'234.
_LOCAL_NUMBER = re.compile(
    rf"[-+]?(?:\d{{1,3}}(?P<group>[.,'\u2019{_SPACES}])(?:\d{{2,3}}(?P=group))*\d{{3}}|\d*)"
    r"(?:(?!(?P=group))(?P<decimal>[.,])\d+)?(?<=\d)(?:[eE][-+]?\d+)?",
    re.ASCII,
)


@dataclass(frozen=True)
class Notation:
    """How a file writes numbers and missing values."""

    decimal: str
    thousands: str | None
    missing: Collection[str]

    @cached_property
    def _number(self) -> re.Pattern[str]:
        point, digits = re.escape(self.decimal), "[0-9]+"
        if self.thousands:
            digits += f"|[0-9]{{1,3}}(?:{self._group}[0-9]{{2,3}})*{self._group}[0-9]{{3}}"
        return re.compile(
            rf"[-+\u2212]?(?:(?:(?:{digits})(?:{point}[0-9]*)?|{point}[0-9]+)(?:[eE][-+]?[0-9]+)?"
            r"|(?i:inf|infinity|nan))"
        )

    @cached_property
    def _group(self) -> str:
        return f"[{_SPACES}]" if self.thousands == " " else re.escape(self.thousands or "")

    def is_number(self, field: str) -> bool:
        """Whether a stripped field is a number."""
        return self._number.fullmatch(field) is not None

    def is_gap(self, field: str) -> bool:
        """Whether a stripped field is a missing value, if it stands among numbers."""
        return field in ("", "NA") or field in self.missing

    def plain(self, number: str) -> str:
        """A number as Python writes it."""
        if self.thousands:
            number = re.sub(self._group, "", number)
        return number.replace(self.decimal, ".").replace("\u2212", "-")


def typed_column(fields: AnyArray, notation: Notation, quoted: Callable[[], set[str]]) -> Any:
    """Fields as logicals or numbers if all can be; else as text, stripped unless `quoted`."""
    codes, distinct = pd.factorize(fields)
    labels = [label.strip() for label in distinct]
    if all(label in _TRUTH or notation.is_gap(label) for label in labels):
        truths = [None if notation.is_gap(label) else _TRUTH[label] for label in labels]
        if None not in truths:
            return np.array(truths, bool)[codes]
        if any(truth is not None for truth in truths):
            return pd.array(truths, "boolean")[codes]
    if all(notation.is_number(label) or notation.is_gap(label) for label in labels):
        plain = ["nan" if notation.is_gap(label) else notation.plain(label) for label in labels]
        # Up to 18 digits always fit in 64 bits.
        if all(len(number) < 19 and number.lstrip("+-").isdecimal() for number in plain):
            return np.array(list(map(int, plain)), np.int64)[codes]
        return np.array(list(map(float, plain)))[codes]
    texts: list[Any] = [np.nan if label in notation.missing else label for label in labels]
    for at, raw in enumerate(distinct):
        if raw != labels[at] == texts[at] and raw.replace('"', '""') in quoted():
            texts[at] = raw
    return pd.Series(np.array(texts, object)[codes]).array


def stray_value(texts: list[str], notation: Notation) -> str | None:
    """If these distinct texts are numbers but for a few, or but for their unit: one that is not."""
    labels = [text for text in texts if not notation.is_gap(text.strip())]
    # A few kinds of mark, or a rare typo, are strays. More words than that are names or codes.
    strays, words, most = [], 0, max(min(len(labels) // 4, 5), len(labels) // 50)
    for label in labels:
        if not notation.is_number(label.strip()):
            strays.append(label)
            words += not notation.is_number(label.strip(_UNITS))
            if words > most:
                return None
    return strays[0] if strays else None


def other_notation(texts: list[str], notation: Notation) -> tuple[str, str] | None:
    """If these distinct texts are all numbers in another notation: an example, and the remedy."""
    examples = []
    for text in texts:
        if not (notation.is_gap(label := text.strip()) or notation.is_number(label)):
            if not (match := _LOCAL_NUMBER.fullmatch(label)):
                return None
            examples.append((text, match["group"], match["decimal"]))
    if not examples:
        return None
    # A number with a decimal part, or with several groups, can be read in one way only.
    text, group, decimal = max(
        examples,
        key=lambda found: (all(found), bool(found[2]) or found[0].count(found[1] or "") > 1),
    )
    group = " " if group and group in _SPACES else group
    marks = {"decimal": decimal, "thousands": group}
    remedy = " and ".join(f"{option}={mark!r}" for option, mark in marks.items() if mark)
    if not decimal and group in (".", ",") and text.count(group) == 1:
        remedy = f"decimal={group!r} or {remedy}, whichever is meant"
    return text, remedy
