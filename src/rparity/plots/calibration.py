"""The calibration curve that clinical papers report."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from rparity.arrays import FloatArray
from rparity.plots.style import BLUE, GREY, RED, labelled_axes


def calibration_plot(
    x: FloatArray,
    apparent: FloatArray,
    corrected: FloatArray,
    limits: tuple[FloatArray, FloatArray],
    predicted: FloatArray,
    *,
    noun: str,
    title: str,
    ax: Axes | None = None,
) -> Axes:
    """Both curves against the ideal line, over a histogram of the predictions."""
    ax = labelled_axes(ax, f"Predicted {noun}", f"Observed {noun}")
    ends = [predicted.min(), predicted.max()]
    ax.plot(ends, ends, "--", color=GREY, label="Ideal")
    ax.plot(x, apparent, ":", color=BLUE, linewidth=1.5, label="Apparent")
    ax.plot(x, corrected, color=RED, linewidth=2, label="Corrected for overfitting")
    ax.fill_between(x, *limits, color=RED, alpha=0.15, linewidth=0, label="Its 95% limits")
    counts, edges = np.histogram(predicted, 100)
    heights, along_bottom = 0.06 * counts / counts.max(), ax.get_xaxis_transform()
    ax.vlines((edges[:-1] + edges[1:]) / 2, 0, heights, color="#666666", transform=along_bottom)
    ax.set_title(title, fontsize="medium")
    ax.legend(frameon=False, fontsize="small", loc="upper left")
    return ax
