"""regsubsets: dependent columns, its arguments and results, and the validation of its search."""

import pickle

import numpy as np
import pandas as pd
import pytest
from support import reference

import rparity as rp
from rparity.selection.subsets.search import SubsetSearch
from rparity.testing import assert_matches_r

AUTO = rp.datasets.load("Auto")
ALL = "mpg ~ . - name"
FOLDS = np.arange(len(AUTO)) % 5
PLAN = [(np.flatnonzero(j != FOLDS), np.flatnonzero(j == FOLDS)) for j in range(5)]


@pytest.mark.parametrize("method", ["forward", "backward", "exhaustive"])
def test_more_columns_than_rows(method):
    want = reference("selection")
    with pytest.warns(rp.RparityWarning, match=r"span 9 others \(V12, V13"):
        found = rp.regsubsets("y ~ .", want["wide"], method=method, nvmax=6)
    want = want[f"wide_{method}"]
    assert (found.which.to_numpy() == want["which"]).all()
    for name in ("rss", "adjr2", "bic"):
        assert_matches_r(found.table[name].to_numpy(), want[name])
    assert found.table["cp"].isna().all()


@pytest.mark.parametrize("method", ["forward", "backward", "seqrep", "exhaustive"])
def test_dependent_columns(method):
    data = AUTO.iloc[:, :5].assign(
        total=AUTO["weight"] + 10 * AUTO["horsepower"],
        twice=2 * AUTO["cylinders"],
        acceleration=AUTO["acceleration"],
        year=AUTO["year"],
    )
    with pytest.warns(rp.RparityWarning, match=r"\(total, twice\).*largest size is 6"):
        found = rp.regsubsets("mpg ~ .", data, method=method)
    want = reference("selection")["dependent"]
    assert list(found.which.columns) == list(want["names"])
    for size in found.table.index:
        fit = rp.lm(f"mpg ~ {' + '.join(found.coefficients(size).index[1:])}", data)
        pd.testing.assert_series_equal(found.coefficients(size), fit.coefficients, rtol=1e-8)
    if method == "exhaustive":
        for name in ("rss", "adjr2", "cp", "bic"):
            assert_matches_r(found.table[name].to_numpy(), want[name])
        # Of subsets that tie, the one with the earlier columns wins.
        assert not found.which["twice"].any()


def test_predict_is_that_of_the_subsets_own_fit():
    formula = "mpg ~ poly(horsepower, 3) + factor(origin) + weight + offset(year / 2)"
    train, new = AUTO[FOLDS > 0], AUTO[FOLDS == 0]
    found = rp.regsubsets(formula, train, weights="cylinders", nvmax=None)
    fit = rp.lm(formula, train, weights="cylinders")
    np.testing.assert_allclose(found.predict(new, 6), fit.predict(new))
    np.testing.assert_allclose(found.of_size(6).predict(), fit.fitted)
    assert found.table["rss"][6] == pytest.approx(fit.deviance)


def test_a_matrix_and_a_response():
    want, x = reference("selection"), AUTO.iloc[:, 1:8].to_numpy()
    found = rp.regsubsets(x, AUTO.mpg)
    assert_matches_r(found.coefficients(3), want["bare_matrix"])
    np.testing.assert_allclose(found.predict(x[:5], 3), found.predict(size=3)[:5])
    with pytest.raises(rp.InputError, match="rows x 7 columns"):
        found.predict(x[:, :3], 3)
    with pytest.raises(rp.RparityError, match="Give the size"):
        found.predict(x)
    by_formula = rp.regsubsets(ALL, AUTO).of_size(3)
    assert rp.assess(found.of_size(3), PLAN).error == rp.assess(by_formula, PLAN).error

    x = rp.model_matrix("~ log(weight) * year", AUTO).iloc[:, 1:]
    found = rp.regsubsets(x=x, y=AUTO[["mpg"]])
    assert_matches_r(found.coefficients(2), want["named_matrix"])
    np.testing.assert_allclose(found.predict(x.iloc[:, ::-1], 2), found.predict(size=2))
    assert rp.regsubsets(x, AUTO.mpg, force_in="log(weight)").which["log(weight)"].all()


def test_cp_is_nan_where_the_columns_give_the_response_exactly():
    found = rp.regsubsets("I(weight / 3 + year) ~ weight + year + mpg", AUTO)
    assert found.table["cp"].isna().all()


def test_a_formula_without_an_intercept_keeps_every_column():
    found = rp.regsubsets("mpg ~ weight + year - 1", AUTO, weights="cylinders")
    fit = rp.lm("mpg ~ weight + year - 1", AUTO, weights="cylinders")
    pd.testing.assert_series_equal(found.coefficients(2), fit.coefficients)
    assert found.table["rsq"][2] == pytest.approx(1 - fit.deviance / fit.null_deviance)


def test_columns_are_forced_by_term_or_by_mask():
    formula = "mpg ~ weight + factor(origin) + year + horsepower"
    by_term = rp.regsubsets(formula, AUTO, force_in="factor(origin)", force_out=["weight"])
    by_mask = rp.regsubsets(
        formula, AUTO, force_in=np.array([0, 1, 1, 0, 0], bool), force_out={"weight"}
    )
    pd.testing.assert_frame_equal(by_term.which, by_mask.which)
    assert list(by_term.table.index) == [3, 4]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "stepwise"}, "method must be one of"),
        ({"nvmax": 0}, "nvmax must be a whole number"),
        ({"nbest": 10**6}, "nbest is past the limit"),
        ({"force_in": "wieght"}, "Did you mean 'weight'"),
        ({"force_in": [1, 2]}, r"write force_in=\['cylinders', 'displacement'\]"),
        ({"force_in": [0, 1]}, r"must name columns; got \[0, 1\]\.$"),
        ({"data": AUTO.assign(mpg=0.1)}, "mpg is constant"),
        ({"data": None}, "a formula and its data, or else x and y"),
        ({"formula": AUTO.iloc[:, 1:], "data": AUTO.mpg}, "'name' of x holds"),
        ({"formula": AUTO[["origin"]].astype("category"), "data": AUTO.mpg}, "holds category"),
        ({"formula": AUTO, "data": ALL}, "The formula comes first"),
        ({"formula": AUTO.iloc[:, 1:8], "data": AUTO.mpg[1:]}, "each of the 392 rows of x"),
        ({"formula": AUTO.iloc[:, [1, 2, 2]], "data": AUTO.mpg}, "displacement"),
        ({"force_in": [True, False]}, "2 truth values, but there are 7 columns"),
        ({"force_in": "year", "force_out": "year"}, "both have year"),
        ({"force_in": ["year", "weight"], "nvmax": 2}, "more than the 2 columns forced in"),
        ({"intercept": "no"}, "intercept must be True or False"),
        ({"formula": "mpg ~ 1"}, "no independent column"),
        ({"formula": "mpg ~ 0"}, "no independent column"),
        ({"formula": "name ~ weight"}, "name"),
        ({"formula": "mpg ~ year + I(-year) + weight", "force_in": ["year", "I(-year)"]}, "fewer"),
        ({"formula": "mpg ~ ."}, r"up to 8 of 307 columns.*really_big=True"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(rp.RparityError, match=message):
        rp.regsubsets(**{"formula": ALL, "data": AUTO, **arguments})


def test_a_size_must_have_been_searched():
    found = rp.regsubsets(ALL, AUTO, nvmax=3, method="forward")
    with pytest.raises(rp.InputError, match="size must be from 1 to 3"):
        found.of_size(4)
    with pytest.raises(rp.InputError, match="place must be at most 1"):
        found.coefficients(2, place=2)
    for validate in (rp.cv_glm, lambda s: rp.assess(s, PLAN)):
        with pytest.raises(rp.RparityError, match="of_size"):
            validate(found)
    with pytest.raises(rp.RparityError, match="assess"):
        rp.cv_glm(found.of_size(2))


def test_printout_and_plot():
    found = rp.regsubsets(ALL, AUTO, nvmax=3, nbest=2, method="backward")
    lines = str(found).splitlines()
    assert lines[0] == "regsubsets: mpg ~ . - name, backward search of 7 columns, 392 rows"
    assert lines[2].endswith("  weight")
    assert str(found.of_size(2)).splitlines()[2].split()[0] == "weight"
    ax = found.plot(scale="adjr2")
    assert ax.get_yticklabels()[0].get_text() == f"{found.table['adjr2'].max():.4g}"
    assert [label.get_text() for label in ax.get_xticklabels()] == list(found.which.columns)


@pytest.mark.parametrize("method", ["exhaustive", "seqrep"])
def test_tune_searches_once_a_split_with_what_its_rows_learn(method, monkeypatch):
    formula = "mpg ~ ns(horsepower, 3) + poly(weight, 2) + acceleration + factor(origin)"
    options = {"method": method, "weights": "year", "force_in": "acceleration"}
    found, sizes, runs = rp.regsubsets(formula, AUTO, **options), range(2, 8), []
    found, run = pickle.loads(pickle.dumps(found)), SubsetSearch.run
    monkeypatch.setattr(SubsetSearch, "run", lambda *given: runs.append(1) or run(*given))
    tuned = rp.tune(found.of_size, sizes, PLAN)
    assert len(runs) == len(PLAN)

    errors, shares = np.empty((len(AUTO), len(sizes))), 0
    for train, test in PLAN:
        own = rp.regsubsets(formula, AUTO.iloc[train], **options)
        predicted = np.column_stack([own.predict(AUTO.iloc[test], size) for size in sizes])
        errors[test] = (AUTO["mpg"].to_numpy()[test, None] - predicted) ** 2
        shares += own.which.loc[4] / len(PLAN)
    np.testing.assert_allclose(tuned.table["error"], errors.mean(axis=0), rtol=1e-9)
    chosen = tuned.assessments[2].chosen
    np.testing.assert_allclose(chosen, shares[chosen.index])


def test_a_forced_term_stays_forced_when_a_training_set_relabels_it():
    formula, term = "mpg ~ cut(acceleration, 3) + weight + year", "cut(acceleration, 3)"
    found = rp.regsubsets(formula, AUTO, force_in=term, method="forward")
    assert list(rp.assess(found.of_size(3), PLAN).chosen) == [1, 1, 1, 0]


def test_the_choice_of_size_can_be_assessed_too():
    found = rp.regsubsets(ALL, AUTO, method="forward")
    tuned = rp.tune(found.of_size, range(1, 8), rp.kfold(4), seed=1)
    assert rp.assess(tuned, rp.kfold(3), seed=1).chosen.sum() == pytest.approx(1)


def test_a_training_set_with_too_few_columns_uses_all_and_says_so():
    data = AUTO.assign(first=(AUTO.index == 0) * 1.0)
    largest = rp.regsubsets("mpg ~ weight + first", data, method="forward").of_size(2)
    with pytest.warns(rp.RparityWarning, match="too few independent columns"):
        found = rp.assess(largest, PLAN)
    assert found.chosen["first"] == 0.8
