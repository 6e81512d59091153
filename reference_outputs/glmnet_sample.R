# A stored sample of the cases that the live differential test generates, with short paths.
source("_glmnet_cases.R")
cases <- lapply(1:40, glmnet_case, rows = c(36, 50), columns = c(3, 3, 6), nlambda = 12)
head(Filter(function(case) !is.null(case$cv) && case$stable, cases), 30)
