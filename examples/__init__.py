"""Worked examples: commented analyses of simulated data."""
