"""What `boot` returns."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rparity.arrays import FloatArray, IntArray
from rparity.display import Printable, counted, rows_used
from rparity.errors import InputError, one_of, whole_number
from rparity.inference.tables import formatted, grid
from rparity.models.contract import Model
from rparity.r_packages.boot.resamples import ResamplingScheme
from rparity.rng import RNG
from rparity.rng.arguments import MOST_DRAWS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# R's heading for each kind of resampling, without strata and with them.
_HEADINGS = {
    "ordinary": ("ORDINARY NONPARAMETRIC BOOTSTRAP", "STRATIFIED BOOTSTRAP"),
    "balanced": ("BALANCED BOOTSTRAP", "STRATIFIED BALANCED BOOTSTRAP"),
    "permutation": ("DATA PERMUTATION", "STRATIFIED DATA PERMUTATION"),
    "parametric": ("PARAMETRIC BOOTSTRAP", "PARAMETRIC BOOTSTRAP"),
}
SIMS = tuple(_HEADINGS)


@dataclass(frozen=True, eq=False, repr=False)
class BootResult(Printable):
    """A statistic and its bootstrap replicates. `boot_ci` makes intervals of them."""

    #: The statistics of the original data.
    t0: FloatArray
    #: The replicates: resamples x statistics, with NaN where one is missing.
    t: FloatArray
    #: The statistics' names, if they came from a fit, a Series or a dict.
    names: tuple[str, ...] | None
    _model: Model
    _resampling: ResamplingScheme
    # The stream as it stood before the first draw, from which the resamples are drawn again.
    _start: RNG
    _n_jobs: int | None

    @property
    def r(self) -> int:
        """The number of resamples."""
        return len(self.t)

    @property
    def sim(self) -> str:
        """The kind of resampling."""
        return self._resampling.sim

    @property
    def n_missing(self) -> IntArray:
        """For each statistic, how many replicates are NaN. `bias` and `std_error` use the rest."""
        return np.isnan(self.t).sum(axis=0)

    @property
    def bias(self) -> FloatArray:
        """The mean of the replicates, less the original."""
        with np.errstate(invalid="ignore"):
            return self._mean - self.t0

    @property
    def std_error(self) -> FloatArray:
        """The standard deviation of the replicates."""
        with np.errstate(invalid="ignore"):
            squares = np.where(np.isnan(self.t), 0, self.t - self._mean) ** 2
            return np.sqrt(squares.sum(axis=0) / np.maximum(self.r - self.n_missing - 1, 0))

    @property
    def _mean(self) -> FloatArray:
        return np.nansum(self.t, axis=0) / (self.r - self.n_missing)

    @property
    def table(self) -> pd.DataFrame:
        """R's printed table: original, bias and std. error, in rows t1*, t2*, ..."""
        columns = {"original": self.t0, "bias": self.bias, "std. error": self.std_error}
        return pd.DataFrame(columns, index=[f"t{j + 1}*" for j in range(len(self.t0))])

    def array(self, indices: bool = False) -> IntArray:
        """The resamples, as R's `boot.array` gives them.

        Parameters
        ----------
        indices
            Whether to give the rows drawn, counted from 0, in place of each row's frequency.

        Returns
        -------
        numpy.ndarray
            Resamples x rows.
        """
        n = self._resampling.n
        if self.sim == "parametric":
            raise InputError("A parametric bootstrap simulates new data, so it has no resamples.")
        whole_number("The size of the array, rows x resamples,", n * self.r, 0, MOST_DRAWS)
        with self._resampling.drawn(copy.copy(self._start)) as bands:
            rows = np.concatenate([band[:, :n] for band in bands], dtype=np.intp)
        return rows if indices else frequencies(rows)

    def plot(self, index: int | str = 0, ax: Sequence[Axes] | None = None) -> tuple[Axes, Axes]:
        """A histogram with the 95% percentile interval, and a normal quantile plot.

        Parameters
        ----------
        index
            The statistic's position, from 0, or its name.
        ax
            Two matplotlib axes to draw on.

        Returns
        -------
        tuple of matplotlib.axes.Axes
        """
        from rparity.plots.bootstrap import replicates
        from rparity.r_packages.boot.intervals import order_statistics

        at = self._position(index)
        t = self.t[np.isfinite(self.t[:, at]), at]
        if not len(t):
            raise InputError(f"{self._label(at)} has no finite replicate to plot.")
        low, high = order_statistics(t, np.array([0.025, 0.975]))
        return replicates(t, self.t0[at], self._label(at), {"95% percentile": (low, high)}, ax)

    def _position(self, index: int | str) -> int:
        if isinstance(index, str) and self.names:
            return self.names.index(one_of("index", index, self.names))
        if whole_number("index", index) >= len(self.t0):
            raise InputError(
                f"index counts from 0, and the result has {counted(len(self.t0), 'statistic')}; "
                f"got {index}. Subtract 1 from R's index."
            )
        return int(index)

    def _label(self, position: int) -> str:
        return self.names[position] if self.names else f"t{position + 1}*"

    def _missing_counts(self) -> str:
        return ", ".join(
            f"{count:,} for {self._label(j)}" for j, count in enumerate(self.n_missing) if count
        )

    def __str__(self) -> str:
        table, headings = self.table, ("original", " bias  ", " std. error")
        columns = zip(headings, (formatted(table[name]) for name in table), strict=True)
        lines = grid(table.index, columns).split("\n")
        for j, name in enumerate(self.names or (), 1):
            lines[j] += f"  {name}"
        if self.n_missing.any():
            lines.append(f"\nMissing replicates, which are left out: {self._missing_counts()}")
        heading = _HEADINGS[self.sim][bool(self._resampling.strata.any())]
        rows = rows_used(self._resampling.n, self._model.n_dropped)
        size = f"{counted(self.r, 'resample')} of {rows}"
        return "\n".join([heading, "", size, "", "Bootstrap Statistics :", *lines])


def frequencies(rows: IntArray) -> IntArray:
    """How often each resample, a row of `rows`, has each row of the data."""
    count, n = rows.shape
    cells = rows + n * np.arange(count)[:, None]
    return np.bincount(cells.ravel(), minlength=rows.size).reshape(count, n)
