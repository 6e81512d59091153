"""Draws, and the state that they leave, against R's stored ones."""

import subprocess
import sys

import numpy as np
import pytest
from support import reference

import rparity as rp
from rparity.rng import sequential
from rparity.testing import assert_matches_r

R = reference("rng")
CASES = [
    pytest.param(case, kind, id=f"{name}-{kind}")
    for name, case in R["cases"].items()
    for kind in ("Rejection", "Rounding")
    if kind in case
]


def arguments_of(case):
    return {
        name: R["vectors"][value] if isinstance(value, str) else value
        for name, value in case["args"].items()
    }


def checksum(draws):
    terms = np.floor(draws * 1e8) if draws.dtype.kind == "f" else draws
    return int(terms.astype(np.int64) % 9973 @ np.arange(1, len(draws) + 1))


def assert_same_draws(draws, rng, want):
    assert len(draws) == want["count"]
    # Whole numbers are exact. A normal may differ in its last bit, with the logarithm's rounding.
    slack = 1e-15 if draws.dtype.kind == "f" else 0
    np.testing.assert_allclose(draws[:4], np.atleast_1d(want["first"]), rtol=slack)
    assert checksum(draws) == want["checksum"]
    assert rng.runif(1)[0] == want["next_uniform"]


@pytest.mark.parametrize(("case", "kind"), CASES)
def test_draws_and_the_next_one_match_r(case, kind):
    rng = rp.RNG(case["seed"], kind)
    assert_same_draws(getattr(rng, case["fun"])(**arguments_of(case)), rng, case[kind])


@pytest.mark.parametrize("kind", ["Rejection", "Rounding"])
def test_sample_rows_is_sample_less_one(kind):
    plain = [c for c in R["cases"].values() if c["fun"] == "sample" and "prob" not in c["args"]]
    assert len(plain) > 50
    for case in plain:
        rng, arguments = rp.RNG(case["seed"], kind), arguments_of(case)
        assert_same_draws(rng.sample_rows(arguments.pop("x"), **arguments) + 1, rng, case[kind])


def test_seeds_of_every_sign_and_size():
    firsts = [rp.RNG(seed).runif(1)[0] for seed in R["seeds"]]
    assert_matches_r(firsts, R["first_uniforms"], rtol=0)


def test_a_ported_script_stays_in_step():
    rp.set_seed(3, sample_kind="Rejection")
    got = {
        "letters": rp.sample(list("abcdefghijklmnopqrstuvwxyz"), 4),
        "normals": rp.rnorm(3, 10, 2),
        "rows": rp.sample_rows(32, 5, replace=True) + 1,
        "counts": rp.rbinom(3, 100, 0.4),
        "stepped": rp.sample(range(10, 101, 10), 3),
        "uniforms": rp.runif(2),
    }
    assert_matches_r(got, R["script"], rtol=1e-15)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, n: rng.runif(n),
        lambda rng, n: rng.rnorm(n),
        lambda rng, n: rng.sample(70_000, n, replace=True),
        lambda rng, n: rng.sample(300, n, replace=True, prob=np.arange(300)),
        lambda rng, n: rng.rbinom(n, 20, 0.3),
        lambda rng, n: rng.rbinom(n, 500, 0.7),
    ],
)
def test_one_long_call_equals_many_short_ones(draw):
    whole, piecewise = rp.RNG(5), rp.RNG(5)
    pieces = np.concatenate([draw(piecewise, 1) for _ in range(1500)])
    np.testing.assert_allclose(draw(whole, 1500), pieces, rtol=1e-15)
    assert whole.runif(1) == piecewise.runif(1)


def test_binomials_of_a_huge_variance_have_that_variance():
    """R's are 16% too spread here, from an integer overflow."""
    draws = rp.RNG(1).rbinom(50_000, 2e9, 0.5)
    assert draws.var() == pytest.approx(2e9 / 4, rel=0.02)  # three standard errors


def test_compiled_draws_equal_plain_ones(monkeypatch):
    def draws():
        rng = rp.RNG(3)
        return np.append(rng.rbinom(4000, [7, 59, 61, 1e4, 1e8], [0.5, 0.01, 0.9]), rng.runif(1))

    monkeypatch.setattr(sequential, "_already_compiled", set())
    plain = draws()
    assert not sequential._already_compiled
    monkeypatch.setattr(sequential, "MANY_DRAWS", 1)
    np.testing.assert_array_equal(draws(), plain)
    assert sequential._already_compiled


def test_sampling_and_small_draws_leave_numba_unloaded():
    code = """
import sys, rparity as rp
rp.sample(300_000), rp.sample(300, 300_000, True, range(300)), rp.rnorm(300_000)
rp.rbinom(300_000, 1, 0.3), rp.rbinom(1000, 500, 0.3)
assert "numba" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
