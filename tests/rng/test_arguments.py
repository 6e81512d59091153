"""What the random functions take, and how they refuse the rest."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import rparity as rp
from rparity.errors import InputError, InputTypeError


@pytest.mark.parametrize(
    "items",
    [
        [10, 20, 30, 40],
        ("a", "b", "c", "d"),
        range(40, 0, -10),
        np.array([0.5, 1.5, 2.5, 3.5]),
        pd.Series([10, 20, 30, 40], index=[3, 1, 2, 0]),
        pd.Categorical(["d", "a", "b", "c"]),
        [1, "a", None, (2, 3)],
    ],
)
def test_any_sequence_is_drawn_by_position(items):
    assert list(rp.RNG(1).sample(items)) == [list(items)[at] for at in rp.RNG(1).sample_rows(4)]


def test_a_sequence_of_one_number_is_that_item():
    assert_array_equal(rp.RNG(1).sample([5]), [5])


def test_r_s_spelling_of_a_keyword_is_answered_with_ours():
    with pytest.raises(InputTypeError, match="Write sigma="):
        rp.mvrnorm(2, [0], Sigma=[[1]])


def test_nothing_is_drawn_from_nothing():
    assert len(rp.RNG(1).sample([])) == len(rp.RNG(1).sample(0)) == 0


def test_numpy_scalars_count_as_numbers():
    got = rp.RNG(np.int32(1)).sample(np.int64(9), np.float64(4), np.True_)
    assert_array_equal(got, rp.RNG(1).sample(9, 4, True))


def test_the_caller_s_arrays_are_unchanged():
    values = np.array([0.3, 0.1, 0.6])
    values.flags.writeable = False
    rng = rp.RNG(1)
    draws = [
        rng.sample(values, prob=values),
        rng.runif(3, values, values),
        rng.rnorm(3, values, values),
        rng.rbinom(3, 1, values),
    ]
    assert not any(np.shares_memory(drawn, values) for drawn in draws)


def test_weights_too_large_to_sum_keep_their_ratios():
    weights = np.array([1.0, 3.0, 2.0, 3.5])
    huge = rp.RNG(1).sample(4, 50, True, weights * 2.0**1022)
    assert_array_equal(huge, rp.RNG(1).sample(4, 50, True, weights))


@pytest.mark.parametrize(
    ("method", "arguments", "error", "message"),
    [
        ("set_seed", (1.5,), InputError, "seed must be a whole number; got 1.5.*use 1"),
        ("set_seed", (2**31,), InputError, "seed must be between"),
        ("set_seed", ("1",), InputTypeError, "seed must be a number"),
        ("set_seed", (2, "rounding"), InputError, "Did you mean 'Rounding'"),
        ("sample", (5, 6), InputError, "size is 6.*only 5 items.*replace=True"),
        ("sample", ([], 1, True), InputError, "no items"),
        ("sample", (5, -1), InputError, "size must be between 0"),
        ("sample", (2.5,), InputError, "x must be a whole number"),
        ("sample", (10**16, 1), InputError, "at most 4.5e15"),
        ("sample", ("abc",), InputTypeError, "Put the items in a list"),
        ("sample", ({1, 2},), InputTypeError, "got a set"),
        ("sample", (pd.DataFrame({"a": [1, 2]}),), InputError, "sample_rows"),
        ("sample", (3, 2, [0.2, 0.3, 0.5]), InputTypeError, "replace must be True or False"),
        ("sample", (3, 2, False, [1, 1]), InputError, "each of the 3 items; got 2"),
        ("sample", (3, 2, False, [1, -1, 1]), InputError, "got -1.0 at position 1"),
        ("sample", (3, 2, False, [1, 1, np.nan]), InputError, "got nan at position 2"),
        ("sample", (3, 2, True, [0, 0, 0]), InputError, "all are 0"),
        ("sample", (3, 2, False, [0, 1, 0]), InputError, "only 1 values of prob are positive"),
        ("sample_rows", ([1, 2],), InputTypeError, "n must be a number"),
        ("runif", (-1,), InputError, "n must be between 0"),
        ("runif", (10**10,), InputError, "n must be between 0 and 100,000,000"),
        ("runif", (10**400,), InputError, "the most that one call draws"),
        ("sample", (10**12,), InputError, "size must be between 0 and 100,000,000"),
        ("sample", (5, 1e9, True), InputError, "the most that one call draws"),
        ("rnorm", (2, range(10**12)), InputError, "mean must have at most 100,000,000 values"),
        ("runif", (2, 1, 0), InputError, "max must be at least min"),
        ("runif", (2, 0, np.inf), InputError, "max must be finite"),
        ("rnorm", (2, 0, [1, -1]), InputError, "sd must be finite and at least 0.*position 1"),
        ("rnorm", (2, []), InputError, "mean must have at least one value"),
        ("rnorm", (2, "0"), InputTypeError, "mean must be a number"),
        ("rnorm", (4, np.eye(2)), InputError, "R reads a matrix by columns"),
        ("rbinom", (2, 1.5, 0.5), InputError, "size must be a whole number of trials; got 1.5"),
        ("rbinom", (2, 3, 1.1), InputError, "prob must be at least 0 and at most 1; got 1.1"),
        ("rexp", (2, 0), InputError, "rate must be above 0; got 0"),
        ("rgamma", (2, -1), InputError, "shape must be finite and at least 0"),
        ("rgamma", (2, 1, 2, 3), InputError, "rate or scale, not both"),
        ("rchisq", (2, 1, -1), InputError, "ncp must be finite and at least 0"),
        ("rt", (2, [3, 0]), InputError, "df must be above 0; got 0.0 at position 1"),
        ("rt", (2, np.inf, 1), InputError, "df must be finite and above 0"),
        ("rbeta", (2, 1, np.nan), InputError, "shape2 must be at least 0; got nan"),
        ("rlnorm", (2, 0, -1), InputError, "sdlog must be"),
        ("rweibull", (2, 0), InputError, "shape must be finite and above 0"),
        ("rpois", (2, -1), InputError, "lambda_ must be finite and at least 0"),
        ("rnbinom", (2, 1), InputError, "one of prob and mu"),
        ("rnbinom", (2, 1, 0), InputError, "prob must be above 0 and at most 1"),
        ("rmultinom", (2, -1, [1, 1]), InputError, "size must be between 0"),
        ("rmultinom", (2, 1, [0, 0]), InputError, "all are 0"),
        ("rmultinom", (10**8, 1, [1, 1]), InputError, "n times the length of prob"),
        ("mvrnorm", (10**8, [0, 0], np.eye(2)), InputError, "n times the length of mu"),
        ("mvrnorm", (2, [0, 0], np.eye(3)), InputError, "2 x 2 matrix"),
        ("mvrnorm", (2, [0, 0], [[1, 0.5], [0, 1]]), InputError, "symmetric"),
        ("mvrnorm", (2, [0, 0], [[1, 2], [2, 1]]), InputError, "eigenvalue of -1"),
        ("mvrnorm", (2, [0, 0], np.eye(2), 1e-6, True), InputError, "n above the 2 variables"),
    ],
)
def test_bad_input_is_refused_before_anything_is_drawn(method, arguments, error, message):
    rng = rp.RNG(1)
    with pytest.raises(error, match=message):
        getattr(rng, method)(*arguments)
    assert_array_equal(rng.sample(20), rp.RNG(1).sample(20))
