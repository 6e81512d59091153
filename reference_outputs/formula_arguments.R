# subset, weights, offset and contrasts; and cross-validation of terms that learn from the rows.
source("_formula_cases.R")
set.seed(2)
d <- formula_data(45)

used_rows <- function(subset) {
  fit <- eval(parse(text = sprintf("lm(y ~ gap + ns(x, 2), d, subset = %s)", subset)))
  list(rows = floor(as.numeric(rownames(fit$model))), matrix = unname(model.matrix(fit)[, ]))
}
subsets <- c(
  "count > 2", "hole == 'a'", "flag", "1:20", "-c(1, 5)", "c(9, 3, 3, 7, 20, 21, 30)",
  "!text %in% 'no' & x < mean(x)", "day >= '2021-01-01'", "which(gap > 0)", "-which.max(gap)",
  "-which.min(z)", "!duplicated(size)", "seq(20)", "rep(c(TRUE, FALSE), length.out = 45)",
  "rep(1:15, each = 2, times = 2)", "NULL"
)

coded <- function(contrasts) {
  m <- model.matrix(lm(y ~ f * g + grade + flag:x + x, d, contrasts = contrasts))
  list(names = colnames(m), matrix = unname(m[, ]))
}
schemes <- c("contr.treatment", "contr.sum", "contr.helmert", "contr.poly", "contr.SAS")

# R's delta with the term in the formula (NULL if it stops), and with a column that each training
# set makes for all rows by the expression `carried`, in which `t` is its rows.
validated <- function(term, carried = NULL) {
  set.seed(3)
  inline <- or_null({
    fit <- do.call(glm, list(as.formula(paste("y ~ z +", term)), data = d))
    boot::cv.glm(d, fit, K = 5)$delta
  })
  if (is.null(carried)) return(list(inline = inline))
  errors <- function(t) {
    d$made <- eval(parse(text = carried), d)
    unname(d$y - predict(lm(y ~ z + made, d[t, ]), d))^2
  }
  set.seed(3)
  fold <- sample(rep(1:5, 9))
  each <- sapply(1:5, function(k) errors(fold != k))
  raw <- mean(each[cbind(1:45, fold)])
  list(inline = inline, carried = c(raw, raw + mean(errors(rep(TRUE, 45))) - mean(each)))
}
inner_breaks <- function(x, k) seq(min(x), max(x), length.out = k + 1)[2:k]
relearned <- c(
  "poly(x, 2)", "poly(x, size, degree = 2)", "ns(x, 3)", "splines::ns(log(size), 4)", "bs(x, 5)",
  "ns(x, knots = quantile(x, c(0.3, 0.6)))", "ns(x, knots = mean(size) - 5)", "scale(x)",
  "bs(x, knots = quantile(x)[2:4])", "ns(x, knots = median(x[flag]))"
)
carried <- c(
  "I(x - mean(x))" = "x - mean(x[t])",
  "I((x - mean(x))^2)" = "(x - mean(x[t]))^2",
  "I(x > median(x))" = "x > median(x[t])",
  "I(scale(x)^2)" = "((x - mean(x[t])) / sd(x[t]))^2",
  "log(size/max(size))" = "log(size / max(size[t]))",
  "rank(x)" = "sapply(x, function(v) sum(x[t] < v) + (sum(x[t] == v) + 1) / 2)",
  "cut(x, 3)" = "cut(x, c(-Inf, inner_breaks(x[t], 3), Inf))",
  "cut(x, 3, labels = FALSE)" = "cut(x, c(-Inf, inner_breaks(x[t], 3), Inf), labels = FALSE)",
  "cut(x, 2, labels = c('lo', 'hi'))" = "x > inner_breaks(x[t], 2)",
  "cut(x, quantile(x), include.lowest = TRUE)" = "cut(x, c(-Inf, quantile(x[t])[2:4], Inf))",
  "cut(x, c(-Inf, 0, Inf))" = "x > 0",
  "relevel(f, 'p')" = "f",
  "as.numeric(f)" = "as.numeric(f)",
  "poly(x - mean(x), 2, raw = TRUE)" = "cbind(x - mean(x[t]), (x - mean(x[t]))^2)",
  "I(count %in% 1:2)" = "count %in% 1:2",
  "scale(x)[, 1]" = "(x - mean(x[t])) / sd(x[t])",
  "I(x - mean(x[flag]))" = "x - mean(x[t & flag])",
  "I(x * mean(x * y) + size * mean(size * y))" = "x * mean((x * y)[t]) + size * mean((size * y)[t])",
  "factor(f, levels = rev(levels(f)))" = "f"
)

list(
  data = d,
  subsets = sapply(subsets, used_rows, simplify = FALSE),
  contrasts = sapply(
    schemes, function(s) coded(list(f = s, g = s, grade = s, flag = s)), simplify = FALSE
  ),
  polynomial = lapply(c(2, 5, 12, 20), function(n) unname(contr.poly(n))),
  relearned = sapply(relearned, validated, simplify = FALSE),
  carried = Map(validated, names(carried), carried)
)
