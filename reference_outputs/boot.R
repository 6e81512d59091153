# boot and boot.ci: the analyses of their help pages, on that package's data, and fits' coefficients.
library(boot)
source("_boot.R")
data(Auto, package = "ISLR")

# Call it straight after boot, so that next_uniform shows where boot left the stream.
outline <- function(b) {
  force(b)
  list(
    t0 = unname(b$t0), first = b$t[1:3, , drop = FALSE], bias = colMeans(b$t) - unname(b$t0),
    std_error = apply(b$t, 2, sd), next_uniform = runif(1)
  )
}
# Without the call, which rparity does not print.
printed <- function(x) {
  lines <- trimws(capture.output(print(x)), "right")
  lines[-(grep("^(Call|CALL)", lines):(grep("^(Bootstrap Stat|Intervals :)", lines) - 1))]
}
out <- list(city = city, gravity = subset(gravity, as.integer(series) >= 7), hours = aircondit$hours)

set.seed(1)
b <- boot(city, function(d, w) sum(d$x * w) / sum(d$u * w), 999, stype = "w")
ci <- boot.ci(b, conf = c(0.9, 0.95), type = c("norm", "basic", "perc", "bca"))
out$ratio <- list(boot = outline(b), ci = limits_of(ci), printed_ci = printed(ci))

set.seed(2)
b <- boot(out$gravity, function(d, f) {
  means <- tapply(d$g * f, droplevels(d$series), sum) / tapply(f, droplevels(d$series), sum)
  c(means[1] - means[2], sum(f * (d$g - means[droplevels(d$series)])^2) / (sum(f) - 2))
}, 999, stype = "f", strata = out$gravity$series)
ci <- boot.ci(b)
out$difference <- list(boot = outline(b), ci = limits_of(ci), printed = printed(b), printed_ci = printed(ci))

set.seed(3)
b <- boot(out$hours, function(x, i) c(mean(x[i]), var(x[i]) * (length(i) - 1) / length(i)^2), 999)
slope <- function(x) 1 / x
ci <- boot.ci(b, h = log, hdot = slope, hinv = exp)
out$failures <- list(
  boot = outline(b), plain = limits_of(boot.ci(b)), back = limits_of(ci), printed_ci = printed(ci),
  log = limits_of(boot.ci(b, h = log, hdot = slope)),
  by_hand = limits_of(boot.ci(b, t0 = log(b$t0[1]), t = log(b$t[, 1]),
                              var.t0 = b$t0[2] / b$t0[1]^2, var.t = b$t[, 2] / b$t[, 1]^2)),
  influence = limits_of(boot.ci(b, type = "bca", L = out$hours - mean(out$hours))),
  extreme = printed(suppressWarnings(boot.ci(b, 0.999, c("basic", "perc")))),
  rows = boot.array(b, indices = TRUE)[1:3, ], frequencies = boot.array(b)[1:3, ]
)

plants <- log(cost) ~ date + log(cap) + ne + ct + log(cum.n) + pt
fit <- glm(plants, data = nuclear)
errors <- with(glm.diag(fit), res * sd - mean(res * sd))
target <- c(1, 73, log(886), 0, 0, log(11), 1)
set.seed(4)
b <- boot(errors, function(e, i, i_new, x) {
  beta <- lm.fit(x, fitted(fit) + e[i])$coefficients
  c(beta, sum(target * (beta - coef(fit))) - e[i_new])
}, 999, m = 1, x = model.matrix(fit))
out$prediction <- list(data = nuclear, boot = outline(b), limits = sort(b$t[, 8])[c(25, 975)])

set.seed(5)
b <- boot(aircondit, function(d) {
  gap <- log(mean(d$hours)) - mean(log(d$hours))
  c(mean(d$hours), uniroot(function(k) log(k) - digamma(k) - gap, c(0.01, 100), tol = 1e-13)$root)
}, 999, sim = "parametric", mle = mean(aircondit$hours),
ran.gen = function(d, mle) transform(d, hours = rexp(nrow(d), 1 / mle)))
out$parametric <- list(
  boot = outline(b), printed = printed(b),
  ci = limits_of(boot.ci(b, type = c("norm", "basic", "perc"), index = 1))
)

# Decimal data, where some replicates of the mean tie with the original.
set.seed(1)
b <- boot(sleep$extra, function(x, i) mean(x[i]), 2000)
out$ties <- list(x = sleep$extra, ci = limits_of(boot.ci(b, type = "bca")))

set.seed(6)
out$noisy <- outline(boot(out$hours, function(x, i) mean(x[i]) + rnorm(1), 50))
set.seed(6)
out$noisy_parametric <- outline(boot(out$hours, function(x) mean(x) + rnorm(1), 50, "parametric",
                                     ran.gen = function(x, mle) rpois(12, x)))

models <- list(
  line = list("mpg ~ horsepower", "gaussian", 500),
  few_resamples = list("mpg ~ weight + factor(origin)", "gaussian", 199),
  learned = list("mpg ~ poly(horsepower, 2) + scale(weight)", "gaussian", 199),
  logistic = list("I(mpg > 23) ~ weight + year", "binomial", 199)
)
out$fits <- lapply(models, function(model) {
  set.seed(7)
  b <- boot(Auto, function(d, i) coef(glm(as.formula(model[[1]]), model[[2]], d[i, ])), model[[3]])
  list(
    formula = model[[1]], family = model[[2]], r = model[[3]], boot = outline(b),
    ci = limits_of(boot.ci(b, 0.8, c("norm", "basic", "perc", "bca"), index = 2))
  )
})
out
