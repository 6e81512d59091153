"""statsmodels' families and results in, and its results out."""

import pickle
import warnings

import formulaic
import numpy as np
import pandas as pd
import patsy
import pytest
import statsmodels.api as sm
import statsmodels.formula
import statsmodels.formula.api as smf
from support import reference

import rparity as rp
from rparity.models.glm.statsmodels_fits import from_statsmodels
from rparity.testing import assert_matches_r

R, FITS = reference("cv_glm"), reference("glm_fits")
VARIANTS, EDGES = reference("glm_variants"), reference("glm_edges")
TIGHT = {"epsilon": 1e-15, "maxit": 100}


class HalvedPoisson(sm.families.Poisson):
    def _resid_dev(self, endog, mu):
        return super()._resid_dev(endog, mu) / 2


@pytest.mark.filterwarnings("ignore:The Sqrt link")
@pytest.mark.parametrize(
    "family",
    [
        sm.families.NegativeBinomial(alpha=0.3),
        sm.families.Tweedie(var_power=1.4),
        sm.families.Gamma(sm.families.links.Log()),
        sm.families.Poisson(sm.families.links.Sqrt()),
        HalvedPoisson(),
    ],
    ids=lambda family: type(family).__name__,
)
def test_fold_fits_equal_statsmodels_refits(mtcars, family):
    result = rp.cv_glm("carb ~ wt + hp", mtcars, family=family, k=4, seed=1, control=TIGHT)
    x, y = sm.add_constant(mtcars[["wt", "hp"]].to_numpy()), mtcars["carb"].to_numpy()
    for fold in range(4):
        held = result.folds == fold
        refit = sm.GLM(y[~held], x[~held], family).fit(tol=1e-13, tol_criterion="params")
        assert_matches_r(result.predictions[held], refit.predict(x[held]))


def test_a_family_object_gives_r_s_fit():
    breaks = reference("datasets")["warpbreaks"]
    fit = rp.glm("breaks ~ wool + tension", breaks, family=sm.families.NegativeBinomial(alpha=0.25))
    assert_matches_r(fit.coefficients, FITS["glm"]["negative_binomial"]["coefficients"])


def test_results_from_either_formula_engine_or_none(mtcars):
    y, x = formulaic.model_matrix("am ~ wt", mtcars)
    for results in (
        smf.glm("am ~ wt", mtcars, family=sm.families.Binomial()).fit(),
        smf.logit("am ~ wt", mtcars).fit(disp=False),
        sm.GLM(y, x, family=sm.families.Binomial()).fit(),
        sm.GLM(y.to_numpy(), x.to_numpy(), family=sm.families.Binomial()).fit(),
    ):
        assert_matches_r(rp.cv_glm(results, k=8, seed=1).delta, R["brier"]["delta"])


@pytest.fixture(params=["patsy", "formulaic"])
def engine(request, monkeypatch):
    monkeypatch.setattr(statsmodels.formula.options, "formula_engine", request.param)
    return request.param


def test_splines_move_their_knots(mtcars, engine):
    assert_matches_r(rp.cv_glm(smf.ols("mpg ~ bs(hp, df=4)", mtcars).fit()).delta, R["bs"]["delta"])
    among_others = smf.ols("mpg ~ bs(hp, df=5) + np.power(wt, 2) + C(cyl, Sum)", mtcars).fit()
    assert_matches_r(rp.cv_glm(among_others).delta, R["bs_among_others"]["delta"])
    for term in ("C(carb)", "C(carb, Sum)", "C(carb):wt"):
        with pytest.raises(rp.InputError, match="level"):
            rp.cv_glm(smf.ols(f"mpg ~ {term}", mtcars).fit())
    with pytest.raises(rp.InputError, match="level"):
        rp.cv_glm(sm.OLS(*formulaic.model_matrix("mpg ~ C(carb)", mtcars)).fit())


def test_stateful_transforms_are_learned_on_each_training_set(auto, engine):
    data = auto.iloc[::10]
    fit = smf.ols("mpg ~ standardize(weight):standardize(year)", data).fit()
    assert_matches_r(rp.cv_glm(fit).delta.raw, EDGES["standardized"])
    data = data.assign(year=data["year"].mask(data.index == 20))
    fit = smf.ols("mpg ~ C(origin) + np.log(weight):center(horsepower) + year", data).fit()
    ours = rp.lm("mpg ~ factor(origin) + log(weight):scale(horsepower) + year", data)
    assert_matches_r(rp.cv_glm(fit, k=3, seed=1).delta, rp.cv_glm(ours, k=3, seed=1).delta)


@pytest.mark.parametrize(
    "terms", ["cr(weight, df=4) - 1", "te(cr(weight, df=3), cr(year, df=3)) - 1", "np.log(outside)"]
)
def test_terms_equal_statsmodels_own_fit_and_predict(auto, terms):
    outside, folds = auto["displacement"].to_numpy(), np.arange(len(auto)) % 3
    model = from_statsmodels(smf.ols(f"mpg ~ {terms}", auto).fit())
    result = rp.cv_glm(pickle.loads(pickle.dumps(model)), folds=folds)
    data = auto.assign(outside=outside)
    for fold in range(3):
        want = smf.ols(f"mpg ~ {terms}", data[folds != fold]).fit().predict(data[folds == fold])
        assert_matches_r(result.predictions[folds == fold], want.to_numpy())


def test_summaries_in_a_patsy_term_are_learned_on_each_training_set(auto):
    term = "I((weight - weight.mean()) * (year - np.mean(Q('year'))))"
    fit = smf.ols(f"mpg ~ {term}", auto.iloc[::10]).fit()
    assert_matches_r(rp.cv_glm(fit).delta.raw, EDGES["standardized"])


@pytest.mark.parametrize(
    "term", ["weight.rank()", "weight.cumsum()", "pd.qcut(weight, 3)", "above_median(cylinders)"]
)
def test_a_term_that_cannot_be_learned_is_refused(auto, engine, term):
    def above_median(x):
        return 1.0 * (x > x.median())

    scope = {"pd": pd, "above_median": above_median}
    fit = smf.ols(f"mpg ~ I({term})", auto, eval_env=scope).fit()
    with pytest.raises(rp.InputError, match="as a column beforehand"):
        rp.cv_glm(fit, k=4)


def test_a_design_that_cannot_be_built_again_is_refused(mtcars):
    for matrices in (patsy.dmatrices, formulaic.model_matrix):
        with pytest.raises(rp.InputError, match=r"center\(wt\) has learned from all rows"):
            rp.cv_glm(sm.OLS(*matrices("mpg ~ center(wt):hp", mtcars)).fit())
    data = mtcars.copy()
    fit = smf.ols("mpg ~ center(wt):hp", data).fit()
    data["wt"] *= 2
    with pytest.raises(rp.InputError, match="have changed"):
        rp.cv_glm(fit)


@pytest.mark.filterwarnings("ignore::rparity.errors.RparityWarning")
def test_a_log_binomial_starts_from_its_estimate():
    want, family = EDGES["log_binomial"], sm.families.Binomial(sm.families.links.Log(), False)
    with pytest.raises(rp.FitError):
        rp.glm("y ~ x", want["data"], family="binomial(log)")
    with warnings.catch_warnings(action="ignore"):
        model = smf.glm("y ~ x", want["data"], family=family)
        fit = model.fit(start_params=want["start"], tol=1e-14, tol_criterion="params")
    assert_matches_r(rp.cv_glm(fit, k=5, seed=1).delta, want["delta"])


def test_the_rows_of_a_subset(auto):
    chosen = auto["year"] > 75
    result = rp.cv_glm(smf.ols("mpg ~ weight", auto, subset=chosen).fit())
    ours = rp.cv_glm("mpg ~ weight", auto, subset=chosen)
    assert (result.rows.tolist(), result.n_dropped) == (ours.rows.tolist(), ours.n_dropped)
    shuffled = smf.ols("mpg ~ weight", auto.sample(frac=1, random_state=1)).fit()
    assert rp.cv_glm(shuffled).rows.tolist() == list(range(392))


def test_weights_and_two_column_responses(mtcars):
    for results in (
        smf.wls("mpg ~ wt", mtcars, weights=mtcars["cyl"]).fit(),
        smf.glm("mpg ~ wt", mtcars, var_weights=mtcars["cyl"]).fit(),
    ):
        assert_matches_r(rp.cv_glm(results).delta, R["weights"]["delta"])
    esoph = reference("datasets")["esoph"]
    grouped = smf.glm("ncases + ncontrols ~ agegp", esoph, family=sm.families.Binomial()).fit()
    assert_matches_r(rp.cv_glm(grouped, k=8, seed=1).delta, R["cbind"]["delta"])


def test_exposure():
    insurance = reference("datasets")["Insurance"]
    family = sm.families.Poisson()
    results = smf.glm("Claims ~ Age", insurance, family=family, exposure=insurance["Holders"]).fit()
    ours = rp.glm("Claims ~ Age + offset(log(Holders))", insurance, family="poisson")
    assert_matches_r(rp.assess(results, rp.loo()).error, rp.assess(ours, rp.loo()).error)


def test_what_cannot_be_refitted_is_refused(mtcars):
    for results in (
        smf.ols("mpg ~ wt", mtcars).fit_regularized(alpha=1),
        smf.ols("mpg ~ wt", mtcars).fit_regularized(alpha=1, refit=True),
        smf.logit("am ~ wt", mtcars).fit_regularized(alpha=1, disp=False),
        smf.glm("mpg ~ wt", mtcars).fit_constrained("wt = -5"),
        smf.rlm("mpg ~ wt", mtcars).fit(),
        smf.ols("mpg ~ wt", mtcars),
    ):
        with pytest.raises(TypeError, match="Only what a statsmodels GLM"):
            rp.cv_glm(results)


def test_our_fit_as_statsmodels_results():
    case = FITS["glm"]["aliased"]
    results = rp.glm(case["formula"], FITS["sets"]["mtcars"], family="binomial").statsmodels
    assert_matches_r(results.params, case["coefficients"].dropna())
    assert_matches_r(results.bse, case["table"]["Std. Error"])
    assert_matches_r(results.deviance, case["numbers"]["deviance"])
    assert "Generalized Linear Model" in str(results.summary())
    assert np.isfinite(results.get_influence().cooks_distance[0]).all()


def test_our_fit_comes_back_with_its_moving_knots(auto):
    results = rp.glm("mpg ~ ns(horsepower, 4)", auto).statsmodels
    assert_matches_r(rp.cv_glm(results).delta, R["auto_ns"]["delta"])


@pytest.mark.parametrize("name", ["cbind", "proportion"])
def test_statsmodels_likelihood_of_grouped_trials(name):
    case, sets = FITS["glm"][name], reference("datasets") | FITS["sets"]
    arguments = case["arguments"] or {}
    fit = rp.glm(case["formula"], sets[case["data"]], family=case["family"], **arguments)
    assert_matches_r(fit.statsmodels.aic, case["numbers"]["aic"])
    assert_matches_r(fit.statsmodels.deviance, case["numbers"]["deviance"])
    assert_matches_r(fit.statsmodels.bse, case["table"]["Std. Error"])


@pytest.mark.parametrize(
    ("name", "formula", "arguments"),
    [
        ("negative_binomial", "Days ~ Sex + Age", {"family": "negative.binomial(2)"}),
        ("gamma", "mpg ~ wt + factor(cyl)", {"family": "Gamma(log)", "weights": "carb"}),
        ("gaussian", "mpg ~ poly(hp, 2)", {}),
        ("grouped", "cbind(carb, gear) ~ wt", {"family": "binomial(probit)"}),
        ("offset", "carb ~ wt + offset(log(gear))", {"family": "poisson"}),
    ],
)
def test_statsmodels_statistics_are_r_s(mtcars, name, formula, arguments):
    data, want = VARIANTS["quine"] if "Days" in formula else mtcars, VARIANTS["diagnostics"][name]
    results = rp.glm(formula, data, **arguments).statsmodels
    influence, new = results.get_influence(), data.head(3)
    assert_matches_r(influence.hat_matrix_diag, want["hat"])
    assert_matches_r(np.asarray(influence.cooks_distance[0]), want["cooks"])
    assert_matches_r(np.asarray(influence.resid_studentized), want["studentized"])
    assert_matches_r(results.predict(new).to_numpy(), want["predicted"]["fit"])
    assert results.predict(new).index.equals(new.index)
    assert_matches_r(results.get_prediction(new).se_mean, want["predicted"]["se.fit"])
    for statistic in want.keys() - {"hat", "cooks", "studentized", "predicted"}:
        assert_matches_r(np.asarray(getattr(results, statistic)), want[statistic])
    assert "Log-Likelihood" in str(results.summary())


def test_statsmodels_predicts_from_data_or_from_design_rows(auto):
    data = auto[["mpg", "horsepower"]]
    fit = rp.lm("mpg ~ horsepower", data)
    for new in (data[:2], fit.model_matrix[:2], [[1, 130], [1, 165]], {"horsepower": [130, 165]}):
        assert np.round(fit.statsmodels.predict(new), 2).tolist() == [19.42, 13.89]
    assert fit.statsmodels.predict(data.iloc[0]).round(2).tolist() == [19.42]


def test_statsmodels_knows_our_terms(mtcars):
    fit = rp.lm("mpg ~ factor(cyl) * wt + poly(hp, 2)", mtcars, weights="carb")
    results = fit.statsmodels
    sequential, marginal = sm.stats.anova_lm(results), sm.stats.anova_lm(results, typ=2)
    assert list(sequential.index[:-1]) == list(VARIANTS["sequential"].index[:-1])
    assert_matches_r(sequential.to_numpy(), VARIANTS["sequential"].to_numpy())
    assert_matches_r(marginal.to_numpy(), VARIANTS["marginal"].to_numpy())
    wald = results.wald_test_terms(scalar=True).table
    assert_matches_r(wald["statistic"]["poly(hp, 2)"], VARIANTS["marginal"].iloc[2, 2])
    contrast = results.t_test("factor(cyl)6 = factor(cyl)8")
    assert_matches_r(contrast.tvalue.item() ** 2, VARIANTS["contrast"])
    rebuilt = patsy.dmatrix(results.model.data.design_info, mtcars.head(3))
    assert_matches_r(np.asarray(rebuilt), fit.model_matrix.to_numpy()[:3])
    for copy in (pickle.loads(pickle.dumps(fit)).statsmodels, pickle.loads(pickle.dumps(results))):
        assert sm.stats.anova_lm(copy).equals(sequential)
