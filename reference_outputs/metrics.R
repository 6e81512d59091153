# Metrics of held-out predictions, fold by fold, from pROC, caret and glm.
suppressMessages({library(pROC); library(caret)})
birthwt <- MASS::birthwt
tight <- glm.control(epsilon = 1e-14, maxit = 100)

binary <- function(y, p) {
  as_class <- function(x) factor(as.integer(x), 0:1)
  table <- confusionMatrix(as_class(p > 0.5), as_class(y), positive = "1")
  line <- coef(glm(y ~ qlogis(p), binomial, control = tight))
  shift <- coef(glm(y ~ 1, binomial, offset = qlogis(p), control = tight))
  c(accuracy = table$overall[["Accuracy"]], kappa = table$overall[["Kappa"]],
    sensitivity = table$byClass[["Sensitivity"]], specificity = table$byClass[["Specificity"]],
    auc = as.numeric(auc(y, p, levels = 0:1, direction = "<")),
    calibration_intercept = line[[1]], calibration_slope = line[[2]],
    calibration_in_the_large = shift[[1]], rmse = RMSE(p, y))
}
numeric <- function(y, p) {
  line <- coef(lm(y ~ p))
  c(rmse = RMSE(p, y), mae = MAE(p, y), r_squared = R2(p, y, formula = "traditional"),
    calibration_intercept = line[[1]], calibration_slope = line[[2]])
}
folded <- function(formula, family, metrics) {
  set.seed(3)
  n <- nrow(birthwt)
  folds <- split(sample(1:n), rep(1:4, length = n))
  fit <- glm(formula, family, birthwt)
  p <- base::numeric(n)
  for (rows in folds) {
    p[rows] <- predict(glm(formula, family, birthwt[-rows, ]), birthwt[rows, ], type = "response")
  }
  each <- sapply(folds, function(rows) metrics(fit$y[rows], p[rows]))
  data.frame(mean = rowMeans(each), pooled = metrics(fit$y, p),
             training = metrics(fit$y, fitted(fit)))
}

logistic <- low ~ age + lwt + factor(race) + smoke
fit <- glm(logistic, binomial, birthwt)
set.seed(4)
excess <- rowMeans(replicate(20, {
  rows <- sample(nrow(birthwt), replace = TRUE)
  p <- predict(glm(logistic, binomial, birthwt[rows, ]), birthwt, type = "response")
  binary(fit$y[rows], p[rows]) - binary(fit$y, p)
}))
set.seed(5)
cost <- boot::cv.glm(birthwt, fit, function(y, p) binary(y, p)[["auc"]], K = 3)$delta

auto <- ISLR::Auto
set.seed(1)
mask <- sample(c(TRUE, FALSE), 392, replace = TRUE)
errors <- auto$mpg - predict(lm(mpg ~ horsepower, auto, subset = mask), auto)

left_out <- train(bwt ~ lwt + smoke, birthwt, method = "lm", trControl = trainControl("LOOCV"))

list(
  birthwt = birthwt,
  leave_one_out = unlist(left_out$results[c("RMSE", "MAE")]),
  linear_probability = folded(low ~ age + lwt + ptl + ht, gaussian, numeric),
  logistic = folded(logistic, binomial, binary),
  linear = folded(bwt ~ lwt + factor(race) + smoke + ui, gaussian, numeric),
  corrected = binary(fit$y, fitted(fit)) - excess,
  cost = cost,
  youden = coords(roc(fit$y, fitted(fit), levels = 0:1, direction = "<"), "best")$threshold,
  masked_holdout = mean(errors[!mask]^2)
)
