"""Fits, and all that calls the sampler."""
