"""`train` beyond the differential tests: estimators, `assess`, missing rows and refusals."""

import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from joblib import parallel_config
from matplotlib import pyplot
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import accuracy_score, roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import rparity as rp
from rparity.r_packages.caret import train, train_control, two_class_summary
from rparity.r_packages.caret.procedure import Refitted

CV = train_control("cv", number=4)
BY_ROC = train_control("cv", number=4, class_probs=True, summary_function=two_class_summary)


def folds_of(y, seed, control=CV):
    rp.set_seed(seed)
    return list(control.split(y, y))


@pytest.mark.parametrize("control", [CV, train_control(number=5), train_control("LOOCV")], ids=str)
def test_an_estimator_gets_the_splits_and_stream_of_a_built_in_method(auto, control):
    streams = rp.RNG(3), rp.RNG(3)
    ours, theirs = (
        train("mpg ~ weight + origin", auto[:40], method=method, tr_control=control, seed=rng)
        for method, rng in zip(("lm", LinearRegression()), streams, strict=True)
    )
    np.testing.assert_allclose(theirs.results.iloc[:, 1:], ours.results.iloc[:, 1:], rtol=1e-9)
    assert streams[0].runif(1) == streams[1].runif(1)


def test_neighbours_are_scaled_inside_each_fold(auto):
    fit = train(
        "origin ~ weight + acceleration",
        auto,
        method=KNeighborsClassifier(),
        tune_grid={"n_neighbors": [9, 3]},
        pre_process=["center", "scale"],
        tr_control=CV,
        seed=5,
    )
    x, y = auto[["weight", "acceleration"]], auto.origin

    def knn(k, rows, new):
        mean, sd = x.iloc[rows].mean(), x.iloc[rows].std()
        model = KNeighborsClassifier(k).fit((x.iloc[rows] - mean) / sd, y.iloc[rows])
        return model.predict((x.iloc[new] - mean) / sd)

    want = [
        np.mean([accuracy_score(y.iloc[b], knn(k, a, b)) for a, b in folds_of(y, 5)])
        for k in (9, 3)
    ]
    np.testing.assert_allclose(fit.results.Accuracy, want)
    assert fit.best_tune == {"n_neighbors": (9, 3)[np.argmax(want)]}
    rows = np.arange(len(y))
    assert list(fit.predict(auto)) == list(knn(fit.best_tune["n_neighbors"], rows, rows))
    assert list(fit.predict(auto, type="prob")) == ["1", "2", "3"]
    np.testing.assert_allclose(fit.pre_process, np.column_stack([x.mean(), x.std()]))


def test_a_training_set_may_lack_a_class():
    data = pd.DataFrame({"x": [0, 1, 2, 10, 11, 12, 20], "y": list("bbbccca")})
    control = train_control("LOOCV", class_probs=True)
    fit = train("y ~ x", data, method=KNeighborsClassifier(1), tr_control=control)
    assert "".join(fit.pred.pred) == "bbbcccc"
    assert fit.pred.loc[6, ["a", "b", "c"]].tolist() == [0, 0, 1]


def test_a_classifier_without_probabilities_uses_its_own_rule(auto):
    fit = train("thrifty ~ weight", auto, method=SVC(), tr_control=CV, seed=1)
    x, y = auto[["weight"]].to_numpy(), auto.thrifty
    want = [SVC().fit(x[a], y[a]).score(x[b], y[b]) for a, b in folds_of(y, 1)]
    np.testing.assert_allclose(fit.resample.Accuracy, want)
    assert rp.assess(fit, CV, seed=1, metrics="accuracy").metrics["mean"].item() == pytest.approx(
        np.mean(want)
    )
    with pytest.raises(rp.InputError, match="probabilities"):
        fit.predict(type="prob")
    with pytest.raises(rp.InputError, match="SVC gives no probabilities"):
        train("thrifty ~ weight", auto, method=SVC(), tr_control=BY_ROC)


def test_a_random_estimator_follows_the_seed_on_any_number_of_workers(auto):
    forest = {"method": RandomForestRegressor(3), "tune_grid": {"max_depth": [1, None]}}
    one = train("mpg ~ weight", auto, **forest, tr_control=CV, seed=1)
    with parallel_config("threading"):
        two = train("mpg ~ weight", auto, **forest, tr_control=CV, seed=1, n_jobs=2)
    pd.testing.assert_frame_equal(one.results, two.results)
    assert one.results.max_depth.tolist() == [1, None]


def test_rows_with_the_same_predictors_tie_in_the_roc(auto):
    formula = "thrifty ~ origin + I(year > 76)"
    fit = train(formula, auto, method="glm", tr_control=BY_ROC, seed=2)
    want = []
    for rows, test in folds_of(auto.thrifty, 2):
        refit = rp.glm(
            formula.replace("thrifty", "factor(thrifty)"), auto.iloc[rows], family="binomial"
        )
        want.append(roc_auc_score(auto.thrifty[test], refit.predict(auto.iloc[test]).round(9)))
    np.testing.assert_allclose(fit.resample.ROC, want)


@pytest.mark.parametrize("method", ["lm", "glm", "glmnet", "glmStepAIC"])
def test_shortcuts_agree_with_plain_refits_on_awkward_columns(auto, method, monkeypatch):
    data = auto.assign(rare=np.arange(len(auto)) == 4, twice=2 * auto.weight, far=1e6 + auto.year)
    arguments = {"method": method, "pre_process": ["center", "scale"], "seed": 1}
    arguments |= {"tr_control": train_control(number=4), "weights": 1 + auto.cylinders % 3}
    refits, refit = [], Refitted.learn
    monkeypatch.setattr(Refitted, "learn", lambda *given: refits.append(1) or refit(*given))
    with warnings.catch_warnings(action="ignore", category=rp.RparityWarning):
        quick = train("mpg ~ rare + weight + far + twice", data, **arguments)
        assert not refits
        monkeypatch.setattr(type(quick._setup.method), "shortcuts", lambda *_: None)
        plain = train("mpg ~ rare + weight + far + twice", data, **arguments)
    assert refits
    pd.testing.assert_frame_equal(quick.results, plain.results, rtol=1e-7)


def test_assess_draws_the_splits_of_train(auto):
    for control in (train_control("repeatedcv", 3, 2), train_control("LGOCV", 3), CV):
        fit = train("mpg ~ weight", auto, method="lm", tr_control=control, seed=8)
        for model in (fit, rp.lm("mpg ~ weight", auto)):
            got = rp.assess(model, control, metrics="rmse", seed=8)
            np.testing.assert_allclose(got.split_metrics["rmse"], fit.resample.RMSE)
    assert rp.assess(fit, train_control(number=30), seed=1).err632 > 0


@pytest.mark.parametrize(
    ("method", "grid"), [(Ridge(), {"alpha": [300, 100, 30, 1]}), ("glmnet", None)]
)
def test_assess_repeats_the_choice_and_the_terms(auto, method, grid):
    """Given folds fix the inner folds of a training set, so each can be trained on its own."""
    formula, fold = "mpg ~ ns(weight, 3) + acceleration + cylinders", np.arange(len(auto)) % 3

    def trained(rows):
        index = [np.flatnonzero(fold[rows] != j) for j in range(3)]
        control = train_control("cv", index=index)
        return train(formula, auto.iloc[rows], method=method, tune_grid=grid, tr_control=control)

    fit, halves = trained(np.arange(len(auto))), (np.arange(60), np.arange(60, len(auto)))
    got = rp.assess(fit, [halves, halves[::-1]])
    want = [
        np.mean((trained(a).predict(auto.iloc[b]) - auto.mpg.iloc[b]) ** 2)
        for a, b in (halves, halves[::-1])
    ]
    np.testing.assert_allclose(got.split_errors, want, rtol=1e-7)
    assert got.chosen.max() > 0
    with pytest.raises(rp.RparityError, match="assess"):
        rp.cv_glm(fit)


def test_a_resample_keeps_the_copies_of_a_row_in_one_inner_fold():
    """On noise, one neighbour would always win if a row's copy could train for it."""
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.normal(size=80), "y": rng.choice(["a", "b"], 80, p=[0.75, 0.25])})
    grid = {"n_neighbors": [25, 1]}
    fit = train("y ~ x", data, method=KNeighborsClassifier(), tune_grid=grid, tr_control=CV, seed=1)
    with warnings.catch_warnings(action="ignore", category=rp.RparityWarning):
        assert rp.assess(fit, rp.bootstrap(6), seed=1).chosen["n_neighbors = 25"] > 0.5


def test_missing_rows_are_left_out_and_keep_their_places(auto):
    gappy = auto.assign(weight=auto.weight.mask(auto.index.isin([0, 7]))).set_axis(auto.index + 50)
    control = train_control("cv", 4, save_predictions=True, class_probs=True)
    fit, clean = (
        train("thrifty ~ weight", data, method="glm", tr_control=control, seed=1)
        for data in (gappy, gappy.dropna())
    )
    pd.testing.assert_frame_equal(fit.results, clean.results)
    assert "(2 with missing values left out)" in str(fit)
    assert list(gappy.thrifty.iloc[fit.pred.rowIndex]) == list(fit.pred.obs)
    assert np.flatnonzero(fit.predict(gappy).isna()).tolist() == [0, 7]
    assert fit.predict(gappy, type="prob").index.equals(gappy.index)
    assert rp.assess(fit, rp.loo()).rows.tolist() == sorted(fit.pred.rowIndex)


def test_classes_come_back_as_the_column_has_them(auto):
    thrifty = auto.mpg > 23
    for formula, y in [
        ("y ~ weight", thrifty),
        ("y ~ weight", thrifty.astype(int).astype("category")),
        ("y ~ weight", thrifty.astype(int).astype(str)),
        ("factor(y) ~ weight", thrifty.astype(int)),
    ]:
        fit = train(formula, auto.assign(y=y), method="glm", tr_control=CV, seed=1)
        assert (fit.predict(auto) == y).mean() > 0.8


def test_other_frames_odd_names_and_pickles(auto):
    data = {"my y": auto.mpg.to_numpy(), "a b": auto.weight.to_numpy(), "c": auto.year.to_numpy()}
    options = {"method": "glmStepAIC", "direction": "forward", "tr_control": CV, "seed": 1}
    fit = pickle.loads(pickle.dumps(train("`my y` ~ .", pl.DataFrame(data), **options)))
    plain = train("mpg ~ weight + year", auto, **options)
    pd.testing.assert_frame_equal(fit.results, plain.results)
    np.testing.assert_allclose(fit.predict(data), plain.predict())
    assert rp.assess(fit, rp.kfold(3), seed=1).chosen["`a b`"] == 1


def test_plot_has_a_line_for_each_alpha(auto):
    fit = train("mpg ~ weight + year", auto, method="glmnet", tr_control=CV, seed=1)
    ax = fit.plot()
    *lines, chosen = ax.lines
    np.testing.assert_allclose(np.concatenate([a.get_ydata() for a in lines]), fit.results.RMSE)
    assert (len(lines), ax.get_xlabel()) == (3, "lambda")
    assert chosen.get_xdata()[0] == fit.best_tune["lambda"]
    pyplot.close(ax.figure)


@pytest.mark.parametrize(
    ("formula", "arguments", "message"),
    [
        ("I(0 + (mpg > 23)) ~ weight", {"family": "binomial"}, "To classify, write factor"),
        ("thrifty ~ weight", {"tr_control": BY_ROC, "metric": "Kappa"}, "so ROC chooses"),
        ("mpg ~ weight", {"tr_control": train_control("cv", 100)}, "Rsquared is undefined in"),
    ],
)
def test_warnings(auto, formula, arguments, message):
    with pytest.warns(rp.RparityWarning, match=message):
        train(formula, auto, **{"method": "glm", "tr_control": CV, "seed": 1, **arguments})


@pytest.mark.parametrize(
    ("formula", "arguments", "message"),
    [
        ("mpg ~ weight", {"method": "rf"}, "no method 'rf'.*scikit-learn"),
        ("mpg ~ weight", {"method": Ridge}, "no method"),
        ("mpg ~ weight", {"trControl": CV}, "Write tr_control="),
        ("mpg ~ weight", {"ntree": 5}, "no argument 'ntree'"),
        ("mpg ~ weight", {"tr_control": rp.kfold(3)}, "must come from train_control"),
        ("mpg ~ weight", {"pre_process": ["center", "pca"]}, "pre_process must be.*'pca'"),
        ("mpg ~ weight", {"metric": "Accuracy"}, "metric must be one of 'RMSE'"),
        ("mpg ~ weight", {"tr_control": BY_ROC}, "two classes"),
        ("mpg ~ weight", {"tune_grid": {"k": [1]}}, "nothing to tune"),
        ("mpg ~ weight", {"method": Ridge(), "tune_grid": {"alfa": [1]}}, "Did you mean 'alpha'"),
        ("mpg ~ weight", {"method": Ridge(), "tune_grid": {"alpha": []}}, "empty"),
        ("mpg ~ .", {"method": "glmnet", "tune_grid": {"lambda": [1]}}, "must have the columns"),
        ("mpg ~ .", {"method": "glmnet", "tune_grid": {"alpha": 2, "lambda_": 1}}, "from 0 to 1"),
        ("mpg ~ .", {"method": "glmnet", "tune_length": 10**6}, "past the limit"),
        (
            "mpg ~ .",
            {"method": "glmnet", "tune_length": 2, "tr_control": train_control("none")},
            "one setting",
        ),
        ("mpg ~ weight", {"tr_control": train_control("LGOCV", 2, p=1)}, "undefined on every"),
        ("mpg ~ weight", {"tr_control": train_control(index=[range(1, 132)])}, "Subtract 1"),
        ("thrifty ~ weight", {"metric": "ROC"}, "class_probs=True"),
        ("thrifty ~ weight", {"method": "lm"}, "needs a number"),
        ("thrifty ~ weight", {"method": Ridge()}, "not a classifier"),
        ("origin ~ weight", {"method": "glmnet"}, "3 classes.*scikit-learn classifier"),
        ("mpg ~ weight + offset(year)", {}, "ignores offset"),
        ("mpg ~ 1", {}, "at least one predictor"),
        ("mpg ~ I(weight * mean(mpg))", {}, "held-out responses"),
        (np.ones((3, 2)), {}, "y.* must .* (a|each) .*row"),
        (None, {}, "a formula and data, or x and y"),
        ("mpg ~ weight", {"pre_process": ["range", "scale"]}, "not both"),
        ("mpg ~ I(0 * weight)", {"pre_process": "zv"}, "removes every predictor"),
        ("mpg ~ .", {"method": "glmnet", "alpha": 1}, "alpha in tune_grid"),
        ("mpg ~ .", {"method": Ridge(), "tune_length": 5}, "no default grid"),
        ("mpg ~ ifelse(year > 80, NA, year)", {"na_action": "na.fail"}, "have missing values"),
        (
            "thrifty ~ weight",
            {"method": KNeighborsClassifier(), "tune_grid": {"n_neighbors": [120, 110]}},
            "failed on every split. Expected n_neighbors",
        ),
    ],
)
def test_refusals(auto, formula, arguments, message):
    with pytest.raises(rp.RparityError, match=message):
        train(formula, auto, **{"method": "glm", "tr_control": CV, **arguments})


def test_every_lambda_of_a_poisson_path_is_scored_on_the_response_scale(auto):
    def rmse(lambdas):
        options = {"family": "poisson", "tune_grid": {"alpha": 1, "lambda": lambdas}, "seed": 1}
        fit = train("cylinders ~ weight + year", auto, method="glmnet", tr_control=CV, **options)
        return fit.results.RMSE[0]

    assert rmse([0.01, 0.5]) == pytest.approx(rmse([0.01]))
    assert rmse([0.01]) < auto.cylinders.std()


@pytest.mark.parametrize(
    ("options", "chosen"),
    [({"method": "glm"}, "b"), ({"method": "glmnet", "tune_grid": {"alpha": 1, "lambda": 9}}, "a")],
)
def test_a_probability_of_one_half_has_a_fixed_class(options, chosen):
    y = pd.Categorical(list("abab" * 6 + "aaabbbbbaa"), ["a", "unused", "b"])
    data = pd.DataFrame({"y": y, "x": [0] * 24 + [1] * 5 + [2] * 5})
    fit = train("y ~ factor(x)", data, tr_control=train_control("none"), **options)
    assert set(fit.predict(data[:24])) == {chosen}


def test_the_copies_of_a_row_in_a_subset_stay_in_one_fold(auto):
    control = train_control("cv", 4, save_predictions=True)
    subset = np.arange(40).repeat(2)
    pred = train("mpg ~ weight", auto, method="lm", subset=subset, tr_control=control, seed=1).pred
    assert (pred.groupby("rowIndex").Resample.agg(["size", "nunique"]) == [2, 1]).all(axis=None)
