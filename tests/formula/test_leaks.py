"""Validation equals fitting on the training rows and predicting the others, for every formula."""

import numpy as np
import pandas as pd
import pytest
from support import reference

import rparity as rp
from rparity.data.splits import Splits
from rparity.formula import model_frame, registered
from rparity.testing import assert_matches_r

pytestmark = pytest.mark.filterwarnings(
    "ignore:Learned from each training set", "ignore:.*beyond its boundary knots"
)

R = reference("formula_leaks")
N = 48

CENTRES = ["mean(#)", "median(#)", "quantile(#, 0.3)", "min(#)", "mean(#[y > 0])", "middle(#)"]
SPREADS = ["sd(#)", "mad(#)", "diff(range(#))", "IQR(#)"]
NUMERIC = [
    "I(# - @)", "I((# - @)^2)", "I((# - @) / $)", "abs(# - @)", "pmax(#, @)", "tanh(# / $)",
    "rank(#)", "scale(#)", "I(scale(#)^2)", "hinge(#, @ + 0.1)", "scale(abs(# - @))",
    "I(# * mean(# * y) + w * mean(w * y))", "ifelse(is.na(gap), mean(gap, na.rm = TRUE), gap)",
]  # fmt: skip
OTHERS = [
    "poly(#, 2)", "poly(abs(# - @), 2)", "ns(#, 3)", "bs(rank(#), 4)", "I(# > mean(#))",
    "cut(#, c(-Inf, quantile(#, 1:2 / 3), Inf))", "relevel(factor(# > median(#)), 'TRUE')",
    "findInterval(#, quantile(#, 1:3 / 4))", "offset(# / $ / 9)", "g:scale(#)", "g * I(# - @)", "#",
]  # fmt: skip


@pytest.fixture(autouse=True)
def _own_functions(monkeypatch):
    for name in ("hinge", "middle"):
        monkeypatch.setitem(registered.REGISTERED, name, None)
    rp.register_function("hinge", lambda x, at: (x - at).clip(0))
    rp.register_function("middle", lambda x: np.quantile(x, 0.6))


def random_data(rng):
    data = pd.DataFrame(rng.normal(size=(N, 4)), columns=["x", "z", "y", "gap"])
    return data.assign(
        z=data.z.round(1),
        w=rng.uniform(1, 2, N),
        g=rng.permutation(["a", "b"] * (N // 2)),
        count=rng.poisson(4, N),
        gap=data.gap.where(rng.uniform(size=N) > 0.2),
    )


def random_term(rng, templates, column):
    term = str(rng.choice(templates))
    term = term.replace("@", rng.choice(CENTRES)).replace("$", rng.choice(SPREADS))
    return term.replace("#", column)


def random_fitter(rng, kind):
    """A function from data to a fit, and the name of its response."""
    terms = [random_term(rng, NUMERIC + OTHERS * (kind != "loess"), x) for x in ("x", "z")]
    if kind == "learner":
        terms = [term.replace("offset(", "I(") for term in terms]
    weights = [None, "w", "1 / (1 + abs(y - mean(y)))", "rank(w)"][rng.integers(4)]
    right = " + ".join(terms[: 1 if kind == "loess" else 2])
    if kind == "loess":
        right = random_term(rng, ["rank(#)", "scale(#)", "abs(# - @)", "tanh(# / $)"], "x")
        return lambda d: rp.loess(f"y ~ {right}", d, weights=weights, surface="direct"), "y"
    if kind == "learner":
        return lambda d: rp.learner(
            (ridge, lambda b, x: x @ b), f"y ~ {right}", d, weights=weights
        ), "y"
    right += " - 1" * (rng.uniform() < 0.2)
    offset = "(w - mean(w))^2" if rng.uniform() < 0.3 else None
    response, family = ("y", "gaussian") if kind == "gaussian" else ("count", "poisson")
    options = {"family": family, "weights": weights, "offset": offset}
    return lambda d: rp.glm(f"{response} ~ {right}", d, **options), response


def ridge(x, y, sample_weight=None):
    x = np.asarray(x)
    weighted = x.T * (1.0 if sample_weight is None else sample_weight)
    return np.linalg.solve(weighted @ x + np.eye(x.shape[1]), weighted @ y)


def random_splits(rng, plan):
    """Pairs of training and held-out rows."""
    rows = np.arange(N)
    if plan == "bootstrap":
        trains = rng.integers(N, size=(3, N))
        return [(train, np.setdiff1d(rows, train)) for train in trains]
    if plan == "forward":
        return [(rows[:stop], rows[stop : stop + 6]) for stop in (30, 36)]
    fold = rows if plan == "leave-one-out" else rng.permutation(N) % 4
    return [(rows[fold != k], rows[fold == k]) for k in np.unique(fold)]


@pytest.mark.filterwarnings("ignore::rparity.RparityWarning")
@pytest.mark.parametrize("plan", ["folds", "leave-one-out", "bootstrap", "forward"])
@pytest.mark.parametrize("kind", ["gaussian", "poisson", "loess", "learner"])
def test_validation_is_fit_then_predict(kind, plan):
    rng = np.random.default_rng([*kind.encode(), *plan.encode()])
    for _ in range(3 if plan == "leave-one-out" else 12):
        data, (fit_to, response) = random_data(rng), random_fitter(rng, kind)
        splits, fit = random_splits(rng, plan), fit_to(data)
        options = {"type": "response"} if kind == "poisson" else {}
        errors = [
            data[response].to_numpy()[test]
            - fit_to(data.iloc[train]).predict(data.iloc[test], **options)
            for train, test in splits
        ]
        got = rp.assess(fit, rp.loo() if plan == "leave-one-out" else splits).error
        squares = np.concatenate(errors) ** 2
        assert got == pytest.approx(squares.mean(), rel=1e-7), str(fit)


def test_a_term_that_uses_the_response_cannot_beat_the_noise():
    rng, names = np.random.default_rng(0), [f"x{i}" for i in range(6)]
    formula = f"y ~ I({' + '.join(f'{x} * mean({x} * y)' for x in names)})"
    frames = (pd.DataFrame(rng.normal(size=(40, 7)), columns=[*names, "y"]) for _ in range(30))
    assert np.mean([rp.cv_glm(formula, data, k=5, seed=1).delta.raw for data in frames]) > 1.05


def test_a_learned_centre(auto):
    result = rp.cv_glm("mpg ~ I((weight - mean(weight))^2)", auto, folds=np.arange(392) % 4)
    assert_matches_r(result.delta.raw, R["centred"])


def test_a_far_out_value_does_not_spoil_the_basis_of_the_other_rows(auto):
    auto.iloc[0, auto.columns.get_loc("acceleration")] = 999999
    assert_matches_r(
        rp.cv_glm("mpg ~ poly(acceleration, 3)", auto, k=10, seed=1).delta.raw, R["cubic"]
    )
    auto.iloc[0, auto.columns.get_loc("acceleration")] = 99999
    fit = rp.glm("I(mpg > 23) ~ poly(acceleration, 5)", auto, family="binomial")
    split = np.arange(1, 392, 2), np.arange(0, 392, 2)
    assert_matches_r(rp.assess(fit, [split]).error, R["quintic"])


@pytest.mark.parametrize("term", ["poly(x, 3)", "scale(x)", "I(x - mean(x))"])
@pytest.mark.parametrize("listed", [False, True])
def test_only_splits_without_the_far_out_value_get_their_own_columns(term, listed):
    data = random_data(np.random.default_rng(3))
    data.loc[0, "x"] = 1e7 if term.startswith("poly") else 1e14
    frame, splits = model_frame(f"y ~ {term}", data), Splits.from_folds(np.arange(N) % 4, 4)
    if listed:
        splits = Splits.of(
            N, [splits.test(j) for j in range(4)], [splits.train(j) for j in range(4)]
        )
    (first, own), *_ = frame.by_training_set(splits, False, span_only=True)
    assert first.tolist() == [0]
    want = model_frame(frame.formula, data.iloc[splits.train(0)]).matrix
    np.testing.assert_array_equal(own.matrix[splits.train(0)], want)


def test_learned_breaks_are_open_ended_only_in_validation():
    data = {"y": np.arange(6.0), "x": [1, 2, 3, 4, 5, 60]}
    frame = model_frame("y ~ cut(x, 2) + is.na(cut(x, c(0, 4)))", data)
    assert frame.learned_from(np.arange(1, 5)).matrix[:, 1:].T.tolist() == [
        [0, 0, 0, 1, 1, 1],
        [0, 0, 0, 0, 1, 1],
    ]
    assert np.isnan(frame.new_matrix({"x": [99]})[0]).all()


def test_the_response_is_computed_once():
    data = random_data(np.random.default_rng(4))
    with pytest.warns(rp.RparityWarning, match="The response .* is computed once"):
        got = rp.cv_glm("I(y > median(y)) ~ x", data, family="binomial", seed=1).delta
    assert (
        got
        == rp.cv_glm(
            "y ~ x", data.assign(y=data.y > data.y.median()), family="binomial", seed=1
        ).delta
    )


@pytest.mark.parametrize("term", ["I(1:48)", "I(x * seq_len(length(x)))", "offset(rep(0:1, 24))"])
def test_a_term_that_goes_by_position_is_fitted_but_not_validated(term):
    fit = rp.lm(f"y ~ {term}", random_data(np.random.default_rng(5)))
    with pytest.raises(rp.FormulaError, match="goes by the rows' positions"):
        rp.assess(fit, rp.bootstrap(2))


def test_weights_and_breaks_may_be_as_many_as_the_rows():
    data = random_data(np.random.default_rng(5))
    formula = "y ~ cut(x, c(-9, 1:46 + 9, 0)) + findInterval(z, 1:48 / 9)"
    want = rp.cv_glm(formula, data, weights=np.arange(1, 49), seed=1).delta
    assert rp.cv_glm(formula, data, weights="1:48", seed=1).delta == want


def test_an_undefined_value_matters_only_in_a_row_that_is_used():
    data = {"y": [1.0, 3, 2, 5, 4], "x": [5, 6, 8, 7, 1]}
    fit, train = rp.lm("y ~ log(x - min(x) + 1)", data), np.arange(3)
    frame = model_frame("y ~ log(x - min(x) + 1)", data)
    ((_, each),) = frame.by_training_set(Splits.of(5, [np.array([3])], [train]), False)
    assert np.isfinite(each.matrix).all()
    with pytest.raises(
        rp.FormulaError, match=r"rows of .* learn it, this is missing or infinite in 1"
    ):
        rp.cv_glm(fit)


def test_codes_that_count_the_levels_present_are_learned():
    frame = model_frame("y ~ as.numeric(factor(k))", {"y": np.arange(5.0), "k": [1, 1, 5, 9, 9]})
    with pytest.raises(rp.FormulaError, match="'5' had no code"):
        frame.learned_from(np.array([0, 1, 3]))
