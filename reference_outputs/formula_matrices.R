# model.matrix, and as.Date of text.
d <- data.frame(
  y = c(1, NA, 3, 4, 5, 6, 7), x = c(2, 3, NA, 1, 8, 5, 4), k = c(1, 9, 2, 2, 1, 3, 3),
  f = factor(c("a", "c", "b", "b", "a", "d", "a"), letters[1:5]),
  text = c("u", "z", "v", "v", "w", "u", "w")
)
formulas <- c(
  "~ .", "y ~ .", "y ~ . - 1", "~ k", "~ 1", "~ . - x", "y ~ factor(k) * x + offset(x)",
  "~ 0 + text:x", "text ~ poly(k, 2) + C(f, sum)", "~ log(k - 1)", "~ ordered(k) + I(x > 2)"
)
matrices <- sapply(formulas, simplify = FALSE, function(formula) {
  m <- model.matrix(as.formula(formula), d)
  list(
    names = as.list(colnames(m)), rows = as.integer(rownames(m)), values = as.vector(m),
    assign = as.list(attr(m, "assign"))
  )
})

invisible(Sys.setlocale("LC_TIME", "C"))
dates <- list(
  list(x = c(NA, "", "2020-02-29", "1969-1-5", "2021-02-29", "2020/03/01", "2020-05-06 23:59", "soon")),
  list(x = c("2020/03/01", "1600/12/31", "2020-03-01")),
  list(x = c("31/12/2020", "1/2/20", "12/31/2020", "0/1/2020", " 3/ 4/1999x"), format = "%d/%m/%Y"),
  list(x = c("12/31/68", "1/1/69", "2/29/00"), format = "%m/%d/%y"),
  list(x = c("20201231", "2020011", "20201301"), format = "%Y%m%d"),
  list(x = c("5 Jan 2020", "05  SEPTEMBER 1999", "5 Sept 2020", "7may2001"), format = "%d %b %Y"),
  list(x = c("Monday, March 2, 2020", "Tue, Mar 3, 2020"), format = "%A, %B %e, %Y"),
  list(x = c("2020-366", "2021-001", "2021-060"), format = "%Y-%j"),
  list(x = c("2020-01-02T03:04:05", "2020-01-02"), format = "%FT%T"),
  list(x = c("1.2.2020 3:04 PM", "1x2x2020 3:04 PM"), format = "%d.%m.%Y %I:%M %p")
)
dates <- lapply(dates, function(case) c(case, list(days = as.numeric(do.call(as.Date, case)))))
list(data = d, matrices = matrices, dates = dates)
