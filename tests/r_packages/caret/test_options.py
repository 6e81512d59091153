"""Failed fits, `train(x, y)` and `var_imp`, against R."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.neighbors import KNeighborsClassifier
from support import reference

import rparity as rp
from rparity.r_packages.caret import train, train_control, var_imp
from rparity.testing import assert_matches_r

R = reference("caret_options")
CARS, CV = R["cars"], train_control("cv", 4)
LASSO = {"method": "glmnet", "tune_grid": {"alpha": 1, "lambda": [0.01, 0.1]}}


def assert_trains_as_r(name, seed, *given, warning="", **options):
    rng, want = rp.RNG(seed), R[name]
    with warnings.catch_warnings(record=True, action="always") as caught:
        fit = train(*given, seed=rng, **options)
    assert warning in "".join(str(each.message) for each in caught)
    assert_matches_r(fit.results, want["results"].reset_index(drop=True), atol=1e-12)
    if want["resample"] is not None:
        assert_matches_r(fit.resample, want["resample"].sort_values("Resample", ignore_index=True))
    assert (0 if fit.pred is None else fit.pred.pred.isna().sum()) == want["unpredicted"]
    assert rng.runif(1)[0] == want["after"]


@pytest.mark.parametrize(
    ("name", "data", "control"),
    [
        ("failing", "cars", train_control(number=12, save_predictions=True)),
        ("failing_pooled", "pair", train_control("LOOCV")),
    ],
)
def test_a_split_whose_fit_fails_is_left_out(name, data, control):
    assert R[name]["unpredicted"]
    options = {**LASSO, "tr_control": control, "warning": "the fit failed"}
    assert_trains_as_r(name, 1, "rare ~ wt + hp", R[data], **options)


def test_a_row_without_a_prediction_is_left_out():
    assert R["undefined"]["unpredicted"] == 1
    control = train_control("cv", 3, save_predictions=True)
    options = {"method": "glm", "family": "inverse.gaussian", "tr_control": control}
    assert_trains_as_r("undefined", 1, "y ~ x", R["far"], warning="has no prediction", **options)


def test_a_setting_that_always_fails_is_not_chosen_but_a_bad_one_is_an_error():
    def neighbours(*counts):
        options = {"tune_grid": {"n_neighbors": counts}, "tr_control": CV, "seed": 1}
        return train("factor(cyl) ~ wt", CARS, method=KNeighborsClassifier(), **options)

    with pytest.warns(rp.RparityWarning, match="of 8 refits: the fit failed.*n_neighbors = 30"):
        fit = neighbours(30, 3)
    assert fit.best_tune == {"n_neighbors": 3}
    np.testing.assert_array_equal(fit.results.Accuracy, [np.nan, neighbours(3).results.Accuracy[0]])
    with pytest.raises(ValueError, match="n_neighbors"):
        neighbours(3, -1)


def test_x_and_y_pair_their_rows_by_position():
    x = CARS[["wt"]].assign(cyl=CARS.cyl.astype(int).astype(str)).set_axis(CARS.index[::-1])
    y, before = CARS.vs.astype(int).astype("category"), x.copy()
    options = {"method": "glm", "tr_control": CV}
    assert_trains_as_r("x_and_y", 2, x, y, **options)
    assert_trains_as_r("x_and_y", 2, x=pl.DataFrame(x.to_dict("list")), y=list(y == 1), **options)
    pd.testing.assert_frame_equal(x, before)
    with pytest.warns(rp.RparityWarning, match="R's splits differ"):
        train(x.assign(wt=x.wt.mask(x.wt > 5)), CARS.mpg, method="lm", tr_control=CV)
    with pytest.raises(rp.InputError, match="a factor whole"):
        train(x, y, method="glmStepAIC")


def test_x_as_a_matrix():
    x, y = CARS.iloc[:, 1:7].to_numpy(), CARS.mpg.to_numpy()
    assert_trains_as_r("matrix", 3, x, y, method="glmnet", tr_control=CV)
    fit = train(x, y, method="glmnet", tune_grid={"alpha": 1, "lambda": 0.1}, tr_control=CV)
    assert_matches_r(fit.predict(x[:3]), R["predicted"])
    final = fit.final_model
    assert final.coefficients(fit.best_tune["lambda"]).equals(final.coefficients())
    assert final.plot().lines
    with pytest.raises(rp.InputError, match="7 columns, but x had 6"):
        fit.predict(CARS.iloc[:, :7].to_numpy())


@pytest.mark.parametrize(
    ("method", "formula", "options"),
    [
        ("lm", "mpg ~ wt + log(hp) + one + factor(cyl)", {}),
        ("glm", "factor(vs) ~ wt + hp + drat", {}),
        (
            "glmnet",
            "mpg ~ wt + log(hp) + disp",
            {"tune_grid": {"alpha": 1, "lambda": 0.1}, "pre_process": "scale"},
        ),
    ],
)
def test_var_imp(method, formula, options):
    fit = train(formula, CARS, method=method, tr_control=train_control("none"), **options)
    assert_matches_r(var_imp(fit), R["importance"][method]["scaled"])
    assert_matches_r(var_imp(fit, scale=False), R["importance"][method]["raw"])


def test_var_imp_refuses_what_caret_would_judge_without_the_model():
    fit = train("mpg ~ wt + hp", CARS, method="glmStepAIC", tr_control=train_control("none"))
    with pytest.raises(rp.InputError, match="Read final_model"):
        var_imp(fit)


def test_a_table_with_margins_is_refused():
    with pytest.raises(rp.InputError, match="without margins"):
        rp.caret.confusion_matrix(pd.crosstab(CARS.vs, CARS.am, margins=True))
