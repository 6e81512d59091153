"""glmnet's two pictures: the coefficients along a path, and the cross-validated curve."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from rparity.arrays import FloatArray
from rparity.errors import InputError, one_of
from rparity.plots.style import GREY, RED, labelled_axes, plain_text

if TYPE_CHECKING:
    from rparity.models.glmnet.path import Path

_TOP_LABELS = 12
# A curve's name takes about this share of the picture's height.
_NAME_HEIGHT = 0.035


def coefficient_paths(
    path: Path, xvar: str, names: Sequence[str] | None, sign_lambda: int, ax: Axes | None
) -> Axes:
    """A curve for each column that was ever non-zero, with its name if `names` are given."""
    if one_of("xvar", xvar, ("lambda", "norm", "dev")) == "lambda":
        x, xlabel = _log_lambda(path, sign_lambda)
    elif xvar == "norm":
        x, xlabel = np.abs(path.slopes).sum(axis=1), "L1 Norm"
    else:
        x, xlabel = path.dev_ratio, "Fraction Deviance Explained"
    ax = labelled_axes(ax, xlabel, "Coefficients")
    lines = ax.plot(x, path.slopes, linewidth=1.2, marker="o" if len(x) == 1 else "")
    _count_on_top(ax, x, path)
    if names is None or not lines:
        return ax
    ends, (low, high) = path.slopes[-1], ax.get_ylim()
    side = -1 if xvar == "lambda" and sign_lambda == 1 else 1
    written: list[float] = []
    # The largest coefficients are named first, and a name that would cover another is left out.
    for j in np.argsort(-np.abs(ends)):
        if all(abs(ends[j] - other) > _NAME_HEIGHT * (high - low) for other in written):
            written.append(ends[j])
            ax.annotate(
                plain_text(names[j]),
                (x[np.isfinite(x)][-1], ends[j]),
                xytext=(3 * side, 0),
                textcoords="offset points",
                ha="left" if side > 0 else "right",
                va="center",
                color=lines[j].get_color(),
                fontsize="small",
            )
    left, right = ax.get_xlim()
    room = 0.18 * (right - left)
    ax.set_xlim(left - room * (side < 0), right + room * (side > 0))
    return ax


def cv_curve(
    path: Path,
    cvm: FloatArray,
    cvsd: FloatArray,
    picks: tuple[int, int],
    measure: str,
    sign_lambda: int,
    ax: Axes | None,
) -> Axes:
    """The measure with a standard error either side, and a line at each of the two picks."""
    x, xlabel = _log_lambda(path, sign_lambda)
    ax = labelled_axes(ax, xlabel, measure)
    ax.errorbar(x, cvm, cvsd, fmt="o", markersize=3, color=RED, ecolor=GREY, capsize=2, lw=0.8)
    same = picks[0] == picks[1]
    for at, name in zip(picks, ("lambda.min", "lambda.1se"), strict=True):
        if np.isfinite(x[at]):
            ax.axvline(x[at], color="black", linestyle=":", linewidth=1)
            side = "left" if same and name == "lambda.1se" else "right"
            transform = ax.get_xaxis_transform()
            ax.text(x[at], 0.98, name, transform=transform, rotation=90, ha=side, va="top", size=8)
    _count_on_top(ax, x, path)
    return ax


def _log_lambda(path: Path, sign: int) -> tuple[FloatArray, str]:
    if sign not in (-1, 1):
        raise InputError(f"sign_lambda must be -1 or 1; got {sign!r}.")
    x = sign * np.log(np.where(path.lambdas > 0, path.lambdas, np.nan))
    if np.isnan(x).all():
        raise InputError('Every lambda is 0, which has no logarithm. Use xvar="norm".')
    return x, "Log(λ)" if sign == 1 else "\N{MINUS SIGN}Log(λ)"


def _count_on_top(ax: Axes, x: FloatArray, path: Path) -> None:
    """Write the number of non-zero coefficients above evenly spread points of the path."""
    targets = np.linspace(np.nanmin(x), np.nanmax(x), _TOP_LABELS)
    nearest = np.unique(np.nanargmin(np.abs(x - targets[:, None]), axis=1))
    top = ax.secondary_xaxis("top")
    top.set_xticks(x[nearest], map(str, np.count_nonzero(path.slopes[nearest], axis=1)))
    top.set_xlabel("Non-zero coefficients")
