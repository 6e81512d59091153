"""Pictures of held-out errors and predictions."""

from __future__ import annotations

import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator

from rparity.arrays import FloatArray
from rparity.plots.style import BLUE, GREEN, GREY, RED, dot_style, labelled_axes, plain_text

_MOST_TICKS = 12


def error_curve(
    values: Sequence[Any],
    errors: FloatArray,
    *,
    repeats: FloatArray | None = None,
    training: FloatArray | None = None,
    loo: FloatArray | None = None,
    best: int,
    one_se: int | None = None,
    band: tuple[float, float] | None = None,
    score: str = "error",
    label: str,
    xlabel: str,
    ylabel: str,
    ax: Axes | None = None,
) -> Axes:
    """Error against a setting. `repeats` is repeats x values; `best` and `one_se` are positions."""
    ax = labelled_axes(ax, xlabel, ylabel)
    x, names = _positions(values, ax)
    order = np.argsort(x)
    if repeats is not None:
        lines = ax.plot(x[order], repeats.T[order], color=GREY, linewidth=0.7)
        lines[0].set_label("Each repeat")
    ax.plot(
        x[order], errors[order], "o-", color=RED, linewidth=2, markersize=4, label=plain_text(label)
    )
    if loo is not None:
        ax.plot(x[order], loo[order], color=BLUE, linewidth=1.5, label="Leave-one-out")
    if training is not None:
        ax.plot(
            x[order],
            training[order],
            "--",
            color="black",
            linewidth=1,
            label=plain_text(f"Training {score}"),
        )
    choices = [(best, "o", "black", "Lowest error" if score == "error" else "Best")]
    if band is not None:
        ax.axhspan(
            *band, color=GREEN, alpha=0.15, linewidth=0, label="Band of the one-standard-error rule"
        )
    if one_se is not None and one_se != best:
        choices.append((one_se, "s", GREEN, "One-standard-error rule"))
    for at, marker, colour, rule in choices:
        ring: dict[str, Any] = {"markersize": 12, "markeredgewidth": 2, "fillstyle": "none"}
        ax.plot(x[at], errors[at], marker, color=colour, label=f"{rule}: {names[at]}", **ring)
    # One wild candidate would flatten the rest of the curve.
    shown = np.concatenate([curve.ravel() for curve in (errors, training) if curve is not None])
    if shown.min() > 0 and errors.max() > 20 * errors.min():
        ax.set_yscale("log")
    ax.legend(fontsize="small", edgecolor="none", labelspacing=0.8)
    return ax


def split_plot(
    values: FloatArray,
    overall: float,
    training: float,
    noun: str,
    ylabel: str,
    *,
    title: str,
    ax: Axes | None = None,
) -> Axes:
    """Each split's score, with lines at the overall and the training value."""
    ax = labelled_axes(ax, noun.capitalize(), ylabel)
    dots = dot_style(len(values))
    dots |= {"s": 30, "alpha": 1} if len(values) <= 50 else {}
    ax.scatter(np.arange(len(values)), values, color="#666666", label=f"Each {noun}", **dots)
    ax.axhline(overall, color=RED, linewidth=2, label=f"Held out: {overall:.4g}")
    ax.axhline(training, ls="--", color="black", linewidth=1, label=f"Training: {training:.4g}")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_title(plain_text(title), fontsize="medium", pad=24)
    ax.legend(frameon=False, fontsize="small", ncols=3, loc="lower center", bbox_to_anchor=(0.5, 1))
    return ax


def difference_plot(
    names: Sequence[str],
    scores: FloatArray,
    *differences: FloatArray,
    score: str,
    level: float,
    title: str,
    ax: Axes | None = None,
) -> Axes:
    """A row for each model. `differences` are those from the best, then their lows and highs."""
    (centre, low, high), rows = differences, np.arange(len(names))
    interval = "" if np.isnan(low).all() else f", with its {100 * level:.4g}% interval"
    ax = labelled_axes(ax, f"{score}: difference from the best{interval}", "")
    ax.axvline(0, ls="--", color=GREY)
    ax.hlines(rows, low, high, color=RED, linewidth=2)
    ax.plot(centre, rows, "o", color=RED)
    labels = [plain_text(f"{n} ({value:.4g})") for n, value in zip(names, scores, strict=True)]
    ax.set_yticks(rows, labels)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.set_title(plain_text(title), fontsize="medium")
    return ax


def threshold_plot(
    thresholds: FloatArray,
    curves: Mapping[str, FloatArray],
    best: tuple[float, float],
    limits: tuple[float, float],
    *,
    steps: bool,
    ax: Axes | None = None,
) -> Axes:
    """The error, omission and commission against the threshold."""
    ax = labelled_axes(ax, "Threshold", "Loss per row")
    x = np.nan_to_num(thresholds, neginf=limits[0], posinf=limits[1])
    styles = {
        "error": ("Error", RED, "-", 2.0),
        "omission": ("Omission (missed 1s)", BLUE, "--", 1.2),
        "commission": ("Commission (false 1s)", GREEN, "-.", 1.2),
    }
    for name, values in curves.items():
        label, colour, dashes, width = styles[name]
        drawstyle = "steps-mid" if steps else "default"
        ax.plot(x, values, dashes, color=colour, linewidth=width, label=label, drawstyle=drawstyle)
    at = np.clip(best[0], x.min(), x.max())
    ax.plot(at, best[1], "o", color="black", label=f"Best threshold: {best[0]:.3g}")
    ax.set_ylim(bottom=0)
    ax.legend(frameon=False, fontsize="small")
    return ax


def roc_plot(
    false_rate: FloatArray,
    true_rate: FloatArray,
    auc: float,
    best: tuple[float, float],
    threshold: float,
    *,
    ax: Axes | None = None,
) -> Axes:
    """The ROC curve."""
    ax = labelled_axes(ax, "1 - specificity", "Sensitivity")
    ax.plot(false_rate, true_rate, color=RED, linewidth=2, label=f"ROC curve, AUC {auc:.3f}")
    ax.plot([0, 1], [0, 1], "--", color=GREY, label="Chance")
    ax.plot(*best, "o", color="black", label=f"Best threshold: {threshold:.3g}")
    ax.set_aspect("equal")
    ax.legend(frameon=False, fontsize="small", loc="lower right")
    return ax


def held_out_plot(
    y: FloatArray, predictions: FloatArray, *, binary: bool, title: str, ax: Axes | None = None
) -> Axes:
    """The response against its held-out prediction; for two classes, also their share by bin."""
    ax = labelled_axes(ax, "Held-out prediction", "Observed")
    ax.scatter(predictions, y, color="#666666", **dot_style(len(y)))
    ends = [predictions.min(), predictions.max()]
    ax.plot(ends, ends, "--", color=BLUE, label="Observed = predicted")
    if binary:
        bins = np.array_split(np.argsort(predictions), min(10, len(y) // 10 + 1))
        centres, shares = ([values[rows].mean() for rows in bins] for values in (predictions, y))
        ax.plot(centres, shares, "o-", color=RED, label="Share of class 1, in equal bins")
    ax.set_title(plain_text(title), fontsize="medium")
    # The corner under the diagonal is free, above the row of 0s.
    ax.legend(frameon=False, fontsize="small", loc="lower right", bbox_to_anchor=(1, 0.06))
    return ax


def _positions(values: Sequence[Any], ax: Axes) -> tuple[FloatArray, list[str]]:
    """Where each value goes on the x axis, and its label."""
    numeric = all(isinstance(v, numbers.Real) and np.isfinite(float(v)) for v in values)
    x = np.array(values, dtype=float) if numeric else np.arange(len(values), dtype=float)
    names = [f"{value:.4g}" if numeric else plain_text(str(value)) for value in values]
    bunched = len(x) > 2 and np.median(x) - x.min() < 0.2 * np.ptp(x)
    if bunched and x.min() <= 0:
        x, numeric = x.argsort().argsort().astype(float), False
    elif bunched:
        ax.set_xscale("log")
        if len(x) <= _MOST_TICKS:
            ax.xaxis.set_minor_locator(NullLocator())
    if len(x) <= _MOST_TICKS or not numeric:
        ax.set_xticks(x, names)
    return x, names
