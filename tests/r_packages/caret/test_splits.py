"""The splits of caret and rsample as plans, and their refusals. R judges their draws elsewhere."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score

import rparity as rp
from rparity import caret, rsample


def test_the_forms_of_one_draw_agree(auto):
    y = auto.thrifty
    tests, trains = (caret.create_folds(y, 5, as_train, seed=1) for as_train in (False, True))
    fold = caret.create_folds(y, 5, list=False, seed=1)
    for j, (test, train) in enumerate(zip(tests, trains, strict=True), start=1):
        assert list(test) == list(np.flatnonzero(fold == j))
        assert list(train) == list(np.flatnonzero(fold != j))
    for create in (caret.create_data_partition, caret.create_resample):
        listed = create(y, times=2, seed=1)
        assert np.array_equal(create(y, times=2, list=False, seed=1).T, listed)
        assert list(create(y, times=1, list=False, seed=1)) == list(listed[0])


def test_a_constant_is_one_stratum():
    got, want = (caret.create_data_partition(y, seed=1) for y in ([0.0] * 9, ["a"] * 9))
    assert list(got[0]) == list(want[0])


def test_a_control_keeps_groups_whole(auto):
    groups, fit = np.arange(len(auto)) // 4, rp.lm("mpg ~ weight", auto)
    for method in ("cv", "LGOCV", "boot", "LOOCV"):
        control = caret.train_control(method, 30)
        splits = list(control.split(auto, auto.mpg, groups))
        assert len(splits) == control.get_n_splits(auto, auto.mpg, groups)
        assert not any(set(groups[a]) & set(groups[b]) for a, b in splits)
        assert rp.assess(fit, control, groups=groups, seed=1).error > 0


def test_index_out_is_all_that_is_scored(auto):
    control = caret.train_control(index={"early": range(50)}, index_out=[range(60, 70)])
    got = caret.train("mpg ~ weight", auto, method="lm", tr_control=control).resample
    want = caret.post_resample(
        rp.lm("mpg ~ weight", auto[:50]).predict(auto[60:70]), auto.mpg[60:70]
    )
    np.testing.assert_allclose(got[want.index].iloc[0], want)
    assert got.Resample.tolist() == ["early"]


def test_rsample_draws_once_and_keeps_its_rows(auto):
    rp.set_seed(1)
    split, folds = rsample.initial_split(auto), rsample.vfold_cv(auto, 4, 2, "thrifty")
    after = rp.runif(1)
    fit, kept = rp.lm("mpg ~ weight", auto), auto.copy()
    x, y = auto[["weight"]], auto.mpg
    want = -cross_val_score(LinearRegression(), x, y, cv=folds, scoring="neg_mean_squared_error")
    auto["mpg"] = 0.0
    np.testing.assert_allclose(rp.assess(fit, folds).split_errors, want)
    assert folds.names[4] == "Repeat2.Fold1"
    parts = [(rsample.analysis(each), rsample.assessment(each)) for each in folds.splits]
    errors = [np.mean((rp.lm("mpg ~ weight", a).predict(b) - b.mpg) ** 2) for a, b in parts]
    np.testing.assert_allclose(errors, want)
    rows, test = next(split.split(kept))
    pd.testing.assert_frame_equal(rsample.training(split), kept.iloc[rows])
    pd.testing.assert_frame_equal(rsample.testing(split), kept.iloc[test])
    assert rp.assess(fit, split).interval() == pytest.approx(
        rp.assess(fit, rp.holdout(rows)).interval()
    )
    rp.set_seed(1)
    rsample.initial_split(kept), rsample.vfold_cv(kept, 4, 2, kept.thrifty)
    assert rp.runif(1) == after


def test_rsample_folds_skip_missing_rows_and_serve_a_tuning(auto):
    auto.loc[[3, 9], "weight"] = np.nan
    folds = rsample.vfold_cv(auto, 3, seed=1)
    tuned = rp.tune(lambda d: rp.lm(f"mpg ~ I(weight^{d})", auto), [0.5, 1], folds)
    pairs = list(folds.split(auto))
    assert tuned.assessments[1].error == rp.assess(rp.lm("mpg ~ I(weight^1)", auto), pairs).error
    assert rp.assess(tuned, folds).n == len(auto) - 2
    with pytest.raises(rp.InputError, match="drawn for 131 rows, but the data has 50"):
        rp.assess(rp.lm("mpg ~ year", auto[:50]), folds)


def test_a_polars_frame_stays_one():
    split = rsample.initial_split(pl.DataFrame({"x": [10, 20, 30, 40]}), seed=1)
    assert rsample.testing(split).equals(pl.DataFrame({"x": [20]}))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: caret.create_data_partition(list("aab")), "single row"),
        (lambda: caret.train_control("cv", repeats=3), "repeats has no effect"),
        (lambda: rsample.initial_split({"y": range(30)}, strata="y"), "not stratified"),
        (lambda: rsample.initial_split({"y": range(60)}, strata="y"), "3 bins, not 4"),
    ],
)
def test_warnings(call, message):
    with pytest.warns(rp.RparityWarning, match=message):
        call()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: caret.create_data_partition([1]), "at least 2"),
        (lambda: caret.create_data_partition([1, 2], p=80), "p must be a share"),
        (lambda: caret.create_data_partition([1, None, 3]), "missing in 1"),
        (lambda: caret.create_data_partition([1, np.inf]), "infinite"),
        (lambda: caret.create_folds(["a", None, "b"], 2), "missing in 1"),
        (lambda: caret.create_folds("type"), "Pass the column"),
        (lambda: caret.create_folds([], 2), "no values"),
        (lambda: caret.create_folds([1, 2], returnTrain=True), "Write return_train="),
        (lambda: caret.create_resample(range(1000), 10**6), "past the limit"),
        (lambda: caret.train_control("boot632"), "method must be one of.*'boot632'"),
        (lambda: caret.train_control(sampling="down"), "no argument 'sampling'"),
        (lambda: caret.train_control(summary_function=len), "summary_function must be one of"),
        (lambda: caret.train_control(summary_function="twoClassSummary"), "class_probs=True"),
        (lambda: caret.train_control("LOOCV", selection_function="oneSE"), "no standard error"),
        (lambda: caret.train_control(index=np.arange(5)), "a list with an array"),
        (lambda: caret.train_control(index=[[0, 1]], index_out=[[1, 2]]), "trains on"),
        (lambda: caret.train_control(index=[rp.sample(5)]), "from 1"),
        (lambda: next(caret.train_control("none").split(range(5))), "holds out no rows"),
        (lambda: rsample.initial_split({"y": range(9)}, prop=1), "below 1"),
        (lambda: rsample.initial_split({"y": range(9)}, prop=0.1), "none to train on"),
        (lambda: rsample.initial_split({"type": range(9)}, strata="typ"), "Did you mean 'type'"),
        (lambda: rsample.vfold_cv({"y": range(10)}), r"rp.loo\(\)"),
        (lambda: rsample.vfold_cv({"y": range(20)}, strata=[1, 2]), "strata has 2 values"),
        (lambda: rsample.training(rsample.vfold_cv({"y": range(20)})), "splits"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(rp.RparityError, match=message):
        call()
