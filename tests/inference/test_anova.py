"""anova's options, edge cases and refusals. test_differential.py has the ordinary cases."""

import numpy as np
import pytest
from support import assert_same_table

import rparity as rp


def test_options(r, gamma, fixed_theta):
    want = r["tables"]
    assert_same_table(rp.anova(gamma, dispersion=0.02), want["anova_dispersion"])
    assert_same_table(rp.anova(gamma, test=False), want["anova_none"])
    assert_same_table(rp.anova(gamma, test="none"), want["anova_none"])
    assert_same_table(rp.anova(fixed_theta), want["anova_fixed_theta"])
    assert_same_table(rp.anova(fixed_theta, test="F"), want["anova_fixed_theta_f"])


def test_models_without_terms(r, cars):
    null = rp.glm("am ~ 1", cars, family="binomial")
    assert_same_table(rp.anova(null), r["tables"]["anova_null"])
    assert np.isnan(rp.anova(null, test="Rao").table["Rao"]).all()
    assert_same_table(rp.anova(rp.lm("mpg ~ 0", cars)), r["tables"]["anova_empty"])


def test_several_fits(r, cars, linear):
    want, line = r["tables"], rp.lm("mpg ~ wt", cars)
    assert_same_table(rp.anova(linear, rp.glm("mpg ~ wt", cars)), want["anova_mixed"])
    assert_same_table(rp.anova(line, rp.lm("mpg ~ hp", cars), linear), want["anova_same_size"])
    dotted = rp.lm("mpg ~ .", cars[["mpg", "wt", "hp"]])
    assert_same_table(rp.anova(line, dotted), want["anova_dot"])


def test_the_same_rows_may_come_from_a_subset_or_a_smaller_frame(cars):
    small = rp.lm("mpg ~ wt", cars.dropna())
    assert rp.anova(small, rp.lm("mpg ~ wt + gappy", cars)).table["Res.Df"].tolist() == [27, 26]


@pytest.mark.parametrize(
    ("formula", "arguments", "cause"),
    [
        ("mpg ~ wt + gappy", {}, "Missing values cost one of them 3 of its rows"),
        ("mpg ~ wt + hp", {"subset": "hp > 70"}, "the same subset"),
        ("log(mpg) ~ wt + hp", {}, "responses are not the same"),
        ("mpg ~ wt + hp", {"weights": "gear"}, "the same weights"),
        ("mpg ~ wt + hp", {"family": "Gamma"}, "different distributions"),
    ],
)
def test_fits_that_cannot_be_compared(cars, formula, arguments, cause):
    with pytest.raises(rp.InputError, match=cause):
        rp.anova(rp.glm("mpg ~ wt", cars), rp.glm(formula, cars, **arguments))


def test_different_rows_with_the_same_responses_are_refused():
    gap = [1.0, 3, 2, 5, 4, 7]
    data = {"y": [0, 0, 1, 0, 1, 1], "a": [np.nan, *gap[1:]], "b": [2, np.nan, *gap[2:]]}
    with pytest.raises(rp.InputError, match="Missing values"):
        rp.anova(rp.lm("y ~ a", data), rp.lm("y ~ b", data))


def test_warnings(cars, logistic):
    with pytest.warns(rp.RparityWarning, match="fixed dispersion"):
        rp.anova(logistic, test="F")
    with pytest.warns(rp.RparityWarning, match="all but perfect"):
        rp.anova(rp.lm("twice ~ wt", cars))


def test_bad_arguments(linear, gamma):
    with pytest.raises(rp.InputError, match="at least one fit"):
        rp.anova()
    with pytest.raises(rp.InputError, match="Did you mean 'Chisq'"):
        rp.anova(gamma, test="chisq")
    with pytest.raises(rp.InputError, match="dispersion must be positive"):
        rp.anova(gamma, dispersion=0)
    with pytest.raises(rp.InputTypeError, match="each as an argument; got list"):
        rp.anova([linear, linear])


def test_a_notebook_gets_names_as_text(cars):
    fit = rp.lm("mpg ~ `<b>x</b>`", cars.rename(columns={"wt": "<b>x</b>"}))
    assert "<b>" not in (html := rp.anova(fit)._repr_html_())
    assert "&lt;b&gt;x" in html
