"""The distributions against R's stored draws, in Python and compiled."""

import numpy as np
import pytest
from support import reference

import rparity as rp
from rparity.rng import sequential
from rparity.testing import assert_matches_r

R = reference("distributions")


def assert_case_matches(case):
    arguments = {name.replace("lambda", "lambda_"): value for name, value in case["args"].items()}
    rng = rp.RNG(case["seed"])
    draws = np.ravel(getattr(rng, case["fun"])(**arguments), order="F")
    assert len(draws) == case["count"]
    slack = 1e-13 if draws.dtype.kind == "f" else 0
    np.testing.assert_allclose(draws[:6], np.atleast_1d(case["first"]), rtol=slack)
    weighted_sum = np.log1p(np.abs(draws)) @ np.arange(1, len(draws) + 1)
    assert weighted_sum == pytest.approx(case["weighted_sum"], rel=1e-13)
    assert rng.runif(1)[0] == case["next_uniform"]


@pytest.mark.parametrize("name", R["cases"])
def test_draws_in_python_match_r(name, monkeypatch):
    monkeypatch.setattr(sequential, "_already_compiled", set())
    assert_case_matches(R["cases"][name])
    assert not sequential._already_compiled


@pytest.mark.parametrize("function", ["rnbinom", "rpois", "rbeta", "rmultinom"])
def test_compiled_draws_match_r(function, monkeypatch):
    """These reach every sampler's inner routines."""
    monkeypatch.setattr(sequential, "_already_compiled", set())
    monkeypatch.setattr(sequential, "MANY_DRAWS", 1)
    for case in R["cases"].values():
        if case["fun"] == function and "ncp" not in case["args"]:
            assert_case_matches(case)
    assert sequential._already_compiled


@pytest.mark.parametrize("name", R["normals"])
def test_mvrnorm_matches_mass(name):
    want = R["normals"][name]
    sigma = np.atleast_2d(want["sigma"])
    mu = np.arange(1, len(sigma) + 1)
    rp.set_seed(1)
    got = {
        "sigma": sigma,
        "one": rp.mvrnorm(1, mu, sigma),
        "several": rp.mvrnorm(3, mu, sigma),
        "next_uniform": rp.runif(1),
    }
    assert_matches_r(got, want, rtol=1e-9)


def test_empirical_mvrnorm_matches_mass():
    got = rp.RNG(2).mvrnorm(20, range(1, 7), R["normals"]["cars"]["sigma"], empirical=True)
    assert_matches_r(got, R["empirical"], rtol=1e-9)


def test_counts_are_integers_and_multinomials_are_columns():
    rng = rp.RNG(1)
    assert rng.rpois(3, 1e12).dtype == rng.rnbinom(3, 2, mu=4).dtype == np.int64
    assert rng.rmultinom(4, 10, [1, 2, 3]).sum(axis=0).tolist() == [10] * 4
    assert rng.rmultinom(0, 10, [1, 2, 3]).shape == (3, 0)


@pytest.mark.parametrize("function", ["rgamma", "rchisq", "rt", "rbeta", "rweibull", "rnbinom"])
def test_extreme_parameters_raise_no_arithmetic_error(function):
    extremes = [1e-100, 1e-20, 1e-3, 1, 1e20, 1e200]
    first, second = np.repeat(extremes, 6), np.tile(extremes, 6)
    other = {"rt": {}, "rchisq": {"ncp": second}, "rbeta": {"shape2": second}}
    other["rnbinom"] = {"mu": second}
    draws = getattr(rp.RNG(1), function)(720, first, **other.get(function, {"scale": second}))
    assert not np.isnan(draws).any()
