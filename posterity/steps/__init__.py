"""The cached steps of a run, as plain functions."""
