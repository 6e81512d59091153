"""The picture of bootstrap replicates."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtri

from rparity.arrays import FloatArray
from rparity.errors import InputTypeError
from rparity.plots.style import BLUE, GREY, RED, dot_style, labelled_axes


def replicates(
    t: FloatArray,
    t0: float,
    label: str,
    intervals: Mapping[str, tuple[float, float]],
    axes: Sequence[Axes] | None,
) -> tuple[Axes, Axes]:
    """A histogram with a bar above it for each interval, and a normal quantile plot."""
    if axes is None:
        from matplotlib import pyplot

        _, axes = pyplot.subplots(1, 2, figsize=(9.6, 4.4), layout="constrained")
    if np.shape(axes) != (2,):  # type: ignore[arg-type]
        raise InputTypeError(f"ax must be two axes, as from pyplot.subplots(1, 2); got {axes!r}.")
    left = labelled_axes(axes[0], label, "Density")
    right = labelled_axes(axes[1], "Quantiles of the standard normal", label)

    bins = int(np.clip(np.sqrt(len(t)), 10, 60))
    # Replicates that are equal but for rounding leave no room for bins of their own.
    span = (
        None if np.ptp(t) > 1e-12 * abs(t[0]) else (t[0] - 0.5 - abs(t[0]), t[0] + 0.5 + abs(t[0]))
    )
    top = np.max(left.hist(t, bins, range=span, density=True, color=GREY)[0])
    ticks = [tick for tick in left.get_yticks() if 0 <= tick <= top]
    left.vlines(t0, 0, 1.04 * top, color="black", linestyle="--", linewidth=1)
    for place, (name, ends) in enumerate(reversed(list(intervals.items())), 1):
        height = top * (1 + 0.13 * place)
        left.plot(ends, [height, height], "|-", color=RED, linewidth=2, markersize=7)
        middle = (sum(ends) / 2, height)
        left.annotate(name, middle, (0, 3), textcoords="offset points", ha="center", size="small")
    left.set(yticks=ticks, ylim=(0, top * (1.13 + 0.13 * len(intervals))))

    scores = ndtri(np.arange(1, len(t) + 1) / (len(t) + 1))
    right.scatter(scores, np.sort(t), color=BLUE, **dot_style(len(t)))
    ends_of_line = scores[[0, -1]]
    right.plot(ends_of_line, t.mean() + t.std() * ends_of_line, "--", color="black", linewidth=1)
    return left, right
