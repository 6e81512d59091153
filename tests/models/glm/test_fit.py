"""glm, lm and lsfit against whole fits from R."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from support import reference

import rparity as rp
from rparity.testing import assert_matches_printed, assert_matches_r

R = reference("glm_fits")
SETS = reference("datasets") | R["sets"]


def fit_case(function, case):
    arguments = dict(case["arguments"] or {})
    if function is rp.glm:
        arguments["family"] = case["family"]
    with warnings.catch_warnings(record=True, action="always") as caught:
        fit = function(case["formula"], SETS[case["data"]], **arguments)
    return fit, [str(each.message) for each in caught]


def check_warnings(messages, from_r):
    first_sentences = [text.partition(". ")[0] for text in messages]
    assert first_sentences == [text.replace("glm.fit:", "glm:") for text in from_r]


def check_shared_fields(fit, case):
    # Each atol is for values that are 0 in exact arithmetic, and rounding noise on both sides.
    assert_matches_r(fit.coefficients, case["coefficients"], atol=1e-13)
    assert_matches_r(fit, case["numbers"])
    assert_matches_r(fit.vcov, case["vcov"], atol=1e-15)
    table = fit.summary().coefficients
    assert_matches_r(table.iloc[:, :3], case["table"].iloc[:, :3], atol=1e-13)
    # A tail probability magnifies its statistic's rounding by about the statistic squared.
    assert_matches_r(table.iloc[:, 3], case["table"].iloc[:, 3], rtol=1e-6)
    for kind, want in case["residuals"].items():
        assert_matches_r(fit.residuals(kind), want, atol=1e-12)
    assert_matches_r(fit.hatvalues[fit.prior_weights > 0], case["hatvalues"])
    for kind in {"link", "response"} & set(case):
        predicted = fit.predict(SETS[case["data"]].head(6), type=kind, se=True)
        assert_matches_r(predicted, case[kind])


@pytest.mark.parametrize("name", R["glm"])
def test_glm(name):
    case = R["glm"][name]
    fit, messages = fit_case(rp.glm, case)
    check_shared_fields(fit, case)
    assert_matches_r(fit.summary(), case["summary"])
    check_warnings(messages, case["warnings"])
    assert pickle.loads(pickle.dumps(fit)).coefficients.equals(fit.coefficients)


@pytest.mark.parametrize("name", R["lm"])
def test_lm(name):
    fit, messages = fit_case(rp.lm, R["lm"][name])
    check_shared_fields(fit, R["lm"][name])
    assert_matches_r(fit.summary(), R["lm"][name]["summary"])
    assert not messages


def test_cases_from_public_reports():
    cars = SETS["mtcars"].astype({"hp": int})
    squared = rp.glm("mpg ~ hp + I(hp^2)", cars).model_matrix["I(hp^2)"]
    assert squared.tolist() == (cars["hp"] ** 2).tolist()
    logical = rp.glm("I(am == 1) ~ wt", cars, family="binomial")
    assert_matches_printed(logical.coefficients.to_numpy(), "[1] 12.04 -4.02")
    aliased = rp.glm("am ~ wt + wt2", cars, family="binomial")
    assert_matches_printed(aliased.coefficients.to_numpy()[1:], "[1] -4.02 NA")
    insurance = SETS["Insurance"]
    claims = rp.glm("Claims ~ factor(District) + offset(log(Holders))", insurance, family="poisson")
    assert_matches_printed(claims.predict(insurance.head(1), type="response"), "[1] 25.80")


def test_separation_ends_where_r_ends():
    case = {"formula": "y ~ x", "data": "separated", "family": "binomial", "arguments": None}
    fit, messages = fit_case(rp.glm, case)
    want = R["separated"]
    assert (fit.iterations, fit.converged) == (want["iterations"], want["converged"])
    assert_matches_r(fit.coefficients, want["coefficients"])
    check_warnings(messages, want["warnings"])
    assert "rounding noise" in messages[-1]


@pytest.mark.filterwarnings("ignore::rparity.errors.RparityWarning")
def test_start(mtcars):
    with pytest.raises(rp.FitError, match="start="):
        rp.glm("am ~ wt", mtcars, family='binomial("log")')
    fit = rp.glm(
        "am ~ wt", mtcars, family='binomial("log")', start=[-0.5, -0.2], control={"maxit": 8}
    )
    assert_matches_r(fit, R["started"])


def test_contrasts_on_request():
    contrasts = {"wool": "contr.sum", "tension": "contr.helmert"}
    fit = rp.lm("log(breaks) ~ wool * tension", SETS["warpbreaks"], contrasts=contrasts)
    assert_matches_r(fit.coefficients, R["sum_contrasts"])


def test_gaussian_aic_ignores_rows_of_weight_zero_as_lm_does():
    fit = rp.glm("mpg ~ wt", SETS["mtcars"], weights="w0")
    assert_matches_r(fit.aic, R["lm"]["zero_weights"]["numbers"]["aic"])


def test_lsfit(mtcars):
    want, y = R["lsfit"], mtcars["mpg"]
    assert_matches_r(rp.lsfit(mtcars[["wt", "hp"]], y.to_numpy()[:, None]).coef, want["plain"])
    assert_matches_r(rp.lsfit(mtcars["wt"], y, mtcars["cyl"]).coef, want["weighted"])
    assert_matches_r(rp.lsfit(mtcars["wt"], y, intercept=False).coef, want["no_intercept"])
    with pytest.warns(rp.RparityWarning, match="collinear"):
        assert_matches_r(rp.lsfit(SETS["mtcars"][["wt", "wt2"]], y).coef, want["collinear"])


def test_a_fit_and_the_callers_data_do_not_touch(mtcars):
    data = {name: mtcars[name].to_numpy(copy=True) for name in ("mpg", "wt", "cyl")}
    fit = rp.glm("mpg ~ ns(wt, 2)", data, weights=data["cyl"])
    before = rp.cv_glm(fit, seed=1).delta
    assert all(np.array_equal(values, mtcars[name]) for name, values in data.items())
    for values in data.values():
        values[:] = 1
    assert rp.cv_glm(fit, seed=1).delta == before
    with pytest.raises(ValueError, match="read-only"):
        fit.fitted[0] = 0


def test_naming_a_result_s_index_changes_no_later_result(mtcars):
    fit = rp.glm("mpg ~ wt", mtcars)
    table = fit.summary().coefficients
    fit.coefficients.index.name = table.index.name = table.columns.name = "mine"
    table = fit.summary().coefficients
    assert [fit.coefficients.index.name, table.index.name, table.columns.name] == [None] * 3


def test_a_new_row_that_breaks_an_alias_is_reported():
    fit = rp.lm("mpg ~ wt + wt2", SETS["mtcars"])
    fit.predict({"wt": [1.0], "wt2": [2.0]})
    with pytest.warns(rp.RparityWarning, match="rank-deficient.* 1 row"):
        fit.predict({"wt": [1.0, 1.0], "wt2": [2.0, 5.0]})


def test_printouts_show_what_r_shows():
    text = str(rp.glm("am ~ wt + wt2", SETS["mtcars"], family="binomial").summary())
    for part in ("Pr(>|z|)", "1 not defined", "Null deviance: 43.22973 on 31", "AIC: 23.17608"):
        assert part in text
    assert "F-statistic: 91.37533 on 1 and 30" in str(rp.lm("mpg ~ wt", SETS["mtcars"]).summary())
    assert "&lt;b&gt;" in rp.lm("y ~ `<b>`", {"y": [1, 3, 2], "<b>": [1, 2, 3]})._repr_html_()


@pytest.mark.parametrize(
    ("formula", "arguments", "message"),
    [
        ("mpg ~ wt", {"family": "binomial"}, "values from 0 to 1.*mpg.*32 rows"),
        ("I(-carb) ~ wt", {"family": "poisson"}, "values of 0 or more"),
        ("am ~ wt", {"family": "Gamma"}, "positive values"),
        ("factor(cyl) ~ wt", {}, "is a factor or text"),
        ("cbind(am, vs) ~ wt", {}, "2 columns"),
        ("mpg ~ wt", {"family": "binomal"}, "Did you mean 'binomial'"),
        ("mpg ~ wt", {"family": "Gamma(link = lg)"}, "link must be one of"),
        ("mpg ~ wt", {"family": "Gamma(lnk = log)"}, "Did you mean 'link'"),
        ("mpg ~ wt", {"control": {"maxiter": 3}}, "Did you mean 'maxit'"),
        ("mpg ~ wt", {"control": {"maxit": 10**9}}, "limit is 100,000"),
        ("mpg ~ wt", {"weights": "-cyl"}, "weights"),
        ("mpg ~ wt", {"weights": "0 * cyl"}, "weight 0"),
        ("mpg ~ wt", {"start": [1]}, "start must be 2 finite numbers"),
        ("mpg ~ wtt", {}, "Did you mean 'wt'"),
        ("mpg ~ log(am)", {}, "nfinite"),
        ("am ~ wt", {"family": "gaussian(log)"}, "start="),
    ],
)
def test_bad_input(mtcars, formula, arguments, message):
    with pytest.raises(ValueError, match=message):
        rp.glm(formula, mtcars, **arguments)


def test_no_rows_and_misspelt_arguments(mtcars):
    with pytest.raises(ValueError, match="no rows"):
        rp.glm("y ~ x", pd.DataFrame({"y": [], "x": []}))
    with pytest.raises(TypeError, match="wieghts"):
        rp.glm("mpg ~ wt", mtcars, wieghts="cyl")


@pytest.mark.filterwarnings("ignore::rparity.errors.RparityWarning")
def test_deviance_of_a_row_at_the_bound():
    assert_matches_r(rp.glm("y ~ x", R["outlier"]["data"], family="binomial"), R["outlier"]["fit"])
    assert rp.glm("y ~ 1", {"y": [0, 0, 0]}, family="poisson").null_deviance == 0


def test_columns_at_extreme_scales():
    assert_matches_r(rp.lm("y ~ .", R["scaled"]["data"]).coefficients, R["scaled"]["coefficients"])


@pytest.mark.filterwarnings("ignore::rparity.errors.RparityWarning")
def test_more_columns_than_rows():
    want = R["wide"]
    assert_matches_r(rp.lm("y ~ f:g", want["data"]).coefficients, want["cells"])
    assert_matches_r(rp.lm("y ~ x", want["data"]).coefficients, want["numbers"])
    assert_matches_r(rp.cv_glm("y ~ x", want["data"]).delta.raw, want["delta"])


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("negative_binomial", {"family": "MASS::negative.binomial(theta = 8 / 2)"}),
        ("proportion", {"family": 'binomial(make.link("probit"))', "weights": "eight"}),
        ("loose", {"family": "binomial()", "control": "glm.control(eps = 1e-3)"}),
        ("aliased", {"family": "binomial", "start": "c(12, -4, 0)", "control": {"epsilon": 1e-10}}),
    ],
)
def test_other_spellings(name, arguments):
    case = R["glm"][name]
    fit = rp.glm(case["formula"], SETS[case["data"]], **arguments)
    assert_matches_r(fit.deviance, case["numbers"]["deviance"])


def test_update_and_the_shared_interface(mtcars):
    data = mtcars.copy()
    fit = rp.glm("carb ~ wt", data, family="poisson", weights="gear")
    data["hp"] = 0.0
    wider = rp.glm("carb ~ wt + hp", mtcars, family="poisson", weights="gear")
    assert fit.update(". ~ . + hp").coefficients.equals(wider.coefficients)
    assert fit.update(family="quasipoisson").dispersion != 1
    assert isinstance(rp.lm("mpg ~ wt", mtcars).update(subset="cyl > 4"), rp.LMFit)
    assert np.array_equal(fit.response_residuals, fit.residuals("response"))
    assert fit._model.likelihood == fit._likelihood


def test_predicting_one_row_given_as_a_series(auto):
    fit = rp.glm("mpg ~ poly(weight, 2) + factor(origin)", auto)
    assert_matches_r(fit.predict(auto.iloc[5]), fit.fitted[5:6])


@pytest.mark.filterwarnings("ignore::rparity.errors.RparityWarning")
def test_a_null_model_that_cannot_start_from_the_fit():
    want = reference("glm_variants")
    fit = rp.glm("y ~ x", want["rates"], family="poisson(identity)", offset="o", start=[5, 5])
    assert fit._solver.fit_many(columns=np.array([True, False])).failed.all()
    assert_matches_r(
        [fit.deviance, fit.null_deviance], [want["rates_deviance"], want["rates_null"]]
    )
    assert "Null deviance" in str(fit)
