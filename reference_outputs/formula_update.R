# update() of the formula of a fit, and the terms of the columns of a design.
data <- data.frame(y = 1:9, z = 9:1, a = 1:9, b = (1:9)^2, c = sqrt(1:9), w = 1:9)
changes <- list(
  "y ~ a + b" = c(
    ". ~ . + x", "~ . - a", "log(.) ~ .", "~ .^2", "~ .*c", "~ c:.", "z ~ x", "~ x + .", "~ I(.)",
    "~ . + y", "a ~ .", "~ 0", "~ 1", "~ . - (a + b)", "~ . + `x 1`", "~ . + poly(c,2)", "~ ./c"
  ),
  "y ~ a * b" = c("~ . - a", "~ . - a + a", "~ . - a:b", "~ . - b:a + c", ". ~ ."),
  "y ~ a + offset(w) + b" = c("~ . + x", "~ . - a - b", "~ .^2", "~ .*c", "~ b", "~ . + offset(z) - 1"),
  "y ~ a - 1" = c("~ . + b", "~ . + 1", "~ . - a", "~ b - .", "~ .:b"),
  "y ~ 1" = c("~ . + a", "~ .^2"),
  "y ~ b:a + a + b" = "~ .", "y ~ b %in% a" = "~ . + a", "y ~ a/b - c" = "~ .",
  "y + z ~ a" = c("I(.^2) ~ .", ".*2 ~ .", "1 - . ~ .", "-. ~ .", ". + 1 ~ ."),
  "y/z ~ a" = c("1/. ~ .", ".*3 ~ ."), "y^2 ~ a" = ".^2 ~ .", "y > 1 ~ a" = ".*2 ~ .",
  "y ~ ." = c("~ . + x", "~ . - a", "z ~ . - z"), "y ~ . - a" = "~ . + a", "y ~ .^2 - 1" = "~ . - a:b",
  "y ~ b:a + . + offset(w)" = "~ . + x", "log(y) ~ (. - w) * c" = "exp(.) ~ . - z"
)
updates <- do.call(rbind, Map(function(old, new) {
  fitted <- formula(terms(as.formula(old), data = data))
  r <- vapply(new, function(each) deparse1(update(fitted, as.formula(each))), "")
  data.frame(old, new, r)
}, names(changes), changes))
rownames(updates) <- NULL

formulas <- c("mpg ~ wt * factor(cyl) + poly(hp, 2) + offset(am)", "mpg ~ 0 + factor(gear):wt + hp", "mpg ~ 1")
designs <- lapply(formulas, function(formula) {
  terms <- terms(as.formula(formula))
  list(
    formula = formula, labels = as.list(attr(terms, "term.labels")),
    assign = as.list(attr(model.matrix(terms, mtcars), "assign"))
  )
})
list(columns = names(data), updates = updates, designs = designs)
