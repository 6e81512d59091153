"""Pictures of a choice of variables: a stepwise path, and the best subsets."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from rparity.arrays import FloatArray
from rparity.plots.style import BLUE, RED, labelled_axes, plain_text

#: More labels than this along an axis run into each other.
_MOST_LABELS = 40


def stepwise_path(moves: Sequence[str], aic: Sequence[float], label: str, ax: Axes | None) -> Axes:
    """The criterion after each move, from the first model at the top to the chosen one."""
    ax, steps = labelled_axes(ax, label, "Step"), np.arange(len(moves))
    ax.plot(aic, steps, color=BLUE, marker="o", markersize=4)
    ax.plot(aic[-1], steps[-1], color=RED, marker="o")
    ax.annotate(
        "chosen", (aic[-1], steps[-1]), (8, 0), textcoords="offset points", va="center", color=RED
    )
    ax.set_yticks(*_thinned(moves))
    ax.set_ylim(len(moves) - 0.5, -0.5)
    ax.ticklabel_format(axis="x", useOffset=False)
    ax.grid(axis="y", alpha=0.3)
    return ax


def subset_grid(which: pd.DataFrame, values: FloatArray, label: str, ax: Axes | None) -> Axes:
    """A row for each subset, from the best down, shaded by its value where it has a column."""
    ax, (rows, columns) = labelled_axes(ax, "", label), which.shape
    shades = np.abs(values - values[0]) if np.isfinite(values).all() else np.arange(rows)
    cells = np.ma.masked_where(~which.to_numpy(), np.repeat(shades[:, None], columns, axis=1))
    ax.pcolormesh(
        np.arange(columns + 1) - 0.5,
        np.arange(rows + 1) - 0.5,
        cells,
        cmap=LinearSegmentedColormap.from_list("best to worst", [BLUE, "#c6e0ef"]),
        edgecolors="white",
        linewidth=0.5 * (max(rows, columns) <= 2 * _MOST_LABELS),
    )
    ax.set_xticks(*_thinned(list(which.columns)), rotation=90)
    ax.set_yticks(*_thinned([f"{value:.4g}" for value in values]))
    ax.set_ylim(rows - 0.5, -0.5)
    ax.tick_params(labelsize="small" if max(rows, columns) <= 25 else "x-small")
    return ax


def _thinned(labels: Sequence[str]) -> tuple[range, list[str]]:
    places = range(0, len(labels), -(-len(labels) // _MOST_LABELS))
    return places, [plain_text(labels[place]) for place in places]
