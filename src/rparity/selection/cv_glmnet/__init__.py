"""Choosing glmnet's lambda by cross-validation."""
