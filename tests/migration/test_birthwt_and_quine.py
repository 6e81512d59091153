"""Two analyses of MASS's data, from the fit to its checks, as an R user would move them.

`pytest --r-record` on this file records it again.
"""

import numpy as np
from matplotlib import pyplot

import rparity as rp
from rparity.testing import assert_matches_r


def test_odds_ratios_of_low_birth_weight(r_reference):
    birthwt = r_reference("MASS::birthwt")
    want = r_reference("""
        fit <- glm(low ~ age + lwt + factor(race) + smoke + ptl + ht + ui, binomial, MASS::birthwt)
        smaller <- update(fit, . ~ . - age - ptl)
        list(
          odds = suppressMessages(exp(cbind(OR = coef(fit), confint(fit)))),
          drop1 = drop1(fit, test = "Chisq"),
          anova = anova(smaller, fit),
          vif = car::vif(fit),
          cook = unname(cooks.distance(fit))
        )
    """)
    formula = "low ~ age + lwt + factor(race) + smoke + ptl + ht + ui"
    fit = rp.glm(formula, birthwt, family="binomial")
    odds = np.exp(fit.coefficients.to_frame("OR").join(fit.confint()))
    got = {
        "odds": odds,
        "drop1": rp.drop1(fit, test="Chisq").table,
        "anova": rp.anova(fit.update(". ~ . - age - ptl"), fit).table,
        "vif": rp.vif(fit).table,
        "cook": fit.cooks_distance,
    }
    assert_matches_r(got, want)

    figure = fit.plot()
    named = [int(text.get_text()) for text in figure.axes[3].texts[:3]]
    assert named == list(np.argsort(-want["cook"])[:3])
    pyplot.close(figure)


def test_days_absent_from_school(r_reference):
    quine = r_reference("MASS::quine")
    want = r_reference("""
        library(MASS)
        fit <- glm.nb(Days ~ Sex / Age + Eth * Lrn, quine)
        set.seed(1)
        list(
          coefficients = coef(summary(fit)), theta = fit$theta, aic = AIC(fit),
          confint = suppressMessages(confint(fit)), drop1 = drop1(fit, test = "Chisq"),
          delta = boot::cv.glm(quine, fit, K = 10)$delta
        )
    """)
    fit = rp.glm_nb("Days ~ Sex / Age + Eth * Lrn", quine)
    rp.set_seed(1)
    got = {
        "coefficients": fit.summary().coefficients,
        "theta": fit.theta,
        "aic": fit.aic,
        "confint": fit.confint(),
        "drop1": rp.drop1(fit, test="Chisq").table,
        "delta": rp.cv_glm(fit, k=10).delta,
    }
    assert_matches_r(got, want)
