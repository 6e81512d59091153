# Designs at which a shortcut must hand over to a plain refit, and fits that statsmodels makes.
library(boot)
library(splines)
auto <- ISLR::Auto
delta <- function(data, fit, k = nrow(data), seed = 1) {
  set.seed(seed)
  suppressWarnings(cv.glm(data, fit, K = k)$delta)
}

set.seed(4)
wide <- data.frame(100 + matrix(rnorm(440), 20) * rep(10^-sample(0:3, 22, TRUE), each = 20), y = rnorm(20))

far <- auto
far$acceleration[1] <- 999999
nearer <- auto
nearer$acceleration[1] <- 99999
odd <- seq_len(392) %% 2 == 0
halves <- suppressWarnings(glm(I(mpg > 23) ~ poly(acceleration, 5), binomial, nearer[odd, ]))

wild <- auto
wild$mpg[1] <- 1e13

tenth <- auto[seq(1, 392, 10), ]
standardized <- mean(sapply(seq_len(nrow(tenth)), function(i) {
  (tenth$mpg[i] - predict(lm(mpg ~ scale(weight):scale(year), tenth[-i, ]), tenth[i, ]))^2
}))

set.seed(40)
risks <- data.frame(x = runif(150))
risks$y <- rbinom(150, 1, exp(-2 + 1.85 * risks$x))
stopifnot(inherits(try(glm(y ~ x, binomial("log"), risks), silent = TRUE), "try-error"))
optimum <- unname(coef(glm(y ~ x, binomial("log"), risks, start = c(-3, 2), epsilon = 1e-16, maxit = 500)))

# Enough rows and columns for Gram matrices in single precision. The tests draw the same data.
set.seed(5)
large <- data.frame(matrix(rnorm(1200 * 7), 1200))
signal <- (large$X1 - large$X2 + large$X3) / 3
large$hit <- rbinom(1200, 1, plogis(signal))
large$count <- rbinom(1200, 20, plogis(signal - 2))
single <- function(y, family) delta(large, do.call(glm, list(reformulate(paste0("X", 1:7), y), family, large)), 10)

list(
  wide = list(data = wide, delta = delta(wide, glm(y ~ ., data = wide))[1]),
  far = delta(far, glm(mpg ~ poly(acceleration, 3), data = far), 10)[1],
  halves = mean(((nearer$mpg > 23) - predict(halves, nearer, "response"))[!odd]^2),
  wild = unname(predict(glm(mpg ~ weight, data = wild[odd, ]), wild[!odd, ])),
  judges = list(data = USJudgeRatings[c("WRIT", "DMNR")], delta = delta(
    USJudgeRatings, glm(WRIT ~ bs(DMNR, df = 5) - 1, Gamma("log"), USJudgeRatings), 11, 125)),
  standardized = standardized,
  log_binomial = list(data = risks, start = optimum,
                      delta = delta(risks, glm(y ~ x, binomial("log"), risks, start = optimum), 5)),
  single = list(binomial = single("hit", binomial), poisson = single("count", poisson))
)
