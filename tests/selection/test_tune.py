import pickle

import numpy as np
import pytest
from matplotlib import pyplot
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import mean_poisson_deviance
from sklearn.neighbors import KNeighborsClassifier
from support import reference

import rparity as rp
from rparity.testing import assert_matches_r

R = reference("validation")
DEGREES = range(1, 7)


def polynomial(data):
    return lambda degree: rp.lm(f"mpg ~ poly(horsepower, {degree})", data)


def test_tune(auto):
    tuned = pickle.loads(pickle.dumps(rp.tune(polynomial(auto), DEGREES, rp.kfold(10), seed=6)))
    assert_matches_r(tuned.table["error"], R["tune"]["errors"])
    assert (tuned.best, tuned.best_one_se) == (R["tune"]["best"], R["tune"]["best_one_se"])
    assert tuned.best_fit.rank == tuned.best + 1


def test_the_simplest_does_not_depend_on_the_order_of_the_values(auto):
    tuned = rp.tune(polynomial(auto), DEGREES[::-1], rp.kfold(10), seed=6)
    assert tuned.best_one_se == R["tune"]["best_one_se"]
    cholost = rp.datasets.load("cholost")
    spans = rp.tune(lambda s: rp.loess("y ~ z", cholost, span=s), [0.3, 0.8, 0.5], rp.kfold(seed=1))
    assert spans.best_one_se == 0.8


def test_candidates_share_one_draw(auto):
    rp.set_seed(6)
    rp.tune(polynomial(auto), DEGREES, rp.kfold(10))
    alone = rp.RNG(6)
    alone.sample(392)
    assert rp.runif(1) == alone.runif(1)


def test_three_way_holdout(auto):
    tuned = rp.tune(polynomial(auto), DEGREES, rp.holdout(200, select=100), seed=6)
    assert_matches_r(tuned.table["error"], R["three_way"]["errors"])
    assert_matches_r(tuned.final.error, R["three_way"]["final"])


def test_compare_gives_nadeau_and_bengio_s_interval(auto):
    fits = {"line": polynomial(auto)(1), "curve": polynomial(auto)(2)}
    compared = rp.compare(fits, rp.kfold(10), seed=6)
    assert compared.best == "curve"
    row = compared.table.loc["line", ["difference", "low", "high"]]
    assert_matches_r(row.to_numpy(), R["compare"])
    assert "no interval" in str(rp.compare(fits, rp.bootstrap(30), seed=1))


def test_different_rows_or_responses_are_refused():
    air = reference("datasets")["airquality"]
    wind = rp.lm("Ozone ~ Wind", air)
    with pytest.raises(ValueError, match=r"a and b use different rows \(116 and 111\)"):
        rp.compare({"a": wind, "b": rp.lm("Ozone ~ Solar.R", air)}, rp.loo())
    with pytest.raises(ValueError, match="different responses"):
        rp.compare({"a": wind, "b": rp.lm("log(Ozone) ~ Wind", air)}, rp.loo())


@pytest.mark.parametrize("rule", ["best", "best_one_se"])
def test_an_assessed_tune_chooses_again_in_each_training_set(auto, rule):
    data, labels = auto.iloc[::5], np.arange(79) % 4
    tuned = rp.tune(polynomial(data), DEGREES, rp.loo())
    result = rp.assess(tuned if rule == "best" else tuned.one_se_procedure, labels)
    choices = set()
    for fold in range(4):
        inside = rp.tune(polynomial(data[labels != fold]), DEGREES, rp.loo())
        want = getattr(inside, f"{rule}_fit").predict(data[labels == fold])
        assert_matches_r(result.predictions[labels == fold], want)
        choices.add(getattr(inside, rule))
    assert len(choices) > 1 or rule == "best_one_se"


@pytest.mark.parametrize("inner", [rp.kfold(3), rp.holdout(50), rp.bootstrap(25)], ids=str)
def test_the_inner_choice_never_sees_the_outer_test_rows(inner):
    ids, trained = np.arange(80.0), []

    def make(shrinkage):
        def fit(x, y):
            trained.append(set(x[:, 0]))
            return shrinkage * y.mean()

        pair = (fit, lambda mean, x: np.full(len(x), mean))
        return rp.learner(pair, "y ~ id", {"y": np.sin(ids), "id": ids})

    tuned = rp.tune(make, [0.5, 1], inner, seed=1)
    trained.clear()
    (held,) = rp.assess(tuned, rp.holdout(60), seed=2).test_rows
    assert len(trained) > 2
    assert not any(rows & set(held) for rows in trained)


def test_plot(auto):
    tuned = rp.tune(polynomial(auto), DEGREES, rp.kfold(10, repeats=3), seed=6)
    _, ax = pyplot.subplots()
    assert tuned.plot(ax, loo=rp.tune(polynomial(auto), DEGREES, rp.loo())) is ax
    curves = [line.get_ydata() for line in ax.lines]
    assert_matches_r(curves[0], R["tune"]["errors"])
    assert_matches_r(curves[3], tuned.table["error"].to_numpy())
    legend = [text.get_text() for text in ax.get_legend().get_texts()]
    assert legend[:4] == ["Each repeat", "10-fold, 3 repeats", "Leave-one-out", "Training error"]


@pytest.mark.parametrize(
    ("values", "scale", "positions"),
    [
        ([1, 2, 3, 4], "linear", [1, 2, 3, 4]),
        ([0.01, 0.1, 1, 100], "log", [0.01, 0.1, 1, 100]),
        ([0, 0.01, 0.1, 100], "linear", [0, 1, 2, 3]),
    ],
)
def test_plot_spreads_out_a_geometric_grid(auto, values, scale, positions):
    tuned = rp.tune(lambda v: rp.lm(f"mpg ~ log(weight + {v})", auto), values, rp.kfold(3), seed=1)
    ax = tuned.plot(pyplot.subplots()[1])
    assert ax.get_xscale() == scale
    assert list(ax.get_xticks()) == positions
    assert [float(label.get_text()) for label in ax.get_xticklabels()] == values


def test_deviance_puts_all_candidates_on_one_scale(auto):
    counts = rp.glm("cylinders ~ year", auto, family="poisson")
    box = rp.learner(
        PoissonRegressor(alpha=0, solver="newton-cholesky", tol=1e-12), "cylinders ~ year", auto
    )
    errors = rp.compare({"glm": counts, "box": box}, rp.kfold(4), loss="deviance").table["error"]
    assert_matches_r(errors["box"], errors["glm"])
    fits = {"poisson": counts, "line": rp.lm("cylinders ~ year", auto)}
    with pytest.raises(ValueError, match=r"different scales.*deviance_of"):
        rp.compare(fits, rp.loo(), loss="deviance")
    with pytest.raises(ValueError, match="different scales"):
        rp.criteria(fits)
    compared = rp.compare(fits, rp.loo(), loss=rp.losses.deviance_of("poisson"))
    y, mean = compared["line"].y, compared["line"].predictions
    assert_matches_r(compared["line"].error, mean_poisson_deviance(y, mean))


def test_an_assessed_tune_keeps_its_groups_loss_and_importance(auto):
    scoring = {"loss": "absolute", "importance": auto["cylinders"], "groups": auto["year"]}
    tuned = rp.tune(polynomial(auto), [1, 2], rp.kfold(3), seed=1, **scoring)
    inherited = rp.assess(tuned, rp.kfold(3), seed=1)
    assert inherited.error == rp.assess(tuned, rp.kfold(3), seed=1, **scoring).error
    assert inherited.loss == "absolute"
    with pytest.raises(ValueError, match="group that it holds out"):
        rp.assess(tuned, np.arange(392) % 3)


@pytest.mark.parametrize("seed", range(4))
def test_the_simplest_black_box_follows_the_trend(seed):
    x, noise = np.random.default_rng(seed).logistic(size=(2, 150))

    def neighbours(k):
        return rp.learner(KNeighborsClassifier(k), "y ~ x", {"x": x, "y": x > noise})

    tuned = rp.tune(neighbours, [21, 1, 61, 5, 11, 41], rp.kfold(5), loss="zero_one", seed=1)
    table = tuned.table.set_index("value")
    limit = table.loc[tuned.best, ["error", "rule_se"]].sum()
    assert tuned.best_one_se == table.index[table["error"] <= limit].max()
