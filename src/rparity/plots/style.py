"""The colours, axes and labels that all the pictures share."""

from __future__ import annotations

from typing import Any

from matplotlib.axes import Axes

from rparity.errors import InputTypeError

# From the Okabe-Ito palette, which readers with colour blindness can tell apart.
RED, BLUE, GREEN, GREY = "#d55e00", "#0072b2", "#009e73", "#b5b5b5"


def labelled_axes(ax: Axes | None, xlabel: str, ylabel: str) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(layout="constrained")
    elif not isinstance(ax, Axes):
        raise InputTypeError(
            f"ax must be matplotlib axes, such as figure.gca(), or None; got {ax!r}. To change "
            "colours or labels, edit the axes that plot returns."
        )
    ax.set(xlabel=plain_text(xlabel), ylabel=plain_text(ylabel))
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def dot_style(count: int) -> dict[str, Any]:
    crowded = count > 2000
    return {
        "s": 3 if crowded else 14,
        "alpha": 0.25 if crowded else 0.6,
        "linewidths": 0,
        "rasterized": crowded,
    }


def plain_text(text: str) -> str:
    """Keep matplotlib from reading a name as mathematics."""
    return text.replace("$", r"\$")
