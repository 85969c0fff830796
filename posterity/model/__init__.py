"""What a model is, in NumPy: families, priors and predictors."""
