# glmnet and cv.glmnet on real data, through the interfaces that the random cases leave out.
suppressMessages(library(glmnet))
Auto <- ISLR::Auto
dense <- function(coefficients) unname(as.matrix(coefficients))

x <- model.matrix(mpg ~ . - name - origin + factor(origin), Auto)[, -1]
y <- Auto$mpg
fit <- glmnet(x, y)
thrifty <- factor(ifelse(y > 25, "yes", "no"))
logistic <- glmnet(x, thrifty, family = "binomial", alpha = 0.5)

insurance <- MASS::Insurance
claims_x <- model.matrix(~ District + Group + Age, insurance)[, -1]
claims <- glmnet(claims_x, insurance$Claims, "poisson", offset = log(insurance$Holders))

complete <- na.omit(airquality)
set.seed(3)
air <- cv.glmnet(model.matrix(Ozone ~ ., complete)[, -1], complete$Ozone, keep = TRUE)

# An honest estimate by hand: the spline and lambda are learned again without each outer fold.
outer <- rep(1:4, length = 392)
inner <- rep(1:5, length = 392)
nested <- matrix(0, 392, 3)
used <- NULL
for (k in 1:4) {
  train <- outer != k
  basis <- splines::ns(Auto$horsepower[train], 4)
  z <- cbind(predict(basis, Auto$horsepower), Auto$weight, Auto$acceleration)
  cv <- cv.glmnet(z[train, ], y[train], foldid = inner[train])
  nested[!train, ] <- predict(cv, z[!train, ], s = c(cv$lambda.1se, cv$lambda.min, 0.3))
  used <- cbind(used, dense(coef(cv))[-1] != 0)
}

# Ties in the predictions, and among the lambdas.
set.seed(5)
coarse <- matrix(rbinom(147 * 6, 1, 0.5), 147)
outcome <- rbinom(147, 1, plogis(coarse[, 1] * 2 - coarse[, 2] - 0.3))
tied <- lapply(c(auc = "auc", class = "class"), function(measure) lapply(1:8, function(seed) {
  set.seed(seed)
  cv <- cv.glmnet(coarse, outcome, family = "binomial", type.measure = measure, nfolds = 3)
  cv[c("cvm", "lambda.min", "lambda.1se")]
}))

# model.matrix keeps a level that no row has, here the reference.
foreign <- transform(Auto, origin = factor(origin))[Auto$origin != 1, ]
foreign_x <- model.matrix(mpg ~ weight + origin, foreign)[, -1]
bins <- model.matrix(~ cut(weight, c(0, 1000, 3000, 6000)), Auto)[, -1]
set.seed(4)
unused <- cv.glmnet(foreign_x, foreign$mpg, alpha = 0)

table_lines <- function(result, n) trimws(tail(capture.output(print(result)), n), "right")

list(
  empty_bin = as.vector(coef(glmnet(bins, y, alpha = 0), 1)),
  unused = list(cvm = unused$cvm, coefficients = as.vector(coef(unused))),
  printed = list(path = table_lines(glmnet(x, y, nlambda = 6), 7), cv = table_lines(air, 3)),
  factored = dense(coef(glmnet(x, y, penalty.factor = 0:7, lower.limits = -(1:8) / 9), s = 0.3))[, 1],
  one_column = as.vector(predict(glmnet(cbind(Auto$weight, 0), y), cbind(Auto$weight[1:3], 0), 1)),
  picked = dense(coef(air, s = c(air$lambda.min, air$lambda.1se))),
  names = rownames(coef(fit)),
  path = list(lambda = fit$lambda, deviance = deviance(fit), a0 = unname(fit$a0)),
  between = dense(coef(fit, s = c(100, 0.77, 0))),
  # At the first lambda of glmnet's own lasso path, rounding decides whether a column enters.
  exact = dense(coef(glmnet(x, y, lambda = 9:1), s = c(0.77, 0), exact = TRUE, x = x, y = y)),
  nonzero = unname(unlist(predict(fit, s = 0.77, type = "nonzero"))),
  classes = as.vector(predict(logistic, x[15:24, ], s = 0.02, type = "class")),
  link = as.vector(predict(logistic, x[15:24, ], s = 0.02)),
  claims = as.vector(predict(claims, claims_x, 0.5, "response", newoffset = log(insurance$Holders))),
  air = c(air[c("cvm", "cvup", "cvlo", "foldid", "lambda.min")],
          list(index = as.vector(air$index), fit.preval = unname(air$fit.preval[1:5, ]),
               coefficients = as.vector(coef(air)))),
  nested = list(errors = colMeans((nested - y)^2), used = rowMeans(used)),
  coarse = coarse, outcome = outcome, tied = tied
)
