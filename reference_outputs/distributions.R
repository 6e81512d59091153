# R's distributions, on both sides of each point where an algorithm changes method, and at the limits.
source("_rng.R")
library(MASS)

cases <- list()
add <- function(fun, ..., n = 3000) {
  cases[[length(cases) + 1]] <<- list(fun = fun, args = list(n = n, ...))
}

for (rate in list(1, 0.3, c(2, Inf, 1e-3))) add("rexp", rate = rate)
for (shape in list(1e-3, 0.5, 0.999, 1, 2, 3.686, 3.7, 13.022, 13.1, 1e6, c(0, 0.2, 1, 50))) {
  add("rgamma", shape = shape)
}
add("rgamma", shape = 2, rate = c(3, Inf))
add("rgamma", shape = c(0.4, 7), scale = c(3, 0, 0.1))
for (df in list(1, 5, c(0, 2, 0.3, 100))) {
  add("rchisq", df = df)
  add("rchisq", df = df, ncp = c(0, 1.5, 40))
}
for (df in list(1, 4.5, c(Inf, 30, 0.5))) add("rt", df = df)
for (ncp in list(0, c(-1, 2))) add("rt", df = c(3, 9, 1), ncp = ncp)
shapes <- c(0, 1e-3, 0.5, 1, 1.01, 4, 300, Inf)
add("rbeta", shape1 = rep(shapes, each = 8), shape2 = shapes, n = 20000)
for (ncp in list(0, c(1, 30))) add("rbeta", shape1 = 2, shape2 = c(0.5, 3, 0), ncp = ncp)
add("rlnorm")
add("rlnorm", meanlog = c(-1, 3), sdlog = c(0, 0.5, 2))
add("rweibull", shape = 1.5)
add("rweibull", shape = c(0.5, 1, 8), scale = c(2, 0))
add("rweibull", shape = 2, scale = 0)
for (lambda in list(0, 1e-4, 1, 9, 9.999, 10, 12.5, 100, 1e6, 1e12, 1e20, c(3, 0, 40, 3, 3, 40))) {
  add("rpois", lambda = lambda)
}
add("rnbinom", size = c(0.3, 1, 25), prob = c(0.5, 1, 0.02, 0.9))
add("rnbinom", size = c(0.3, 1, 25, Inf), mu = c(0, 4, 300))
for (size in c(0, 1, 7.9, 5000)) add("rmultinom", size = size, prob = c(2, 0, 5, 0.1, 3, 0), n = 500)
add("rmultinom", size = 40, prob = rep(0.1, 10), n = 500)
add("rmultinom", size = 4, prob = 1, n = 3)
for (fun in c("rexp", "rlnorm")) add(fun, n = 0)

results <- list()
for (seed in seq_along(cases)) {
  case <- cases[[seed]]
  ran <- draws_after_seed(seed, "Rejection", list(case))
  draws <- ran$draws[[1]]
  # The weighted sum changes if any draw does, or if two change places.
  results[[paste0(case$fun, "_", seed)]] <- c(case, list(
    seed = seed, first = head(draws, 6), count = length(draws),
    weighted_sum = sum(log1p(abs(draws)) * seq_along(draws)), next_uniform = ran$next_uniform
  ))
}

covariances <- list(
  one = matrix(4), two = matrix(c(10, 3, 3, 2), 2), equal_variances = matrix(c(1, -0.6, -0.6, 1), 2),
  identity = diag(3), diagonal = diag(c(2, 5, 1)), cars = unname(cov(mtcars[1:6])),
  autoregressive = 0.7^abs(outer(1:8, 1:8, "-")), exchangeable = 0.5 + 0.5 * diag(6),
  two_panels = 0.5^abs(outer(1:64, 1:64, "-"))
)
normals <- lapply(covariances, function(sigma) {
  set.seed(1)
  mu <- seq_len(nrow(sigma))
  list(
    sigma = sigma, one = mvrnorm(1, mu, sigma), several = mvrnorm(3, mu, sigma),
    next_uniform = runif(1)
  )
})
set.seed(2)
empirical <- mvrnorm(20, 1:6, covariances$cars, empirical = TRUE)
list(cases = results, normals = normals, empirical = empirical)
