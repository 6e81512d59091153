"""The analysis of docs/tutorial-actuarial.md, against the same script in R.

`pytest --r-record` on this file records it again.
"""

import numpy as np
import pytest

import rparity as rp
from rparity.testing import assert_matches_r

SCRIPT = """
    library(splines)
    set.seed(1)
    n <- 10000
    policies <- data.frame(
      years = runif(n, 0.2, 3), age = sample(18:80, n, replace = TRUE),
      area = sample(c("city", "rural", "town"), n, replace = TRUE),
      power = round(rlnorm(n, 4.4, 0.3))
    )
    log_rate <- with(policies, -4.4 + 1.2 * exp((18 - age) / 8) + 0.6 * log(power) +
                       c(city = 0, rural = -0.5, town = -0.2)[area])
    policies$claims <- rnbinom(n, size = 0.8, mu = policies$years * exp(log_rate))

    rating <- claims ~ ns(age, 4) + area + log(power) + offset(log(years))
    plain <- glm(rating, poisson, policies)
    quasi <- update(plain, family = quasipoisson)
    negbin <- MASS::glm.nb(rating, policies)
    robust <- sandwich::vcovHC(plain, "HC0")
    drivers <- data.frame(age = 18:80, area = "city", power = 80, years = 1)

    models <- list(update(plain, . ~ offset(log(years))), update(plain, . ~ . - ns(age, 4) + age),
                   plain, negbin)
    set.seed(2)
    folds <- split(sample(n), rep(1:10, length = n))
    held_out <- function(model) sum(sapply(folds, function(rows) {
      refit <- update(model, data = policies[-rows, ])
      mu <- predict(refit, policies[rows, ], type = "response")
      sum(poisson()$dev.resids(policies$claims[rows], mu, 1))
    })) / n
    list(
      counts = tabulate(policies$claims + 1),
      dispersion = summary(quasi)$dispersion,
      theta = c(negbin$theta, negbin$SE.theta),
      aic = c(AIC(plain), AIC(negbin)),
      tables = list(
        poisson = coef(summary(plain)), robust = lmtest::coeftest(plain, robust)[, ],
        quasi = coef(summary(quasi)), negbin = coef(summary(negbin))
      ),
      limits = lmtest::coefci(plain, vcov. = robust),
      rate = with(predict(negbin, drivers, se.fit = TRUE),
                  unname(exp(fit + outer(se.fit, qnorm(c(0.5, 0.025, 0.975)))))),
      deviance = sapply(models, held_out)
    )
"""


def test_tutorial(r_reference, run_page):
    page = run_page("tutorial-actuarial.md")
    got = {
        "counts": np.bincount(page.policies.claims),
        "dispersion": page.quasi.dispersion,
        "theta": [page.negbin.theta, page.negbin.se_theta],
        "aic": [page.poisson.aic, page.negbin.aic],
        "tables": page.tables,
        "limits": page.limits,
        "rate": page.rate.to_numpy(),
        "deviance": page.comparison.table["error"].to_numpy(),
    }
    assert_matches_r(got, r_reference(SCRIPT))


def test_a_family_without_theta_points_to_glm_nb():
    with pytest.raises(rp.InputError, match="use glm_nb"):
        rp.glm("claims ~ 1", {"claims": [0, 1, 4]}, family="negative.binomial")
