"""Bootstrap confidence limits from plain arrays, and the result that holds them.

The formulas are those of Davison and Hinkley (1997), Bootstrap Methods and their Application,
chapter 5. `tails` is always the probabilities below the lower and the upper limit: levels x 2.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from rparity.arrays import FloatArray
from rparity.display import Printable
from rparity.errors import InputError
from rparity.inference.tables import formatted

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: (low, high), or one such pair for each of several confidence levels.
Interval = tuple[float, float] | tuple[tuple[float, float], ...]


class IntervalNames(NamedTuple):
    """What R calls a kind of interval: in its result, in a sentence, and over a printed column."""

    field: str
    word: str
    heading: str


KINDS = {
    "norm": IntervalNames("normal", "normal", "     Normal        "),
    "basic": IntervalNames("basic", "basic", "     Basic         "),
    "stud": IntervalNames("student", "studentized", "   Studentized     "),
    "perc": IntervalNames("percent", "percentile", "    Percentile     "),
    "bca": IntervalNames("bca", "BCa", "      BCa          "),
}


class Undefined(InputError):
    """These replicates do not give this kind of interval."""


class Limits(NamedTuple):
    """One kind of interval at each level."""

    #: Levels x 2.
    ends: FloatArray
    #: The rank of the farthest replicate used, counted from the nearer extreme.
    depth: float = math.inf


def order_statistics(t: FloatArray, tails: FloatArray) -> FloatArray:
    """The replicates of rank (r + 1) x tails, interpolated on the normal scale (equation 5.8)."""
    scores = ndtri(np.arange(1, len(t) + 1) / (len(t) + 1))
    return np.interp(ndtri(tails), scores, np.sort(t))


def percentile(t: FloatArray, tails: FloatArray) -> Limits:
    """Quantiles of the replicates. The other kinds but the normal are built on it."""
    depth = round(float((len(t) + 1) * np.minimum(tails, 1 - tails).min()), 2)
    return Limits(order_statistics(t, tails), depth)


def normal(t0: float, t: FloatArray, variance: float | None, tails: FloatArray) -> Limits:
    """The estimate less its bias, and a multiple of its standard error either side."""
    spread = t.std(ddof=1) if variance is None else math.sqrt(variance)
    return Limits(t0 - (t.mean() - t0) + spread * ndtri(tails))


def pivotal(t0: float, scale: float, pivots: FloatArray, tails: FloatArray) -> Limits:
    """The basic interval from errors, or the studentized one from errors over standard errors."""
    ends, depth = percentile(pivots, tails[:, ::-1])
    return Limits(t0 - scale * ends, depth)


def bca_tails(t0: float, t: FloatArray, influence: FloatArray, tails: FloatArray) -> FloatArray:
    """The tails as adjusted for bias and for acceleration (equations 5.21 to 5.23)."""
    # A replicate within rounding of the original is a tie. R sums in extended precision and so
    # sees such ties exactly, where NumPy's sums scatter them to both sides.
    below = np.count_nonzero(t < t0 - 1e-14 * abs(t0) - 1e-12 * t.std())
    if below in (0, len(t)):
        raise Undefined(f"{'all' if below else 'none'} of the replicates lie below the original")
    if not (np.isfinite(influence).all() and influence.any()):
        raise Undefined("the rows' influence values are all 0, or some are missing")
    bias, scaled = ndtri(below / len(t)), influence / np.abs(influence).max()
    acceleration = (scaled**3).sum() / (6 * (scaled**2).sum() ** 1.5)
    shifted = bias + ndtri(tails)
    return ndtr(bias + shifted / (1 - acceleration * shifted))


@dataclass(frozen=True, eq=False, repr=False)
class BootIntervals(Printable):
    """Bootstrap confidence intervals. One that was not asked for, or is undefined, is None."""

    #: The original statistic, on the scale of the intervals.
    t0: float
    #: The number of replicates used.
    r: int
    #: The confidence level, or the levels.
    conf: float | tuple[float, ...]
    _limits: Mapping[str, Limits]
    _replicates: FloatArray
    _label: str
    # The sentences under the table: the scale, and why any interval is absent.
    _remarks: Sequence[str]

    @property
    def normal(self) -> Interval | None:
        """The normal approximation, corrected for bias."""
        return self._interval("norm")

    @property
    def basic(self) -> Interval | None:
        """The percentile interval, reflected about the original."""
        return self._interval("basic")

    @property
    def student(self) -> Interval | None:
        """The studentized, or bootstrap-t, interval."""
        return self._interval("stud")

    @property
    def percent(self) -> Interval | None:
        """The percentile interval."""
        return self._interval("perc")

    @property
    def bca(self) -> Interval | None:
        """The bias-corrected and accelerated percentile interval."""
        return self._interval("bca")

    @property
    def table(self) -> pd.DataFrame:
        """A row for each interval and level, with the columns conf, low and high."""
        rows = [(KINDS[kind].field, *numbers) for kind, *numbers in self._rows()]
        frame = pd.DataFrame(rows, columns=["type", "conf", "low", "high"])
        return frame.set_index("type").rename_axis(None)

    def plot(self, ax: Sequence[Axes] | None = None) -> tuple[Axes, Axes]:
        """A histogram of the replicates with the intervals, and a normal quantile plot.

        Parameters
        ----------
        ax
            Two matplotlib axes to draw on.

        Returns
        -------
        tuple of matplotlib.axes.Axes
        """
        from rparity.plots.bootstrap import replicates

        intervals = {
            f"{100 * conf:g}% {KINDS[kind].word}": (low, high)
            for kind, conf, low, high in self._rows()
        }
        return replicates(self._replicates, self.t0, self._label, intervals, ax)

    def _rows(self) -> list[tuple[str, float, float, float]]:
        levels = np.atleast_1d(self.conf)
        return [
            (kind, conf, low, high)
            for kind, limits in self._limits.items()
            for conf, (low, high) in zip(levels, limits.ends.tolist(), strict=True)
        ]

    def _interval(self, kind: str) -> Interval | None:
        pairs = tuple((low, high) for each, _, low, high in self._rows() if each == kind)
        return (pairs if isinstance(self.conf, tuple) else pairs[0]) if pairs else None

    def __str__(self) -> str:
        kinds = list(self._limits)
        first_line = len(kinds) - 2 if len(kinds) > 3 else len(kinds)
        tables = [self._printed(part) for part in (kinds[:first_line], kinds[first_line:]) if part]
        lines = [
            "BOOTSTRAP CONFIDENCE INTERVAL CALCULATIONS",
            f"Based on {self.r} bootstrap replicates",
            "",
            "Intervals :",
            "\n\n".join(tables),
            *self._remarks,
        ]
        for kind, (_, depth) in self._limits.items():
            if depth <= 1:
                lines.append(
                    f"Warning : {KINDS[kind].heading.strip()} Intervals used Extreme Quantiles"
                )
            if depth <= 10:
                lines.append(f"Some {KINDS[kind].word} intervals may be unstable")
        return "\n".join(lines)

    def _printed(self, kinds: Sequence[str]) -> str:
        """Intervals side by side. As in R, four digits of the original set the decimals."""
        levels = 100 * np.atleast_1d(self.conf)
        ends = np.hstack([self._limits[kind].ends for kind in kinds])
        magnitude = math.ceil(math.log10(abs(self.t0) or 1))
        decimals = min(4, max(0, 4 - magnitude))
        if 0 < (largest := np.abs(ends).max()) < 1e-3:  # R would print little but zeros.
            decimals = 3 - math.floor(math.log10(largest))
        # R pads the limits to the width of the level, which it formats with them.
        cells = formatted([*levels, *ends.round(decimals).ravel()], scientific=False)
        padded = iter(cell.rjust(max(map(len, cells))) for cell in cells[len(levels) :])
        lines = [" ".join(["Level", *(KINDS[kind].heading for kind in kinds)])]
        for level in levels:
            pairs = (f"({next(padded)}, {next(padded)} )" for _ in kinds)
            lines.append("   ".join([f"{level:g}%", *pairs]))
        return "\n".join(line.rstrip() for line in lines)
