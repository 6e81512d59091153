# Clustered covariances and their intervals, on a simulated, unbalanced panel.
library(sandwich)
library(lmtest)
set.seed(1)
n <- 120
panel <- data.frame(
  firm = sample(15, n, TRUE), year = sample(2001:2006, n, TRUE),
  region = sample(c("n", "s", "e", "w"), n, TRUE), x = round(rnorm(n), 2), w = sample(3, n, TRUE)
)
shock <- rnorm(15)[panel$firm]
panel <- within(panel, {
  y <- round(exp(0.3 * x + 0.3 * shock + rnorm(n, 0, 0.3)), 2)
  count <- rnbinom(n, size = 2, mu = w * exp(0.4 * x + 0.5 * shock))
  gappy <- replace(x, c(3, 50, 51), NA)
  twice <- 2 * x
  zeroed <- w * (firm != 2 & seq_len(n) > 5)
})
fits <- list(
  lm = lm(y ~ x + region, panel),
  weighted = lm(y ~ x, panel, weights = w),
  gaussian = glm(y ~ x, data = panel),
  logistic = glm(y > 1 ~ x, binomial, panel),
  quasipoisson = glm(count ~ x + offset(log(w)), quasipoisson, panel),
  gamma = glm(y ~ x, Gamma("log"), panel, weights = w),
  nb = MASS::glm.nb(count ~ x + offset(log(w)), panel),
  aliased = lm(y ~ x + twice + w, panel),
  gappy = lm(y ~ gappy, panel),
  subset = lm(y ~ x, panel, subset = firm > 3)
)
report <- function(fit) list(
  firm = vcovCL(fit, ~firm),
  hc0 = vcovCL(fit, ~firm, type = "HC0", cadjust = FALSE),
  hc1 = vcovCL(fit, ~firm, type = "HC1"),
  two = vcovCL(fit, ~ firm + year),
  three = vcovCL(fit, ~ firm + year + region),
  intervals = coefci(fit, vcov. = vcovCL(fit, ~firm)),
  t_90 = coefci(fit, vcov. = vcovHC, level = 0.9, df = 14)
)
dummies <- lm(y ~ x + factor(year), panel)
list(
  panel = panel,
  fits = lapply(fits, report),
  zeroed = vcovCL(lm(y ~ x, panel[panel$zeroed > 0, ], weights = zeroed), ~firm),
  unfixed = suppressWarnings(vcovCL(dummies, ~ firm + year)),
  fixed = vcovCL(dummies, ~ firm + year, fix = TRUE)
)
