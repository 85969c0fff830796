"""Sources read into typed tables, and the rows that a model uses."""
