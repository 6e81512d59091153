"""The picture of a tuning grid from caret's `train`."""

from __future__ import annotations

import numbers

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from rparity.arrays import FloatArray
from rparity.display import number
from rparity.plots.style import BLUE, GREEN, RED, labelled_axes, plain_text

_MOST_IN_LEGEND = 12


def tuning_profile(
    settings: pd.DataFrame, scores: FloatArray, best: int, ylabel: str, ax: Axes | None
) -> Axes:
    """Each setting's score along the parameter with the most values, or on a tie the last."""
    texts = settings.map(lambda value: number(value, 4) if isinstance(value, float) else str(value))
    counts = settings.map(str).nunique()
    along = str(counts[::-1].idxmax())
    others = [name for name in settings.columns if name != along and counts[name] > 1]
    ax = labelled_axes(ax, along, ylabel)
    if all(isinstance(v, numbers.Real) and not isinstance(v, bool) for v in settings[along]):
        x = settings[along].to_numpy(dtype=float)
        if x.min() > 0 and x.max() > 20 * x.min() and np.median(x) < x.max() / 3:
            ax.set_xscale("log")
    else:
        codes, names = pd.factorize(texts[along])
        x = codes.astype(float)
        ax.set_xticks(range(len(names)), [plain_text(name) for name in names])
    labels = [", ".join(f"{k} = {row[k]}" for k in others) for row in texts.to_dict("records")]
    line_of, lines = pd.factorize(np.array(labels))
    colours = (
        [RED, BLUE, GREEN]
        if len(lines) <= 3
        else colormaps["viridis"](np.linspace(0, 0.9, len(lines)))
    )
    for j, label in enumerate(lines):
        rows = np.flatnonzero(line_of == j)
        rows = rows[np.argsort(x[rows])]
        name = plain_text(label) if len(lines) <= _MOST_IN_LEGEND else ""
        ax.plot(x[rows], scores[rows], "o-", color=colours[j], markersize=4, label=name)
    chosen = ", ".join(f"{name} = {texts[name][best]}" for name in (*others, along))
    ax.plot(
        x[best],
        scores[best],
        "o",
        color="black",
        markersize=12,
        markeredgewidth=2,
        fillstyle="none",
        label=plain_text(f"Chosen: {chosen}"),
    )
    ax.legend(fontsize="small", edgecolor="none", labelspacing=0.8)
    return ax
