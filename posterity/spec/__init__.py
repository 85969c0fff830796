"""The analysis file, as validated and frozen models."""
