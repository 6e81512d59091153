"""LoessFit.plot."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.dates import date2num
from matplotlib.figure import Figure
from scipy import stats
from support import reference

import rparity as rp
from rparity.testing import assert_matches_r

R = reference("loess")


@pytest.fixture
def ax():
    return Figure().subplots()


def test_points_curve_and_band(ax):
    assert rp.loess("dist ~ speed", R["cars"]).plot(ax, level=0.9) is ax
    points, band = ax.collections
    assert (points.get_offsets() == R["cars"].to_numpy()).all()
    want = R["fits"]["cars"]["prediction"]
    at_four, half = want["fit"][1], want["se.fit"][1] * stats.t.ppf(0.95, want["df"])
    assert_matches_r(ax.lines[0].get_xydata()[0], [4, at_four])
    outline = band.get_paths()[0].vertices
    assert_matches_r(np.unique(outline[outline[:, 0] == 4, 1]), [at_four - half, at_four + half])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("speed", "dist")
    assert band.get_label() == "90% pointwise confidence band"


def test_no_band_without_statistics(ax):
    rp.loess("dist ~ speed", R["cars"], statistics="none").plot(ax)
    assert (len(ax.collections), len(ax.lines)) == (1, 1)


def test_contours_follow_the_surface(ax):
    fit = rp.loess("mpg ~ wt + hp", R["mtcars"])
    contours = fit.plot(ax).collections[1]
    path, level = contours.get_paths()[4], contours.levels[4]
    # Contours are straight between the points of a grid.
    assert np.nanmedian(fit.predict(path.vertices)) == pytest.approx(level, rel=1e-3)
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("wt", "hp")


def test_refusals(ax):
    with pytest.raises(rp.InputError, match="one or two predictors, and this fit has 3"):
        rp.loess("mpg ~ wt + hp + qsec", R["mtcars"]).plot(ax)
    with pytest.raises(rp.InputError, match="level must lie between 0 and 1"):
        rp.loess("mpg ~ wt", R["mtcars"]).plot(ax, level=95)


@pytest.mark.filterwarnings("error")
def test_contours_of_a_computed_predictor_give_no_warning(ax):
    rp.loess("mpg ~ log(wt) + hp", R["mtcars"]).plot(ax)
    assert ax.get_xlabel() == "log(wt)"


@pytest.mark.parametrize("formula", ["y ~ a", "y ~ a + b"])
@pytest.mark.parametrize("wrong", ["red", Figure()])
def test_only_axes_are_drawn_on(formula, wrong):
    data = R["mtcars"].rename(columns={"mpg": "y", "wt": "a", "hp": "b"})
    with pytest.raises(rp.InputTypeError, match="ax must be"):
        rp.loess(formula, data).plot(wrong)


@pytest.mark.parametrize("formula", ["y ~ `the day`", "y ~ `the day` + z"])
@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_dates_are_shown_as_dates(ax, formula, zone):
    days = pd.date_range("1973-05-01", periods=153, tz=zone)
    data = {"the day": days, "z": np.cos(np.arange(153)), "y": R["dates"]["temp"]}
    rp.loess(formula, data).plot(ax).figure.draw_without_rendering()
    assert (ax.collections[0].get_offsets()[:, 0] == date2num(days)).all()
    assert "Jul" in [label.get_text() for label in ax.get_xticklabels()]
    assert ax.get_xlabel().endswith("(UTC)") == bool(zone)
