"""Polynomials, steps and splines in the chapter 7 lab of An Introduction to Statistical Learning.

`pytest --r-record` on this file records it again. NOTICE.md credits the data.
"""

from pathlib import Path

import numpy as np
import pytest

import rparity as rp
from rparity.testing import assert_matches_r

WAGE = rp.read_data(Path(__file__).parent / "data" / "Wage.rds")
AGES = {"age": np.arange(18, 81)}
SETUP = """
    library(splines)
    Wage <- ISLR::Wage
    ages <- data.frame(age = 18:80)
    band <- function(fit, ...) {
      lapply(predict(fit, ages, se = TRUE, ...)[c("fit", "se.fit")], unname)
    }
"""


def band(fit, **options):
    prediction = fit.predict(AGES, se=True, **options)
    return {"fit": prediction.fit, "se.fit": prediction.se_fit}


def test_tables_and_bands_of_each_basis(r_reference):
    bases = [
        "poly(age, 4)",
        "poly(age, 4, raw = T)",
        "age + I(age^2) + I(age^3) + I(age^4)",
        "cbind(age, age^2, age^3, age^4)",
        "cut(age, 4)",
        "bs(age, knots = c(25, 40, 60))",
        "bs(age, df = 6)",
        "ns(age, df = 4)",
    ]
    code = """
    lapply(bases, function(basis) {
      fit <- lm(as.formula(paste("wage ~", basis)), Wage)
      list(table = coef(summary(fit)), band = band(fit))
    })
    """
    fits = [rp.lm(f"wage ~ {basis}", WAGE) for basis in bases]
    got = [{"table": fit.summary().coefficients, "band": band(fit)} for fit in fits]
    assert_matches_r(got, r_reference(SETUP + code, bases=bases))


@pytest.mark.parametrize("others", ["1", "education"])
def test_choice_of_degree_by_anova(r_reference, others):
    code = """
    fits <- lapply(sprintf("wage ~ %s + poly(age, %d)", others, 1:5), lm, data = Wage)
    list(anova = do.call(anova, fits), table = coef(summary(fits[[5]])))
    """
    fits = [rp.lm(f"wage ~ {others} + poly(age, {degree})", WAGE) for degree in range(1, 6)]
    got = {"anova": rp.anova(*fits), "table": fits[-1].summary().coefficients}
    assert_matches_r(got, r_reference(SETUP + code, others=others))


def test_chance_of_a_high_wage(r_reference):
    code = """
    fit <- glm(I(wage > 250) ~ poly(age, 4), binomial, Wage)
    logit <- band(fit)
    list(table = coef(summary(fit)), logit = logit, chance = band(fit, type = "response"),
         limits = fit$family$linkinv(logit$fit + outer(logit$se.fit, qnorm(c(0.025, 0.975)))))
    """
    fit = rp.glm("I(wage > 250) ~ poly(age, 4)", WAGE, family="binomial")
    limits = fit.predict(AGES, type="response", interval="confidence")
    got = {
        "table": fit.summary().coefficients,
        "logit": band(fit),
        "chance": band(fit, type="response"),
        "limits": limits[["lwr", "upr"]].to_numpy(),
    }
    assert_matches_r(got, r_reference(SETUP + code))


def test_counts_of_the_steps_and_rows_of_a_basis(r_reference):
    code = """
    list(counts = table(cut(Wage$age, 4)), basis = unname(bs(Wage$age, df = 6)[1:5, ]))
    """
    steps = rp.model_matrix("~ 0 + cut(age, 4)", WAGE)
    got = {
        "counts": steps.sum().rename(lambda name: name.removeprefix("cut(age, 4)")),
        "basis": rp.model_matrix("~ 0 + bs(age, df = 6)", WAGE).to_numpy()[:5],
    }
    assert_matches_r(got, r_reference(SETUP + code))


def test_natural_splines_of_two_variables(r_reference):
    code = """
    fit <- lm(wage ~ ns(year, 4) + ns(age, 5) + education, Wage)
    terms <- predict(fit, Wage[1:10, ], type = "terms", se = TRUE)
    list(table = coef(summary(fit)), anova = anova(fit),
         terms = unname(terms$fit[, ]), se = unname(terms$se.fit))
    """
    fit = rp.lm("wage ~ ns(year, 4) + ns(age, 5) + education", WAGE)
    terms = fit.predict(WAGE[:10], type="terms", se=True)
    got = {
        "table": fit.summary().coefficients,
        "anova": rp.anova(fit),
        "terms": terms.fit.to_numpy(),
        "se": terms.se_fit.to_numpy(),
    }
    assert_matches_r(got, r_reference(SETUP + code))


@pytest.mark.parametrize("span", [0.2, 0.5])
def test_band_of_a_local_regression(r_reference, span):
    want = r_reference(SETUP + "    band(loess(wage ~ age, Wage, span = span))", span=span)
    assert_matches_r(band(rp.loess("wage ~ age", WAGE, span=span)), want)
