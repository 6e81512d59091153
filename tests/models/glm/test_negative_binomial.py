"""glm_nb against MASS. tests/inference/test_differential.py has the random cases."""

import pickle

import numpy as np
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from support import reference

import rparity as rp
from rparity.data.splits import Splits
from rparity.models.contract import Wanted
from rparity.testing import assert_matches_r

QUINE, WANT = reference("inference")["quine"], reference("inference")["glm_nb"]


@pytest.fixture
def fit():
    return rp.glm_nb("Days ~ Sex + Age + Eth", QUINE)


def test_summary(fit):
    summary = fit.summary()
    assert_matches_r(summary.coefficients, WANT["table"])
    for name in ("theta", "se_theta", "log_lik", "iterations"):
        assert_matches_r(getattr(summary, name), WANT[name])
    assert "Theta: 1.250704" in str(summary)
    assert "Theta: 1.250704" in str(fit)
    assert_matches_r(fit.statsmodels.bse.to_numpy(), WANT["table"]["Std. Error"].to_numpy())
    assert_matches_r(rp.criteria(fit).aic, fit.aic)


def test_anova_of_several_is_printed_as_in_r(fit):
    table = rp.anova(fit, fit.update(". ~ . - Age"))
    assert str(table).split() == WANT["anova"].split()
    with pytest.raises(rp.InputError, match="different distributions"):
        rp.anova(fit, rp.glm("Days ~ Sex", QUINE, family="poisson"))
    with pytest.warns(rp.RparityWarning, match="without re-estimating theta"):
        rp.anova(fit)


def test_starting_values_and_limits():
    started = rp.glm_nb("Days ~ Age", QUINE, init_theta=9, link="sqrt", start=[4, 0, 0, 0])
    assert_matches_r(started.theta, WANT["started"])
    with pytest.warns(rp.RparityWarning, match="limit reached"):
        stopped = rp.glm_nb("Days ~ Age + Eth", QUINE, control={"maxit": 3})
    assert_matches_r(stopped.theta, WANT["stopped"])


def test_theta_is_estimated_in_each_training_set(fit):
    held_out = rp.assess(pickle.loads(pickle.dumps(fit)), np.arange(146) % 4).predictions
    assert_matches_r(np.ravel(held_out), WANT["held_out"])
    assert_matches_r(rp.cv_glm(rp.glm_nb("Days ~ Eth", QUINE)).delta, WANT["loo"])
    spline = rp.glm_nb("Days ~ ns(x, 3) + Eth + offset(log(hours))", QUINE)
    assert_matches_r(rp.cv_glm(spline, k=5, seed=6).delta, WANT["spline"])


def test_coefficients_of_a_resample(fit):
    rows = WANT["resample"].astype(np.intp) - 1
    splits = Splits.of(146, [rows[:0]], [rows])
    found = fit._model.predict_splits(splits, Wanted.COEFFICIENTS).coefficients
    assert_matches_r(found[0], WANT["resample_coefficients"].to_numpy())


def test_new_responses_get_their_own_theta(fit):
    responses = np.array([fit.y[::-1], np.roll(fit.y, 40)])
    for got, y in zip(fit._model.fit_responses(responses), responses, strict=True):
        assert_matches_r(got, fit.update(data=QUINE.assign(Days=y)).fitted)


def test_a_statsmodels_fit_is_refitted_as_glm_nb():
    theirs = smf.negativebinomial("Days ~ Eth", QUINE).fit(disp=False)
    assert_matches_r(rp.cv_glm(theirs).delta, WANT["loo"])
    with pytest.raises(rp.InputTypeError, match="nb2"):
        rp.cv_glm(smf.negativebinomial("Days ~ Eth", QUINE, loglike_method="nb1").fit(disp=False))


def test_counts_without_overdispersion_give_the_poisson_fit():
    data = {"y": np.tile([4, 5, 6, 5, 7, 8, 9, 8], 5), "g": np.tile(np.repeat([0, 1], 4), 5)}
    with pytest.warns(rp.RparityWarning, match="limit reached"):
        fit = rp.glm_nb("y ~ g", data)
    assert fit.theta > 1e4
    assert_matches_r(fit.fitted, rp.glm("y ~ g", data, family="poisson").fitted)


def test_theta_is_found_where_r_s_steps_run_away_from_it():
    # R ends at 842350, with a warning. Without predictors, the fitted mean is that of the counts.
    y = np.array([0, 0, 0, 0, 0, 0, 500])
    fit = rp.glm_nb("y ~ 1", {"y": y})

    def log_lik(theta):
        return stats.nbinom.logpmf(y, theta, theta / (theta + y.mean())).sum()

    assert_matches_r(fit.log_lik, log_lik(fit.theta))
    assert log_lik(fit.theta) > max(log_lik(fit.theta * 0.9999), log_lik(fit.theta * 1.0001))


def test_refusals():
    for constant in (0, 3):
        with pytest.raises(rp.FitError, match="theta has no positive estimate"):
            rp.glm_nb("y ~ 1", {"y": [constant] * 4})
    with pytest.raises(rp.InputError, match="values of 0 or more"):
        rp.glm_nb("x ~ Eth", QUINE)
    with pytest.raises(rp.InputError, match="init_theta must be positive"):
        rp.glm_nb("Days ~ Eth", QUINE, init_theta=0)
    with pytest.warns(rp.RparityWarning, match="not whole numbers"):
        rp.glm_nb("I(Days * 1.5) ~ Eth", QUINE)
