# Random glmnet problems over families, designs and options, each with its data and R's answers.
suppressMessages(library(glmnet))

pick <- function(options) options[[sample.int(length(options), 1)]]
sometimes <- function(share) runif(1) < share

random_design <- function(n, p, duplicates) {
  rho <- pick(c(0, 0.3, 0.9))
  x <- sqrt(1 - rho) * matrix(rnorm(n * p), n) + sqrt(rho) * rnorm(n)
  signal <- drop(x[, 1:min(p, 4)] %*% rnorm(min(p, 4)))
  for (j in 1:p) {
    x[, j] <- switch(pick(c("plain", "plain", "plain", "scaled", "dummy", "count")),
      plain = x[, j],
      scaled = (x[, j] + pick(c(0, 3))) * 10^pick(-2:2),
      # With many columns, two dummies would often be the same in some training set.
      dummy = if (p < n / 2) x[, j] > pick(c(0, 1)) else x[, j],
      count = round(exp(x[, j]) * 3)
    )
  }
  if (p > 2 && sometimes(0.2)) x[, sample.int(p, 1)] <- pick(c(0, 1, 0.1))
  if (p > 2 && sometimes(0.1)) x[, p] <- 1:n == sample.int(n, 1)
  if (duplicates) x[, sample.int(p, 1)] <- x[, 1]
  list(x = signif(x, 4), signal = signal / sd(signal))
}

random_response <- function(family, link) {
  n <- length(link)
  if (family == "gaussian") return(signif((link + rnorm(n)) * 10^pick(-2:3) + pick(c(0, 50)), 5))
  if (family == "poisson") return(rpois(n, exp(pmin(link / 2, 4) + pick(c(-0.5, 1, 3)))))
  if (sometimes(0.8)) return(rbinom(n, 1, plogis(link)))
  trials <- sample.int(6, n, TRUE)
  events <- rbinom(n, trials, plogis(link))
  unname(cbind(trials - events, events))
}

random_options <- function(family, n, p) {
  options <- list(family = family, alpha = pick(c(1, 1, 1, 0, 0.5, 0.05)))
  if (sometimes(0.3)) options$weights <- round(rexp(n) + 0.1, 2) * (runif(n) > pick(c(0, 0.1)))
  if (sometimes(0.25)) options$offset <- round(rnorm(n, pick(c(0, 1)), 0.4), 2)
  if (sometimes(0.2)) options$standardize <- FALSE
  if (sometimes(0.2)) options$intercept <- FALSE
  if (sometimes(0.3)) {
    options$penalty.factor <- round(runif(p, 0.2, 3), 1)
    options$penalty.factor[sample.int(p, min(p - 1, 2))] <- pick(c(0, 0, Inf, 1))
  }
  if (p > 3 && sometimes(0.1)) options$exclude <- sample.int(p, 2)
  if (sometimes(0.1)) options$lower.limits <- pick(c(0, -0.2))
  if (sometimes(0.1)) options$upper.limits <- round(runif(p, 0.05, 1), 2)
  if (family == "gaussian" && sometimes(0.4)) options$type.gaussian <- pick(c("covariance", "naive"))
  if (sometimes(0.2)) {
    options$lambda <- sample(10^seq(pick(c(1, -0.5)), -2, length.out = pick(c(2, 7, 30))))
  } else {
    if (sometimes(0.3)) options$nlambda <- pick(c(3, 10, 40))
    if (sometimes(0.2)) options$lambda.min.ratio <- pick(c(0.2, 1e-3))
  }
  if (sometimes(0.25)) {
    options$control <- pick(list(
      list(thresh = 1e-10), list(thresh = 1e-5), list(dfmax = 3), list(pmax = min(p, 6)),
      list(maxit = 150), list(fdev = 1e-3, mnlam = 3), list(devmax = 0.4)
    ))
  }
  # Without it a dummy's first gradient is often exactly 0, and rounding decides when it enters.
  if (options$alpha == 0 && isFALSE(options$intercept)) options$offset <- round(sin(1:n), 3)
  options
}

# The value of `expression`, or NULL after an error.
quietly <- function(expression) {
  # With a limit of 0, glmnet keeps a call's fdev for the rest of the R process.
  on.exit(glmnet.control(factory = TRUE))
  tryCatch(suppressWarnings(expression), error = function(e) NULL)
}

glmnet_case <- function(seed, rows, columns, nlambda = NULL, duplicates = FALSE) {
  set.seed(seed)
  n <- pick(rows)
  p <- pick(columns)
  family <- pick(c("gaussian", "gaussian", "binomial", "binomial", "poisson"))
  design <- random_design(n, p, duplicates)
  x <- design$x
  # The strongest signal nearly separates two classes.
  y <- random_response(family, design$signal * pick(c(0, 1, 1, 2, 8)))
  options <- random_options(family, n, p)
  if (is.null(options[["lambda"]]) && is.null(options$nlambda)) options$nlambda <- nlambda
  measures <- c("default", "mse", "deviance", "mae", if (family == "binomial") rep(c("class", "auc"), 2))
  folds <- list(nfolds = pick(c(3, 5, 10, if (n <= 40) n)), type.measure = pick(measures))
  if (sometimes(0.15)) folds$foldid <- sample(c(1:4, sample.int(4, n - 4, TRUE, prob = 4:1)))
  if (sometimes(0.15)) folds$grouped <- FALSE
  if (is.null(options[["lambda"]]) && sometimes(0.15)) folds$alignment <- "fraction"

  answers <- function(order) {
    reordered <- options
    for (name in intersect(c("weights", "offset"), names(options))) {
      reordered[[name]] <- options[[name]][order]
    }
    data <- list(x[order, ], if (is.matrix(y)) y[order, ] else y[order])
    fit <- quietly(do.call(glmnet, c(data, reordered)))
    if (is.null(fit) || !all(is.finite(fit$lambda))) return(NULL)
    s <- fit$lambda[length(fit$lambda)] * c(0.5, 1.7, 23)
    c(fit[c("lambda", "dev.ratio", "nulldev", "npasses", "jerr")], list(
      df = as.integer(fit$df), s = s, coefficients = unname(as.matrix(coef(fit))),
      response = unname(predict(fit, x[1:3, ], s, "response", newoffset = options$offset[1:3]))
    ))
  }
  path <- answers(1:n)
  # Where the order of the rows changes R's own answer, that answer is rounding noise.
  stable <- isTRUE(all.equal(path, answers(n:1), tolerance = 1e-10))
  set.seed(seed)
  cv <- quietly(do.call(cv.glmnet, c(list(x, y), options, folds)))
  if (!is.null(cv)) {
    cv <- c(lapply(cv[c("cvm", "cvsd", "nzero", "lambda.min", "lambda.1se", "name")], unname),
            list(next_draw = runif(1)))
  }
  list(seed = seed, x = x, y = y, options = options, folds = folds, path = path, cv = cv,
       stable = stable)
}
