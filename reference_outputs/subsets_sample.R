source("_subsets_cases.R")
head(Filter(function(case) !is.null(case$r), subsets_cases(45, 1)), 36)
