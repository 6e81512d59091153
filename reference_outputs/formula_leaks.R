# Validation where the terms of all rows would not do: a learned centre, and a far-out value.
auto <- ISLR::Auto
fold <- (0:391) %% 4
centred <- numeric(392)
for (k in 0:3) {
  auto$made <- (auto$weight - mean(auto$weight[fold != k]))^2
  centred[fold == k] <- predict(lm(mpg ~ made, auto[fold != k, ]), auto[fold == k, ])
}

auto$acceleration[1] <- 999999
set.seed(1)
cubic <- boot::cv.glm(auto, glm(mpg ~ poly(acceleration, 3), data = auto), K = 10)$delta[1]

auto$acceleration[1] <- 99999
train <- seq(2, 392, 2)
fit <- glm(I(mpg > 23) ~ poly(acceleration, 5), binomial, auto[train, ])
quintic <- mean(((auto$mpg > 23) - predict(fit, auto, type = "response"))[-train]^2)

set.seed(2)
intercept <- coef(lm(mpg ~ horsepower, auto, subset = sample(392, 196)))[[1]]

list(centred = mean((auto$mpg - centred)^2), cubic = cubic, quintic = quintic, intercept = intercept)
