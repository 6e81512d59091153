# A stored sample of the cases that the live differential test generates.
source("_inference_cases.R")
inference_cases(16, seed = 0, sizes = 36:40)
