"""Tests, intervals and diagnostics against R on random formulas, families, weights and gaps."""

import warnings
from pathlib import Path

import numpy as np
import pytest
from support import assert_same_table, reference

import rparity as rp
from rparity.testing import assert_matches_r, run_r

GENERATOR = Path(__file__).parents[2] / "reference_outputs" / "_inference_cases.R"


def fit_of(case):
    arguments = {name: case[name] for name in ("formula", "data", "weights", "subset")}
    if case["call"] == "lm":
        return rp.lm(**arguments)
    if case["call"] == "glm.nb":
        return rp.glm_nb(**arguments, link=case["link"])
    return rp.glm(**arguments, family=case["family"])


def close(got, want, floor=1e-9):
    """An entry that cancels to near 0 has the rounding error of the largest."""
    want = np.asarray(want, dtype=float)
    scale = np.abs(want[np.isfinite(want)]).max(initial=0)
    assert_matches_r(np.asarray(got, dtype=float).reshape(want.shape), want, atol=floor * scale)


def check_fit(fit, case, want):
    close(fit.coefficients, want["coefficients"])
    close(fit.summary().coefficients["Std. Error"], want["se"])
    close(fit.deviance, want["deviance"])
    if case["call"] == "glm.nb":
        for name in ("theta", "se_theta", "aic", "bic", "null_deviance"):
            assert_matches_r(getattr(fit, name), want[name])
        if want.get("delta") is not None:
            rng = rp.RNG(case["seed"], sample_kind=case["sampler"])
            assert_matches_r(rp.cv_glm(fit, k=5, seed=rng).delta, want["delta"])


def check_terms(fit, case, want):
    test = case["test"]
    calls = {
        "anova": lambda: rp.anova(fit),
        "anova_test": lambda: rp.anova(fit, test=test),
        "anova_cp": lambda: rp.anova(fit, test="Cp"),
        "drop1": lambda: rp.drop1(fit, test=test),
        "add1": lambda: rp.add1(fit, case["scope"], test=test),
    }
    # R's score test of a single term is wrong without an intercept, and add1's with an offset too.
    wrong = set()
    if test == "Rao" and "- 1" in case["formula"]:
        wrong |= {"drop1", "add1"}
    if test == "Rao" and "offset" in case["formula"]:
        wrong |= {"add1"}
    # R's add1 loses an interaction of the fit if the larger formula spells it in another order.
    if (
        want["add1"] is not None
        and not np.isclose(want["add1"]["values"][0, 1:3], fit.deviance).any()
    ):
        assert_matches_r(calls["add1"]().table.filter(["RSS", "Deviance"]).iloc[0, 0], fit.deviance)
        wrong |= {"add1"}
    for name, call in calls.items():
        if want[name] is not None and name not in wrong:
            # With a weight of 0, R's gaussian AIC is infinite, and its column of them NaN or Inf.
            ignored = ["AIC"] if want["aic"] == np.inf else []
            assert_same_table(call(), want[name], ignored)


def check_several(fit, case, want):
    if "updated" not in want:
        return
    larger, middle = fit.update(". ~ . + extra + group"), fit.update(". ~ . + extra")
    assert larger.formula == want["updated_formula"]
    close(larger.coefficients, want["updated"])
    if case["call"] == "glm.nb":
        close(
            rp.anova(larger, fit, middle).table.drop(columns=["Model", "Test"]),
            want["several"]["values"],
            1e-12,
        )
        return
    assert_same_table(rp.anova(fit, larger, middle, test=case["test"]), want["several"])
    assert_same_table(rp.anova(fit, middle), want["several_default"])
    assert_same_table(rp.anova(fit, middle, test="Cp"), want["several_cp"])


def check_intervals(fit, case, want):
    level, new = case["level"], case["data"].iloc[fit.rows[:6]]
    close(fit.confint(level, method="wald"), want["wald"])
    if want["confint"] is not None:
        close(fit.confint(level), want["confint"])
    for interval in ("confidence", "prediction") if case["call"] == "lm" else ():
        close(fit.predict(new, interval=interval, level=level), want[interval])
    if want["terms"] is not None:
        parts = fit.predict(new, type="terms", se=True)
        close(parts.fit, want["terms"])
        close(parts.se_fit, want["terms_se"])
        assert_matches_r(parts.fit.attrs["constant"], want["constant"], atol=1e-12)
    close(fit.residuals("partial"), want["partial"])


def check_influence(fit, case, want):
    # R leaves out the rows of weight 0. Where it misses a leverage of 1, its values are noise.
    hat = np.asarray(want["hat"])
    sound, used = (hat < 1 - 1e-9) | (hat == 1), fit.prior_weights > 0
    ours = {"cooks": fit.cooks_distance, "dfbetas": fit.dfbetas.to_numpy()}
    ours |= {name: getattr(fit, name) for name in ("rstandard", "rstudent", "dffits")}
    for name, values in ours.items():
        assert np.isnan(values[~used]).all()
        close(values[used][sound], want[name][sound])
    if sound.all():
        table, rows = rp.outlier_test(fit).table, want["outliers"]
        rows[rows[:, 3] > 1, 3] = np.nan
        assert_matches_r(np.abs(table.to_numpy()), np.abs(rows[:, 1:]))
        close(fit.rstudent[np.searchsorted(fit.rows, rows[:, 0] - 1)], rows[:, 1])


def check_variance(fit, case, want):
    if want["vif"] is None:
        with pytest.raises(rp.InputError):
            rp.vif(fit)
    else:
        close(rp.vif(fit).table.iloc[:, : want["vif"].shape[1]], want["vif"])
    if case["hc"] in ("HC0", "HC1") or max(want["hat"]) < 1 - 1e-9:
        robust = rp.vcov_hc(fit, case["hc"])
        close(robust, want["vcov_hc"])
        assert_same_table(rp.coeftest(fit, robust), want["coeftest"])
    # lmtest forgets an offset, and misreads a response that is not one column of numbers.
    forgotten = "offset" in case["formula"] and fit.family.link.name == "identity"
    numbers = case["data"]["y"].dtype.kind in "fi" and "cbind" not in case["formula"]
    tests = {"bptest": rp.bptest} if numbers and not forgotten else {}
    for name, test in (tests | {"ncv": rp.ncv_test}).items():
        if want.get(name) is not None:
            result = test(fit)
            assert_matches_r([result.statistic, result.df, result.p_value], want[name], atol=1e-14)


CHECKS = check_fit, check_terms, check_several, check_intervals, check_influence, check_variance


def failures(cases):
    found = []
    for case in cases:
        with warnings.catch_warnings(action="ignore", category=rp.RparityWarning):
            fit = fit_of(case)
            for check in CHECKS:
                try:
                    check(fit, case, case["r"])
                except (AssertionError, rp.RparityError, pytest.fail.Exception) as error:
                    settings = {k: v for k, v in case.items() if k not in ("data", "r")}
                    found.append(f"{check.__name__} {settings}\n{error}")
    return found


def test_stored_sample():
    cases = [case for case in reference("inference_sample") if case["r"] is not None]
    assert {case["call"] for case in cases} == {"lm", "glm", "glm.nb"}
    assert not failures(cases)


@pytest.mark.live_r
@pytest.mark.parametrize("seed", [1000, 2000])
def test_against_live_r(seed):
    code = "setwd(dirname(script)); source(script); inference_cases(80, seed)"
    cases = run_r(code, script=str(GENERATOR), seed=seed)
    settled = [case for case in cases if case["r"] is not None]
    assert len(settled) >= 70
    assert not failures(settled)
