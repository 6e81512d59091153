"""Printing results with R's digits."""

import html
from collections.abc import Iterable, Sequence


class Printable:
    """A result whose `__str__` is also what the prompt and a notebook show."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"


def number(value: float, digits: int = 7) -> str:
    """A number to R's default of seven significant digits."""
    return "NA" if value != value else f"{value:.{digits}g}"


def counted(count: int, noun: str) -> str:
    """A count with its noun: "1 row", "2,000 rows"."""
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def rows_used(count: int, dropped: int) -> str:
    """The rows in a result's heading: "392 rows (5 left out)"."""
    return counted(count, "row") + (f" ({dropped:,} left out)" if dropped else "")


def aligned(rows: Iterable[Sequence[str]]) -> str:
    """Rows of cells as lines: the first column flush left, the others flush right."""
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in rows
    )
