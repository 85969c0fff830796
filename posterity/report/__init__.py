"""The report's wording and templates."""
