# Random calls of regsubsets, each with leaps' answer, or with none where leaps stops.

subsets_case <- function() {
  pick <- function(x, size = 1, ...) x[sample.int(length(x), size, ...)]
  n <- pick(c(20, 30, 45))
  p <- pick(3:10)
  rho <- pick(c(0, 0.6, 0.95))
  x <- matrix(rnorm(n * p), n) %*% chol(rho^abs(outer(1:p, 1:p, "-")))
  d <- as.data.frame(x * rep(10^pick(-2:3, p, TRUE), each = n))
  d$y <- drop(x %*% (rnorm(p) * rbinom(p, 1, 0.5))) + rnorm(n) + 3
  terms <- names(d)[1:p]
  if (runif(1) < 0.4) {
    d$f <- factor(sample(rep_len(c("p", "q", "r"), n)))
    terms <- sample(c(terms, "f", if (runif(1) < 0.5) "f:V1"))
  }
  if (runif(1) < 0.2) d$V2[pick(1:n, 2)] <- NA
  case <- list(
    data = d, formula = paste("y ~", paste(terms, collapse = " + ")),
    method = pick(c("exhaustive", "forward", "backward", "seqrep")),
    nvmax = pick(c(4, 8, 20)), nbest = pick(c(1, 1, 2, 5)), intercept = runif(1) < 0.85
  )
  # leaps mishandles weights when rows are missing, and when there is no intercept.
  if (runif(1) < 0.25 && !anyNA(d) && case$intercept) case$weights <- pick(c(0.5, 1, 4), n, TRUE)
  forced <- pick(paste0("V", 1:p), 3)
  if (p > 4 && runif(1) < 0.3) case$force_in <- forced[seq_len(pick(1:2))]
  if (p > 4 && runif(1) < 0.3) case$force_out <- forced[3]
  case$r <- tryCatch(subsets_answer(case), error = \(e) NULL)
  case
}

subsets_answer <- function(case) {
  call <- list(
    as.formula(case$formula), data = case$data, weights = case$weights, method = case$method,
    nvmax = case$nvmax, nbest = case$nbest, intercept = case$intercept, force.in = case$force_in,
    force.out = case$force_out
  )
  fit <- do.call(leaps::regsubsets, Filter(Negate(is.null), call))
  found <- summary(fit)
  id <- (nrow(found$which) + 1) %/% 2
  list(
    names = colnames(found$which), sizes = as.integer(rownames(found$which)),
    which = unname(found$which), table = sapply(found[c("rsq", "rss", "adjr2", "cp", "bic")], unname),
    id = id, coefficients = as.list(coef(fit, id)), vcov = unname(vcov(fit, id))
  )
}

subsets_cases <- function(count, seed) {
  set.seed(seed)
  replicate(count, subsets_case(), simplify = FALSE)
}
