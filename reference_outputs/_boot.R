# A boot.ci result as the limits alone, for boot.R and the live tests.
limits_of <- function(ci) {
  kinds <- intersect(c("normal", "basic", "student", "percent", "bca"), names(ci))
  lapply(ci[kinds], function(table) unname(table[, ncol(table) - 1:0]))
}
