# A stored sample of the cases that the live differential tests generate.
source("_caret_cases.R")
list(
  splitting = splitting_cases(60, 0, sizes = c(2:25, 57)),
  rsample = rsample_cases(30, 0, sizes = c(11:20, 40, 61, 85)),
  confusion = confusion_cases(16, 0),
  train = train_cases(24, 0, sizes = c(45, 59))
)
