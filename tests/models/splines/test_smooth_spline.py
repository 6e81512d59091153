"""smooth_spline against R's stored values, and against independent routes."""

import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from support import reference

import rparity as rp
from rparity.models.splines import banded
from rparity.models.splines.pooling import default_knot_count
from rparity.testing import assert_matches_r, run_r

R = reference("smoothers")
CARS, CYCLE = (pd.DataFrame(R["splines"][k]["arguments"])[["x", "y"]] for k in ("gcv", "all_knots"))
CASES = Path(__file__).parents[3] / "reference_outputs" / "_smoother_cases.R"
ties_are_expected = pytest.mark.filterwarnings("ignore:.*x has ties")


def ours(name):
    return "lambda_" if name == "lambda" else name.replace(".", "_")


def fit_case(case):
    return rp.smooth_spline(**{ours(name): value for name, value in case["arguments"].items()})


def check_case(case, rtol=1e-7):
    fit, want = fit_case(case), dict(case["answer"])
    got = {f"derivative {k}": fit.predict(case["at"], k) for k in range(4)}
    want |= dict(zip(got, want.pop("predictions"), strict=True))
    for name, value in want.items():
        if name == "iterations" and rtol > 1e-7:
            continue  # Where rounding moves R's answer, it can also add a step.
        # A curve that crosses 0 has no relative accuracy there, so it is held to its own size.
        size = np.abs(value).max() if np.ndim(value) else float(name == "spar")
        found = got[name] if name in got else getattr(fit, ours(name))
        assert_matches_r({name: found}, {name: value}, rtol=rtol, atol=rtol * size)


@ties_are_expected
@pytest.mark.parametrize("name", R["splines"])
def test_against_r(name):
    check_case(R["splines"][name])


@pytest.mark.live_r
@ties_are_expected
@pytest.mark.filterwarnings("ignore:.*out of reach")
@pytest.mark.parametrize("seed", [1, 2])
def test_random_problems_against_live_r(seed):
    code = "source(file); set.seed(seed); replicate(100, spline_case(sizes), simplify = FALSE)"
    cases = run_r(code, file=str(CASES), seed=seed, sizes=[20, 60, 150, 400, 1000])
    # Where the criterion is flat, R's own rounding steers its search. It is then held to that.
    for case in cases:
        if case["noise"] < 1e-4:
            check_case(case, max(1e-7, 30 * case["noise"]))
    assert sum(30 * case["noise"] <= 1e-7 for case in cases) >= 70


def test_the_number_of_knots():
    assert [default_knot_count(n) for n in range(1, 4301)] == R["knot_counts"].tolist()


def test_values_by_row_follow_the_rows():
    order = np.random.default_rng(1).permutation(50)
    fit, want = rp.smooth_spline(CARS.x[order], CARS.y[order], df=5), R["by_row"]
    for name in "fitted", "residuals", "hatvalues":
        assert_matches_r(getattr(fit, name), want[name][order])
    assert_matches_r(fit.response_residuals, want["residuals"][order])
    assert_matches_r([fit.coefficients, fit.predict()], [want["coefficients"], want["predict"]])


@pytest.mark.parametrize(
    "given",
    [
        (CARS,),
        (CARS.to_numpy(),),
        (CARS.to_numpy().tolist(),),
        ({"y": CARS.y, "x": CARS.x},),
        (pl.from_pandas(CARS),),
        (list(CARS.x), pl.Series(CARS.y)),
        ("y ~ x", CARS),
        ("y ~ .", pd.concat([CARS, pd.DataFrame({"x": [np.nan], "y": [1.0]})])),
    ],
)
def test_forms_of_the_data(given):
    assert_matches_r(rp.smooth_spline(*given).y, R["splines"]["gcv"]["answer"]["y"])


def test_a_response_alone_is_set_against_its_index():
    assert_matches_r(rp.smooth_spline(R["splines"]["loo"]["arguments"]["y"]).df, R["index"])


def test_a_formula_computes_its_predictor_weights_and_subset():
    fit = rp.smooth_spline("y ~ log(x)", data=CARS, w="sqrt(x)", subset="x > 4", df=4)
    kept = CARS[CARS.x > 4]
    want = rp.smooth_spline(np.log(kept.x), kept.y, w=np.sqrt(kept.x), df=4)
    assert_matches_r(fit.predict({"x": [10, 30]}), want.predict(np.log([10, 30])))
    assert (fit.rows == kept.index).all()


def test_update():
    want = R["splines"]["df"]["answer"]["y"]
    assert_matches_r(rp.smooth_spline(CARS.x, CARS.y).update(df=10).y, want)
    fit = pickle.loads(pickle.dumps(rp.smooth_spline("y ~ log(x)", CARS, df=10)))
    assert_matches_r(fit.update(". ~ x").y, want)


def test_leave_one_out_is_that_of_refits():
    # A weight of 0 keeps the knots and the scale of x; lambda follows the weights' scaling.
    g = np.random.default_rng(2)
    x, y = g.random(30), g.normal(size=30)
    fits = (rp.smooth_spline(x, y, w=1 - row, lambda_=1e-3) for row in np.eye(30))
    errors = [fit.residuals[k] for k, fit in enumerate(fits)]
    want = np.mean(np.square(errors))
    assert rp.smooth_spline(x, y, lambda_=1e-3, cv=True).cv_crit == pytest.approx(want, rel=1e-8)


@pytest.mark.parametrize("smooth", [{"spar": 3}, {"spar": 1e9}, {"lambda_": 1e12}])
def test_a_huge_penalty_gives_the_least_squares_line(smooth):
    fit = rp.smooth_spline(CYCLE, **smooth)
    assert_matches_r(fit.fitted, rp.lm("y ~ x", CYCLE).fitted, atol=1e-7)
    assert fit.df == pytest.approx(2, rel=1e-9)


def test_a_penalty_that_swamps_the_data_is_refused():
    x = np.append(np.linspace(0, 1, 30), 0.5 + 1e-6 * np.arange(6))
    with pytest.raises(rp.FitError, match="lambda_=1 the spline's equations are singular"):
        rp.smooth_spline(x, np.sin(9 * x), lambda_=1)


@pytest.mark.parametrize("spar", [0.3, 0.9])
def test_solving_the_line_apart_changes_nothing(spar, monkeypatch):
    want = rp.smooth_spline(CYCLE, spar=spar)
    monkeypatch.setattr(banded, "_MOST_STIFFNESS", 0.0)
    fit = rp.smooth_spline(CYCLE, spar=spar)
    assert_matches_r([fit.y, fit.lev], [want.y, want.lev])
    assert (fit.y != want.y).any()


@pytest.mark.parametrize("knots", [1, 2, 7])
def test_the_inverse_is_the_same_in_parts(knots, monkeypatch):
    x, y = np.random.default_rng(4).uniform(size=(2, 40))
    whole = rp.smooth_spline(x, y, spar=0.5, cv=True)
    monkeypatch.setattr(banded, "_CACHED_KNOTS", knots)
    parts = rp.smooth_spline(x, y, spar=0.5, cv=True)
    assert_matches_r([parts.df, parts.cv_crit], [whole.df, whole.cv_crit], rtol=1e-12)


def test_a_large_mean_costs_no_digits():
    want = R["splines"]["all_knots"]["answer"]
    fit = rp.smooth_spline(CYCLE.x, CYCLE.y + 1e7, all_knots=True)
    assert_matches_r([fit.df, fit.cv_crit], [want["df"], want["cv.crit"]], rtol=1e-6)  # y's own ulp


def test_mostly_tied_and_nearly_tied_x():
    x = np.array([0.0] * 40 + [1, 2, 3, 3 + 1e-9, 4])
    fit = rp.smooth_spline(x, np.cos(np.arange(45)), df=3)
    assert fit.x.tolist() == [0, 1, 2, 3, 4]
    assert fit.fitted[-3] == fit.fitted[-2] == fit.y[3]


@pytest.mark.parametrize("deriv", range(5))
def test_a_missing_point_predicts_nan(deriv):
    values = rp.smooth_spline(CARS).predict([np.nan, 10], deriv)
    assert np.isnan(values).tolist() == [True, False]


def test_the_search_is_repeated_in_each_training_set():
    result = rp.assess(rp.smooth_spline(CYCLE), np.arange(133) % 5)
    assert_matches_r(result.predictions.ravel(), R["held_out"], atol=1e-6)  # 1e-8 of y's range


@pytest.mark.filterwarnings("ignore:Learned from each training set")
def test_terms_and_weights_are_learned_on_each_training_set():
    formula, options = "y ~ I(abs(x - mean(x)))", {"df": 5, "w": "1 + abs(y - median(y))"}
    folds, want = np.arange(133) % 3, np.empty(133)
    for fold in range(3):
        fit = rp.smooth_spline(formula, CYCLE[folds != fold], **options)
        want[folds == fold] = fit.predict(CYCLE[folds == fold])
    result = rp.assess(rp.smooth_spline(formula, CYCLE, **options), folds)
    assert_matches_r(result.predictions.ravel(), want)


def test_tune_criteria_and_optimism():
    tuned = rp.tune(lambda df: rp.smooth_spline(CYCLE, df=df), [3, 12, 40], rp.kfold(5), seed=1)
    assert tuned.best == 12
    fit = rp.smooth_spline(CYCLE, spar=0.6)
    criteria = rp.criteria(fit)
    assert_matches_r([criteria.d, criteria.gcv], [fit.df, fit.cv_crit])
    simulated = rp.covariance_optimism(fit, draws=150, seed=1).optimism
    assert simulated == pytest.approx(criteria.optimism, rel=0.15)  # Four standard errors.


def test_an_error_names_the_split():
    with pytest.raises(rp.FitError, match=r"at least 4 distinct values of x; got 3.*fold"):
        rp.assess(rp.smooth_spline([1, 2, 3, 4], [1, 3, 2, 5], spar=0.5), rp.loo())


def test_printout():
    assert str(rp.smooth_spline(CARS.x.rename("speed"), CARS.y.rename("dist"))) == (
        "smooth_spline: dist ~ speed, 50 rows\n"
        "Smoothing parameter: spar 0.7801305, lambda 0.1112206 (11 iterations)\n"
        "Equivalent degrees of freedom: 2.635278\n"
        "Penalised criterion (RSS): 4187.776\n"
        "GCV: 244.1044"
    )
    assert str(rp.smooth_spline(CARS, w=CARS.x, lambda_=1, cv=None)).count("weighted RSS") == 1


def test_plot():
    ax = rp.smooth_spline("y ~ x", CARS).plot(Figure().subplots())
    assert (ax.collections[0].get_offsets() == CARS.to_numpy()).all()
    assert_matches_r(ax.lines[0].get_ydata()[[0, -1]], R["splines"]["gcv"]["answer"]["y"][[0, -1]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": True}, "leaving out all the rows of one x"),
        ({"df": 1.5}, "df=1.5 is out of reach"),
        ({"df": 3, "spar": 0.5}, "df is not used"),
        ({"all_knots": True, "nknots": 5}, "nknots is not used"),
    ],
)
def test_warnings(options, message):
    with pytest.warns(rp.RparityWarning, match=message):
        rp.smooth_spline(CARS, **options)


def test_a_search_without_tolerance_ends():
    control = {"maxit": 1000, "tol": 0, "eps": 1e-300}
    assert rp.smooth_spline(CARS, control_spar=control).spar == pytest.approx(0.7801, abs=1e-3)


@pytest.mark.parametrize(
    ("given", "options", "message"),
    [
        ((CARS,), {"df": 20}, "at most 19, the number of distinct values"),
        ((CARS,), {"spar": 1, "lambda_": 1}, "not both"),
        ((CARS,), {"spar": -9}, "singular to rounding"),
        ((CARS,), {"lambda_": 0}, "lambda_ must be positive"),
        ((CARS,), {"cv": 10}, "For folds, use assess"),
        ((CARS,), {"cv": None}, "None with spar or lambda_"),
        ((CARS,), {"nknots": 20}, "only 19 distinct values"),
        ((CARS,), {"nknots": 3}, "at least 4 knots"),
        ((CARS,), {"nknots": lambda n: n / 2}, "What nknots returns must be a whole number"),
        ((CARS,), {"all_knots": [4, 10, 25]}, "cover 0 to 1"),
        ((CARS,), {"df_offset": -1}, "0 or more"),
        ((CARS,), {"control_spar": "list(lo = 0)"}, "Did you mean 'low'"),
        ((CARS,), {"control_spar": {"low": 2}}, "low < high"),
        ((CARS,), {"control_spar": {"maxit": 10**12}}, "past the limit of 10,000"),
        ((CARS,), {"lambda": 1}, "Write lambda_="),
        ((CARS,), {"all.knots": True}, "Write all_knots="),
        ((CARS,), {"control_spar": [0, 1]}, "must name its values"),
        ((CARS,), {"control_spar": {"trace": True}}, "prints no trace"),
        ((CARS,), {"w": CARS.x == 4}, "positive at 1 value of x"),
        ((CARS,), {"subset": "x > 4"}, "go with a formula"),
        ((CARS.assign(z=1),), {}, "one or two columns; it has 3"),
        ((CARS.x, CARS.y[1:]), {}, "x has 50 values, but y has 49"),
        ((CARS.x.shift(), CARS.y), {}, "missing in 1 row"),
        ((CARS.x, CARS.y.astype(str)), {}, "smooth_spline needs one numeric response"),
        (([1, 1, 1, 1], [1, 2, 3, 4]), {}, "4 distinct values of x; got 1"),
        ((1, 2), {}, "must be vectors"),
        (("y ~ x",), {}, "needs one frame"),
        (("y ~ x + log(x)", CARS), {}, "one predictor"),
    ],
)
def test_refusals(given, options, message):
    with pytest.raises(rp.RparityError, match=re.escape(message)):
        rp.smooth_spline(*given, **options)
