"""Formulas, contrasts and design matrices."""
