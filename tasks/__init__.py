"""Prefect tasks: one step each, passing keys."""
