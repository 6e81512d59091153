"""The chapter 5 lab of An Introduction to Statistical Learning.

`pytest --r-record` on this file records it again.
"""

import numpy as np
import pytest

import rparity as rp
from rparity.testing import assert_matches_printed, assert_matches_r

AUTO = rp.datasets.load("Auto")


def polynomial(degree):
    return f"mpg ~ poly(horsepower, {degree})"


@pytest.mark.parametrize("seed", [1, 2])
def test_validation_set(r_reference, seed):
    code = """
        set.seed(seed)
        train <- sample(392, 196)
        sapply(1:3, function(i) {
          fit <- lm(mpg ~ poly(horsepower, i), data = Auto, subset = train)
          mean((Auto$mpg - predict(fit, Auto))[-train]^2)
        })
    """
    rp.set_seed(seed)
    train = rp.sample_rows(392, 196)
    fits = [rp.lm(polynomial(i), AUTO, subset=train) for i in (1, 2, 3)]
    errors = [np.delete((AUTO["mpg"] - fit.predict(AUTO)) ** 2, train).mean() for fit in fits]
    assert_matches_r(errors, r_reference(code, Auto=AUTO, seed=seed))


def test_coefficients(r_reference):
    want = r_reference("coef(glm(mpg ~ horsepower, data = Auto))", Auto=AUTO)
    fit = rp.glm("mpg ~ horsepower", data=AUTO)
    assert_matches_r(fit.coefficients, want)
    assert_matches_printed(fit.coefficients, "(Intercept)  horsepower\n 39.9358610  -0.1578447")


def test_leave_one_out_then_ten_fold(r_reference):
    code = """
        library(boot)
        error <- function(i, ...) {
          cv.glm(Auto, glm(bquote(mpg ~ poly(horsepower, .(i))), data = Auto), ...)$delta[1]
        }
        loo <- sapply(1:10, error)
        set.seed(17)
        list(loo = loo, tenfold = sapply(1:10, error, K = 10))
    """
    loo = [rp.cv_glm(rp.glm(polynomial(i), AUTO)).delta[0] for i in range(1, 11)]
    rp.set_seed(17)
    tenfold = [rp.cv_glm(polynomial(i), AUTO, k=10).delta[0] for i in range(1, 11)]
    assert_matches_r({"loo": loo, "tenfold": tenfold}, r_reference(code, Auto=AUTO))


def test_bootstrap_of_a_portfolio_s_share(r_reference):
    code = """
        library(boot)
        alpha.fn <- function(data, index) {
          X <- data$X[index]
          Y <- data$Y[index]
          (var(Y) - cov(X, Y)) / (var(X) + var(Y) - 2 * cov(X, Y))
        }
        set.seed(7)
        once <- alpha.fn(ISLR::Portfolio, sample(100, 100, replace = TRUE))
        b <- boot(ISLR::Portfolio, alpha.fn, R = 1000)
        list(once = once, t0 = b$t0, bias = mean(b$t) - b$t0, std_error = sd(b$t))
    """

    def alpha(data, index):
        (var_x, cov), (_, var_y) = np.cov(data.to_numpy()[index].T)
        return (var_y - cov) / (var_x + var_y - 2 * cov)

    portfolio = r_reference("ISLR::Portfolio")
    rp.set_seed(7)
    once = alpha(portfolio, rp.sample_rows(100, 100, replace=True))
    b = rp.boot(portfolio, alpha, r=1000)
    got = {"once": once, "t0": b.t0, "bias": b.bias, "std_error": b.std_error}
    assert_matches_r(got, r_reference(code))


@pytest.mark.parametrize("formula", ["mpg ~ horsepower", "mpg ~ horsepower + I(horsepower^2)"])
def test_bootstrap_of_coefficients(r_reference, formula):
    code = """
        library(boot)
        boot.fn <- function(data, index) coef(lm(as.formula(formula), data = data, subset = index))
        set.seed(1)
        b <- boot(Auto, boot.fn, 1000)
        list(t0 = unname(b$t0), bias = colMeans(b$t) - unname(b$t0), std_error = apply(b$t, 2, sd))
    """
    want = r_reference(code, Auto=AUTO, formula=formula)

    def coefficients(data, index):
        return rp.lm(formula, data, subset=index).coefficients

    for arguments in ([AUTO, coefficients], [rp.lm(formula, AUTO)]):
        rp.set_seed(1)
        b = rp.boot(*arguments, r=1000)
        assert_matches_r({"t0": b.t0, "bias": b.bias, "std_error": b.std_error}, want)
