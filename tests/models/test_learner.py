import pickle
import warnings

import numpy as np
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import (
    LassoCV,
    LinearRegression,
    LogisticRegression,
    Ridge,
    RidgeClassifier,
)
from sklearn.metrics import log_loss
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, KFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from support import reference

import rparity as rp
from rparity.testing import assert_matches_r

R = reference("validation")
PAIR = (rp.lsfit, lambda fit, x: fit.coef[0] + x @ fit.coef[1:])


@pytest.mark.parametrize("estimator", [LinearRegression(), PAIR], ids=["estimator", "pair"])
def test_a_black_box_gives_r_s_numbers(mtcars, estimator):
    fit = rp.learner(estimator, "mpg ~ wt + hp", mtcars)
    assert_matches_r(rp.assess(fit, rp.kfold(5), seed=4), R["losses"]["squared"])
    assert_matches_r(rp.assess(fit, rp.bootstrap(40), seed=5), R["bootstraps"]["squared"])
    assert not hasattr(estimator, "coef_")


def test_many_classes():
    iris, plan = reference("datasets")["iris"], rp.kfold(5, strata=True, seed=1)
    estimator, y = LinearDiscriminantAnalysis(), iris["Species"].cat.codes
    fit = rp.learner(estimator, "Species ~ .", iris)
    result = rp.assess(fit, plan, loss=["zero_one", "deviance"])
    want = cross_val_predict(estimator, iris.iloc[:, :4], y, cv=plan, method="predict_proba")
    assert fit.classes == ("setosa", "versicolor", "virginica")
    assert_matches_r(result.predictions, want)
    assert_matches_r(result.error, np.mean(want.argmax(axis=1) != y))
    assert_matches_r(result["deviance"].error, 2 * log_loss(y, want))


def test_a_class_that_a_training_set_lacks_has_probability_zero(mtcars):
    fit = rp.learner(KNeighborsClassifier(3), "factor(carb) ~ wt", mtcars)
    result = rp.assess(fit, rp.loo(), loss="zero_one")
    assert result.predictions[mtcars["carb"] == 8, -1] == [0]
    with pytest.raises(rp.InputError, match="deviance loss is inf on fold"):
        rp.assess(fit, rp.loo(), loss="deviance")


def test_two_classes_give_the_probability_of_the_second(mtcars):
    estimator = LogisticRegression()
    fit = rp.learner(estimator, "I(am == 1) ~ wt", mtcars)
    want = estimator.fit(mtcars[["wt"]].to_numpy(), mtcars["am"]).predict_proba([[3.0]])[0, 1]
    assert_matches_r(fit.predict({"wt": [3.0, np.nan]}), [want, np.nan])


def test_scaling_is_learned_from_the_training_rows_alone(mtcars):
    inside = rp.learner(KNeighborsRegressor(3), "mpg ~ scale(wt) + scale(disp)", mtcars)
    piped = make_pipeline(StandardScaler(), KNeighborsRegressor(3))
    plan = rp.kfold(3, seed=1)
    want = cross_val_predict(piped, mtcars[["wt", "disp"]], mtcars["mpg"], cv=plan)
    assert_matches_r(rp.assess(inside, plan).predictions, want)


def test_a_random_model_is_repeatable(mtcars):
    def error(seed):
        fit = rp.learner(ExtraTreesRegressor(3), "mpg ~ wt + hp", mtcars, seed=seed)
        return rp.assess(fit, rp.kfold(3), seed=1).error

    assert error(0) == error(0) != error(1)


def test_bad_input(mtcars):
    with pytest.raises(TypeError, match=r"such as Ridge\(\)"):
        rp.learner(LinearRegression, "mpg ~ wt", mtcars)
    with pytest.raises(TypeError, match=r"rp\.learner"):
        rp.assess(LinearRegression(), rp.loo())
    with pytest.raises(ValueError, match="3 classes, but LinearRegression is a regressor"):
        rp.learner(LinearRegression(), "factor(cyl) ~ wt", mtcars)
    fit = rp.learner(KNeighborsRegressor(30), "mpg ~ wt", mtcars)
    with pytest.raises(ValueError, match="predict on fold 0"):
        rp.assess(fit, rp.kfold(4))


@pytest.mark.parametrize("labels", [(1, 2), (True, False), ("no", "Yes")], ids=str)
def test_a_classifier_sees_its_own_labels_and_makes_its_own_decisions(auto, labels):
    y = np.where(auto["origin"] == 1, *labels)
    weighted = LogisticRegression(class_weight={labels[0]: 1, labels[1]: 3})
    estimator, plan = FixedThresholdClassifier(weighted, threshold=0.8), rp.kfold(4, seed=1)
    fit = rp.learner(estimator, "y ~ mpg", auto.assign(y=y))
    result = rp.assess(fit, plan, loss="zero_one")
    x = auto[["mpg"]]
    assert_matches_r(result.error, np.mean(cross_val_predict(estimator, x, y, cv=plan) != y))
    assert_matches_r(result.training_error, np.mean(estimator.fit(x, y).predict(x) != y))
    assert len(set(result.predictions)) > 100


def test_weights_reach_a_pipeline_s_last_step(mtcars):
    piped = make_pipeline(StandardScaler(), LinearRegression())
    fit = rp.learner(piped, "mpg ~ wt", mtcars, weights="cyl")
    assert_matches_r(rp.assess(fit, rp.loo()).error, reference("cv_glm")["weights"]["delta"][0])


def test_a_closure_pickles_and_warnings_are_counted(mtcars):
    def fit(x, y):
        if len(y) < 32:
            warnings.warn("Too few rows.", stacklevel=1)
        return lambda x: np.full(len(x), y.mean())

    box = pickle.loads(pickle.dumps(rp.learner((fit, lambda f, x: f(x)), "mpg ~ wt", mtcars)))
    with pytest.warns(rp.RparityWarning, match="In 4 of 4 refits: Too few rows.$") as caught:
        rp.assess(box, rp.kfold(4))
    assert len(caught) == 1


@pytest.mark.parametrize("estimator", [SVC(), RidgeClassifier()], ids=str)
def test_labels_never_pass_as_probabilities(mtcars, estimator):
    fit = rp.learner(estimator, "vs ~ mpg + wt", mtcars)
    strict = rp.losses.asymmetric_binary(1, 1, threshold=0.2)
    for loss in (None, "absolute", "deviance", strict):
        with pytest.raises(rp.InputError, match="zero_one"):
            rp.assess(fit, rp.loo(), loss=loss)
    with pytest.raises(rp.InputError, match="zero_one"):
        rp.compare({"glm": rp.glm("vs ~ mpg", mtcars, family="binomial"), "box": fit}, rp.loo())
    x, y, plan = mtcars[["mpg", "wt"]], mtcars.vs, rp.kfold(4, seed=1)
    losses = ["zero_one", rp.losses.asymmetric_binary(1, 1), lambda y, yhat: y != yhat]
    result = rp.assess(fit, plan, loss=losses)
    wrong = np.mean(cross_val_predict(estimator, x, y, cv=plan) != y)
    assert result.table["error"].tolist() == pytest.approx([wrong] * 3)
    scores = cross_val_predict(estimator, x, y, cv=plan, method="decision_function")
    assert result.predictions == pytest.approx(scores)
    assert set(fit.fitted) | set(fit.predict(mtcars)) == {0, 1}


def test_a_splitter_inside_an_estimator_is_seeded(auto):
    def penalty(seed):
        lasso = make_pipeline(StandardScaler(), LassoCV(cv=KFold(5, shuffle=True)))
        return rp.learner(lasso, "mpg ~ weight + year", auto, seed=seed).estimator[-1].mse_path_

    assert (penalty(1) == penalty(1)).all()
    assert (penalty(1) != penalty(2)).any()


@pytest.mark.parametrize("contrasts", [None, "contr.sum"])
def test_columns_by_name(auto, contrasts):
    data = auto.assign(made=auto.origin.map({1: "US", 2: "Europe", 3: "Japan"}))
    columns = make_column_transformer((StandardScaler(), ["weight"]), (OneHotEncoder(), ["made"]))
    pipeline, plan = make_pipeline(columns, Ridge(30)), rp.kfold(4, seed=1)
    fit = rp.learner(pipeline, "mpg ~ made + weight", data, contrasts=contrasts)
    want = cross_val_predict(pipeline, data, data.mpg, cv=plan)
    assert rp.assess(fit, plan).predictions == pytest.approx(want)
    assert fit.predict(data[:20]) == pytest.approx(pipeline.fit(data, data.mpg).predict(data[:20]))


@pytest.mark.parametrize("dtype", ["category", "object"])
def test_columns_by_type(auto, dtype):
    made = auto.origin.map({1: "US", 2: "Europe", 3: "Japan"}).astype(dtype)
    data = auto[["mpg", "weight"]].assign(made=made)
    columns = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_exclude=dtype)),
        (OneHotEncoder(), make_column_selector(dtype_include=dtype)),
    )
    pipeline, x = make_pipeline(columns, Ridge(30)), data.drop(columns="mpg")
    fit, want = rp.learner(pipeline, "mpg ~ .", data), pipeline.fit(x, data.mpg).predict(x)
    assert fit.fitted == pytest.approx(want)
    assert fit.predict(data.iloc[20]) == pytest.approx(want[[20]])


def test_weights_reach_the_last_step(auto):
    want = rp.lm("mpg ~ weight", auto, weights="year").fitted
    nested = make_pipeline(StandardScaler(), make_pipeline(StandardScaler(), LinearRegression()))
    search = GridSearchCV(nested, {"standardscaler__with_std": [True]}, cv=2)
    for estimator in (nested, search, make_pipeline(StandardScaler(), search)):
        fit = rp.learner(estimator, "mpg ~ weight", auto, weights="year")
        assert fit.fitted == pytest.approx(want)


def test_a_classifier_that_takes_only_numbered_classes(auto):
    class Numbered(LogisticRegression):
        def fit(self, X, y):
            if list(np.unique(y)) != list(range(len(set(y)))):
                raise ValueError("Invalid classes inferred from unique values of `y`.")
            return super().fit(X, y)

    # One training set lacks the middle class.
    data = auto.assign(made=np.where(np.arange(392) == 0, "b", np.where(auto.origin > 1, "a", "c")))
    fits = (rp.learner(e(), "made ~ scale(weight)", data) for e in (Numbered, LogisticRegression))
    got, want = (rp.assess(fit, rp.kfold(3), seed=1).predictions for fit in fits)
    assert got == pytest.approx(want)
