"""confint, and predict's intervals and terms."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import rparity as rp
from rparity.inference import confint
from rparity.testing import assert_matches_r


def test_confint_with_r_s_names(r, cars, linear, logistic, gamma, fixed_theta):
    want = r["confint"]
    assert_matches_r(linear.confint(), want["linear"])
    assert_matches_r(linear.confint(0.995), want["narrow"])
    assert_matches_r(logistic.confint(0.995), want["logistic"])
    assert_matches_r(gamma.confint(parm=["hp", "wt"]), want["parm"])
    assert_matches_r(fixed_theta.confint(), want["fixed_theta"])
    null = rp.glm("am ~ 1", cars, family="binomial")
    assert_matches_r(null.confint().iloc[0], want["only_intercept"])


def test_separated_data_have_an_open_end(r, cars):
    with pytest.warns(rp.RparityWarning, match="reach|numerically 0") as caught:
        limits = rp.glm("vs ~ cyl", cars, family="binomial").confint()
    assert any("profile of cyl8 does not reach" in str(each.message) for each in caught)
    assert_matches_r(limits[:2], r["confint"]["separated"][:2])
    assert_matches_r(limits.loc["cyl8"].to_numpy(), [np.nan, r["separated"]["level"]])


@pytest.mark.filterwarnings("ignore::rparity.RparityWarning")
def test_a_separated_coefficient_s_finite_limit_is_the_root_of_its_profile(r, cars):
    want = r["separated"]
    complete = rp.glm("I(wt > 3.3) ~ wt", cars, family="binomial").confint().to_numpy()
    assert_matches_r(complete, np.array([[np.nan, want["intercept"]], [want["slope"], np.nan]]))
    counts = rp.glm("I(carb * (cyl != 8)) ~ cyl", cars, family="poisson").confint(parm="cyl8")
    assert_matches_r(counts.to_numpy()[0], [np.nan, want["count"]])


@pytest.mark.filterwarnings("ignore::rparity.RparityWarning")
def test_a_far_out_row_is_not_taken_for_separation(r, cars):
    fit = rp.glm("am ~ I(wt + 9999 * lone)", cars, family="binomial")
    assert_matches_r(fit.confint().to_numpy(), np.asarray(r["confint"]["far_out"]))


def test_foreseen_starts_give_the_intervals_of_r_s_starts(monkeypatch):
    generator, took_shortcut = np.random.default_rng(0), []
    for trial in range(24):
        n = generator.choice([30, 100, 400])
        x = generator.standard_t(generator.choice([3, 30]), (n, 3))
        data = pd.DataFrame(x, columns=["a", "b", "c"]).assign(w=generator.integers(0, 4, n))
        data["rare"] = np.arange(n) < generator.choice([4, 8, 15])
        signal = generator.choice([0.3, 2]) * np.tanh(data["a"]) - data["rare"]
        family = ("binomial", "poisson", "quasipoisson")[trial % 3]
        counts = generator.poisson(np.exp(signal))
        data["y"] = counts > 0 if family == "binomial" else counts
        with warnings.catch_warnings(action="ignore", category=rp.RparityWarning):
            fit = rp.glm(
                "y ~ a + I(2 * a) + b + I(b + c / 1000) + rare", data, family=family, weights="w"
            )
            took_shortcut.append(confint._start_is_immaterial(fit))
            quick = fit.confint()
            with monkeypatch.context() as patch:
                patch.setattr(confint, "_SMALL_SPREAD", 0)
                np.testing.assert_allclose(quick, fit.confint(), rtol=1e-9)
    assert 8 <= sum(took_shortcut) < 24


def test_a_refit_that_diverges_does_not_bend_the_profile(r):
    # R's lower end is -0.649. The judge is the root of R's profile deviance, from good starts.
    want = r["diverging"]
    fit = rp.glm("y ~ x * f", want["data"], family="quasibinomial(cloglog)")
    with pytest.warns(rp.RparityWarning, match="did not converge"):
        low, _ = fit.confint(0.99, parm="x:fp").iloc[0]
    # Interpolating the grid is good to about four digits.
    assert_matches_r(low, want["low"], rtol=1e-3)


def test_a_fit_that_stopped_early_cannot_be_profiled(cars):
    with pytest.warns(rp.RparityWarning, match="did not converge"):
        fit = rp.glm("am ~ wt", cars, family="binomial", control={"maxit": 2})
    with pytest.raises(rp.FitError, match="found a better fit"):
        fit.confint()


def test_confint_refusals(linear):
    with pytest.raises(rp.InputError, match=r"between 0 and 1, as 0\.95 does; got 95"):
        linear.confint(95)
    with pytest.raises(rp.InputError, match="Did you mean 'wald'"):
        linear.confint(method="Wald")
    with pytest.raises(rp.InputError, match="parm must be one of"):
        linear.confint(parm="cyl")


def test_prediction_intervals(r, linear):
    want, new = r["predict"], r["new"]
    got = linear.predict(new, interval="prediction", level=0.9)
    assert list(got.columns) == ["fit", "lwr", "upr"]
    assert_matches_r(got.to_numpy(), want["prediction"].to_numpy())
    both = linear.predict(new, interval="confidence", se=True)
    assert_matches_r(both.fit.to_numpy(), want["with_errors"]["fit"].to_numpy())
    assert_matches_r(both.se_fit, want["with_errors"]["se.fit"].to_numpy())
    assert "se_fit" in str(both)


def test_weights_of_the_new_rows(r, weighted):
    want, new = {k: np.asarray(v) for k, v in r["predict"].items() if "weights" in k}, r["new"]
    given = weighted.predict(new, interval="prediction", weights=[3, 4, 5])
    assert_matches_r(given.to_numpy(), want["given_weights"])
    assert_matches_r(weighted.predict(interval="prediction").to_numpy(), want["own_weights"])
    with pytest.warns(rp.RparityWarning, match="the fit is weighted"):
        unit = weighted.predict(new, interval="prediction")
    assert_matches_r(unit.to_numpy(), want["unit_weights"])


def test_a_frame_of_intervals_lines_up_with_its_rows(cars, linear):
    assert linear.predict(cars[20:], interval="confidence").index.equals(cars.index[20:])
    assert linear.predict(cars.iloc[3], type="terms").shape == (1, 3)
    gappy = rp.lm("mpg ~ gappy", cars)
    assert gappy.predict(interval="confidence").index.equals(cars.dropna().index)


def test_terms_with_intervals(r, linear):
    got, want = linear.predict(r["new"], type="terms", interval="confidence"), r["predict"]["terms"]
    assert list(got.fit.columns) == ["wt", "hp", "cyl"]
    for name in ("fit", "se.fit", "lwr", "upr"):
        assert_matches_r(getattr(got, name.replace(".", "_")).to_numpy()[:2], want[name][:2])
    parts = linear.predict(type="terms")
    np.testing.assert_allclose(parts.sum(axis=1) + parts.attrs["constant"], linear.fitted)
    assert "se cyl" in str(got)


def test_a_glm_s_interval_is_made_on_the_scale_of_the_link(r, logistic, gamma):
    def on_link(name, quantile):
        fit, error = (values.to_numpy()[:, None] for values in r["predict"][name].values())
        return fit + quantile * error * [0, -1, 1]

    def interval(fit, new=r["new"]):
        return fit.predict(new, "response", interval="confidence").to_numpy()

    assert_matches_r(interval(logistic), special.expit(on_link("logistic", stats.norm.ppf(0.975))))
    assert_matches_r(interval(gamma), 1 / on_link("gamma", -stats.t.ppf(0.975, 29)))
    # Here the interval of 1 / mean passes 0, so the mean has no upper bound.
    (mean, low, high), *_ = interval(gamma, pd.DataFrame({"wt": [-1.0], "hp": [50]}))
    assert 0 < low < mean < high == np.inf


def test_predict_refusals(r, linear, logistic):
    with pytest.raises(rp.InputError, match="needs normal errors"):
        logistic.predict(r["new"], interval="prediction")
    with pytest.raises(rp.InputError, match="or 3 of them"):
        linear.predict(r["new"], interval="prediction", weights=[1, 2])
    with pytest.raises(rp.InputError, match="weights serve only"):
        linear.predict(r["new"], weights=2)
    with pytest.raises(rp.InputError, match="Did you mean 'prediction'"):
        linear.predict(r["new"], interval="predict")
