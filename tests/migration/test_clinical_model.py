"""The analysis of docs/tutorial-clinical.md, against the same script in R.

`pytest --r-record` on this file records it again.
"""

import numpy as np

import rparity as rp
from rparity.testing import assert_matches_r

SCRIPT = """
    library(splines)
    simulate <- function(n) {
      d <- data.frame(
        age = round(rnorm(n, 62, 11)), pressure = round(rnorm(n, 130, 20)),
        creatinine = rlnorm(n, 0, 0.35), diabetes = rbinom(n, 1, 0.25), smoker = rbinom(n, 1, 0.3),
        bmi = rnorm(n, 27, 4), sex = sample(c("female", "male"), n, replace = TRUE),
        grade = sample(c("I", "II", "III"), n, replace = TRUE, prob = c(0.5, 0.3, 0.2))
      )
      logit <- with(d, -5 + 0.05 * age + 1.2 * log(creatinine) + 0.6 * diabetes +
                      c(I = 0, II = 0.5, III = 1.1)[grade])
      cbind(d, died = rbinom(n, 1, plogis(logit)))
    }
    set.seed(1)
    patients <- simulate(400)
    new <- simulate(20000)

    full <- died ~ age + sex + bmi + pressure + log(creatinine) + diabetes + smoker + grade
    choose <- function(d) step(do.call(glm, list(full, binomial, d)), trace = 0)
    scores <- function(fit, d) {
      logit <- predict(fit, d)
      c(AUC = as.numeric(pROC::auc(d$died, logit, direction = "<", quiet = TRUE)),
        Slope = coef(glm(d$died ~ logit, binomial))[[2]], B = mean((d$died - plogis(logit))^2))
    }
    fit <- choose(patients)

    # rms cannot repeat step, so this loop does, on rms's resamples.
    set.seed(2)
    again <- replicate(200, {
      resample <- patients[sample(400, replace = TRUE), ]
      refit <- choose(resample)
      c(scores(refit, resample) - scores(refit, patients),
        sapply(labels(terms(full)), `%in%`, labels(terms(refit))))
    })

    as_lrm <- rms::lrm(died ~ age + sex + log(creatinine) + diabetes + grade, patients,
                       x = TRUE, y = TRUE)
    set.seed(2)
    validated <- unclass(rms::validate(as_lrm, B = 200))
    set.seed(2)
    calibrated <- unclass(rms::calibrate(as_lrm, B = 200))
    patient <- data.frame(age = 70, sex = "female", creatinine = 1.4, diabetes = 1, grade = "II")
    list(
      path = fit$anova$AIC,
      odds_ratios = suppressMessages(exp(cbind(OR = coef(fit), confint(fit)))),
      vif = car::vif(fit),
      cook = max(cooks.distance(fit)),
      spline = anova(fit, update(fit, . ~ . - age + ns(age, 3))),
      fit_only = validated[, "index.corrected"],
      whole = scores(fit, patients) - rowMeans(again[1:3, ]),
      chosen = rowMeans(again[-(1:3), ]),
      curve = unname(calibrated[, "calibrated.corrected"]),
      new = unname(scores(fit, new)[1:2]),
      patient = with(predict(fit, patient, se.fit = TRUE),
                     plogis(fit + qnorm(c(0.5, 0.025, 0.975)) * se.fit))
    )
"""


def test_tutorial(r_reference, run_page):
    page = run_page("tutorial-clinical.md")
    fit, died = page.fit, page.new.died
    curve = rp.rms.calibrate(fit, b=200, seed=2)
    got = {
        "path": page.search.table["AIC"].to_numpy(),
        "odds_ratios": page.odds_ratios,
        "vif": rp.vif(fit),
        "cook": fit.cooks_distance.max(),
        "spline": rp.anova(fit, fit.update(". ~ . - age + ns(age, 3)")),
        "fit_only": page.fit_only.table["index.corrected"],
        "whole": page.estimates["whole search"][["AUC", "Slope", "B"]],
        "chosen": page.whole.chosen,
        "curve": curve.table["calibrated.corrected"].to_numpy(),
        "new": [rp.metrics.auc(died, page.risk), rp.metrics.calibration_slope(died, page.risk)],
        "patient": np.ravel(fit.predict(page.patient, type="response", interval="confidence")),
    }
    assert_matches_r(got, r_reference(SCRIPT))
