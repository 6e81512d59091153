"""step: its arguments, its rows, its printouts, and the validation of its search."""

import pickle

import numpy as np
import pandas as pd
import pytest
from support import reference

import rparity as rp
from rparity.selection.stepwise import training
from rparity.testing import assert_matches_r

AUTO = rp.datasets.load("Auto")
FOLDS = np.arange(len(AUTO)) % 5
PLAN = [(np.flatnonzero(j != FOLDS), np.flatnonzero(j == FOLDS)) for j in range(5)]
FULL = "mpg ~ weight + year + cylinders + horsepower"


def assert_path(found, want):
    assert found.best_fit.formula == want["formula"]
    assert list(found.table["Step"]) == list(want["moves"])
    assert_matches_r(found.table["AIC"].to_numpy(), want["aic"])
    assert_matches_r(found.best_fit.coefficients.to_numpy(), want["coefficients"])


def test_negative_binomial_follows_stepaic():
    want = reference("selection")
    fit = rp.glm_nb("Days ~ .^2", want["quine"])
    assert_path(rp.step(fit, {"upper": "~ .^2", "lower": "~ 1"}), want["quine_nb"])


def test_rows_are_those_complete_for_the_whole_scope():
    gaps = AUTO.assign(acceleration=AUTO["acceleration"].mask(AUTO.index.isin([2, 49, 199])))
    scope = "~ weight + year + acceleration + horsepower"
    with pytest.warns(rp.RparityWarning, match="fitted to the 389 rows that are complete"):
        found = rp.step(rp.lm("mpg ~ weight", gaps), scope)
    assert_path(found, reference("selection")["gaps"])
    assert "389 rows (3 left out)" in str(found)
    # Dropping the variable must not bring its rows back.
    with pytest.warns(rp.RparityWarning, match="389 rows"):
        found = rp.step(rp.lm(f"mpg {scope}", gaps))
    assert (found.best_fit.formula, found.best_fit.n) == ("mpg ~ weight + year", 389)
    assert len(rp.assess(found, rp.kfold(3), seed=1).y) == 389


def test_a_missing_response_changes_no_rows_and_needs_no_warning():
    gaps = AUTO.assign(mpg=AUTO["mpg"].mask(AUTO.index < 5))
    assert rp.step(rp.lm("mpg ~ 1", gaps), FULL).best_fit.n == 387


def test_subset_and_contrasts_reach_the_chosen_fit():
    data = AUTO.assign(origin=AUTO["origin"].astype(str), even=(AUTO.index % 2).astype(str))
    contrasts = {"origin": "contr.sum", "even": "contr.helmert"}
    fit = rp.lm("mpg ~ weight + origin + even", data, subset="year > 73", contrasts=contrasts)
    found = rp.step(fit, "~ . + year").best_fit
    want = rp.lm(found.formula, data, subset="year > 73", contrasts={"origin": "contr.sum"})
    assert found.formula == "mpg ~ weight + origin + year"
    pd.testing.assert_series_equal(found.coefficients, want.coefficients)


def test_a_fit_can_be_a_bound():
    null, full = rp.lm("mpg ~ cylinders", AUTO), rp.lm("mpg ~ . - name", AUTO)
    found = rp.step(null, {"lower": null, "upper": full})
    scope = {"lower": "~ cylinders", "upper": f"~ {' + '.join(AUTO.columns[1:8])}"}
    assert found.best_fit.formula == rp.step(null, scope).best_fit.formula
    assert found.best_fit.formula.startswith("mpg ~ cylinders + ")


def test_a_term_that_update_respells_stays_in_every_candidate():
    """R's add1 leaves `weight:origin` out here, because the wider formula has `origin:weight`."""
    data = AUTO.assign(origin=AUTO["origin"].astype(str))
    fit = rp.lm("mpg ~ weight:origin", data)
    found = rp.step(fit, "~ . + origin + year", direction="forward", steps=1)
    assert found.best_fit.formula == "mpg ~ year + weight:origin"
    assert found.table["Resid. Dev"][1] == pytest.approx(found.best_fit.deviance, rel=1e-12)


def test_forward_search_among_more_terms_than_rows():
    wide = reference("selection")["wide"]
    scope = "~ " + " + ".join(wide.columns[:-1])
    found = rp.step(rp.lm("y ~ 1", wide), scope, direction="forward", steps=6)
    which = reference("selection")["wide_forward"]["which"][-1][1:]
    assert set(found.best_fit.coefficients.index[1:]) == set(wide.columns[:-1][which])
    with pytest.raises(rp.InputError, match="12 coefficients for 12 rows, fits exactly"):
        rp.step(rp.lm("y ~ .", wide))
    with pytest.warns(rp.RparityWarning, match="fits exactly"):
        rp.step(rp.lm("y ~ 1", wide), scope)


def test_a_scope_too_wide_to_build_gives_the_same_path(monkeypatch):
    fit = rp.lm(FULL, AUTO)
    want = rp.step(fit, "~ .^3")
    monkeypatch.setattr(training, "_WIDEST", 3)
    pd.testing.assert_frame_equal(rp.step(fit, "~ .^3").table, want.table, rtol=1e-9)


def test_rows_of_weight_zero_do_not_count_as_degrees_of_freedom():
    found = rp.step(rp.lm(FULL, AUTO, weights=(AUTO["year"] > 70) * 1.0))
    assert found.table["Resid. Df"].iloc[-1] == found.best_fit.df_residual


def test_it_prints_nothing_unless_asked(capsys):
    found = rp.step(rp.lm(FULL, AUTO), k=np.log(392))
    assert capsys.readouterr().out == ""
    lines = str(found).splitlines()
    assert lines[0] == "step: by AIC with k = 5.971, 392 rows"
    assert lines[-1] == "Chosen: mpg ~ weight + year"
    labels = [label.get_text() for label in found.plot().get_yticklabels()]
    assert labels == ["start", *found.table["Step"][1:]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scope": "~ weight"}, "which the upper scope lacks"),
        ({"scope": {"lower": "~ origin"}}, "The lower scope has origin"),
        ({"scope": {"uper": "~ ."}}, "Did you mean 'upper'"),
        ({"scope": ["~ 1", "~ ."]}, "scope must be a formula"),
        ({"scope": "~ . + wieght"}, "wieght"),
        ({"direction": "forwards"}, "Did you mean 'forward'"),
        ({"k": -1}, "k and scale must be 0 or more"),
        ({"steps": 1.5}, "steps must be a whole number"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(rp.RparityError, match=message):
        rp.step(rp.lm(FULL, AUTO), **arguments)


def test_what_has_no_aic_is_refused():
    with pytest.raises(rp.InputError, match="quasipoisson family has no AIC"):
        rp.step(rp.glm("cylinders ~ weight", AUTO, family="quasipoisson"))
    with pytest.warns(rp.RparityWarning):
        fractions = rp.glm("mpg ~ weight", AUTO, family="poisson")
    with pytest.raises(rp.InputError, match="not whole numbers"):
        rp.step(fractions)
    with pytest.raises(rp.RparityError, match="Pass its best_fit"):
        rp.step(rp.step(rp.lm(FULL, AUTO)))


SEARCHES = {
    "lm": lambda: rp.step(
        rp.lm(
            "mpg ~ splines::ns(horsepower, 3) + weight + acceleration + cylinders",
            AUTO,
            weights="year",
        ),
        "~ . + poly(displacement, 2) + weight:acceleration",
        k=6,
    ),
    "binomial": lambda: rp.step(
        rp.glm(
            "I(mpg > 25) ~ weight + year + acceleration + factor(origin) + cylinders",
            AUTO,
            family="binomial",
        )
    ),
    "nb": lambda: rp.step(
        rp.glm_nb("horsepower ~ weight + year + mpg + origin + offset(log(cylinders))", AUTO)
    ),
}


@pytest.mark.parametrize("name", SEARCHES)
def test_assess_repeats_the_search_as_a_loop_in_r_does(name):
    want = reference("selection")["assessed"][name]
    found = rp.assess(pickle.loads(pickle.dumps(SEARCHES[name]())), PLAN, loss="squared")
    assert_matches_r(found.error, np.mean((found.y - want["predicted"]) ** 2))
    for term, share in found.chosen.items():
        assert share == np.mean([term in terms.split(" + ") for terms in want["terms"]])


def test_resamples_with_repeats_search_on_the_repeated_rows():
    rows = np.random.default_rng(0).integers(0, 300, 300)
    plan = [(rows, np.arange(300, 392))]
    chosen = rp.step(rp.lm(FULL, AUTO.iloc[rows]), "~ .^2").best_fit
    want = np.mean((AUTO["mpg"] - chosen.predict(AUTO))[300:] ** 2)
    assert rp.assess(rp.step(rp.lm(FULL, AUTO), "~ .^2"), plan).error == pytest.approx(want)


def test_drawn_responses_each_get_their_own_search():
    drawn = np.random.default_rng(1).normal(AUTO["mpg"], 15, (3, len(AUTO)))
    found = rp.step(rp.lm(FULL, AUTO))._model.fit_responses(drawn)
    want = [rp.step(rp.lm(FULL, AUTO.assign(mpg=y))).best_fit.fitted for y in drawn]
    np.testing.assert_allclose(found, want)


def test_the_result_points_to_its_fit():
    with pytest.raises(AttributeError, match=r"Use \.best_fit\.summary"):
        rp.step(rp.lm(FULL, AUTO)).summary()


def test_compare_and_tune_take_searches():
    fit = rp.lm(FULL, AUTO)
    tuned = rp.tune(lambda k: rp.step(fit, k=k), [0, 1e6], PLAN)
    compared = rp.compare({"all": fit, "none": rp.lm("mpg ~ 1", AUTO)}, PLAN)
    np.testing.assert_allclose(tuned.table["error"], compared.table["error"])


def test_cv_glm_of_a_search_is_refused_with_both_ways_forward():
    found = rp.step(rp.lm(FULL, AUTO))
    with pytest.raises(rp.RparityError, match=r"(?s)best_fit.*assess|assess.*best_fit"):
        rp.cv_glm(found)
    assert rp.cv_glm(found.best_fit).delta[0] == pytest.approx(
        rp.cv_glm(found.best_fit.formula, AUTO).delta[0]
    )


def test_a_level_that_a_training_set_lacks_is_named():
    data = AUTO.assign(kind=np.where(AUTO.index == 0, "rare", np.where(FOLDS < 2, "a", "b")))
    with pytest.raises(rp.InputError, match="kind has the level 'rare'"):
        rp.assess(rp.step(rp.lm("mpg ~ weight + kind", data), {"lower": "~ kind"}), PLAN)


def test_a_lacking_level_is_no_fault_unless_it_is_chosen():
    data = AUTO.assign(kind=["rare", *np.resize(["a", "b"], len(AUTO) - 1)])
    formula, want = "mpg ~ weight + year + kind", reference("selection")["rare"]
    found = {
        "step": rp.step(rp.lm(formula, data), k=20),
        "subsets": rp.regsubsets(formula, data).of_size(2),
    }
    assert_matches_r({k: rp.assess(s, PLAN).predictions.ravel() for k, s in found.items()}, want)


@pytest.mark.parametrize("kind", ["lm", "binomial", "nb"])
def test_a_trace_with_tests_is_rs(kind, capsys):
    want = reference("selection")
    if kind == "lm":
        rp.step(rp.lm("mpg ~ weight + cylinders", AUTO), "~ . * acceleration", test="F")
    elif kind == "binomial":
        fit = rp.glm("I(mpg > 25) ~ weight + acceleration", AUTO, family="binomial")
        rp.step(fit, "~ . + year", test="Chisq")
    else:
        rp.step(rp.glm_nb("Days ~ Sex + Lrn", want["quine"]), "~ . + Eth", test="Chisq")
    # R's quotation marks in the legend depend on its locale.
    printed = " ".join(want["tested"][kind]).translate({0x2018: "'", 0x2019: "'"})
    assert capsys.readouterr().out.split() == printed.split()


def test_a_test_is_checked_even_if_nothing_is_printed(capsys):
    rp.step(rp.lm(FULL, AUTO), test="F", trace=False)
    assert not capsys.readouterr().out
    with pytest.raises(rp.InputError, match="test must be one of"):
        rp.step(rp.lm(FULL, AUTO), test="Rao", trace=False)


def test_a_scope_can_be_rs_text_of_a_list():
    fit = rp.lm("mpg ~ cylinders", AUTO)
    found = rp.step(fit, "list(lower = ~ cylinders, upper = mpg ~ . + weight * year)")
    want = rp.step(fit, {"lower": "~ cylinders", "upper": "~ . + weight * year"})
    assert found.best_fit.formula == want.best_fit.formula != fit.formula
    with pytest.raises(rp.InputError, match="must name its formulas"):
        rp.step(fit, "list(~ 1, ~ .)")


def test_the_response_of_a_scope_counts_for_nothing():
    null = rp.lm("mpg ~ 1", AUTO)
    assert_path(rp.step(null, "year ~ weight + year"), reference("selection")["other_response"])
    assert rp.step(null, rp.lm("year ~ weight + mpg", AUTO)).best_fit.formula == "mpg ~ weight"


def test_criteria_describe_the_winner():
    for found in rp.step(rp.lm(FULL, AUTO)), rp.regsubsets(FULL, AUTO).of_size(2):
        criteria = rp.criteria(found)
        assert_matches_r([criteria.aic, criteria.bic], reference("selection")["best_two"])
