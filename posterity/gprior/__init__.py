"""ANOVA: default Bayes factors, with the classical table beside them."""
