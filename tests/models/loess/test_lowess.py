"""lowess against R, and against statsmodels where that follows R."""

from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from statsmodels.nonparametric.smoothers_lowess import lowess as statsmodels_lowess
from support import reference

import rparity as rp
from rparity.models.loess import lowess as module
from rparity.testing import assert_matches_r, run_r

STORED = reference("smoothers")["lowess"]
CARS = STORED[0]["arguments"]
CASES = Path(__file__).parents[3] / "reference_outputs" / "_smoother_cases.R"
# Responses are of order 1, and a smooth near 0 has no relative accuracy.
NEAR_ZERO = 1e-9


def check(case):
    curve = rp.lowess(**case["arguments"])
    assert_matches_r({"x": curve.x, "y": curve.y}, case["answer"], atol=NEAR_ZERO)


@pytest.mark.parametrize("k", range(len(STORED)))
def test_against_r(k):
    check(STORED[k])


@pytest.mark.live_r
def test_random_problems_against_live_r():
    code = """source(file); set.seed(2)
        c(replicate(200, lowess_case(c(15, 60, 400)), FALSE), replicate(6, lowess_case(1e4), FALSE))
    """
    for case in run_r(code, file=str(CASES)):
        check(case)


def test_statsmodels_agrees_on_evenly_spread_rows():
    x = np.linspace(0, 10, 200)
    y = np.sin(x) + np.cos(np.arange(200) ** 2)
    assert_matches_r(
        rp.lowess(x, y, 0.3, 0, 0).y, statsmodels_lowess(y, x, 0.3, 0)[:, 1], atol=1e-8
    )


@pytest.mark.parametrize("design", ["even", "skewed", "far out", "tiny spread", "mostly tied"])
@pytest.mark.parametrize(("n", "delta"), [(11_000, None), (4000, 0)])
def test_condensed_rows_give_the_plain_sums(design, n, delta, monkeypatch):
    g = np.random.default_rng(3)
    x = {
        "even": np.arange(n),
        "skewed": g.lognormal(0, 2, n),
        "far out": np.append(g.normal(size=n - 1), -1e9),
        "tiny spread": 1e6 + 1e-4 * g.normal(size=n),
        "mostly tied": g.normal(size=n) * (g.random(n) < 0.3),
    }[design]
    y, condensed, sizes = g.standard_t(2, n), module._condensed, []

    def spied(*arguments):
        points, condense = condensed(*arguments)
        sizes.append(len(points))
        return points, condense

    monkeypatch.setattr(module, "_condensed", spied)
    got = rp.lowess(x, y, 0.6, delta=delta).y
    monkeypatch.setattr(module, "_condensed", lambda x, *_: (x, np.atleast_2d))
    assert_matches_r(got, rp.lowess(x, y, 0.6, delta=delta).y, atol=NEAR_ZERO)
    assert min(sizes) < n / 2


def test_a_smooth_through_every_row_stays_there():
    x, y = np.array([0.1, 0.35, 0.4, 0.8, 0.95]), np.array([0.3, -1.1, 0.7, 2.9, 0.1])
    assert_matches_r(rp.lowess(x, y).y, y)
    assert rp.lowess([1], [2]).y.tolist() == [2]
    assert_matches_r(rp.lowess([1, 1, 1], [1, 2, 6], iter=0).y, [3.0, 3.0, 3.0])


def test_a_formula_its_printout_and_its_plot():
    curve = rp.lowess("y ~ x", CARS)
    assert str(curve).startswith("lowess: y ~ x, f 0.6666667, 50 rows\n")
    assert_matches_r(curve.plot(Figure().subplots()).lines[0].get_ydata(), STORED[0]["answer"]["y"])


@pytest.mark.parametrize(
    ("options", "message"),
    [({"f": 0}, "f must be positive"), ({"iter": 10**9}, "1,000"), ({"delta": -1}, "0 or more")],
)
def test_refusals(options, message):
    with pytest.raises(rp.InputError, match=message):
        rp.lowess(**CARS, **options)
