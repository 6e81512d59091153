"""Stepwise choice of terms by AIC, as R's `step` and MASS's `stepAIC` make it."""
