# Random smoothing problems, each with its arguments and R's answer.

random_x <- function(n) {
  switch(sample(6, 1),
    runif(n), rnorm(n, 50, 10), rlnorm(n), sample(round(n / 3) + 8, n, TRUE),
    round(rnorm(n), 1), seq_len(n) * 1e-7)
}

random_y <- function(x) {
  u <- rank(x) / length(x)
  sample(c(0, 0, 20), 1) + sin(runif(1, 2, 12) * u) + runif(1, 0.1, 0.7) * rnorm(length(x))
}

spline_answer <- function(arguments, at) {
  fit <- suppressWarnings(do.call(smooth.spline, arguments))
  answer <- fit[c("x", "y", "w", "yin", "lev", "df", "spar", "lambda", "ratio", "crit", "cv.crit",
                  "pen.crit", "tol")]
  answer$iterations <- if (fit$iparms[["ispar"]] == 1) 0L else fit$iparms[["iter"]]
  answer$knots <- with(fit$fit, min + range * knot[4:(nk + 1)])
  answer$predictions <- lapply(0:3, function(deriv) predict(fit, at, deriv)$y)
  answer
}

spline_case <- function(sizes) {
  n <- sample(sizes, 1)
  x <- random_x(n)
  distinct <- length(unique(x))
  arguments <- c(
    list(x = x, y = random_y(x)),
    switch(sample(7, 1),
      list(), list(), list(cv = TRUE), list(df = runif(1, 3, min(12, distinct - 2))),
      list(spar = runif(1, 0.1, 1.1), cv = runif(1) < 0.5), list(lambda = 10^runif(1, -6, -1)),
      list(penalty = 1.4, df.offset = 1, control.spar = list(low = 0, tol = 1e-3))),
    switch(sample(8, 1),
      list(all.knots = n < 100), list(nknots = min(distinct, sample(6:20, 1))),
      list(all.knots = c(-0.1, 1:8 / 9, 1)), list(tol = diff(range(x)) / 200)),
    switch(sample(5, 1), list(w = rexp(n)), list(w = sample(0:4, n, TRUE)))
  )
  at <- min(x) + diff(range(x)) * c(-0.2, runif(5), 1.3)
  answer <- tryCatch(spline_answer(arguments, at), error = function(e) NULL)
  if (is.null(answer)) return(spline_case(sizes))
  list(arguments = arguments, at = at, answer = answer, noise = own_noise(arguments, at, answer))
}

# How far R's own answer moves when only its rounding changes.
own_noise <- function(arguments, at, answer) {
  n <- length(arguments$x)
  moved <- replicate(4, {
    again <- arguments
    again$w <- (if (is.null(again[["w"]])) 1 else again[["w"]]) * (1 + 1e-15 * rnorm(n))
    again$x <- again$x * (1 + 2^-52 * sample(1:9, 1))
    other <- tryCatch(spline_answer(again, at), error = function(e) NULL)
    if (length(other$x) != length(answer$x)) return(Inf)
    relative <- function(a, b) max(abs(a - b)) / max(abs(b))
    kept <- c("y", "lev", "df", "lambda", "crit", "cv.crit", "pen.crit")
    max(unlist(Map(relative, c(other[kept], other$predictions), c(answer[kept], answer$predictions))))
  })
  if (anyNA(moved)) Inf else max(moved)
}

lowess_case <- function(sizes) {
  n <- sample(sizes, 1)
  x <- random_x(n)
  if (runif(1) < 0.15) x[1] <- 1000 * max(abs(x))
  if (runif(1) < 0.15) x[runif(n) < 0.6] <- x[2]
  y <- random_y(x) + 8 * (runif(n) < 0.05)
  arguments <- c(
    list(x = x, y = y, f = max(sample(c(2 / 3, runif(2, 0.05, 1), 1.5), 1), 7 / n),
         iter = sample(0:4, 1)),
    switch(sample(4, 1), list(delta = 0), list(delta = diff(range(x)) / 10))
  )
  list(arguments = arguments, answer = do.call(lowess, arguments))
}
