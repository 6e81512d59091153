# Random calls of step and stepAIC, each with R's answer, or with none where R stops.

step_data <- function(n, family) {
  d <- data.frame(
    a = rnorm(n), b = rnorm(n), x = runif(n, 1, 4), z = rnorm(n, 50, 10),
    f = factor(sample(rep_len(c("p", "q", "r"), n))), g = factor(sample(rep_len(c("u", "v"), n))),
    w = sample(c(0.5, 1, 2, 3), n, TRUE), e = runif(n, 0.5, 2)
  )
  d$c <- 0.7 * d$a + 0.7 * rnorm(n)
  d$copy <- d$b
  d$sum <- d$a + 2 * d$b
  effects <- with(d, cbind(a, b, c, x - 2.5, f == "q", g == "v", a * b, a * (g == "v"), (x - 2.5)^2))
  eta <- drop(effects %*% (rnorm(9, 0, 0.35) * rbinom(9, 1, 0.6)))
  d$y <- switch(family,
    lm = , gaussian = eta + rnorm(n),
    binomial = , `binomial(link = "probit")` = rbinom(n, 1, plogis(eta)),
    trials = rbinom(n, 6, plogis(eta)),
    poisson = rpois(n, exp(0.5 + eta / 2)),
    nb = rnbinom(n, size = 1.5, mu = exp(1.5 + eta / 2)),
    rgamma(n, 4, 4 / exp(1 + eta / 2))
  )
  d
}

# R's add1 loses a term of the model that its wider formula spells another way.
watching_spelling <- function(call) {
  respelt <- FALSE
  check <- function(object, scope) {
    wider <- update(formula(object), paste("~ . +", paste(scope, collapse = "+")))
    if (!all(labels(terms(object)) %in% labels(terms(wider)))) respelt <<- TRUE
  }
  tracer <- bquote(.(check)(object, scope))
  suppressMessages(trace("add1", tracer, print = FALSE, where = asNamespace("stats")))
  on.exit(suppressMessages(untrace("add1", where = asNamespace("stats"))))
  result <- call
  if (respelt) NULL else result
}

step_case <- function() {
  pick <- function(x, size = 1, ...) x[sample.int(length(x), size, ...)]
  family <- pick(c(
    "lm", "lm", "lm", "lm", "gaussian", "binomial", 'binomial(link = "probit")', "trials",
    "poisson", 'Gamma(link = "log")', 'gaussian(link = "log")', "nb"
  ))
  linear <- family %in% c("lm", "gaussian")
  n <- if (linear) pick(c(25, 40, 60)) else pick(c(70, 90))
  d <- step_data(n, family)
  mains <- pick(c("a", "b", "c", "z", "f", "g", pick(c(
    "x", "log(x)", "poly(x, 2)", "splines::ns(x, 3)", "I(x > 2)", "(x > 2)"
  ))), pick(3:6))
  shape <- pick(c("mains", "aliased", "pairs", "cross", "loose"), prob = c(2, 1, 2, 2, 2))
  pair <- function() paste(pick(mains, 2), collapse = ":")
  upper <- switch(shape,
    mains = mains,
    aliased = sample(union(mains, c("a", "b", "copy", if (runif(1) < 0.5) "I(0 * z)"))),
    pairs = sprintf("(%s)^2", paste(mains[1:3], collapse = " + ")),
    cross = c(mains[-(1:3)], paste(mains[1:3], collapse = " * ")),
    loose = sample(c(mains[-1], pair(), pair()))
  )
  labelled <- labels(terms(reformulate(upper)))
  # A label lacks the parentheses that a comparison needs.
  labelled <- gsub("(^|:)x > 2", "\\1(x > 2)", labelled)
  first <- switch(pick(c("all", "all", "none", "some")),
    all = upper, none = "1", some = pick(labelled, pick(1:2))
  )
  extras <- c(
    if (runif(1) < 0.2 && family != 'gaussian(link = "log")') "offset(log(e))",
    if (runif(1) < 0.12 && family != 'gaussian(link = "log")') "0"
  )
  # R's add1 forgets the offset of a linear model that has no column at all.
  if (family == "lm" && length(extras) == 2) extras <- extras[1]
  response <- if (family == "trials") "cbind(y, 6 - y)" else "y"
  right <- function(terms) paste("~", paste(terms, collapse = " + "))
  case <- list(
    data = d, family = if (family == "trials") "binomial" else family,
    formula = paste(response, right(c(first, extras))),
    weights = if (runif(1) < 0.25 && !startsWith(family, "binomial")) "w * 2",
    upper = if (!identical(first, upper) || runif(1) < 0.5) right(upper),
    direction = if (runif(1) < 0.6) pick(c("both", "backward", "forward")),
    k = pick(c(2, 2, log(n), 0.5)), steps = pick(c(1000, 1000, 1000, 2)),
    scale = if (family != "nb" && runif(1) < 0.1) 1.2 else 0
  )
  own <- labels(terms(as.formula(case$formula)))
  if (!is.null(case$upper) && length(own) && runif(1) < 0.3) {
    case$lower <- right(gsub("(^|:)x > 2", "\\1(x > 2)", pick(own)))
  }
  case$r <- tryCatch(watching_spelling(step_answer(case)), error = \(e) NULL, warning = \(w) NULL)
  case$data <- d[intersect(names(d), c(all.vars(reformulate(c(upper, extras))), "y", "w"))]
  case
}

step_answer <- function(case) {
  d <- case$data
  call <- switch(case$family,
    lm = quote(lm()), nb = quote(MASS::glm.nb()), bquote(glm(family = .(str2lang(case$family))))
  )
  call$formula <- as.formula(case$formula)
  call$data <- quote(d)
  if (!is.null(case$weights)) call$weights <- str2lang(case$weights)
  fit <- eval(call)
  search <- bquote(step(fit, k = .(case$k), steps = .(case$steps), scale = .(case$scale)))
  if (case$family == "nb") search[[1]] <- quote(MASS::stepAIC)
  search$direction <- case$direction
  bounds <- Filter(Negate(is.null), case[intersect(c("lower", "upper"), names(case))])
  if (length(bounds)) search$scope <- lapply(bounds, as.formula)
  printed <- capture.output(chosen <- eval(search))
  path <- chosen$anova
  list(
    formula = paste(trimws(deparse(formula(chosen), 500)), collapse = " "),
    moves = I(as.character(path$Step)), columns = names(path), path = unname(as.matrix(path[-1])),
    names = I(as.character(names(coef(chosen)))), coefficients = I(unname(as.numeric(coef(chosen)))),
    trace = paste(printed, collapse = "\n")
  )
}

step_cases <- function(count, seed) {
  set.seed(seed)
  replicate(count, step_case(), simplify = FALSE)
}
