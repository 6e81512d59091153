# Tests of terms, intervals, diagnostics and glm.nb on chosen data: their options and edge cases.
source("_inference_cases.R")
suppressMessages({
  library(car)
  library(lmtest)
  library(sandwich)
})

cars <- mtcars
rownames(cars) <- NULL
cars$cyl <- factor(cars$cyl)
cars$gappy <- replace(cars$drat, c(3, 9, 20), NA)
cars$w <- rep(c(1, 2, 0, 3), 8)
cars$lone <- as.numeric(seq_len(32) == 7)
cars$twice <- 2 * cars$wt
complete <- cars[!is.na(cars$gappy), ]
new <- data.frame(wt = c(2, 3, NA), hp = c(100, 200, 150), cyl = factor(c(4, 8, 6)))

linear <- lm(mpg ~ wt + hp + cyl, cars)
crossed <- lm(mpg ~ wt * cyl + hp, cars)
weighted <- lm(mpg ~ wt + hp, cars, weights = gear)
logistic <- glm(am ~ wt, binomial, cars)
gamma <- glm(mpg ~ wt + hp, Gamma, cars)
counts <- glm(carb ~ wt + offset(log(gear)), poisson, cars)
origin <- glm(carb ~ wt + hp - 1, poisson, cars)
fixed_theta <- glm(Days ~ Age + Eth, negative.binomial(2), quine)
estimated <- glm.nb(Days ~ Sex + Age + Eth, quine)
numbers <- function(test) unname(unlist(test[if (inherits(test, "htest")) c(1, 2, 4) else 3:5]))
profiled <- function(...) suppressMessages(suppressWarnings(confint(...)))
coefficient_table <- function(fit) coef(summary(fit))

set.seed(4)
resample <- sample(146, replace = TRUE)
folds <- rep_len(1:4, 146)
refit <- function(rows) update(estimated, data = quine[rows, ])
set.seed(5)
spline_data <- transform(quine, x = round(rnorm(146), 2), hours = rep(c(4, 5, 6), length.out = 146))
spline_fit <- glm.nb(Days ~ ns(x, 3) + Eth + offset(log(hours)), spline_data)

list(
  cars = cars, new = new, quine = spline_data,
  tables = lapply(suppressWarnings(list(
    drop_marginal = drop1(crossed),
    drop_all = drop1(crossed, ~., test = "F"),
    drop_labels = drop1(linear, c("cyl", "wt"), k = log(32)),
    drop_scale = drop1(linear, scale = 6, test = "Chisq"),
    drop_glm_scale = drop1(gamma, scale = 0.02, test = "LRT", k = 3),
    drop_nothing = drop1(glm(am ~ 1, binomial, cars), test = "LRT"),
    drop_frees_aliased = drop1(lm(mpg ~ wt + twice + hp, cars), test = "F"),
    drop_fixed_theta = drop1(fixed_theta, test = "F"),
    add_pairs = add1(linear, ~ .^2, test = "F"),
    add_labels = add1(logistic, c("qsec:drat", "vs"), test = "Rao"),
    add_fit = add1(lm(mpg ~ 1, cars), formula(crossed)),
    add_missing = add1(logistic, ~ . + gappy + vs, test = "LRT"),
    add_missing_f = add1(lm(mpg ~ wt, complete), ~ . + gappy + vs, test = "F"),
    anova_dispersion = anova(gamma, dispersion = 0.02),
    anova_none = anova(gamma, test = FALSE),
    anova_null = anova(glm(am ~ 1, binomial, cars)),
    anova_empty = anova(lm(mpg ~ 0, cars)),
    anova_fixed_theta = anova(fixed_theta),
    anova_fixed_theta_f = anova(fixed_theta, test = "F"),
    anova_mixed = anova(linear, glm(mpg ~ wt, data = cars)),
    anova_same_size = anova(lm(mpg ~ wt, cars), lm(mpg ~ hp, cars), linear),
    anova_dot = anova(lm(mpg ~ wt, cars), lm(mpg ~ ., cars[c("mpg", "wt", "hp")])),
    coeftest_plain = coeftest(gamma),
    coeftest_df = coeftest(logistic, vcovHC, df = 30),
    coeftest_aliased = coeftest(lm(mpg ~ wt + twice + hp, cars))
  )), shown),
  update = local({
    summed <- lm(mpg ~ wt + cyl, cars, weights = gear, contrasts = list(cyl = "contr.sum"))
    without <- suppressWarnings(update(summed, . ~ . - cyl))
    lapply(list(
      without = without, back = update(without, ~ . + cyl),
      response = update(summed, log(.) ~ . - 1), subset = update(summed, subset = hp > 70),
      unweighted = update(summed, weights = NULL), family = update(gamma, family = Gamma("log"))
    ), coef)
  }),
  diverging = local({
    set.seed(20317)
    d <- inference_case(40:120)$data[c("y", "x", "f")]
    fit <- glm(y ~ x * f, quasibinomial("cloglog"), d)
    x <- model.matrix(fit)
    rise <- function(held) {
      deviance <- function(free) {
        sum(fit$family$dev.resids(fit$y, fit$family$linkinv(x %*% c(free, held)), 1))
      }
      best <- optim(coef(fit)[-6], deviance, method = "BFGS", control = list(reltol = 1e-14))
      (best$value - fit$deviance) / summary(fit)$dispersion - qnorm(0.995)^2
    }
    list(data = d, low = round(uniroot(rise, c(-1.2, -0.5), tol = 1e-9)$root, 5))
  }),
  # R's grid leaps over the limits of separated coefficients. These are roots of the deviance.
  separated = local({
    limit <- function(fit, column, interval) {
      x <- model.matrix(fit)
      # The other coefficient is searched for, since glm diverges under such offsets.
      rise <- function(held) {
        deviance <- function(free) {
          eta <- x[, column] * held + x[, -column] * free
          -2 * sum(plogis((2 * fit$y - 1) * eta, log.p = TRUE))
        }
        optimize(deviance, c(-60, 60), tol = 1e-10)$objective - fit$deviance - qchisq(0.95, 1)
      }
      uniroot(rise, interval, tol = 1e-12)$root
    }
    complete <- suppressWarnings(glm(I(wt > 3.3) ~ wt, binomial, cars))
    count <- sum(cars$carb[cars$cyl == 4])
    list(
      level = limit(glm(vs ~ I(cyl == 8), binomial, cars[cars$cyl != 6, ]), 2, c(-9, 0)),
      slope = limit(complete, 2, c(1, 15)), intercept = limit(complete, 1, c(-50, -1)),
      # Of poisson groups with totals t and 0, the rise is 2 t log(1 + the ratio of their means).
      count = log(expm1(qchisq(0.95, 1) / (2 * count)) * sum(cars$cyl == 4) / sum(cars$cyl == 8))
    )
  }),
  rao = list(
    offset = anova(counts, update(counts, . ~ . + hp), test = "Rao")$Rao[2],
    origin = anova(update(origin, . ~ . - hp), origin, test = "Rao")$Rao[2]
  ),
  confint = list(
    linear = profiled(linear), narrow = profiled(linear, level = 0.995),
    logistic = profiled(logistic, level = 0.995), parm = profiled(gamma, c("hp", "wt")),
    only_intercept = profiled(glm(am ~ 1, binomial, cars)),
    fixed_theta = profiled(fixed_theta),
    far_out = profiled(glm(am ~ I(wt + 9999 * lone), binomial, cars)),
    separated = profiled(glm(vs ~ cyl, binomial, cars))
  ),
  predict = suppressWarnings(list(
    prediction = predict(linear, new, interval = "prediction", level = 0.9),
    with_errors = predict(linear, new, interval = "confidence", se.fit = TRUE)[1:2],
    given_weights = predict(weighted, new, interval = "prediction", weights = c(3, 4, 5)),
    unit_weights = predict(weighted, new, interval = "prediction"),
    own_weights = predict(weighted, interval = "prediction"),
    terms = lapply(predict(linear, new, type = "terms", interval = "confidence")[1:4], as_matrix),
    logistic = predict(logistic, new, se.fit = TRUE)[1:2],
    gamma = predict(gamma, new, se.fit = TRUE)[1:2]
  )),
  diagnostics = list(
    pearson = unname(rstandard(gamma, type = "pearson")),
    vif = printed(vif(linear)), outlier = printed(outlierTest(linear)),
    outliers = unname(outlierTest(linear, cutoff = Inf, n.max = 4)$rstudent),
    ncv = printed(ncvTest(linear)), bp = printed(bptest(linear)),
    ncv_formula = numbers(ncvTest(weighted, ~ wt + cyl)),
    ncv_missing = numbers(ncvTest(linear, ~gappy)),
    bp_formula = numbers(bptest(linear, ~ wt * hp, data = cars)),
    bp_missing = numbers(bptest(update(linear, data = complete), ~gappy, data = complete)),
    bp_plain = breusch_pagan(weighted, studentize = FALSE),
    bp_unweighted = numbers(bptest(linear)), bp_origin = numbers(bptest(mpg ~ 0 + wt, ~wt, data = cars)),
    ncv_zero_weights = numbers(ncvTest(lm(mpg ~ wt + hp, cars[cars$w > 0, ], weights = w))),
    drop_zero_weights = drop1(lm(mpg ~ wt + hp, cars[cars$w > 0, ], weights = w), test = "Chisq")[[5]],
    bp_offset = numbers(bptest(lm(I(mpg - qsec) ~ wt, cars))),
    hc_zero_weights = vcovHC(lm(mpg ~ wt + hp, cars, weights = w, subset = w > 0), "HC1")
  ),
  glm_nb = list(
    table = coefficient_table(estimated), theta = estimated$theta, se_theta = estimated$SE.theta,
    log_lik = as.numeric(logLik(estimated)), iterations = estimated$iter,
    anova = printed(anova(estimated, update(estimated, . ~ . - Age))),
    started = glm.nb(Days ~ Age, quine, init.theta = 9, link = sqrt, start = c(4, 0, 0, 0))$theta,
    stopped = suppressWarnings(glm.nb(Days ~ Age + Eth, quine, maxit = 3))$theta,
    resample = resample, resample_coefficients = coef(refit(resample)),
    boot = local({
      set.seed(7)
      boot::boot(quine, function(d, i) coef(glm.nb(Days ~ Sex + Age + Eth, d[i, ])), 12)$t
    }),
    held_out = unsplit(lapply(1:4, function(k) {
      unname(predict(refit(folds != k), quine[folds == k, ], type = "response"))
    }), folds),
    loo = boot::cv.glm(spline_data, glm.nb(Days ~ Eth, spline_data))$delta,
    spline = local({
      set.seed(6)
      boot::cv.glm(spline_data, spline_fit, K = 5)$delta
    })
  )
)
