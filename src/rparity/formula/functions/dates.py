"""R's `as.Date`, which gives days since 1970-01-01."""

import re
from functools import lru_cache

import numpy as np

from rparity.arrays import FloatArray
from rparity.data.factors import Factor
from rparity.errors import InputError
from rparity.formula.functions.registry import builtin
from rparity.formula.values import Value, is_labels, strings, vector

# The names of an English locale, whichever one Python runs in.
_MONTHS = "January February March April May June July August September October November December"
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%R": "%H:%M"}
_STANDARD = re.compile(r"\s*\d{4}([-/])\d\d?\1\d")


def _words(names: str) -> str:
    return "|".join(f"{name[:3]}(?:{name[3:]})?" for name in names.split())


#: What each conversion of R's strptime reads.
_CONVERSIONS = {
    "%Y": r" *(?P<year>\d{1,4}+)",
    "%y": r" *(?P<short_year>\d{1,2}+)",
    "%m": r" *(?P<month>\d{1,2}+)",
    "%j": r" *(?P<day_of_year>\d{1,3}+)",
    **dict.fromkeys(["%d", "%e"], r" *(?P<day>\d{1,2}+)"),
    **dict.fromkeys(["%b", "%B", "%h"], f"(?P<month_name>{_words(_MONTHS)})"),
    **dict.fromkeys(["%a", "%A"], f"(?:{_words(_WEEKDAYS)})"),
    **dict.fromkeys(["%H", "%I", "%M", "%S"], r" *+\d{1,2}+"),
    "%p": "[AP]M",
    "%%": "%",
}


@builtin("as.Date")
def _as_date(x: Value, format: Value | None = None, *, origin: Value | None = None) -> FloatArray:
    if not (isinstance(x, Factor) and is_labels(x)):
        if format is not None:
            raise InputError("format is for text. For numbers like 20201231, use as.character(x).")
        return vector(x) + (0.0 if origin is None else _one_day(origin))
    if format is not None and len(format) != 1:
        raise InputError('format must be one text, such as "%d/%m/%Y".')
    layout = _standard_format(x) if format is None else strings(format)[0]
    return x.spread(_days(x.levels, layout), np.nan)


def _one_day(origin: Value) -> float:
    days = _as_date(origin)
    if len(days) != 1 or np.isnan(days[0]):
        raise InputError('origin must be one date, such as "1970-01-01".')
    return float(days[0])


def _standard_format(x: Factor) -> str:
    """As in R, the first value decides between 2020-12-31 and 2020/12/31."""
    given = x.codes[x.spread([bool(level) for level in x.levels], False)]
    first = x.levels[given[0]] if len(given) else "1970-01-01"
    # The year must have four digits, since R would read 01/02/2020 as a day in the year 1.
    layout = f"%Y{found[1]}%m{found[1]}%d" if (found := _STANDARD.match(first)) else None
    if layout is None or np.isnan(_days((first,), layout)[0]):
        raise InputError(
            f'{first!r:.60} is not a standard date. Write a date as "2020-12-31", or give '
            'as.Date a format, such as format = "%d/%m/%Y".'
        )
    return layout


def _pattern(layout: str) -> re.Pattern[str]:
    for short, full in _SHORTHANDS.items():
        layout = layout.replace(short, full)
    pieces = []
    for piece in re.findall(r"%.?|\s+|.", layout):
        if piece[0] == "%" and piece not in _CONVERSIONS:
            raise InputError(f"format has {piece}, but may have only {' '.join(_CONVERSIONS)}.")
        pieces.append(_CONVERSIONS.get(piece) or (r"\s*+" if piece.isspace() else re.escape(piece)))
    fields = sorted(re.findall(r"\(\?P<(?:short_)?(\w+?)(?:_name)?>", "".join(pieces)))
    if fields not in (["day", "month", "year"], ["day_of_year", "year"]):
        raise InputError(
            f"format must read the year, the month and the day once each; got {layout!r:.60}. "
            'For months alone, add a day with paste(x, "01").'
        )
    return re.compile("".join(pieces), re.IGNORECASE | re.ASCII)


@lru_cache(maxsize=8)  # validation reads the same labels for every training set
def _days(labels: tuple[str, ...], layout: str) -> FloatArray:
    """The day that each label starts with, or NaN."""
    pattern, abbreviations = _pattern(layout), [name[:3] for name in _MONTHS.lower().split()]
    parts = np.zeros((len(labels), 3), np.int64)
    for position, label in enumerate(labels):
        if found := pattern.match(label):
            read = found.groupdict()
            # POSIX puts the two-digit years from 69 on in the 1900s.
            year = int(read.get("year") or (int(read["short_year"]) - 69) % 100 + 1969)
            name = read.get("month_name", "")[:3].lower()
            month = abbreviations.index(name) + 1 if name else int(read.get("month", 1))
            parts[position] = year, month, int(read.get("day") or read["day_of_year"])
    years, months, days = parts.T
    first = ((years - 1970) * 12 + months - 1).astype("datetime64[M]")
    following = first + np.timedelta64(12 if "%j" in layout else 1, "M")
    start, stop = np.array([first, following], "datetime64[D]").astype(np.int64)
    exists = (months >= 1) & (months <= 12) & (days >= 1) & (days <= stop - start)
    return np.where(exists, start + days - 1, np.nan)
