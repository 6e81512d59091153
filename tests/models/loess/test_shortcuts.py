"""Hostile designs through every plan, against plain refits that use nothing but R's SVD."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

import rparity as rp
from rparity.data.splits import Splits
from rparity.models.contract import Wanted
from rparity.models.loess import batched_cv, multivariate, univariate
from rparity.testing import assert_matches_r

pytestmark = pytest.mark.filterwarnings("ignore:.*too few distinct points")

N = 48
DESIGNS = {
    "ordinary": lambda g: {},
    "a far-out x": lambda g: {"a": np.append(g.normal(size=N - 1), 999999)},
    "a far-out y": lambda g: {"y": np.append(g.normal(size=N - 1), 1e9)},
    "a tiny spread of x": lambda g: {"a": 1e6 + 1e-4 * g.normal(size=N)},
    "a tiny spread of y": lambda g: {"y": 1e4 + 1e-2 * g.normal(size=N)},
    "few values": lambda g: {"a": g.permutation(np.arange(N) % 5).astype(float)},
    "two tight clusters": lambda g: {"a": np.arange(N) % 2 + 1e-3 * g.normal(size=N)},
    "extreme weights": lambda g: {"w": 10.0 ** g.integers(-4, 5, N) * (g.random(N) < 0.9)},
}
PLANS = {
    "kfold": lambda seed: rp.kfold(4, repeats=2, seed=seed),
    "groups": lambda seed: rp.kfold(4, groups=np.arange(N) // 3, seed=seed),
    "loo": lambda seed: rp.loo(),
    "holdout": lambda seed: rp.holdout(0.7, repeats=4, seed=seed),
    "bootstrap": lambda seed: rp.bootstrap(4, seed=seed),
}


def plain_refit(formula, data, train, options):
    """Predictions for all rows; outside the training range, those of the direct fit."""
    values = rp.loess(formula, data.iloc[train], **options).predict(data)
    if (outside := np.isnan(values)).any():
        direct = rp.loess(formula, data.iloc[train], **options | {"surface": "direct"})
        values[outside] = direct.predict(data[outside])
    return values


def count_routes(patch, routes):
    def spy(owner, name, tally):
        def spied(*arguments):
            result = original(*arguments)
            routes.update(tally(result))
            return result

        original = getattr(owner, name)
        patch.setattr(owner, name, spied)

    def passes(good, bad):
        return lambda result: {good: result[1].sum(), bad: (~result[1]).sum()}

    spy(batched_cv.TrainingSets, "predict", passes("batch", "batch to refit"))
    spy(univariate, "solve", passes("Cramer", "Cramer to SVD"))
    spy(multivariate, "_invert", passes("shared origin", "shared origin to SVD"))


@pytest.mark.filterwarnings("ignore:.*every resample contains")
def test_every_route_gives_the_plain_refits(monkeypatch):
    routes = Counter()
    cases = [(design, plan) for design in DESIGNS for plan in PLANS]
    for seed, (design, plan_name) in enumerate(cases * 2):
        g = np.random.default_rng(seed)
        data = pd.DataFrame(g.normal(size=(N, 3)), columns=["a", "b", "y"]).assign(w=1.0)
        data, plan = data.assign(**DESIGNS[design](g)), PLANS[plan_name](seed)
        formula = "y ~ a + b" if seed % 7 in (2, 5) else "y ~ a"
        options = {"weights": "w", "span": g.uniform(0.6, 1.1), "degree": g.choice([0, 1, 2, 2, 2])}
        options["surface"] = "direct" if seed % 4 == 3 else "interpolate"
        trains, tests = zip(*plan.split(data), strict=True)
        with monkeypatch.context() as patch:
            count_routes(patch, routes)
            fit = rp.loess(formula, data, **options)
            got = fit._model.predict_splits(Splits.of(N, tests, trains), Wanted.EVERYWHERE)
            errors = rp.assess(fit, plan).split_errors.ravel()
        with monkeypatch.context() as patch:
            patch.setattr(univariate, "FAINT_WEIGHT", np.inf)
            patch.setattr(multivariate, "_MOST_INFLATION", 0.0)
            # Of leave-one-out, the last splits will do: the far-out value is in the last row.
            for j in range(len(trains))[-8:]:
                want = plain_refit(formula, data, trains[j], options)
                # A prediction near 0 has no relative accuracy, so it is held to the typical size.
                near_zero = 1e-8 * np.abs(want[trains[j]]).mean()
                case = f"{design}, {plan_name}, seed {seed}"
                np.testing.assert_allclose(got.everywhere[j], want, 1e-7, near_zero, err_msg=case)
                if design != "extreme weights":
                    error = np.mean((data.y.to_numpy() - want)[tests[j]] ** 2)
                    assert errors[j] == pytest.approx(error, rel=1e-7), case
    assert len(+routes) == 6, routes


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ I(abs(a - median(a)))", {}),
        ("y ~ I((a - mean(a))^2)", {}),
        ("y ~ I(a * mean(a * y) + b * mean(b * y))", {}),
        ("y ~ scale(a) + scale(b)", {"normalize": False}),
        ("y ~ poly(a, 2)", {"degree": 1}),
        ("y ~ a", {"weights": "1 / (1 + abs(y - mean(y)))"}),
    ],
)
@pytest.mark.filterwarnings("ignore:Learned from each training set")
def test_terms_are_learned_on_each_training_set(formula, options):
    data = pd.DataFrame(np.random.default_rng(3).normal(size=(N, 3)), columns=["a", "b", "y"])
    options = options | {"surface": "direct"}
    folds, want = np.arange(N) % 4, np.empty(N)
    for fold in range(4):
        fit = rp.loess(formula, data[folds != fold], **options)
        want[folds == fold] = fit.predict(data[folds == fold])
    assert_matches_r(rp.assess(rp.loess(formula, data, **options), folds).predictions.ravel(), want)
