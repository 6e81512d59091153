import numpy as np
import pytest
from support import reference, regenerate

import rparity as rp
from rparity.r_packages.rms import refits
from rparity.testing import assert_matches_r, run_r

R = reference("rms")
FORMULA = "low ~ age + lwt + race + smoke + ht + ui"


@pytest.fixture
def fit():
    return rp.glm(FORMULA, R["birthwt"], family="binomial")


def assert_table(got, want):
    assert list(got) == list(want)
    # Many entries are differences of near-equal indexes, so 1e-7 is of the size of their row.
    scale = np.nanmax(np.abs(want.drop(columns="n").fillna(0).to_numpy()), axis=1, keepdims=True)
    close = np.isclose(got, want, rtol=0, atol=1e-7 * scale + 1e-12, equal_nan=True)
    assert close.all(), f"{got[~close.all(axis=1)]}\n{want[~close.all(axis=1)]}"


def check_case(case):
    data, options = case["data"], {"b": int(case["b"]), "method": case["method"]}
    fit = rp.glm(case["formula"], data, family="binomial" if case["logistic"] else "gaussian")
    rp.set_seed(case["seed"])
    table = rp.rms.validate(fit, **options).table
    # R stops where a fold has one class.
    if case["validate"] is not None:
        assert list(table.index) == list(case["validate"].index)
        assert_table(table, case["validate"])
        assert rp.runif(1)[0] == case["after"]
    if case["calibrate"] is not None:
        assert_table(rp.rms.calibrate(fit, seed=case["seed"], **options).table, case["calibrate"])
    return case["validate"] is not None and case["calibrate"] is not None


def test_birthwt(fit):
    validation, curve = rp.rms.validate(fit, b=200, seed=1), rp.rms.calibrate(fit, b=200, seed=1)
    assert_table(validation.table, R["boot"]["validate"])
    assert_table(curve.table, R["boot"]["calibrate"])
    errors = [curve.mean_absolute_error, curve.mean_squared_error, curve.quantile_90]
    assert_matches_r(errors, R["errors"])
    assert f"{R['boot']['validate'].loc['Dxy', 'index.corrected']:.4f}" in str(validation)
    lines = {line.get_label(): line.get_ydata() for line in curve.plot().lines}
    assert lines["Apparent"].tolist() == curve.table["calibrated.orig"].tolist()


@pytest.mark.filterwarnings("ignore:.*singular or did not converge")
@pytest.mark.parametrize("case", range(9))
def test_stored_cases(case):
    assert check_case(R["cases"][case])


@pytest.mark.live_r
@pytest.mark.filterwarnings("ignore::rparity.errors.RparityWarning")
def test_against_live_r():
    helper = (regenerate.FOLDER / "_rms_cases.R").read_text(encoding="utf-8")
    assert sum(map(check_case, run_r(f"{helper}\nlapply(101:130, rms_case)"))) >= 27


def test_a_choice_is_repeated(fit):
    result = rp.rms.validate(rp.step(fit), b=10, seed=2)
    assert_matches_r(result.table["optimism"][["Dxy", "Slope", "B"]], R["step_optimism"])
    assert 0 < result.chosen["age"] < result.chosen["lwt"]
    assert len(rp.rms.calibrate(rp.step(fit), b=3, seed=2).table) == 50


@pytest.mark.filterwarnings("ignore:Learned from each training set")
def test_a_term_that_learns_from_the_response_is_learned_again():
    noise = dict(zip("yabcdef", np.random.default_rng(0).normal(size=(7, 40)), strict=True))
    fit = rp.lm(f"y ~ I({' + '.join(f'{x} * mean({x} * y)' for x in 'abcdef')})", noise)
    got = rp.rms.validate(fit, b=30, seed=1).table.loc["MSE", "optimism"]
    assert got == pytest.approx(-rp.assess(fit, rp.bootstrap(30), seed=1).optimism)


def test_failed_refits_are_counted():
    data = R["birthwt"].assign(rare=np.arange(189) < 1)
    with pytest.warns(rp.RparityWarning, match="of 20 refits were singular"):
        table = rp.rms.validate(rp.lm("bwt ~ lwt + rare", data), b=20, seed=1).table
    draws = rp.bootstrap(20, seed=1).split(data)
    assert set(table["n"]) == {sum(0 in train for train, _ in draws)}


def test_bad_input(fit):
    for given, options, message in (
        (fit.update(family="poisson"), {}, "neither logistic nor linear"),
        (fit.update(weights="age"), {}, "has weights"),
        (fit.update(". ~ . + offset(age / 50)"), {}, "has an offset"),
        (rp.loess("bwt ~ lwt", R["birthwt"]), {}, "rp.glm, rp.lm or rp.step"),
        (fit, {"method": ".632"}, "method must be one of"),
        (fit, {"method": "crossvalidation", "b": 100}, "at least 200 rows"),
        (fit, {"B": 10}, "Write b="),
    ):
        with pytest.raises(rp.RparityError, match=message):
            rp.rms.validate(given, **options)


def test_blocks_change_nothing(monkeypatch):
    # The first rows hold one level alone, so the test for a singular resample must read on.
    auto = rp.datasets.load("Auto").sort_values("origin")
    fit = rp.glm("I(mpg > 25) ~ weight + factor(origin)", auto, family="binomial")
    together = rp.rms.validate(fit, b=30, seed=1).table
    monkeypatch.setattr(refits, "_BLOCK_CELLS", 1)
    assert rp.rms.validate(fit, b=30, seed=1).table.equals(together)
    assert (together["n"] == 30).all()
