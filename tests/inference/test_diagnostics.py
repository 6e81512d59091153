"""Influence, collinearity, outliers, tests of the variance, robust errors, and the panels."""

import numpy as np
import pytest
from matplotlib import pyplot
from support import assert_same_table

import rparity as rp
from rparity.testing import assert_matches_r


def numbers(test):
    return [test.statistic, test.df, test.p_value]


def test_printed_as_in_r(r, linear):
    want = r["diagnostics"]
    assert str(rp.vif(linear)) == want["vif"]
    assert str(rp.ncv_test(linear)).split() == want["ncv"].split()
    assert str(rp.bptest(linear)).splitlines()[-1] == want["bp"].strip().splitlines()[-1]
    # R numbers the row from 1.
    ours, theirs = str(rp.outlier_test(linear)).split(), want["outlier"].split()
    assert int(ours.pop(-4)) == int(theirs.pop(-4)) - 1
    assert ours == theirs


def test_options(r, cars, linear, weighted, gamma):
    want = r["diagnostics"]
    assert_matches_r(gamma.rstandard_pearson, want["pearson"])
    listed = rp.outlier_test(linear, cutoff=np.inf, n_max=4).table
    assert_matches_r(listed["rstudent"].to_numpy(), want["outliers"])
    assert_matches_r(numbers(rp.ncv_test(weighted, "~ wt + cyl")), want["ncv_formula"])
    assert_matches_r(numbers(rp.ncv_test(linear, "~ gappy")), want["ncv_missing"])
    assert_matches_r(numbers(rp.bptest(linear, "~ wt * hp")), want["bp_formula"])
    assert_matches_r(numbers(rp.bptest(linear, "~ gappy")), want["bp_missing"])
    assert_matches_r(rp.bptest(weighted, studentize=False).table.to_numpy()[0], want["bp_plain"])


@pytest.mark.parametrize("weight", [0.1, 2, 1000])
def test_equal_weights_of_any_size_leave_bptest_alone(r, linear, weight):
    fit = linear.update(weights=np.full(linear.n, weight))
    assert_matches_r(numbers(rp.bptest(fit)), r["diagnostics"]["bp_unweighted"])


def test_bptest_has_an_intercept_although_the_fit_has_none(r, cars):
    assert_matches_r(numbers(rp.bptest(rp.lm("mpg ~ 0 + wt", cars))), r["diagnostics"]["bp_origin"])


def test_rows_of_weight_0_do_not_count_in_a_test(r, cars):
    fit, want = rp.lm("mpg ~ wt + hp", cars, weights="w"), r["diagnostics"]
    assert_matches_r(numbers(rp.ncv_test(fit)), want["ncv_zero_weights"])
    p_values = rp.drop1(fit, test="Chisq").table["Pr(>Chi)"]
    assert_matches_r(p_values.to_numpy(), want["drop_zero_weights"])


def test_bptest_keeps_the_offset_that_lmtest_forgets(r, cars):
    fit = rp.lm("mpg ~ wt + offset(qsec)", cars)
    assert_matches_r(numbers(rp.bptest(fit)), r["diagnostics"]["bp_offset"])


def test_rows_of_weight_0_do_not_shrink_the_sandwich(r, cars):
    fit = rp.lm("mpg ~ wt + hp", cars, weights="w")
    assert_matches_r(rp.vcov_hc(fit, "HC1"), r["diagnostics"]["hc_zero_weights"])


def test_a_row_of_leverage_1(cars):
    fit = rp.lm("mpg ~ poly(hp, 5, raw = TRUE) + lone", cars)
    for values in (fit.rstandard, fit.rstudent, fit.cooks_distance, fit.dffits):
        assert np.flatnonzero(np.isnan(values)).tolist() == [6]
    with pytest.warns(rp.RparityWarning, match="row 6 has leverage 1 .* HC3 is undefined"):
        assert rp.vcov_hc(fit).isna().all(axis=None)
    with pytest.warns(rp.RparityWarning, match="leverage 1 .* not drawn: 6"):
        pyplot.close(fit.plot())


def test_a_saturated_fit_has_no_influence_and_no_tests(cars):
    fit = rp.lm("mpg ~ wt + hp", cars[:3])
    assert fit.deviance == 0
    assert fit.dfbetas.isna().all(axis=None)
    assert fit.confint().isna().all(axis=None)
    with pytest.warns(rp.RparityWarning, match="all but perfect"):
        assert rp.anova(fit).table["Pr(>F)"].isna().all()


def test_dfbetas_are_the_changes_that_refits_give(cars):
    fit = rp.lm("mpg ~ wt + twice + gappy", cars, weights="gear")
    without = fit.update(data=cars.drop(index=5))
    scale = np.sqrt(np.diag(fit.vcov) * without.dispersion / fit.dispersion)
    want = ((fit.coefficients - without.coefficients) / scale).dropna()
    assert_matches_r(fit.dfbetas.loc[5], want)


def test_coeftest(r, cars, logistic, gamma):
    want, aliased = r["tables"], rp.lm("mpg ~ wt + twice + hp", cars)
    assert_same_table(rp.coeftest(gamma), want["coeftest_plain"])
    assert_same_table(rp.coeftest(aliased), want["coeftest_aliased"])
    robust = rp.vcov_hc(logistic)
    for vcov in (rp.vcov_hc, robust.to_numpy(), robust.iloc[::-1, ::-1]):
        assert_same_table(rp.coeftest(logistic, vcov, df=30), want["coeftest_df"])


def test_refusals(cars, linear, logistic):
    with pytest.raises(rp.InputError, match="Earlier columns span twice"):
        rp.vif(rp.lm("mpg ~ wt + twice + hp", cars))
    with pytest.raises(rp.InputError, match="at least two terms"):
        rp.vif(logistic)
    with pytest.raises(rp.InputError, match="too few residual degrees of freedom"):
        rp.outlier_test(rp.lm("mpg ~ wt", cars[:3]))
    with pytest.raises(rp.InputError, match="needs a linear model"):
        rp.ncv_test(logistic)
    for test in (rp.ncv_test, rp.bptest):
        with pytest.raises(rp.InputError, match="besides a constant"):
            test(rp.lm("mpg ~ 1", cars))
        with pytest.raises(rp.InputTypeError, match="must be a formula"):
            test(linear, "wt")
    with pytest.raises(rp.InputTypeError, match="Write n_max="):
        rp.outlier_test(linear, **{"n.max": 3})
    with pytest.raises(rp.InputError, match="Did you mean 'HC3'"):
        rp.vcov_hc(linear, "hc3")
    with pytest.raises(rp.InputError, match="named alike"):
        rp.coeftest(logistic, linear.vcov)
    with pytest.raises(rp.InputError, match="3 rows, but the fit has 2"):
        rp.coeftest(logistic, np.eye(3))


def test_the_panels_show_the_fit_s_diagnostics(cars):
    fit = rp.lm("mpg ~ wt + gappy", cars, weights="w")
    figure, used = fit.plot(), fit.prior_weights > 0
    first, quantiles, _, leverage = figure.axes
    assert first.get_title() == "Residuals vs Fitted"
    points = np.column_stack([fit.fitted, fit.residuals()])[used]
    np.testing.assert_allclose(first.collections[0].get_offsets(), points)
    np.testing.assert_allclose(quantiles.collections[0].get_offsets()[:, 1], fit.rstandard[used])
    assert leverage.texts[0].get_text() == str(fit.rows[np.nanargmax(fit.cooks_distance)])
    pyplot.close(figure)


def test_panels_of_odd_fits_on_given_axes(cars, logistic):
    odd = rp.lm("mpg ~ 1", cars), rp.lm("mpg ~ wt", cars[:4]), logistic
    figure, axes = pyplot.subplots(len(odd), 6)
    for fit, row in zip(odd, axes, strict=True):
        assert fit.plot(range(1, 7), ax=row) is figure
    assert "leverage is constant" in axes[0, 4].get_xlabel()
    with pytest.raises(rp.InputError, match="from 1 to 6"):
        logistic.plot(7)
    with pytest.raises(rp.InputError, match="each of 4 panels"):
        logistic.plot(ax=axes[0, 0])
    pyplot.close(figure)
