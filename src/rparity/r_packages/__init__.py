"""R's validation packages, each in R's own terms and each a thin layer over the engine."""
