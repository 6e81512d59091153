"""cv_glmnet's result, and glmnet under assess, tune and compare."""

import numpy as np
import pytest
from support import reference

import rparity as rp
from rparity.data.splits import Splits
from rparity.models.contract import Wanted
from rparity.models.glmnet.solver import PathSolver
from rparity.testing import assert_matches_r

AUTO = rp.datasets.load("Auto")
SPLINE = "mpg ~ ns(horsepower, 4) + weight + acceleration"
OUTER, INNER = np.arange(392) % 4, np.arange(392) % 5


@pytest.fixture
def air():
    return rp.cv_glmnet("Ozone ~ .", reference("datasets")["airquality"], keep=True, seed=3)


def test_missing_rows_are_left_out_before_the_draw(air):
    want = reference("glmnet")["air"]
    assert_matches_r(air.fit_preval[:5], want.pop("fit.preval"))
    assert_matches_r(air.coefficients().to_numpy(), want.pop("coefficients"))
    assert_matches_r(air.table["Index"].to_numpy(), want.pop("index"))
    assert_matches_r(air, want)
    assert air.lambda_[air.index["min"]] == air.lambda_min
    assert np.array_equal(air.update(foldid=air.foldid, seed=9, n_jobs=2).cvm, air.cvm)


@pytest.mark.parametrize("measure", ["auc", "class"])
def test_ties_fall_as_in_r(measure):
    want = reference("glmnet")
    options = {"family": "binomial", "type_measure": measure, "nfolds": 3}
    for seed, curve in enumerate(want["tied"][measure], start=1):
        assert_matches_r(rp.cv_glmnet(want["coarse"], want["outcome"], seed=seed, **options), curve)


def test_a_level_that_no_row_has_keeps_its_column():
    want, foreign = reference("glmnet")["unused"], AUTO.origin != 1
    data = AUTO.astype({"origin": "category"})
    for rows in ({"data": data[foreign]}, {"data": data, "subset": foreign}):
        cv = rp.cv_glmnet("mpg ~ weight + origin", alpha=0, seed=4, **rows)
        assert_matches_r(cv.cvm, want["cvm"])
        assert_matches_r(cv.coefficients().to_numpy(), want["coefficients"])


def test_both_picks_by_name_and_after_update(air):
    want = reference("glmnet")["picked"]
    assert_matches_r(air.coefficients(["lambda.min", "lambda.1se"]).to_numpy(), want)
    assert_matches_r(air.lambda_min_procedure.update().coefficients().to_numpy(), want[:, 0])


def test_printout_and_plot(air):
    assert "on 111 rows (42 left out), 5 columns, 10 folds" in str(air)
    assert str(air).splitlines()[-3:] == list(reference("glmnet")["printed"]["cv"])
    ax = air.plot(sign_lambda=1)
    assert ax.get_ylabel() == "Mean-Squared Error"
    assert np.array_equal(ax.lines[0].get_xydata().T, [np.log(air.lambda_), air.cvm])
    marks = [line.get_xdata()[0] for line in ax.lines[-2:]]
    assert np.allclose(np.exp(marks), [air.lambda_min, air.lambda_1se])


def test_assess_learns_the_terms_and_lambda_in_each_training_set():
    want, cv = reference("glmnet")["nested"], rp.cv_glmnet(SPLINE, AUTO, foldid=INNER)
    fits = (cv, cv.lambda_min_procedure, cv.glmnet_fit.at_lambda(0.3))
    assessed = [rp.assess(fit, OUTER) for fit in fits]
    assert_matches_r([each.error for each in assessed], want["errors"])
    assert_matches_r(assessed[0].chosen.to_numpy(), want["used"])
    assert np.isclose(assessed[0].training_error, np.mean((cv.predict(AUTO) - AUTO.mpg) ** 2))


def test_the_choice_does_not_see_held_out_rows():
    spoiled = AUTO.assign(mpg=AUTO.mpg.where(OUTER != 0, 1000))
    split = Splits.from_folds(OUTER, 4)[:1]
    answers = [
        rp.cv_glmnet(SPLINE, data, seed=1)._model.predict_splits(split, Wanted.HELD_OUT).held_out
        for data in (AUTO, spoiled)
    ]
    assert np.array_equal(*answers)


def test_a_bootstrap_keeps_copies_of_a_row_in_one_inner_fold():
    rows = np.random.default_rng(0).integers(392, size=392)
    folds = rp.cv_glmnet(SPLINE, AUTO, seed=1)._model._inner_folds(rows)
    assert len(set(zip(rows, folds, strict=True))) == len(set(rows))
    assert len(set(folds)) == 10


def test_compare_and_workers():
    fits = {name: rp.cv_glmnet(SPLINE, AUTO, alpha=a, seed=1) for name, a in (("r", 0), ("l", 1))}
    alone = [rp.assess(fit, rp.bootstrap(12), seed=2).error for fit in fits.values()]
    together = rp.compare(fits, rp.bootstrap(12), seed=2, n_jobs=2)
    assert np.allclose([each.error for each in together.assessments], alone, rtol=1e-12)


def test_tune_fits_one_path_for_all_lambdas(monkeypatch):
    cv = rp.cv_glmnet("mpg ~ . - name", AUTO, foldid=OUTER)
    calls, fit = [], PathSolver.fit
    monkeypatch.setattr(PathSolver, "fit", lambda *given: calls.append(1) or fit(*given))
    tuned = rp.tune(cv.glmnet_fit.at_lambda, cv.lambda_, OUTER)
    assert len(calls) == 4
    assert np.allclose(tuned.table["error"], cv.cvm, rtol=1e-10)


def test_one_lambda_is_a_model_and_a_path_is_not():
    one = rp.glmnet(SPLINE, AUTO, lambda_=0.3)
    by_hand = [
        one.update(data=AUTO[k != OUTER]).predict(AUTO[k == OUTER]) - AUTO.mpg[k == OUTER]
        for k in range(4)
    ]
    assert np.isclose(rp.assess(one, OUTER).error, np.mean(np.concatenate(by_hand) ** 2))
    with pytest.raises(rp.RparityError, match=r"path of \d+ lambdas.*at_lambda.*cv_glmnet"):
        rp.assess(rp.glmnet(SPLINE, AUTO), OUTER)


def test_cv_glm_refuses_the_procedure(air):
    with pytest.raises(rp.RparityError, match="assess"):
        rp.cv_glm(air, k=3)


def test_refits_for_coefficients_and_for_new_responses():
    fit = rp.glmnet("mpg ~ weight + year", AUTO).at_lambda(0.3)
    answer = fit._model.predict_splits(Splits.from_folds(OUTER, 4), Wanted.COEFFICIENTS)
    assert np.allclose(answer.coefficients[1], fit.update(data=AUTO[OUTER != 1]).coefficients())
    halved = fit._model.fit_responses(fit.y[None] / 2)[0]
    assert np.allclose(halved, fit.update("I(mpg / 2) ~ .").fitted)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"type_measure": "auc"}, "not for the gaussian family, so 'mse' is used"),
        ({"nfolds": 200, "nlambda": 3}, "grouped=False is used"),
        ({"pmax": 2}, "all rows and 10 of 10 refits: the path stops early"),
    ],
)
def test_warnings(options, message):
    with pytest.warns(rp.RparityWarning, match=message):
        rp.cv_glmnet(SPLINE, AUTO, seed=1, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"nfolds": 2}, "nfolds must be a whole number of at least 3"),
        ({"foldid": OUTER % 2}, "at least 3 folds"),
        ({"foldid": OUTER[1:]}, "foldid has 391 values"),
        ({"lambda_": 1}, "at least two lambdas"),
        ({"type_measure": "C"}, "type_measure must be one of"),
        ({"relax": True}, "relax=True is not available"),
        ({"parallel": True}, "Use n_jobs"),
    ],
)
def test_a_refusal_leaves_the_stream_alone(options, message):
    rp.set_seed(1)
    with pytest.raises(rp.RparityError, match=message):
        rp.cv_glmnet(SPLINE, AUTO, **options)
    assert rp.runif(1) == rp.RNG(1).runif(1)


def test_a_fold_that_cannot_be_fitted_is_named():
    y = np.isin(np.arange(392), [1, 5, 6])
    with pytest.raises(rp.FitError, match=r"at least 2 rows.*fold 2"):
        rp.cv_glmnet(AUTO[["weight", "year"]], y, family="binomial", foldid=OUTER)
