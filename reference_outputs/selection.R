Auto <- ISLR::Auto

path_of <- function(chosen) {
  list(
    formula = paste(trimws(deparse(formula(chosen), 500)), collapse = " "),
    moves = as.character(chosen$anova$Step), aic = chosen$anova$AIC,
    coefficients = unname(coef(chosen))
  )
}

# The honest estimate, by hand: the whole search inside the loop over folds.
folds <- rep_len(1:5, nrow(Auto))
by_hand <- function(search, ...) {
  predicted <- numeric(nrow(Auto))
  formulas <- character()
  for (j in 1:5) {
    chosen <- search(Auto[folds != j, ])
    predicted[folds == j] <- predict(chosen, Auto[folds == j, ], type = "response")
    formulas[j] <- paste(sort(labels(terms(chosen))), collapse = " + ")
  }
  list(predicted = predicted, terms = formulas)
}

gaps <- Auto
gaps$acceleration[c(3, 50, 200)] <- NA
complete <- na.omit(gaps)

set.seed(4)
wide <- as.data.frame(matrix(round(rnorm(12 * 20), 3), 12))
wide$y <- round(wide$V3 - wide$V17 + rnorm(12) / 2, 3)
dependent <- transform(Auto[1:7], total = weight + 10 * horsepower, twice = 2 * cylinders)[c(1:5, 8:9, 6:7)]
summarised <- function(...) {
  capture.output(found <- summary(suppressWarnings(leaps::regsubsets(...))))
  c(found[c("rss", "adjr2", "cp", "bic")], list(which = unname(found$which), names = colnames(found$which)))
}

traced <- function(call) capture.output(invisible(call))

# The level "rare" is in one row, so one training set lacks it.
rare <- transform(Auto, kind = c("rare", rep_len(c("a", "b"), nrow(Auto) - 1)))
rare_x <- model.matrix(~ weight + year + kind, rare)
rare_predicted <- list(step = numeric(nrow(rare)), subsets = numeric(nrow(rare)))
for (j in 1:5) {
  train <- rare[folds != j, ]
  chosen <- step(lm(mpg ~ weight + year + kind, train), k = 20, trace = 0)
  rare_predicted$step[folds == j] <- predict(chosen, rare[folds == j, ])
  capture.output(found <- suppressWarnings(leaps::regsubsets(rare_x[folds != j, -1], train$mpg)))
  best <- coef(found, 2)
  rare_predicted$subsets[folds == j] <- rare_x[folds == j, names(best)] %*% best
}

list(
  tested = list(
    lm = traced(step(lm(mpg ~ weight + cylinders, Auto), ~ . * acceleration, test = "F")),
    binomial = traced(step(
      glm(I(mpg > 25) ~ weight + acceleration, binomial, Auto), ~ . + year, test = "Chisq"
    )),
    nb = traced(MASS::stepAIC(
      MASS::glm.nb(Days ~ Sex + Lrn, MASS::quine), ~ . + Eth, test = "Chisq"
    ))
  ),
  other_response = path_of(step(lm(mpg ~ 1, Auto), year ~ weight + year, trace = 0)),
  rare = rare_predicted,
  bare_matrix = coef(leaps::regsubsets(unname(as.matrix(Auto[2:8])), Auto$mpg), 3),
  named_matrix = coef(leaps::regsubsets(model.matrix(~ log(weight) * year, Auto)[, -1], Auto$mpg), 2),
  best_two = with(list(fit = lm(mpg ~ weight + year, Auto)), c(AIC(fit), BIC(fit))),
  quine = MASS::quine,
  quine_nb = path_of(MASS::stepAIC(
    MASS::glm.nb(Days ~ .^2, MASS::quine), list(upper = ~ .^2, lower = ~1), trace = 0
  )),
  gaps = path_of(step(lm(mpg ~ weight, complete), ~ weight + year + acceleration + horsepower, trace = 0)),
  assessed = list(
    lm = by_hand(function(d) step(
      lm(mpg ~ splines::ns(horsepower, 3) + weight + acceleration + cylinders, d, weights = year),
      ~ . + poly(displacement, 2) + weight:acceleration, k = 6, trace = 0
    )),
    binomial = by_hand(function(d) step(
      glm(I(mpg > 25) ~ weight + year + acceleration + factor(origin) + cylinders, binomial, d),
      trace = 0
    )),
    nb = by_hand(function(d) MASS::stepAIC(
      MASS::glm.nb(horsepower ~ weight + year + mpg + origin + offset(log(cylinders)), d),
      trace = 0
    ))
  ),
  wide = wide,
  wide_forward = summarised(y ~ ., wide, method = "forward", nvmax = 6),
  wide_backward = summarised(y ~ ., wide, method = "backward", nvmax = 6),
  wide_exhaustive = summarised(y ~ ., wide, nvmax = 6),
  dependent = summarised(mpg ~ ., dependent, nvmax = 8)
)
