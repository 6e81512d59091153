"""The lasso, ridge regression and the elastic net, along glmnet's path of penalties."""
