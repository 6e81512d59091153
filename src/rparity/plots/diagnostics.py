"""The panels of R's `plot` for a linear model or a GLM."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from rparity.arrays import FloatArray
from rparity.errors import InputError, warn, whole_number
from rparity.models.glm.results import LMFit
from rparity.models.loess.lowess import lowess
from rparity.plots.style import GREY, RED, dot_style, labelled_axes, plain_text

if TYPE_CHECKING:
    from rparity.models.glm.results import GLMFit

_DOTS = "#555555"
#: The Cook's distances that R draws as contours.
_COOK_LEVELS = (0.5, 1.0)
#: About the width and height of a row's label, as shares of a panel.
_LABEL_SIZE = (0.08, 0.04)


def diagnostic_panels(
    fit: GLMFit, which: int | Sequence[int], id_n: int, ax: Axes | Sequence[Axes] | None
) -> Figure:
    """See `GLMFit.plot`."""
    numbers = [whole_number("which", each, 1) for each in np.array(which, dtype=object).flat]
    if not numbers or max(numbers) > len(_PANELS):
        raise InputError(f"which must be panels from 1 to {len(_PANELS)}; got {which!r}.")
    panels = _Panels(fit, whole_number("id_n", id_n))
    if ax is None:
        from matplotlib import pyplot

        across = min(len(numbers), 2)
        down = -(-len(numbers) // across)
        # The margins are fixed, in inches: a constrained layout would double the time to draw.
        width, height = 4.6 * across, 0.4 + 3.6 * down
        figure = pyplot.figure(figsize=(width, height))
        margins = 0.9 / width, 0.6 / height, 1 - 0.15 / width, 1 - 0.8 / height
        figure.subplots_adjust(*margins, wspace=0.28, hspace=0.36)
        axes = [figure.add_subplot(down, across, k + 1) for k in range(len(numbers))]
        figure.suptitle(plain_text(fit._heading), y=1 - 0.1 / height, fontsize="medium", wrap=True)
    else:
        axes = list(np.ravel(np.array(ax, dtype=object)))
        if len(axes) != len(numbers) or not all(isinstance(each, Axes) for each in axes):
            raise InputError(f"ax must hold a matplotlib Axes for each of {len(numbers)} panels.")
    if max(numbers) > 1 and len(lone := fit.rows[fit._influence.has_full_leverage]):
        listed = ", ".join(map(str, lone[:10])) + (", ..." if len(lone) > 10 else "")
        warn(
            f"plot: rows of leverage 1 have no standardised residual, and are not drawn: {listed}."
        )
    for number, each in zip(numbers, axes, strict=True):
        title, draw = _PANELS[number - 1]
        draw(panels, each)
        each.set_title(title, fontsize="medium")
    drawn = axes[0].figure.figure
    assert isinstance(drawn, Figure)
    return drawn


class _Panels:
    """What the panels show of the rows that have weight."""

    def __init__(self, fit: GLMFit, id_n: int) -> None:
        self.fit, self.id_n, self.is_lm = fit, id_n, isinstance(fit, LMFit)
        self.used = used = fit.prior_weights > 0
        self.rows, self.predictor = fit.rows[used], fit.linear_predictors[used]
        self.standardised = fit._influence.standardised("pearson")[used]
        self.leverage, self.cook = fit.hatvalues[used], fit.cooks_distance[used]
        self.predictor_label = "Fitted values" if self.is_lm else "Linear predictor"
        self.label = "Standardized residuals" if self.is_lm else "Std. Pearson residuals"

    def residuals(self, ax: Axes) -> None:
        residuals = self.fit.residuals("response" if self.is_lm else "pearson")[self.used]
        labelled_axes(ax, self.predictor_label, "Residuals" if self.is_lm else "Pearson residuals")
        ax.axhline(0, color=GREY, linestyle=":")
        self._scatter(ax, self.predictor, residuals, np.abs(residuals))

    def quantiles(self, ax: Axes) -> None:
        """Against the normal; a GLM's absolute deviance residuals against the half-normal."""
        values = self.standardised if self.is_lm else np.abs(self.fit.rstandard[self.used])
        order = values.argsort(kind="stable")[: np.count_nonzero(~np.isnan(values))]
        # R's ppoints, which for few points takes Blom's (1958) offset.
        offset = 3 / 8 if len(order) <= 10 else 1 / 2
        shares = (np.arange(len(order)) + 1 - offset) / (len(order) + 1 - 2 * offset)

        def quantile(p: FloatArray) -> FloatArray:
            return ndtri(p if self.is_lm else (1 + p) / 2)

        expected, quartiles = np.full(len(values), np.nan), np.array([0.25, 0.75])
        expected[order] = quantile(shares)
        label = self.label if self.is_lm else "|Std. deviance residuals|"
        labelled_axes(ax, "Normal quantiles" if self.is_lm else "Half-normal quantiles", label)
        # The residuals of a binomial fit need not be normal, so there is no line to follow.
        if len(order) and self.fit.family.name != "binomial":
            points = zip(quantile(quartiles), np.quantile(values[order], quartiles), strict=True)
            ax.axline(*points, color=GREY, linestyle="--")
        self._scatter(ax, expected, values, np.abs(values), smooth=False)

    def spread(self, ax: Axes) -> None:
        roots = np.sqrt(np.abs(self.standardised))
        labelled_axes(ax, self.predictor_label, f"\N{SQUARE ROOT}|{self.label}|")
        self._scatter(ax, self.predictor, roots, roots)
        ax.set_ylim(bottom=0)

    def distances(self, ax: Axes) -> None:
        labelled_axes(ax, "Row", "Cook's distance")
        ax.vlines(self.rows, 0, self.cook, color=_DOTS, rasterized=len(self.rows) > 2000)
        self._name_rows(ax, self.rows.astype(float), self.cook, self.cook)
        ax.set_ylim(bottom=0)

    def influence(self, ax: Axes) -> None:
        leverage = np.where(np.isnan(self.standardised), np.nan, self.leverage)
        ax.axhline(0, color=GREY, linestyle=":")
        if np.ptp(self.leverage) <= 1e-10 * self.leverage.mean():
            # A balanced design would put every point on one upright line.
            labelled_axes(ax, f"{self.predictor_label} (the leverage is constant)", self.label)
            self._scatter(ax, self.predictor, self.standardised, self.cook)
            return
        labelled_axes(ax, "Leverage", self.label)
        self._scatter(ax, leverage, self.standardised, self.cook)
        (_, right), (low, high) = ax.set_xlim(left=0), ax.set_ylim(ax.get_ylim())
        grid = np.linspace(0, min(right, 1), 201)[1:]
        for level in _COOK_LEVELS:
            contour = np.sqrt(level * self.fit.rank * (1 - grid) / grid)
            for side in (contour, -contour):
                if low < side[-1] < high:
                    ax.plot(grid, side, color="#888888", linestyle="--", linewidth=1)
                    _write(
                        ax,
                        f"Cook's D = {level:g}",
                        grid[-1],
                        side[-1],
                        (0, -9 if side[-1] > 0 else 4),
                        "right",
                    )

    def distance_by_leverage(self, ax: Axes) -> None:
        labelled_axes(ax, "Leverage / (1 - leverage)", "Cook's distance")
        odds = self.leverage / self.fit._influence.slack[self.used]
        self._scatter(ax, odds, self.cook, self.cook)
        (_, right), (_, top) = ax.set_xlim(left=0), ax.set_ylim(bottom=0)
        # Rows with one standardised residual lie on one ray.
        for residual in (1, 2, 3):
            slope = residual**2 / max(self.fit.rank, 1)
            end = min(right, top / slope)
            ax.plot([0, end], [0, end * slope], color=GREY, linestyle="--", linewidth=1)
            _write(ax, f"|r| = {residual}", end, end * slope, (-2, -10), "right")

    def _scatter(
        self, ax: Axes, x: FloatArray, y: FloatArray, extremity: FloatArray, smooth: bool = True
    ) -> None:
        shown = np.isfinite(x) & np.isfinite(y)
        ax.scatter(x[shown], y[shown], color=_DOTS, **dot_style(len(x)))
        if smooth and shown.sum() > 1 and np.ptp(x[shown]) > 0:
            # The residuals of a GLM are skewed, and a robust smoother would take that for outliers.
            curve = lowess(x[shown], y[shown], iter=3 if self.is_lm else 0)
            ax.plot(curve.x, curve.y, color=RED)
        self._name_rows(ax, x, y, extremity)

    def _name_rows(self, ax: Axes, x: FloatArray, y: FloatArray, extremity: FloatArray) -> None:
        ax.margins(y=0.08)
        named = np.argsort(-extremity, kind="stable")[: self.id_n]
        named = named[np.isfinite(extremity[named])]
        (left, right), (low, high) = ax.get_xlim(), ax.get_ylim()
        taken = np.empty((0, 2))
        for i in named:
            # A label goes towards the middle, or else to the first side where no other is.
            point = np.array([(x[i] - left) / (right - left), (y[i] - low) / (high - low)])
            inward = -1 if point[0] > 0.5 else 1
            sides = np.array([(inward, 0), (0, 1), (0, -1), (-inward, 0)])
            places = point / _LABEL_SIZE + sides * (0.6, 1)
            best = (np.abs(places[:, None] - taken) < 1).all(axis=2).sum(axis=1).argmin()
            taken, (across, up) = np.vstack([taken, places[best]]), sides[best].tolist()
            alignment = ("right", "center", "left")[across + 1]
            _write(ax, str(self.rows[i]), x[i], y[i], (4 * across, 8 * up - 3), alignment)


def _write(ax: Axes, text: str, x: float, y: float, shift: tuple[int, int], side: str) -> None:
    ax.annotate(text, (x, y), shift, textcoords="offset points", ha=side, fontsize="x-small")


_PANELS: tuple[tuple[str, Callable[[_Panels, Axes], None]], ...] = (
    ("Residuals vs Fitted", _Panels.residuals),
    ("Q-Q Residuals", _Panels.quantiles),
    ("Scale-Location", _Panels.spread),
    ("Cook's distance", _Panels.distances),
    ("Residuals vs Leverage", _Panels.influence),
    ("Cook's distance vs Leverage", _Panels.distance_by_leverage),
)
