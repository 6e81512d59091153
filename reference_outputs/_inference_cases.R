# R's tests, intervals and diagnostics for the random GLMs of _glm_cases.R, and for lm and glm.nb.

source("_glm_cases.R")
suppressMessages({
  library(splines)
  library(MASS)
})

# NULL where R stops.
attempt <- function(expression) {
  tryCatch(suppressMessages(suppressWarnings(expression)), error = function(e) NULL)
}

as_matrix <- function(x) if (!is.null(x)) matrix(as.numeric(x), NROW(x))

printed <- function(x) {
  old <- options(width = 250, useFancyQuotes = FALSE)
  on.exit(options(old))
  if (!is.null(x)) paste(capture.output(print(x)), collapse = "\n")
}

shown <- function(table) {
  if (is.null(table)) return(NULL)
  list(
    rows = as.list(rownames(table)), columns = as.list(colnames(table)),
    values = matrix(as.numeric(as.matrix(unclass_table(table))), nrow(table)), text = printed(table)
  )
}

unclass_table <- function(table) if (is.data.frame(table)) as.data.frame(table) else unclass(table)

inference_case <- function(sizes) {
  repeat {
    case <- random_case(sizes)
    linear <- case$family == 'gaussian(link = "identity")'
    counts <- grepl("poisson", case$family)
    case$call <- pick(c("glm", if (linear) c("lm", "lm"), if (counts) "glm.nb"))
    if (!grepl("poly(x, z", case$formula, fixed = TRUE)) break
  }
  n <- nrow(case$data)
  if (case$call == "glm.nb") {
    case$link <- sub('.*"(.*)".*', "\\1", case$family)
    case$data$y <- rpois(n, (case$data$y + 1) * rgamma(n, 3, 3))
  }
  case$data$extra <- round(rnorm(n), 2)
  case$data$group <- sample(rep_len(c("a", "b", "c"), n))
  # This term gives the fifth row a leverage of 1.
  if (case$call == "lm" || grepl("Gamma|gaussian", case$family)) {
    case$data$lone <- as.numeric(seq_len(n) == 5)
    if (runif(1) < 0.15) case$formula <- paste(case$formula, "+ lone")
  }
  case$scope <- pick(c("~ . + extra + group", "~ . + extra * group", "~ . * extra"))
  case$test <- pick(if (case$call == "lm") c("F", "Chisq") else c("F", "Chisq", "LRT", "Rao"))
  case$level <- pick(c(0.95, 0.95, 0.9, 0.99, 0.5))
  case$hc <- pick(c("HC0", "HC1", "HC2", "HC3", "HC3", "HC4", "HC4m", "HC5"))
  case$k <- 5
  case
}

# The data is part of the call, so that update and add1 find it wherever they look.
fit_call <- function(case, d, formula = case$formula) {
  arguments <- c(
    formula, if (case$call == "glm") paste("family =", case$family),
    if (case$call == "glm.nb") paste("link =", case$link),
    if (!is.null(case$weights)) paste("weights =", case$weights),
    if (!is.null(case$subset)) paste("subset =", case$subset)
  )
  call <- str2lang(sprintf("%s(%s)", case$call, paste(arguments, collapse = ", ")))
  call$data <- d
  eval(call)
}

# sandwich miscounts the rows if some have weight 0, so it gets a fit without them.
without_zero_weights <- function(fit) {
  used <- if (is.null(weights(fit))) TRUE else weights(fit) > 0
  if (all(used)) return(fit)
  fit$x <- model.matrix(fit)[used, , drop = FALSE]
  by_row <- c("residuals", "fitted.values", "weights", "prior.weights", "linear.predictors", "y")
  for (name in intersect(by_row, names(fit))) fit[[name]] <- fit[[name]][used]
  fit$na.action <- NULL
  fit
}

# lmtest's test of a weighted fit rejects a true model, and it forgets the variance's intercept if
# the fit has none. So it gets the same regression without weights, and an intercept.
breusch_pagan <- function(fit, ...) {
  frame <- model.frame(fit)
  w <- if (is.null(model.weights(frame))) rep(1, nrow(frame)) else model.weights(frame)
  z <- model.matrix(fit)[w > 0, , drop = FALSE]
  x <- sqrt(w[w > 0]) * z
  y <- (sqrt(w) * model.response(frame))[w > 0]
  test <- lmtest::bptest(y ~ 0 + x, ~z, data = list(y = y, x = x, z = z), ...)
  unname(unlist(test[c("statistic", "parameter", "p.value")]))
}

# car counts the rows of weight 0 as residuals of 0.
score_test <- function(fit) {
  if (any(weights(fit) == 0)) {
    frame <- model.frame(fit)
    d <- data.frame(y = model.response(frame), w = weights(fit))
    d$offset <- if (is.null(fit$offset)) 0 else fit$offset
    d$x <- model.matrix(fit)
    fit <- do.call(lm, list(y ~ 0 + x + offset(offset), d[d$w > 0, ], weights = quote(w)))
  }
  unname(unlist(car::ncvTest(fit)[c("ChiSquare", "Df", "p")]))
}

# R's gaussian likelihood ratio is n log(RSS / RSS0), where n should not count rows of weight 0.
single_terms <- function(fit, test, table) {
  w <- weights(fit)
  if (is.null(table) || family(fit)$family != "gaussian" || !any(w == 0)) return(table)
  if (test %in% c("Chisq", "LRT")) {
    rss <- table[[if (inherits(fit, "glm")) "Deviance" else "RSS"]]
    ratio <- c(NA, sum(w > 0) * abs(log(rss[-1] / rss[1])))
    if (inherits(fit, "glm")) table[[ncol(table) - 1]] <- ratio
    table[["Pr(>Chi)"]] <- ifelse(table$Df > 0, pchisq(ratio, table$Df, lower.tail = FALSE), NA)
  }
  table
}

# A refit that does not converge is no point of the profile, so R's interval is then no judge.
sound_profile <- function(fit, level) {
  withCallingHandlers(rbind(confint(fit, level = level)), warning = function(w) {
    if (grepl("did not converge", conditionMessage(w))) stop("unsettled")
  })
}

inference_answers <- function(case) {
  fit <- fit_call(case, case$data)
  d <- case$data[rownames(model.frame(fit)), , drop = FALSE]
  linear <- case$call == "lm"
  larger <- attempt(update(fit, . ~ . + extra + group))
  middle <- attempt(update(fit, . ~ . + extra))
  compared <- if (case$call == "glm.nb") "Chisq" else case$test
  new <- d[1:6, , drop = FALSE]
  terms <- attempt(predict(fit, new, type = "terms", se.fit = TRUE))
  robust <- attempt(sandwich::vcovHC(without_zero_weights(fit), case$hc))
  outliers <- attempt(car::outlierTest(fit))
  single <- function(table) shown(single_terms(fit, case$test, table))
  found <- list(
    coefficients = unname(coef(fit)), aic = AIC(fit), bic = BIC(fit), theta = fit$theta,
    se_theta = fit$SE.theta, se = unname(coef(summary(fit))[, 2]), deviance = deviance(fit),
    null_deviance = fit$null.deviance, converged = !isFALSE(fit$converged) && is.null(fit$th.warn),
    anova = shown(attempt(anova(fit))),
    anova_test = if (!linear) shown(attempt(anova(fit, test = case$test))),
    anova_cp = if (!linear) shown(attempt(anova(fit, test = "Cp"))),
    drop1 = single(attempt(drop1(fit, test = case$test))),
    add1 = single(attempt(add1(fit, as.formula(case$scope), test = case$test))),
    confint = as_matrix(attempt(sound_profile(fit, case$level))),
    wald = as_matrix(confint.default(fit, level = case$level)),
    terms = as_matrix(terms$fit), terms_se = as_matrix(terms$se.fit),
    constant = attr(terms$fit, "constant"), partial = as_matrix(attempt(resid(fit, "partial"))),
    rstandard = unname(rstandard(fit)), rstudent = unname(rstudent(fit)),
    cooks = unname(cooks.distance(fit)), dffits = unname(dffits(fit)),
    dfbetas = as_matrix(dfbetas(fit)), hat = unname(hatvalues(fit)),
    vif = as_matrix(attempt(car::vif(fit))), vcov_hc = as_matrix(robust),
    coeftest = shown(attempt(lmtest::coeftest(fit, robust))),
    outliers = if (!is.null(outliers)) {
      unname(cbind(as.numeric(names(outliers$p)), outliers$rstudent, outliers$p, outliers$bonf.p))
    },
    bptest = attempt(breusch_pagan(fit))
  )
  if (!is.null(larger) && !is.null(middle)) {
    found$updated <- unname(coef(larger))
    found$updated_formula <- deparse1(formula(larger))
    if (case$call == "glm.nb") {
      found$several <- shown(attempt(anova(larger, fit, middle)[-c(1, 5)]))
    } else {
      found$several <- shown(attempt(anova(fit, larger, middle, test = compared)))
      found$several_default <- shown(attempt(anova(fit, middle)))
      found$several_cp <- shown(attempt(anova(fit, middle, test = "Cp")))
    }
  }
  if (linear) {
    interval <- function(kind) as_matrix(attempt(predict(fit, new, interval = kind, level = case$level)))
    found$confidence <- interval("confidence")
    found$prediction <- interval("prediction")
    found$ncv <- attempt(score_test(fit))
  }
  if (case$call == "glm.nb") {
    case$subset <- NULL
    set.seed(case$seed, sample.kind = case$sampler)
    settled <- TRUE
    found$delta <- attempt(withCallingHandlers(
      boot::cv.glm(d, fit_call(case, d), K = 5)$delta,
      warning = function(w) if (grepl("limit|converge", conditionMessage(w))) settled <<- FALSE
    ))
    # Without overdispersion theta runs off to infinity, and stops wherever rounding leaves it.
    if (!settled) found$delta <- NULL
  }
  found
}

# The answers are NULL where the fit itself is unsettled: separated, or short of convergence.
inference_cases <- function(count, seed, sizes = 40:120) {
  lapply(seq_len(count), function(i) {
    set.seed(seed + i, sample.kind = "Rejection")
    case <- inference_case(sizes)
    settled <- tryCatch(is.list(fit_call(case, case$data)), condition = function(e) FALSE)
    c(case, list(r = if (settled) suppressWarnings(inference_answers(case))))
  })
}
