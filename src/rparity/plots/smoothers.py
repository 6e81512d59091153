"""A fitted curve or surface over its points."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.dates import ConciseDateFormatter, date2num
from matplotlib.ticker import MaxNLocator

from rparity.arrays import FloatArray
from rparity.data.times import SECONDS
from rparity.formula import ModelFrame
from rparity.plots.style import RED, dot_style, labelled_axes, plain_text


def smooth_curve(
    frame: ModelFrame,
    y: FloatArray,
    grid: FloatArray,
    fit: FloatArray,
    label: str,
    ax: Axes | None,
    *,
    band: tuple[FloatArray, FloatArray, str] | None = None,
    names: tuple[str, str] | None = None,
) -> Axes:
    """The points, a fitted curve and its band, which is a lower curve, an upper one and a label.

    `names` label the axes, if the formula's do not.
    """
    ax = labelled_axes(ax, *(names or (frame.predictor_names[0], frame.response_name)))
    x, grid = _placed(ax.xaxis, frame, 0, grid)
    ax.scatter(x, y, color="#666666", **dot_style(len(x)))
    ax.plot(grid, fit, color=RED, linewidth=2, label=label)
    if band is not None:
        ax.fill_between(grid, band[0], band[1], color=RED, alpha=0.25, linewidth=0, label=band[2])
    # Above the axes the legend hides no point, and needs no search among them for a place.
    ax.legend(frameon=False, fontsize="small", ncols=2, loc="lower left", bbox_to_anchor=(0, 1))
    return ax


def smooth_surface(
    frame: ModelFrame,
    y: FloatArray,
    grids: Sequence[FloatArray],
    fit: FloatArray,
    label: str,
    ax: Axes | None,
) -> Axes:
    """Contours over the points of two predictors; `fit[i, j]` is at `grids[0][j], grids[1][i]`."""
    ax, response = labelled_axes(ax, *frame.predictor_names), frame.response_name
    (x0, across), (x1, up) = (
        _placed(a, frame, j, grids[j]) for j, a in enumerate((ax.xaxis, ax.yaxis))
    )
    dots = ax.scatter(x0, x1, c=y, **dot_style(len(y)))
    dots.set(alpha=0.6 if len(y) > 2000 else 0.9, clip_on=False)
    ax.figure.colorbar(dots, ax=ax, label=plain_text(f"Observed {response}"))
    # Far from every point the surface can run wild, and would take all the contour lines.
    low, high = max(fit.min(), y.min()), min(fit.max(), y.max())
    if high - low > 1e-9 * max(abs(low), abs(high)):
        levels = np.asarray(MaxNLocator(10).tick_values(low, high))
        lines = ax.contour(
            across, up, fit, levels, colors="black", linewidths=0.8, linestyles="solid"
        )
        for text in ax.clabel(lines, fontsize="small"):
            text.set_bbox({"facecolor": "white", "edgecolor": "none", "pad": 1, "alpha": 0.8})
    ax.set_title(plain_text(f"Contours of fitted {response}: {label}"), fontsize="medium")
    return ax


def _placed(axis: Axis, frame: ModelFrame, j: int, grid: FloatArray) -> list[FloatArray]:
    """Predictor j and a grid of it as places on `axis`, which shows dates if the data held them."""
    values, unit = [frame.predictors[:, j], grid], frame.time_units.get(frame.predictor_names[j])
    if unit is None:
        return values
    axis.axis_date("UTC")
    ticks = axis.get_major_locator()
    axis.set_major_formatter(ConciseDateFormatter(ticks, tz="UTC"))  # type: ignore[no-untyped-call]
    if unit == SECONDS:
        axis.set_label_text(f"{axis.get_label_text()} (UTC)")
    origin = date2num(np.datetime64("1970-01-01"))  # type: ignore[no-untyped-call]
    per_day = 86400 if unit == SECONDS else 1
    return [origin + each / per_day for each in values]
