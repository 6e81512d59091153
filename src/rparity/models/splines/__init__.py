"""Smoothing splines with the numbers of R's `smooth.spline`."""
