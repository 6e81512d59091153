# Tables and whole results of fits, beside what R's console prints for them.
d <- mtcars[c("mpg", "wt", "hp", "cyl", "am")]
small <- lm(mpg ~ wt, d)
linear <- lm(mpg ~ wt + factor(cyl) + hp, d)
aliased <- lm(mpg ~ wt + I(2 * wt) + hp, d, weights = cyl)
logistic <- glm(am ~ wt + hp, binomial, d)
tiny <- lm(I(mpg / 1e5) ~ wt + hp + am, d)

at_widths <- function(show) {
  lapply(c(wide = 80, narrow = 44), function(width) {
    old <- options(width = width)
    on.exit(options(old))
    capture.output(show())
  })
}
table_case <- function(x, value = as.matrix(as.data.frame(x))) {
  list(value = value, printed = at_widths(function() print(x)))
}
tables <- list(
  anova = table_case(anova(linear)),
  tiny_squares = table_case(anova(tiny)),
  nested = table_case(anova(small, linear)),
  no_test = table_case(anova(small, lm(mpg ~ hp, d))),
  deviance = table_case(anova(logistic)),
  nested_glm = table_case(anova(glm(am ~ wt, binomial, d), logistic, test = "Chisq")),
  drop1 = table_case(drop1(linear, test = "F")),
  drop1_glm = table_case(drop1(logistic, test = "LRT")),
  add1 = table_case(add1(small, ~ . + hp + am)),
  confint = table_case(confint(linear)),
  coeftest = table_case(lmtest::coeftest(linear), coef(summary(linear))),
  auto = table_case(head(ISLR::Auto), droplevels(head(ISLR::Auto))),
  text_first = table_case(head(ISLR::Auto[9:7]), droplevels(head(ISLR::Auto[9:7])))
)
# Nothing is compared with these, and parts of them are rounding noise.
steady <- function(fit) replace(fit, intersect(c("qr", "effects", "R"), names(fit)), 0)
fits <- list(linear = linear, aliased = aliased, logistic = logistic)
# R rounds parts of these twice, or to four digits whatever their size.
large <- lm(I(mpg * 12345) ~ wt, d)
steep <- lm(I(1e4 * wt + mpg) ~ wt + am, d)
counts <- MASS::glm.nb(hp ~ wt, d)
answer <- ifelse(d$wt > 3, "No", "Yes")
pred <- as.numeric(d$wt > 3)
printouts <- list(
  quartiles = summary(lm(mpg ~ horsepower + factor(origin), ISLR::Auto)),
  sigma = summary(large), f_value = anova(steep), glm = glm(formula(large), data = d),
  theta = summary(counts), words = table(answer, d$am), numbers = table(pred, d$am)
)
set.seed(1)
cv <- boot::cv.glm(d, glm(mpg ~ wt, data = d), K = 4)
cv$seed <- cv$seed[1:3]
set.seed(1)
crossval <- bootstrap::crossval(d$wt, d$mpg, function(x, y) mean(y), function(m, x) m + 0 * x, ngroup = 4)
set.seed(1)
bootpred <- bootstrap::bootpred(
  d$wt, d$mpg, 20, function(x, y) mean(y), function(m, x) m + 0 * x, function(y, p) (y - p)^2
)
list(
  tables = tables,
  summaries = lapply(fits, function(fit) at_widths(function() print(summary(fit)))),
  printouts = lapply(printouts, function(x) capture.output(print(x))),
  printed_cv = capture.output(cv),
  whole = list(
    cv = cv, linear = steady(linear), logistic = steady(logistic), crossval = crossval, bootpred = bootpred,
    loess = loess(mpg ~ wt, d)[c("call", "n", "fitted", "residuals", "enp", "s", "weights", "y")]
  )
)
