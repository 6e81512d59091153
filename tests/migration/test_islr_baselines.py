"""What the labs of chapters 5 and 6 of An Introduction to Statistical Learning set their results
against: single resamples, the usual standard errors, least squares and the mean.

`pytest --r-record` on this file records it again. NOTICE.md credits the data.
"""

from pathlib import Path

import numpy as np

import rparity as rp
from rparity.testing import assert_matches_r


def test_single_resamples_and_the_usual_standard_errors(r_reference):
    code = """
        set.seed(1)
        list(
          resampled = replicate(2, simplify = FALSE, {
            coef(lm(mpg ~ horsepower, Auto[sample(392, replace = TRUE), ]))
          }),
          line = coef(summary(lm(mpg ~ horsepower, Auto))),
          parabola = coef(summary(lm(mpg ~ horsepower + I(horsepower^2), Auto)))
        )
    """
    auto = rp.datasets.load("Auto")
    line = rp.lm("mpg ~ horsepower", auto)
    rp.set_seed(1)
    resamples = [rp.sample_rows(392, replace=True) for _ in range(2)]
    got = {
        "resampled": [line.update(subset=rows).coefficients for rows in resamples],
        "line": line.summary().coefficients,
        "parabola": line.update(". ~ . + I(horsepower^2)").summary().coefficients,
    }
    assert_matches_r(got, r_reference(code, Auto=auto))


def test_shrinkage_between_least_squares_and_the_mean(r_reference):
    code = """
        library(glmnet)
        players <- na.omit(ISLR::Hitters)
        x <- model.matrix(Salary ~ ., players)[, -1]
        y <- players$Salary
        path <- glmnet(x, y, alpha = 0, lambda = 10^seq(10, -2, length = 100))
        set.seed(1)
        train <- sample(nrow(x), nrow(x) / 2)
        tight <- glmnet(x[train, ], y[train], alpha = 0, lambda = path$lambda, thresh = 1e-12)
        list(
          dropped = nrow(ISLR::Hitters) - nrow(x),
          lambda = path$lambda,
          norms = unname(sqrt(colSums(as.matrix(coef(path))[-1, ]^2))),
          mean_only = mean((y[-train] - mean(y[train]))^2),
          least_squares = coef(lm(y ~ x, subset = train)),
          unpenalised = coef(tight, s = 0, exact = TRUE, x = x[train, ], y = y[train])[, 1],
          curves = lapply(0:1, function(alpha) {
            set.seed(1)
            lapply(cv.glmnet(x[train, ], y[train], alpha = alpha)[c("cvm", "cvsd")], unname)
          })
        )
    """
    hitters = rp.read_data(Path(__file__).parent / "data" / "Hitters.rds")
    x = rp.model_matrix("Salary ~ .", hitters).iloc[:, 1:]
    y = hitters["Salary"].dropna().to_numpy()
    path = rp.glmnet(x, y, alpha=0, lambda_=np.logspace(10, -2, 100))
    rp.set_seed(1)
    train = rp.sample_rows(len(x), len(x) / 2)
    tight = rp.glmnet(x.iloc[train], y[train], alpha=0, lambda_=path.lambda_, thresh=1e-12)
    got = {
        "dropped": len(hitters) - len(x),
        "lambda": path.lambda_,
        "norms": np.linalg.norm(path.coefficients().iloc[1:], axis=0),
        "mean_only": rp.assess(rp.lm("y ~ 1", {"y": y}), rp.holdout(train)).error,
        "least_squares": rp.lm("y ~ x", {"y": y, "x": x}, subset=train).coefficients,
        "unpenalised": tight.coefficients(0, exact=True),
        "curves": [rp.cv_glmnet(x.iloc[train], y[train], alpha=a, seed=1) for a in (0, 1)],
    }
    assert_matches_r(got, r_reference(code))


def test_a_frame_as_a_matrix_keeps_its_names_when_terms_are_learned_again(r_reference):
    auto = rp.datasets.load("Auto")[["mpg", "weight", "year"]]
    code = """
        d <- data.frame(y = Auto$mpg)
        d$x <- as.matrix(Auto[-1])
        fit <- glm(y ~ scale(x), data = d)
        set.seed(1)
        b <- boot::boot(d, function(d, i) coef(glm(y ~ scale(x), data = d[i, ])), 3)
        list(t0 = b$t0, t = b$t, delta = boot::cv.glm(d, fit, K = 4)$delta,
             new = unname(predict(fit, d[1:2, ])))
    """
    x = auto[["weight", "year"]]
    fit = rp.glm("y ~ scale(x)", {"y": auto["mpg"], "x": x})
    rp.set_seed(1)
    b = rp.boot(fit, r=3)
    got = {
        "t0": dict(zip(b.names, b.t0, strict=True)),
        "t": b.t,
        "delta": rp.cv_glm(fit, k=4).delta,
        "new": fit.predict({"x": x[:2]}),
    }
    assert_matches_r(got, r_reference(code, Auto=auto))
