# smooth.spline and lowess on R's own data, and lowess on random problems.
source("_smoother_cases.R")

on <- function(x, y, ...) {
  arguments <- list(x = x, y = y, ...)
  at <- min(x) + diff(range(x)) * c(-0.2, 0, 0.13, 0.5, 0.77, 1, 1.3)
  list(arguments = arguments, at = at, answer = spline_answer(arguments, at))
}
speed <- cars$speed
dist <- cars$dist
cycle <- MASS::mcycle
waits <- faithful$waiting
splines <- list(
  gcv = on(speed, dist),
  df = on(speed, dist, df = 10),
  spar = on(speed, dist, spar = 0.4, cv = TRUE),
  lambda = on(speed, dist, lambda = 0.002),
  loo_with_ties = on(cycle$times, cycle$accel, cv = TRUE),
  loo = on(as.numeric(time(Nile)), as.numeric(Nile), cv = TRUE),
  fewer_knots_than_values = on(faithful$eruptions, waits, df = 7),
  all_knots = on(cycle$times, cycle$accel, all.knots = TRUE),
  given_knots = on(cycle$times, cycle$accel, all.knots = c(-0.1, 1:6 / 8, 1.2)),
  nknots = on(cycle$times, cycle$accel, nknots = 12),
  weights = on(cycle$times, cycle$accel, w = rep(c(1, 0, 2.5, 4), length = 133)),
  charged = on(cycle$times, cycle$accel, penalty = 1.4, df.offset = 2),
  wide_bins = on(cycle$times, cycle$accel, tol = 1.1),
  control = on(cycle$times, cycle$accel, control.spar = list(low = 0, high = 1, eps = 1e-3)),
  few_steps = on(cycle$times, cycle$accel, control.spar = list(maxit = 3))
)

folds <- (seq_len(133) - 1) %% 5
held_out <- numeric(133)
for (fold in 0:4) {
  fit <- with(cycle[folds != fold, ], smooth.spline(times, accel))
  held_out[folds == fold] <- predict(fit, cycle$times[folds == fold])$y
}
fit <- smooth.spline(speed, dist, df = 5)

set.seed(1)
list(
  splines = splines,
  knot_counts = as.integer(sapply(1:4300, .nknots.smspl)),
  by_row = list(fitted = fitted(fit), residuals = residuals(fit), hatvalues = hatvalues(fit),
                coefficients = fit$fit$coef, predict = predict(fit)$y),
  index = smooth.spline(as.numeric(Nile))$df,
  held_out = held_out,
  lowess = c(
    list(list(arguments = list(x = speed, y = dist), answer = lowess(speed, dist))),
    replicate(40, lowess_case(c(15, 30, 60)), simplify = FALSE)
  )
)
