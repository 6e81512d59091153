"""A fitted curve or surface over its points."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from rparity.arrays import FloatArray
from rparity.plots.style import RED, dot_style, labelled_axes, plain_text


def smooth_curve(
    x: FloatArray,
    y: FloatArray,
    grid: FloatArray,
    fit: FloatArray,
    band: tuple[FloatArray, FloatArray, str] | None,
    xlabel: str,
    ylabel: str,
    *,
    label: str,
    ax: Axes | None = None,
) -> Axes:
    """The points, a fitted curve and its band, which is a lower curve, an upper one and a label."""
    ax = labelled_axes(ax, xlabel, ylabel)
    ax.scatter(x, y, color="#666666", **dot_style(len(x)))
    ax.plot(grid, fit, color=RED, linewidth=2, label=label)
    if band is not None:
        ax.fill_between(grid, band[0], band[1], color=RED, alpha=0.25, linewidth=0, label=band[2])
    # Above the axes the legend hides no point, and needs no search among them for a place.
    ax.legend(frameon=False, fontsize="small", ncols=2, loc="lower left", bbox_to_anchor=(0, 1))
    return ax


def smooth_surface(
    x: FloatArray,
    y: FloatArray,
    grids: Sequence[FloatArray],
    fit: FloatArray,
    names: Sequence[str],
    response: str,
    *,
    label: str,
    ax: Axes | None = None,
) -> Axes:
    """Contours over the points `x` (2 x rows); `fit[i, j]` is at `grids[0][j], grids[1][i]`."""
    ax = labelled_axes(ax, names[0], names[1])
    dots = ax.scatter(x[0], x[1], c=y, **dot_style(len(y)))
    dots.set(alpha=0.6 if len(y) > 2000 else 0.9, clip_on=False)
    ax.figure.colorbar(dots, ax=ax, label=plain_text(f"Observed {response}"))
    # Far from every point the surface can run wild, and would take all the contour lines.
    low, high = max(fit.min(), y.min()), min(fit.max(), y.max())
    if high - low > 1e-9 * max(abs(low), abs(high)):
        levels = np.asarray(MaxNLocator(10).tick_values(low, high))
        lines = ax.contour(*grids, fit, levels, colors="black", linewidths=0.8, linestyles="solid")
        for text in ax.clabel(lines, fontsize="small"):
            text.set_bbox({"facecolor": "white", "edgecolor": "none", "pad": 1, "alpha": 0.8})
    ax.set_title(plain_text(f"Contours of fitted {response}: {label}"), fontsize="medium")
    return ax
