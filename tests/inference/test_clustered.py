"""vcov_cl and coefci against sandwich and lmtest."""

import numpy as np
import pandas as pd
import pytest
from support import reference

import rparity as rp
from rparity.testing import assert_matches_r

R = reference("clustered")
PANEL = R["panel"]
FITS = {
    "lm": lambda: rp.lm("y ~ x + region", PANEL),
    "weighted": lambda: rp.lm("y ~ x", PANEL, weights="w"),
    "gaussian": lambda: rp.glm("y ~ x", PANEL),
    "logistic": lambda: rp.glm("y > 1 ~ x", PANEL, family="binomial"),
    "quasipoisson": lambda: rp.glm("count ~ x + offset(log(w))", PANEL, family="quasipoisson"),
    "gamma": lambda: rp.glm("y ~ x", PANEL, family='Gamma("log")', weights="w"),
    "nb": lambda: rp.glm_nb("count ~ x + offset(log(w))", PANEL),
    "aliased": lambda: rp.lm("y ~ x + twice + w", PANEL),
    "gappy": lambda: rp.lm("y ~ gappy", PANEL),
    "subset": lambda: rp.lm("y ~ x", PANEL, subset="firm > 3"),
}


@pytest.mark.parametrize("name", FITS)
def test_matches_r(name):
    fit = FITS[name]()
    got = {
        "firm": rp.vcov_cl(fit, "~ firm"),
        "hc0": rp.vcov_cl(fit, "~ firm", "HC0", cadjust=False),
        "hc1": rp.vcov_cl(fit, "~ firm", "HC1"),
        "two": rp.vcov_cl(fit, "~ firm + year"),
        "three": rp.vcov_cl(fit, "~firm+year+region"),
        "intervals": rp.coefci(fit, rp.vcov_cl(fit, "~ firm")),
        "t_90": rp.coefci(fit, rp.vcov_hc, level=0.9, df=14),
    }
    assert_matches_r(got, R["fits"][name])


def test_every_way_to_give_the_labels():
    fit, firm = FITS["gappy"](), PANEL["firm"]
    unused_level = pd.Categorical(firm, categories=range(20))
    missing_where_unused = firm.where(PANEL["gappy"].notna())
    for cluster in (
        "firm",
        firm,
        firm.to_numpy()[fit.rows],
        [f"firm {each}" for each in firm],
        pd.to_datetime(firm, unit="D"),
        {"id": firm},
        unused_level,
        missing_where_unused,
    ):
        assert_matches_r(rp.vcov_cl(fit, cluster), R["fits"]["gappy"]["firm"])
    assert_matches_r(rp.vcov_cl(fit, PANEL[["firm", "year"]]), R["fits"]["gappy"]["two"])


def test_rows_and_clusters_of_weight_0_do_not_count():
    assert_matches_r(rp.vcov_cl(rp.lm("y ~ x", PANEL, weights="zeroed"), "firm"), R["zeroed"])


def test_fix_removes_negative_eigenvalues():
    fit = rp.lm("y ~ x + factor(year)", PANEL)
    assert np.linalg.eigvalsh(R["unfixed"]).min() < 0
    assert_matches_r(rp.vcov_cl(fit, "~ firm + year"), R["unfixed"])
    assert_matches_r(rp.vcov_cl(fit, "~ firm + year", fix=True), R["fixed"])


@pytest.mark.parametrize(
    ("cluster", "message"),
    [
        ("~ frim", "no column 'frim'. Did you mean 'firm'"),
        ("~ firm:year", "must list columns"),
        ("y ~ firm", "must list columns"),
        ("~ gappy", "cluster 'gappy' is missing for 3 of the fit's rows"),
        ([1, 2], "has 2 values, but the data has 120 rows"),
        (np.ones(120), "in one cluster"),
        (None, "must be a formula"),
        (PANEL, "1 to 8 columns; it has 10"),
    ],
)
def test_refusals(cluster, message):
    with pytest.raises(rp.RparityError, match=message):
        rp.vcov_cl(FITS["lm"](), cluster)


def test_options_reach_a_covariance_function():
    fit, want = FITS["lm"](), R["fits"]["lm"]
    assert_matches_r(rp.coefci(fit, rp.vcov_cl, cluster=PANEL["firm"]), want["intervals"])
    tests = rp.coeftest(fit, rp.vcov_cl, cluster="~ firm", type="HC0", cadjust=False).table
    assert_matches_r(tests["Std. Error"].to_numpy(), np.sqrt(np.diag(want["hc0"])))
    with pytest.raises(rp.InputTypeError, match="type= would go to vcov"):
        rp.coeftest(fit, type="HC1")
    with pytest.raises(rp.InputTypeError, match=r"write vcov=rp\.vcov_hc"):
        rp.coeftest(fit, "HC1")
