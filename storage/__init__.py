"""The artifact store, its registry and SQL views, and MLflow tracking."""
