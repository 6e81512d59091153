"""glmnet's interfaces and refusals."""

import pickle
import signal
import threading
import time

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from support import reference

import rparity as rp
from rparity.testing import assert_matches_r

FORMULA = "mpg ~ . - name - origin + factor(origin)"
AUTO = rp.datasets.load("Auto")
X = AUTO.drop(columns=["mpg", "name", "origin"]).assign(
    **{f"factor(origin){k}": AUTO.origin == k for k in (2, 3)}
)
Y = AUTO.mpg


@pytest.mark.parametrize(
    "arguments",
    [
        (FORMULA, AUTO),
        (X, Y),
        (X.to_numpy(float), Y.to_numpy()[:, None]),
        (X.to_numpy(float).tolist(), Y.tolist()),
        (pl.DataFrame(X.to_dict("list")), pl.Series(Y.to_numpy())),
        (sparse.csr_array(X.to_numpy(float)), AUTO[["mpg"]]),
        (X.astype(object), Y.to_numpy(object)[:, None]),
    ],
    ids=["formula", "frame", "array", "lists", "polars", "sparse", "objects"],
)
def test_every_kind_of_input(arguments):
    fit = rp.glmnet(*arguments)
    assert_matches_r(fit, reference("glmnet")["path"])


def test_coefficients_between_and_beyond_the_lambdas():
    want, fit = reference("glmnet"), rp.glmnet(FORMULA, data=AUTO)
    assert list(fit.coefficients(0.77).index) == list(want["names"])
    assert_matches_r(fit.coefficients([100, 0.77, 0]).to_numpy(), want["between"])
    exact = fit.update(lambda_=range(1, 10)).coefficients([0.77, 0], exact=True)
    assert_matches_r(exact.to_numpy(), want["exact"])
    assert_matches_r(fit.predict(s=0.77, type="nonzero") + 1, want["nonzero"])
    assert fit.coefficients().shape == (9, len(fit.lambda_))


@pytest.mark.parametrize("seed", range(8))
def test_the_paths_own_lambdas_give_it_back_in_any_row_order(seed):
    fit, order = rp.glmnet(X, Y), np.random.default_rng(seed).permutation(392)
    again = rp.glmnet(X.iloc[order], Y.iloc[order], lambda_=fit.lambda_)
    assert np.allclose(again.coefficients(), fit.coefficients(), rtol=1e-9, atol=0)


def test_classes_keep_their_labels():
    want, options = reference("glmnet"), {"family": "binomial", "alpha": 0.5}
    fit = rp.glmnet(X, np.where(Y > 25, "yes", "no"), **options)
    assert_matches_r(fit.predict(X[14:24], 0.02), want["link"])
    assert list(fit.predict(X[14:24], 0.02, "class")) == list(want["classes"])
    for y in (Y > 25, 3 + 4 * (Y > 25)):
        got = rp.glmnet(X, y, **options).predict(X[14:24], 0.02, "class")
        assert list(got) == [y.max() if each == "yes" else y.min() for each in want["classes"]]


def test_a_formula_carries_its_offset_to_new_rows():
    insurance = reference("datasets")["Insurance"]
    formula = "Claims ~ District + Group + Age + offset(log(Holders))"
    fit = rp.glmnet(formula, insurance, family="poisson")
    assert_matches_r(fit.predict(insurance, 0.5, "response"), reference("glmnet")["claims"])


def test_new_columns_go_by_name_and_only_used_ones_may_not_be_missing():
    fit = rp.glmnet(X, Y)
    want = fit.predict(X.to_numpy(float)[:3], 0.77)
    assert np.allclose(fit.predict(X.iloc[:3, ::-1].assign(extra="a"), 0.77), want)
    assert np.allclose(fit.predict(X.iloc[0], 0.77), want[:1])
    gaps = X[:3].assign(acceleration=np.nan, weight=[np.nan, *X.weight[1:3]])
    assert np.allclose(fit.predict(gaps, 0.77), [np.nan, *want[1:]], equal_nan=True)
    with pytest.raises(rp.InputError, match="lacks 1 column of x, such as 'year'"):
        fit.predict(X.drop(columns="year"))


def test_the_fit_keeps_its_own_rows():
    x, y = X.to_numpy(float, copy=True), Y.to_numpy(copy=True)
    fit = rp.glmnet(x, y)
    assert (x == X.to_numpy(float)).all()
    want = fit.fitted
    x[:], y[:] = 1, 2
    assert np.array_equal(fit.fitted, want)
    assert np.array_equal(pickle.loads(pickle.dumps(fit)).update().fitted, want)
    assert np.allclose(fit.response_residuals, Y.to_numpy()[:, None] - want)


def test_update():
    fit = rp.glmnet("mpg ~ weight + year", AUTO, alpha=0.5).update(". ~ . + horsepower", nlambda=9)
    want = rp.glmnet(X[["weight", "year", "horsepower"]], Y, alpha=0.5, nlambda=9)
    pd.testing.assert_frame_equal(fit.coefficients(), want.coefficients())


def test_printout():
    assert str(rp.glmnet(X, Y, nlambda=6)).splitlines() == [
        "glmnet: gaussian, alpha = 1, on 392 rows, 8 columns",
        "",
        *reference("glmnet")["printed"]["path"],
    ]


def test_a_labelled_series_for_the_columns_goes_by_name():
    factor = pd.Series(range(8), X.columns)
    fit = rp.glmnet(X, Y, penalty_factor=factor[::-1], lower_limits=(-(factor + 1) / 9)[::-1])
    assert_matches_r(fit.coefficients(0.3).to_numpy(), reference("glmnet")["factored"])
    with pytest.raises(rp.InputError, match="penalty_factor names some columns"):
        rp.glmnet(X, Y, penalty_factor=factor.rename({"year": "yaer"}))


def test_a_series_is_new_rows_for_a_fit_of_one_column():
    fit, want = rp.glmnet(X[["weight"]], Y), reference("glmnet")["one_column"]
    assert_matches_r(fit.predict(X.weight[:3], 1), want)
    assert_matches_r(fit.predict(X.iloc[0], 1), want[:1])


def test_an_empty_bin_keeps_its_column():
    fit = rp.glmnet("mpg ~ cut(weight, c(0, 1000, 3000, 6000))", AUTO, alpha=0)
    assert_matches_r(fit.coefficients(1).to_numpy(), reference("glmnet")["empty_bin"])


def test_exact_is_a_logical():
    with pytest.raises(rp.InputTypeError, match="exact must be True or False"):
        rp.glmnet(X, Y).coefficients(1, exact="FALSE")


@pytest.mark.parametrize("xvar", ["lambda", "norm", "dev"])
def test_plot(xvar):
    fit = rp.glmnet(X, Y)
    ax = fit.plot(xvar, label=True)
    want = {"lambda": -np.log(fit.lambda_), "norm": fit.beta.abs().sum(), "dev": fit.dev_ratio}
    assert np.allclose(ax.lines[0].get_xdata(), want[xvar])
    assert sorted(line.get_ydata()[-1] for line in ax.lines) == sorted(fit.beta.iloc[:, -1])
    assert "year" in [text.get_text() for text in ax.texts]


def test_a_path_that_is_cut_short_warns():
    with pytest.warns(rp.RparityWarning, match="did not converge in maxit=20 passes"):
        fit = rp.glmnet(X, Y, maxit=20)
    assert np.array_equal(fit.a0, rp.glmnet(X, Y).a0[: len(fit.a0)])


@pytest.mark.usefixtures("hearing_ctrl_c")
def test_ctrl_c_stops_a_long_lambda():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 1)) + 1e-4 * rng.normal(size=(500, 300))
    y = rng.poisson(2, 500)
    rp.glmnet(x, y, family="poisson", nlambda=1)
    threads, main = threading.active_count(), threading.get_ident()
    timer = threading.Timer(0.2, signal.pthread_kill, [main, signal.SIGINT])
    timer.start()
    started = time.process_time()
    with pytest.raises(KeyboardInterrupt):
        # Left alone, these million passes take over half a minute.
        rp.glmnet(x, y, family="poisson", lambda_=0, thresh=1e-30, maxit=10**6)
    timer.join()
    assert time.process_time() - started < 10
    assert threading.active_count() == threads


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"family": "multinomial"}, "family='multinomial' is not available"),
        ({"family": "binomial(link = 'probit')"}, "another algorithm"),
        ({"relax": True}, "relax=True is not available"),
        ({"type_logistic": "modified.Newton"}, "type_logistic='modified.Newton' is not"),
        ({"control": {"pmin": 0.1}}, "pmin=0.1 is not available"),
        ({"lambda": 1}, "Write lambda_="),
        ({"nfolds": 5}, "option of cv_glmnet"),
        ({"alpha": 2}, "alpha must be from 0"),
        ({"lambda_": [1, -1]}, "lambda_ must be finite and 0 or more"),
        ({"nlambda": 10**9}, "at most 10,000"),
        ({"penalty_factor": [1, 2]}, "each of the 8 columns"),
        ({"penalty_factor": 0}, "not all 0"),
        ({"exclude": ["yaer"]}, "Did you mean 'year'"),
        ({"lower_limits": 1}, "lower_limits must be 0 or less"),
        ({"weights": -Y}, "weights must be 0 or more"),
        ({"offset": Y[1:]}, "offset must be one number for each of 392 rows"),
        ({"subset": Y > 20}, "subset goes with a formula"),
        ({"x": AUTO}, "Column 'name' of x"),
        (
            {"x": X.assign(year=np.nan)},
            "392 missing or infinite values, the first in column 'year'",
        ),
        ({"x": X * 0}, "Every column of x is constant"),
        ({"x": X * 1e200}, "Rescale"),
        ({"x": sparse.eye_array(20_000)}, "limit for that is 100,000,000 cells"),
        ({"y": Y[1:]}, "y has 391 values, but x has 392 rows"),
        ({"y": Y.where(Y > 9)}, "y has 1 missing"),
        ({"y": Y * 0 + 0.1}, "y is constant"),
        ({"y": AUTO.name}, "y is a factor or text"),
        ({"y": -Y, "family": "poisson"}, "0 or more"),
        ({"y": AUTO.origin, "family": "binomial"}, "needs two classes, but y has 3"),
        ({"y": Y > 46, "family": "binomial"}, "at least 2 rows"),
        ({"lambda_": 0, "maxit": 2}, "first lambda did not converge"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(rp.RparityError, match=message):
        rp.glmnet(**{"x": X, "y": Y, **changes})


def test_an_offset_is_needed_for_new_rows():
    with pytest.raises(rp.InputError, match="give newoffset"):
        rp.glmnet(X, Y, offset=AUTO.year).predict(X)
