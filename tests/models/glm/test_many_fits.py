"""Batches of fits on one design, and each split's coefficients."""

import numpy as np
import pytest
from support import reference

import rparity as rp
from rparity.data.splits import Splits
from rparity.models.contract import Wanted
from rparity.models.glm.solver import GLMSolver
from rparity.testing import assert_matches_r

R = reference("glm_variants")
pytestmark = pytest.mark.filterwarnings("ignore::rparity.errors.RparityWarning")


@pytest.fixture(params=["gram", "qr"])
def route(request, monkeypatch):
    if request.param == "qr":
        monkeypatch.setattr(GLMSolver, "by_gram_steps", lambda *_: None)


def check(found, cases, masks):
    for j, (want, mask) in enumerate(zip(cases, masks, strict=True)):
        assert_matches_r(found.coefficients[j, mask], np.atleast_1d(want["coefficients"]))
        assert_matches_r(found.deviance[j], want["deviance"])
        assert (found.rank[j], found.iterations[j]) == (want["rank"], want["iterations"])


def test_subsets_of_columns(mtcars, route):
    solver = rp.glm("vs ~ wt + hp + I(2 * wt) + qsec", mtcars, family="binomial(probit)")._solver
    masks = np.asarray(R["masks"], dtype=bool)
    check(solver.fit_many(columns=masks), R["subsets"], masks)
    # These share a basis, because no column of theirs is aliased.
    check(solver.fit_many(columns=masks[1:]), R["subsets"][1:], masks[1:])
    empty = solver.fit_many(columns=np.zeros(5, dtype=bool))
    assert_matches_r(empty.deviance, [64 * np.log(2)])


def test_a_held_coefficient_from_a_linear_predictor(mtcars, route):
    fit = rp.glm("vs ~ wt + hp", mtcars, family="binomial(probit)")
    mask, held = np.array([True, True, False]), np.outer(R["held"], np.ones(3))
    found = fit._solver.fit_many(columns=mask, held=held, eta_start=fit.linear_predictors)
    check(found, R["profile"], [mask] * 2)
    assert found.coefficients[:, 2].tolist() == list(R["held"])
    assert_matches_r(found.predictors, found.coefficients @ fit._solver.x.T)


def test_counts_starts_and_thetas(mtcars, route):
    solver = rp.glm("carb ~ wt + hp", mtcars, family="negative.binomial(1)")._solver
    start = np.outer([0.1, 0.2, 0.3], [1, 0, 0])
    found = solver.fit_many(counts=np.asarray(R["counts"], float), theta=R["thetas"], start=start)
    check(found, R["negative_binomial"], [slice(None)] * 3)


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_many_subsets_of_a_wide_design(family):
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(40, 60)), rng.poisson(3, 40)
    masks = rng.random((150, 60)) < 0.08
    solver = rp.glm("y ~ x - 1", {"x": x, "y": y}, family=family)._solver
    found = solver.fit_many(columns=masks)
    for j in np.flatnonzero(masks.any(axis=1))[::7]:
        alone = rp.glm("y ~ x - 1", {"x": x[:, masks[j]], "y": y}, family=family)
        assert_matches_r(found.coefficients[j, masks[j]], alone.coefficients.to_numpy())
        assert_matches_r(found.deviance[j], alone.deviance)


def test_a_failed_fit_is_marked(mtcars):
    fit = rp.glm("am ~ wt", mtcars, family="binomial(log)", start=[-0.5, -0.2])
    found = fit._solver.fit_many(start=np.array([[-0.5, -0.2], [1.0, 1.0]]))
    assert found.failed.tolist() == np.isnan(found.deviance).tolist() == [False, True]
    with pytest.raises(rp.FitError, match="other starting coefficients"):
        found.solution(1)


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
@pytest.mark.parametrize("terms", ["wt + hp + I(2 * wt)", "poly(wt, 2) + ns(hp, 2)", "wt + rare"])
def test_each_split_s_coefficients(mtcars, family, terms):
    data, rng = mtcars.assign(rare=np.arange(32) == 3).astype(float), np.random.default_rng(3)
    model = rp.glm(f"carb ~ {terms}", data, family=family)._model
    trains = list(rng.integers(0, 32, (8, 32)))
    drawn = Splits.of(32, [np.setdiff1d(np.arange(32), rows) for rows in trains], trains)
    for splits in (drawn, Splits.from_folds(np.arange(32) % 4, 4)):
        found = model.predict_splits(splits, Wanted.COEFFICIENTS).coefficients
        for j in range(len(splits)):
            refit = rp.glm(f"carb ~ {terms}", data.iloc[splits.train(j)], family=family)
            assert_matches_r(found[j], refit.coefficients.to_numpy())


def test_a_lacking_level_blanks_the_coefficients_that_rest_on_it(mtcars):
    model = rp.lm("mpg ~ factor(cyl) + wt", mtcars)._model
    trains = [np.flatnonzero(mtcars["cyl"] != level) for level in (4, 6)]
    splits = Splits.of(32, [trains[0][:0]] * 2, trains)
    found = model.predict_splits(splits, Wanted.COEFFICIENTS).coefficients
    assert np.isnan(found).tolist() == [[True, True, True, False], [False, True, False, False]]
    for row, train in zip(found, trains, strict=True):
        assert_matches_r(
            row[3], rp.lm("mpg ~ factor(cyl) + wt", mtcars.iloc[train]).coefficients["wt"]
        )
