# caret's train where a fit fails or predicts NaN, given x and y, and its varImp.
suppressMessages(library(caret))
cars <- transform(mtcars, rare = factor(ifelse(seq_len(32) %in% c(1, 2, 5), "b", "a")), one = 1)
rownames(cars) <- NULL
cv <- trainControl("cv", 4)

trained <- function(seed, ...) {
  set.seed(seed)
  fit <- suppressWarnings(train(...))
  list(results = fit$results, resample = fit$resample, unpredicted = sum(is.na(fit$pred$pred)),
       after = runif(1))
}
importance <- function(...) {
  fit <- suppressWarnings(train(..., data = cars, trControl = trainControl("none")))
  list(scaled = varImp(fit)$importance, raw = varImp(fit, scale = FALSE)$importance)
}
lasso <- data.frame(alpha = 1, lambda = c(0.01, 0.1))
pair <- transform(cars, rare = factor(c("b", "b", rep("a", 30))))
far <- data.frame(x = c(1:11, 30), y = c(1, 1.2, 1.1, 1.3, 1.2, 1.5, 1.4, 1.8, 1.7, 2.2, 2.4, 2.5))
by_matrix <- train(as.matrix(cars[2:7]), cars$mpg, method = "glmnet", tuneGrid = lasso[2, ],
                   trControl = trainControl("none"))

list(
  cars = cars, pair = pair, far = far,
  failing = trained(1, rare ~ wt + hp, cars, method = "glmnet", tuneGrid = lasso,
                    trControl = trainControl(number = 12, savePredictions = TRUE)),
  failing_pooled = trained(1, rare ~ wt + hp, pair, method = "glmnet", tuneGrid = lasso,
                           trControl = trainControl("LOOCV")),
  undefined = trained(1, y ~ x, far, method = "glm", family = inverse.gaussian,
                      trControl = trainControl("cv", 3, savePredictions = TRUE)),
  x_and_y = trained(2, transform(cars[c("wt", "cyl")], cyl = factor(cyl)), factor(cars$vs),
                    method = "glm", trControl = cv),
  matrix = trained(3, as.matrix(cars[2:7]), cars$mpg, method = "glmnet", trControl = cv),
  predicted = unname(predict(by_matrix, as.matrix(cars[1:3, 2:7]))),
  importance = list(
    lm = importance(mpg ~ wt + log(hp) + one + factor(cyl), method = "lm"),
    glm = importance(factor(vs) ~ wt + hp + drat, method = "glm"),
    glmnet = importance(mpg ~ wt + log(hp) + disp, method = "glmnet", tuneGrid = lasso[2, ],
                        preProcess = "scale")
  )
)
