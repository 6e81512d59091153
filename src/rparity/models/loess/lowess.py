"""`lowess`: Cleveland's robust local lines, the forerunner of loess.

statsmodels has a lowess, but it leaves R's numbers where x is tied, skewed or on a small scale.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.polynomial.chebyshev import chebpts1, chebvander

from rparity.arrays import FloatArray, IntArray, chunks, read_only
from rparity.display import Printable, number, rows_used
from rparity.errors import InputError, positive_number, real_number, whole_number
from rparity.formula import ModelFrame
from rparity.keywords import checks_keywords
from rparity.models.loess.arguments import MOST_ITERATIONS
from rparity.models.loess.inputs import response_of, scatter_frame
from rparity.models.loess.local_fits import baseline_of, long_progress, single_threaded, tricube
from rparity.models.loess.robust import median, robustness_weights, rounding_level
from rparity.models.loess.univariate import power_sums, run_radius
from rparity.typing import Data, RowArgument, Vector

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: R's weight is 1 up to the first share of the radius, and 0 beyond the second.
_NEAR, _FAR = 0.001, 0.999
#: So many neighbouring centres share condensed rows. The default `delta` gives no more.
_CENTRES_TOGETHER = 201
#: The points that stand in for a stretch, and what takes its Chebyshev moments to their weights.
_NODES = chebpts1(12)
_TO_NODES = np.linalg.inv(chebvander(_NODES, 11))


@dataclass(frozen=True, eq=False, repr=False)
class LowessCurve(Printable):
    """What `lowess` returns."""

    #: The predictor in rising order, with its ties, and the smooth there.
    x: FloatArray
    y: FloatArray
    #: The share of the rows in a neighbourhood.
    f: float
    _frame: ModelFrame
    _names: tuple[str, str]

    @checks_keywords
    def plot(self, ax: Axes | None = None) -> Axes:
        """The points and the curve."""
        from rparity.plots.smoothers import smooth_curve

        y, label = response_of(self._frame), f"lowess, f = {self.f:.3g}"
        return smooth_curve(self._frame, y, self.x, self.y, label, ax, names=self._names)

    def __str__(self) -> str:
        rows = rows_used(len(self.x), self._frame.n_dropped)
        heading = f"lowess: {self._names[1]} ~ {self._names[0]}, f {number(self.f)}, {rows}"
        return f"{heading}\n{pd.DataFrame({'x': self.x, 'y': self.y}).to_string(max_rows=10)}"


@checks_keywords
def lowess(
    x: Vector | Data | str,
    y: Vector | Data | None = None,
    f: float = 2 / 3,
    iter: int = 3,
    delta: float | None = None,
    *,
    data: Data | None = None,
    subset: RowArgument | None = None,
) -> LowessCurve:
    """Smooth a scatter plot by robust local lines, as R's `lowess` does.

    Parameters
    ----------
    x, y, data, subset
        As for `smooth_spline`: two vectors, or a formula and a frame.
    f
        The share of the rows in a neighbourhood.
    iter
        How many times to fit again with less weight on outliers; at most 1,000.
    delta
        Lines are fitted about this far apart in x, and the smooth is interpolated between them.
        By default 1% of the range.

    Returns
    -------
    LowessCurve
        Its `x` is sorted, and its `y` is the smooth.

    See Also
    --------
    loess : Its successor, which predicts and can be validated.

    References
    ----------
    Cleveland, W. S. (1979). Robust locally weighted regression and smoothing scatterplots.
    *Journal of the American Statistical Association* 74, 829-836.

    Examples
    --------
    >>> import rparity as rp
    >>> auto = rp.datasets.load("Auto")
    >>> rp.lowess(auto.horsepower, auto.mpg).y[[0, -1]].round(3)
    array([39.925, 11.077])
    """
    f, iter = positive_number("f", f), whole_number("iter", iter, 0, MOST_ITERATIONS)
    if delta is not None and real_number("delta", delta) < 0:
        raise InputError(f"delta must be 0 or more; got {delta!r}.")
    frame, names = scatter_frame("lowess", x, y, data, subset=subset)
    predictor = frame.predictors[:, 0]
    order = predictor.argsort()
    if not np.diff(predictor[order]).all():
        order = predictor.argsort(kind="stable")  # As in R. It is slower, and matters only to ties.
    predictor, response = predictor[order], response_of(frame, "lowess")[order]
    if frame.n > 1:
        response = smooth_sorted(predictor, response, f, iter, delta)
    return LowessCurve(read_only(predictor), read_only(response), f, frame, names)


def smooth_sorted(
    x: FloatArray, y: FloatArray, f: float, refits: int, delta: float | None
) -> FloatArray:
    """The smooth of two or more sorted rows. The small constants are R's."""
    n, width, baseline = len(x), x[-1] - x[0], baseline_of(y)
    y, anchors = y - baseline, _anchor_rows(x, 0.01 * width if delta is None else delta)
    x = x - x[n // 2]  # The condensed points lie between the rows, and need the digits.
    centres = x[anchors]
    radius = run_radius(x, centres, max(2, int(min(n, f * n + 1e-7))))
    if not radius.all():
        # A neighbourhood with no width is all the ties at its centre, and nothing else.
        gaps = np.diff(x)
        radius[radius == 0] = gaps[gaps > 0].min(initial=1.0) / 2
    weights, sums_with = np.ones(n), _summer(x, centres, radius)
    for refit in range(refits + 1):
        total, *sums = sums_with(weights, weights * y)
        mean_u, mean_uu, mean_y, mean_uy = np.array(sums) / np.where(total > 0, total, 1.0)
        variance = mean_uu - mean_u**2
        # Where x hardly spreads, the local fit is a constant; where no row has weight, y itself.
        variance[variance <= (0.001 * width / radius) ** 2] = np.inf
        values = mean_y - mean_u * (mean_uy - mean_u * mean_y) / variance
        smooth = np.interp(x, centres, np.where(total > 0, values, y[anchors]))
        if refit == refits:
            break
        sizes = np.abs(y - smooth)
        if 6 * median(sizes) <= max(1e-7 * sizes.mean(), rounding_level(y)):
            break  # Most rows are fitted exactly, so rounding would choose the outliers.
        weights = robustness_weights(sizes, 0.0)
    return smooth + baseline


def _anchor_rows(x: FloatArray, delta: float) -> IntArray:
    """The rows to fit at: after each, the last within `delta` of it, or else the next value."""
    rows, values = [0], x.data  # A memoryview yields Python's own numbers, which compare faster.
    while (here := values[rows[-1]]) < values[-1]:
        last = bisect_right(values, here + delta, rows[-1]) - 1
        rows.append(last + (values[last] == here))
    return np.array(rows)


def _summer(
    x: FloatArray, centres: FloatArray, radius: FloatArray
) -> Callable[[FloatArray, FloatArray], FloatArray]:
    """What turns the rows' weights and weighted y into `power_sums`, as sums x centres."""
    groups = list(chunks(len(centres), _CENTRES_TOGETHER))

    # A lone group is condensed once. Keeping many would take memory of rows x groups.
    @lru_cache(maxsize=1)
    def condensed(group: int) -> tuple[FloatArray, Callable[[FloatArray], FloatArray]]:
        return _condensed(x, centres[groups[group]], radius[groups[group]])

    def sums_with(weights: FloatArray, weighted_y: FloatArray) -> FloatArray:
        sums = np.empty((5, len(centres)))
        with (
            single_threaded(len(x) * len(centres)),
            long_progress(len(groups), len(x), "groups of local fits") as advance,
        ):
            for group, part in enumerate(groups):
                points, condense = condensed(group)
                stand_ins = points, condense(weights), condense(weighted_y)
                for run, block in power_sums(*stand_ins, centres[part], radius[part], 1, _kernel):
                    sums[:, part][:, run] = block[..., 0]
                advance(1)
        return sums

    return sums_with


def _condensed(
    x: FloatArray, centres: FloatArray, radius: FloatArray
) -> tuple[FloatArray, Callable[[FloatArray], FloatArray]]:
    """Sorted points that stand in for the rows, and what turns the rows' weights into theirs.

    Between the places where some centre's kernel changes its form, all that is summed is a
    polynomial of degree 11 in x. Its values at 12 Chebyshev points determine it exactly.
    """
    first = x.searchsorted((centres - radius).min())
    reach = slice(first, x.searchsorted((centres + radius).max(), side="right"))
    edges = centres + radius * np.array([[-_FAR], [-_NEAR], [_NEAR], [_FAR]])
    near = x[reach]
    bounds = np.unique(np.append(near.searchsorted(edges), [0, len(near)]))
    starts, sizes = bounds[:-1], np.diff(bounds)
    # By timing, condensing pays once it leaves under half of the rows.
    if 2 * np.minimum(sizes, len(_NODES)).sum() > len(near):
        return x, np.atleast_2d
    low, high, is_long = near[starts], near[bounds[1:] - 1], sizes > len(_NODES)
    middle, half = (high + low) / 2, (high - low) / 2
    terms = chebvander((near - middle.repeat(sizes)) / np.where(half, half, 1).repeat(sizes), 11).T
    kept = np.flatnonzero(~is_long.repeat(sizes))
    points = np.append(middle[is_long, None] + half[is_long, None] * _NODES, near[kept])
    order = points.argsort(kind="stable")

    def condense(weights: FloatArray) -> FloatArray:
        weights = weights[reach]
        moments = np.array([np.add.reduceat(term * weights, starts) for term in terms])
        return np.append(moments.T[is_long] @ _TO_NODES, weights[kept])[None, order]

    return points[order], condense


def _kernel(distance: FloatArray, out: FloatArray) -> FloatArray:
    """The tricube, which lowess rounds to 1 near the centre and to 0 near the radius."""
    distance[distance > _FAR] = 1.0
    distance[distance <= _NEAR] = 0.0
    return tricube(distance, out)
