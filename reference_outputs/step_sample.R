source("_step_cases.R")
head(Filter(function(case) !is.null(case$r), step_cases(50, 1)), 36)
