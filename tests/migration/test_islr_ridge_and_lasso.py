"""Ridge regression and the lasso in the chapter 6 lab of An Introduction to Statistical Learning.

`pytest --r-record` on this file records it again.
"""

import numpy as np

import rparity as rp
from rparity.testing import assert_matches_r

LAB = """
    library(glmnet)
    Hitters <- na.omit(ISLR::Hitters)
    x <- model.matrix(Salary ~ ., Hitters)[, -1]
    y <- Hitters$Salary
    grid <- 10^seq(10, -2, length = 100)
    set.seed(1)
    train <- sample(1:nrow(x), nrow(x) / 2)
    test <- (-train)
    error <- function(fit, s, ...) mean((predict(fit, s = s, newx = x[test, ], ...) - y[test])^2)

    ridge.all <- glmnet(x, y, alpha = 0, lambda = grid)
    ridge.mod <- glmnet(x[train, ], y[train], alpha = 0, lambda = grid, thresh = 1e-12)
    set.seed(1)
    cv.out <- cv.glmnet(x[train, ], y[train], alpha = 0)
    ridge <- list(
      at_50th = coef(ridge.all)[, 50],
      at_50 = predict(ridge.all, s = 50, type = "coefficients")[1:20, ],
      errors = c(error(ridge.mod, 4), error(ridge.mod, 1e10), error(ridge.mod, cv.out$lambda.min),
                 error(ridge.mod, 0, exact = TRUE, x = x[train, ], y = y[train])),
      bestlam = cv.out$lambda.min,
      final = predict(glmnet(x, y, alpha = 0), type = "coefficients", s = cv.out$lambda.min)[1:20, ]
    )

    lasso.mod <- glmnet(x[train, ], y[train], alpha = 1, lambda = grid)
    set.seed(1)
    cv.out <- cv.glmnet(x[train, ], y[train], alpha = 1)
    out <- glmnet(x, y, alpha = 1, lambda = grid)
    lasso <- list(
      bestlam = cv.out$lambda.min,
      error = error(lasso.mod, cv.out$lambda.min),
      final = predict(out, type = "coefficients", s = cv.out$lambda.min)[1:20, ]
    )
    list(Hitters = Hitters, ridge = ridge, lasso = lasso)
"""


def test_lab(r_reference):
    want = r_reference(LAB)
    hitters = want.pop("Hitters")
    x = rp.model_matrix("Salary ~ .", hitters).iloc[:, 1:]
    y = hitters["Salary"].to_numpy()
    grid = 10 ** np.linspace(10, -2, 100)
    rp.set_seed(1)
    train = rp.sample_rows(len(x), len(x) / 2)
    test = np.delete(np.arange(len(x)), train)

    def error(fit, s, **options):
        return np.mean((fit.predict(x.iloc[test], s, **options) - y[test]) ** 2)

    ridge_all = rp.glmnet(x, y, alpha=0, lambda_=grid)
    ridge_mod = rp.glmnet(x.iloc[train], y[train], alpha=0, lambda_=grid, thresh=1e-12)
    rp.set_seed(1)
    best = rp.cv_glmnet(x.iloc[train], y[train], alpha=0).lambda_min
    ridge = {
        "at_50th": ridge_all.coefficients().iloc[:, 49],
        "at_50": ridge_all.predict(s=50, type="coefficients"),
        "errors": [
            *(error(ridge_mod, s) for s in (4, 1e10, best)),
            error(ridge_mod, 0, exact=True),
        ],
        "bestlam": best,
        "final": rp.glmnet(x, y, alpha=0).coefficients(best),
    }

    lasso_mod = rp.glmnet(x.iloc[train], y[train], alpha=1, lambda_=grid)
    rp.set_seed(1)
    best = rp.cv_glmnet(x.iloc[train], y[train], alpha=1).lambda_min
    lasso = {
        "bestlam": best,
        "error": error(lasso_mod, best),
        "final": rp.glmnet(x, y, alpha=1, lambda_=grid).coefficients(best),
    }
    assert_matches_r({"ridge": ridge, "lasso": lasso}, want)
