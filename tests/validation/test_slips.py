"""Lines ported from R that would mean something else here, and input past the limits."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from matplotlib import pyplot
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, GroupShuffleSplit
from support import reference

import rparity as rp
from rparity.testing import assert_matches_r


@pytest.fixture
def fit(auto):
    return rp.lm("mpg ~ horsepower", auto)


def test_a_train_mask_is_a_holdout_and_not_a_plan(fit):
    mask = rp.RNG(1).sample([True, False], 392, replace=True)
    for given in (mask, list(mask), pd.Series(mask), pd.array(mask), np.flatnonzero(mask)):
        with pytest.raises(rp.InputError, match=r"rp\.holdout"):
            rp.assess(fit, given)
        with pytest.raises(rp.InputError, match=r"rp\.holdout"):
            rp.cv_glm(fit, folds=given)
        result = rp.assess(fit, rp.holdout(given))
        assert_matches_r(result.error, reference("metrics")["masked_holdout"])
    assert result.interval().low < result.error


def test_given_training_rows_are_those_of_the_data():
    air = reference("datasets")["airquality"]
    fit, mask = rp.lm("Ozone ~ Wind", air), air["Month"] < 8
    errors = air["Ozone"] - rp.lm("Ozone ~ Wind", air[mask]).predict(air)
    for given in (mask, np.flatnonzero(mask)):
        assert_matches_r(rp.assess(fit, rp.holdout(given)).error, (errors[~mask] ** 2).mean())
    tuned = rp.tune(lambda f: fit.update(f), [". ~ .", ". ~ 1"], rp.holdout(mask))
    assert rp.assess(tuned, rp.kfold(3), seed=1).chosen[". ~ ."] == 1
    with pytest.raises(rp.InputError, match="group that it holds out"):
        rp.assess(fit, rp.holdout(mask), groups=air["Day"])


def test_rows_that_count_from_one_are_refused(fit):
    train = rp.RNG(2).sample(392, 196)
    for plan in (lambda: rp.holdout(train), lambda: [(train, [0])]):
        with pytest.raises(rp.InputError, match="sample_rows"):
            rp.assess(fit, plan())
    want = rp.assess(fit, rp.holdout(196), seed=2).error
    assert rp.assess(fit, rp.holdout(train - 1)).error == want


@pytest.mark.parametrize(
    "plan",
    [
        [(1, 2)],
        [([0, 1], [2]), 3],
        [([0, [1]], [2])],
        [np.arange(5), np.arange(5, 9)],
        [[]],
        {1: 2},
    ],
    ids=str,
)
def test_a_malformed_list_of_splits(fit, plan):
    with pytest.raises(rp.RparityError):
        rp.assess(fit, plan)


def test_scikit_learn_never_sees_the_rows_that_are_kept_to_assess(auto):
    plan = rp.holdout(0.5, select=0.25, seed=1)
    search = GridSearchCV(Ridge(), {"alpha": [1, 1e5]}, cv=plan, scoring="neg_mean_squared_error")
    scores = search.fit(auto[["weight"]], auto.mpg).cv_results_["mean_test_score"]
    tuned = rp.tune(lambda a: rp.learner(Ridge(a), "mpg ~ weight", auto), [1, 1e5], plan)
    assert -scores == pytest.approx(tuned.table["error"].to_numpy())


@pytest.mark.parametrize("splitter", [GroupKFold(3), GroupShuffleSplit(3, random_state=0)], ids=str)
@pytest.mark.parametrize("kind", ["str", "category"])
def test_a_splitter_sees_the_groups_as_given(fit, splitter, kind):
    groups = pd.Series(list("bAaBcCdD") * 49, dtype=kind)
    if kind == "category":
        groups = groups.cat.reorder_categories(list("dDcCbBaA"))
    want = [test.tolist() for _, test in splitter.split(groups, groups=groups)]
    assert [rows.tolist() for rows in rp.assess(fit, splitter, groups=groups).test_rows] == want


def test_a_loss_on_probabilities_refuses_logits_and_labels():
    for y, yhat in (([0, 1], [-1.0, 0.3]), ([1, 2], [0.2, 0.8])):
        with pytest.raises(rp.InputError, match="zero_one loss takes"):
            rp.losses.zero_one(y, yhat)


def test_cv_glm_refuses_a_choice(fit):
    with pytest.raises(TypeError, match=r"cv_glm\(s.best_fit\).*assess\(s"):
        rp.cv_glm(rp.compare({"a": fit}, rp.loo()))


def test_counts_past_the_limits(fit, auto):
    many, x = 10**12, auto[["weight"]]
    for call in (
        lambda: rp.kfold(repeats=many),
        lambda: rp.holdout(0.5, seeds=range(many)),
        lambda: rp.bootstrap(many),
        lambda: rp.covariance_optimism(fit, draws=many),
        lambda: rp.assess(fit, rp.kfold()).interval(repeats=many),
        lambda: rp.bootpred(x, auto.mpg, many, LinearRegression().fit, print, "squared"),
        lambda: rp.tune(print, range(many), rp.loo()),
        lambda: rp.compare(dict.fromkeys("abc", fit), rp.bootstrap(10**6)),
    ):
        with pytest.raises(rp.InputError, match="limit of"):
            call()


def test_r_s_spelling_of_a_keyword_is_answered_with_ours(fit):
    for call, ours in (
        (lambda: rp.cv_glm(fit, K=10), "Write k="),
        (lambda: rp.cv_glm(glmfit=fit), "Write formula="),
        (lambda: fit.predict(se_fit=True), "Write se="),
        (lambda: rp.glmnet([[1, 2]], [1], "binomial"), "Name the others"),
        (lambda: rp.kfold(repeat=2), "Did you mean 'repeats'"),
        (lambda: rp.cv_glm(fit, na_action="na.omit"), "always left out"),
    ):
        with pytest.raises(rp.InputTypeError, match=ours):
            call()


def test_plot_takes_axes(fit):
    for ax in ("red", pyplot.figure()):
        with pytest.raises(rp.InputTypeError, match="matplotlib axes"):
            rp.cv_glm(fit).plot(ax)


def test_a_series_of_rows_from_one_is_refused(auto):
    rows = pd.Series(rp.RNG(2).sample(392, 196))
    with pytest.raises(rp.InputError, match="sample_rows"):
        rp.lm("mpg ~ horsepower", auto, subset=rows)
    rows -= 1
    assert rp.lm("mpg ~ horsepower", auto, subset=rows).n == 196


def test_labels_may_be_string_views(auto):
    labels, fit = list("abcd" * 98), rp.lm("mpg ~ weight", auto)
    views = pd.Series(pd.arrays.ArrowExtensionArray(pa.array(labels, pa.string_view())))
    assert rp.assess(fit, views).error == rp.assess(fit, labels).error


def test_arguments_in_r_s_places_and_from_other_packages(auto, fit):
    with pytest.raises(rp.InputTypeError, match=r"only formula, data by position\. .* family="):
        rp.glm("origin ~ weight", "poisson", auto)
    with pytest.raises(rp.InputTypeError, match=r"result of rp\.step"):
        rp.rms.validate(fit, bw=True)
    with pytest.raises(rp.InputTypeError, match="Write offset="):
        rp.glm("origin ~ weight", auto, family="poisson", exposure="year")
