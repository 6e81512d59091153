"""Whether the labels along an axis of a pandas object are the names that R has there."""

import datetime
import re
from typing import Any

import pandas as pd

from rparity.data.factors import level_name
from rparity.testing.to_r import is_missing, text_labels

Names = list[Any] | None

_NUMBER = re.compile(r"-?\d+(?:\.\d*)?(?:e[-+]?\d+)?%?")
_WORDS = {"TRUE": "1", "FALSE": "0", "NA": "<NA>"}


class RowNumbers(list[int]):
    """The integers of an index that may only number its rows."""


class ValueLabels(list[str]):
    """Labels that stand for values of a variable, as those of `value_counts` and `groupby` do."""


def labels_of(index: "pd.Index[Any]", owner: object = None) -> Names:
    """The labels of an index. `owner` is the name of the Series that has it."""
    if (text := text_labels(index)) or index.empty:
        return text
    # value_counts names its result, though not always its index.
    is_tally = isinstance(owner, str) and owner in ("count", "proportion")
    if index.dtype.kind in "iu" and index.name is None and not is_tally and not index.hasnans:
        return RowNumbers(index.tolist())
    return ValueLabels(map(label_text, index))


def label_text(label: object) -> str:
    """A label or a cell as R writes it."""
    if is_missing(label):
        return "<NA>"
    if isinstance(label, tuple):
        return ".".join(map(label_text, label))
    if isinstance(label, datetime.datetime):
        return str(label).removesuffix(" 00:00:00")
    return level_name(label)


def same_labels(ours: Names, theirs: Names) -> bool:
    """Whether nothing in our labels contradicts R's names."""
    if ours is None or theirs is None or ours == theirs:
        return True
    if not isinstance(ours, RowNumbers | ValueLabels) and not isinstance(theirs, ValueLabels):
        return False
    mine, in_r = list(map(_canonical, ours)), list(map(_canonical, theirs))
    if mine == in_r or len(mine) != len(in_r):  # A difference in length is reported as such.
        return True
    if not isinstance(ours, RowNumbers) or sorted(mine) == sorted(in_r):
        return False
    # R counts rows from 1, and calls the second copy of row 7 "7.1".
    numbers = [name.partition(".")[0] for name in in_r]
    return (
        ours == list(range(len(ours)))
        or numbers in ([str(row + 1) for row in rows] for rows in (ours, range(len(ours))))
        or not all(map(_NUMBER.fullmatch, in_r))
    )


def _canonical(label: object) -> str:
    """One spelling for `1`, `1.0` and `TRUE`; for `0.25` and `25%`; for `(0, 1.0]` and `(0,1]`."""

    def plain(number: re.Match[str]) -> str:
        return f"{float(number[0].rstrip('%')) / (100 if '%' in number[0] else 1):.15g}"

    text = label_text(label).replace(" ", "")
    return _NUMBER.sub(plain, _WORDS.get(text, text))
