# Seeded data sets with rms's validate and calibrate. Rare levels make singular and separated resamples.
suppressMessages(library(rms))

rms_tables <- function(fit, seed, b, method) {
  quietly <- function(call) {
    set.seed(seed)
    tryCatch(suppressWarnings(suppressMessages(call)), error = function(e) NULL)
  }
  plain <- function(x) if (!is.null(x)) as.data.frame(unclass(x)[, , drop = FALSE])
  list(validate = plain(quietly(validate(fit, B = b, method = method))), after = runif(1),
       calibrate = plain(quietly(calibrate(fit, B = b, method = method))))
}

rms_case <- function(seed) {
  set.seed(seed)
  n <- sample(c(61, 90, 133, 250), 1)
  d <- data.frame(x = round(rnorm(n, 50, 10)), z = round(rexp(n), 2),
                  g = sample(c("a", "b", "c"), n, TRUE), rare = rep(1:0, c(6, n - 6)))
  eta <- (d$x - 50) / 12 + (d$g == "b") / 2 - d$z / 2
  logistic <- seed %% 3 > 0
  d$y <- if (logistic) c(0, 1, 0, 1, rbinom(n, 1, plogis(eta))[-(1:4)]) else round(eta + rnorm(n), 2)
  formula <- sample(c("y ~ x + z", "y ~ x * g", "y ~ x + g + rare", "y ~ x + z + g + rare"), 1)
  method <- sample(c("boot", "crossvalidation"), 1, prob = c(2, 1))
  b <- if (method == "boot") sample(c(8, 25), 1) else sample(3:4, 1)
  fit <- (if (logistic) lrm else ols)(as.formula(formula), d, x = TRUE, y = TRUE)
  c(list(data = d, formula = formula, logistic = logistic, method = method, b = b, seed = seed),
    rms_tables(fit, seed, b, method))
}
