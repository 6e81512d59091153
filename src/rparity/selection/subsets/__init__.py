"""Best subsets of the columns of a linear model, as R's leaps package finds them."""
