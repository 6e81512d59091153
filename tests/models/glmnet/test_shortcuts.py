"""Each shortcut of the solver against the plain route, on hostile designs."""

import numpy as np
import pytest

from rparity.models.glmnet import homotopy
from rparity.models.glmnet import solver as solver_module
from rparity.models.glmnet.data import glmnet_data
from rparity.models.glmnet.standardising import Moments

HELD_OUT, TRAINING = np.arange(8), np.arange(8, 60)


def assert_same_path(got, want, p):
    assert got.passes == want.passes
    np.testing.assert_allclose(got.lambdas, want.lambdas, rtol=1e-9)
    a, b = got.coefficients(None, p), want.coefficients(None, p)
    assert (np.abs(a - b) <= 1e-8 * np.abs(b).max(axis=0)).all()


def far_from_zero(x, y, weights):
    x += 1e5
    y += 1e5


def outlier_in_x(x, y, weights):
    x[0, 1] = 1e7


def outlier_in_y(x, y, weights):
    y[0] = 1e7


def constant_in_training(x, y, weights):
    x[TRAINING, 2] = 0.1


def constant_everywhere(x, y, weights):
    x[:, 2] = 0.1


def weight_held_out(x, y, weights):
    weights[0] = 1e9


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("spoil", "subtracts"),
    [
        (far_from_zero, True),
        (constant_everywhere, True),
        (outlier_in_x, False),
        (outlier_in_y, False),
        (constant_in_training, False),
        (weight_held_out, False),
    ],
)
def test_subtracted_moments_give_the_path_of_the_rows(seed, spoil, subtracts, monkeypatch):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(60, 6)) + 3 * rng.normal(size=(60, 1))
    y, weights = x[:, :3].sum(axis=1) + rng.normal(size=60), rng.exponential(size=60)
    spoil(x, y, weights)
    rest = Moments.of(x, y, weights).without(x[HELD_OUT], y[HELD_OUT], weights[HELD_OUT])
    assert (rest is not None) == subtracts
    got = glmnet_data(x, y, weights=weights).solver.fit(TRAINING, HELD_OUT)
    monkeypatch.setattr(solver_module, "_MAX_GRAM_COLUMNS", 0)
    assert_same_path(got, glmnet_data(x, y, weights=weights).solver.fit(TRAINING), 6)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
def test_single_precision_screening_changes_no_digit(seed, family, monkeypatch):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(30, 600)) + seed * rng.normal(size=(30, 1))
    # Twins that single precision cannot tell apart, and scales that it cannot hold.
    x[:, 300:] = x[:, :300] + 1e-9 * rng.normal(size=(30, 300))
    x[:, 5:9] *= [0, 1e-50, 1e-50, 1e-20]
    y = x[:, 0] + rng.normal(size=30) > 0
    solver = glmnet_data(x * 1e40, y, family=family, standardize=seed % 2).solver
    screens, make_screen = [], solver_module._screen
    monkeypatch.setattr(
        solver_module, "_screen", lambda *given: screens.append(make_screen(*given)) or screens[-1]
    )
    got = solver.fit()
    monkeypatch.setattr(solver_module, "_WIDE", np.inf)
    want = solver.fit()
    assert [len(screen.directions) for screen in screens] == [600, 0]
    assert got.passes == want.passes
    assert np.array_equal(got.coefficients(None, 600), want.coefficients(None, 600))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_newton_steps_on_a_gram_matrix_give_the_path_of_the_rows(seed, family, monkeypatch):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(40, 5)) + 4 * rng.normal(size=(40, 1))
    # The classes are all but separated, the scales differ, and one row is far out.
    y = x[:, 0] - x[:, 1] + 0.3 * rng.normal(size=40) > 0
    x[0] *= 20
    x *= [1, 1, 1e-3, 10, 0]
    options = {"family": family, "weights": rng.exponential(size=40), "alpha": 1 - seed / 4}
    options |= {"nlambda": 8, "lambda_min_ratio": 1e-4, "intercept": seed != 1}
    # With as many columns as rows, the Gram matrix is never formed.
    want = glmnet_data(np.pad(x, [(0, 0), (0, 35)]), y, **options).solver.fit()
    formed, as_gram = [], homotopy.as_gram
    monkeypatch.setattr(solver_module, "compiled", lambda function: function)
    monkeypatch.setattr(homotopy, "as_gram", lambda *given: formed.append(1) or as_gram(*given))
    assert_same_path(glmnet_data(x, y, **options).solver.fit(), want, 5)
    assert formed
