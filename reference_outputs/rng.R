# R's random functions, at sizes on both sides of each point where R or rparity changes method.
source("_rng.R")

set.seed(20)
# Long vectors are stored once, and a case names them.
vectors <- list(
  five = c(0.1, 0.4, 0.05, 0.25, 0.2),
  ties = c(2, 1, 2, 0, 1, 2, 3, 1, 0, 2),
  distinct_200 = sample(1000:2000, 200),
  distinct_201 = sample(1000:2000, 201),
  equal_300 = rep(1, 300),
  few_likely_of_400 = c(sample(1e4:2e4, 150), rep(1, 250)),
  ties_1500 = sample(0:9, 1500, replace = TRUE),
  chances = c(0, 1, 0.5, 1e-12, 1 - 1e-12, round(runif(48), 3)),
  small_sizes = c(0, 1, 2, 5, 17, 40, 59),
  mixed_sizes = c(0, 1, 59, 60, 61, 300, 1e4, 1e7, 3, 1000, 12),
  past_integers = c(5, 3e9, 100),
  lows = c(-1, 0, 2),
  spreads = c(1, 0, 2.5, 1e-3)
)

cases <- list()
add <- function(fun, ...) cases[[length(cases) + 1]] <<- list(fun = fun, args = list(...))

for (n in c(1, 2, 6, 7, 16, 17, 200, 201, 1500, 1501, 32768, 32769, 65536, 65537, 2e5)) {
  add("sample", x = n)
}
for (size in c(0, 1, 2, 7, 50, 5000)) {
  for (n in c(1e4, 1e7, 1e7 + 1, 2^31 - 1, 2^31, 2^32 + 1, 2^49 + 1, 4.5e15)) {
    if (size %in% c(2, 5000) || n %in% c(1e4, 2^31)) {
      add("sample", x = n, size = size)
      add("sample", x = n, size = size, replace = TRUE)
    }
  }
}
add("sample", x = 1e7 + 1, size = 1e5)
add("sample", x = 1, size = 20, replace = TRUE)
add("sample", x = 506, size = 5e4, replace = TRUE)
add("sample", x = 506, size = 0.7 * 506)
for (prob in names(vectors)[1:7]) {
  n <- length(vectors[[prob]])
  for (size in c(1, 3, sum(vectors[[prob]] > 0))) add("sample", x = n, size = size, prob = prob)
  for (size in c(1, 2e4)) add("sample", x = n, size = size, replace = TRUE, prob = prob)
}

for (n in c(0, 1, 4, 5, 201, 625, 4e4)) {
  add("runif", n = n)
  add("rnorm", n = n)
}
add("runif", n = 8, min = "lows", max = 2)
add("runif", n = 3, min = 4, max = 4)
add("rnorm", n = 9, mean = "lows", sd = "spreads")
add("rnorm", n = 3, mean = 4, sd = 0)

for (n in c(3, 100, 2e4)) {
  for (law in list(c(1, 0.5), c(10, 0.9), c(59, 0.5), c(60, 0.5), c(1000, 0.8), c(1e8, 0.3),
                   c(2e9, 1e-8), c(0, 0.5), c(7, 0), c(7, 1))) {
    add("rbinom", n = n, size = law[1], prob = law[2])
  }
  add("rbinom", n = n, size = 1, prob = "chances")
  add("rbinom", n = n, size = "small_sizes", prob = "chances")
  add("rbinom", n = n, size = "mixed_sizes", prob = "chances")
  add("rbinom", n = n, size = "mixed_sizes", prob = 0.5)
}
add("rbinom", n = 0, size = 3, prob = 0.5)
add("rbinom", n = 50, size = 2^31 - 1, prob = 0.4)
add("rbinom", n = 50, size = 1e12, prob = 0.7)
add("rbinom", n = 50, size = "past_integers", prob = 0.3)

# The first draws, and a sum that changes if any draw does or if two change places.
outcome <- function(case, seed, kind) {
  case$args <- lapply(case$args, function(arg) if (is.character(arg)) vectors[[arg]] else arg)
  ran <- draws_after_seed(seed, kind, list(case))
  draws <- ran$draws[[1]]
  terms <- if (case$fun %in% c("runif", "rnorm")) floor(draws * 1e8) else draws
  list(
    first = head(draws, 4), count = length(draws),
    checksum = sum(terms %% 9973 * seq_along(draws)), next_uniform = ran$next_uniform
  )
}

results <- list()
for (seed in seq_along(cases)) {
  case <- cases[[seed]]
  name <- sprintf("%s(%s)", case$fun, paste(names(case$args), case$args, sep = "=", collapse = ","))
  kinds <- c("Rejection", if (case$fun == "sample") "Rounding")
  results[[name]] <- c(case, seed = seed, sapply(kinds, outcome, case = case, seed = seed,
                                                 simplify = FALSE))
}

seeds <- c(0, 1, -1, 42, 123456789, 2^31 - 1, 1 - 2^31)
set.seed(3, sample.kind = "Rejection")
script <- list(
  letters = sample(letters, 4), normals = rnorm(3, 10, 2), rows = sample(32, 5, replace = TRUE),
  counts = rbinom(3, 100, 0.4), stepped = sample(seq(10, 100, by = 10), 3), uniforms = runif(2)
)
list(
  vectors = vectors, cases = results, script = script, seeds = seeds,
  first_uniforms = sapply(seeds, function(seed) {
    set.seed(seed)
    runif(1)
  })
)
