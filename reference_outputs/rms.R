# rms's validate and calibrate: birthwt, seeded cases, and a step repeated in each resample.
source("_rms_cases.R")
birthwt <- transform(MASS::birthwt, race = factor(race))
formula <- low ~ age + lwt + race + smoke + ht + ui
fit <- lrm(formula, birthwt, x = TRUE, y = TRUE)

set.seed(1)
curve <- calibrate(fit, B = 200)
known <- !is.na(curve[, "calibrated.corrected"])
predicted <- attr(curve, "predicted")
errors <- abs(predicted - approx(curve[known, "predy"], curve[known, "calibrated.corrected"], predicted)$y)

set.seed(2)
stepped <- replicate(10, {
  drawn <- birthwt[sample(nrow(birthwt), replace = TRUE), ]
  chosen <- step(glm(low ~ age + lwt + race + smoke + ht + ui, binomial, drawn), trace = 0)
  linear <- predict(chosen, birthwt)
  c(Dxy = somers2(predict(chosen), drawn$low)[["Dxy"]] - somers2(linear, birthwt$low)[["Dxy"]],
    Slope = 1 - coef(lrm(birthwt$low ~ linear))[[2]],
    B = mean((drawn$low - fitted(chosen))^2) - mean((birthwt$low - plogis(linear))^2))
})

list(
  birthwt = birthwt,
  boot = rms_tables(fit, 1, 200, "boot"),
  errors = c(mean(errors, na.rm = TRUE), mean(errors^2, na.rm = TRUE), unname(quantile(errors, 0.9, na.rm = TRUE))),
  step_optimism = rowMeans(stepped),
  cases = lapply(1:9, rms_case)
)
