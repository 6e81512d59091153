import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import reference

import rparity as rp
from rparity.testing import assert_matches_r

R, SETS = reference("bootstrap_package"), reference("datasets")
FRAME, Y = SETS["mtcars"][["wt", "hp"]], SETS["mtcars"]["mpg"]
X = FRAME.to_numpy()


def line(fit, x):
    return np.column_stack([np.ones(len(x)), x]) @ fit.coef[:, None]


def jittered(x, y):
    return rp.lsfit(x, y + rp.rnorm(len(y)))


def squared(y, yhat):
    return (y - yhat) ** 2


@pytest.mark.parametrize(
    ("name", "x", "ngroup", "theta_fit"),
    [
        ("five", X, 5, rp.lsfit),
        ("five", FRAME, 5, rp.lsfit),
        ("five", pl.from_pandas(FRAME), 5, rp.lsfit),
        ("twenty", X, 20, rp.lsfit),
        ("each_row", X, None, rp.lsfit),
        ("vector", FRAME["wt"], 6, rp.lsfit),
        ("rounding", X, 5, rp.lsfit),
        ("random", X, 5, jittered),
    ],
)
def test_crossval(name, x, ngroup, theta_fit):
    rp.set_seed(3, sample_kind="Rounding" if name == "rounding" else "Rejection")
    result = rp.crossval(x, Y.to_numpy()[:, None], theta_fit, line, ngroup=ngroup)
    want = dict(R["crossval"][name])
    assert rp.runif(1)[0] == want.pop("next_draw")
    assert_matches_r(result, want)


@pytest.mark.parametrize(
    ("name", "x", "theta_fit", "err_meas"),
    [
        ("matrix", X, rp.lsfit, squared),
        ("matrix", FRAME, rp.lsfit, "squared"),
        ("vector", X[:, 0], rp.lsfit, squared),
        ("random", X, jittered, squared),
        ("absolute", X, rp.lsfit, "absolute"),
    ],
)
def test_bootpred(name, x, theta_fit, err_meas):
    rp.set_seed(3)
    result = apparent, optimism, err632 = rp.bootpred(x, Y, 30, theta_fit, line, err_meas)
    assert (result.apparent, result.optimism, result.err632) == (apparent, optimism, err632)
    assert_matches_r([apparent, optimism, err632], R["bootpred"][name]["result"])
    assert rp.runif(1)[0] == R["bootpred"][name]["next_draw"]


def test_one_held_out_row_keeps_its_shape_and_keywords_reach_the_fit():
    seen = set()

    def predict(fit, x):
        seen.add((type(x), x.shape))
        return fit

    for x in (X, FRAME):
        result = rp.crossval(x, Y, lambda x, y, value: value, predict, value=7.0)
    assert seen == {(np.ndarray, (1, 2)), (pd.DataFrame, (1, 2))}
    assert result.cv_fit.tolist() == [7.0] * 32


def test_labels_as_response_and_prediction():
    species = SETS["iris"]["Species"]

    def nearest(fit, x):
        return fit[1][np.abs(fit[0] - x[:, None]).argmin(axis=1)]

    length = SETS["iris"]["Petal.Length"]
    result = rp.crossval(length, species, lambda x, y: (x, y), nearest, ngroup=5, seed=1)
    assert np.mean(result.cv_fit == species) > 0.85
    errors = rp.bootpred(
        length, species, 30, lambda x, y: (x, y), nearest, lambda y, yhat: y != yhat, seed=1
    )
    assert 0 < errors.err632 < 0.15


def test_a_callback_cannot_change_the_data():
    def vandal(x, y):
        x[:], y[:] = 0, 0

    x, y = X.copy(), Y.to_numpy(copy=True)
    rp.crossval(x, y, vandal, lambda fit, x: x[:, 0], ngroup=4)
    assert np.array_equal(x, X)
    assert np.array_equal(y, Y)


def test_an_exception_keeps_its_type_and_names_the_fold():
    with pytest.raises(ZeroDivisionError, match="theta_fit on fold 0"):
        rp.crossval(X, Y, lambda x, y: 1 / 0, line)
    with pytest.raises(KeyError, match="theta_predict on resample 0"):
        rp.bootpred(X, Y, 5, lambda x, y: y[1], lambda fit, x: {Y.iloc[1]: Y}[fit], squared, seed=1)


def test_loess_outside_its_range_warns_with_the_remedy():
    def smooth(x, y):
        return rp.loess("y ~ x", {"x": x, "y": y})

    cars = SETS["cars"]
    with pytest.warns(rp.RparityWarning, match="missing for 1 row.*surface='direct'"):
        rp.crossval(cars["speed"], cars["dist"], smooth, lambda fit, x: fit.predict(x))


def test_bad_input():
    with pytest.raises(ValueError, match="ngroup must be from 2 to the number of rows, 32"):
        rp.crossval(X, Y, rp.lsfit, line, ngroup=33)
    with pytest.raises(ValueError, match=r"x has shape \(32, 2\) and y \(5,\)"):
        rp.crossval(X, Y[:5], rp.lsfit, line)
    with pytest.raises(ValueError, match="one value for each of 8 rows"):
        rp.crossval(X, Y, rp.lsfit, lambda fit, x: fit.coef, ngroup=4)
    with pytest.raises(TypeError, match="ngroups"):
        rp.crossval(X, Y, rp.lsfit, line, ngroups=4)


@pytest.mark.parametrize("coded", [lambda v: v, np.uint8, lambda v: np.where(v, "high", "low")])
def test_logical_integer_and_text_responses(coded):
    def errors(code, err_meas):
        rule = (lambda x, y: np.median(x), lambda cut, x: code(x < cut))
        return rp.bootpred(X[:, 0], code(Y.to_numpy() > 20), 30, *rule, err_meas, seed=1)

    want = errors(np.float64, squared)
    assert_matches_r(errors(coded, "zero_one"), list(want))
    if coded(X[:, 0] > 0).dtype.kind != "U":
        assert errors(coded, squared)[:] == errors(coded, "absolute")[:] == want[:]
