"""drop1 and add1: scopes, options, and the cases in which R is wrong."""

import numpy as np
import pytest
from support import assert_same_table

import rparity as rp
from rparity.inference.marginality import addable, droppable
from rparity.testing import assert_matches_r


def test_drop1_scopes(r, cars, linear):
    want, crossed = r["tables"], rp.lm("mpg ~ wt * cyl + hp", cars)
    assert_same_table(rp.drop1(crossed), want["drop_marginal"])
    assert_same_table(rp.drop1(crossed, "~ .", test="F"), want["drop_all"])
    assert_same_table(rp.drop1(linear, ["cyl", "wt"], k=np.log(32)), want["drop_labels"])
    null = rp.glm("am ~ 1", cars, family="binomial")
    assert_same_table(rp.drop1(null, test="LRT"), want["drop_nothing"])


def test_drop1_options(r, linear, gamma, fixed_theta):
    want = r["tables"]
    assert_same_table(rp.drop1(linear, scale=6, test="Chisq"), want["drop_scale"])
    assert_same_table(rp.drop1(gamma, scale=0.02, test="LRT", k=3), want["drop_glm_scale"])
    assert_same_table(rp.drop1(fixed_theta, test="F"), want["drop_fixed_theta"])


def test_dropping_a_term_frees_the_one_that_it_aliased(r, cars):
    table = rp.drop1(rp.lm("mpg ~ wt + twice + hp", cars), test="F")
    assert_same_table(table, r["tables"]["drop_frees_aliased"])


def test_add1_scopes(r, cars, linear, logistic):
    want = r["tables"]
    assert_same_table(rp.add1(linear, "~ .^2", test="F"), want["add_pairs"])
    assert_same_table(rp.add1(logistic, ["qsec:drat", "vs"], test="Rao"), want["add_labels"])
    crossed = rp.lm("mpg ~ wt * cyl + hp", cars)
    for scope in (crossed, crossed.formula):
        assert_same_table(rp.add1(rp.lm("mpg ~ 1", cars), scope), want["add_fit"])


def test_add1_with_missing_values_uses_the_rows_that_all_terms_have(r, cars, logistic):
    with pytest.warns(rp.RparityWarning, match="29 of 32 rows"):
        table = rp.add1(logistic, "~ . + gappy + vs", test="LRT")
    assert_same_table(table, r["tables"]["add_missing"])
    # R counts the lost rows in F's degrees of freedom, so its answer on complete data is the judge.
    with pytest.warns(rp.RparityWarning, match="29 of 32 rows"):
        table = rp.add1(rp.lm("mpg ~ wt", cars), "~ . + gappy + vs", test="F")
    assert_same_table(table, r["tables"]["add_missing_f"])


def test_score_tests_agree_with_r_s_anova_where_its_add1_and_drop1_do_not(r, cars):
    exposed = rp.glm("carb ~ wt + offset(log(gear))", cars, family="poisson")
    assert_matches_r(
        rp.add1(exposed, "hp", test="Rao").table["Rao score"]["hp"], r["rao"]["offset"]
    )
    origin = rp.glm("carb ~ wt + hp - 1", cars, family="poisson")
    for table in (
        rp.drop1(origin, test="Rao"),
        rp.add1(origin.update("~ . - hp"), "hp", test="Rao"),
    ):
        assert_matches_r(table.table["Rao score"]["hp"], r["rao"]["origin"])


def test_add1_sees_the_data_as_they_were_at_the_fit(cars):
    fit = rp.lm("mpg ~ wt", cars)
    before = rp.add1(fit, "hp").table
    cars.loc[:5, "hp"] = 0.0
    assert rp.add1(fit, "hp").table.equals(before)


def test_marginality():
    a, b, c, ab, abc = ("a",), ("b",), ("c",), ("a", "b"), ("a", "b", "c")
    assert droppable([a, b, c, ab]) == [c, ab]
    assert droppable([a, b, c, ab], lower=[("b", "a")]) == [a, b, c]
    assert addable([a], [a, b, c, ab, abc]) == [b, c]
    assert addable([a, b, c], [a, b, c, ab, abc]) == [ab]
    with pytest.raises(rp.InputError, match="lower scope has c"):
        droppable([a], [c])


def test_refusals(cars, linear, logistic):
    with pytest.raises(rp.InputError, match=r"scope has hpp, .* Did you mean 'hp'"):
        rp.drop1(linear, "hpp")
    with pytest.raises(rp.InputError, match="The model has wt, hp, cyl, which the upper scope"):
        rp.add1(linear, "~ qsec")
    with pytest.raises(rp.InputError, match="no term to add"):
        rp.add1(linear, "~ .")
    with pytest.raises(rp.FormulaError, match="nowhere"):
        rp.add1(linear, "~ . + nowhere")
    with pytest.raises(rp.InputError, match="test must be one of"):
        rp.drop1(linear, test="Rao")
    with pytest.raises(rp.InputTypeError, match="scope must be a formula"):
        rp.drop1(linear, 3)
    with pytest.raises(rp.InputError, match="0 or more"):
        rp.drop1(linear, k=-1)
    with pytest.raises(rp.InputTypeError, match="drop1 needs a fit from lm, glm or glm_nb"):
        rp.drop1(rp.loess("mpg ~ wt", cars))
    with pytest.warns(rp.RparityWarning, match="quasibinomial"):
        rp.drop1(logistic, test="F")


def test_update(r, cars, gamma):
    summed = rp.lm("mpg ~ wt + cyl", cars, weights="gear", contrasts={"cyl": "contr.sum"})
    without = summed.update(". ~ . - cyl")
    fits = {
        "without": without,
        "back": without.update("~ . + cyl"),
        "response": summed.update("log(.) ~ . - 1"),
        "subset": summed.update(subset="hp > 70"),
        "unweighted": summed.update(weights=None),
        "family": gamma.update(family='Gamma("log")'),
    }
    assert_matches_r({name: fit.coefficients for name, fit in fits.items()}, r["update"])
    assert_matches_r(rp.add1(without, "hp").table["RSS"]["<none>"], without.deviance)
