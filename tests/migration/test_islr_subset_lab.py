"""The subset-selection part of the chapter 6 lab of An Introduction to Statistical Learning.

`pytest --r-record` on this file records it again.
"""

import numpy as np

import rparity as rp
from rparity.testing import assert_matches_r

SETUP = "library(leaps); Hitters <- na.omit(ISLR::Hitters);"


def test_best_subsets_then_forward_and_backward(r_reference):
    hitters = r_reference("ISLR::Hitters")
    want = r_reference(
        SETUP
        + """
        sapply(c("exhaustive", "forward", "backward"), simplify = FALSE, function(method) {
          fit <- regsubsets(Salary ~ ., Hitters, nvmax = 19, method = method)
          found <- summary(fit)
          c(found[c("rsq", "rss", "adjr2", "cp", "bic")], list(
            which = unname(found$which), six = coef(fit, 6), seven = coef(fit, 7),
            best = c(which.max(found$adjr2), which.min(found$cp), which.min(found$bic))
          ))
        })
        """
    )
    for method, expected in want.items():
        found = rp.regsubsets("Salary ~ .", hitters, nvmax=19, method=method)
        table = found.table
        got = {name: table[name].to_numpy() for name in table} | {
            "which": found.which.to_numpy(),
            "six": found.coefficients(6),
            "seven": found.coefficients(7),
            "best": [table["adjr2"].idxmax(), table["cp"].idxmin(), table["bic"].idxmin()],
        }
        assert_matches_r(got, expected)
    assert len(want) == 3


def test_choosing_the_size_by_validation_and_cross_validation(r_reference):
    hitters = r_reference("na.omit(ISLR::Hitters)")
    want = r_reference(
        SETUP
        + """
        x <- model.matrix(Salary ~ ., Hitters)
        errors_of <- function(train) {
          fit <- regsubsets(Salary ~ ., Hitters[train, ], nvmax = 19)
          sapply(1:19, function(size) {
            b <- coef(fit, size)
            mean((Hitters$Salary - x[, names(b)] %*% b)[!train]^2)
          })
        }
        set.seed(1)
        validation <- errors_of(sample(c(TRUE, FALSE), nrow(Hitters), replace = TRUE))
        set.seed(1)
        folds <- sample(rep(1:10, length = nrow(Hitters)))
        list(validation = validation, cv = rowMeans(sapply(1:10, \\(j) errors_of(folds != j))))
        """
    )
    n, sizes = len(hitters), range(1, 20)
    rp.set_seed(1)
    train = np.asarray(rp.sample([True, False], n, replace=True))
    fit, test = rp.regsubsets("Salary ~ .", hitters[train], nvmax=19), hitters[~train]
    validation = [np.mean((test["Salary"] - fit.predict(test, size)) ** 2) for size in sizes]

    rp.set_seed(1)
    folds = rp.sample(np.resize(np.arange(1, 11), n))
    subsets = rp.regsubsets("Salary ~ .", hitters, nvmax=19)
    tuned = rp.tune(subsets.of_size, sizes, folds)
    # The lab averages the folds' errors, where `error` weighs each fold by its rows.
    cv = [assessment.split_errors.mean() for assessment in tuned.assessments]
    assert_matches_r({"validation": validation, "cv": cv}, want)
    assert (sizes[np.argmin(validation)], sizes[np.argmin(cv)], tuned.best) == (7, 10, 10)
