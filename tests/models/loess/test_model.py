"""The answers that the validation engine gets from a loess, against R and against plain refits."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from support import reference

import rparity as rp
from rparity.data.splits import Splits
from rparity.models.contract import Wanted
from rparity.testing import assert_matches_r

pytestmark = pytest.mark.filterwarnings("ignore:.*too few distinct points")

CARS, MTCARS = (reference("loess")[name] for name in ("cars", "mtcars"))
# Responses are of order 1, and a prediction near 0 has no relative accuracy.
NEAR_ZERO = 1e-9


def eight_folds(n):
    return np.arange(n) % 8


@pytest.mark.parametrize(
    ("name", "formula", "data", "options"),
    [
        ("cars", "dist ~ speed", CARS, {}),
        ("mtcars", "mpg ~ wt + hp", MTCARS, {}),
        ("scaled", "mpg ~ scale(wt) + scale(hp)", MTCARS, {"normalize": False}),
    ],
)
def test_held_out_predictions_are_those_of_refits_in_r(name, formula, data, options):
    want = reference("loess_folds")[name]
    result = rp.assess(rp.loess(formula, data, **options), eight_folds(len(data)))
    assert_matches_r(np.ravel(result.predictions), want["predictions"])
    assert result.extrapolated == want["outside"] > 0


def test_tune_over_spans_against_r():
    data = rp.datasets.load("cholost")
    tuned = rp.tune(lambda s: rp.loess("y ~ z", data, span=s), [0.2, 0.5, 0.8], eight_folds(164))
    for result, want in zip(tuned.assessments, reference("loess_folds")["cholost"], strict=True):
        assert_matches_r(np.ravel(result.predictions), want["predictions"])


def random_data(rng, n):
    def column():
        return [
            rng.normal(size=n),
            rng.lognormal(size=n),
            rng.integers(0, 25, n).astype(float),
            rng.integers(0, 40, n) / 10,
        ][rng.integers(4)]

    data = pd.DataFrame({"a": column(), "b": rng.normal(size=n)})
    data["y"] = rng.choice([0, 50]) + np.sin(data.a) + rng.normal(size=n)
    return data.assign(w=rng.choice([0, 0.5, 1, 1, 2, 3], n))


def random_splits(rng, n):
    match rng.integers(4):
        case 0:
            return Splits.from_folds(rng.integers(0, 5, n), 6)
        case 1:
            return Splits.of(n, list(rng.permutation(n)[:6, None]))
        case 2:
            trains = list(rng.integers(0, n, (4, n)))
        case _:
            trains = [rng.permutation(n)[: rng.integers(n // 2, n)] for _ in range(4)]
    return Splits.of(n, [np.setdiff1d(np.arange(n), rows) for rows in trains], trains)


def refit(formula, data, rows, options):
    """Predictions for all rows, which were out of range, and whether a warning came."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        fit = rp.loess(formula, data.iloc[rows], **options)
        values = fit.predict(data)
        outside = np.isnan(values)
        direct = options | {"surface": "direct", "family": "gaussian"}
        direct["weights"] = fit.weights * fit.robust
        if outside.any():
            values[outside] = rp.loess(formula, data.iloc[rows], **direct).predict(data[outside])
    return values, outside, bool(caught)


@pytest.mark.parametrize("seed", range(60))
def test_splits_agree_with_plain_refits(seed):
    rng = np.random.default_rng(seed)
    data = random_data(rng, n := int(rng.integers(50, 260)))
    formula, splits = rng.choice(["y ~ a", "y ~ a + b"], p=[0.8, 0.2]), random_splits(rng, n)
    weights = "w" if rng.random() < 0.4 else None
    settings = [
        {
            "weights": weights,
            "span": rng.choice([rng.uniform(0.35, 1), 1, 1.7], p=[0.8, 0.1, 0.1]),
            "degree": rng.integers(3),
            "cell": rng.choice([0.2, 0.2, 0.01, 2]),
            "surface": rng.choice(["interpolate", "direct"], p=[0.8, 0.2]),
            "family": rng.choice(["gaussian", "symmetric"], p=[0.8, 0.2]),
        }
        for _ in range(3)
    ]
    models = [rp.loess(formula, data, **options)._model for options in settings]
    assert all(models[0].shares_work_with(model) for model in models)
    held_out = models[0].predict_together(models, splits, Wanted.HELD_OUT)
    for options, model, few in zip(settings, models, held_out, strict=True):
        refits = [refit(formula, data, splits.train(j), options) for j in range(len(splits))]
        want, outside, warned = map(np.array, zip(*refits, strict=True))
        full = model.predict_splits(splits, Wanted.EVERYWHERE)
        assert_matches_r(full.everywhere, want, atol=NEAR_ZERO)
        assert full.warnings.total() == warned.sum()
        for answer in (few, full):
            at = splits.split_of_entry, splits.test_rows
            assert_matches_r(answer.held_out, want[at], atol=NEAR_ZERO)
            assert answer.extrapolated == outside[at].sum()


@pytest.mark.parametrize("decimals", [3, 12], ids=["in runs of splits", "one split at a time"])
def test_many_splits_of_many_rows(decimals):
    data = random_data(np.random.default_rng(1), 3000).assign(a=lambda d: d.b.round(decimals))
    splits = Splits.from_folds(np.arange(3000) % 30, 30)
    answer = rp.loess("y ~ a", data, span=0.3)._model.predict_splits(splits, Wanted.HELD_OUT)
    want = [
        refit("y ~ a", data, splits.train(j), {"span": 0.3})[0][splits.test(j)] for j in range(30)
    ]
    assert_matches_r(answer.held_out, np.concatenate(want), atol=NEAR_ZERO)


def test_models_share_work_only_on_the_same_numbers():
    model = rp.loess("mpg ~ wt + hp", MTCARS)._model
    others = [
        rp.loess("mpg ~ wt + qsec", MTCARS),
        rp.loess("qsec ~ wt + hp", MTCARS),
        rp.loess("mpg ~ wt + hp", MTCARS, weights="drat"),
        rp.loess("mpg ~ wt + hp", MTCARS, normalize=False),
        rp.loess("mpg ~ wt + hp", MTCARS, parametric="hp"),
        rp.lm("mpg ~ wt + hp", MTCARS),
    ]
    assert not any(model.shares_work_with(other._model) for other in others)


@pytest.mark.parametrize("family", ["gaussian", "symmetric"])
@pytest.mark.parametrize("surface", ["interpolate", "direct"])
@pytest.mark.parametrize("formula", ["y ~ a", "y ~ a + b"])
def test_new_responses(formula, surface, family):
    rng = np.random.default_rng(2)
    data, responses = random_data(rng, 80), rng.normal(size=(3, 80))
    options = {"weights": "w", "surface": surface, "family": family}
    fit = rp.loess(formula, data, **options)
    model = pickle.loads(pickle.dumps(fit._model))
    want = [rp.loess(formula, data.assign(y=y), **options).fitted for y in responses]
    assert_matches_r(model.fit_responses(responses), np.array(want), atol=NEAR_ZERO)
    assert_matches_r(model.fitted, fit.fitted)


def test_complexity_falls_with_the_span_and_is_near_enp():
    fits = [rp.loess("dist ~ speed", CARS, span=span) for span in (0.4, 0.75, 2, 3)]
    sizes = [fit._model.complexity for fit in fits]
    assert (np.diff(sizes) < 0).all()
    assert sizes[1] == pytest.approx(fits[1].enp, rel=0.05)


@pytest.mark.parametrize("options", [{}, {"surface": "direct"}, {"family": "symmetric"}])
def test_an_error_names_the_split(options):
    x = np.array([0.0] * 9 + [*range(1, 22)])
    fit = rp.loess("y ~ x", {"x": x, "y": np.sin(np.arange(30))}, span=0.4, **options)
    splits = Splits.of(30, [np.arange(5), np.arange(20, 30), [11], [12]], first=1)
    with pytest.raises(rp.FitError, match=r"training rows of fold 2: span=0.4 .* span is 0.5\."):
        fit._model.predict_splits(splits, Wanted.HELD_OUT)


def test_a_split_without_training_rows():
    model = rp.loess("dist ~ speed", CARS)._model
    with pytest.raises(rp.FitError, match="training rows of fold 0: There are none"):
        model.predict_splits(Splits.of(50, [np.arange(50), [0], [1], [2]]), Wanted.HELD_OUT)


def test_update_keeps_the_other_arguments():
    fit = rp.loess("mpg ~ wt", MTCARS, span=0.9, weights="drat", family="symmetric")
    want = rp.loess("mpg ~ wt + hp", MTCARS, span=0.9, weights="drat", family="symmetric", degree=1)
    again = fit.update(". ~ . + hp", degree=1)
    assert again.formula == want.formula
    assert (again.response_residuals == want.residuals).all()
    assert np.isnan([fit.aic, fit.bic]).all()


def test_the_fit_and_its_model_give_one_likelihood():
    fit = rp.loess("mpg ~ wt", MTCARS, weights="am")
    found = fit._model.likelihood
    assert (found.n, found.df, found.dispersion) == (MTCARS.am.sum(), fit.trace_hat, fit.s**2)
    assert found.deviance == pytest.approx(fit.weights @ fit.residuals**2)
    assert vars(fit._likelihood) == pytest.approx(vars(found), rel=0, abs=0, nan_ok=True)
