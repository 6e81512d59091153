# Variants of one design by glm.fit, and the statistics that fit.statsmodels reports.
brief <- function(f) list(coefficients = unname(f$coefficients), deviance = f$deviance,
                          rank = f$rank, iterations = f$iter)
x <- with(mtcars, cbind(1, wt, hp, wt2 = 2 * wt, qsec))
probit <- binomial("probit")
masks <- rbind(c(1, 1, 1, 1, 0), c(1, 0, 1, 1, 0), c(0, 0, 0, 0, 1), c(1, 0, 0, 0, 0)) == 1
whole <- glm.fit(x[, 1:3], mtcars$vs, family = probit)
held <- c(-0.06, -0.04)
thetas <- c(0.5, 3, 40)
counts <- rbind(rep(1:2, 16), rep(0:3, 8), rep(1, 32))

diagnostics <- function(f) list(
  aic = AIC(f), bic = BIC(f), llf = as.numeric(logLik(f)), deviance = deviance(f),
  null_deviance = f$null.deviance, bse = unname(sqrt(diag(vcov(f)))),
  resid_deviance = unname(residuals(f)), resid_pearson = unname(residuals(f, "pearson")),
  resid_working = unname(residuals(f, "working")), resid_response = unname(residuals(f, "response")),
  hat = unname(hatvalues(f)), cooks = unname(cooks.distance(f)),
  studentized = unname(rstandard(f, type = "pearson")),
  predicted = lapply(predict(f, f$data[1:3, ], "response", se.fit = TRUE)[1:2], unname)
)
linear <- lm(mpg ~ factor(cyl) * wt + poly(hp, 2), mtcars, weights = carb)
rates <- data.frame(y = c(1, 0, 2, 9, 14, 30), x = c(0, 0, 1, 2, 3, 4), o = c(1, 2, -3, 0, -6, 3))
started <- glm.fit(cbind(1, rates$x), rates$y, offset = rates$o, start = c(5, 5),
                   family = poisson("identity"))

list(
  masks = masks, held = held, thetas = thetas, counts = counts,
  subsets = apply(masks, 1, function(m) brief(glm.fit(x[, m, drop = FALSE], mtcars$vs, family = probit))),
  profile = lapply(held, function(b) brief(glm.fit(
    x[, 1:2], mtcars$vs, etastart = whole$linear.predictors, offset = b * x[, 3], family = probit))),
  negative_binomial = lapply(1:3, function(j) brief(glm.fit(
    x[, 1:3], mtcars$carb, counts[j, ], start = c(0.1 * j, 0, 0),
    family = MASS::negative.binomial(thetas[j])))),
  quine = MASS::quine,
  diagnostics = list(
    negative_binomial = diagnostics(glm(Days ~ Sex + Age, MASS::negative.binomial(2), MASS::quine)),
    gamma = diagnostics(glm(mpg ~ wt + factor(cyl), Gamma("log"), mtcars, weights = carb)),
    gaussian = diagnostics(glm(mpg ~ poly(hp, 2), gaussian, mtcars)),
    grouped = diagnostics(glm(cbind(carb, gear) ~ wt, probit, mtcars)),
    offset = diagnostics(glm(carb ~ wt + offset(log(gear)), poisson, mtcars))
  ),
  sequential = as.matrix(anova(linear)), marginal = as.matrix(car::Anova(linear)),
  contrast = car::linearHypothesis(linear, "factor(cyl)6 = factor(cyl)8")$F[2],
  rates = rates, rates_deviance = started$deviance,
  rates_null = optimize(function(b) sum(poisson()$dev.resids(rates$y, b + rates$o, 1)), c(6, 30),
                        tol = 1e-12)$objective
)
