"""The `posterity` command."""
