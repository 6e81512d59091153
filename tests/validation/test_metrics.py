import pickle

import numpy as np
import pytest
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.svm import SVC
from support import reference

import rparity as rp
from rparity.testing import assert_matches_r

R = reference("metrics")
BIRTHWT = R["birthwt"]


@pytest.fixture
def fit():
    return rp.glm("low ~ age + lwt + factor(race) + smoke", BIRTHWT, family="binomial")


@pytest.mark.parametrize("kind", ["logistic", "linear"])
def test_mean_pooled_and_training_values(fit, kind):
    if kind == "linear":
        fit = rp.lm("bwt ~ lwt + factor(race) + smoke + ui", BIRTHWT)
    got = rp.assess(fit, rp.kfold(4), metrics=list(R[kind].index), seed=3).metrics
    assert list(got) == ["mean", "pooled", "training"]
    # A fit's own calibration intercept is 0, up to where glm stops.
    assert got.to_numpy() == pytest.approx(R[kind].to_numpy(), rel=1e-7, abs=1e-9)


def test_a_linear_fit_to_two_classes_is_calibrated_by_a_straight_line():
    fit, want = rp.lm("low ~ age + lwt + ptl + ht", BIRTHWT), R["linear_probability"]
    got = rp.assess(fit, rp.kfold(4), metrics=list(want.index), seed=3).metrics
    assert got.to_numpy() == pytest.approx(want.to_numpy(), rel=1e-7, abs=1e-9)


def test_under_leave_one_out_the_mean_is_the_pooled_value():
    result = rp.assess(rp.lm("bwt ~ lwt + smoke", BIRTHWT), rp.loo(), metrics=["RMSE", "MAE", "r2"])
    assert_matches_r(result.metrics["mean"][:2], R["leave_one_out"])
    assert "could not give" not in str(result)
    assert result.plot(metric="RMSE").get_title().endswith(f"{R['leave_one_out']['RMSE']:.4g}")


@pytest.mark.parametrize("y", [["yes", "yes", "yes"], ["a", "b", "c"]])
@pytest.mark.parametrize("metric", [rp.metrics.accuracy, rp.metrics.rmse])
def test_classes_that_cannot_be_coded_are_refused(metric, y):
    with pytest.raises(rp.InputError, match="categorical with just the model's classes"):
        metric(y, [0.9, 0.8, 0.7])


def test_names_that_a_result_lacks_or_already_has(fit):
    with pytest.raises(rp.InputError, match="its own column 'error'"):
        rp.compare({"a": fit}, rp.kfold(3), metric={"error": "auc"})
    with pytest.raises(rp.InputError, match="no model 'b'"):
        rp.compare({"a": fit}, rp.kfold(3))["b"]
    with pytest.raises(rp.InputError, match="No metric was scored"):
        rp.assess(fit, rp.kfold(3)).plot(metric="auc")


def test_optimism_under_the_bootstrap(fit):
    names = list(R["corrected"].index)
    result = rp.assess(fit, rp.bootstrap(20), loss="absolute", metrics=[*names, "mae"], seed=4)
    table = result.metrics
    assert_matches_r(table["corrected"][names], R["corrected"])
    assert (table["optimism"][["auc", "rmse", "calibration_slope"]] > 0).all()
    assert table.loc["mae", "optimism"] == pytest.approx(result.optimism)


def test_a_metric_is_a_cost(fit):
    for cost in ("auc", rp.metrics.auc, sk.roc_auc_score):
        assert_matches_r(list(rp.cv_glm(fit, k=3, cost=cost, seed=5).delta), R["cost"])


def test_youden(fit):
    assert_matches_r(rp.threshold_curve(fit.y, fit.fitted).youden, R["youden"])


def test_weighted_and_many_classes_against_scikit_learn(auto, fit):
    weights = np.random.default_rng(0).integers(0, 4, 189)
    named = {"auc": "auc", "own": sk.roc_auc_score, "r2": "r2", "own_r2": sk.r2_score}
    table = rp.assess(fit, rp.kfold(3), metrics=named, importance=weights, seed=1).metrics
    assert table.iloc[::2].to_numpy() == pytest.approx(table.iloc[1::2].to_numpy())
    three = rp.learner(LogisticRegression(), "factor(origin) ~ scale(weight) + scale(mpg)", auto)
    result = rp.assess(three, rp.kfold(3), metrics=["kappa", "accuracy"], seed=1)
    chosen = result.predictions.argmax(axis=1)
    want = [sk.cohen_kappa_score(result.y, chosen), sk.accuracy_score(result.y, chosen)]
    assert result.metrics["pooled"].tolist() == pytest.approx(want)
    with pytest.raises(rp.InputError, match="two classes"):
        rp.assess(three, rp.kfold(3), metrics="auc")


@pytest.mark.parametrize("levels", [["no", "yes"], ["yes", "no"]])
def test_a_classifier_without_probabilities_ranks_by_its_decision_function(levels):
    x, labels = BIRTHWT[["age", "lwt"]], np.where(BIRTHWT.low == 1, "yes", "no")
    data = x.assign(low=labels).astype({"low": "category"})
    data["low"] = data["low"].cat.reorder_categories(levels)
    plan = rp.kfold(3, seed=1)
    result = rp.assess(rp.learner(SVC(), "low ~ .", data), plan, metrics=["auc", "accuracy"])
    for name, scoring in (("auc", "roc_auc"), ("accuracy", "accuracy")):
        want = cross_val_score(SVC(), x, labels, cv=plan, scoring=scoring)
        assert result.split_metrics[name].to_numpy() == pytest.approx(want)
    with pytest.raises(rp.InputError, match="no predict_proba"):
        rp.assess(rp.learner(SVC(), "low ~ .", data), plan, metrics="rmse")


def test_a_split_that_cannot_give_a_metric_is_counted(fit):
    folds = np.where(np.arange(189) < 20, 2, np.arange(189) % 2)
    with pytest.warns(rp.RparityWarning, match="1 of 3 splits could not give auc"):
        result = rp.assess(fit, folds, metrics="auc")
    assert "1 of 3 splits" in str(result)
    assert result.metrics.loc["auc", "mean"] == result.split_metrics["auc"][:2].mean()


@pytest.mark.parametrize("plan", [rp.loo(), rp.kfold(189), LeaveOneOut(), np.arange(189)], ids=str)
def test_auc_is_refused_under_leave_one_out(fit, plan):
    for call in (
        lambda: rp.assess(fit, plan, metrics=["auc"]),
        lambda: rp.compare({"a": fit}, plan, metric="auc"),
        lambda: rp.tune(lambda _: fit, [1], plan, metric="ROC"),
    ):
        with pytest.raises(rp.InputError, match="biased low"):
            call()


@pytest.mark.parametrize(
    "plan", [rp.kfold(5, repeats=2), rp.loo(), rp.holdout(0.6), rp.bootstrap(30)], ids=str
)
def test_a_choice_goes_the_metric_s_way(auto, plan):
    def make(degree):
        return rp.lm(f"mpg ~ poly(horsepower, {degree})", auto)

    for metric in ("rmse", "r_squared"):
        tuned = rp.tune(make, [1, 2], plan, metric=metric, seed=1)
        assert tuned.best == tuned.best_one_se == 2
        assert (tuned.table["rule_se"] > 0).all()
        labels = tuned.plot().get_legend_handles_labels()[1]
        assert "Band of the one-standard-error rule" in labels
        compared = rp.compare(dict(enumerate(tuned.fits)), plan, metric=metric, seed=1)
        row = compared.table.iloc[0]
        assert row["difference"] == row[metric] - tuned.table[metric][1]
        assert plan.pooling == "bootstrap" or row["low"] * row["high"] > 0
        assert len(compared.plot().get_yticklabels()) == 2


def test_the_jackknife_of_a_mean_is_its_standard_error(auto):
    fits = {d: rp.lm(f"mpg ~ poly(horsepower, {d})", auto[:60]) for d in (1, 2)}
    by_loss = rp.compare(fits, rp.holdout(40), loss="absolute", seed=1).table
    by_metric = rp.compare(fits, rp.holdout(40), metric="mae", seed=1).table
    assert by_metric[["low", "high"]].to_numpy() == pytest.approx(
        by_loss[["low", "high"]].to_numpy()
    )


def test_an_assessed_choice_chooses_again_by_its_metric(fit):
    fits = {"full": fit, "age": fit.update(". ~ age")}
    worst = rp.metrics.custom(rp.metrics.auc, better="lower", name="worst")
    for metric, winner in (("auc", "full"), (worst, "age")):
        chosen = rp.compare(fits, rp.kfold(4, strata=True), metric=metric, seed=1)
        result = pickle.loads(pickle.dumps(rp.assess(chosen, rp.kfold(4), seed=1)))
        assert chosen.best == result.chosen.idxmax() == winner
        assert len(result.metrics) == 1


def test_a_candidate_s_name_does_not_decide_how_it_is_scored(fit):
    chosen = rp.compare({"a": fit}, rp.kfold(3), loss="absolute", metric="auc", seed=1)
    for name in ("fit", "other"):
        assessment = rp.compare({name: chosen}, rp.kfold(3), seed=1)[name]
        assert (assessment.loss, len(assessment.metrics)) == ("squared", 0)


def test_the_plot_of_an_assessment(fit):
    result = rp.assess(fit, rp.kfold(5), metrics="auc", seed=1)
    assert result.plot().collections[0].get_offsets()[:, 1].tolist() == list(result.split_errors)
    assert result.plot(metric="auc").get_ylabel() == "auc"
    assert rp.assess(fit, rp.loo()).plot().get_xlabel() == "Held-out prediction"


def test_separated_classes_have_no_calibration_slope():
    assert np.isnan(rp.metrics.calibration_slope([0, 0, 1, 1], [0.1, 0.2, 0.7, 0.9]))
    assert np.isfinite(rp.metrics.calibration_slope([0, 1, 0, 1, 1], [1, 0, 0.2, 0.9, 1]))


def test_bad_input(fit, auto):
    line = rp.lm("mpg ~ weight", auto)
    for call, message in (
        (lambda: rp.assess(fit, rp.kfold(3), metrics="acu"), "Did you mean 'auc'"),
        (lambda: rp.assess(fit, rp.kfold(3), loss="auc"), "metrics="),
        (lambda: rp.assess(line, rp.kfold(3), metrics="accuracy"), "with classes"),
        (lambda: rp.assess(fit, rp.kfold(3), metrics=lambda y, p: y - p), "one number"),
        (lambda: rp.compare({1: fit}, rp.kfold(3), metric=sk.roc_auc_score), "better="),
        (lambda: rp.metrics.accuracy([0, 1], [-2.0, 3.0]), "type='response'"),
        (lambda: rp.metrics.auc([1, 2], [0.2, 0.3]), "coded from 0"),
    ):
        with pytest.raises(rp.InputError, match=message):
            call()
