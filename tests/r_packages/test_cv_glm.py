import dataclasses
import pickle

import numpy as np
import pytest
from support import reference

import rparity as rp
from rparity.testing import assert_matches_printed, assert_matches_r

R = reference("cv_glm")
SETS = reference("datasets") | {name: rp.datasets.load(name) for name in ("Auto", "BostonHousing")}
SETS["mtcars"]["alone"] = (np.arange(32) == 4) * 1.0
quietly = pytest.mark.filterwarnings("ignore::rparity.errors.RparityWarning")


def root_mean_square(y, yhat):
    return np.sqrt(np.mean((y - yhat) ** 2))


BINOMIAL = {"family": "binomial"}
CASES = {
    "auto_line": ("mpg ~ horsepower", "Auto", {}),
    "auto_raw_ten": ("mpg ~ poly(horsepower, 10, raw = TRUE)", "Auto", {}),
    "auto_ns": ("mpg ~ ns(horsepower, 4)", "Auto", {}),
    "auto_ns_tenfold": ("mpg ~ ns(horsepower, 4) + factor(origin)", "Auto", {"k": 10}),
    "boston": ("medv ~ .", "BostonHousing", {"k": 10}),
    "boston_loo": ("medv ~ .", "BostonHousing", {}),
    "boston_logistic": ("chas ~ nox + rm + medv", "BostonHousing", BINOMIAL),
    "bs": ("mpg ~ bs(hp, df = 4)", "mtcars", {}),
    "weights": ("mpg ~ wt", "mtcars", {"weights": "cyl"}),
    "eleven": ("mpg ~ wt", "mtcars", {"k": 10}),
    "misclassified": ("am ~ wt", "mtcars", {"k": 8, "cost": "zero_one", **BINOMIAL}),
    "brier": ("am ~ wt", "mtcars", {"k": 8, **BINOMIAL}),
    "absolute": ("mpg ~ wt", "mtcars", {"k": 4, "cost": "absolute"}),
    "root": ("mpg ~ wt", "mtcars", {"k": 4, "cost": root_mean_square}),
    "deviance": (
        "breaks ~ wool + tension",
        "warpbreaks",
        {"k": 6, "family": "poisson", "cost": "deviance"},
    ),
    "cbind": ("cbind(ncases, ncontrols) ~ agegp", "esoph", {"k": 8, **BINOMIAL}),
    "separated": ("am ~ wt + hp + qsec", "mtcars", BINOMIAL),
    "nearly_separated": ("am ~ wt + hp", "mtcars", BINOMIAL),
    "leverage_one": ("mpg ~ wt + alone", "mtcars", {}),
    "leverage_one_poisson": ("carb ~ wt + alone", "mtcars", {"k": 4, "family": "poisson"}),
    # From here on, R's answer is for the rows used, or with the column computed beforehand.
    "complete_rows": ("Ozone ~ Solar.R + ns(Wind, 3)", "airquality", {"k": 10}),
    "subset_rows": ("mpg ~ wt", "mtcars", {"k": 7, "subset": "cyl > 4"}),
    "centred": ("mpg ~ I(wt - mean(wt)) + I((wt - mean(wt))^2)", "mtcars", {"k": 4}),
    "releveled": ('mpg ~ relevel(factor(gear), "4")', "mtcars", {}),
}


@quietly
@pytest.mark.parametrize("name", CASES)
def test_against_r(name):
    formula, data, arguments = CASES[name]
    rp.set_seed(1)
    result = rp.cv_glm(formula, SETS[data], **arguments)
    assert_matches_r(result.delta, R[name]["delta"])
    assert (result.k, rp.runif(1)[0]) == (R[name]["k"], R[name]["next_draw"])
    of_cv = {key: arguments[key] for key in {"k", "cost"} & set(arguments)}
    fit = rp.glm(formula, SETS[data], **{k: v for k, v in arguments.items() if k not in of_cv})
    assert_matches_r(rp.cv_glm(fit, seed=1, **of_cv).delta, R[name]["delta"])


def test_printed_digits(auto, mtcars):
    assert_matches_printed(rp.cv_glm("mpg ~ horsepower", auto).delta, "[1] 24.23151 24.23114")
    raw_ten = rp.cv_glm("mpg ~ poly(horsepower, 10, raw = TRUE)", auto)
    assert_matches_printed(raw_ten.delta, "[1] 19.49093 19.48857")
    assert_matches_printed(rp.cv_glm("mpg ~ bs(hp, df = 4)", mtcars).delta.raw, "[1] 14.299")
    assert_matches_printed(rp.cv_glm("mpg ~ wt", mtcars, weights="cyl").delta.raw, "[1] 10.580")


def test_folds_errors_and_predictions(mtcars):
    assert_matches_r(rp.cv_glm("mpg ~ wt + hp", mtcars, k=5, seed=3), R["folds"])


def test_own_folds_draw_nothing(mtcars):
    labels = np.array(list("vwxyz"))[R["folds"]["folds"]]
    rp.set_seed(1)
    result = rp.cv_glm("mpg ~ wt + hp", mtcars, folds=labels)
    assert_matches_r(result.delta, R["folds"]["delta"])
    assert_matches_r(result.fold_errors, R["folds"]["fold_errors"])
    assert result.folds.tolist() == labels.tolist()
    assert rp.runif(1) == rp.RNG(1).runif(1)


def test_a_private_seed_ignores_the_shared_stream(mtcars):
    rp.set_seed(99, sample_kind="Rounding")
    assert_matches_r(rp.cv_glm("mpg ~ wt + hp", mtcars, k=5, seed=3).delta, R["folds"]["delta"])
    assert rp.runif(1) == rp.RNG(99).runif(1)


@quietly
def test_k_moves_as_in_r():
    for n, want in zip((5, 13, 32, 45), R["adjusted_k"], strict=True):
        data = {"y": np.sin(np.arange(n))}
        assert [rp.cv_glm("y ~ 1", data, k=k, seed=1).k for k in range(2, n + 1)] == want.tolist()


def test_a_moved_k_is_reported(mtcars):
    with pytest.warns(rp.RparityWarning, match="k has been set to 11"):
        rp.cv_glm("mpg ~ wt", mtcars, k=10)


def test_an_lm_fit_gives_the_gaussian_answer(auto):
    assert_matches_r(rp.cv_glm(rp.lm("mpg ~ horsepower", auto)).delta, R["auto_line"]["delta"])


def test_rows_left_out_are_counted():
    result = rp.cv_glm("Ozone ~ Solar.R", SETS["airquality"], k=10)
    assert (result.n, result.n_dropped) == (111, 42)
    assert "111 rows (42 left out)" in str(result)


def test_a_column_that_depends_on_all_rows_gives_rs_number_if_made_beforehand(mtcars):
    with pytest.warns(rp.RparityWarning, match=r"I\(wt - mean\(wt\)\).*its number differs"):
        rp.cv_glm("mpg ~ I(wt - mean(wt))", mtcars, k=4)
    cars = mtcars.drop("Maserati Bora")
    cars["band"] = rp.model_matrix("~ cut(hp, 3, labels = FALSE)", cars).iloc[:, 1]
    result = rp.cv_glm("mpg ~ factor(band)", cars, k=4, seed=1)
    assert_matches_r(result.delta, R["banded"]["delta"])


def test_leave_one_out_with_a_poly_of_two_variables(mtcars):
    # R cannot predict one row from such a term; these columns span the same space.
    spelt_out = rp.cv_glm("mpg ~ wt * hp + I(wt^2) + I(hp^2)", mtcars)
    assert_matches_r(rp.cv_glm("mpg ~ poly(wt, hp, degree = 2)", mtcars).delta, spelt_out.delta)


def test_an_empty_fold_weighs_nothing(mtcars):
    want = R["empty_fold"]
    result = rp.cv_glm("mpg ~ wt", mtcars.head(13), k=6, seed=want.pop("seed"))
    assert_matches_r(result, want)


def test_a_binary_response_is_labelled(mtcars):
    result = rp.cv_glm("am ~ wt", mtcars, family="binomial", k=8, seed=1)
    assert_matches_r(result.misclassification_rate, R["misclassified"]["delta"][0])
    assert "Brier score" in str(result)
    assert "Misclassification rate" in str(result)
    assert "Cost: root_mean_square" in str(rp.cv_glm("mpg ~ wt", mtcars, cost=root_mean_square))


def test_each_warning_comes_once_with_its_count(mtcars):
    with pytest.warns(rp.RparityWarning) as caught:
        rp.cv_glm("am ~ wt + hp + qsec", mtcars, family="binomial")
    texts = [str(each.message) for each in caught]
    assert len(texts) == len(set(texts)) <= 2
    assert any("32 of 32 refits: fitted probabilities numerically 0 or 1" in t for t in texts)
    assert {each.filename for each in caught} == {__file__}


def test_the_result_is_frozen_and_pickles(mtcars):
    result = rp.cv_glm("mpg ~ ns(wt, 2)", mtcars, k=4, cost=lambda y, yhat: np.abs(y - yhat).mean())
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.delta, str(copy)) == (result.delta, str(result))
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.k = 3


@pytest.mark.parametrize(
    ("formula", "arguments", "message"),
    [
        ("mpg ~ wt", {"k": 1}, "k must be from 2 to the number of rows, 32; got 1"),
        ("mpg ~ wt", {"k": 33}, "k must be from 2"),
        ("mpg ~ wt", {"folds": [1, 2]}, "folds has 2 values, but the data has 32 rows"),
        ("mpg ~ wt", {"folds": [1] * 32}, "at least 2 folds"),
        ("mpg ~ wt", {"folds": [1, None] * 16}, "missing for 16 rows"),
        ("mpg ~ wt", {"cost": "absolut"}, "Did you mean 'absolute'"),
        ("mpg ~ wt", {"cost": "zero_one"}, "needs classes or proportions"),
        ("mpg ~ wt", {"cost": lambda y, yhat: y - yhat, "k": 4}, "must return one number"),
        ("mpg ~ wt", {"cost": lambda y, yhat: np.inf, "k": 4}, "The cost is inf on fold 0"),
        ("mpg ~ factor(carb)", {}, r"(?s)factor\(carb\).*'[68]'.*fold \d+"),
        ("mtcars$mpg ~ mtcars$wt", {}, "mpg ~ wt"),
    ],
)
def test_bad_input(mtcars, formula, arguments, message):
    with pytest.raises(ValueError, match=message):
        rp.cv_glm(formula, mtcars, seed=1, **arguments)


def test_calls_in_r_s_order_are_refused(mtcars):
    fit = rp.glm("mpg ~ wt", mtcars)
    with pytest.raises(TypeError, match="the data does not come first"):
        rp.cv_glm(mtcars, fit)
    with pytest.raises(TypeError, match="brings its own family"):
        rp.cv_glm(fit, family="poisson")
    with pytest.raises(TypeError, match="'K'"):
        rp.cv_glm(fit, K=10)


def test_an_id_column_is_refused_before_the_fit_to_all_rows(monkeypatch):
    monkeypatch.setattr("rparity.models.glm.solver.GLMSolver.solution", None)
    data = {"y": [0, 1] * 150, "name": [f"id{i}" for i in range(300)]}
    with pytest.raises(rp.InputError, match=r"\. - name"):
        rp.cv_glm("y ~ .", data, family="binomial", k=10)
