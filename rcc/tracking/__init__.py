"""Everything MLflow: the run schema, queries and the model registry."""
